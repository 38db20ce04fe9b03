/* The model's choices for machines that need not be here. */
#include "heuristics/model.h"
#include "heuristics/share.h"
#include "heuristics/streaming.h"
#include "tests/support/dense.h"

static const tg_hardware xeon = {
    .is_cpu = true, .multiprocessors = 16, .peak = {1.075e12, 2.15e12}, .memory_bandwidth = 128e9};

static machine with_h100s(int count)
{
    tg_hardware h100;
    assert_ok(tg_hardware_named("H100_SXM", &h100));
    return (machine){{describe_processor(&xeon, 16), describe_processor(&h100, count)},
                     .streams = 6,
                     .gpu_memory = (int64_t)70 << 30};
}

static int64_t best_tile(const machine *m, const problem *p)
{
    return best_cutting(m, p).tile;
}

static problem on_the_gpu(work_kind kind, int64_t n)
{
    return (problem){.work = {.kind = kind, .m = n, .n = n, .k = n}, .gpu_only = true, .resident = true};
}

START_TEST(every_stream_has_room_for_the_tiles_of_a_product)
{
    machine m = with_h100s(1);
    for (int round = 0; round < 400; round++) {
        const bool is_narrow = round % 2;
        const int64_t n = 1000 + random_below(70000), k = 1000 + random_below(is_narrow ? 30000 : 300000);
        const problem p = {.work = {is_narrow ? GEMM : HERK, is_narrow ? IN_HALF : IN_DOUBLE, false, n, n, k},
                           .repeats = !is_narrow};
        m.gpu_memory = (10 + random_below(70)) << 30;
        const double tile = (double)best_tile(&m, &p), side = fmin(tile, (double)n), depth = fmin(tile, (double)k);
        ck_assert(fits_on_gpu(&m, is_narrow ? 4 * side * (side + depth) : 8 * side * (side + 2 * depth)));
    }
}
END_TEST

START_TEST(a_split_gives_way_to_a_short_k)
{
    const machine m = with_h100s(0);
    problem p = {.work = {GEMM, IN_DOUBLE, false, 2000, 2000, 16}};
    const int64_t unsplit = best_tile(&m, &p);
    p.asked.split = 4;
    ck_assert_int_eq(best_tile(&m, &p), unsplit);
}
END_TEST

START_TEST(one_gpu_gets_one_tile_where_a_graph_gains_nothing)
{
    const machine m = with_h100s(1);
    const int64_t order_and_tile[][2] = {{4096, 4096},  {8192, 8192},  {9000, 9000},
                                         {10800, 4096}, {16384, 2048}, {32768, 2048}};
    for (int i = 0; i < COUNT(order_and_tile); i++) {
        const problem factorization = on_the_gpu(POTRF, order_and_tile[i][0]);
        ck_assert_int_eq(best_tile(&m, &factorization), order_and_tile[i][1]);
    }
    const problem product = on_the_gpu(GEMM, 16384);
    ck_assert_int_eq(best_tile(&m, &product), 16384);
    problem just_over_a_wave = on_the_gpu(GEMM, 3776);
    just_over_a_wave.work.m = 8768;
    just_over_a_wave.work.n = 192;
    ck_assert_int_eq(best_tile(&m, &just_over_a_wave), 8768);
}
END_TEST

/* Those that were measured to be fastest, or as fast. */
START_TEST(lu_gets_tiles_that_suit_its_panels)
{
    machine gpu = with_h100s(1), cores = with_h100s(0), ranks = cores;
    const int64_t order_and_tile[][2] = {{4096, 4096}, {8192, 2048}, {16384, 1024}, {32768, 2048}};
    for (int i = 0; i < COUNT(order_and_tile); i++) {
        const problem p = on_the_gpu(GETRF, order_and_tile[i][0]);
        ck_assert_int_eq(best_tile(&gpu, &p), order_and_tile[i][1]);
    }
    ranks.processors[ON_CORE] = describe_processor(&xeon, 1);
    ranks.grid = describe_grid(4, 4, false);
    const problem on_cores = {.work = {.kind = GETRF, .m = 8192, .n = 8192}};
    ck_assert(best_tile(&cores, &on_cores) >= 256 && best_tile(&cores, &on_cores) <= 384);
    ck_assert_int_le(best_tile(&cores, &(problem){.work = {.kind = GETRF, .m = 1024, .n = 1024}}), 192);
    ck_assert(best_tile(&ranks, &on_cores) >= 192 && best_tile(&ranks, &on_cores) <= 384);
}
END_TEST

