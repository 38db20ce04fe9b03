#include "runtime/grid/shipping.h"

#include "runtime/books.h"
#include "runtime/conform.h"
#include "runtime/determinism.h"
#include "runtime/dry/tally.h"
#include "runtime/grid/transfer.h"
#include "runtime/log.h"
#include "runtime/storage.h"

#include <inttypes.h>
#include <stdlib.h>

typedef struct {
    int rank;
    storage *parcel; /* if this process plays that rank */
} holder;

typedef struct shipment {
    tile_slot *slot;
    view cargo;    /* as stored, in the array of holders[0] */
    view at_owner; /* the cargo, or the parcel that it was packed in */
    struct shipment *next_of_tile, *next_of_round;
    int holder_count;
    holder holders[];
} shipment;

struct traffic {
    shipment *shipments;
    int64_t last_tag;
    int64_t sent[CARRIER_COUNT], collectives, partial_parcels; /* by this rank, in this call */
    depots *depots;
};

traffic *traffic_create(int ranks)
{
    traffic *t = calloc(1, sizeof *t);
    if (t)
        t->depots = depots_create(ranks);
    if (t && t->depots)
        return t;
    free(t);
    return NULL;
}

void traffic_free(traffic *t)
{
    if (t)
        depots_free(t->depots);
    free(t);
}

/* ---- Rounds ---- */

void grid_end_round(call *c)
{
    traffic *t = c->traffic;
    while (t->shipments) {
        shipment *s = t->shipments;
        t->shipments = s->next_of_round;
        s->slot->copies = NULL;
        free(s);
    }
    end_round_of_parcels(c);
}

void grid_end_round_if_large(call *c)
{
    if (round_fills_a_batch(c))
        grid_end_round(c);
}

void shipping_begin(call *c)
{
    traffic *t = c->traffic = c->grid->traffic;
    c->depots = t->depots;
    t->sent[BY_MPI] = t->sent[BY_NCCL] = t->collectives = t->partial_parcels = 0;
    join_batch(c);
}

void grid_begin_dry_routing(call *c)
{
    c->traffic = traffic_create(c->grid->size);
    c->is_routed = c->traffic ? tally_ranks(c, c->grid->size) : call_out_of_memory(c);
    if (c->is_routed)
        c->depots = c->traffic->depots;
    else
        traffic_free(c->traffic);
}

void shipping_end(call *c)
{
    traffic *t = c->traffic;
    grid_end_round(c);
    destroy_spent_parcels(c);
    if (c->dry) {
        traffic_free(t);
        return;
    }
    if (t->sent[BY_MPI] + t->sent[BY_NCCL] + t->collectives > 0)
        log_line(TG_LOG_DECISIONS,
                 "%s: rank %d sends %" PRId64 " bytes by MPI and %" PRId64 " by NCCL, and joins %" PRId64
                 " of NCCL's collectives over the whole grid",
                 c->routine, c->grid->info.rank, t->sent[BY_MPI], t->sent[BY_NCCL], t->collectives);
    if (t->partial_parcels > 0)
        log_line(TG_LOG_DECISIONS, "%s: rank %d also sends the rows that move, in %" PRId64 " messages", c->routine,
                 c->grid->info.rank, t->partial_parcels);
}

/* ---- Transfers ---- */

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
static view packed(call *c, view cargo, carrier by, int rank)
{
    if ((c->dry && c->stopped) || travels_as_it_is(c, cargo, by))
        return cargo;
    const view parcel = new_parcel(c, cargo, rank);
    const precedence before = c->precedence;
    c->precedence = (precedence){.urgent = true};
    copy_pieces(c, cargo, parcel);
    c->precedence = before;
    return parcel;
}

static bool may_use_nccl(const call *c)
{
    return c->grid->nccl && !c->stays_on_host;
}

