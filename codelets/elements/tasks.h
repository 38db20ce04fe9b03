/* Work by element on tiles. What the runtime needs too is among its hooks. */
#ifndef CODELETS_ELEMENTS_TASKS_H
#define CODELETS_ELEMENTS_TASKS_H

#include "codelets/elements/measure.h"
#include "runtime/codelet_hooks.h"

void task_scale(call *c, tg_scalar factor, view A, bool is_hermitian);
/* A starts at (row, col) of the generated view. An input without storage is left out. */
void task_generate(call *c, const tg_generator *generator, view by_row, view by_col, int64_t row, int64_t col, view A);
/* Extends each column's entry of `totals`, a column of doubles, by the magnitudes in that column of A. */
void task_measure(call *c, column_measure measure, view A, view totals);

#endif
