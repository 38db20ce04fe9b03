/* Parcels take memory from the moment they can be filled, and calls are submitted far ahead. So a rank's tasks and
 * transfers are grouped in batches of whole rounds, and a batch starts only when the third before it is done. All of
 * these dependencies point backward in the order that the ranks share, so they cannot form a cycle. */
#include "runtime/grid/parcels.h"

#include "runtime/dry/tally.h"
#include "runtime/schedule.h"
#include "runtime/storage.h"

#include <stdlib.h>
#include <string.h>

enum {
    BATCHES_AT_ONCE = LOOKAHEAD + 1,
    BATCH_BYTES = 4 << 20,
    BYTES_FOR_HANDLING_A_PARCEL = 128 << 10,
    SPARES_TRIED = 32
};

/* What waits in NCCL's queue cannot be evicted from the GPU. */
enum { ROUNDS_THAT_MUST_FIT_ON_A_GPU = 16 };

/* The parcels of one rank. Of a rank that is played elsewhere, only round_bytes is kept. */
typedef struct depot {
    latch *batches[BATCHES_AT_ONCE + 1]; /* the open one first */
    double batch_bytes, round_bytes;
    storage *spent[BATCHES_AT_ONCE + 1]; /* those of these batches that no later task will use */
    storage *parcels;                    /* of this round */
    bool is_busy;                        /* in this round */
    struct depot *next_busy;
} depot;

struct depots {
    double largest_round_bytes;
    depot *busy;
    int ranks;
    depot of_rank[];
};

depots *depots_create(int ranks)
{
    depots *all = calloc(1, sizeof(depots) + (size_t)ranks * sizeof(depot));
    if (all)
        all->ranks = ranks;
    return all;
}

void depots_free(depots *all)
{
    for (depot *d = all->of_rank; d < all->of_rank + all->ranks; d++) {
        latch_lower(d->batches[0]);
        for (int i = 0; i <= BATCHES_AT_ONCE; i++)
            latch_release(d->batches[i]);
    }
    free(all);
}

/* It is busy from now on. */
static depot *depot_of(const call *c, int rank)
{
    depots *all = c->depots;
    depot *d = &all->of_rank[rank == EVERY_RANK ? c->grid->info.rank : rank];
    if (!d->is_busy) {
        d->is_busy = true;
        d->next_busy = all->busy;
        all->busy = d;
    }
    return d;
}

/* ---- Rounds and batches ---- */

static void destroy_parcels(call *c, storage **first)
{
    for (const storage *s = *first; c->dry && s; s = s->next_temporary)
        tally_parcel(c, s, -1);
    storage_destroy_list(first);
}

/* Without memory for a latch, the batch holds nothing back. */
static void open_batch(call *c, depot *d)
{
    latch_lower(d->batches[0]);
    latch_release(d->batches[BATCHES_AT_ONCE]);
    memmove(d->batches + 1, d->batches, BATCHES_AT_ONCE * sizeof(latch *));
    d->batches[0] = c->dry ? NULL : latch_create();
    destroy_parcels(c, &d->spent[BATCHES_AT_ONCE]);
    memmove(d->spent + 1, d->spent, BATCHES_AT_ONCE * sizeof(storage *));
    d->spent[0] = NULL;
    d->batch_bytes = 0;
}

static void move_first(storage **from, storage **to)
{
    storage *s = *from;
    *from = s->next_temporary;
    s->next_temporary = *to;
    *to = s;
}

void join_batch(call *c)
{
    if (c->dry)
        return;
    depot *own = &c->depots->of_rank[c->grid->info.rank];
    if (!own->batches[0])
        open_batch(c, own);
    c->batch = own->batches[0];
    c->earlier_batch = own->batches[BATCHES_AT_ONCE];
}

static void end_round_at(call *c, depot *d)
{
    while (d->parcels) {
        d->parcels->role = 0;
        move_first(&d->parcels, &d->spent[0]);
    }
    if (d->batch_bytes >= BATCH_BYTES)
        open_batch(c, d);
    d->round_bytes = 0;
    d->is_busy = false;
}

