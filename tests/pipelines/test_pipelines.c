/* Random pipelines, dense and sparse, from one thread and from several. */
#include "tests/pipelines/pipeline.h"
#include "tests/support/ranks.h"

enum { SEEDS_ON_CORES = 32, SEEDS_WITH_GPU = 4, SEEDS_ON_GRIDS = 12, SEEDS_PER_TEST = 1000000 };

static int64_t usual_seed_count(void)
{
    if (this_launch)
        return 1 + SEEDS_ON_GRIDS / this_launch->every;
    return machine_has_gpu() ? SEEDS_WITH_GPU : SEEDS_ON_CORES;
}

static void run_pipelines(const pipeline_kind *kind, int test_number)
{
    /* Pipelines in threads of their own would reach a grid in a different order on each rank. */
    const company companies[] = {{1, 1}, {this_launch ? 1 : 2, 3}, {4, 1}}, threads = companies[test_number];
    const int64_t count = seed_count_or(usual_seed_count());
    const int64_t setting = this_launch ? ANY_MEMORY + 1 + (this_launch - launch_at(0)) : current_placement()->memory;
    const uint64_t first = first_seed_or((int64_t)test_number * SEEDS_PER_TEST + setting * count);
    for (int64_t done = 0; done < count; done += threads.at_once)
        assert_pipelines_work(kind, current_placement()->name, first + (uint64_t)done, threads);
}

START_TEST(dense_calls_from_any_threads)
{
    run_pipelines(&dense_pipelines, _i);
}
END_TEST

START_TEST(sparse_calls_from_any_threads)
{
    run_pipelines(&sparse_pipelines, _i);
}
END_TEST

static bool is_played_in(const pipeline *p, const routine *wanted)
{
    for (const step *s = p->steps; s < p->steps + STEP_COUNT; s++)
        if (s->routine == wanted && !s->expected.status && !s->is_undefined)
            return true;
    return false;
}

/* A step that was always dropped, refused or undefined would test nothing. */
START_TEST(every_step_is_played)
{
    const pipeline_kind *kind = _i ? &sparse_pipelines : &dense_pipelines;
    const pipeline *planned[2 * SEEDS_ON_CORES] = {0};
    for (const routine *const *topic = kind->topics; *topic; topic++)
        for (const routine *r = *topic; r->name; r++) {
            bool is_played = false;
            for (int seed = 0; seed < COUNT(planned) && !is_played; seed++) {
                if (!planned[seed])
                    planned[seed] = plan_pipeline(kind, "only planned", (uint64_t)seed);
                is_played = is_played_in(planned[seed], r);
            }
            ck_assert_msg(is_played, "no pipeline plays \"%s\"", r->name);
        }
}
END_TEST

static Suite *suite_of(const char *name, const TTest *test)
{
    Suite *suite = suite_create(name);
    add_loop_test(suite, test, this_launch ? 2 : 3);
    return suite;
}

Suite *pipelines_suite(void)
{
    Suite *suite = suite_of("pipelines", dense_calls_from_any_threads);
    if (!this_launch && current_placement()->workers == CORES_ONLY)
        add_loop_test(suite, every_step_is_played, 2);
    return suite;
}

Suite *sparse_pipelines_suite(void)
{
    return suite_of("sparse_pipelines", sparse_calls_from_any_threads);
}
