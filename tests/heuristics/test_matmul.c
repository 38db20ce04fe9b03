/* The matmul heuristics through tegula/heuristics.h, on cards that need not be here. */
#include "tests/support/dense.h"

#include <pthread.h>
#include <string.h>
#include <tegula/heuristics.h>

enum { PICKS = 8, TARGET_COUNT = TG_TARGET_NVFUSER + 1, MANY = 200 };

typedef struct {
    tg_matmul_config configs[MANY];
    int count;
} ranking;

static tg_backend backend_of(tg_target target)
{
    tg_backend backend;
    assert_ok(tg_backend_of(target, &backend));
    return backend;
}

static void free_engine(void *engine)
{
    tg_heuristics_free(engine);
}

static tg_heuristics *engine_of(tg_hardware hardware, tg_backend backend)
{
    tg_heuristics *engine = NULL;
    assert_ok(tg_heuristics_create(&engine, &hardware, &backend));
    at_test_end(free_engine, engine);
    return engine;
}

static tg_heuristics *on_h100(tg_backend backend)
{
    return engine_of(named_card("H100_SXM"), backend);
}

static tg_matmul_problem problem_of(int64_t m, int64_t n, int64_t k, const char *precision)
{
    return (tg_matmul_problem){.m = m, .n = n, .k = k, .precision = precision};
}

static ranking ranked(tg_heuristics *engine, tg_matmul_problem problem, unsigned flags, int room)
{
    ranking r = {.count = room};
    assert_ok(tg_matmul_best(engine, &problem, flags, r.configs, &r.count));
    ck_assert(r.count >= 1 && r.count <= room);
    return r;
}

static tg_matmul_config best(tg_heuristics *engine, tg_matmul_problem problem)
{
    return ranked(engine, problem, 0, 1).configs[0];
}

static tg_matmul_estimates estimates_of(tg_heuristics *engine, tg_matmul_problem problem, tg_matmul_config config)
{
    tg_matmul_estimates estimates;
    assert_ok(tg_matmul_estimate(engine, &problem, &config, &estimates));
    return estimates;
}

static double seconds_of(tg_heuristics *engine, tg_matmul_problem problem, tg_matmul_config config)
{
    return estimates_of(engine, problem, config).seconds;
}

static double best_seconds(tg_heuristics *engine, tg_matmul_problem problem)
{
    return seconds_of(engine, problem, best(engine, problem));
}

#define ARE_SAME(a, b) (memcmp(&(a), &(b), sizeof(a)) == 0)

/* ---- What holds for every answer ---- */

static const struct {
    const char *letters;
    size_t rate;
    double input_bytes, result_bytes, flops;
} precisions[] = {
#define RATE(name) offsetof(tg_rates, name)
    {"DDD", RATE(fp64), 8, 8, 2},  {"ZZZ", RATE(fp64), 16, 16, 8},  {"SSS", RATE(fp32), 4, 4, 2},
    {"CCC", RATE(fp32), 8, 8, 8},  {"SFS", RATE(tf32), 4, 4, 2},    {"HHH", RATE(fp16), 2, 2, 2},
    {"HSH", RATE(fp16), 2, 2, 2},  {"HSS", RATE(fp16), 2, 4, 2},    {"TST", RATE(fp16), 2, 2, 2},
    {"TSS", RATE(fp16), 2, 4, 2},  {"BII", RATE(int8), 1, 4, 2},    {"BSS", RATE(int8), 1, 4, 2},
    {"BSB", RATE(int8), 1, 1, 2},  {"QQTST", RATE(fp8), 1, 2, 2},   {"QRHSR", RATE(fp8), 1, 1, 2},
    {"RQSSS", RATE(fp8), 1, 4, 2}, {"OOTST", RATE(fp4), 0.5, 2, 2}, {"OOHSO", RATE(fp4), 0.5, 0.5, 2},
#undef RATE
};

static double peak_of(const tg_hardware *hardware, int precision)
{
    double rate = 0;
    memcpy(&rate, (const char *)&hardware->peak + precisions[precision].rate, sizeof rate);
    return rate;
}

static int64_t random_size(int most_bits)
{
    const int64_t size = 1 + random_below((int64_t)2 << random_below(most_bits));
    return one_in(2) ? size : 32 * size;
}

static tg_matmul_problem random_problem(const char *precision)
{
    tg_matmul_problem problem = problem_of(random_size(10), random_size(10), random_size(15), precision);
    problem.layout = (tg_matmul_layout)random_below(8);
    problem.beta = (tg_beta_kind)random_below(3);
    problem.batch = one_in(3) ? random_below(100) : 0;
    return problem;
}

static void assert_sound(const tg_hardware *hardware, tg_matmul_problem p, int precision, tg_matmul_config c,
                         tg_matmul_estimates e)
{
    const double batch = fmax(1, (double)p.batch), m = (double)p.m, n = (double)p.n, k = (double)p.k, slack = 1 + 1e-9;
    const double inputs = (m + n) * k * batch * precisions[precision].input_bytes;
    const double results = m * n * batch * precisions[precision].result_bytes;
    ck_assert(c.block.m % c.warp.m == 0 && c.block.n % c.warp.n == 0 && c.block.k % c.warp.k == 0);
    ck_assert(c.warp.m % c.instruction.m == 0 && c.warp.n % c.instruction.n == 0 && c.warp.k % c.instruction.k == 0);
    ck_assert(c.stages >= 1 && c.split_k >= 1 && c.swizzle >= 1 && c.cluster_m >= 1 && c.cluster_n >= 1);
    ck_assert(hardware->major >= 9 || c.cluster_m * c.cluster_n == 1);
    ck_assert(e.concurrent_blocks >= 1 && e.concurrent_blocks * e.shared_memory <= hardware->shared_memory);
    ck_assert(e.blocks >= 1 && e.workspace <= 32 << 20 && (e.workspace > 0) == (c.split_kind != TG_SPLIT_NONE));

    ck_assert(isfinite(e.seconds) && e.launch_seconds > 0 && e.seconds > e.launch_seconds);
    ck_assert_double_ge(e.seconds * slack,
                        precisions[precision].flops * m * n * k * batch / peak_of(hardware, precision));
    ck_assert_double_ge(e.seconds, (inputs + results) / hardware->memory_bandwidth);
    ck_assert_double_ge(e.seconds * slack, e.compute_seconds);
    ck_assert_double_le(e.seconds, slack * (e.compute_seconds + e.load_seconds + e.store_seconds + e.launch_seconds));
    ck_assert(e.memory_read * slack >= inputs && e.memory_written >= results && e.l2_read * slack >= e.memory_read);
    ck_assert(e.shared_written * slack >= inputs && e.shared_read * slack >= e.shared_written &&
              e.l2_far_read <= e.l2_read);
    ck_assert(e.l2_hit_rate >= 0 && e.l2_hit_rate < 1);
    ck_assert(e.energy > 0 && e.energy <= hardware->power * e.seconds * slack);
    ck_assert_double_eq(e.energy_delay, e.energy * e.seconds);
}

