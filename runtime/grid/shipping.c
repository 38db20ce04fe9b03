/* Parcels take memory from the moment they can be filled, and calls are submitted far ahead. So a rank's tasks and
 * transfers are grouped in batches of whole rounds, and a batch starts only when the third before it is done. All of
 * these dependencies point backward in the order that the ranks share, so they cannot form a cycle. */
#include "runtime/grid/shipping.h"

#include "runtime/conform.h"
#include "runtime/grid/transfer.h"
#include "runtime/log.h"
#include "runtime/schedule.h"
#include "runtime/storage.h"

#include <inttypes.h>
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

typedef struct shipment {
    tile_slot *slot;
    view cargo; /* as stored, in the array of holders[0] */
    view parcel;
    struct shipment *next_of_tile, *next_of_round;
    int holder_count, holders[];
} shipment;

struct traffic {
    latch *batches[BATCHES_AT_ONCE + 1]; /* the open one first */
    double batch_bytes, largest_round_bytes;
    shipment *shipments;
    storage *spent[BATCHES_AT_ONCE + 1]; /* the parcels of those batches that no later task will use */
    storage *parcels;                    /* of this round */
    int64_t last_tag;
    int64_t sent[CARRIER_COUNT], collectives, partial_parcels; /* by this rank, in this call */
    double round_bytes[];                                      /* of each rank's parcels */
};

traffic *traffic_create(int ranks)
{
    return calloc(1, sizeof(traffic) + (size_t)ranks * sizeof(double));
}

void traffic_free(traffic *t)
{
    if (!t)
        return;
    latch_lower(t->batches[0]);
    for (int i = 0; i <= BATCHES_AT_ONCE; i++)
        latch_release(t->batches[i]);
    free(t);
}

/* ---- Rounds and batches ---- */

/* Without memory for a latch, the batch holds nothing back. */
static void open_batch(traffic *t)
{
    latch_lower(t->batches[0]);
    latch_release(t->batches[BATCHES_AT_ONCE]);
    memmove(t->batches + 1, t->batches, BATCHES_AT_ONCE * sizeof(latch *));
    t->batches[0] = latch_create();
    storage_destroy_list(&t->spent[BATCHES_AT_ONCE]);
    memmove(t->spent + 1, t->spent, BATCHES_AT_ONCE * sizeof(storage *));
    t->spent[0] = NULL;
    t->batch_bytes = 0;
}

static void move_first(storage **from, storage **to)
{
    storage *s = *from;
    *from = s->next_temporary;
    s->next_temporary = *to;
    *to = s;
}

static void join_batch(call *c)
{
    traffic *t = c->grid->traffic;
    if (!t->batches[0] || t->batch_bytes >= BATCH_BYTES)
        open_batch(t);
    c->batch = t->batches[0];
    c->earlier_batch = t->batches[BATCHES_AT_ONCE];
}

void grid_end_round(call *c)
{
    traffic *t = c->grid->traffic;
    while (t->shipments) {
        shipment *s = t->shipments;
        t->shipments = s->next_of_round;
        s->slot->copies = NULL;
        free(s);
    }
    while (t->parcels) {
        t->parcels->role = 0;
        move_first(&t->parcels, &t->spent[0]);
    }
    if (t->largest_round_bytes > 0)
        memset(t->round_bytes, 0, (size_t)c->grid->size * sizeof *t->round_bytes);
    t->largest_round_bytes = 0;
    join_batch(c);
}

void grid_end_round_if_large(call *c)
{
    if (c->grid->traffic->largest_round_bytes >= BATCH_BYTES)
        grid_end_round(c);
}

void shipping_begin(call *c)
{
    traffic *t = c->grid->traffic;
    t->sent[BY_MPI] = t->sent[BY_NCCL] = t->collectives = t->partial_parcels = 0;
    join_batch(c);
}

void shipping_end(call *c)
{
    traffic *t = c->grid->traffic;
    grid_end_round(c);
    for (int i = 0; i <= BATCHES_AT_ONCE; i++)
        storage_destroy_list(&t->spent[i]);
    if (t->sent[BY_MPI] + t->sent[BY_NCCL] + t->collectives > 0)
        log_line(TG_LOG_DECISIONS,
                 "%s: rank %d sends %" PRId64 " bytes by MPI and %" PRId64 " by NCCL, and joins %" PRId64
                 " of NCCL's collectives over the whole grid",
                 c->routine, c->grid->info.rank, t->sent[BY_MPI], t->sent[BY_NCCL], t->collectives);
    if (t->partial_parcels > 0)
        log_line(TG_LOG_DECISIONS, "%s: rank %d also sends the rows that move, in %" PRId64 " messages", c->routine,
                 c->grid->info.rank, t->partial_parcels);
}

