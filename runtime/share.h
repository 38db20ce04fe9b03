/* This process's part of a node that it shares with other ranks. Until one is set, it has all of the node. */
#ifndef RUNTIME_SHARE_H
#define RUNTIME_SHARE_H

#include "heuristics/share.h"

#include <stdint.h>

typedef struct {
    turn at_cores, at_gpus; /* among the ranks with the same CPU mask, and among those that see the same GPUs */
    int chosen_gpu;         /* by the application, or NO_GPU */
} node_share;

/* While the workers are stopped. */
void share_set(node_share share);
/* Whether the share leaves any core or GPU to others. */
bool share_is_partial(node_share share);

/* Before StarPU starts: keeps it to the share, unless the options ask for more, and narrows this thread's CPU mask,
 * which the workers inherit. Returns the number of GPUs to use. */
int64_t share_enter(int64_t cores, int64_t gpus);
void share_leave(void);
/* That use this process's GPU, itself among them. */
int share_ranks_on_gpu(void);

#endif
