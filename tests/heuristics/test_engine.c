/* An engine under several threads, and with bad input. */
#include "tests/heuristics/questions.h"
#include "tests/support/suite_parts.h"

#include <pthread.h>
#include <tegula/heuristics.h>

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

void add_engine_tests(Suite *matmul)
{
    add_test(matmul, threads_share_an_engine);
    add_test(matmul, bad_problems_are_told_what_is_valid);
    add_test(matmul, bad_arguments_are_refused_by_position);
}
