/* QR by Householder reflectors, for composing larger algorithms. */
#ifndef ALGORITHMS_QR_QR_H
#define ALGORITHMS_QR_QR_H

#include "algorithms/algorithms.h"

/* The reflectors of a panel make I - V T V^H. T holds those triangles side by side, each under its panel's columns. It
 * has panel_width rows and a column for each reflector, and is cut like the factors. */
typedef struct {
    tiles packed; /* in LAPACK's format */
    view tau;     /* in any tiling, as from as_it_lies */
    view T;
    /* For a square on top of a triangle, the row at which that starts, on a tile's edge; or 0. Below so many
     * subdiagonals there are only zeros, which geqrf and orgqr leave alone. */
    int64_t subdiagonals;
} qr_factors;

/* For the arguments that the call has required, of which A is factored. */
int64_t plan_qr(call *c, view A);
int64_t panel_width(tiles A);

/* tau and T may each be without storage, and are then not given. */
void geqrf(call *c, qr_factors F);
/* C = Q C or Q^H C. It takes T, or else tau. */
void ormqr(call *c, qr_factors F, bool adjoint_of_q, tiles C);
/* op(Q) C and C op(Q), for any unitary Q, as Q or Q^H times a view of C. */
view taking_q_from_left(tg_side side, tg_op op, view C);
bool is_adjoint_from_left(tg_side side, tg_op op);
/* Q's first columns, at least one for each reflector. The packed factors are Q's own first columns. */
void orgqr(call *c, qr_factors F, tiles Q);

/* A, or its adjoint if it is wide. The rest take the factors of such a matrix, M. */
view as_tall(view A);
view r_in(view packed);
/* Fails the call with TG_SINGULAR if M's columns are dependent to working precision. */
void check_rank(call *c, tiles packed);
/* The X that makes M X - B least, or the least X with M^H X = B. B and X are views of the application's, which it
 * conforms. The shorter may be the top rows of the longer; otherwise B is only read. */
void solve_by_qr(call *c, qr_factors F, bool adjoint_of_m, view B, view X);
/* That X, which was required without OUTPUT, overlaps B only in that way. */
bool require_solution_for(call *c, int position, tg_matrix X, tg_matrix B);

#endif
