/* cuBLASLt's settings of an algorithm, and the configurations of the heuristics that they stand for. */
#ifndef CODELETS_BLAS_LT_SETTINGS_H
#define CODELETS_BLAS_LT_SETTINGS_H

#include "codelets/blas/lt/problem.h"
#include "heuristics/matmul/search.h"

typedef struct {
    int32_t id, tile, stages, option, inner_shape, cluster, swizzle, split_k, reduction;
} lt_settings;

typedef struct {
    cublasLtMatmulAlgo_t algorithm;
    size_t workspace;
} lt_kernel;

/* By cuBLASLt's numbers; zeros where it names none. The k of a tile is that of its stages. */
tg_extents lt_block(lt_settings settings);
tg_extents lt_cluster(lt_settings settings);

lt_settings lt_settings_in(const cublasLtMatmulAlgo_t *algorithm);
/* Of a configuration that has a variant. */
lt_settings lt_settings_for(const tg_matmul_config *config);
/* The pointers must outlast it. */
product lt_product(const tg_matmul_problem *matmul, const tg_hardware *gpu);
/* False for a kernel that the model does not know. */
bool lt_recognise(const product *p, lt_settings settings, ranked *found);

/* False if cuBLASLt cannot run the shape so. */
bool lt_prepare(cublasLtHandle_t lt, const lt_shape *shape, lt_problem *problem, lt_settings settings,
                lt_kernel *prepared);
/* Its own choices, the best first, of those that keep the precision of the sums. Returns how many. */
int lt_suggest(cublasLtHandle_t lt, const lt_shape *shape, lt_problem *problem, lt_kernel suggested[], int room);

enum { MOST_SUGGESTIONS = 16 };

#endif
