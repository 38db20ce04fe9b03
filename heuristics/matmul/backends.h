/* The table of targets. */
#ifndef HEURISTICS_MATMUL_BACKENDS_H
#define HEURISTICS_MATMUL_BACKENDS_H

#include "tegula/heuristics.h"

enum { TARGETS = TG_TARGET_NVFUSER + 1 };

enum { SPLIT_WORKSPACE = 32 << 20, MOST_SWIZZLINGS = 64 };

typedef struct {
    const char *name;
    bool has_warpgroups;      /* and the instructions that they run, from compute capability 9.0 */
    bool needs_powers_of_two; /* as the sides of its tiles */
    bool adds_atomically;     /* when it splits k in place, rather than in turns */
    int most_stages;
    tg_backend backend;
} target_row;

const target_row *row_of_target(tg_target target);
/* What is wrong with it, as a clause, or NULL. */
const char *backend_fault(const tg_backend *backend);

#endif
