/* The tiles, instructions and stages that a search goes through. */
#ifndef HEURISTICS_MATMUL_CANDIDATES_H
#define HEURISTICS_MATMUL_CANDIDATES_H

#include "heuristics/matmul/product.h"

typedef struct candidate_sink {
    unsigned flags, fixed;  /* as in tg_matmul_improve */
    tg_matmul_config given; /* has the fields that are fixed */
    /* Only the tiles, stages and variant are set. They need not be valid, or agree with what is fixed. */
    void (*offer)(struct candidate_sink *sink, const tg_matmul_config *candidate);
} candidate_sink;

void offer_candidates(const product *p, candidate_sink *sink);

/* One or two warpgroups on a block, with the instruction's fixed side along m or n. Without stages if none can. */
tg_matmul_config warpgroup_candidate(const product *p, int m, int n, bool has_m_in_warpgroups, int groups);

#endif