START_TEST(every_processor_gets_work)
{
    const machine gpus = with_h100s(8), cores = with_h100s(0);
    const problem product = {.work = {.kind = GEMM, .m = 16384, .n = 16384, .k = 16384}};
    const int64_t across_gpus = 16384 / best_tile(&gpus, &product), across_cores = 16384 / best_tile(&cores, &product);
    ck_assert_int_ge(across_gpus * across_gpus, 8);
    ck_assert_int_ge(across_cores * across_cores, 16);
}
END_TEST

/* 16 cores took 6.3 ms in these tiles, 6.7 in 256 and 7.2 in 384. */
START_TEST(products_on_cores_get_finer_tiles)
{
    const machine cores = with_h100s(0);
    ck_assert_int_eq(best_tile(&cores, &(problem){.work = {GEMM, IN_DOUBLE, false, 2184, 1448, 296}}), 320);
}
END_TEST

static problem long_product(work_kind kind, int64_t n, int64_t k)
{
    return (problem){.work = {.kind = kind, .m = n, .n = n, .k = k}, .most_sums = k / n, .largest_tile = INT32_MAX / n};
}

static void assert_keeps_busy(const machine *m, const problem *p, int64_t processors)
{
    const cutting cut = best_cutting(m, p);
    const int64_t across = (p->work.m + cut.tile - 1) / cut.tile, steps = (p->work.k + cut.tile - 1) / cut.tile;
    ck_assert_int_ge(across * across * cut.split, processors);
    ck_assert_int_le(across * across * steps, 8 * processors * grid_ranks(m));
    ck_assert_int_ge(steps, cut.split * grid_ranks(m));
}

START_TEST(a_long_product_keeps_all_busy_with_few_tasks)
{
    for (work_kind kind = GEMM; kind <= HERK; kind++) {
        problem p = _i ? long_product(kind, 256, 1000000) : long_product(kind, 64, 1048576);
        machine m = with_h100s(0);
        assert_keeps_busy(&m, &p, 16);
        m.grid = describe_grid(4, 1, false);
        p.ranks_along_k = 4;
        p.factors_lie_together = true;
        assert_keeps_busy(&m, &p, 16);
        ck_assert_int_eq(best_cutting(&m, &p).split % 2, 1);
        p = long_product(kind, 256, 4000000);
        m = with_h100s(8);
        assert_keeps_busy(&m, &p, 8);
    }
}
END_TEST

START_TEST(one_gpu_splits_k_in_its_kernel)
{
    const machine m = with_h100s(1);
    for (work_kind kind = GEMM; kind <= HERK; kind++) {
        problem p = long_product(kind, 64, 1048576);
        p.gpu_only = p.resident = true;
        const cutting cut = best_cutting(&m, &p);
        ck_assert(cut.tile == 1048576 && cut.split == 1 && cut.fills_square == (kind == HERK));
    }
}
END_TEST

START_TEST(options_and_room_bound_the_split)
{
    const machine m = with_h100s(0);
    problem p = long_product(GEMM, 64, 1048576);
    p.most_sums = 3;
    ck_assert_int_eq(best_cutting(&m, &p).split, 3);
    p = long_product(GEMM, 300, 300);
    p.asked.split = 7;
    cutting cut = best_cutting(&m, &p);
    ck_assert(cut.split == 7 && 6 * cut.tile < 300);
    p.asked.tile = 100;
    cut = best_cutting(&m, &p);
    ck_assert(cut.tile == 100 && cut.split == 3);
}
END_TEST

START_TEST(faster_arithmetic_is_predicted_to_be_faster)
{
    const machine m = with_h100s(1);
    const arithmetic fastest_first[] = {IN_HALF, IN_TF32, IN_BFLOAT16_PARTS, IN_FLOAT};
    double previous = 0;
    for (int i = 0; i < COUNT(fastest_first); i++) {
        problem p = on_the_gpu(GEMM, 16384);
        p.work.arithmetic = fastest_first[i];
        const double time = call_time(&m, &p, best_cutting(&m, &p));
        ck_assert_double_gt(time, 1.5 * previous);
        previous = time;
    }
}
END_TEST

