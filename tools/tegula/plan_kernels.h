/* The ranking of a product's kernel configurations. */
#ifndef TOOLS_TEGULA_PLAN_KERNELS_H
#define TOOLS_TEGULA_PLAN_KERNELS_H

#include "tegula/heuristics.h"

enum { MOST_RANKED = 1000 };

typedef struct {
    int count;
    tg_matmul_config configs[MOST_RANKED];
    tg_matmul_estimates estimates[MOST_RANKED];
} ranking;

/* ranked->count comes in as the number wanted. */
bool rank_kernels(const tg_hardware *hardware, tg_target target, const tg_matmul_problem *problem, unsigned flags,
                  ranking *ranked);
void report_kernels(const tg_matmul_problem *problem, const ranking *ranked);

#endif
