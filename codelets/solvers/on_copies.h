/* Brings more solves to the kernel of substitution.h, through copies in double. A backward solve is a forward one with
 * its unknowns in reverse. Floats are widened, on a GPU that is about as fast in double. */
#ifndef CODELETS_SOLVERS_ON_COPIES_H
#define CODELETS_SOLVERS_ON_COPIES_H

#include "runtime/job.h"

/* For the triangle's diagonal blocks of that order. */
bool suits_substitution_on_copies(const job *j, bool left, operand triangle, operand B, int order);
/* Does nothing, and says so, where it does not suit or has no room. */
bool substitute_on_copies(job *j, bool left, tg_scalar alpha, operand triangle, operand B);

#endif
