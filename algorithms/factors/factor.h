/* A factorization that is kept, and what each method has to say about it. */
#ifndef ALGORITHMS_FACTORS_FACTOR_H
#define ALGORITHMS_FACTORS_FACTOR_H

#include "algorithms/algorithms.h"

/* The matrices that a factor may own. NORM is the 1-norm of the matrix whose condition tg_rcond estimates. */
enum { NORM, COPY, PIVOTS, TAU, PANEL_TRIANGLES, VALUES, RIGHT_VECTORS, MOST_OWNED };

/* Nothing in it changes once it is made. */
struct tg_factor {
    const struct factoring *method;
    int64_t rows, cols; /* of A */
    tg_matrix packed;   /* in COPY, or in A */
    tg_matrix owned[MOST_OWNED];
    int64_t tile;
    bool stays_on_gpu;
    record *outcome; /* marks would not do, since tg_sync clears them */
};

/* `packed` is F's, conformed. */
typedef struct factoring {
    const char *name;
    unsigned needs; /* of A */
    unsigned flags; /* that it takes beside TG_IN_PLACE */
    /* For factors that do not take A's place, instead of the next four. It sets F's `packed` and `tile`. */
    void (*factorize)(call *c, tg_factor *F, unsigned flags, tg_matrix A);
    /* A as it is factored. */
    view (*arranged)(view A);
    int64_t (*plan)(call *c, view packed);
    /* What it owns beside NORM and COPY, before any task. It may be NULL. */
    void (*create)(call *c, tg_factor *F, tg_matrix like, tiles packed);
    void (*factor)(call *c, const tg_factor *F, tiles packed, view norm);
    /* Without storage if the method has no such part. */
    view (*part)(const tg_factor *F, tg_part which);
    /* In place, with the matrix that NORM is of, whose rows may be in any order. */
    void (*solve_for_rcond)(call *c, tiles packed, tg_op op, tiles X);
    /* Instead of that, where no estimate is needed. */
    view (*rcond)(call *c, const tg_factor *F);
    void (*extend_determinant)(call *c, const tg_factor *F, tiles packed, determinant product);
    /* These two plan their calls, and take views of the application's. */
    void (*solve)(call *c, const tg_factor *F, tg_op op, view B, view X);
    void (*invert)(call *c, const tg_factor *F, view X);
} factoring;

extern const factoring BY_CHOLESKY, BY_LU, BY_QR, BY_EIGEN, BY_SVD;

/* F is the first argument. Where there is no context, F may be from a dry run. */
bool require_factor(call *c, const tg_factor *F);
bool require_apart_from_factor(call *c, int position, const char *name, tg_matrix output);
/* F's packed factors in the tiles that they were computed in. If that is one, it may have the planned size, unless that
 * is 0. The call inherits F's failure. */
tiles use_factor(call *c, const tg_factor *F, int64_t planned_tile);
view use_owned(call *c, const tg_factor *F, int which, access_mode mode);

/* That op, which is argument 2, B at `position` and X after it make a system for F. */
bool require_system(call *c, const tg_factor *F, tg_op op, int position, tg_matrix B, tg_matrix X);
/* X in tiles of nb, holding B, whose very view it may be. */
tiles starting_as(call *c, view B, view X, int64_t nb);

/* Into a 1 x 1 matrix, as from as_it_lies. A Hermitian matrix is given by its lower triangle. */
void one_norm(call *c, tiles A, bool is_hermitian, view norm);
/* Estimates it in the 1-norm, as a 1 x 1 double. */
view rcond_of_triangle(call *c, tiles R);

/* ---- For factors with VALUES, where A = U diag(values) V^H ---- */

/* As one tile, which has no storage once the call has stopped. */
view use_values(call *c, const tg_factor *F);
bool has_vectors(const tg_factor *F);
bool require_kept_vectors(call *c, const tg_factor *F);
/* X = V diag(divisors)^-1 U^H B, and the same without B. They conform B and X. */
void solve_by_values(call *c, tiles U, view divisors, tiles V, view B, view X);
void invert_by_values(call *c, tiles U, view divisors, tiles V, view X);
view rcond_of_values(call *c, const tg_factor *F);
void extend_by_values(call *c, const tg_factor *F, tiles packed, determinant product);

#endif
