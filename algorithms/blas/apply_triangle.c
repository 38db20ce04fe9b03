#include "algorithms/algorithms.h"

static void conform_and_apply(call *c, triangular_algorithm *apply, tg_scalar alpha, view A, view B)
{
    if (alpha == 0 || is_empty(B)) {
        scale_output(c, 0, B, false);
        return;
    }
    const int64_t nb = plan(c, work_on(TRSM, B.type, B.rows, B.cols, 0));
    const tiles triangle = conform(c, A, READS, nb);
    apply(c, alpha, triangle, conform(c, B, UPDATES, nb));
}

tg_status apply_triangle(call *c, triangular_algorithm *apply, tg_side side, tg_scalar alpha, tg_matrix A, tg_matrix B)
{
    if (require_choice(c, 1, side, TG_RIGHT, "tg_side") && require(c, 3, A, SQUARE | TRIANGLE) &&
        require(c, 4, B, OUTPUT | FULL) && require_beside(c, 4, side, A, B) && require_scalar(c, 2, alpha, B))
        conform_and_apply(c, apply, alpha, from_left(side, A), from_left(side, B));
    return call_end(c);
}
