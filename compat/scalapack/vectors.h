/* ScaLAPACK keeps pivots beside the rows of A, in every column of the grid, and tau beside its columns, in every row.
 * Its pivots count from the top of the whole array. Tegula gets a copy of all of them on each rank. */
#ifndef COMPAT_SCALAPACK_VECTORS_H
#define COMPAT_SCALAPACK_VECTORS_H

#include "compat/request.h"

void gather_vector(const operand *A, operand *vector);
void deal_vector(const operand *A, operand *vector);

#endif
