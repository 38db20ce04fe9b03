/* A storage cut into squares from its corner, each of which is one of StarPU's handles from its first use. */
#ifndef RUNTIME_TILING_H
#define RUNTIME_TILING_H

#include "runtime/record.h"
#include "runtime/view.h"

struct call;
struct starpu_matrix_interface;

/* starpu_data_handle_t, for the layers that do not include StarPU. */
typedef struct _starpu_data_state *tile_handle; /* NOLINT(bugprone-reserved-identifier) */

/* What tasks have done to a tile since the application last had it. */
typedef enum { AT_REST, WAS_READ, WAS_WRITTEN } tile_state;

typedef struct {
    tile_handle handle;
    tile_state state;
    record *homecoming; /* ends when the tile's latest trip home has */
    bool is_used;
    int64_t used_in_round, written_in_round; /* of streaming, lately */

    /* A matrix on a grid has these in place of handles. */
    struct shipment *copies;
    struct pending_sum *sum;
    storage *kept; /* parcels, linked by next_temporary */
} tile_slot;

typedef struct {
    int64_t size; /* without slots: the size to prefer, or 0 */
    int64_t mt, nt;
    int64_t registered; /* on a grid, the tiles that are used */
    double registered_bytes;
    tile_slot *slots;
} tiling;

/* The tiles that a view's rectangle meets. */
typedef struct {
    int64_t first_i, last_i, first_j, last_j;
} tile_range;

/* False if it has stopped the call. */
bool tiling_create(struct call *c, tiling *t, int64_t rows, int64_t cols, int64_t size);
/* The handles go once their pending tasks are done, and nothing is written back. */
void tiling_retire(tiling *t);

tile_range tiles_under(const tiling *t, view A);
tile_slot *slot_at(const tiling *t, int64_t i, int64_t j);
/* Of the tile in which A starts. */
tile_slot *slot_of(view A);
view stored_tile(storage *s, int64_t i, int64_t j);
void register_tile(storage *s, int64_t i, int64_t j);
char *tile_memory(const struct starpu_matrix_interface *interface);

/* Cuts storage that has a home anew, without copying. */
void retile_in_place(struct call *c, storage *s, int64_t size);
/* Brings the tiles under A home, in at most the given state, by the time that their homecomings end. */
void send_home(struct call *c, view A, tile_state target);

#endif