void end_round_of_parcels(call *c)
{
    depots *all = c->depots;
    for (; all->busy; all->busy = all->busy->next_busy)
        end_round_at(c, all->busy);
    all->largest_round_bytes = 0;
    join_batch(c);
}

bool round_fills_a_batch(const call *c)
{
    return c->depots->largest_round_bytes >= BATCH_BYTES;
}

void destroy_spent_parcels(call *c)
{
    depots *all = c->depots;
    for (depot *d = all->of_rank; d < all->of_rank + all->ranks; d++)
        for (int i = 0; i <= BATCHES_AT_ONCE; i++)
            destroy_parcels(c, &d->spent[i]);
}

/* ---- Parcels ---- */

static double weight_of(view parcel)
{
    return view_bytes(parcel) + BYTES_FOR_HANDLING_A_PARCEL;
}

view absent_parcel(view A)
{
    const view stored = as_stored(A);
    return seen_like((view){.type = A.type, .rows = stored.rows, .cols = stored.cols}, A);
}

/* It is the first of the list. */
static view make_parcel(call *c, view A, int rank, storage **list)
{
    view parcel = absent_parcel(A);
    const view stored = as_stored(A);
    storage *s = call_storage(c, A.type, stored.rows, stored.cols);
    if (!s || !tiling_create(c, &s->tiling, s->rows, s->cols, max64(s->rows, s->cols))) {
        if (s)
            storage_destroy(s);
        grid_abandon(c);
        return parcel;
    }
    s->is_temporary = s->is_parcel = true;
    s->rank = rank;
    s->next_temporary = *list;
    *list = parcel.storage = s;
    depot_of(c, rank)->batch_bytes += weight_of(A);
    if (c->dry)
        tally_parcel(c, s, 1);
    return parcel;
}

view new_kept_parcel(call *c, view A, int rank)
{
    const view parcel = is_here(c, rank) ? make_parcel(c, A, rank, &slot_of(A)->kept) : absent_parcel(A);
    if (parcel.storage)
        parcel.storage->kept_for = slot_of(A);
    return parcel;
}

void discard_parcel(call *c, view parcel)
{
    tile_slot *slot = parcel.storage ? parcel.storage->kept_for : NULL;
    while (slot && slot->kept) {
        slot->kept->kept_for = NULL;
        move_first(&slot->kept, &depot_of(c, slot->kept->rank)->parcels);
    }
}

static bool has_shape_of(const storage *parcel, view A)
{
    const view stored = as_stored(A);
    return parcel->type == A.type && parcel->rows == stored.rows && parcel->cols == stored.cols;
}

/* Memory that is used again needs no new pages, and leaves no holes in the heap. */
view new_parcel(call *c, view A, int rank)
{
    if (!is_here(c, rank))
        return absent_parcel(A);
    depot *d = depot_of(c, rank);
    storage **spare = &d->spent[BATCHES_AT_ONCE];
    for (int tried = 0; *spare && tried < SPARES_TRIED; spare = &(*spare)->next_temporary, tried++) {
        if (has_shape_of(*spare, A)) {
            move_first(spare, &d->parcels);
            d->batch_bytes += weight_of(A);
            return seen_like(whole(d->parcels), A);
        }
    }
    return make_parcel(c, A, rank, &d->parcels);
}

view parcel_in_role(call *c, int role, view A, int rank)
{
    for (storage *s = depot_of(c, rank)->parcels; s && is_here(c, rank); s = s->next_temporary)
        if (s->role == role && has_shape_of(s, A))
            return seen_like(whole(s), A);
    const view parcel = new_parcel(c, A, rank);
    if (parcel.storage)
        parcel.storage->role = role;
    return parcel;
}

bool add_to_round(call *c, view cargo, int rank)
{
    depots *all = c->depots;
    depot *d = depot_of(c, rank);
    d->round_bytes += weight_of(cargo);
    if (d->round_bytes > all->largest_round_bytes)
        all->largest_round_bytes = d->round_bytes;
    return d->round_bytes * ROUNDS_THAT_MUST_FIT_ON_A_GPU <= (double)call_machine(c)->gpu_memory;
}
