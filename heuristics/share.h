/* How the ranks on a node divide its cores and GPUs. */
#ifndef HEURISTICS_SHARE_H
#define HEURISTICS_SHARE_H

#include <stdbool.h>

enum { MOST_SHARED_GPUS = 64 };

/* A rank's place among those that want the same things. */
typedef struct {
    int index, count;
} turn;

typedef struct {
    int first, count;
} range;

/* Neighbouring cores, which are likely to share a cache. Empty for all when there are more ranks than cores. */
range share_of_cores(int cores, turn rank);
/* Dealt in turns, so that a rank's first GPU is the one that programs choose by their own rule, index % gpus.
 * Returns how many; *sharers is the number of ranks on each. */
int share_of_gpus(int gpus, turn rank, int devices[MOST_SHARED_GPUS], int *sharers);

#endif
