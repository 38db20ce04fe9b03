/* Operands of the routines that have a side, or a symmetry. */
#ifndef CODELETS_BLAS_OPERANDS_H
#define CODELETS_BLAS_OPERANDS_H

#include "codelets/leaf.h"

/* A task that multiplies B by a triangle or by its inverse. Its job has blas_arguments, A, and B as stored. */
void submit_with_triangle(call *c, const codelet *named, tg_side side, tg_scalar alpha, view A, view B);

/* ---- Within a running job, wherever that is ---- */

/* For a factor by which BLAS would scale C. OpenBLAS takes a NaN there for 0, so this applies one itself and gives 1.
 */
tg_scalar factor_for_blas(const job *j, tg_scalar factor, operand C);

/* The rows or columns of B that go with a range of a square on its left or right. */
operand slice(bool left, operand B, int first, int count);

/* C = alpha A B + beta C, or alpha B A + beta C. */
void multiply_on_side(job *j, bool left, tg_scalar alpha, operand A, operand B, tg_scalar beta, operand C);

/* Two triangles and the block between them, with their slices of B. The early slice enters the late one's result. */
typedef struct {
    operand early, late, between, with_early, with_late;
} triangle_halves;

/* Too few for the products between a triangle's halves to gain on the plain routine. */
bool has_few_right_hand_sides(bool left, operand B);
/* Cut at a multiple of base. */
triangle_halves halves_of_triangle(bool left, operand A, operand B, int base);
/* On a GPU. cuBLAS's triangles stay in plain float, so those above this order are halved, for their products to follow
 * the job's math. */
int base_for_math(const job *j, bool left, operand A, operand B);

operand mirrored_operand(symmetry kind, operand A);
/* A such that both it and its mirror image are BLAS inputs. Its data is NULL when scratch memory ran out. */
operand as_mirrorable_input(job *j, symmetry kind, operand A);

/* Zeroes the imaginary parts, if there are any, on the diagonal of a square. */
void make_diagonal_real(const job *j, operand A);

#endif
