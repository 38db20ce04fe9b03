#include "codelets/blas/lt/settings.h"

#include "heuristics/matmul/backends.h"
#include "heuristics/matmul/vendor_table.h"
#include "runtime/types.h"

typedef struct {
    int first, second;
} pair;

/* The names of cuBLASLt's enumerators are all that gives their sizes, so the build takes those from its header. */
#include "cublaslt_sizes.h"

#define ENTRY(name, first, second) [name] = {first, second},
enum { AUTO = 0 };
static const pair tiles[] = {CUBLASLT_TILES(ENTRY)}, stages[] = {CUBLASLT_STAGES(ENTRY)},
                  clusters[] = {CUBLASLT_CLUSTERS(ENTRY)};

#define AT(table, id) ((id) >= 0 && (id) < COUNT_OF(table) ? (table)[id] : (pair){0, 0})

/* -1 if there is none, which cuBLASLt refuses. */
static int32_t id_in(const pair table[], int count, int first, int second)
{
    while (count > 0 && (table[count - 1].first != first || table[count - 1].second != second))
        count--;
    return count - 1;
}

#define ID_IN(table, first, second) id_in(table, COUNT_OF(table), first, second)

tg_extents lt_block(lt_settings settings)
{
    const pair tile = AT(tiles, settings.tile);
    return (tg_extents){tile.first, tile.second, AT(stages, settings.stages).first};
}

tg_extents lt_cluster(lt_settings settings)
{
    const pair cluster = AT(clusters, settings.cluster);
    return (tg_extents){cluster.first, cluster.second, cluster.first > 0};
}

/* Some attributes are 16 bits wide. */
#define FOR_ATTRIBUTES(DO)                                         \
    DO(CUBLASLT_ALGO_CONFIG_TILE_ID, tile, int32_t)                \
    DO(CUBLASLT_ALGO_CONFIG_STAGES_ID, stages, int32_t)            \
    DO(CUBLASLT_ALGO_CONFIG_CUSTOM_OPTION, option, int32_t)        \
    DO(CUBLASLT_ALGO_CONFIG_INNER_SHAPE_ID, inner_shape, uint16_t) \
    DO(CUBLASLT_ALGO_CONFIG_CLUSTER_SHAPE_ID, cluster, uint16_t)   \
    DO(CUBLASLT_ALGO_CONFIG_CTA_SWIZZLING, swizzle, int32_t)       \
    DO(CUBLASLT_ALGO_CONFIG_SPLITK_NUM, split_k, int32_t)          \
    DO(CUBLASLT_ALGO_CONFIG_REDUCTION_SCHEME, reduction, int32_t)

lt_settings lt_settings_in(const cublasLtMatmulAlgo_t *algorithm)
{
    lt_settings settings = {0};
    size_t written = 0;
#define GET(attribute, member, type)                                                                \
    {                                                                                               \
        type value = 0;                                                                             \
        cublasLtMatmulAlgoConfigGetAttribute(algorithm, attribute, &value, sizeof value, &written); \
        settings.member = value;                                                                    \
    }
    GET(CUBLASLT_ALGO_CONFIG_ID, id, int32_t)
    FOR_ATTRIBUTES(GET)
#undef GET
    return settings;
}

static bool has_warpgroups(int id)
{
    return id == NVJET || id == XMMA_TF32;
}

static bool has_inner_shapes(int id)
{
    return id == XMMA_DOUBLE || id == XMMA_UNALIGNED;
}

lt_settings lt_settings_for(const tg_matmul_config *config)
{
    const int id = config->variant % VENDOR_ALGORITHMS;
    const int inner_shape =
        config->instruction.k == 8 ? CUBLASLT_MATMUL_INNER_SHAPE_MMA1688 : CUBLASLT_MATMUL_INNER_SHAPE_MMA16816;
    const int reduction = config->split_kind == TG_SPLIT_IN_PLACE && is_cutlass(id)
                              ? CUBLASLT_REDUCTION_SCHEME_INPLACE
                              : CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE;
    return (lt_settings){.id = id,
                         .tile = ID_IN(tiles, config->block.m, config->block.n),
                         .stages = ID_IN(stages, config->block.k, has_warpgroups(id) ? AUTO : config->stages),
                         .option = config->variant / VENDOR_ALGORITHMS,
                         .inner_shape = has_inner_shapes(id) ? inner_shape : 0,
                         .cluster = has_warpgroups(id) ? ID_IN(clusters, config->cluster_m, config->cluster_n) : 0,
                         .swizzle = !has_warpgroups(id) && !is_cutlass(id) && config->swizzle > 1,
                         .split_k = config->split_k,
                         .reduction = config->split_k > 1 ? reduction : CUBLASLT_REDUCTION_SCHEME_NONE};
}

product lt_product(const tg_matmul_problem *matmul, const tg_hardware *gpu)
{
    precision parsed = {0};
    parse_precision(matmul->precision, &parsed);
    return product_of(matmul, parsed, gpu, &row_of_target(TG_TARGET_CUBLASLT)->backend);
}