/* ---- Parcels ---- */

static double weight_of(view parcel)
{
    return view_bytes(parcel) + BYTES_FOR_HANDLING_A_PARCEL;
}

view new_kept_parcel(call *c, view A, int rank)
{
    const view stored = as_stored(A);
    view parcel = {.type = A.type, .rows = stored.rows, .cols = stored.cols};
    if (is_here(c, rank)) {
        storage *s = parcel.storage = storage_create(A.type, stored.rows, stored.cols);
        if (s && tiling_create(&s->tiling, s->rows, s->cols, max64(s->rows, s->cols))) {
            s->is_temporary = s->is_parcel = true;
        } else {
            call_out_of_memory(c);
            grid_abandon(c);
        }
        c->grid->traffic->batch_bytes += weight_of(A);
    }
    return seen_like(parcel, A);
}

void discard_parcel(call *c, view parcel)
{
    if (!parcel.storage)
        return;
    parcel.storage->next_temporary = c->grid->traffic->parcels;
    c->grid->traffic->parcels = parcel.storage;
}

static bool has_shape_of(const storage *parcel, view A)
{
    const view stored = as_stored(A);
    return parcel->type == A.type && parcel->rows == stored.rows && parcel->cols == stored.cols;
}

/* Memory that is used again needs no new pages, and leaves no holes in the heap. */
view new_parcel(call *c, view A, int rank)
{
    traffic *t = c->grid->traffic;
    storage **spare = &t->spent[BATCHES_AT_ONCE];
    for (int tried = 0; is_here(c, rank) && *spare && tried < SPARES_TRIED;
         spare = &(*spare)->next_temporary, tried++) {
        if (has_shape_of(*spare, A)) {
            move_first(spare, &t->parcels);
            t->batch_bytes += weight_of(A);
            return seen_like(whole(t->parcels), A);
        }
    }
    const view parcel = new_kept_parcel(c, A, rank);
    discard_parcel(c, parcel);
    return parcel;
}

view parcel_in_role(call *c, int role, view A, int rank)
{
    for (storage *s = c->grid->traffic->parcels; s && is_here(c, rank); s = s->next_temporary)
        if (s->role == role && has_shape_of(s, A))
            return seen_like(whole(s), A);
    const view parcel = new_parcel(c, A, rank);
    if (parcel.storage)
        parcel.storage->role = role;
    return parcel;
}

static view plain(view A)
{
    A = as_stored(A);
    A.look = plain_look();
    return A;
}

/* A transfer cannot wait at a gate, and NCCL would bring a tile to the GPU long before its turn. */
static bool travels_as_it_is(const call *c, view cargo, carrier by)
{
    storage *s = cargo.storage;
    const view stored = stored_tile(s, cargo.row / s->tiling.size, cargo.col / s->tiling.size);
    const bool is_a_tile = cargo.row == stored.row && cargo.col == stored.col && cargo.rows == stored.rows &&
                           cargo.cols == stored.cols && (!s->data || s->ld == cargo.rows || cargo.cols == 1);
    return is_a_tile && (s->is_parcel || (!call_is_gated(c) && (by == BY_MPI || storage_is_on_gpu(s))));
}

/* Other ranks are waiting for it, whatever the task that asked. */
static view packed(call *c, view cargo, carrier by)
{
    if (travels_as_it_is(c, cargo, by))
        return cargo;
    const view parcel = new_parcel(c, cargo, c->grid->info.rank);
    const precedence before = c->precedence;
    c->precedence = (precedence){.urgent = true};
    copy_pieces(c, cargo, parcel);
    c->precedence = before;
    return parcel;
}

/* ---- Transfers ---- */

static bool add_to_round(call *c, view cargo, int rank)
{
    traffic *t = c->grid->traffic;
    t->round_bytes[rank] += weight_of(cargo);
    if (t->round_bytes[rank] > t->largest_round_bytes)
        t->largest_round_bytes = t->round_bytes[rank];
    return t->round_bytes[rank] * ROUNDS_THAT_MUST_FIT_ON_A_GPU <= (double)c->grid->terms.machine.gpu_memory;
}

static bool may_use_nccl(const call *c)
{
    return c->grid->nccl && !c->stays_on_host;
}

/* Takes a tag, and chooses the carrier. */
static carrier begin_message(call *c, view cargo, int from, int to)
{
    c->grid->traffic->last_tag++;
    const bool sender_has_room = add_to_round(c, cargo, from), receiver_has_room = add_to_round(c, cargo, to);
    return may_use_nccl(c) && sender_has_room && receiver_has_room ? BY_NCCL : BY_MPI;
}

