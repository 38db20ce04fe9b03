/* TEGULA_TEST_SEEDS sets how many pipelines each test runs, and TEGULA_TEST_FIRST_SEED where they start. */
#include "pipeline.h"
#include "ranks.h"

#include <pthread.h>
#include <stdlib.h>

enum { MAX_THREADS = 6, SEEDS_ON_CORES = 48, SEEDS_WITH_GPU = 4, SEEDS_ON_GRIDS = 12, SEEDS_PER_TEST = 1000000 };

typedef struct {
    pipeline *pipeline;
    tg_context *context;
    int first_step, stride;
} lane;

static int64_t number_from(const char *variable, int64_t fallback)
{
    const char *text = getenv(variable);
    return text ? strtoll(text, NULL, 10) : fallback;
}

/* Threads that share a pipeline take turns to call, so the order of the calls is known. None waits for a result. */
static void *submit_lane(void *arg)
{
    const lane *own = arg;
    for (int s = own->first_step; s < STEP_COUNT && reaches(&own->pipeline->submitted, s); s += own->stride)
        submit_step(own->context, &own->pipeline->steps[s]);
    return NULL;
}

static void assert_lane_ran_as_placed(const lane *own)
{
    for (int s = own->first_step; s < STEP_COUNT; s += own->stride)
        if (own->pipeline->steps[s].routine->is_steered)
            expect_pauses();
    assert_ran_as_placed(own->context);
}

static void run_together(uint64_t first_seed, int pipeline_count, int threads_each)
{
    lane lanes[MAX_THREADS];
    pthread_t threads[MAX_THREADS];
    int lane_count = 0, started = 0;
    for (int p = 0; p < pipeline_count; p++) {
        pipeline *planned = plan_pipeline(scratch_text("one of %d at once", pipeline_count), first_seed + (uint64_t)p);
        /* The second thread works in its own implicit context, which ends with it. */
        for (int t = 0; t < threads_each; t++, lane_count++)
            lanes[lane_count] = (lane){planned, lane_count == 1 ? NULL : scratch_context(), t, threads_each};
    }
    while (started < lane_count && pthread_create(&threads[started], NULL, submit_lane, &lanes[started]) == 0)
        started++;
    for (int t = 0; t < started; t++)
        pthread_join(threads[t], NULL);
    ck_assert_int_eq(started, lane_count);
    for (int l = 0; l < lane_count; l += threads_each)
        verify_pipeline(lanes[l].pipeline);
    assert_lane_ran_as_placed(&lanes[0]);
    clean_up();
}

static int64_t usual_seed_count(void)
{
    if (this_launch)
        return 1 + SEEDS_ON_GRIDS / this_launch->every;
    return machine_has_gpu() ? SEEDS_WITH_GPU : SEEDS_ON_CORES;
}

static void run_pipelines(int test_number, int at_once, int threads_each)
{
    int64_t count = number_from("TEGULA_TEST_SEEDS", usual_seed_count());
    int64_t setting = this_launch ? ANY_MEMORY + 1 + (this_launch - launch_at(0)) : current_placement()->memory;
    int64_t own_range = (int64_t)test_number * SEEDS_PER_TEST + setting * count;
    int64_t first = number_from("TEGULA_TEST_FIRST_SEED", own_range);
    for (int64_t done = 0; done < count; done += at_once)
        run_together((uint64_t)(first + done), at_once, threads_each);
}

START_TEST(one_thread)
{
    run_pipelines(0, 1, 1);
}
END_TEST

START_TEST(threads_with_a_pipeline_each)
{
    run_pipelines(1, 4, 1);
}
END_TEST

START_TEST(threads_that_share_pipelines)
{
    run_pipelines(2, this_launch ? 1 : 2, 3);
}
END_TEST

Suite *pipelines_suite(void)
{
    Suite *suite = suite_create("pipelines");
    add_test(suite, one_thread);
    /* Their calls would reach a grid in a different order on each rank. */
    if (!this_launch)
        add_test(suite, threads_with_a_pipeline_each);
    add_test(suite, threads_that_share_pipelines);
    return suite;
}
