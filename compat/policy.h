/* Which calls are worth taking, and the context that they run in. */
#ifndef COMPAT_POLICY_H
#define COMPAT_POLICY_H

#include "compat/entry.h"
#include "compat/routines.h"

/* The least of its dimensions. A tall or wide factorization counts for more. */
double size_of_problem(const entry *e, void *const words[]);
/* With a GPU or without, which is not known until the workers start. */
bool may_gain(const routine *mapped, double size);
bool gains(const routine *mapped, double size, bool has_gpu);

/* Takes the status of whatever starts the workers, and tells whether they have. */
bool has_started(tg_status status);
/* Loads libtegula. NULL if that fails. */
tg_context *own_context(void);

#endif
