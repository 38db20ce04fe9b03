/* Times every kernel that cuBLASLt lists, with a ladder of splits, without a word from the model. It leaves out only
 * those whose waves would be too slow even at the card's peak. One algorithm has ten thousand kernels, each built at
 * its first use: there every tile runs in one cluster shape and order, and the fastest few then in all. */
#include "runtime/hash.h"
#include "runtime/types.h"
#include "tools/bench/bench.h"
#include "tools/bench/kernels/kernels.h"

#include <math.h>
#include <stdlib.h>

enum {
    MOST_IDS = 1024,
    MOST_OPTIONS = 8,
    TILES_OF_A_HUGE_FAMILY = 100,
    REFINED = 5,
    ORDER_BIT = 2,
    LOADED_BITS = 1 << 24
};

/* Bursts run above the data sheet's clock. */
static const double MOST_OF_PEAK = 1.1, LEAST_LAUNCH = 2e-6, HOPELESS = 1.3;

typedef struct {
    trial *trial;
    const tg_hardware *gpu;
    double best;
} search;

static timed_kernels found;

static double tiles_of(const search *s, tg_extents block)
{
    return (double)(divide_up(s->trial->shape.m, block.m) * divide_up(s->trial->shape.n, block.n));
}

static double least_seconds(const search *s, lt_settings settings)
{
    const tg_extents block = lt_block(settings);
    if (block.m == 0)
        return 0;
    const tg_type type = s->trial->shape.input_type;
    const tg_rates *peak = &s->gpu->peak;
    const double rate = MOST_OF_PEAK * (type == TG_DOUBLE ? peak->fp64 : type == TG_FLOAT ? peak->fp32 : peak->fp16);
    const double waves = ceil(tiles_of(s, block) * settings.split_k / s->gpu->multiprocessors);
    return LEAST_LAUNCH +
           waves * 2 * block.m * block.n * s->trial->shape.k / settings.split_k * s->gpu->multiprocessors / rate;
}

/* A collision only makes one timing too long, which the next of that kernel mends. */
static bool is_first_use(const lt_shape *shape, lt_settings settings)
{
    static uint8_t loaded[LOADED_BITS / 8];
    struct {
        lt_settings settings;
        uint8_t type, op_a, op_b, beta;
    } key = {settings, shape->input_type, shape->op_a, shape->op_b, shape->beta};
    key.settings.split_k = settings.split_k > 1;
    const uint32_t bit = hash_of_words(&key, sizeof key) % LOADED_BITS;
    const bool is_new = !(loaded[bit / 8] >> bit % 8 & 1);
    loaded[bit / 8] |= (uint8_t)(1 << bit % 8);
    return is_new;
}

static void time_and_keep(search *s, lt_settings settings, const lt_kernel *prepared)
{
    if (is_first_use(&s->trial->shape, settings))
        load_kernel(s->trial, prepared);
    const double time = time_launches(s->trial, prepared, HOPELESS * s->best + 3 * LEAST_LAUNCH);
    if (time == HUGE_VAL)
        return;
    if (found.count == found.room) {
        found.room = 2 * found.room + MOST_IDS;
        found.kernels = realloc(found.kernels, (size_t)found.room * sizeof *found.kernels);
        if (!found.kernels)
            give_up("the host is out of memory");
    }
    found.kernels[found.count++] = (timed_kernel){settings, *prepared, time};
    s->best = fmin(s->best, time);
}

static bool exists(search *s, lt_settings settings, lt_kernel *prepared)
{
    return lt_prepare(timer_library(), &s->trial->shape, &s->trial->described, settings, prepared);
}

static void try_one(search *s, lt_settings settings)
{
    lt_kernel prepared;
    if (least_seconds(s, settings) < s->best && exists(s, settings, &prepared))
        time_and_keep(s, settings, &prepared);
}

