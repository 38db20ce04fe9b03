/* The Newton-Schulz iteration in one task. */
#ifndef CODELETS_POLAR_TASKS_H
#define CODELETS_POLAR_TASKS_H

#include "codelets/polar/products.h"
#include "runtime/call.h"

/* A and X are tall tiles of one real type, and may be the same. A result that is not finite fails the call, but
 * tg_sync_stream does not wait for that. */
void task_newton_schulz(call *c, const schulz_steps *steps, view A, view X);
/* What that takes. */
double schulz_scratch_bytes(view A);

#endif
