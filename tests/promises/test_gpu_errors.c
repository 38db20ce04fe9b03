/* An error that CUDA or its libraries return fails the call, on every rank, and the next call works. */
#include "endings.h"
#include "injection.h"
#include "promises.h"
#include "steps.h"
#include "tests/support/files.h"
#include "tests/support/problems.h"
#include "tests/support/spread.h"

#include <string.h>

enum { OF_GPU = OF_CUDA | OF_CUBLAS | OF_CUSOLVER, ORDER = 150, TILE = 64, MANY_SIDES = 70 };

/* On a grid, MPI carries the tiles, since NCCL does not outlive an error. */
static void use_gpu_alone(void)
{
    use_tile(TILE);
#ifdef HAVE_MPI
    if (this_launch) {
        assert_ok(tg_set(context, "nccl", "off"));
        assert_ok(tg_set_grid(context, scratch_grid(MPI_COMM_WORLD, 0, 0)));
        return;
    }
#endif
    stop_workers();
    assert_ok(tg_set(NULL, "cores", "0"));
    assert_ok(tg_set(NULL, "streams", "1"));
}

static void start_workers_in_a_step(void)
{
    const tg_device_info *device = NULL;
    step(tg_device(0, &device));
}

/* Another kernel does the work then, and its result is checked. */
static bool has_way_round(const char *function)
{
    return strstr(function, "Heuristic") || strstr(function, "Preference") || strstr(function, "FromPool");
}

/* Returns whether a call had failed. */
static bool assert_reported(void)
{
    const char *failed = stop_injecting();
    const bool has_failed = sum_over_ranks(failed != NULL), may_pass = sum_over_ranks(failed && has_way_round(failed));
    const tg_status status = take_first_failure();
    if (!may_pass || (status != TG_OK && status != TG_OUT_OF_MEMORY))
        assert_status(status, has_failed ? TG_DEVICE_ERROR : TG_OK);
    return has_failed;
}

START_TEST(each_call_in_a_task_may_fail)
{
    static const struct {
        tg_method method;
        tg_type type;
        int64_t order, sides;
    } problems[] = {{TG_CHOLESKY, TG_DOUBLE, ORDER, MANY_SIDES}, {TG_CHOLESKY, TG_FLOAT, ORDER, 1},
                    {TG_LU, TG_DOUBLE, ORDER, MANY_SIDES},       {TG_QR, TG_DOUBLE, ORDER, 1},
                    {TG_EIGEN, TG_DOUBLE, TILE / 2, 1},          {TG_SVD, TG_DOUBLE, TILE + 1, 1}};
    SKIP_WITHOUT_GPU();
    use_gpu_alone();
    start_workers_in_a_step();
    forget_sites();
    int failures = 0;
    for (int p = 0; p < COUNT(problems); p++) {
        for (bool has_failed = true; has_failed; failures += has_failed) {
            describe("problem %d, after %d failures", p, failures);
            if (own_rank == 0)
                inject((injection){OF_GPU, .is_new_site = true});
            solve_in_steps(problems[p].method, problems[p].type, problems[p].order, problems[p].sides);
            has_failed = assert_reported();
        }
    }
    ck_assert_int_gt(failures, 20);
}
END_TEST

START_TEST(memory_that_cuda_cannot_locate_is_refused)
{
    SKIP_WITHOUT_GPU();
    use_gpu_alone();
    double value = 0;
    tg_matrix *A = scratch_matrix();
    if (own_rank == 0)
        inject((injection){.only = "cudaPointerGetAttributes"});
#ifdef HAVE_MPI
    if (this_launch)
        step(tg_wrap_replicated(context, A, test_grid, TG_DOUBLE, 1, 1, &value, 1));
#endif
    if (!this_launch)
        step(tg_wrap(context, A, TG_DOUBLE, 1, 1, &value, 1));
    ck_assert(assert_reported());
}
END_TEST

