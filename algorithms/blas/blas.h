/* Level-3 BLAS, for composing larger algorithms. */
#ifndef ALGORITHMS_BLAS_BLAS_H
#define ALGORITHMS_BLAS_BLAS_H

#include "codelets/blas/tasks.h"

/* A has at least one column. The tiles of k are dealt among `split` partial sums. */
void gemm(call *c, int64_t split, tg_scalar alpha, tiles A, tiles B, tg_scalar beta, tiles C);
/* The same for the tiles on and below the diagonal of a square. Those above may change too. */
void gemm_lower(call *c, int64_t split, tg_scalar alpha, tiles A, tiles B, tg_scalar beta, tiles C);
/* As task_rank_update, with a zeroed B for rank k. C is a lower triangle, and the rest is as for gemm. */
void rank_update(call *c, symmetry kind, int64_t split, tg_scalar alpha, tiles A, tiles B, tg_scalar beta, tiles C);
/* B = alpha A B. */
void trmm(call *c, tg_scalar alpha, tiles A, tiles B);
/* B = alpha A^-1 B. */
void trsm(call *c, tg_scalar alpha, tiles A, tiles B);

/* A product with A on the right is one with A on the left, of transposed views. */
static inline view from_left(tg_side side, tg_matrix A)
{
    return side == TG_LEFT ? view_of(A) : transposed(view_of(A));
}

/* That the square A can multiply B from that side. */
#define require_beside(c, position, side, A, B) \
    require_shape(c, position, B, (side) == TG_LEFT ? (A).rows : (B).rows, (side) == TG_LEFT ? (B).cols : (A).rows)

/* Of a triangle: itself, or its mirror image. */
static inline view lower_half(symmetry kind, view A)
{
    return look_is_lower(A.look) ? A : mirror_image(kind, A);
}

/* All of tg_trmm or tg_trsm but its loop nest. Ends the call. */
typedef void triangular_algorithm(call *c, tg_scalar alpha, tiles A, tiles B);
tg_status apply_triangle(call *c, triangular_algorithm *apply, tg_side side, tg_scalar alpha, tg_matrix A, tg_matrix B);

/* What is left of a BLAS routine when its product is zero: C = beta C, on an argument in any tiling. */
void scale_output(call *c, tg_scalar beta, view C, bool is_hermitian);

#endif
