/* Each slab takes all the reflectors, where it lies. */
#include "algorithms/eigen/reflectors.h"
#include "algorithms/qr/qr.h"

#include <stdlib.h>

/* Blocks of reflectors are made ready while those before are applied, and on a grid by several ranks. */
enum { LEAST_STACKS = 3, MOST_STACKS = 16, MOST_AHEAD = 2 };

/* A block of the first stage's reflectors as I - V T V^H, which starts in row `top`. */
typedef struct {
    view V, T;
    int64_t top;
} stack;

static int stacks_in_use(const call *c)
{
    return clamped(grid_ranks(call_machine(c)), LEAST_STACKS, MOST_STACKS);
}

int64_t columns_of_stacks(const call *c, view A, int64_t tile)
{
    return stacks_in_use(c) * reflectors_at_once(call_machine(c), A.rows, tile, type_size(A.type));
}

static stack make_ready(call *c, reduction Q, stack room, int64_t first)
{
    const int64_t top = Q.width + first, rows = Q.packed.rows - top, cols = min64(room.V.cols, rows);
    const stack s = {part(room.V, 0, 0, rows, cols), part(room.T, 0, 0, cols, cols), top};
    copy_pieces(c, unit_lower(part(Q.packed, top, first, rows, cols)), s.V);
    task_gemm(c, 1, adjoint(s.V), s.V, 0, s.T);
    if (!c->stopped)
        task_find_triangle(c, gathered(c, part(Q.tau, first, 0, cols, 1)), s.T);
    return s;
}

static void apply_stack(call *c, stack s, bool adjoint_of_q, slabs C)
{
    for (int64_t i = 0; i < C.count; i++)
        task_reflect_slab(c, s.V, adjoint_of_q ? adjoint(s.T) : s.T,
                          part(slab(C, i), s.top, 0, s.V.rows, slab(C, i).cols));
}

static void apply_first_stage(call *c, reduction Q, bool adjoint_of_q, slabs C, stack rooms[MOST_STACKS])
{
    const int64_t count = first_stage_reflectors(C.rows, Q.width);
    const int64_t at_once =
        min64(reflectors_at_once(call_machine(c), C.rows, Q.tile, type_size(Q.packed.type)), max64(count, 1));
    const int64_t blocks = divide_up(count, at_once);
    const int stack_count = stacks_in_use(c);
    const int64_t ahead = min64(stack_count - 2, MOST_AHEAD);
    stack ready[MOST_STACKS] = {0};
    for (int64_t step = 0; step < blocks + ahead && !c->stopped; step++) {
        schedule_ahead(c, c->step + 1, c->step + 1 - LOOKAHEAD);
        if (step < min64(stack_count, blocks) && !rooms[step].V.storage)
            rooms[step] = (stack){temporary_in_turn(c, step, Q.packed.type, count, at_once),
                                  .T = temporary_in_turn(c, step, Q.packed.type, at_once, at_once)};
        if (step < blocks)
            ready[step % stack_count] =
                make_ready(c, Q, rooms[step % stack_count], (adjoint_of_q ? step : blocks - 1 - step) * at_once);
        schedule_in_bulk(c, c->step, c->step + LOOKAHEAD);
        if (step >= ahead)
            apply_stack(c, ready[(step - ahead) % stack_count], adjoint_of_q, C);
    }
}

static void apply_second_stage(call *c, reduction Q, bool adjoint_of_q, slabs C)
{
    sweep_batch *batches = call_allocate(c, Q.sweeps.mt * Q.sweeps.nt, sizeof *batches);
    if (!batches)
        return;
    int64_t count = 0;
    for (sweep_batch b = {0}; next_batch(&b, C.rows, Q.sweeps.nb) && !c->stopped;)
        batches[count++] = b;
    for (int64_t step = 0; step < count; step++) {
        const int64_t number = adjoint_of_q ? step : count - 1 - step;
        schedule_next_in_bulk(c);
        for (int64_t i = 0; i < C.count; i++)
            task_apply_sweeps(c, batches[number], adjoint_of_q, tile_of_batch(Q.sweeps, number), C.padded[i]);
    }
    free(batches);
}

void ormtr(call *c, reduction Q, bool adjoint_of_q, slabs C)
{
    if (c->stopped || C.count == 0)
        return;
    const double reflectors = (double)(Q.sweeps.nb * Q.sweeps.nb * type_size(Q.packed.type));
    const int64_t at_once = operands_that_stay(c, C.count, view_bytes(C.padded[0]), reflectors);
    stack rooms[MOST_STACKS] = {0};
    for (int64_t first = 0; first < C.count; first += at_once) {
        const slabs some = {C.rows, min64(at_once * C.width, C.cols - first * C.width), C.width,
                            min64(at_once, C.count - first), C.padded + first};
        if (!adjoint_of_q)
            apply_second_stage(c, Q, false, some);
        apply_first_stage(c, Q, adjoint_of_q, some, rooms);
        if (adjoint_of_q)
            apply_second_stage(c, Q, true, some);
    }
}

static void conform_and_apply(call *c, bool adjoint_of_q, const tg_reflectors *kept, view C)
{
    const work product = work_on(GEMM, C.type, C.rows, C.cols, 2 * C.rows);
    plan_in_slabs(c, product, slab_width(c, C), ormtr_time(call_machine(c), product, C.cols));
    reduction Q = {conform(c, lower(view_of(kept->packed)), READS, kept->tile).whole, kept->tile, .width = kept->width};
    Q.tau = as_it_lies(c, view_of(kept->tau), READS);
    Q.sweeps = conform(c, view_of(kept->sweeps), READS, kept->sweep_tile);
    C = as_it_lies(c, C, UPDATES);
    const slabs S = begin_slabs(c, C.type, C.rows, C.cols, slab_width(c, C));
    copy_to_slabs(c, C, S);
    ormtr(c, Q, adjoint_of_q, S);
    copy_from_slabs(c, S, C);
    end_slabs(S);
}

tg_status tg_ormtr(tg_context *ctx, tg_side side, tg_op op, const tg_reflectors *Q, tg_matrix C)
{
    call *c = call_begin(ctx, __func__);
    if (require_choice(c, 1, side, TG_RIGHT, "tg_side") && require_choice(c, 2, op, TG_ADJOINT, "tg_op") &&
        require_that(c, 3, Q, Q, "is NULL") && require_matrix(c, 3, "Q", Q->packed, 0) &&
        require_matrix(c, 3, "Q's tau", Q->tau, 0) && require_matrix(c, 3, "Q's sweeps", Q->sweeps, 0) &&
        require(c, 4, C, OUTPUT | FULL) && require_beside(c, 4, side, Q->packed, C) && C.rows > 0 && C.cols > 0)
        conform_and_apply(c, is_adjoint_from_left(side, op), Q, taking_q_from_left(side, op, view_of(C)));
    return call_end(c);
}