bool lt_recognise(const product *p, lt_settings settings, ranked *found)
{
    const int id = settings.id;
    if (has_inner_shapes(id) && settings.inner_shape < CUBLASLT_MATMUL_INNER_SHAPE_MMA1688)
        return false;
    const bool is_split = settings.split_k > 1, has_cluster = has_warpgroups(id) && settings.cluster != 0;
    const bool is_in_place = is_cutlass(id) ? settings.reduction == CUBLASLT_REDUCTION_SCHEME_INPLACE
                                            : !has_warpgroups(id) && settings.option == XMMA_IN_TURNS;
    const tg_matmul_config given = {
        .block = lt_block(settings),
        .instruction = {8, 16, settings.inner_shape == CUBLASLT_MATMUL_INNER_SHAPE_MMA1688 ? 8 : 16},
        .stages = AT(stages, settings.stages).second,
        .split_k = is_split ? settings.split_k : 1,
        .split_kind = !is_split     ? TG_SPLIT_NONE
                      : is_in_place ? TG_SPLIT_IN_PLACE
                                    : TG_SPLIT_OUT_OF_PLACE,
        .swizzle = has_warpgroups(id) || is_cutlass(id) || settings.swizzle ? VENDOR_BAND : 1,
        .cluster_m = has_cluster ? lt_cluster(settings).m : 1,
        .cluster_n = has_cluster ? lt_cluster(settings).n : 1,
        .variant = id + VENDOR_ALGORITHMS * (is_split || id == NVJET ? settings.option : 0)};
    const unsigned fixed = TG_FIX_BLOCK | TG_FIX_SPLIT_K | TG_FIX_SPLIT_KIND | TG_FIX_SWIZZLE | TG_FIX_CLUSTER |
                           TG_FIX_VARIANT | (has_warpgroups(id) ? 0 : TG_FIX_STAGES) |
                           (has_inner_shapes(id) ? TG_FIX_INSTRUCTION : 0);
    return id > 0 && id < VENDOR_ALGORITHMS && improve_config(p, 0, fixed, &given, found);
}

/* cuBLASLt's check never sees the addresses. */
static bool suits_addresses(const cublasLtMatmulAlgo_t *algorithm, const lt_shape *shape)
{
    const tg_matmul_problem matmul = lt_matmul(shape);
    const int alignments[] = {matmul.alignment_a, matmul.alignment_b, matmul.alignment_c};
    const cublasLtMatmulAlgoCapAttributes_t needs[] = {CUBLASLT_ALGO_CAP_MIN_ALIGNMENT_A_BYTES,
                                                       CUBLASLT_ALGO_CAP_MIN_ALIGNMENT_B_BYTES,
                                                       CUBLASLT_ALGO_CAP_MIN_ALIGNMENT_C_BYTES};
    for (int i = 0; i < COUNT_OF(needs); i++) {
        int32_t least = 0;
        size_t written = 0;
        if (cublasLtMatmulAlgoCapGetAttribute(algorithm, needs[i], &least, sizeof least, &written) ||
            alignments[i] < least)
            return false;
    }
    return true;
}

bool lt_prepare(cublasLtHandle_t lt, const lt_shape *shape, lt_problem *problem, lt_settings settings,
                lt_kernel *prepared)
{
    cublasLtMatmulAlgo_t *algorithm = &prepared->algorithm;
    const cudaDataType input = lt_type(shape->input_type), result = lt_type(shape->result_type);
    if (cublasLtMatmulAlgoInit(lt, lt_compute_type(shape), lt_scalar_type(shape), input, input, result, result,
                               settings.id, algorithm))
        return false;
    bool is_refused = false;
#define SET(attribute, member, type) \
    is_refused |=                    \
        cublasLtMatmulAlgoConfigSetAttribute(algorithm, attribute, &(type){(type)settings.member}, sizeof(type)) != 0;
    FOR_ATTRIBUTES(SET)
#undef SET
    cublasLtMatmulHeuristicResult_t checked;
    if (is_refused || cublasLtMatmulAlgoCheck(lt, &problem->operation, &problem->A, &problem->B, &problem->C,
                                              &problem->C, algorithm, &checked))
        return false;
    prepared->workspace = checked.workspaceSize;
    return checked.workspaceSize <= SPLIT_WORKSPACE && suits_addresses(algorithm, shape);
}

int lt_suggest(cublasLtHandle_t lt, const lt_shape *shape, lt_problem *problem, lt_kernel suggested[], int room)
{
    /* The other reductions round each part to the result's type, and Gauss's three real products for a complex one
     * lose the accuracy of small imaginary parts. */
    const uint32_t reductions =
        is_blas_type(shape->result_type) ? CUBLASLT_REDUCTION_SCHEME_MASK : CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE;
    const uint64_t methods = ~(uint64_t)CUBLASLT_NUMERICAL_IMPL_FLAGS_GAUSSIAN, workspace = SPLIT_WORKSPACE;
    const uint32_t a = (uint32_t)shape->alignment_a, b = (uint32_t)shape->alignment_b, c = (uint32_t)shape->alignment_c;
    cublasLtMatmulPreferenceOpaque_t wishes;
#define WISH(name, value) \
    cublasLtMatmulPreferenceSetAttribute(&wishes, CUBLASLT_MATMUL_PREF_##name, &(value), sizeof(value))
    const bool is_refused = cublasLtMatmulPreferenceInit(&wishes) || WISH(MAX_WORKSPACE_BYTES, workspace) ||
                            WISH(REDUCTION_SCHEME_MASK, reductions) || WISH(IMPL_MASK, methods) ||
                            WISH(MIN_ALIGNMENT_A_BYTES, a) || WISH(MIN_ALIGNMENT_B_BYTES, b) ||
                            WISH(MIN_ALIGNMENT_C_BYTES, c) || WISH(MIN_ALIGNMENT_D_BYTES, c);
#undef WISH
    cublasLtMatmulHeuristicResult_t results[MOST_SUGGESTIONS];
    int count = 0;
    if (is_refused ||
        cublasLtMatmulAlgoGetHeuristic(lt, &problem->operation, &problem->A, &problem->B, &problem->C, &problem->C,
                                       &wishes, (int)min64(room, MOST_SUGGESTIONS), results, &count))
        return 0;
    for (int i = 0; i < count; i++)
        suggested[i] = (lt_kernel){results[i].algo, results[i].workspaceSize};
    return count;
}
