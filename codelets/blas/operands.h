/* Operands of the routines that have a side, or a symmetry. */
#ifndef CODELETS_BLAS_OPERANDS_H
#define CODELETS_BLAS_OPERANDS_H

#include "codelets/leaf.h"

/* A task that multiplies B by a triangle or by its inverse. Its job has blas_arguments, A, and B as stored. */
void submit_with_triangle(call *c, const codelet *named, tg_side side, tg_scalar alpha, view A, view B);

/* ---- Within a running job, wherever that is ---- */

/* The rows or columns of B that go with a range of a square on its left or right. */
operand slice(bool left, operand B, int first, int count);

operand mirrored_operand(symmetry kind, operand A);
/* A such that both it and its mirror image are BLAS inputs. Its data is NULL when scratch memory ran out. */
operand as_mirrorable_input(job *j, symmetry kind, operand A);

/* Zeroes the imaginary parts, if there are any, on the diagonal of a square. */
void make_diagonal_real(const job *j, operand A);

#endif
