/* What each GPU worker owns: its streams, scratch memory, and places for kernels to leave a failing column.
 * Functions that can fail return the reason, or NULL. */
#ifndef RUNTIME_LANE_H
#define RUNTIME_LANE_H

#include "runtime/job.h"

const char *lane_open(int worker);
void lane_close(int worker);

/* Gives the job its stream and info. An urgent job's kernels go before those of other workers. */
void lane_begin(job *j, bool urgent);
const char *lane_end(const job *j);
void *lane_allocate(const job *j, size_t bytes);
void lane_free(const job *j, void *memory);

/* Makes later work in the application's stream wait for all that the workers have launched. */
const char *lanes_precede(void *stream);

#endif
