/* Turns a task on tiles of a grid into transfers, and a local task on the rank that runs it. */
#include "runtime/books.h"
#include "runtime/conform.h"
#include "runtime/grid/shipping.h"
#include "runtime/grid/sums.h"
#include "runtime/grid/verdicts.h"
#include "runtime/storage.h"

#include <stdlib.h>
#include <string.h>

void grid_begin_routing(call *c)
{
    c->is_routed = true;
    verdicts_add(c->grid->verdicts, c->record);
    shipping_begin(c);
}

void grid_end_routing(call *c)
{
    settle_all_sums(c);
    shipping_end(c);
}

/* The call's argument, or the temporary, that a tile belongs to, as stored. */
static view matrix_around(const call *c, view tile)
{
    for (int i = 0; i < c->use_count; i++) {
        const view A = as_stored(c->uses[i].view);
        if (A.storage == tile.storage && tile.row >= A.row && tile.row < A.row + A.rows && tile.col >= A.col &&
            tile.col < A.col + A.cols)
            return A;
    }
    return whole(tile.storage);
}

/* A task runs where its output lies, unless that belongs to a small or thin matrix and an input to a much larger one,
 * as in a solve with a few right-hand sides. Then the large one stays, and each rank may hold a copy of the other. */
static int choose_rank(const call *c, const task *t, const placed at[], int count, int output)
{
    int rank = at[output].rank;
    for (int i = 0; t->addition && rank == EVERY_RANK && i < count; i++)
        if (at[i].rank != EVERY_RANK)
            return at[i].rank;
    if (t->stays_with_output || rank == EVERY_RANK)
        return rank;
    const view result = matrix_around(c, operand_at(t, output).tile);
    const bool is_thin = min64(result.rows, result.cols) <= 2 * result.storage->tiling.size;
    double to_beat = 2 * view_bytes(result) * (is_thin ? 1 : c->grid->size);
    for (int i = 0; i < count; i++) {
        const double bytes = view_bytes(matrix_around(c, operand_at(t, i).tile));
        if (at[i].rank != EVERY_RANK && bytes > to_beat) {
            rank = at[i].rank;
            to_beat = bytes;
        }
    }
    return rank;
}

static view lend(call *c, placed p, access_mode mode, int rank)
{
    return mode & READS ? carry(c, p.here, p.rank, rank) : new_parcel(c, p.here, rank);
}

static void give_back(call *c, view changed, int rank, placed p)
{
    const view returned = carry(c, changed, rank, p.rank);
    if (is_here(c, p.rank))
        copy_pieces(c, returned, p.here);
}

/* `at` and `moved` have room for every operand. */
static void route(call *c, const task *t, placed at[], task_operand moved[])
{
    const int count = operand_count(t), named = count - t->strip_length;
    for (int i = 0; i < count; i++) {
        const task_operand o = operand_at(t, i);
        settle_sum(c, o.tile, t->addition && o.mode != READS);
        at[i] = place_tile(c, o.tile);
    }
    const int rank = choose_rank(c, t, at, count, output_index(t));
    for (int i = 0; i < count; i++) {
        const task_operand o = moved[i] = operand_at(t, i);
        const bool stays = t->addition ? at[i].rank == rank : lies_on(at[i], rank);
        moved[i].tile = o.mode == READS || stays ? bring(c, at[i], rank)
                        : t->addition            ? partial_sum(c, o.tile, t->addition, rank)
                                                 : lend(c, at[i], o.mode, rank);
    }
    if (is_here(c, rank)) {
        task local = *t;
        memcpy(local.operands, moved, (size_t)named * sizeof *moved);
        local.strip = moved + named;
        task_submit(c, &local);
    }
    for (int i = 0; i < count; i++) {
        const task_operand o = operand_at(t, i);
        if (o.mode != READS && !lies_on(at[i], rank) && !t->addition)
            give_back(c, moved[i].tile, rank, at[i]);
        note_use(c, o.tile, o.mode);
    }
}

void grid_route(call *c, const task *t)
{
    if (t->strip_length == 0) {
        route(c, t, (placed[MOST_OPERANDS]){0}, (task_operand[MOST_OPERANDS]){0});
        return;
    }
    placed *at = call_allocate(c, operand_count(t), sizeof *at);
    task_operand *moved = call_allocate(c, operand_count(t), sizeof *moved);
    if (at && moved)
        route(c, t, at, moved);
    free(at);
    free(moved);
}
