/* A call's matrices and options, in the terms of the heuristics. */
#ifndef RUNTIME_PLAN_PROBLEM_H
#define RUNTIME_PLAN_PROBLEM_H

#include "runtime/options.h"
#include "runtime/plan.h"

/* These give 0 for auto. */
int64_t number_or_zero(const call *c, option_id option);
int64_t tile_option(const call *c);

/* On a grid, only what is so on every rank counts. */
bool lives_on_gpu(const storage *s);
/* Whether it lives on the only GPU. */
bool is_resident(const call *c, const storage *s);
bool is_one_tile(const storage *s);
double retiling_time(const call *c, storage *s);

void add_operand(const call *c, problem *p, view A);
/* On the call's matrices, pivots aside. */
problem problem_for(const call *c, work w);
/* The call then expects the work, and has that tile size and time. */
void adopt_plan(call *c, work w, int64_t tile, double seconds);

#endif
