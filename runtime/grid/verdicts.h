/* A grid's thread that ends its calls, in order: once this rank's tasks are done, the ranks agree on the outcome. So
 * waiting for a matrix needs no communication of its own, and gives the same status everywhere. */
#ifndef RUNTIME_GRID_VERDICTS_H
#define RUNTIME_GRID_VERDICTS_H

#include "runtime/record.h"

struct communicators;
typedef struct verdicts verdicts;

/* NULL when there is no memory or no thread. */
verdicts *verdicts_start(const struct communicators *comms);
void verdicts_add(verdicts *v, record *r);
/* Until all that were added have ended. */
void verdicts_wait(verdicts *v);
void verdicts_stop(verdicts *v);

#endif
