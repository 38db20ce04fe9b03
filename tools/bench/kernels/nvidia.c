/* NVIDIA's engine, where it is installed. It is loaded at run time, so nothing depends on it. */
#include "tools/bench/kernels/kernels.h"

#include <dlfcn.h>
#include <math.h>

enum { SUCCESS = 1, FIRST_COL_MAJOR = 4, CUTLASS = 2, CUTLASS3 = 4, RELATIVE_RUNTIME = 14 };

typedef struct {
    uint32_t m, n, k, batch;
    uint8_t layout;
} their_problem;

typedef struct {
    uint16_t block[3], warp[3], instruction[3], split_k;
    uint8_t stages, swizzle, is_col_major, cluster[2];
} their_config;

static void *handle, *backends[CUTLASS3 + 1];
static int (*load_discovery)(void *handle, const char *precision, int target, int layout, void *hardware);
static double (*estimate)(void *handle, const char *precision, void *backend, const their_problem *problem,
                          const their_config *config, int metric, void *hardware);

#define LOAD(library, function, name) (*(void **)&(function) = dlsym(library, "nvMatmulHeuristics" name))

bool nvidia_open(void)
{
    int (*create)(void **handle) = NULL, (*create_backend)(void **backend, int target) = NULL;
    void *library = dlopen("libnvMatmulHeuristics.so.0", RTLD_NOW);
    return library && LOAD(library, create, "Create") && LOAD(library, create_backend, "BackendCreate") &&
           LOAD(library, load_discovery, "LoadInternalDiscoverySet") &&
           LOAD(library, estimate, "EstimateSiliconMetricEx") && create(&handle) == SUCCESS &&
           create_backend(&backends[CUTLASS], CUTLASS) == SUCCESS &&
           create_backend(&backends[CUTLASS3], CUTLASS3) == SUCCESS;
}

/* Its own measurements of this card, where it has some, as its manual advises. */
static void load_discovery_once(const char *letters, int target, int layout)
{
    static bool is_loaded[128][CUTLASS3 + 1][8];
    bool *flag = &is_loaded[letters[0] & 127][target][layout];
    if (!*flag)
        load_discovery(handle, letters, target, layout, NULL);
    *flag = true;
}

#define SIDES(e)                                          \
    {                                                     \
        (uint16_t)(e).m, (uint16_t)(e).n, (uint16_t)(e).k \
    }

static tg_extents mirrored(tg_extents e)
{
    return (tg_extents){e.n, e.m, e.k};
}

/* It knows warpgroups only along m, so a kernel that has them along n is asked of the transposed product. */
static void transpose(tg_matmul_problem *p, tg_matmul_config *c)
{
    static const tg_matmul_layout turned[] = {TG_TT_COL_MAJOR, TG_NT_COL_MAJOR, TG_TN_COL_MAJOR, TG_NN_COL_MAJOR};
    *p = (tg_matmul_problem){p->n, p->m, p->k, p->precision, .layout = turned[p->layout]};
    *c = (tg_matmul_config){mirrored(c->block),
                            mirrored(c->warp),
                            mirrored(c->instruction),
                            c->stages,
                            c->split_k,
                            c->split_kind,
                            c->swizzle,
                            c->order == TG_DOWN_COLUMNS ? TG_ALONG_ROWS : TG_DOWN_COLUMNS,
                            .cluster_m = c->cluster_n,
                            .cluster_n = c->cluster_m};
}

/* It has no target for cuBLASLt, so each kernel goes to the CUTLASS that has its kind of instruction. It takes only the
 * instruction tiles that its own answers have, and no block of a single step. */
double nvidia_estimate(const tg_matmul_problem *matmul, const tg_matmul_config *config)
{
    tg_matmul_problem p = *matmul;
    tg_matmul_config c = *config;
    const bool has_warpgroups = c.instruction.m >= WARPGROUP_SIDE || c.instruction.n >= WARPGROUP_SIDE;
    if (has_warpgroups && c.instruction.m != WARPGROUP_SIDE)
        transpose(&p, &c);
    c.instruction = has_warpgroups          ? (tg_extents){64, 8, 16}
                    : p.precision[0] == 'D' ? (tg_extents){8, 8, 4}
                                            : (tg_extents){16, 8, 8};
    if (has_warpgroups)
        c.warp = (tg_extents){WARPGROUP_SIDE, c.block.n, c.block.k};
    if (c.block.k < 2 * c.instruction.k)
        c.block.k = c.warp.k = 2 * c.instruction.k;
    const int target = has_warpgroups ? CUTLASS3 : CUTLASS;
    const their_problem asked = {(uint32_t)p.m, (uint32_t)p.n, (uint32_t)p.k, 1, (uint8_t)(FIRST_COL_MAJOR + p.layout)};
    const their_config translated = {SIDES(c.block),
                                     SIDES(c.warp),
                                     SIDES(c.instruction),
                                     (uint16_t)c.split_k,
                                     (uint8_t)c.stages,
                                     (uint8_t)c.swizzle,
                                     c.order == TG_DOWN_COLUMNS,
                                     {(uint8_t)c.cluster_m, (uint8_t)c.cluster_n}};
    load_discovery_once(p.precision, target, asked.layout);
    const double time = estimate(handle, p.precision, backends[target], &asked, &translated, RELATIVE_RUNTIME, NULL);
    return time > 0 ? time : HUGE_VAL;
}
