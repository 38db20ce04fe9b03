/* Operations on tiles. Each submits one task, and takes any transposition or conjugation of its operands. */
#ifndef CODELETS_CODELETS_H
#define CODELETS_CODELETS_H

#include "codelets/measure.h"
#include "runtime/codelet_hooks.h" /* task_copy and task_laset */

void task_scale(call *c, tg_scalar factor, view A, bool is_hermitian);
/* A starts at (row, col) of the generated view. An input without storage is left out. */
void task_generate(call *c, const tg_generator *generator, view by_row, view by_col, int64_t row, int64_t col, view A);

/* Extends each column's entry of `totals`, a column of doubles, by the magnitudes in that column of A. */
void task_measure(call *c, column_measure measure, view A, view totals);

void task_gemm(call *c, tg_scalar alpha, view A, view B, tg_scalar beta, view C);
void task_herk(call *c, double alpha, view A, double beta, view C);
void task_trsm(call *c, tg_side side, tg_scalar alpha, view A, view B);
void task_potrf(call *c, view A, int64_t first_column);

#endif
