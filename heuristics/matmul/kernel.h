/* A configuration with what follows from it: the resources that its blocks take, and how well they run. */
#ifndef HEURISTICS_MATMUL_KERNEL_H
#define HEURISTICS_MATMUL_KERNEL_H

#include "heuristics/matmul/product.h"

typedef enum {
    IN_WAVES,   /* a block for each tile, several of them on a multiprocessor */
    PING_PONG,  /* one block stays on each multiprocessor, and two warpgroups take turns with its tiles */
    COOPERATIVE /* likewise, but they share each tile */
} pipeline_kind;

/* Of a kernel that runs in waves. Times are in microseconds. */
typedef struct {
    float efficiency;           /* of a full multiprocessor, over the peak, before its loads take their toll */
    float saturation;           /* how many blocks it takes to get near that */
    float latency;              /* of a wave, beside its steps */
    float write_time, add_time; /* for a block's epilogue, and more where it reads C */
    float bunching;             /* how far the blocks of a last wave crowd on the multiprocessors that are free first */
    float sum_factor;           /* on the time of a second kernel that adds up the parts of k by tiles */
} wave_traits;

typedef struct {
    tg_matmul_config config;
    pipeline_kind pipeline;
    bool has_m_in_warpgroups; /* an instruction's fixed side, of 64, lies along m and not n */
    bool pads_bands;          /* its grid has idle blocks where a band of the swizzle is not full */
    bool sums_by_tiles;       /* and not over the whole result at once */
    bool is_xmma;             /* of the warpgroup kernels, those that are slower to load and to finish a tile */
    int resident;             /* blocks on a multiprocessor */
    int64_t shared_memory;
    wave_traits traits;
} kernel;

enum { WIDEST_INSTRUCTION = 256, INSTRUCTION_BYTES = 32, WARPGROUP_SIDE = 64, WARPGROUP_SUM_BYTES = 176 * 128 * 4 };

bool is_tile(tg_extents e);
/* The best that a single warp has for this precision. */
tg_extents warp_instruction(const product *p);
/* Each gives why the configuration cannot run the product, as a clause, or NULL. The first looks at its tiles, stages
 * and variant, and the second at the rest. */
const char *describe_kernel(const product *p, const tg_matmul_config *config, kernel *described);
const char *launch_fault(const product *p, const kernel *k);
/* The part of that without which no cover can be computed. */
const char *cluster_fault(const product *p, const kernel *k);

/* As many as fit beside the rest that a warpgroup kernel with this tile keeps in shared memory. */
int most_warpgroup_stages(const product *p, tg_extents block);
double workspace_bytes(const product *p, const kernel *k);

#endif