static void assert_ranking_is_sound(tg_heuristics *engine, const tg_hardware *hardware, tg_matmul_problem problem,
                                    int precision, unsigned flags)
{
    const ranking r = ranked(engine, problem, flags, PICKS);
    double previous = 0;
    for (int i = 0; i < r.count; i++) {
        const tg_matmul_estimates estimates = estimates_of(engine, problem, r.configs[i]);
        assert_sound(hardware, problem, precision, r.configs[i], estimates);
        ck_assert_double_ge(estimates.seconds, previous);
        previous = estimates.seconds;
        for (int j = 0; j < i; j++)
            ck_assert(!ARE_SAME(r.configs[i], r.configs[j]));
    }
}

START_TEST(every_card_and_precision_gets_sound_answers)
{
    const tg_backend backend = backend_of((tg_target)_i);
    for (int index = 0; tg_known_gpu(index); index++) {
        const tg_hardware *gpu = tg_known_gpu(index);
        tg_heuristics *engine = engine_of(*gpu, backend);
        for (int precision = 0; precision < COUNT(precisions); precision++) {
            tg_matmul_problem p = random_problem(precisions[precision].letters);
            describe("%s on %s, %s %ld x %ld x %ld", tg_target_name(backend.target), gpu->name, p.precision, (long)p.m,
                     (long)p.n, (long)p.k);
            if (peak_of(gpu, precision) > 0) {
                assert_ranking_is_sound(engine, gpu, p, precision, one_in(4) ? TG_SEARCH_QUICK : 0);
                continue;
            }
            assert_error(tg_matmul_best(engine, &p, 0, &(tg_matmul_config){0}, &(int){1}), TG_UNSUPPORTED, -2);
            assert_contains(tg_last_error()->message, "half and bfloat16");
        }
    }
}
END_TEST

START_TEST(extreme_sizes_get_sound_answers)
{
    static const int64_t sizes[][4] = {
        {1, 1, 1, 1}, {INT32_MAX, 1, 1, 1}, {1, 1, INT32_MAX, 1}, {1, 1, 1, INT32_MAX}, {1 << 28, 1 << 28, 1 << 28, 1}};
    const tg_hardware gpu = named_card("H200_SXM");
    tg_heuristics *engine = engine_of(gpu, backend_of((tg_target)_i));
    for (int i = 0; i < COUNT(sizes); i++) {
        for (int precision = 0; precision < COUNT(precisions); precision += 4) {
            tg_matmul_problem p = problem_of(sizes[i][0], sizes[i][1], sizes[i][2], precisions[precision].letters);
            p.batch = sizes[i][3];
            describe("sizes %d in %s", i, p.precision);
            if (peak_of(&gpu, precision) > 0)
                assert_ranking_is_sound(engine, &gpu, p, precision, 0);
        }
    }
}
END_TEST

START_TEST(cores_get_blocks_that_fit_their_caches)
{
    tg_hardware cores;
    assert_ok(tg_hardware_of_cores(16, &cores));
    tg_heuristics *engine = engine_of(cores, backend_of(TG_TARGET_GENERIC));
    for (int round = 0; round < 20; round++)
        assert_ranking_is_sound(engine, &cores, random_problem(precisions[round % 4].letters), round % 4, 0);
    ck_assert_int_ge(
        estimates_of(engine, problem_of(32, 32, 1 << 20, "DDD"), best(engine, problem_of(32, 32, 1 << 20, "DDD")))
            .blocks,
        8);
    ck_assert_double_lt(best_seconds(engine, problem_of(4096, 4096, 4096, "DDD")),
                        2 * 2 * pow(4096, 3) / cores.peak.fp64);
    const tg_backend triton = backend_of(TG_TARGET_TRITON);
    assert_error(tg_heuristics_create(&engine, &cores, &triton), TG_UNSUPPORTED, -3);
}
END_TEST

/* ---- What the model knows ---- */

/* cuBLAS on an H200, in microseconds. */
START_TEST(predictions_are_near_measured_times)
{
    static const struct {
        tg_matmul_problem problem;
        double measured;
    } rows[] = {{{2048, 2048, 2048, "DDD", TG_NN_COL_MAJOR, TG_BETA_ONE}, 294},
                {{8192, 64, 560, "DDD", TG_NN_COL_MAJOR, TG_BETA_ZERO}, 17.6},
                {{40, 88, 131072, "DDD", TG_NN_COL_MAJOR, TG_BETA_ONE}, 52.4},
                {{2048, 2048, 2048, "SSS", TG_NN_COL_MAJOR, TG_BETA_ONE}, 350},
                {{256, 920, 32768, "SSS", TG_TN_COL_MAJOR, TG_BETA_ONE}, 368},
                {{4096, 4096, 4096, "TST", TG_NN_COL_MAJOR, TG_BETA_ONE}, 176},
                {{16384, 128, 12176, "TST", TG_TN_COL_MAJOR, TG_BETA_ONE}, 103},
                {{1536, 1024, 512, "TST", TG_NT_COL_MAJOR, TG_BETA_ZERO}, 6.4}};
    tg_heuristics *engine = engine_of(named_card("H200_SXM"), backend_of(TG_TARGET_CUBLASLT));
    for (int i = 0; i < COUNT(rows); i++)
        ck_assert_double_eq_tol(1e6 * best_seconds(engine, rows[i].problem) / rows[i].measured, 1, 0.2);
}
END_TEST

