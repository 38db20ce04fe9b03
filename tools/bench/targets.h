/* The rows of the main table. */
#ifndef BENCH_TARGETS_H
#define BENCH_TARGETS_H

#include <stdbool.h>

typedef struct {
    const char *step;
    double least_ratio, most_behind; /* the row's target, if it has one */
    bool reports_memory;
} entry;

/* It ends with one that has no step. */
extern const entry main_table[];

#endif
