/* What the polar decomposition and the SVD share. A tall matrix is scaled and reduced to a square, its core M, whose
 * polar factor X is found by QDWH. */
#ifndef ALGORITHMS_POLAR_CORE_H
#define ALGORITHMS_POLAR_CORE_H

#include "algorithms/eigen/eigen.h"
#include "algorithms/qr/qr.h"

typedef struct {
    qr_factors reduction; /* a square is its own core, and has no T */
    view largest;         /* of the magnitudes, which the scaling goes by */
    bool is_triangular;   /* M, which holds its zeros */
    tiles M, X;

    /* Two squares of workspace, one above the other, and room for the T of their QR. Of the second, only the upper
     * triangle's tiles are used. */
    tiles stack, top, bottom;
    view T;
} polar_core;

/* ---- The reduction ---- */

/* Of a tall matrix and of its core. */
typedef struct {
    int64_t tile, core_tile;
} polar_plan;

/* For a tall A, of whose Q so many columns are wanted. */
polar_plan plan_polar(call *c, view A, int64_t columns);
/* A full temporary, from any tiling. */
tiles copy_of(call *c, view A, int64_t nb);
/* A square in the core's tiles: the top of `output` if that has storage and lines up, or else a temporary. */
tiles square_in(call *c, polar_plan planned, view A, tiles output);

/* What the host needs to know of A, which is in any tiling. */
typedef struct {
    view largest_in_graph;
    double largest, norm; /* the latter only if it is asked for */
} magnitudes;

/* It pauses, and fails the call unless A is finite. */
magnitudes measure_input(call *c, view A, bool needs_norm);
/* A is destroyed, and X is as from square_in. The call is first refused if it lacks room for the iteration and for so
 * many more squares. */
polar_core reduce_to_core(call *c, tiles A, view largest, tiles X, int later_squares);
/* U = Q [C 0; 0 I], where C may be U's own top. */
void expand_core(call *c, const polar_core *p, view C, tiles U);
/* An upper triangle with the singular values of M. It may lie in the workspace. */
tiles triangle_of_core(call *c, const polar_core *p);

/* ---- The iteration ---- */

/* Sets X, and returns the number of iterations. Without `needs_null_space`, X is right only on the range of M. */
int orthogonalize(call *c, const polar_core *p, tiles R, bool needs_null_space);

/* For an X whose singular values lie from `least` to 1. */
int qdwh_iterations(tg_type type, double least);
void qdwh(call *c, const polar_core *p, double least);

/* These pause. The bounds hold but for a chance of one in a million, and the lower one is 0 if R is singular. */
typedef struct {
    double norm, least, most; /* the Frobenius norm, and the singular values */
} singular_bounds;

singular_bounds bound_singular_values(call *c, tiles R);

/* How far X H is from M, and X from orthonormal. Each is a multiple of what rounding seldom exceeds. */
typedef struct {
    double residual, loss;
} polar_verdict;

polar_verdict judge_polar_factor(call *c, const polar_core *p, double norm_of_m);

#endif
