/* Work by element on tiles. What the runtime needs too is among its hooks. */
#ifndef CODELETS_ELEMENTS_TASKS_H
#define CODELETS_ELEMENTS_TASKS_H

#include "codelets/elements/measure.h"
#include "codelets/elements/noise.h"
#include "runtime/codelet_hooks.h"

/* To every element. */
void task_add_constant(call *c, tg_scalar value, view A);

typedef struct {
    tg_scalar alpha, beta;
    bool divides;
} combination;

/* By element, B = alpha D A + beta B, or with A / D. A single row or column of D is repeated, and a D without storage
 * is left out. */
void task_combine(call *c, combination how, view D, view A, view B);
/* B = D, repeated likewise. */
void task_fill(call *c, view D, view B);
/* A starts at (row, col) of the generated view. An input without storage is left out. */
void task_generate(call *c, const tg_generator *generator, view by_row, view by_col, int64_t row, int64_t col, view A);
void task_randomize(call *c, noise how, view A);
/* Extends each column's entry of `totals`, a column of doubles, by that column of A. */
void task_measure(call *c, column_measure measure, view A, view totals);
/* The same with the products of A's conjugates and B. For these, and for a TOTAL, the doubles may be complex. */
void task_dot(call *c, view A, view B, view totals);
/* The whole of either in one task, where A and B are columns that lie in one tile each. Returns whether they are. */
bool task_measure_column(call *c, column_measure measure, view A, view B, view result);
/* Puts a plain column of complex doubles into variables on the host. */
void task_deliver(call *c, view A, tg_scalar *value);

#endif
