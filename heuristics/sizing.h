/* What the estimates of calls and the searches for tile sizes have in common. */
#ifndef HEURISTICS_SIZING_H
#define HEURISTICS_SIZING_H

#include "heuristics/model.h"

/* It keeps calls that differ a little in what they want from cutting a matrix anew in turns, each time with a barrier.
 */
static inline double retiling_margin(const problem *p, int64_t tile)
{
    return needs_retiling(p, tile) && !p->is_one_tile ? 1.1 : 1;
}

static inline int64_t lesser(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline int64_t greater(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

static inline work resized(work like, work_kind kind, int64_t m, int64_t n, int64_t k)
{
    return (work){kind, like.arithmetic, like.is_complex, m, n, k};
}

#endif