START_TEST(small_products_gain_nothing_from_emulation)
{
    const machine m = with_h100s(1);
    problem plain = on_the_gpu(GEMM, 1024), emulated = plain, lu = on_the_gpu(GETRF, 16384);
    plain.work.arithmetic = IN_FLOAT;
    emulated.work.arithmetic = lu.work.arithmetic = IN_BFLOAT16_PARTS;
    ck_assert(task_time(&m.processors[ON_GPU], emulated.work) == task_time(&m.processors[ON_GPU], plain.work));
    ck_assert_int_eq(best_tile(&m, &lu), 2048);
}
END_TEST

START_TEST(a_profile_replaces_the_guesses)
{
    tg_hardware card;
    assert_ok(tg_hardware_named("H100_SXM", &card));
    card.measured.rates.fp64 = 1e12;
    card.measured.bus_bandwidth = 2e9;
    card.measured.task_seconds = 1e-3;
    const machine guessed = with_h100s(1), measured = {{[ON_GPU] = describe_processor(&card, 1)}};
    const processor *gpu = &measured.processors[ON_GPU];
    ck_assert(gpu->rates[IN_DOUBLE] == 1e12 && gpu->task_latency == 1e-3);
    ck_assert(gpu->rates[IN_FLOAT] == guessed.processors[ON_GPU].rates[IN_FLOAT]);
    ck_assert(bus_time(&measured, 2e9, true) == 1 && bus_time(&measured, 2e9, false) == 1);
}
END_TEST

START_TEST(tiles_fit_a_limit_on_gpu_memory)
{
    machine m = with_h100s(1);
    m.gpu_memory = 512 << 20;
    const problem product = {.work = {.kind = GEMM, .m = 16384, .n = 16384, .k = 16384}};
    const int64_t tile = best_tile(&m, &product);
    ck_assert_int_le(m.streams * tile * tile * 3 * (int64_t)sizeof(double), m.gpu_memory);
    ck_assert_int_ge(tile, 512);
}
END_TEST

/* StarPU may keep 128 MiB of empty chunks, of which a machine's memory leaves out half, and each stream may hold one.
 */
START_TEST(large_tiles_leave_room_for_the_chunks_of_small_ones)
{
    machine m = with_h100s(1);
    for (int64_t mib = 8; mib < 100000; mib += 1 + mib / 8) {
        m.gpu_memory = mib << 20;
        const double task = largest_gpu_task(&m), in_chunks = task > 4 << 20 ? (64 + 32 * m.streams) << 20 : 0;
        ck_assert(fits_on_gpu(&m, task) && !fits_on_gpu(&m, task + 1));
        ck_assert_double_le(m.streams * task + in_chunks, (double)m.gpu_memory + 1);
    }
}
END_TEST

START_TEST(a_tiling_is_kept_unless_changing_it_pays)
{
    const machine m = with_h100s(1);
    problem p = on_the_gpu(POTRF, 32768);
    p.retiling_time = 0.05;
    p.current_tile = 2500;
    ck_assert_int_eq(best_tile(&m, &p), 2500);
    p.current_tile = 100;
    ck_assert_int_eq(best_tile(&m, &p), 2048);
}
END_TEST

START_TEST(no_tile_has_more_elements_than_starpu_can_count)
{
    const machine m = with_h100s(1);
    const problem product = on_the_gpu(GEMM, 70000);
    const int64_t tile = best_tile(&m, &product);
    ck_assert_int_le(tile * tile, UINT32_MAX);
}
END_TEST

/* StarPU takes a cost of 0 or NaN for a model that it has yet to calibrate. */
START_TEST(every_task_has_a_cost)
{
    const machine m = with_h100s(1);
    for (work_kind kind = ELEMENTWISE; kind <= ROW_MOVES; kind++)
        for (processor_kind where = ON_CORE; where <= ON_GPU; where++)
            ck_assert_double_gt(task_time(&m.processors[where], (work){.kind = kind}), 0);
}
END_TEST

START_TEST(a_grid_shares_out_a_large_matrix)
{
    for (int gpus = 0; gpus <= 1; gpus++) {
        machine m = with_h100s(gpus);
        m.grid = describe_grid(2, 4, false);
        const problem factorization = {.work = {.kind = POTRF, .m = 16384, .n = 16384}};
        ck_assert_int_le(best_tile(&m, &factorization), 16384 / 16);
    }
}
END_TEST

