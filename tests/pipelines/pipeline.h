/* Random sequences of calls on a few matrices. Each is first played one call at a time on the matrices' images, with
 * plain BLAS and LAPACK, and then submitted without waits. A routine joins by a row in steps/. */
#ifndef TESTS_PIPELINES_PIPELINE_H
#define TESTS_PIPELINES_PIPELINE_H

#include "tests/support/model.h"

enum { POOL_SIZE = 5, POOL_ORDER = 24, MAX_INPUTS = 2, STEP_COUNT = 80, REMEMBERED_SQUARES = 3 };

typedef struct {
    int step; /* from 1; 0 is no failure */
    tg_status status;
    int64_t info;
} failure;

typedef struct {
    view whole;
    /* For each element. In the image, NaN stands for a value that a failure has left undefined. */
    failure *failures;
    bool *is_written;
    bool is_freed;
} member;

typedef struct step step;
typedef struct pipeline pipeline;

typedef struct {
    const char *name;
    int weight;
    /* Chooses the arguments. Either function gives false to drop the step. */
    bool (*propose)(pipeline *p, step *s);
    /* The new values of the output. NULL for a call that writes nothing, or whose propose plays it. */
    bool (*compute)(step *s, dense *result);
    tg_status (*submit)(tg_context *ctx, step *s);
    bool can_fail, allows_overlap, is_answered_later;
    bool is_steered; /* by its values, which a dry run cannot know */
    bool refuses_dry_run;
} routine;

struct step {
    const routine *routine;
    pipeline *pipeline;
    const char *tile;
    view inputs[MAX_INPUTS], output;
    int input_count;
    bool skips_inputs, reads_output, has_pivots;
    bool is_undefined; /* since a failure has left what it reads so */
    bool may_overlap[MAX_INPUTS];
    tg_scalar alpha, beta;
    tg_side side;
    tg_op op;
    int choice;
    tg_matrix sparse;
    const char *path;
    dense values;
    tg_generator generator;
    failure own_failure;      /* set by compute */
    failure expected, answer; /* what the call itself gives */
};

typedef struct {
    const char *name;
    const routine *const *topics; /* it ends with NULL, and each with a row that has no name */
    void (*make_pool)(pipeline *p, uint64_t seed), (*verify_pool)(pipeline *p);
} pipeline_kind;

extern const pipeline_kind dense_pipelines, sparse_pipelines;

struct pipeline {
    const pipeline_kind *kind;
    const char *name;
    tg_type type;
    member pool[POOL_SIZE];
    struct sparse_pool *sparse_pool;
    /* Lately filled with a dominant diagonal, and so likely to suit a factorization or a solve. */
    view squares[REMEMBERED_SQUARES];
    int square_count;
    step steps[STEP_COUNT];
    _Atomic int submitted, answered;
};

/* ---- For the tests ---- */

/* A failure names the setting and the seed. */
pipeline *plan_pipeline(const pipeline_kind *kind, const char *setting, uint64_t seed);
/* On any thread. */
void submit_step(tg_context *ctx, step *s);
void verify_pipeline(pipeline *p);
/* All three, on this thread and `context`. */
void assert_pipeline_works(const char *setting, uint64_t seed);

typedef struct {
    int at_once, threads_each; /* so many pipelines, and threads that take turns in each */
} company;

/* With consecutive seeds. It ends with a clean_up. */
void assert_pipelines_work(const pipeline_kind *kind, const char *setting, uint64_t first_seed, company threads);
/* How many pipelines a test runs, and from which seed, unless TEGULA_TEST_SEEDS or TEGULA_TEST_FIRST_SEED says. */
int64_t seed_count_or(int64_t usual);
uint64_t first_seed_or(int64_t usual);

/* NULL past the last. It lasts until the next call. */
const char *scheduler_at(int index);
/* Restarts with each scheduler on offer, runs a pipeline, and then `also` if there is one. */
void assert_every_scheduler_works(void (*also)(void));

/* ---- For the routines ---- */

member *member_under(pipeline *p, view A);
failure failure_in(pipeline *p, view A);
void mark(pipeline *p, view A, failure cause);
/* Any value is near a NaN, which stands for an undefined one. */
bool is_near(tg_type type, tg_scalar actual, tg_scalar expected);
void record_answer(step *s, tg_status status);

#endif
