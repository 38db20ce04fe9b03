/* Factorizations of tiles. */
#ifndef CODELETS_SOLVERS_TASKS_H
#define CODELETS_SOLVERS_TASKS_H

#include "runtime/call.h"

void task_potrf(call *c, view A, int64_t first_column);

#endif
