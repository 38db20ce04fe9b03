/* Errors of MPI and of NCCL reach every rank, or end the job. */
#include "endings.h"
#include "injection.h"
#include "promises.h"
#include "shortage.h"
#include "steps.h"
#include "tests/support/problems.h"
#include "tests/support/spread.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { ORDER = 6, TILE = 3 };

/* Returns whether a call has failed on any rank. */
static bool stop_injecting_everywhere(void)
{
    return sum_over_ranks(stop_injecting() != NULL) > 0;
}

/* The ranks exchange more when one refuses, when they differ and when a task fails. */
static void fail_in_steps(tg_grid *grid)
{
    tg_matrix A = {0};
    double minus_one = -1;
    const tg_status refused = tg_create(context, &A, TG_DOUBLE, 1, is_last() ? -1 : 1);
    step(refused == TG_INVALID_ARGUMENT ? TG_OK : refused);
    const tg_status different = tg_create(context, &A, TG_DOUBLE, 1, is_last() ? 2 : 1);
    step(different == TG_INVALID_ARGUMENT ? TG_OK : different);
    if (step(tg_wrap_replicated(context, &A, grid, TG_DOUBLE, 1, 1, &minus_one, 1)) &&
        step(tg_potrf(context, tg_lower(A)))) {
        const tg_status failed = tg_sync(A);
        step(failed == TG_NOT_POSITIVE_DEFINITE ? TG_OK : failed);
    }
    step(tg_free(&A));
}

static void assert_reported(bool has_failed)
{
    assert_status(take_first_failure(), has_failed ? TG_COMMUNICATION_ERROR : TG_OK);
    if (has_failed)
        assert_contains(message_of_first_failure(), "MPI has returned an error");
}

/* An error in waiting for an agreement that still comes about is too late for its own call. */
static void make_one_more_call(void)
{
    solve_in_steps(TG_CHOLESKY, TG_DOUBLE, 1, 1);
}

START_TEST(each_call_of_mpi_may_fail_in_the_use_of_a_grid)
{
    const int failing_rank = _i ? rank_count - 1 : 0;
    use_tile(TILE);
    bool has_failed = true;
    for (int spared = 0; has_failed; spared++) {
        describe("call %d", spared);
        if (own_rank == failing_rank)
            inject((injection){OF_MPI, .spared = spared});
        fail_in_steps(test_grid);
        solve_in_steps(_i ? TG_SVD : TG_LU, TG_DOUBLE, ORDER, 1);
        has_failed = stop_injecting_everywhere();
        ck_assert(has_failed || spared > 0);
        make_one_more_call();
        assert_reported(has_failed);
    }
}
END_TEST

/* Each round keeps its grid, so that the next needs communicators of its own. */
START_TEST(each_call_of_mpi_may_fail_in_making_a_grid)
{
    bool has_failed = true;
    for (int spared = 0; has_failed; spared++) {
        describe("call %d", spared);
        tg_grid *grid = NULL;
        if (is_last())
            inject((injection){OF_MPI, .spared = spared});
        const bool is_made = step(tg_grid_create(context, &grid, MPI_COMM_WORLD, 0, 0, TG_ROW_ORDER));
        has_failed = stop_injecting_everywhere();
        ck_assert((has_failed || spared > 0) && is_made == (grid != NULL));
        make_one_more_call();
        assert_reported(has_failed);
        assert_ok(tg_grid_free(&grid));
        assert_ok(tg_set_grid(context, scratch_grid(MPI_COMM_WORLD, 0, 0)));
    }
}
END_TEST

Suite *mpi_errors_suite(void)
{
    Suite *suite = suite_create("mpi_errors");
    add_loop_test(suite, each_call_of_mpi_may_fail_in_the_use_of_a_grid, 2);
    add_test(suite, each_call_of_mpi_may_fail_in_making_a_grid);
    return suite;
}

/* ---- NCCL. Its communicator does not outlive an error, so each round has a new grid. ---- */

static void solve_on_gpus(void)
{
    use_tile(64);
    solve_in_steps(TG_CHOLESKY, TG_DOUBLE, 200, 70);
}

/* Before the ranks' GPUs are connected, the partner waits on the host. After that, its kernel does. */
static bool survive_nccl_error(injection error, bool is_connected)
{
    tg_grid *grid = NULL;
    if (own_rank == 0 && !is_connected)
        inject(error);
    const bool is_made = step(tg_grid_create(context, &grid, MPI_COMM_WORLD, 0, 0, TG_ROW_ORDER));
    assert_ok(tg_set_grid(context, grid));
    if (is_connected)
        solve_on_gpus();
    if (own_rank == 0 && is_connected)
        inject(error);
    if (is_made)
        solve_on_gpus();
    const bool has_failed = stop_injecting_everywhere();
    assert_status(take_first_failure(), !has_failed ? TG_OK : is_made ? TG_COMMUNICATION_ERROR : TG_UNSUPPORTED);
    assert_ok(tg_grid_free(&grid));
    return has_failed;
}

START_TEST(each_call_of_nccl_may_fail)
{
    forget_sites();
    int round = 0;
    do
        describe("round %d", round++);
    while (survive_nccl_error((injection){OF_NCCL, .is_new_site = true}, false));
    ck_assert_int_gt(round, 4);
}
END_TEST

START_TEST(a_kernel_whose_partner_has_failed_ends)
{
    ck_assert(survive_nccl_error((injection){.families = OF_NCCL}, true));
}
END_TEST