/* Blocks of 128 x 200 in two warpgroups on an H200, in microseconds. */
START_TEST(wide_warpgroups_wait_for_a_scaled_c)
{
    tg_heuristics *engine = engine_of(named_card("H200_SXM"), backend_of(TG_TARGET_CUBLASLT));
    tg_matmul_problem problem = {1792, 1792, 1792, "TST", TG_NN_COL_MAJOR, TG_BETA_ZERO};
    const tg_matmul_config wide = best(engine, problem);
    ck_assert(wide.block.m == 128 && wide.block.n == 200);
    ck_assert_double_eq_tol(1e6 * seconds_of(engine, problem, wide) / 19.3, 1, 0.1);
    problem.beta = TG_BETA_ANY;
    ck_assert_double_eq_tol(1e6 * seconds_of(engine, problem, wide) / 27.8, 1, 0.1);
    ck_assert_int_ne(best(engine, problem).block.n, 200);
}
END_TEST

START_TEST(k_is_split_only_where_tiles_are_too_few)
{
    tg_heuristics *engine = on_h100(backend_of((tg_target)_i));
    const tg_matmul_problem gram = problem_of(64, 64, 1 << 20, "SSS");
    ck_assert_int_ge(estimates_of(engine, gram, best(engine, gram)).blocks, 64);
    ck_assert_int_eq(best(engine, problem_of(8192, 8192, 64, "SSS")).split_kind, TG_SPLIT_NONE);
    tg_matmul_problem batch = gram;
    batch.batch = 132L * 24;
    ck_assert_int_eq(best(engine, batch).split_k, 1);
}
END_TEST

START_TEST(doubles_on_hopper_take_its_wide_instructions)
{
    tg_heuristics *engine = on_h100(backend_of(TG_TARGET_CUBLASLT));
    tg_matmul_problem problem = problem_of(2048, 2048, 2048, "DDD");
    const tg_matmul_config aligned = best(engine, problem);
    ck_assert(aligned.variant % 256 == 35 && aligned.instruction.k >= 8);
    problem.alignment_b = 8;
    ck_assert_int_eq(best(engine, problem).variant % 256, 36);
    assert_error(tg_matmul_estimate(engine, &problem, &aligned, &(tg_matmul_estimates){0}), TG_INVALID_ARGUMENT, -3);
}
END_TEST

START_TEST(a_row_major_product_is_the_transposed_one)
{
    static const tg_matmul_layout mirrored[] = {TG_NN_ROW_MAJOR, TG_TN_ROW_MAJOR, TG_NT_ROW_MAJOR, TG_TT_ROW_MAJOR};
    tg_heuristics *engine = on_h100(backend_of(TG_TARGET_CUBLASLT));
    for (int i = 0; i < 8; i++) {
        tg_matmul_problem by_columns = problem_of(3000, 200, 1000, i < 4 ? "SSS" : "TST"),
                          by_rows = problem_of(200, 3000, 1000, by_columns.precision);
        by_columns.layout = (tg_matmul_layout)(i % 4);
        by_rows.layout = mirrored[i % 4];
        const tg_matmul_config one = ranked(engine, by_columns, TG_SEARCH_THOROUGH, 1).configs[0],
                               other = ranked(engine, by_rows, TG_SEARCH_THOROUGH, 1).configs[0];
        ck_assert_double_eq_tol(seconds_of(engine, by_columns, one) / seconds_of(engine, by_rows, other), 1, 1e-9);
    }
}
END_TEST

START_TEST(times_follow_the_hardware_and_the_problem)
{
    const tg_backend generic = backend_of(TG_TARGET_GENERIC);
    const tg_matmul_problem square = problem_of(8192, 8192, 8192, "DDD"), thin = problem_of(65536, 8, 4096, "DDD");
    tg_hardware gpu = named_card("H100_SXM");
    tg_heuristics *usual = engine_of(gpu, generic);
    gpu.memory_bandwidth /= 4;
    tg_heuristics *starved = engine_of(gpu, generic);
    ck_assert_double_gt(best_seconds(starved, thin), 3 * best_seconds(usual, thin));
    ck_assert_double_lt(best_seconds(starved, square), 1.5 * best_seconds(usual, square));
    gpu = named_card("H100_SXM");
    gpu.measured.rates.fp64 = gpu.peak.fp64 / 4;
    ck_assert_double_eq_tol(
        best_seconds(engine_of(gpu, generic), square) * gpu.measured.rates.fp64 / (2 * pow(8192, 3)), 1, 0.1);

    tg_matmul_problem update = problem_of(8192, 8192, 32, "DDD");
    const double overwriting = best_seconds(usual, update);
    update.beta = TG_BETA_ONE;
    ck_assert_double_gt(best_seconds(usual, update), 1.4 * overwriting);
}
END_TEST

START_TEST(a_swizzle_saves_traffic_beyond_the_cache)
{
    tg_heuristics *engine = on_h100(backend_of(TG_TARGET_GENERIC));
    const tg_matmul_problem large = problem_of(16384, 16384, 8192, "TST");
    tg_matmul_config config = best(engine, large);
    const tg_matmul_estimates swizzled = estimates_of(engine, large, config);
    ck_assert_int_gt(config.swizzle, 1);
    config.swizzle = 1;
    const tg_matmul_estimates plain = estimates_of(engine, large, config);
    ck_assert(plain.memory_read > 2 * swizzled.memory_read && plain.l2_hit_rate < swizzled.l2_hit_rate &&
              plain.energy > swizzled.energy);
    ck_assert_double_eq(estimates_of(engine, problem_of(1024, 1024, 1024, "TST"), config).memory_read,
                        2 * 2 * 1024 * 1024);
}
END_TEST

