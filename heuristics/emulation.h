/* How a product of floats from bfloat16 parts is cut up, and how long it takes. Sizes count real numbers. */
#ifndef HEURISTICS_EMULATION_H
#define HEURISTICS_EMULATION_H

#include "heuristics/model.h"

/* The largest block, which takes 160 MiB. */
enum { EMULATED_SIDE = 4096, EMULATED_DEPTH = 2048 };
/* Parts and sums are padded to multiples of the first, which also aligns them for the fastest products. */
enum { PARTS_PADDING = 64, RUN_MULTIPLE = 32 };

typedef struct {
    int rows, cols, depth;
} emulated_block;

/* What is computed at a time, padded. */
emulated_block block_to_emulate(int64_t m, int64_t n, int64_t k);
/* How many terms the matrix units may sum at once. */
int emulated_run(int64_t k);
/* One of as few equal shares as are at most `most`, so that the last is not a sliver. */
int even_share(int64_t count, int most, int multiple);

typedef struct {
    double working;
    double launching; /* which the tasks of other streams can fill */
} emulated_times;

emulated_times time_emulation(const processor *p, int64_t m, int64_t n, int64_t k);
bool is_faster_emulated(const processor *p, int64_t m, int64_t n, int64_t k);

#endif
