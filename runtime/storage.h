/* The elements under a matrix and its views: the application's memory, or tiles that live where they are used.
 * All of it needs the library's lock. */
#ifndef RUNTIME_STORAGE_H
#define RUNTIME_STORAGE_H

#include "heuristics/model.h"
#include "runtime/gpu.h"
#include "runtime/grid/layout.h"
#include "runtime/marks.h"
#include "runtime/tiling.h"

/* What decides whether a rank sends its tiles as they are. */
typedef struct {
    bool is_padded, is_on_gpu;
} array_facts;

struct tg_storage {
    _Atomic int64_t serial; /* 0 once freed. The struct is reused but never freed, so stale views can be told. */
    tg_type type;
    int64_t rows, cols;

    char *data; /* NULL when the tiles have no home */
    int64_t ld;
    memory_place place;
    bool is_wrapped, is_temporary, is_parcel;
    bool is_lent;        /* by the factor that owns it */
    int role;            /* of a parcel that is used again within its round, from 1 */
    tile_slot *kept_for; /* of a parcel that outlasts its round */
    callback *release;   /* from tg_adopt */
    char *reserved_home;
    int64_t claimed_bytes; /* of host memory */

    tiling tiling;
    int64_t tiled_for;   /* the serial of the call that counts on this tiling */
    atomic_bool is_held; /* by a call that waits, and has given up the lock */
    mark_list marks;

    struct sparse_values *sparse; /* makes its one column the values of a sparse matrix; on a grid, that of `local` */
    int64_t version;              /* rises whenever its elements may change */

    /* On a grid the storage has no data. It stands for the whole matrix, and `local` for this rank's part. */
    distribution layout;
    storage *local;      /* of a created matrix, NULL until a task uses it */
    array_facts *arrays; /* of a wrapped matrix, for each rank */
    int rank;            /* of a part or a parcel, in the grid of the latest call; otherwise EVERY_RANK */

    /* The application holds a hollow matrix, which was created in a dry run. Dry calls work on dry storage alone. */
    bool is_hollow, is_dry;
    bool follows_machine;     /* it lies on the grid of whichever machine is described */
    const machine *described; /* of dry storage, or NULL for this machine */
    storage **parts;          /* of dry storage, in place of `local`: NULL, or one for each holder, by columns */

    /* For memory on a GPU. */
    bool in_use;                /* since the last sync */
    bool may_have_left;         /* a task since then could run elsewhere */
    struct gate *gate;          /* after the default stream */
    _Atomic int64_t unlaunched; /* tasks whose kernels are not in a stream yet */

    storage *previous, *next, *next_temporary;
};

/* NULL when memory runs out. */
storage *storage_create(tg_type type, int64_t rows, int64_t cols);
/* The same for dry storage, which needs no lock, since nothing but its dry run knows of it. */
storage *storage_create_dry(tg_type type, int64_t rows, int64_t cols, const machine *described);
/* Its pending tasks still run. */
void storage_destroy(storage *s);
void storage_destroy_parts(storage *s);
/* All that are linked by next_temporary. */
void storage_destroy_list(storage **first);

/* The ranks among which its elements are divided. */
int64_t storage_holders(const storage *s);
/* Of a matrix on a grid, an even share. */
int64_t storage_bytes_here(const storage *s);
/* Counts the elements against the host's memory until the storage is destroyed. */
void storage_claim_memory(storage *s);

char *storage_address(const storage *s, int64_t row, int64_t col);
/* StarPU's memory node for data, or NO_NODE. */
int storage_home(const storage *s);
bool storage_is_on_gpu(const storage *s);
/* Whether its tiles may have to be allocated on a GPU. */
bool takes_gpu_memory(const storage *s);

/* The number that the size of its tiles must divide for each to lie on one rank, or 0 if any size does. */
int64_t storage_binding_block(const storage *s);
bool storage_suits_tiles(const storage *s, int64_t size);
/* Whether its tiles each lie on several ranks, so that only a copy can take them. */
bool is_scattered(const storage *s);

/* Before the workers stop, with nothing pending. Tiles without a home get one in host memory. */
bool storage_reserve_homes(void);
void storage_bring_all_home(void);

#endif