START_TEST(flags_say_how_hard_to_search)
{
    tg_heuristics *engine = on_h100(backend_of((tg_target)_i));
    for (int round = 0; round < 6; round++) {
        const tg_matmul_problem p = random_problem(round % 2 ? "TST" : "DDD");
        describe("%s, %s", tg_target_name((tg_target)_i), p.precision);
        const double usual = best_seconds(engine, p),
                     thorough = seconds_of(engine, p, ranked(engine, p, TG_SEARCH_THOROUGH, 1).configs[0]);
        const double quick = seconds_of(engine, p, ranked(engine, p, TG_SEARCH_QUICK, 1).configs[0]);
        ck_assert_msg(thorough <= 1.01 * usual && usual <= 1.25 * thorough && quick <= 1.6 * thorough,
                      "%ld x %ld x %ld: quick %g, usual %g, thorough %g", (long)p.m, (long)p.n, (long)p.k, quick, usual,
                      thorough);
        const ranking few = ranked(engine, p, TG_SEARCH_FEW_KERNELS, PICKS);
        for (int i = 0; i < few.count; i++)
            ck_assert_int_eq(__builtin_popcount(few.configs[i].block.m * few.configs[i].block.n), 1);
    }
    ck_assert_int_eq(ranked(engine, problem_of(512, 512, 65536, "SSS"), 0, MANY).count, MANY);
}
END_TEST

/* ---- Backends ---- */

