/* Makes the library's own allocations fail, by redirecting its calls of malloc and its kin, and of what opens a stream,
 * a locale or a thread. StarPU's and the C library's are left alone. It works under the sanitizers too. */
#ifndef TESTS_PROMISES_SHORTAGE_H
#define TESTS_PROMISES_SHORTAGE_H

#include "tests/support/support.h"

typedef enum { ON_NO_THREAD, ON_THIS_THREAD, ON_OTHER_THREADS, ON_ANY_THREAD } allocating_threads;

/* A sweep is a loop of trials. Each place that allocates fails once alone for each stage of a routine that comes to it,
 * and once with all that follow. With TEGULA_TEST_EVERY_ALLOCATION, every single allocation fails in both ways. */
void begin_sweep(allocating_threads threads);
void begin_trial(void);
/* Whether one has failed, so that the sweep goes on. */
bool end_trial(void);
bool tries_every_allocation(void);

/* All of this thread, until end_trial. */
void fail_allocations_here(void);

/* What the library allocates from now until the next clean_up, and has not freed. */
void count_blocks(void);
int64_t blocks_alive(void);

/* ---- These hold until the next clean_up, whatever else runs on the machine. ---- */

void pretend_available(int64_t size);
/* tg_host_memory_left, which then changes only with the library's own matrices. */
int64_t steady_memory_left(void);
void leave_only(int64_t size);

#endif
