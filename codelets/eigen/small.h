/* The vendors' solvers, for a plain lower triangle in double whose largest element is near 1. */
#ifndef CODELETS_EIGEN_SMALL_H
#define CODELETS_EIGEN_SMALL_H

#include "runtime/job.h"

/* Each attempt starts from what `load` puts into A. The values ascend, and the vectors replace A. */
typedef struct small_problem {
    operand A, values, largest; /* the last follows the values in memory */
    bool has_vectors;
    void (*load)(job *j, const struct small_problem *p);
} small_problem;

/* Returns whether it converged, or has failed the job for another reason. */
bool solve_by_cusolver(job *j, const small_problem *p);

#endif
