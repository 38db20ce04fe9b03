/* Step k adds the product of U's column k and L's row k to the square before them, and then puts in their places what
 * the diagonal tiles make of them. */
#include "algorithms/inverses/inverses.h"

static bool is_hermitian(view A)
{
    return is_triangle(A);
}

static view upper_factor(view A)
{
    return is_hermitian(A) ? adjoint(A) : upper(A);
}

static view lower_factor(view A)
{
    return is_hermitian(A) ? A : unit_lower(A);
}

static void multiply_leaf(call *c, view A, view square)
{
    task_copy(c, lower_factor(A), square);
    if (is_hermitian(A)) {
        task_herk(c, 1, adjoint(square), 0, A);
    } else {
        task_trmm(c, TG_LEFT, 1, upper(A), square);
        task_copy(c, square, A);
    }
}

static void take_step(call *c, tiles A, span s, int64_t k, view square)
{
    const bool has_upper_half = !is_hermitian(A.whole);
    const tiles U = cut(upper_factor(A.whole), A.nb), L = cut(lower_factor(A.whole), A.nb);
    for (int64_t j = s.first; j < min64(k, s.end); j++) {
        if (!has_upper_half)
            task_herk(c, 1, tile(U, j, k), 1, tile(A, j, j));
        for (int64_t i = has_upper_half ? 0 : j + 1; i < k; i++)
            task_gemm(c, 1, tile(U, i, k), tile(L, k, j), 1, tile(A, i, j));
    }
    for (int64_t j = s.first; j < min64(k, s.end); j++)
        task_trmm(c, TG_LEFT, 1, tile(U, k, k), tile(A, k, j));
    if (!is_within(s, k))
        return;
    for (int64_t i = 0; has_upper_half && i < k; i++)
        task_trmm(c, TG_RIGHT, 1, tile(L, k, k), tile(A, i, k));

    const view diagonal = tile(A, k, k);
    if (diagonal.rows <= square.rows)
        multiply_leaf(c, diagonal, part(square, 0, 0, diagonal.rows, diagonal.rows));
    else
        for (int64_t half = 0; half < 2 && !c->stopped; half++)
            take_step(c, halves_of(c, diagonal), (span){0, 2}, half, square);
}

/* A span reads only the columns after it, which are still the factors'. */
void multiply_triangles(call *c, tiles A)
{
    for (span s = {0}; is_hermitian(A.whole) ? next_span_of_triangle(c, &s, A, 1) : next_span(c, &s, A);) {
        for (int64_t k = s.first; k < A.nt; k++) {
            schedule_in_bulk(c, k, A.nt + k);
            take_step(c, A, s, k, is_within(s, k) ? square_for_leaves(c, tile(A, k, k)) : (view){0});
        }
    }
}
