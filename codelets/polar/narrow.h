/* Work by element on half and bfloat16 that keeps up with the matrix units. Operands are taken as they are stored. */
#ifndef CODELETS_POLAR_NARROW_H
#define CODELETS_POLAR_NARROW_H

#include "runtime/job.h"

enum { MOST_PARTIAL_SUMS = 1024 };

/* B = factor A, of which one is in half. With `sums`, room for so many doubles, also over the Frobenius norm of A. With
 * `info`, that is set unless A is finite. */
C_LINKAGE void launch_narrow_scaling(const operand *A, double factor, double *sums, int *info, const operand *B,
                                     void *stream);

enum { MIRRORED_MULTIPLE = 64 };

/* These take a square in half, whose columns are aligned. The first copies the rectangle below and left of (cut, cut)
 * to its mirror image, for a cut that is a multiple of MIRRORED_MULTIPLE. */
C_LINKAGE void launch_narrow_mirroring(const operand *A, int cut, void *stream);
C_LINKAGE void launch_narrow_shift(const operand *A, double shift, void *stream);

#endif
