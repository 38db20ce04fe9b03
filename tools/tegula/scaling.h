/* Scales the rows and columns of a system, so that its condition number does not depend on their units. The factors
 * are powers of two, which round nothing. All of this is for all ranks, and what returns bool tells its own failure. */
#ifndef TOOLS_TEGULA_SCALING_H
#define TOOLS_TEGULA_SCALING_H

#include "tools/tegula/dense.h"

/* The exponents of the divisors. The leader alone has them. */
typedef struct {
    int *of_rows;  /* of A and B */
    int *of_cols;  /* of A */
    int *of_sides; /* the columns of B */
} scaling;

/* Leaves alone the rows of a tall A and the columns of a wide one, since they weigh what is made least. For an SVD both
 * may, so all of A has one factor. The caller frees the scaling, after a failure too. */
bool choose_scaling(const dense *A, const dense *B, tg_method method, scaling *s);
void scaling_free(scaling *s);

/* Creates the matrix, which the caller frees. */
bool scaled_matrix(const dense *A, const int *of_rows, const int *of_cols, tg_type type, tg_matrix *scaled);
/* Turns the solution of the scaled system into that of the original. */
void unscale_solution(const scaling *s, dense *X);

#endif
