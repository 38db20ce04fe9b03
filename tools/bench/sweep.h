/* Tile sizes and splits that take turns at one trial. */
#ifndef BENCH_SWEEP_H
#define BENCH_SWEEP_H

#include "tools/bench/trial.h"

enum { LEAST_ROUNDS = 5, MOST_ROUNDS = 15, MOST_CONTESTANTS = 64 };

typedef struct {
    int64_t tile;
    int split; /* 0, like the tile, for the planner's choice */
    tg_context *ctx;
    double times[MOST_ROUNDS], fastest, median;
    int rounds;
    bool has_dropped_out;
} contestant;

/* The planner's choice comes first, and its tile is not listed again. Returns how many there are. */
int list_contestants(shape s, int64_t chosen, contestant list[MOST_CONTESTANTS]);
/* Sets their medians, and returns the best. */
const contestant *compete(trial *t, contestant list[], int count);

#endif