/* Takes a tag, and chooses the carrier. */
static carrier begin_message(call *c, view cargo, int from, int to)
{
    c->traffic->last_tag++;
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

static int64_t bytes_of(view parcel)
{
    return (int64_t)view_bytes(parcel);
}

static void take_part(call *c, transfer how)
{
    if (c->dry) {
        tally_transfer(c, how.tile, how.mode, how.bytes_sent, how.by == BY_MPI);
        return;
    }
    traffic *t = c->traffic;
    how.tag = t->last_tag;
    t->sent[how.by] += how.is_partial ? 0 : how.bytes_sent;
    t->partial_parcels += how.is_partial;
    t->collectives += is_collective(how.kind);
    transfer_submit(c, how);
}

/* Returns the parcel on `to`. *source is plain, and may be replaced by the parcel that it is packed in. */
static view pass_on(call *c, view *source, int from, int to)
{
    const carrier by = begin_message(c, *source, from, to);
    if (is_here(c, from)) {
        *source = packed(c, *source, by, from);
        take_part(c, (transfer){SEND, by, *source, READS, to, .bytes_sent = bytes_of(*source)});
    }
    const view parcel = new_parcel(c, *source, to);
    if (is_here(c, to))
        take_part(c, (transfer){RECEIVE, by, parcel, OVERWRITES, .peer = from});
    return parcel;
}

view carry(call *c, view cargo, int from, int to)
{
    view source = plain(cargo);
    return seen_like(pass_on(c, &source, from, to), cargo);
}

void carry_filled_part(call *c, view source, int from, view target, int to, int64_t expected_columns)
{
    const carrier by = begin_message(c, source, from, to);
    const int64_t bytes = bytes_of(part(source, 0, 0, source.rows, expected_columns));
    if (is_here(c, from))
        take_part(c, (transfer){SEND, by, source, READS, to, .bytes_sent = bytes, .is_partial = true});
    if (is_here(c, to))
        take_part(c, (transfer){RECEIVE, by, target, OVERWRITES, .peer = from});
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
    view at_root = plain(cargo), elsewhere = at_root;
    const bool by_nccl = all_use_nccl(c, at_root);
    if (by_nccl && is_here(c, root)) {
        at_root = packed(c, at_root, BY_NCCL, root);
        take_part(c,
                  (transfer){BROADCAST, BY_NCCL, at_root, READS, root, .bytes_sent = (ranks - 1) * bytes_of(at_root)});
    }
    for (int child = 1; child < ranks; child++) {
        const int parent = (root + parent_in_tree(child)) % ranks, rank = (root + child) % ranks;
        const view parcel =
            by_nccl ? new_parcel(c, at_root, rank) : pass_on(c, parent == root ? &at_root : &elsewhere, parent, rank);
        if (by_nccl && is_here(c, rank))
            take_part(c, (transfer){BROADCAST, BY_NCCL, parcel, OVERWRITES, .peer = root});
        if (is_here(c, rank))
            elsewhere = parcel;
    }
    return is_here(c, root) ? cargo : seen_like(elsewhere, cargo);
}

/* NCCL chooses the order of its terms itself. */
bool add_up_by_nccl(call *c, view parcel, int root)
{
    if (is_deterministic() || !all_use_nccl(c, parcel))
        return false;
    const int ranks = c->grid->size;
    for (int rank = 0; rank < ranks; rank++) {
        if (is_here(c, rank) && root == EVERY_RANK)
            take_part(c, (transfer){ALL_REDUCE, BY_NCCL, plain(parcel), UPDATES,
                                    .bytes_sent = 2 * bytes_of(parcel) * (ranks - 1) / ranks});
        else if (is_here(c, rank))
            take_part(c, (transfer){SUM_UP, BY_NCCL, plain(parcel), rank == root ? UPDATES : READS, root,
                                    .bytes_sent = rank == root ? 0 : bytes_of(parcel)});
    }
    return true;
}

static shipment *shipment_of(call *c, placed p)
{
    const view cargo = plain(p.here);
    for (shipment *s = p.slot->copies; s; s = s->next_of_tile)
        if (s->cargo.row == cargo.row && s->cargo.col == cargo.col && s->cargo.rows == cargo.rows &&
            s->cargo.cols == cargo.cols)
            return s;
    traffic *t = c->traffic;
    shipment *s = call_allocate(c, 1, sizeof *s + (size_t)c->grid->size * sizeof *s->holders);
    if (!s) {
        grid_abandon(c);
        return NULL;
    }
    *s = (shipment){p.slot, cargo, cargo, p.slot->copies, t->shipments, 1};
    s->holders[0] = (holder){p.rank, NULL};
    return t->shipments = p.slot->copies = s;
}

static view parcel_with(const shipment *s, int place)
{
    view parcel = absent_parcel(s->cargo);
    parcel.storage = s->holders[place].parcel;
    return parcel;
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
    while (place < s->holder_count && s->holders[place].rank != rank)
        place++;
    if (place == s->holder_count) {
        const int parent = parent_in_tree(place);
        view received = parcel_with(s, parent);
        const view parcel = pass_on(c, parent == 0 ? &s->at_owner : &received, s->holders[parent].rank, rank);
        s->holders[s->holder_count++] = (holder){rank, parcel.storage};
    }
    return seen_like(parcel_with(s, place), p.here);
}
