/* What binds the search for a kernel: backends, their callbacks, allow-lists and fixed fields. */
#include "tests/heuristics/questions.h"
#include "tests/support/suite_parts.h"

#include <string.h>
#include <tegula/heuristics.h>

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

void add_backend_tests(Suite *matmul)
{
    add_test(matmul, targets_keep_to_what_they_have);
    add_test(matmul, changed_properties_bind_the_search);
    add_test(matmul, registers_and_clusters_are_properties_too);
    add_test(matmul, callbacks_overrule_the_model);
    add_test(matmul, callbacks_neither_add_speed_nor_hide_kernels);
    add_test(matmul, a_swizzler_is_followed_through_its_grid);
    add_test(matmul, an_allow_list_is_ranked_without_those_that_cannot_run);
    add_loop_test(matmul, improving_keeps_what_is_fixed_and_never_slows, TARGET_COUNT);
    add_test(matmul, improving_completes_a_few_fields);
    add_test(matmul, improving_builds_around_any_fixed_tile);
    add_test(matmul, instructions_are_those_of_the_card);
}
