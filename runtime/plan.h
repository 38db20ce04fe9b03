/* Puts a call's question to the heuristics: which tile size? */
#ifndef RUNTIME_PLAN_H
#define RUNTIME_PLAN_H

#include "runtime/task.h"
#include "runtime/trace/workload.h"

/* For the work on the arguments that the call has required, which its context then expects. */
int64_t plan(call *c, work w);
/* What a factorization of the storage's shape would want. */
int64_t natural_tile(const call *c, storage *s);

/* On a grid, whether every rank has one. */
bool has_gpu(const call *c);

#endif
