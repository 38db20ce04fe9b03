/* Starting and stopping the workers, on CPU cores. */
#include "tests/pipelines/pipeline.h"
#include "tests/support/problems.h"

#include <pthread.h>
#include <starpu.h>
#include <string.h>

START_TEST(every_scheduler_on_offer_is_right)
{
    assert_every_scheduler_works(NULL);
}
END_TEST

START_TEST(host_is_the_only_device)
{
    const tg_device_info *device = NULL;
    assert_ok(tg_device(0, &device));
    ck_assert(*device->name && !device->is_gpu && device->workers >= 1 && device->memory > 0);
    assert_ok(tg_device(1, &device));
    ck_assert_ptr_null(device);
}
END_TEST

START_TEST(starpus_own_variables_are_honoured)
{
    CONTINUE_IN_FRESH_PROCESS(STRINGS("STARPU_NCPU=1", "STARPU_NCUDA=0", "STARPU_SCHED=lws", "TEGULA_CORES",
                                      "TEGULA_GPUS", "TEGULA_SCHEDULER"));
    assert_solver_works();
    const tg_device_info *host = NULL;
    assert_ok(tg_device(0, &host));
    ck_assert_int_eq(host->workers, 1);
    ck_assert(!machine_has_gpu());
    ck_assert_str_eq(starpu_sched_get_sched_policy()->policy_name, "lws");
}
END_TEST

START_TEST(our_options_override_starpus_variables)
{
    CONTINUE_IN_FRESH_PROCESS(STRINGS("STARPU_NCPU=2", "STARPU_SCHED=pheft", "TEGULA_CORES=1", "TEGULA_GPUS=0"));
    assert_ok(tg_set(NULL, "scheduler", "prio"));
    assert_solver_works();
    ck_assert_uint_eq(starpu_cpu_worker_get_count(), 1);
    ck_assert_str_eq(starpu_sched_get_sched_policy()->policy_name, "prio");
}
END_TEST

START_TEST(finalize_may_be_repeated_and_matrices_freed_after_it)
{
    view A = new_in(CREATED_MEMORY, TG_DOUBLE, 9, 9), B = new_padded(TG_DOUBLE, 9, 9, HOST_MEMORY, 0, 9);
    assert_ok(tg_laset(context, 3, 3, use(A)));
    assert_ok(tg_copy(context, A.handle, use(B)));
    assert_ok(tg_finalize());
    assert_ok(tg_finalize());
    ck_assert(tg_ready(B.handle));
    assert_ok(tg_free(&A.of->handle));
    assert_equal(result_of(B), constant(9, 9, 3));
    assert_ok(tg_wait(context));
}
END_TEST

static void *factor_on_this_thread(void *arg)
{
    linear_system *system = arg;
    bool failed = tg_potrf(NULL, system->A.handle) || tg_potrs(NULL, system->A.handle, system->B.handle);
    return failed ? arg : NULL;
}

START_TEST(threads_may_race_to_start_the_workers)
{
    enum { THREADS = 4 };
    linear_system *systems = scratch(THREADS * sizeof *systems);
    pthread_t threads[THREADS];
    for (int t = 0; t < THREADS; t++) {
        systems[t] = new_system(HOST_MEMORY, 40);
        use(systems[t].A);
        use(systems[t].B);
    }
    assert_ok(tg_finalize());
    for (int t = 0; t < THREADS; t++)
        ck_assert_int_eq(pthread_create(&threads[t], NULL, factor_on_this_thread, &systems[t]), 0);
    void *failures[THREADS];
    for (int t = 0; t < THREADS; t++)
        pthread_join(threads[t], &failures[t]);
    for (int t = 0; t < THREADS; t++) {
        ck_assert_ptr_null(failures[t]);
        assert_solution(TG_DOUBLE, systems[t].a, result_of(systems[t].B), systems[t].b);
    }
}
END_TEST

static void fill_with_whether_in_task(const tg_tile *tile, const void *unused)
{
    (void)unused;
    *(double *)tile->data = !tg_is_callable();
}

START_TEST(a_thread_can_tell_that_it_runs_a_task)
{
    const view A = new_in(HOST_MEMORY, TG_DOUBLE, 1, 1);
    assert_ok(tg_generate(context, &(tg_generator){.cpu = fill_with_whether_in_task}, use(A)));
    assert_equal(result_of(A), constant(1, 1, 1));
    ck_assert(tg_is_callable());
    stop_workers();
    ck_assert(tg_is_callable());
}
END_TEST

Suite *workers_suite(void)
{
    Suite *suite = suite_create("workers");
    add_test(suite, host_is_the_only_device);
    add_test(suite, every_scheduler_on_offer_is_right);
    add_test(suite, starpus_own_variables_are_honoured);
    add_test(suite, our_options_override_starpus_variables);
    add_test(suite, finalize_may_be_repeated_and_matrices_freed_after_it);
    add_test(suite, threads_may_race_to_start_the_workers);
    add_test(suite, a_thread_can_tell_that_it_runs_a_task);
    return suite;
}