/* Small counts, and those that fill the card so many times. Returns how many differ. */
static int ladder_of_splits(const search *s, lt_settings settings, bool is_short, int splits[])
{
    static const double fillings[] = {1, 0.5, 2, 0.75, 3, 4, 6, 8}, small[] = {2, 3, 4, 5, 6, 8};
    const tg_extents block = lt_block(settings);
    const double tiles = block.m ? tiles_of(s, block) : 1, most = s->trial->shape.k / 64.0;
    int count = 0;
    for (int i = 0; i < (is_short ? 1 : COUNT_OF(fillings) + COUNT_OF(small)); i++) {
        const bool is_small = i >= COUNT_OF(fillings);
        const int parts =
            (int)fmin(most, is_small ? small[i - COUNT_OF(fillings)] : fillings[i] * s->gpu->multiprocessors / tiles);
        int seen = 0;
        while (seen < count && splits[seen] != parts)
            seen++;
        if (parts > 1 && seen == count && tiles * parts <= 32 * s->gpu->multiprocessors)
            splits[count++] = parts;
    }
    return count;
}

static int capability_list(const cublasLtMatmulAlgo_t *algorithm, cublasLtMatmulAlgoCapAttributes_t which,
                           int32_t values[MOST_IDS])
{
    size_t bytes = 0;
    values[0] = 0;
    cublasLtMatmulAlgoCapGetAttribute(algorithm, which, NULL, 0, &bytes);
    if (bytes > 0 && bytes <= MOST_IDS * sizeof *values)
        cublasLtMatmulAlgoCapGetAttribute(algorithm, which, values, bytes, &bytes);
    return (int)max64(1, min64(MOST_IDS, (int64_t)(bytes / sizeof *values)));
}

static int32_t capability_of(const cublasLtMatmulAlgo_t *algorithm, cublasLtMatmulAlgoCapAttributes_t which)
{
    int32_t value = 0;
    size_t bytes = 0;
    cublasLtMatmulAlgoCapGetAttribute(algorithm, which, &value, sizeof value, &bytes);
    return value;
}

typedef struct {
    int options, swizzles;
    bool has_splits, sums_in_place, is_huge;
} family;

static void try_splits(search *s, lt_settings settings, family f, bool is_short)
{
    int splits[16];
    const int count = f.has_splits ? ladder_of_splits(s, settings, is_short, splits) : 0;
    for (int i = 0; i < count; i++) {
        settings.split_k = splits[i];
        settings.reduction = CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE;
        try_one(s, settings);
        settings.reduction = CUBLASLT_REDUCTION_SCHEME_INPLACE;
        if (f.sums_in_place)
            try_one(s, settings);
    }
}

static int32_t likely_cluster(const search *s, tg_extents block)
{
    const int64_t down = divide_up(s->trial->shape.m, max64(1, block.m)),
                  across = divide_up(s->trial->shape.n, max64(1, block.n));
    const bool pairs_down = down % 2 == 0 || down > 16, pairs_across = across % 2 == 0 || across > 16;
    return pairs_down && (block.n >= block.m || !pairs_across) ? CUBLASLT_CLUSTER_SHAPE_2x1x1
           : pairs_across                                      ? CUBLASLT_CLUSTER_SHAPE_1x2x1
                                                               : CUBLASLT_CLUSTER_SHAPE_1x1x1;
}

static void try_kernel(search *s, lt_settings settings, family f)
{
    settings.cluster = f.is_huge ? likely_cluster(s, lt_block(settings)) : CUBLASLT_CLUSTER_SHAPE_AUTO;
    for (settings.option = 0; settings.option < f.options; settings.option++) {
        if (f.is_huge && settings.option & ORDER_BIT)
            continue;
        for (settings.swizzle = 0; settings.swizzle < f.swizzles; settings.swizzle++)
            try_one(s, settings);
        settings.swizzle = f.swizzles - 1;
        try_splits(s, settings, f, f.is_huge);
    }
}

/* Most algorithms take any inner shape and ignore it. The others do not take its absence. */
static void try_inner_shapes(search *s, lt_settings settings, family f)
{
    lt_kernel prepared;
    const bool needs_one = !f.is_huge && !exists(s, settings, &prepared);
    for (int shape = needs_one; shape < (needs_one ? CUBLASLT_MATMUL_INNER_SHAPE_END : 1); shape++) {
        settings.inner_shape = shape;
        if (!needs_one || exists(s, settings, &prepared))
            try_kernel(s, settings, f);
    }
}

