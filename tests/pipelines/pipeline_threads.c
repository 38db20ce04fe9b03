/* Pipelines that are submitted from several threads. */
#include "tests/pipelines/pipeline.h"

#include <pthread.h>
#include <stdlib.h>

enum { MAX_THREADS = 6 };

typedef struct {
    pipeline *pipeline;
    tg_context *context;
    int first_step, stride;
} lane;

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

void assert_pipelines_work(const pipeline_kind *kind, const char *setting, uint64_t first_seed, company threads)
{
    const int threads_each = threads.threads_each;
    lane lanes[MAX_THREADS] = {0};
    pthread_t ids[MAX_THREADS];
    int lane_count = 0, started = 0;
    setting = scratch_text("%s, %d at once in %d threads each", setting, threads.at_once, threads_each);
    for (int p = 0; p < threads.at_once; p++) {
        pipeline *planned = plan_pipeline(kind, setting, first_seed + (uint64_t)p);
        /* The second thread works in its own implicit context, which ends with it. */
        for (int t = 0; t < threads_each; t++, lane_count++)
            lanes[lane_count] = (lane){planned, lane_count == 1 ? NULL : scratch_context(), t, threads_each};
    }
    while (started < lane_count && pthread_create(&ids[started], NULL, submit_lane, &lanes[started]) == 0)
        started++;
    for (int t = 0; t < started; t++)
        pthread_join(ids[t], NULL);
    ck_assert_int_eq(started, lane_count);
    for (int l = 0; l < lane_count; l += threads_each)
        verify_pipeline(lanes[l].pipeline);
    if (lane_count > 0)
        assert_lane_ran_as_placed(&lanes[0]);
    clean_up();
}

static int64_t number_from(const char *variable, int64_t fallback)
{
    const char *text = getenv(variable);
    return text ? strtoll(text, NULL, 10) : fallback;
}

int64_t seed_count_or(int64_t usual)
{
    return number_from("TEGULA_TEST_SEEDS", usual);
}

uint64_t first_seed_or(int64_t usual)
{
    return (uint64_t)number_from("TEGULA_TEST_FIRST_SEED", usual);
}
