/* Hermitian eigenproblems, for composing larger algorithms. */
#ifndef ALGORITHMS_EIGEN_EIGEN_H
#define ALGORITHMS_EIGEN_EIGEN_H

#include "algorithms/algorithms.h"

static inline tg_type real_type(tg_type type)
{
    return is_single(type) ? TG_FLOAT : TG_DOUBLE;
}

/* Of A's magnitudes, in any tiling, as a double. */
view largest_in(call *c, view A);
/* By a power of two, in any tiling. */
void normalize(call *c, view largest, view A);
/* Of a lower triangle, whose diagonal it makes real first. It fails the call unless A is finite. */
view check_hermitian(call *c, tiles A);

/* Fails the call unless the factor is finite and, where it must be regular, has no zero on its diagonal. */
void check_factor(call *c, tiles L, bool must_be_regular);

/* Eigenvalues first, first + 1, ..., and their vectors unless Z has no storage. w and Z are in any tiling. */
typedef struct {
    int64_t first;
    view w, Z;
} eigenpairs;

/* Stops the call unless there is room for the workspace of syevd. For one that writes before it comes there. */
void expect_eigenpairs(call *c, spectrum_plan planned, view A, view Z);
/* A is a lower triangle in the planned tiles, and is destroyed. Z may overlap it. Unless it is the call's input, its
 * diagonal is real, and a NaN in it counts as an overflow, which gives way to any failure that has caused it. */
void syevd(call *c, spectrum_plan planned, tiles A, bool is_input, eigenpairs wanted);
/* Of two lower triangles: A = L^-1 A L^-H or, for the other pencils, L^H A L. */
void sygst(call *c, tg_pencil pencil, tiles A, tiles L);

/* ---- Arguments. `first` stands at `position`, and w and Z after it. ---- */

/* That w and Z, which may be TG_NONE, can take a range of eigenpairs, and overlap none of the earlier arguments. Z may
 * start where the triangle A does. */
bool require_eigenpairs(call *c, int position, tg_matrix A, int64_t first, tg_matrix w, tg_matrix Z);
bool require_range(call *c, int position, int64_t order, int64_t first, tg_matrix w);
/* That x is a column of real numbers, in the precision of `like`. */
bool require_real_column(call *c, int position, const char *name, tg_matrix x, unsigned needs, tg_type like);
/* That d and e, the second and third arguments, can take A's tridiagonal form. */
bool require_diagonals(call *c, tg_matrix A, tg_matrix d, tg_matrix e);
bool require_pencil(call *c, tg_pencil pencil);

#endif