static int by_time(const void *first, const void *second)
{
    const double a = ((const timed_kernel *)first)->seconds, b = ((const timed_kernel *)second)->seconds;
    return (a > b) - (a < b);
}

static void sort_found(void)
{
    if (found.count > 0)
        qsort(found.kernels, (size_t)found.count, sizeof *found.kernels, by_time);
}

static void refine(search *s, int32_t id, family f)
{
    sort_found();
    lt_settings best[REFINED];
    int count = 0;
    for (int i = 0; i < found.count && count < REFINED; i++)
        if (found.kernels[i].settings.id == id)
            best[count++] = found.kernels[i].settings;
    for (int i = 0; i < count; i++) {
        lt_settings settings = best[i];
        for (int32_t cluster = CUBLASLT_CLUSTER_SHAPE_1x1x1; cluster <= CUBLASLT_CLUSTER_SHAPE_2x4x1; cluster++) {
            settings.cluster = cluster;
            for (int order = 0; order < 2; order++) {
                settings.option ^= ORDER_BIT;
                try_one(s, settings);
            }
        }
        try_splits(s, best[i], f, false);
    }
}

static void try_algorithm(search *s, int32_t id)
{
    const lt_shape *shape = &s->trial->shape;
    const cudaDataType type = lt_type(shape->input_type);
    cublasLtMatmulAlgo_t algorithm;
    if (cublasLtMatmulAlgoInit(timer_library(), lt_compute_type(shape), lt_scalar_type(shape), type, type, type, type,
                               id, &algorithm))
        return;
    int32_t tiles[MOST_IDS], stages[MOST_IDS];
    const int tile_count = capability_list(&algorithm, CUBLASLT_ALGO_CAP_TILE_IDS, tiles);
    const int stage_count = capability_list(&algorithm, CUBLASLT_ALGO_CAP_STAGES_IDS, stages);
    const family f = {.options = capability_of(&algorithm, CUBLASLT_ALGO_CAP_CUSTOM_OPTION_MAX) + 1,
                      .swizzles = capability_of(&algorithm, CUBLASLT_ALGO_CAP_CTA_SWIZZLING_SUPPORT) ? 2 : 1,
                      .has_splits = capability_of(&algorithm, CUBLASLT_ALGO_CAP_SPLITK_SUPPORT),
                      .sums_in_place = is_blas_type(shape->result_type) &&
                                       capability_of(&algorithm, CUBLASLT_ALGO_CAP_REDUCTION_SCHEME_MASK) &
                                           CUBLASLT_REDUCTION_SCHEME_INPLACE,
                      .is_huge = tile_count > TILES_OF_A_HUGE_FAMILY};
    /* Those without tiles, or with options that are codes, are for special shapes, and come as suggestions. */
    for (int i = 0; i < tile_count && tiles[0] && f.options <= MOST_OPTIONS; i++)
        for (int j = 0; j < stage_count; j++)
            try_inner_shapes(s, (lt_settings){.id = id, .tile = tiles[i], .stages = stages[j], .split_k = 1}, f);
    if (f.is_huge && f.options <= MOST_OPTIONS)
        refine(s, id, f);
}

const timed_kernels *search_exhaustively(trial *t, const tg_hardware *gpu)
{
    search s = {t, gpu, HUGE_VAL};
    found.count = 0;
    lt_kernel suggested[MOST_SUGGESTIONS];
    const int suggestions = lt_suggest(timer_library(), &t->shape, &t->described, suggested, MOST_SUGGESTIONS);
    for (int i = 0; i < suggestions; i++)
        time_and_keep(&s, lt_settings_in(&suggested[i].algorithm), &suggested[i]);

    const cudaDataType type = lt_type(t->shape.input_type);
    int ids[MOST_IDS], count = 0;
    cublasLtMatmulAlgoGetIds(timer_library(), lt_compute_type(&t->shape), lt_scalar_type(&t->shape), type, type, type,
                             type, MOST_IDS, ids, &count);
    for (int i = count - 1; i >= 0; i--)
        try_algorithm(&s, ids[i]);
    sort_found();
    return &found;
}
