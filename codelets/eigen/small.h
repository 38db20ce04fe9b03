/* The vendors' solvers, for a plain lower triangle in double whose largest element is near 1. The values ascend, and
 * the vectors replace A. Both fail the job where they must. */
#ifndef CODELETS_EIGEN_SMALL_H
#define CODELETS_EIGEN_SMALL_H

#include "runtime/job.h"

#define NO_ROOM_ON_HOST "no room for a task's workspace"

typedef struct {
    operand A, values;
    bool has_vectors;
} small_problem;

/* In host memory, wherever the job runs. */
void solve_by_lapack(const job *j, const small_problem *p);
/* `refill` fills A again, for a second attempt. */
void solve_by_cusolver(job *j, const small_problem *p, void (*refill)(job *j, const small_problem *p));

#endif