START_TEST(good_blocks_are_used_in_place_and_small_ones_regrouped)
{
    machine m = with_h100s(0);
    m.grid = describe_grid(2, 2, false);
    problem p = {.work = {.kind = POTRF, .m = 20000, .n = 20000}, .regrouping_time = redistribution_time(&m, 4e8)};
    p.block = 1000;
    ck_assert_int_eq(p.block % best_tile(&m, &p), 0);
    p.block = 8;
    ck_assert_int_ge(best_tile(&m, &p), 128);
}
END_TEST

START_TEST(qr_regroups_blocks_whose_sums_would_cost_more_than_their_products)
{
    machine m = with_h100s(0);
    m.processors[ON_CORE] = describe_processor(&xeon, 1);
    m.grid = describe_grid(4, 4, false);
    problem p = {.work = {.kind = GEQRF, .m = 8192, .n = 8192},
                 .block = 32,
                 .regrouping_time = redistribution_time(&m, 8192. * 8192 * 8 / 16)};
    ck_assert_int_ge(best_tile(&m, &p), 192);
    ck_assert_int_le(best_tile(&m, &p), 256);
    for (p.block = 96; p.block <= 128; p.block += 32)
        ck_assert_int_eq(best_tile(&m, &p), p.block);
}
END_TEST

START_TEST(ranks_take_different_cores)
{
    for (int ranks = 1; ranks <= 13; ranks++) {
        int next = 0;
        for (int index = 0; index < ranks; index++) {
            const range own = share_of_cores(13, (turn){index, ranks});
            ck_assert(own.first == next && own.count >= 13 / ranks);
            next += own.count;
        }
        ck_assert_int_eq(next, 13);
    }
    ck_assert_int_eq(share_of_cores(2, (turn){0, 3}).count, 0);
}
END_TEST

START_TEST(ranks_share_a_gpu_only_when_there_are_too_few)
{
    enum { GPUS = 4 };
    for (int ranks = 1; ranks <= 2 * GPUS + 1; ranks++) {
        int users[GPUS] = {0}, told[GPUS] = {0}, devices[MOST_SHARED_GPUS], sharers = 0;
        for (int index = 0; index < ranks; index++) {
            const int count = share_of_gpus(GPUS, (turn){index, ranks}, devices, &sharers);
            ck_assert(count > 0 && devices[0] == index % GPUS);
            for (int d = 0; d < count; d++) {
                users[devices[d]]++;
                told[devices[d]] = sharers;
            }
        }
        for (int device = 0; device < GPUS; device++)
            ck_assert(users[device] == told[device] && users[device] >= 1 &&
                      users[device] <= (ranks + GPUS - 1) / GPUS);
    }
}
END_TEST

Suite *heuristics_suite(void)
{
    Suite *suite = suite_create("heuristics");
    add_test(suite, every_stream_has_room_for_the_tiles_of_a_product);
    add_test(suite, a_split_gives_way_to_a_short_k);
    add_test(suite, one_gpu_gets_one_tile_where_a_graph_gains_nothing);
    add_test(suite, lu_gets_tiles_that_suit_its_panels);
    add_test(suite, every_processor_gets_work);
    add_test(suite, products_on_cores_get_finer_tiles);
    add_loop_test(suite, a_long_product_keeps_all_busy_with_few_tasks, 2);
    add_test(suite, one_gpu_splits_k_in_its_kernel);
    add_test(suite, options_and_room_bound_the_split);
    add_test(suite, faster_arithmetic_is_predicted_to_be_faster);
    add_test(suite, small_products_gain_nothing_from_emulation);
    add_test(suite, a_profile_replaces_the_guesses);
    add_test(suite, tiles_fit_a_limit_on_gpu_memory);
    add_test(suite, large_tiles_leave_room_for_the_chunks_of_small_ones);
    add_test(suite, a_tiling_is_kept_unless_changing_it_pays);
    add_test(suite, no_tile_has_more_elements_than_starpu_can_count);
    add_test(suite, every_task_has_a_cost);
    add_test(suite, a_grid_shares_out_a_large_matrix);
    add_test(suite, good_blocks_are_used_in_place_and_small_ones_regrouped);
    add_test(suite, qr_regroups_blocks_whose_sums_would_cost_more_than_their_products);
    add_test(suite, ranks_take_different_cores);
    add_test(suite, ranks_share_a_gpu_only_when_there_are_too_few);
    return suite;
}
