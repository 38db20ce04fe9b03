/* Cholesky and forward substitution in double, each as a single kernel on the GPU's matrix units. */
#ifndef CODELETS_SOLVERS_SUBSTITUTION_H
#define CODELETS_SOLVERS_SUBSTITUTION_H

#include "runtime/job.h"

/* Once on each GPU worker. */
C_LINKAGE void prepare_substitution(void);

/* Other cases are better left to the vendor's routines. A and B are as stored. */
C_LINKAGE bool suits_cholesky(const operand *A);
C_LINKAGE bool suits_substitution(bool left, const operand *triangle, const operand *B);

C_LINKAGE void launch_cholesky(job *j, const operand *A);
C_LINKAGE void launch_substitution(job *j, bool left, double alpha, const operand *triangle, const operand *B);

#endif
