/* What a kernel takes, once launch_fault has passed it. */
#ifndef HEURISTICS_MATMUL_ESTIMATE_H
#define HEURISTICS_MATMUL_ESTIMATE_H

#include "heuristics/matmul/traffic.h"

typedef struct {
    double total, compute, load, store, launch;
    double blocks;
    double l2_bytes; /* of A and B */
    traffic traffic;
} timing;

/* The total is as the backend's callback has it. */
timing time_kernel(const product *p, const kernel *k);
/* Of its best launch, roughly and ten times sooner. It takes any kernel that was described. */
double rough_seconds(const product *p, const kernel *k);

tg_matmul_estimates estimate_kernel(const product *p, const kernel *k);

#endif
