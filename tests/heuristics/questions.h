/* Asks an engine of the matmul heuristics, and asserts that it answers. */
#ifndef TESTS_HEURISTICS_QUESTIONS_H
#define TESTS_HEURISTICS_QUESTIONS_H

#include "tests/support/dense.h"

#include <string.h>
#include <tegula/heuristics.h>

enum { PICKS = 8, TARGET_COUNT = TG_TARGET_NVFUSER + 1, MANY = 200 };

typedef struct {
    tg_matmul_config configs[MANY];
    int count;
} ranking;

static inline tg_backend backend_of(tg_target target)
{
    tg_backend backend;
    assert_ok(tg_backend_of(target, &backend));
    return backend;
}

static inline void free_engine(void *engine)
{
    tg_heuristics_free(engine);
}

static inline tg_heuristics *engine_of(tg_hardware hardware, tg_backend backend)
{
    tg_heuristics *engine = NULL;
    assert_ok(tg_heuristics_create(&engine, &hardware, &backend));
    at_test_end(free_engine, engine);
    return engine;
}

static inline tg_heuristics *on_h100(tg_backend backend)
{
    return engine_of(named_card("H100_SXM"), backend);
}

static inline tg_matmul_problem problem_of(int64_t m, int64_t n, int64_t k, const char *precision)
{
    return (tg_matmul_problem){.m = m, .n = n, .k = k, .precision = precision};
}

static inline ranking ranked(tg_heuristics *engine, tg_matmul_problem problem, unsigned flags, int room)
{
    ranking r = {.count = room};
    assert_ok(tg_matmul_best(engine, &problem, flags, r.configs, &r.count));
    ck_assert(r.count >= 1 && r.count <= room);
    return r;
}

static inline tg_matmul_config best(tg_heuristics *engine, tg_matmul_problem problem)
{
    return ranked(engine, problem, 0, 1).configs[0];
}

static inline tg_matmul_estimates estimates_of(tg_heuristics *engine, tg_matmul_problem problem,
                                               tg_matmul_config config)
{
    tg_matmul_estimates estimates;
    assert_ok(tg_matmul_estimate(engine, &problem, &config, &estimates));
    return estimates;
}

static inline double seconds_of(tg_heuristics *engine, tg_matmul_problem problem, tg_matmul_config config)
{
    return estimates_of(engine, problem, config).seconds;
}

static inline double best_seconds(tg_heuristics *engine, tg_matmul_problem problem)
{
    return seconds_of(engine, problem, best(engine, problem));
}

#define ARE_SAME(a, b) (memcmp(&(a), &(b), sizeof(a)) == 0)

static inline int64_t random_size(int most_bits)
{
    const int64_t size = 1 + random_below((int64_t)2 << random_below(most_bits));
    return one_in(2) ? size : 32 * size;
}

#endif
