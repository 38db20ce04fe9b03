/* What every routine is written with. The inner algorithms take tiles that line up, and check nothing. */
#ifndef ALGORITHMS_ALGORITHMS_H
#define ALGORITHMS_ALGORITHMS_H

#include "algorithms/blas/blas.h"
#include "algorithms/blas/partial_sums.h"
#include "codelets/codelets.h"
#include "runtime/books.h"
#include "runtime/conform.h"
#include "runtime/plan.h"
#include "runtime/require.h"
#include "runtime/schedule.h"
#include "runtime/streaming/blocks.h"

/* In any tiling. */
void laset(call *c, tg_scalar off_diagonal, tg_scalar diagonal, view A);
/* Likewise, with the ones counted from A's own corner. */
void set_identity(call *c, view A);
/* Likewise, for the outputs of a call whose input is not finite. Some may be without storage. */
void fill_with_nan(call *c, const view outputs[], int count);
/* Likewise. A = A + sigma I. */
void shift_diagonal(call *c, tg_scalar sigma, view A);
/* Likewise, B = alpha A + beta B. */
void add(call *c, tg_scalar alpha, view A, tg_scalar beta, view B);
/* Likewise. */
void randomize(call *c, noise how, view A);
/* Likewise. It returns a double. */
view norm_by_columns(call *c, column_measure of_columns, column_measure of_all, view A);
/* Of the lower triangle of a Hermitian matrix. */
void clear_imaginary_diagonal(call *c, tiles A);
/* Makes a square Hermitian from its lower triangle. */
void mirror_lower(call *c, tiles A);

enum { MOST_AWAITED = 4 };
/* Pauses the call, and gives every rank the values of so many 1 x 1 matrices. In a dry run, or once the call has
 * stopped, the values stay as they were. */
void await_numbers(call *c, const view numbers[], int count, double values[]);

#endif
