/* tg_progress */
#include "tests/support/files.h"
#include "tests/support/problems.h"

#include <pthread.h>

enum { TILE = 32, TILES = 12, N = TILE * TILES };

/* Static, because tasks and threads may outlive a test that fails. */
static _Atomic int arrivals, tickets;

static tg_matrix new_identity(tg_context *ctx, int64_t n)
{
    tg_matrix *A = scratch_matrix();
    assert_ok(tg_set(ctx, "tile", scratch_text("%d", TILE)));
    assert_ok(tg_create(ctx, A, TG_DOUBLE, n, n));
    assert_ok(tg_laset(ctx, 0, 1, *A));
    assert_ok(tg_wait(ctx));
    return *A;
}

START_TEST(it_is_1_without_work)
{
    ck_assert(tg_progress(context) == 1 && tg_progress(NULL) == 1);
    assert_status(tg_potrf(context, (tg_matrix){0}), TG_INVALID_ARGUMENT);
    ck_assert_double_eq(tg_progress(context), 1);
    failing_at(context, 7);
    assert_status(tg_wait(context), TG_NOT_POSITIVE_DEFINITE);
    ck_assert_double_eq(tg_progress(context), 1);
    assert_solver_works();
    assert_ok(tg_wait(context));
    ck_assert_double_eq(tg_progress(context), 1);
}
END_TEST

static void wait_for_ticket(const tg_tile *tile, const void *unused)
{
    (void)unused;
    (void)reaches(&tickets, ++arrivals);
    FOR_EACH_ELEMENT (*tile, i, j)
        ((double *)tile->data)[i + j * tile->ld] = tile->row + i == tile->col + j;
}

static double progress_beyond(double before)
{
    const double deadline = seconds_now() + 15;
    while (tg_progress(context) == before && seconds_now() < deadline)
        sleep_seconds(1e-4);
    return tg_progress(context);
}

START_TEST(it_grows_with_each_task_and_starts_again_after_a_rest)
{
    const tg_matrix A = new_identity(context, 2 * (int64_t)TILE), B = new_identity(context, A.rows);
    for (int round = 0; round < 2; round++) {
        arrivals = tickets = 0;
        assert_ok(tg_generate(context, &(tg_generator){.cpu = wait_for_ticket}, A));
        ck_assert(tg_progress(context) == 0 && tg_progress(scratch_context()) == 1);
        for (int done = 1; done < 4; done++) {
            const double before = tg_progress(context);
            tickets++;
            ck_assert_double_eq(progress_beyond(before), done / 4.0);
        }
        describe("more work does not set it back");
        assert_ok(tg_gemm(context, 1, A, A, 1, B));
        ck_assert(tg_progress(context) >= 0.75 && tg_progress(context) < 1);
        tickets++;
        assert_ok(tg_wait(context));
        ck_assert_double_eq(tg_progress(context), 1);
    }
}
END_TEST

enum { MOST_SAMPLES = 10000 };

static struct {
    struct {
        double share;
        int64_t tasks_before, tasks_after;
    } samples[MOST_SAMPLES];
    int count;
    _Atomic bool must_stop;
} seen_by_thread;

static void *take_samples(void *ctx)
{
    for (int s = 0; s < MOST_SAMPLES && !seen_by_thread.must_stop; seen_by_thread.count = ++s) {
        seen_by_thread.samples[s].tasks_before = tg_count(ctx, TG_TASKS_ON_CPU);
        seen_by_thread.samples[s].share = tg_progress(ctx);
        seen_by_thread.samples[s].tasks_after = tg_count(ctx, TG_TASKS_ON_CPU);
        sleep_seconds(1e-4);
    }
    return NULL;
}

typedef enum { GEMM, TRSM, POTRF, POTRS, GETRF, GETRS, COPY, ROUTINE_COUNT } routine;

static tg_status call(tg_context *ctx, routine which, tg_matrix A, tg_matrix pivots, tg_matrix B)
{
    switch (which) {
    case GEMM:
        return tg_gemm(ctx, 1, A, A, 0, B);
    case TRSM:
        return tg_trsm(ctx, TG_RIGHT, 1, tg_lower(A), B);
    case POTRF:
        return tg_potrf(ctx, tg_lower(A));
    case POTRS:
        return tg_potrs(ctx, tg_lower(A), B);
    case GETRF:
        return tg_getrf(ctx, A, pivots);
    case GETRS:
        return tg_getrs(ctx, TG_PLAIN, A, pivots, B);
    default:
        return tg_copy(ctx, A, B);
    }
}

/* Returns how many samples fell into the middle of the call. Its tasks are of about one size, so their count is a
 * rough measure too. */
static int sample_call(routine which, tg_matrix A, tg_matrix pivots, tg_matrix B)
{
    const double roughly = 0.2;
    tg_context *ctx = scratch_context();
    assert_ok(tg_set(ctx, "tile", scratch_text("%d", TILE)));
    pthread_t thread;
    seen_by_thread.must_stop = false;
    seen_by_thread.count = 0;
    ck_assert_int_eq(pthread_create(&thread, NULL, take_samples, ctx), 0);
    const bool ran = call(ctx, which, A, pivots, B) == TG_OK && tg_wait(ctx) == TG_OK;
    seen_by_thread.must_stop = true;
    pthread_join(thread, NULL);
    ck_assert(ran);

    const double tasks = (double)tg_count(ctx, TG_TASKS_ON_CPU);
    double highest = 0;
    int in_the_middle = 0;
    for (int s = 0; s < seen_by_thread.count; s++) {
        const double share = seen_by_thread.samples[s].share;
        const double least = (double)seen_by_thread.samples[s].tasks_before / tasks;
        const double most = (double)seen_by_thread.samples[s].tasks_after / tasks;
        if (least == 0)
            continue;
        if (share < highest || share < least - roughly || share > most + roughly || (share == 1 && most < 1))
            ck_abort_msg("it is %g after %g, with %g of the tasks done", share, highest, most);
        highest = share;
        in_the_middle += least > 0.35 && most < 0.65;
    }
    return in_the_middle;
}

/* With so narrow a window, a call runs while it is submitted, as one of a million tasks does with the usual. */
START_TEST(it_is_right_while_a_call_is_submitted)
{
    stop_workers();
    set_variable("STARPU_LIMIT_MAX_SUBMITTED_TASKS", "20");
    const tg_matrix A = new_identity(context, N), B = new_identity(context, N);
    tg_matrix *pivots = scratch_matrix();
    assert_ok(tg_create(context, pivots, TG_INT32, N, 1));
    assert_ok(tg_getrf(context, A, *pivots));
    assert_ok(tg_wait(context));
    for (routine which = 0; which < ROUTINE_COUNT; which++) {
        describe("routine %d", which);
        while (sample_call(which, A, *pivots, B) == 0)
            continue;
    }
}
END_TEST

Suite *progress_suite(void)
{
    Suite *suite = suite_create("progress");
    add_test(suite, it_is_1_without_work);
    add_test(suite, it_grows_with_each_task_and_starts_again_after_a_rest);
    add_test(suite, it_is_right_while_a_call_is_submitted);
    return suite;
}
