/* The splits of k that are worth trying for a kernel. */
#ifndef HEURISTICS_MATMUL_SPLITS_H
#define HEURISTICS_MATMUL_SPLITS_H

#include "heuristics/matmul/candidates.h"
#include "heuristics/matmul/kernel.h"

typedef struct {
    int parts;
    tg_split_kind kind;
    bool sums_in_last_block; /* of a kernel that sums by tiles */
} split;

enum { MOST_SPLITS = 128 };

/* They agree with what is fixed, but need not be valid. Returns how many. */
int list_splits(const product *p, const kernel *k, const candidate_sink *wanted, split splits[MOST_SPLITS]);

#endif
