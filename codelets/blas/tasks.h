/* Level-3 BLAS on tiles. */
#ifndef CODELETS_BLAS_TASKS_H
#define CODELETS_BLAS_TASKS_H

#include "runtime/call.h"

/* Whether a matrix that one triangle stands for equals its transpose or its adjoint. Below, ' is that one. */
typedef enum { SYMMETRIC, HERMITIAN } symmetry;

static inline view mirror_image(symmetry kind, view A)
{
    return kind == HERMITIAN ? adjoint(A) : transposed(A);
}

/* A and B may also be half or bfloat16, with C of that type or float. The sums are then floats. */
void task_gemm(call *c, tg_scalar alpha, view A, view B, tg_scalar beta, view C);
/* C = alpha A B + C, where A and C are columns of tiles, cut alike. It may take several tasks. */
void task_gemm_down(call *c, tg_scalar alpha, view A, view B, view C);
/* hemm or symm. */
void task_hemm(call *c, symmetry kind, tg_side side, tg_scalar alpha, view A, view B, tg_scalar beta, view C);
/* C = alpha A B' + alpha' B A' + beta C; or, where B has no storage, C = alpha A A' + beta C. */
void task_rank_update(call *c, symmetry kind, tg_scalar alpha, view A, view B, tg_scalar beta, view C);
void task_herk(call *c, double alpha, view A, double beta, view C);
void task_trmm(call *c, tg_side side, tg_scalar alpha, view A, view B);
void task_trsm(call *c, tg_side side, tg_scalar alpha, view A, view B);

/* Each of so few right-hand sides can afford a pass of its own over a triangle. */
enum { THIN_COLUMNS = 8 };
/* Whether the next two, each one task on all the tiles, do better than a task for each tile. */
bool suits_thin_solve(const call *c, tiles A, tiles B);
/* B = alpha A^-1 B, and B = L^-H L^-1 B. */
void task_thin_trsm(call *c, tg_scalar alpha, tiles A, tiles B);
void task_thin_potrs(call *c, tiles L, tiles B);

#endif
