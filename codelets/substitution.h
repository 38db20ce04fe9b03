/* Cholesky and forward substitution in double, each as a single kernel on the GPU's matrix units. */
#ifndef CODELETS_SUBSTITUTION_H
#define CODELETS_SUBSTITUTION_H

#include "runtime/job.h"

/* Once on each GPU worker. */
C_LINKAGE void prepare_substitution(void);

/* Each returns false, having done nothing, for a case that is better left to the vendor's routine.
 * A and B are as stored. */
C_LINKAGE bool try_cholesky(job *j, const operand *A);
C_LINKAGE bool try_substitution(job *j, bool left, double alpha, const operand *triangle, const operand *B);

#endif