static bool all_use_nccl(call *c, view cargo)
{
    bool has_room = may_use_nccl(c);
    for (int rank = 0; has_room && rank < c->grid->size; rank++)
        has_room = add_to_round(c, cargo, rank);
    return has_room;
}

static void take_part(call *c, transfer how, int64_t copies_sent)
{
    traffic *t = c->grid->traffic;
    how.tag = t->last_tag;
    how.bytes_sent = copies_sent * (int64_t)view_bytes(how.tile);
    t->sent[how.by] += how.is_partial ? 0 : how.bytes_sent;
    t->partial_parcels += how.is_partial;
    t->collectives += how.kind == BROADCAST || how.kind == SUM_UP;
    transfer_submit(c, how);
}

/* *parcel is plain. On `from` it holds the elements, and on `to` it will. */
static void pass_on(call *c, view *parcel, int from, int to)
{
    const carrier by = begin_message(c, *parcel, from, to);
    if (is_here(c, from)) {
        *parcel = packed(c, *parcel, by);
        take_part(c, (transfer){SEND, by, *parcel, .peer = to}, 1);
    } else if (is_here(c, to)) {
        *parcel = new_parcel(c, *parcel, to);
        take_part(c, (transfer){RECEIVE, by, *parcel, .peer = from}, 0);
    }
}

view carry(call *c, view cargo, int from, int to)
{
    view parcel = plain(cargo);
    pass_on(c, &parcel, from, to);
    if (!is_here(c, to))
        parcel.storage = NULL;
    return seen_like(parcel, cargo);
}

void carry_filled_part(call *c, view source, int from, view target, int to)
{
    const carrier by = begin_message(c, source, from, to);
    if (is_here(c, from))
        take_part(c, (transfer){SEND, by, source, to, .is_partial = true}, 1);
    else if (is_here(c, to))
        take_part(c, (transfer){RECEIVE, by, target, .peer = from}, 0);
}

int parent_in_tree(int child)
{
    int highest_bit = 1;
    while (2 * highest_bit <= child)
        highest_bit *= 2;
    return child - highest_bit;
}

static view broadcast(call *c, view cargo, int root)
{
    const int ranks = c->grid->size;
    view parcel = plain(cargo);
    if (all_use_nccl(c, parcel)) {
        parcel = is_here(c, root) ? packed(c, parcel, BY_NCCL) : new_parcel(c, parcel, EVERY_RANK);
        take_part(c, (transfer){BROADCAST, BY_NCCL, parcel, .peer = root}, is_here(c, root) ? ranks - 1 : 0);
    } else {
        for (int child = 1; child < ranks; child++)
            pass_on(c, &parcel, (root + parent_in_tree(child)) % ranks, (root + child) % ranks);
    }
    return seen_like(parcel, cargo);
}

bool add_up_by_nccl(call *c, view parcel, int root)
{
    if (!all_use_nccl(c, parcel))
        return false;
    take_part(c, (transfer){SUM_UP, BY_NCCL, plain(parcel), .peer = root}, !is_here(c, root));
    return true;
}

static shipment *shipment_of(call *c, placed p)
{
    const view cargo = plain(p.here);
    for (shipment *s = p.slot->copies; s; s = s->next_of_tile)
        if (s->cargo.row == cargo.row && s->cargo.col == cargo.col && s->cargo.rows == cargo.rows &&
            s->cargo.cols == cargo.cols)
            return s;
    traffic *t = c->grid->traffic;
    shipment *s = malloc(sizeof *s + (size_t)c->grid->size * sizeof *s->holders);
    if (!s) {
        call_out_of_memory(c);
        grid_abandon(c);
        return NULL;
    }
    *s = (shipment){p.slot, cargo, cargo, p.slot->copies, t->shipments, 1};
    s->holders[0] = p.rank;
    return t->shipments = p.slot->copies = s;
}

view bring(call *c, placed p, int rank)
{
    if (lies_on(p, rank))
        return p.here;
    if (rank == EVERY_RANK)
        return broadcast(c, p.here, p.rank);
    shipment *s = p.slot ? shipment_of(c, p) : NULL;
    if (!s)
        return carry(c, p.here, p.rank, rank);
    int place = 1;
    while (place < s->holder_count && s->holders[place] != rank)
        place++;
    if (place == s->holder_count) {
        s->holders[s->holder_count++] = rank;
        pass_on(c, &s->parcel, s->holders[parent_in_tree(place)], rank);
    }
    return seen_like(s->parcel, p.here);
}