START_TEST(mpi_may_fail_where_the_ranks_meet_for_nccl)
{
    static const char *const functions[] = {"MPI_Irecv", "MPI_Isend"};
    if (is_last())
        inject((injection){.only = functions[_i]});
    solve_on_gpus();
    assert_reported(stop_injecting_everywhere());
    solve_on_gpus();
    assert_reported(false);
}
END_TEST

Suite *nccl_errors_suite(void)
{
    Suite *suite = suite_create("nccl_errors");
    add_loop_test(suite, mpi_may_fail_where_the_ranks_meet_for_nccl, 2);
    add_test(suite, each_call_of_nccl_may_fail);
    add_test(suite, a_kernel_whose_partner_has_failed_ends);
    return suite;
}

/* ---- Jobs that must end ---- */

enum { JOB_RANKS = 2, VICTIM = 1 };

static void work_for_ever(void)
{
    use_tile(TILE);
    for (;;)
        solve_in_steps(TG_LU, TG_DOUBLE, (int64_t)4 * TILE, 1);
}

static void assert_each_ends_the_job(const injection errors[], int count, const char *message)
{
    for (int i = 0; i < count && !is_fresh_process; i++) {
        describe("%s", errors[i].only);
        const program_result result = run_case(i, JOB_RANKS, "TEGULA_GPUS=0");
        assert_died(result);
        assert_contains(result.err, message);
    }
    if (!is_fresh_process)
        return;
    expect_to_die();
    join_job();
    injection error = errors[case_number()];
    error.is_announced = true;
    if (own_rank == VICTIM)
        inject(error);
    work_for_ever();
}

START_TEST(an_error_within_starpu_mpi_ends_the_job)
{
    static const injection errors[] = {{.only = "MPI_Irecv", .is_for_starpu = true},
                                       {.only = "MPI_Isend", .is_for_starpu = true},
                                       {.only = "MPI_Issend", .is_for_starpu = true},
                                       {.only = "MPI_Send", .is_for_starpu = true},
                                       {.only = "MPI_Test", .is_for_starpu = true, .spared = 20}};
    assert_each_ends_the_job(errors, COUNT(errors), "");
}
END_TEST

START_TEST(an_error_that_cannot_be_told_ends_the_job)
{
    static const injection errors[] = {{.only = "MPI_Iallreduce", .lasts = true},
                                       {.only = "MPI_Test", .loses_request = true}};
    assert_each_ends_the_job(errors, COUNT(errors), "process 1 cannot keep in step with its grid");
}
END_TEST

static void assert_job_gives_up(const char *reason)
{
    if (!getenv("TEGULA_TEST_PATIENT"))
        SKIP("it takes half a minute; set TEGULA_TEST_PATIENT");
    const program_result result = run_case(0, JOB_RANKS, "TEGULA_GPUS=0");
    assert_died(result);
    assert_contains(result.err, reason);
}

START_TEST(a_second_attempt_that_nobody_answers_ends_the_job)
{
    if (!is_fresh_process) {
        assert_job_gives_up("the other ranks have not answered");
        return;
    }
    join_job();
    if (own_rank != VICTIM)
        pause();
    inject((injection){.only = "MPI_Iallreduce", .is_announced = true});
    work_for_ever();
}
END_TEST

START_TEST(a_rank_whose_memory_never_comes_back_ends_the_job)
{
    if (!is_fresh_process) {
        assert_job_gives_up("ends the job: tg_potrf: the host is out of memory");
        return;
    }
    expect_to_die();
    join_job();
    tg_matrix A = {0};
    assert_ok(tg_create(context, &A, TG_DOUBLE, 20, 20));
    printf(ANNOUNCEMENT);
    if (own_rank == VICTIM)
        fail_allocations_here();
    (void)tg_potrf(context, tg_lower(A));
    (void)tg_wait(context);
}
END_TEST

typedef enum { KILLED, KILLED_IN_A_TASK, EXITS, EXITS_IN_A_TASK, DEATH_COUNT } death;

static void die(void)
{
    printf(ANNOUNCEMENT);
    if (case_number() >= EXITS)
        exit(3);
    (void)raise(SIGKILL);
}

static void die_in_task(const tg_tile *tile, const void *unused)
{
    (void)tile, (void)unused;
    if (own_rank == VICTIM)
        die();
}

START_TEST(a_rank_that_dies_ends_the_job)
{
    for (death how = 0; how < DEATH_COUNT && !is_fresh_process; how++) {
        describe("death %d", how);
        assert_died(run_case((int)how, JOB_RANKS, "TEGULA_GPUS=0"));
    }
    if (!is_fresh_process)
        return;
    expect_to_die();
    join_job();
    use_tile(10);
    tg_matrix A = {0};
    assert_ok(tg_create(context, &A, TG_DOUBLE, 200, 200));
    assert_ok(tg_laset(context, 1, 200, A));
    assert_ok(tg_potrf(context, tg_lower(A)));
    if (case_number() == KILLED_IN_A_TASK || case_number() == EXITS_IN_A_TASK)
        (void)tg_generate(context, &(tg_generator){.cpu = die_in_task}, A);
    else if (own_rank == VICTIM)
        die();
    /* Once another thread exits, this one's calls are refused. */
    if (own_rank == VICTIM) {
        (void)tg_wait(context);
        pause();
    }
    work_for_ever();
}
END_TEST

Suite *job_endings_suite(void)
{
    Suite *suite = suite_create("job_endings");
    add_test(suite, an_error_within_starpu_mpi_ends_the_job);
    add_test(suite, an_error_that_cannot_be_told_ends_the_job);
    add_test(suite, a_second_attempt_that_nobody_answers_ends_the_job);
    add_test(suite, a_rank_whose_memory_never_comes_back_ends_the_job);
    add_test(suite, a_rank_that_dies_ends_the_job);
    return suite;
}
