/* What the blocks of a kernel read from memory, given the order in which they go through the tiles. */
#ifndef HEURISTICS_MATMUL_TRAFFIC_H
#define HEURISTICS_MATMUL_TRAFFIC_H

#include "heuristics/matmul/cover.h"

typedef struct {
    double inputs;   /* bytes of A and B */
    double again;    /* those that are read once more, since the L2 cache has lost them */
    double launched; /* blocks, over those that have work */
} traffic;

/* Not when A and B stay in the cache, whatever the order. */
bool depends_on_order(const product *p, const kernel *k);
traffic traffic_of(const product *p, const kernel *k, const cover *t);

#endif
