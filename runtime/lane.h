/* What each GPU worker owns: its streams, scratch memory, and places for kernels to leave a failing column.
 * Functions that can fail return the reason, or NULL. */
#ifndef RUNTIME_LANE_H
#define RUNTIME_LANE_H

#include "runtime/job.h"

const char *lane_open(int worker, bool is_timed);
void lane_close(int worker);

/* Gives the job its stream and info. An urgent job's kernels go before those of other workers. */
void lane_begin(job *j, bool urgent);
const char *lane_end(const job *j);
/* For what is needed, it waits until the other lanes have given theirs back. */
void *lane_allocate(const job *j, size_t bytes, bool is_needed);
void lane_free(const job *j, void *memory);
/* Keeps so much mapped for each lane of the job's GPU, once it has been used. Mapping it anew is slow. */
void lane_keep_for_each(const job *j, size_t bytes);

/* For a timed lane: marks in the stream, around the job's kernels. */
void lane_mark_start(const job *j);
void lane_mark_end(const job *j);
/* Of each job in turn, once it is done: when the GPU passed its marks, as by seconds_now. *start comes in as a time
 * before the first was set. */
void lane_read_marks(const job *j, double *start, double *end);

/* Makes later work in the application's stream wait for all that the workers have launched. */
const char *lanes_precede(void *stream);

#endif
