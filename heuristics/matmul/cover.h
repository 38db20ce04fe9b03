/* How a kernel's blocks cover a product. */
#ifndef HEURISTICS_MATMUL_COVER_H
#define HEURISTICS_MATMUL_COVER_H

#include "heuristics/matmul/arithmetic.h"
#include "heuristics/matmul/kernel.h"

typedef struct {
    double down, across;           /* tiles that hold elements */
    double tiles;                  /* of all the batch, with those that only fill a cluster */
    double steps;                  /* of all k */
    double multiprocessors, slots; /* that can take blocks, and the blocks that they hold at once */
} cover;

static inline bool can_use_warpgroups(const product *p)
{
    return p->hardware->major >= 9 && p->hardware->major < 12 && p->precision.unit >= UNIT_TF32 &&
           !p->precision.is_complex && input_alignment(p) >= 16 && p->alignment_c >= 16;
}

/* Warpgroups take only 16-bit operands across k. Others are turned on their way. */
static inline double transposing_slowdown(const product *p)
{
    return p->precision.unit == UNIT_FP16 ? 1 : 1 + 0.3 * (!p->a_runs_along_k + !p->b_runs_along_k);
}

/* A cluster lies within a group of 16 or 18 multiprocessors, so clusters of more than two leave some over. */
static inline double multiprocessors_for(const product *p, int cluster)
{
    if (cluster == 1 || p->backend->has_fallback_cluster)
        return p->multiprocessors;
    return rounded_down(p->multiprocessors * (cluster > 2 ? 0.91 : 1) / cluster) * cluster;
}

static inline cover cover_of(const product *p, const kernel *k)
{
    const tg_matmul_config *c = &k->config;
    const int cluster = c->cluster_m * c->cluster_n;
    const double down = rounded_up(p->m / c->block.m), across = rounded_up(p->n / c->block.n);
    const double groups =
        cluster == 1 ? down * across : rounded_up(down / c->cluster_m) * rounded_up(across / c->cluster_n);
    const double multiprocessors = multiprocessors_for(p, cluster);
    return (cover){down,
                   across,
                   groups * cluster * p->batch,
                   rounded_up(p->k / c->block.k),
                   multiprocessors,
                   multiprocessors * k->resident};
}

#endif