START_TEST(the_workers_start_again_after_an_error)
{
    static const char *const functions[] = {"cudaDeviceGetAttribute",   "cudaStreamCreateWithPriority",
                                            "cudaEventCreateWithFlags", "cudaHostAlloc",
                                            "cudaMallocFromPoolAsync",  "cublasCreate_v2",
                                            "cublasSetMathMode",        "cusolverDnCreate",
                                            "cudaFuncSetAttribute"};
    SKIP_WITHOUT_GPU();
    use_gpu_alone();
    for (int i = 0; i < COUNT(functions); i++) {
        describe("%s", functions[i]);
        assert_ok(tg_finalize());
        inject((injection){.only = functions[i]});
        start_workers_in_a_step();
        ck_assert(assert_reported());
    }
    solve_in_steps(TG_LU, TG_DOUBLE, ORDER, 1);
    ck_assert(!assert_reported());
}
END_TEST

#ifdef HAVE_CUDA
static void keep_stream_busy(void *unused)
{
    (void)unused;
    sleep_seconds(0.2);
}

START_TEST(work_behind_a_stream_that_cannot_be_watched_fails)
{
    SKIP_WITHOUT_GPU();
    use_gpu_alone();
    start_workers_in_a_step();
    inject((injection){.only = "cudaEventQuery"});
    assert_cuda(cudaLaunchHostFunc(NULL, keep_stream_busy, NULL));
    assert_ok(tg_after_stream(context, NULL));
    solve_in_steps(TG_CHOLESKY, TG_DOUBLE, TILE, 1);
    ck_assert(assert_reported());
    assert_ok(tg_finalize());
    solve_in_steps(TG_CHOLESKY, TG_DOUBLE, TILE, 1);
    ck_assert(!assert_reported());
}
END_TEST

/* The tile is three pieces, each of which crosses the bus to the GPU and back. */
START_TEST(a_tile_whose_relay_fails_goes_another_way)
{
    enum { SIDE = 800, CROSSINGS = 6 };
    SKIP_WITHOUT_GPU();
    use_gpu_alone();
    use_tile(SIDE);
    for (int spared = 0; spared <= CROSSINGS; spared++) {
        describe("after %d crossings", spared);
        const view A = new_in(HOST_MEMORY, TG_DOUBLE, SIDE, SIDE);
        const dense doubled = scaled(2, fill_randomly(A));
        inject((injection){.only = "cudaMemcpy2DAsync", .spared = spared});
        assert_ok(tg_add(context, 1, use(A), 1, use(A)));
        assert_equal(result_of(A), doubled);
        ck_assert_int_eq(stop_injecting() != NULL, spared < CROSSINGS);
    }
}
END_TEST
#endif

START_TEST(an_error_within_starpu_ends_the_process)
{
    static const char *const functions[] = {"cudaEventQuery", "cudaEventRecord"};
    SKIP_WITHOUT_GPU();
    for (int i = 0; i < COUNT(functions) && !is_fresh_process; i++) {
        describe("%s", functions[i]);
        assert_died(run_case(i, 0, NULL));
    }
    if (!is_fresh_process)
        return;
    expect_to_die();
    use_gpu_alone();
    start_workers_in_a_step();
    inject((injection){.only = functions[case_number()], .is_for_starpu = true, .lasts = true, .is_announced = true});
    solve_in_steps(TG_CHOLESKY, TG_DOUBLE, ORDER, 1);
    ck_abort_msg("StarPU has gone on");
}
END_TEST

Suite *gpu_errors_suite(void)
{
    Suite *suite = suite_create("gpu_errors");
    add_test(suite, each_call_in_a_task_may_fail);
    add_test(suite, memory_that_cuda_cannot_locate_is_refused);
    if (this_launch)
        return suite;
    add_test(suite, the_workers_start_again_after_an_error);
#ifdef HAVE_CUDA
    add_test(suite, work_behind_a_stream_that_cannot_be_watched_fails);
    add_test(suite, a_tile_whose_relay_fails_goes_another_way);
#endif
    add_test(suite, an_error_within_starpu_ends_the_process);
    return suite;
}
