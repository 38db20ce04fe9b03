/* The matmul heuristics through tegula/heuristics.h, on cards that need not be here. */
#include "tests/heuristics/questions.h"
#include "tests/support/suite_parts.h"

#include <string.h>
#include <tegula/heuristics.h>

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
    add_backend_tests(suite);
    add_engine_tests(suite);
    return suite;
}
