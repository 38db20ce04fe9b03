#include "algorithms/polar/core.h"

#include "algorithms/qr/panels.h"

#include <math.h>

/* What a condition of 1e12 or so takes. */
enum { USUAL_QR_STEPS = 2, USUAL_CHOLESKY_STEPS = 4 };
/* The temporaries of QR, and the eigensolver's tables. */
enum { PANELS_OF_A_STAGE = 6, PANELS_OF_ALL_STAGES = 32, COLUMNS_OF_TABLES = 2048 };
/* A full Q cannot have the long tiles of a thin matrix. */
enum { LARGE_SQUARE_TILE = 32768 };

static void expect_iteration(call *c, tg_type type, int64_t n, int64_t nb)
{
    expect_stage(c, work_on(ORMQR, type, n, n, n), nb, 2 * USUAL_QR_STEPS);
    expect_stage(c, work_on(TRSM, type, n, n, 0), nb, USUAL_QR_STEPS + 2 * USUAL_CHOLESKY_STEPS);
    expect_stage(c, work_on(HERK, type, n, n, n), nb, USUAL_CHOLESKY_STEPS + 1);
    expect_stage(c, work_on(POTRF, type, n, n, 0), nb, USUAL_CHOLESKY_STEPS);
}

polar_plan plan_polar(call *c, view A, int64_t columns)
{
    const int64_t n = A.cols;
    /* The iteration is judged by working precision. */
    c->math = c->math == MATH_TF32 ? MATH_DEFAULT : c->math;
    polar_plan planned = {.tile = plan_qr(c, A)};
    if (columns > LARGEST_TILE && planned.tile > LARGEST_TILE)
        c->tile = planned.tile = LARGE_SQUARE_TILE;
    planned.core_tile = A.rows < 2 * n ? planned.tile : cutting_for_stage(c, work_on(GEQRF, A.type, n, n, 0)).tile;
    planned.core_tile = min64(max64(planned.core_tile, divide_up(4 * n, LONGEST_STRIP - 4)), n);
    expect_iteration(c, A.type, n, planned.core_tile);
    if (A.rows > n && columns > 0)
        expect_stage(c, work_on(ORMQR, A.type, A.rows, columns, n), planned.tile, 1);
    return planned;
}

static tiles new_square(call *c, view A, int64_t nb)
{
    return cut(temporary(c, A.type, A.cols, A.cols, nb), nb);
}

tiles copy_of(call *c, view A, int64_t nb)
{
    const view copy = temporary(c, A.type, A.rows, A.cols, nb);
    copy_pieces(c, A, copy);
    return cut(copy, nb);
}

static bool lines_up_with_core(tiles A, int64_t order, int64_t core_tile)
{
    return A.whole.storage && min64(A.nb, order) == core_tile;
}

tiles square_in(call *c, polar_plan planned, view A, tiles output)
{
    return lines_up_with_core(output, A.cols, planned.core_tile)
               ? cut(part(output.whole, 0, 0, A.cols, A.cols), planned.core_tile)
               : new_square(c, A, planned.core_tile);
}

magnitudes measure_input(call *c, view A, bool needs_norm)
{
    view numbers[2] = {largest_in(c, A)};
    double values[2] = {1, 1};
    task_check_finite(c, numbers[0]);
    if (needs_norm)
        numbers[1] = norm_by_columns(c, EUCLIDEAN, EUCLIDEAN, A);
    await_numbers(c, numbers, needs_norm ? 2 : 1, values);
    return (magnitudes){numbers[0], values[0], values[1]};
}

/* The second square starts on a tile's edge, below rows of zeros. */
static void add_workspace(call *c, polar_core *p)
{
    const int64_t n = p->X.whole.cols, nb = p->X.nb, padded = divide_up(n, nb) * nb;
    const view stack = temporary(c, p->X.whole.type, padded + n, n, nb);
    p->stack = cut(stack, nb);
    p->top = cut(part(stack, 0, 0, n, n), nb);
    p->bottom = cut(part(stack, padded, 0, n, n), nb);
    p->bottom.whole.look.diagonal = 0;
    p->T = temporary(c, stack.type, panel_width(p->top), n, nb);
}

polar_core reduce_to_core(call *c, tiles A, view largest, tiles X, int later_squares)
{
    const int64_t n = A.whole.cols;
    polar_core p = {.reduction.packed = A, .largest = largest, .is_triangular = A.whole.rows > n, .X = X};
    const bool is_in_place = !p.is_triangular && lines_up_with_core(A, n, X.nb);
    add_workspace(c, &p);
    const int64_t panels = c->grid ? PANELS_OF_ALL_STAGES : PANELS_OF_A_STAGE;
    const double columns =
        (double)((!is_in_place + max64(later_squares, 1)) * n + panels * panel_width(p.top) + COLUMNS_OF_TABLES);
    expect_workspace(c, columns * (double)(n * type_size(A.whole.type)) / grid_ranks(call_machine(c)));
    normalize(c, largest, A.whole);
    if (A.whole.rows > n) {
        p.reduction.T = temporary(c, A.whole.type, panel_width(A), n, A.nb);
        geqrf(c, p.reduction);
    }
    p.M = is_in_place ? cut(A.whole, X.nb) : new_square(c, A.whole, X.nb);
    if (!is_in_place)
        copy_pieces(c, p.is_triangular ? r_in(A.whole) : A.whole, p.M.whole);
    return p;
}

void expand_core(call *c, const polar_core *p, view C, tiles U)
{
    const int64_t n = C.rows, below = U.whole.rows - n, beside = U.whole.cols - n;
    copy_unless_same(c, C, part(U.whole, 0, 0, n, n));
    if (below == 0)
        return;
    laset(c, 0, 0, part(U.whole, n, 0, below, n));
    laset(c, 0, 0, part(U.whole, 0, n, n, beside));
    set_identity(c, part(U.whole, n, n, below, beside));
    ormqr(c, p->reduction, false, U);
}

tiles triangle_of_core(call *c, const polar_core *p)
{
    if (p->is_triangular)
        return cut(upper(p->M.whole), p->M.nb);
    copy_pieces(c, p->M.whole, p->top.whole);
    geqrf(c, (qr_factors){.packed = p->top});
    return cut(upper(p->top.whole), p->top.nb);
}