#define FOR_MANY_PICKS(c, engine, problem)                    \
    const ranking c##_all = ranked(engine, problem, 0, MANY); \
    for (const tg_matmul_config *(c) = c##_all.configs; (c) < c##_all.configs + c##_all.count; (c)++)

START_TEST(targets_keep_to_what_they_have)
{
    const tg_matmul_problem p = problem_of(1200, 1000, 16384, "HSS");
    FOR_MANY_PICKS(old, on_h100(backend_of(TG_TARGET_CUTLASS2)), p)
    ck_assert(old->instruction.m == 16 && old->cluster_m * old->cluster_n == 1 && old->order == TG_DOWN_COLUMNS &&
              old->split_kind != TG_SPLIT_SEGMENT_K);
    FOR_MANY_PICKS(triton, on_h100(backend_of(TG_TARGET_TRITON)), p)
    ck_assert(__builtin_popcount(triton->block.m * triton->block.n) == 1 && triton->warp.k == triton->block.k &&
              triton->split_kind <= TG_SPLIT_IN_PLACE);
    ck_assert_int_eq(best(on_h100(backend_of(TG_TARGET_CUTLASS3)), p).instruction.m, 64);
    ck_assert_int_eq(best(engine_of(named_card("A100_SXM_80GB"), backend_of(TG_TARGET_CUTLASS3)), p).instruction.m, 16);
    ck_assert_str_eq(tg_target_name(TG_TARGET_NVFUSER), "nvfuser");
    ck_assert_ptr_null(tg_target_name((tg_target)TARGET_COUNT));
}
END_TEST

START_TEST(changed_properties_bind_the_search)
{
    const tg_matmul_problem p = problem_of(1000, 1000, 65536, "HSS");
    tg_backend b = backend_of(TG_TARGET_GENERIC);
    b.block_m_multiple = 192;
    b.block_n_multiple = 48;
    b.has_clusters = b.has_both_orders = b.has_slice_k = false;
    b.largest_swizzle = 2;
    b.workspace = 5 << 20;
    b.shared_carveout = 100 << 10;
    tg_heuristics *engine = on_h100(b);
    FOR_MANY_PICKS(c, engine, p)
    {
        const tg_matmul_estimates e = estimates_of(engine, p, *c);
        ck_assert(c->block.m % 192 == 0 && c->block.n % 48 == 0 && c->cluster_m * c->cluster_n == 1 &&
                  c->warp.k == c->block.k);
        ck_assert(c->order == TG_DOWN_COLUMNS && c->swizzle <= 2 && e.workspace <= b.workspace &&
                  e.shared_memory > b.shared_carveout);
    }
    for (tg_split_kind kind = TG_SPLIT_IN_PLACE; kind <= TG_SPLIT_SEGMENT_K; kind++) {
        b = backend_of(TG_TARGET_GENERIC);
        b.split_kinds = 1U << kind;
        ck_assert_int_eq(best(on_h100(b), problem_of(128, 128, 1 << 18, "DDD")).split_kind, kind);
    }
}
END_TEST

START_TEST(registers_and_clusters_are_properties_too)
{
    const tg_matmul_problem p = problem_of(8192, 8192, 8192, "QQTST");
    tg_backend b = backend_of(TG_TARGET_CUTLASS3);
    tg_matmul_config c = best(on_h100(b), p);
    c.cluster_m = 1;
    c.cluster_n = 3;
    assert_status(tg_matmul_estimate(on_h100(b), &p, &c, &(tg_matmul_estimates){0}), TG_INVALID_ARGUMENT);
    b.has_odd_cluster_n = true;
    const double without_fallback = seconds_of(on_h100(b), p, c);
    b.has_fallback_cluster = true;
    ck_assert_double_lt(seconds_of(on_h100(b), p, c), without_fallback);
    b.has_exact_fp8_sums = true;
    b.epilogue_registers = 48;
    c = best(on_h100(b), p);
    ck_assert_int_le(2 * c.warp.m * c.warp.n / 128 + b.epilogue_registers, 176);
}
END_TEST

static bool has_five_stages(const tg_matmul_problem *problem, const tg_matmul_config *config, void *arg)
{
    ++*(int *)arg;
    return problem->m == 777 && config->stages == 5 && config->split_k == 3;
}

static int64_t a_third_for_each_stage(const tg_matmul_problem *problem, const tg_matmul_config *config, void *arg)
{
    (void)problem, (void)arg;
    return config->stages * 70000L;
}

static int one_block(const tg_matmul_problem *problem, const tg_matmul_config *config, void *arg)
{
    (void)problem, (void)config, (void)arg;
    return 1;
}

static double prefers_96_rows(const tg_matmul_problem *problem, const tg_matmul_config *config, double modelled,
                              void *arg)
{
    (void)problem, (void)arg;
    return config->block.m == 96 ? modelled / 1000 : config->block.m == 64 ? NAN : modelled;
}

START_TEST(callbacks_overrule_the_model)
{
    const tg_matmul_problem p = problem_of(777, 1024, 4096, "SSS"), in_halves = problem_of(4096, 4096, 4096, "HSH");
    int calls = 0;
    tg_backend b = backend_of(TG_TARGET_GENERIC);
    b.is_valid = has_five_stages;
    b.arg = &calls;
    tg_heuristics *engine = on_h100(b);
    const tg_matmul_config valid = best(engine, p);
    ck_assert(valid.stages == 5 && valid.split_k == 3 && calls > 0);
    calls = 0;
    best(engine, p);
    ck_assert_msg(calls == 0, "the answer was not cached");
    assert_error(tg_matmul_best(engine, &in_halves, 0, &(tg_matmul_config){0}, &(int){1}), TG_UNSUPPORTED, 0);

    b = backend_of(TG_TARGET_GENERIC);
    b.shared_memory = a_third_for_each_stage;
    ck_assert_int_eq(estimates_of(on_h100(b), in_halves, best(on_h100(b), in_halves)).shared_memory, 3 * 70000L);
    b = backend_of(TG_TARGET_GENERIC);
    b.concurrent_blocks = one_block;
    ck_assert_int_eq(estimates_of(on_h100(b), p, best(on_h100(b), p)).concurrent_blocks, 1);
    b = backend_of(TG_TARGET_GENERIC);
    const double modelled = best_seconds(on_h100(b), p);
    b.seconds = prefers_96_rows;
    ck_assert_int_eq(best(on_h100(b), p).block.m, 96);
    ck_assert_double_lt(best_seconds(on_h100(b), p), modelled / 100);
}
END_TEST

static int two_blocks(const tg_matmul_problem *problem, const tg_matmul_config *config, void *arg)
{
    (void)problem, (void)config, (void)arg;
    return 2;
}

static bool is_tiny_or_in_shallow_pairs(const tg_matmul_problem *problem, const tg_matmul_config *config, void *arg)
{
    (void)problem, (void)arg;
    return config->block.m * config->block.n <= 64 * 32 || (config->cluster_m == 2 && config->stages == 3);
}

static double as_given(const tg_matmul_problem *problem, const tg_matmul_config *config, double modelled, void *arg)
{
    (void)problem, (void)config, (void)modelled;
    return *(double *)arg;
}

START_TEST(callbacks_neither_add_speed_nor_hide_kernels)
{
    const tg_matmul_problem p = problem_of(4096, 4096, 4096, "TST");
    const tg_backend usual = backend_of(TG_TARGET_CUTLASS3);
    const tg_matmul_config c = best(on_h100(usual), p);
    const double modelled = seconds_of(on_h100(usual), p, c);
    tg_backend b = usual;
    b.concurrent_blocks = two_blocks;
    ck_assert_double_eq_tol(seconds_of(on_h100(b), p, c) / modelled, 1, 0.05);
    b = usual;
    b.is_valid = is_tiny_or_in_shallow_pairs;
    ck_assert_double_lt(best_seconds(on_h100(b), p), 1.2 * modelled);

    double times[] = {NAN, -1, 0, INFINITY};
    for (int i = 0; i < COUNT(times); i++) {
        b = usual;
        b.seconds = as_given;
        b.arg = &times[i];
        assert_error(tg_matmul_estimate(on_h100(b), &p, &c, &(tg_matmul_estimates){0}), TG_INVALID_ARGUMENT, -3);
        assert_error(tg_matmul_choose(on_h100(b), &p, &c, 1, &(int){0}, &(int){1}), TG_UNSUPPORTED, 0);
    }
}
END_TEST

static tg_extents grid_of_bands(const tg_matmul_problem *problem, const tg_matmul_config *config, void *arg)
{
    const int down = (int)(problem->m + config->block.m - 1) / config->block.m,
              across = (int)(problem->n + config->block.n - 1) / config->block.n;
    return (tg_extents){down * config->swizzle, (across + config->swizzle - 1) / config->swizzle * *(int *)arg,
                        config->split_k};
}

static tg_extents tile_in_band(const tg_matmul_problem *problem, const tg_matmul_config *config, tg_extents block,
                               void *arg)
{
    (void)arg;
    const int n = block.n * config->swizzle + block.m % config->swizzle;
    return (tg_extents){(int64_t)n * config->block.n < problem->n ? block.m / config->swizzle : -1, n, block.k};
}

START_TEST(a_swizzler_is_followed_through_its_grid)
{
    const tg_matmul_problem large = problem_of(16384, 16384, 8192, "HSH"), small = problem_of(1024, 1024, 4096, "SSS");
    tg_swizzling offered[] = {{1, TG_DOWN_COLUMNS}, {12, TG_DOWN_COLUMNS}};
    int spare_rows = 1;
    tg_backend b = backend_of(TG_TARGET_CUTLASS2);
    b.swizzlings = offered;
    b.swizzling_count = COUNT(offered);
    tg_heuristics *built_in = on_h100(b);
    b.launch_grid = grid_of_bands;
    b.swizzler = tile_in_band;
    b.arg = &spare_rows;
    tg_heuristics *called = on_h100(b);
    memset(offered, 0, sizeof offered);

    tg_matmul_config c = best(called, large);
    ck_assert_int_eq(c.swizzle, 12);
    ck_assert_double_eq_tol(estimates_of(called, large, c).memory_read / estimates_of(built_in, large, c).memory_read,
                            1, 0.15);
    c = (tg_matmul_config){{128, 64, 8}, {64, 32, 8}, {1, 1, 1}, 3, 1, TG_SPLIT_NONE, 1, TG_DOWN_COLUMNS, 1, 1};
    const double tight = seconds_of(called, small, c);
    spare_rows = 2;
    ck_assert_double_gt(seconds_of(called, small, c), 1.2 * tight);
    ck_assert_int_eq(estimates_of(called, small, c).blocks, 2L * 8 * 16);
}
END_TEST

/* ---- Allow-lists and improvement ---- */

START_TEST(an_allow_list_is_ranked_without_those_that_cannot_run)
{
    tg_heuristics *engine = on_h100(backend_of(TG_TARGET_CUTLASS2));
    const tg_matmul_problem p = problem_of(4096, 4096, 4096, "HSH");
    const tg_matmul_config allowed[] = {
        {{32, 32, 32}, {16, 16, 32}, {16, 8, 16}, 3, 1, TG_SPLIT_NONE, 1, TG_DOWN_COLUMNS, 1, 1},
        {{256, 256, 256}, {64, 64, 256}, {16, 8, 16}, 8, 1, TG_SPLIT_NONE, 1, TG_DOWN_COLUMNS, 1, 1},
        {{128, 256, 32}, {64, 64, 32}, {16, 8, 16}, 3, 1, TG_SPLIT_NONE, 8, TG_DOWN_COLUMNS, 1, 1},
        {{0}},
        {{64, 64, 32}, {32, 32, 32}, {16, 8, 16}, 4, 1, TG_SPLIT_NONE, 1, TG_DOWN_COLUMNS, 1, 1}};
    int indices[] = {-1, -1, -1, -1}, count = COUNT(indices);
    assert_ok(tg_matmul_choose(engine, &p, allowed, COUNT(allowed), indices, &count));
    ck_assert(count == 3 && indices[0] == 2 && indices[1] == 4 && indices[2] == 0 && indices[3] == -1);
    count = 1;
    assert_ok(tg_matmul_choose(engine, &p, allowed, 2, indices, &count));
    ck_assert(count == 1 && indices[0] == 0 && indices[1] == 4);
    assert_error(tg_matmul_choose(engine, &p, &allowed[1], 1, indices, &count), TG_UNSUPPORTED, 0);
}
END_TEST

static bool agree_in(unsigned field, tg_matmul_config a, tg_matmul_config b)
{
    const bool agreements[] = {
        ARE_SAME(a.block, b.block), ARE_SAME(a.warp, b.warp), ARE_SAME(a.instruction, b.instruction),
        a.stages == b.stages,       a.split_k == b.split_k,   a.split_kind == b.split_kind,
        a.swizzle == b.swizzle,     a.order == b.order,       a.cluster_m == b.cluster_m && a.cluster_n == b.cluster_n,
        a.variant == b.variant};
    return agreements[__builtin_ctz(field)];
}

START_TEST(improving_keeps_what_is_fixed_and_never_slows)
{
    tg_heuristics *engine = on_h100(backend_of((tg_target)_i));
    int improved = 0;
    for (int round = 0; round < 12; round++) {
        const tg_matmul_problem p =
            problem_of(32 * random_size(6), 32 * random_size(6), 32 * random_size(10), round % 2 ? "TSS" : "DDD");
        const ranking r = ranked(engine, p, 0, MANY);
        const tg_matmul_config given = r.configs[r.count - 1];
        const unsigned half = round == 0 ? 0 : (unsigned)random_below(2L * TG_FIX_VARIANT);
        const unsigned fixed = round == 0 ? 2 * TG_FIX_VARIANT - 1 : half & (unsigned)random_below(2L * TG_FIX_VARIANT);
        tg_matmul_config c = given;
        assert_ok(tg_matmul_improve(engine, &p, 0, fixed, &c));
        for (unsigned field = 1; field <= TG_FIX_VARIANT; field *= 2)
            ck_assert(!(fixed & field) || agree_in(field, c, given));
        ck_assert_double_le(seconds_of(engine, p, c), seconds_of(engine, p, given));
        improved += !ARE_SAME(c, given);
    }
    ck_assert_int_ge(improved, 4);
}
END_TEST

START_TEST(improving_completes_a_few_fields)
{
    tg_heuristics *engine = on_h100(backend_of(TG_TARGET_GENERIC));
    const tg_matmul_problem p = problem_of(480, 800, 65536, "SSS");
    tg_matmul_config c = {.block = {48, 80, 24}, .split_k = 7};
    assert_ok(tg_matmul_improve(engine, &p, 0, TG_FIX_BLOCK | TG_FIX_SPLIT_K, &c));
    ck_assert(c.block.m == 48 && c.block.n == 80 && c.block.k == 24 && c.split_k == 7 && seconds_of(engine, p, c) > 0);

    const int absurd[] = {0, -1, INT32_MAX, INT32_MIN};
    for (int i = 0; i < COUNT(absurd); i++) {
        const int x = absurd[i];
        const tg_matmul_config given = {
            {x, x, x}, {x, x, x}, {x, x, x}, x, x, (tg_split_kind)(x | 8), x, (tg_block_order)(x | 2), x, x, x | 1};
        for (unsigned field = 1; field <= TG_FIX_VARIANT; field *= 2) {
            describe("field %u at %d", field, x);
            c = given;
            const unsigned unbounded = x > 0 ? TG_FIX_SPLIT_K | TG_FIX_SWIZZLE | TG_FIX_CLUSTER : 0;
            if (field & (unbounded | TG_FIX_VARIANT))
                assert_error(tg_matmul_improve(engine, &p, 0, field, &c), TG_UNSUPPORTED, 0);
            else
                assert_error(tg_matmul_improve(engine, &p, 0, field, &c), TG_INVALID_ARGUMENT, -5);
            ck_assert(ARE_SAME(c, given));
        }
    }
}
END_TEST

START_TEST(improving_builds_around_any_fixed_tile)
{
    tg_heuristics *engine = on_h100(backend_of(TG_TARGET_CUTLASS3));
    const tg_matmul_problem p = problem_of(4096, 4096, 4096, "TST");
    const tg_matmul_config deep = {
        {128, 128, 128}, {128, 128, 128}, {64, 128, 16}, 3, 1, TG_SPLIT_NONE, 8, TG_DOWN_COLUMNS, 2, 1};
    for (unsigned field = TG_FIX_BLOCK; field <= TG_FIX_WARP; field *= 2) {
        tg_matmul_config c =
            field == TG_FIX_BLOCK ? (tg_matmul_config){.block = deep.block} : (tg_matmul_config){.warp = deep.warp};
        assert_ok(tg_matmul_improve(engine, &p, 0, field, &c));
        ck_assert_double_le(seconds_of(engine, p, c), seconds_of(engine, p, deep));
    }
    tg_matmul_config c = {.instruction = {16, 8, 8}};
    assert_ok(tg_matmul_improve(engine, &p, 0, TG_FIX_INSTRUCTION, &c));
    ck_assert_int_eq(c.instruction.k, 8);
    c = (tg_matmul_config){.warp = {48, 24, 128}};
    assert_ok(tg_matmul_improve(engine, &p, 0, TG_FIX_WARP, &c));
    ck_assert(c.warp.m == 48 && c.warp.n == 24 && c.warp.k == 128);
}
END_TEST

START_TEST(instructions_are_those_of_the_card)
{
    const tg_hardware gpu = named_card("A100_SXM_80GB");
    tg_heuristics *engine = engine_of(gpu, backend_of(TG_TARGET_GENERIC));
    tg_matmul_config c = {{128, 128, 32}, {64, 64, 32}, {1, 1, 1}, 3, 1, TG_SPLIT_NONE, 8, TG_DOWN_COLUMNS, 1, 1};
    const tg_matmul_problem p = problem_of(4096, 4096, 4096, "TST"), in_floats = problem_of(4096, 4096, 4096, "SSS");
    ck_assert_double_gt(seconds_of(engine, p, c), 2 * pow(4096, 3) / gpu.peak.fp32);
    c.instruction = (tg_extents){32, 32, 32};
    assert_error(tg_matmul_estimate(engine, &p, &c, &(tg_matmul_estimates){0}), TG_INVALID_ARGUMENT, -3);
    c.instruction = (tg_extents){16, 8, 8};
    assert_error(tg_matmul_estimate(engine, &in_floats, &c, &(tg_matmul_estimates){0}), TG_INVALID_ARGUMENT, -3);
    engine = on_h100(backend_of(TG_TARGET_CUTLASS3));
    c = best(engine, p);
    c.instruction.k *= 2;
    assert_error(tg_matmul_estimate(engine, &p, &c, &(tg_matmul_estimates){0}), TG_INVALID_ARGUMENT, -3);
    assert_contains(tg_last_error()->message, "32 bytes deep");
}
END_TEST

/* ---- Threads and bad input ---- */

enum { THREADS = 4, QUESTIONS = 1500 };

typedef struct {
    tg_heuristics *engine;
    tg_matmul_config answers[QUESTIONS];
    int failures;
} asker;

/* More questions than the cache holds. */
static void *ask_all(void *arg)
{
    asker *a = arg;
    for (int i = 0; i < QUESTIONS; i++) {
        tg_matmul_problem p = problem_of(8 + 24 * (i / 2 % 50), 8 + 40 * (i / 100), 4096, i % 2 ? "SSS" : "DDD");
        for (int again = 0; again < 2; again++)
            a->failures += tg_matmul_best(a->engine, &p, TG_SEARCH_QUICK, &a->answers[i], &(int){1}) != TG_OK;
    }
    return NULL;
}

START_TEST(threads_share_an_engine)
{
    asker *askers = scratch((THREADS + 1) * sizeof *askers), *alone = &askers[THREADS];
    alone->engine = on_h100(backend_of(TG_TARGET_CUBLASLT));
    ask_all(alone);
    pthread_t threads[THREADS];
    tg_heuristics *shared = on_h100(backend_of(TG_TARGET_CUBLASLT));
    for (int i = 0; i < THREADS; i++) {
        askers[i].engine = shared;
        ck_assert_int_eq(pthread_create(&threads[i], NULL, ask_all, &askers[i]), 0);
    }
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    for (int i = 0; i < THREADS; i++)
        ck_assert(askers[i].failures == 0 && ARE_SAME(askers[i].answers, alone->answers));
}
END_TEST

static void assert_problem_is_refused(tg_matmul_problem p, const char *hint)
{
    tg_matmul_config c = {.stages = 77};
    int count = 1;
    assert_error(tg_matmul_best(on_h100(backend_of(TG_TARGET_GENERIC)), &p, 0, &c, &count), TG_INVALID_ARGUMENT, -2);
    assert_contains(tg_last_error()->message, hint);
    ck_assert(c.stages == 77 && count == 1);
}

START_TEST(bad_problems_are_told_what_is_valid)
{
    for (const char *const *bad =
             STRINGS("", "D", "DD", "DDDD", "DDDDDD", "ddd", "XYZ", "DSD", "FFF", "SSD", "TTT", "QOTST", "III");
         *bad; bad++)
        assert_problem_is_refused(problem_of(8, 8, 8, *bad), "DDD, SSS");
    assert_problem_is_refused(problem_of(8, 8, 8, NULL), "QRTST");
    assert_problem_is_refused(problem_of(0, 8, 8, "DDD"), "from 1 to 2147483647");
    assert_problem_is_refused(problem_of(8, -1, 8, "DDD"), "from 1 to 2147483647");
    assert_problem_is_refused(problem_of(8, 8, INT64_MAX, "DDD"), "from 1 to 2147483647");
    assert_problem_is_refused(problem_of(INT32_MAX, INT32_MAX, 8, "DDD"), "overflows");
    assert_problem_is_refused((tg_matmul_problem){1 << 20, 1 << 20, 8, "DDD", .batch = 1 << 20}, "overflows");
    assert_problem_is_refused((tg_matmul_problem){8, 8, 8, "DDD", .batch = -1}, "batch");
    assert_problem_is_refused((tg_matmul_problem){8, 8, 8, "DDD", .layout = (tg_matmul_layout)8}, "layout");
    assert_problem_is_refused((tg_matmul_problem){8, 8, 8, "DDD", .beta = (tg_beta_kind)3}, "TG_BETA_ANY");
    assert_problem_is_refused((tg_matmul_problem){8, 8, 8, "DDD", .alignment_c = 24}, "powers of two");
    assert_problem_is_refused((tg_matmul_problem){8, 8, 8, "DDD", .reserved = {0, 1}}, "reserved");
}
END_TEST

START_TEST(bad_arguments_are_refused_by_position)
{
    tg_hardware gpu = named_card("L4");
    tg_backend b = backend_of(TG_TARGET_GENERIC);
    tg_heuristics *engine = engine_of(gpu, b), *made = NULL;
    const tg_matmul_problem p = problem_of(64, 64, 64, "SSS");
    tg_matmul_config c = best(engine, p);
    int count = 1;
    assert_error(tg_backend_of((tg_target)-1, &b), TG_INVALID_ARGUMENT, -1);
    assert_error(tg_backend_of(TG_TARGET_TRITON, NULL), TG_INVALID_ARGUMENT, -2);
    assert_error(tg_heuristics_create(NULL, &gpu, &b), TG_INVALID_ARGUMENT, -1);
    assert_error(tg_heuristics_create(&made, &(tg_hardware){0}, &b), TG_INVALID_ARGUMENT, -2);
    assert_error(tg_heuristics_create(&made, &gpu, &(tg_backend){0}), TG_INVALID_ARGUMENT, -3);
    b.swizzling_count = 1;
    assert_error(tg_heuristics_create(&made, &gpu, &b), TG_INVALID_ARGUMENT, -3);
    ck_assert_ptr_null(made);
    assert_status(tg_heuristics_create(&made, NULL, NULL), machine_has_gpu() ? TG_OK : TG_UNSUPPORTED);
    tg_heuristics_free(made);

    assert_error(tg_matmul_best(NULL, &p, 0, &c, &count), TG_INVALID_ARGUMENT, -1);
    assert_error(tg_matmul_best(engine, NULL, 0, &c, &count), TG_INVALID_ARGUMENT, -2);
    assert_error(tg_matmul_best(engine, &p, TG_SEARCH_QUICK | TG_SEARCH_THOROUGH, &c, &count), TG_INVALID_ARGUMENT, -3);
    assert_error(tg_matmul_best(engine, &p, 0, NULL, &count), TG_INVALID_ARGUMENT, -4);
    assert_error(tg_matmul_best(engine, &p, 0, &c, &(int){0}), TG_INVALID_ARGUMENT, -5);
    assert_error(tg_matmul_choose(engine, &p, &c, 0, &count, &count), TG_INVALID_ARGUMENT, -4);
    assert_error(tg_matmul_improve(engine, &p, 0, 1 << 20, &c), TG_INVALID_ARGUMENT, -4);
    assert_error(tg_matmul_estimate(engine, &p, &c, NULL), TG_INVALID_ARGUMENT, -4);
    c.split_k = 1000;
    c.split_kind = TG_SPLIT_OUT_OF_PLACE;
    assert_error(tg_matmul_estimate(engine, &p, &c, &(tg_matmul_estimates){0}), TG_INVALID_ARGUMENT, -3);
    assert_contains(tg_last_error()->message, "more parts than k has steps");
}
END_TEST

Suite *matmul_suite(void)
{
    Suite *suite = suite_create("matmul");
    add_loop_test(suite, every_card_and_precision_gets_sound_answers, TARGET_COUNT);
    add_loop_test(suite, extreme_sizes_get_sound_answers, TARGET_COUNT);
    add_test(suite, cores_get_blocks_that_fit_their_caches);
    add_test(suite, predictions_are_near_measured_times);
    add_test(suite, wide_warpgroups_wait_for_a_scaled_c);
    add_loop_test(suite, k_is_split_only_where_tiles_are_too_few, TARGET_COUNT);
    add_test(suite, doubles_on_hopper_take_its_wide_instructions);
    add_test(suite, a_row_major_product_is_the_transposed_one);
    add_test(suite, times_follow_the_hardware_and_the_problem);
    add_test(suite, a_swizzle_saves_traffic_beyond_the_cache);
    add_loop_test(suite, flags_say_how_hard_to_search, TARGET_COUNT);
    add_test(suite, targets_keep_to_what_they_have);
    add_test(suite, changed_properties_bind_the_search);
    add_test(suite, registers_and_clusters_are_properties_too);
    add_test(suite, callbacks_overrule_the_model);
    add_test(suite, callbacks_neither_add_speed_nor_hide_kernels);
    add_test(suite, a_swizzler_is_followed_through_its_grid);
    add_test(suite, an_allow_list_is_ranked_without_those_that_cannot_run);
    add_loop_test(suite, improving_keeps_what_is_fixed_and_never_slows, TARGET_COUNT);
    add_test(suite, improving_completes_a_few_fields);
    add_test(suite, improving_builds_around_any_fixed_tile);
    add_test(suite, instructions_are_those_of_the_card);
    add_test(suite, threads_share_an_engine);
    add_test(suite, bad_problems_are_told_what_is_valid);
    add_test(suite, bad_arguments_are_refused_by_position);
    return suite;
}
