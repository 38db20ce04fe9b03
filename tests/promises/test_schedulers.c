/* Random pipelines from several threads under each scheduler: one round or, with TEGULA_TEST_PIPELINE_SECONDS, about
 * that time, shared out among the schedulers. */
#include "promises.h"
#include "tests/pipelines/pipeline.h"
#include "tests/support/ranks.h"
#include "tests/support/restart.h"

#include <stdlib.h>

enum { FIRST_SEED = 9000000 };

/* On a grid the calls must come in one order, so the threads share one pipeline. */
static company company_for(int round)
{
    static const company companies[] = {{2, 3}, {4, 1}, {1, 6}};
    return this_launch ? (company){1, 2 + round % 3} : companies[round % COUNT(companies)];
}

START_TEST(pipelines_work_under_each_scheduler)
{
    const char *asked = getenv("TEGULA_TEST_PIPELINE_SECONDS");
    const double seconds = asked ? strtod(asked, NULL) : 0, start = seconds_now();
    const uint64_t first_seed = first_seed_or(FIRST_SEED);
    uint64_t seed = first_seed;
    int scheduler_count = 0, round = 0;
    while (scheduler_at(scheduler_count))
        scheduler_count++;
    for (int index = 0; index < scheduler_count; index++) {
        const char *name = scheduler_at(index);
        describe("%s", name);
        restart_with(STRINGS("scheduler", name));
        do {
            const company threads = company_for(round++);
            assert_pipelines_work(&dense_pipelines, name, seed, threads);
            assert_pipelines_work(&sparse_pipelines, name, seed, threads);
            seed += (uint64_t)threads.at_once;
        } while (sum_over_ranks(seconds_now() - start < seconds * (index + 1) / scheduler_count));
    }
    restart_with(STRINGS(NULL));
    if (asked && own_rank == 0)
        printf("%llu dense pipelines and as many sparse ones ran, on %d rank(s) and under %d schedulers\n",
               (unsigned long long)(seed - first_seed), rank_count, scheduler_count);
}
END_TEST

Suite *schedulers_suite(void)
{
    Suite *suite = suite_create("schedulers");
    add_test(suite, pipelines_work_under_each_scheduler);
    return suite;
}
