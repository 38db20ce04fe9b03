/* The option stats. */
#include "tests/support/suite_parts.h"
#include "tests/trace/traced.h"

#include <stdlib.h>
#include <string.h>

enum { BUSY_MS, IDLE_MS, IDLE_PERCENT };

START_TEST(stats_count_tasks_and_bytes)
{
    USE_WORKERS_OR_SKIP(_i);
    assert_ok(tg_set(NULL, "stats", "1"));
    FILE *captured = capture_stderr();
    factor_identity(SMALL_ORDER, SMALL_TILE);
    ck_assert_str_eq(contents_of(captured), "");
    assert_ok(tg_finalize());
    assert_ok(tg_finalize());

    const char *stats = contents_of(captured);
    assert_contains(stats, "[tegula stats] 10 tasks in ");
    ck_assert_int_eq(occurrences(stats, "[tegula stats]"), 1);
    int on_gpu = 0;
    for (const char *const *codelet = STRINGS("potrf", "trsm", "herk", "gemm"); *codelet; codelet++) {
        int expected = 0;
        for (int t = 0; t < COUNT(cholesky); t++)
            expected += strcmp(cholesky[t].codelet, *codelet) == 0;
        const int there = (int)stats_number(stats, scratch_text("%s GPU 0", *codelet), TASKS);
        ck_assert_double_eq(there + stats_number(stats, scratch_text("%s CPU", *codelet), TASKS), expected);
        on_gpu += there;
    }
    ck_assert_int_eq(on_gpu, tg_count(context, TG_TASKS_ON_GPU));
    for (const char *const *road = STRINGS("host to GPU", "GPU to host"); *road; road++) {
        assert_contains(stats, *road);
        const double tiles = stats_number(stats, *road, 0) / TILE_BYTES;
        ck_assert_msg(_i == CORES_ONLY  ? tiles == 0
                      : _i == GPUS_ONLY ? tiles >= 6
                                        : (tiles > 0 || on_gpu == 0),
                      "%g tiles went from %s", tiles, *road);
    }
}
END_TEST

/* The tolerances are those of the printed digits. */
START_TEST(stats_give_rates_and_idle_time)
{
    enum { N = 256 };
    use_workers(CORES_ONLY);
    assert_ok(tg_set(NULL, "stats", "on"));
    assert_ok(tg_set(NULL, "cores", "1"));
    FILE *captured = capture_stderr();
    use_tile(N);
    const tg_matrix A = new_identity(N), C = new_identity(N);
    double submitted_ms = 0;
    for (int round = 0; round < 2; round++) {
        ck_assert_int_eq(workers_of(0), 1);
        const double start = seconds_now();
        assert_ok(round ? tg_copy(context, A, C) : tg_gemm(context, 1, A, A, 1, C));
        assert_ok(tg_wait(context));
        submitted_ms += 1e3 * (seconds_now() - start);
        nap(NULL);
    }
    assert_ok(tg_finalize());

    const char *stats = contents_of(captured);
    const double gemm_us = stats_number(stats, "gemm CPU", EACH_US), copy_us = stats_number(stats, "copy CPU", EACH_US);
    const double flop_rate = 2e-3 * N * N * N / gemm_us, byte_rate = 2e-3 * N * N * sizeof(double) / copy_us;
    ck_assert_double_eq_tol(stats_number(stats, "gemm CPU", RATE), flop_rate, 0.06 + flop_rate * 0.06 / gemm_us);
    ck_assert_double_eq_tol(stats_number(stats, "copy CPU", RATE), byte_rate, 0.06 + byte_rate * 0.06 / copy_us);
    ck_assert(occurrences(stats, " GFlop/s\n") == 1 && occurrences(stats, " GB/s\n") == 1);

    assert_contains(stats, "2 tasks in ");
    const double pending_ms = strtod(strstr(stats, " in ") + strlen(" in "), NULL);
    const double busy_ms = stats_number(stats, "core 0", BUSY_MS), idle_ms = stats_number(stats, "core 0", IDLE_MS);
    ck_assert_double_le(pending_ms, submitted_ms + 1e-3);
    ck_assert_double_eq_tol(busy_ms, 1e-3 * (gemm_us + copy_us), 1e-3);
    ck_assert_double_eq_tol(busy_ms + idle_ms, pending_ms, 2e-3);
    ck_assert_double_eq_tol(stats_number(stats, "core 0", IDLE_PERCENT), 100 * idle_ms / pending_ms,
                            0.06 + 0.1 / pending_ms);
}
END_TEST

void add_stats_tests(Suite *trace)
{
    add_loop_test(trace, stats_count_tasks_and_bytes, WORKER_KINDS);
    add_test(trace, stats_give_rates_and_idle_time);
}
