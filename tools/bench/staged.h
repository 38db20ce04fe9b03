/* An array that is timed in another memory or precision than the peer's array of doubles, in which it is checked. */
#ifndef BENCH_STAGED_H
#define BENCH_STAGED_H

#include "tools/bench/bench.h"

typedef enum { AS_IT_IS, IN_PINNED_MEMORY, IN_PAGEABLE_MEMORY, AS_FLOATS } staging;

typedef struct {
    const peer *peer;
    staging how;
    double *checked, *timed;
} staged;

/* For the rows in float or in pageable memory, where both sides' arrays are staged alike. */
staging staging_of(contest what);
/* It owns both arrays, which have room for `count` doubles. */
staged new_staged(const peer *by, staging how, int64_t count);
/* One that is only read, and so has no checked array. It is not AS_IT_IS. */
staged new_staged_input(const peer *by, staging how, int64_t count);
void release_staged(staged s);
/* Sets the timed array from the peer's memory. */
void stage(staged s, const double *from, int64_t count);
/* Sets the checked array from the timed one. */
void unstage(staged s, int64_t count);

#endif
