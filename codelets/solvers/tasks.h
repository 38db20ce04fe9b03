/* Factorizations of tiles. */
#ifndef CODELETS_SOLVERS_TASKS_H
#define CODELETS_SOLVERS_TASKS_H

#include "runtime/call.h"
#include "runtime/moves.h"

void task_potrf(call *c, view A, int64_t first_column);
/* A is a column of tiles, which starts on the diagonal. pivots is one int32 tile, or has no storage for no pivoting. */
void task_getrf(call *c, view A, int64_t first_row, view pivots);
/* Fails the call unless the column x is finite. */
void task_check_finite(call *c, view x);
/* The same, but tg_sync_stream does not wait for the verdict. */
void task_check_finite_in_passing(call *c, view x);

/* All the swaps of LU in one task, where B is thin enough for it. */
bool suits_thin_swaps(const call *c, view pivots, tiles B);
void task_thin_swaps(call *c, view pivots, direction way, tiles B);

#endif
