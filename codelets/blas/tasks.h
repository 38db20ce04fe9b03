/* Level-3 BLAS on tiles. */
#ifndef CODELETS_BLAS_TASKS_H
#define CODELETS_BLAS_TASKS_H

#include "runtime/call.h"

void task_gemm(call *c, tg_scalar alpha, view A, view B, tg_scalar beta, view C);
void task_herk(call *c, double alpha, view A, double beta, view C);
void task_trsm(call *c, tg_side side, tg_scalar alpha, view A, view B);

#endif
