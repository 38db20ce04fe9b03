/* The second stage. One rank has the band and chases its bulges, and the reflectors go to all in turn. */
#include "algorithms/eigen/stages.h"

bool next_batch(sweep_batch *b, int64_t order, int64_t sweep_tile)
{
    const int64_t room = (sweep_tile / BAND) * (sweep_tile / BAND);
    *b = (sweep_batch){b->end, b->end, (int)divide_up(order, BAND)};
    while (b->end < b->groups && blocks_before(*b, b->end + 1) <= room)
        b->end++;
    return b->first < b->groups;
}

sweep_storage storage_for_sweeps(const call *c, tg_type type, int64_t order)
{
    const machine *m = call_machine(c);
    const int64_t side = sweep_tile_for(m, order, type_size(type));
    int64_t batches = 0;
    for (sweep_batch b = {0}; next_batch(&b, order, side);)
        batches++;
    const int64_t down = max64(1, min64(m->grid.rows, batches));
    return (sweep_storage){down * side, divide_up(batches, down) * side, side};
}

view tile_of_batch(tiles sweeps, int64_t number)
{
    return tile(sweeps, number % sweeps.mt, number / sweeps.mt);
}

reduction room_for_reduction(call *c, tiles A, bool keeps_q)
{
    const view M = A.whole;
    reduction Q = {M, A.nb, .width = band_for(M.rows, A.nb)};
    if (keeps_q) {
        const sweep_storage shape = storage_for_sweeps(c, M.type, M.rows);
        Q.tau = temporary(c, M.type, M.rows, 1, M.rows);
        Q.sweeps = cut(temporary(c, M.type, shape.rows, shape.cols, shape.tile), shape.tile);
    }
    return Q;
}

static view gathered_band(call *c, tiles A, int64_t width)
{
    const int64_t columns = band_columns(A.whole.rows);
    const view band = temporary(c, wide_type(A.whole.type), BAND_ROWS, columns, max64(BAND_ROWS, columns));
    for (int64_t k = 0; k < A.nt; k++) {
        const int64_t corner = k * A.nb;
        schedule_next(c);
        if (k > 0)
            task_gather_band(c, part(A.whole, corner, corner - width, min64(width, A.whole.rows - corner), width),
                             corner, corner - width, width, band);
        task_gather_band(c, tile(A, k, k), corner, corner, width, band);
    }
    return band;
}

static void chase_in_batches(call *c, int64_t order, view band, tiles sweeps)
{
    sweep_batch b = {0};
    for (int64_t number = 0; next_batch(&b, order, sweeps.nb) && !c->stopped; number++) {
        schedule_next(c);
        task_chase(c, order, b, band, tile_of_batch(sweeps, number));
    }
}

view sytrd(call *c, reduction Q)
{
    const int64_t order = Q.packed.rows;
    const int groups = (int)divide_up(order, BAND);
    reduce_to_band(c, cut(Q.packed, Q.tile), Q.width, Q.tau);
    const view band = gathered_band(c, cut(Q.packed, Q.tile), Q.width);
    if (Q.tau.storage)
        chase_in_batches(c, order, band, Q.sweeps);
    else
        task_chase(c, order, (sweep_batch){0, groups, groups}, band, (view){0});
    const view T = temporary(c, TG_DOUBLE, order, 2, max64(order, 2));
    task_copy(c, transposed(part(band, 0, 0, 2, order)), T);
    return T;
}
