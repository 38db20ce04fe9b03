#include "tests/pipelines/pipeline.h"
#include "tests/steps/steps.h"
#include "tests/support/problems.h"
#include "tests/support/ranks.h"

#include <string.h>

/* With values this small, and steps that do not amplify errors, one tight tolerance holds to the end. */
static const double LARGEST_VALUE = 4;

/* ---- Failure, element by element ---- */

member *member_under(pipeline *p, view A)
{
    member *found = p->pool;
    while (found->whole.of != A.of)
        found++;
    return found;
}

static failure earlier(failure a, failure b)
{
    return !b.step || (a.step && a.step <= b.step) ? a : b;
}

failure failure_in(pipeline *p, view A)
{
    const failure *failures = member_under(p, A)->failures;
    failure first = {0};
    FOR_EACH_ELEMENT (A, i, j)
        if (covers(A, i, j))
            first = earlier(first, failures[index_of(A, i, j)]);
    return first;
}

void mark(pipeline *p, view A, failure cause)
{
    failure *failures = member_under(p, A)->failures;
    FOR_EACH_ELEMENT (A, i, j)
        if (covers(A, i, j))
            failures[index_of(A, i, j)] = cause;
}

/* ---- Planning ---- */

static void flag_elements(view A, bool *flags)
{
    FOR_EACH_ELEMENT (A, i, j)
        if (covers(A, i, j))
            flags[index_of(A, i, j)] = true;
}

static bool overlaps(view A, view B)
{
    if (A.of != B.of)
        return false;
    bool *is_in_a = scratch((size_t)A.of->length * sizeof *is_in_a);
    flag_elements(A, is_in_a);
    FOR_EACH_ELEMENT (B, i, j)
        if (covers(B, i, j) && is_in_a[index_of(B, i, j)])
            return true;
    return false;
}

static bool output_overlaps_an_input(const step *s)
{
    for (int n = 0; n < s->input_count; n++)
        if (!s->may_overlap[n] && overlaps(s->inputs[n], s->output))
            return true;
    return false;
}

static bool uses_freed_matrix(pipeline *p, const step *s)
{
    for (int n = 0; n < s->input_count; n++)
        if (member_under(p, s->inputs[n])->is_freed)
            return true;
    return member_under(p, s->output)->is_freed;
}

static void note_read(pipeline *p, view A, failure *inherited, bool *is_undefined)
{
    *inherited = earlier(*inherited, failure_in(p, A));
    *is_undefined = *is_undefined || isnan(largest(seen(A)));
}

static bool play(pipeline *p, step *s)
{
    if (uses_freed_matrix(p, s))
        return false;
    if (!s->routine->allows_overlap && output_overlaps_an_input(s)) {
        s->expected.status = TG_INVALID_ARGUMENT;
        return !s->skips_inputs && one_in(8);
    }

    failure cause = {0};
    for (int n = 0; n < s->input_count && !s->skips_inputs; n++)
        note_read(p, s->inputs[n], &cause, &s->is_undefined);
    if (s->reads_output)
        note_read(p, s->output, &cause, &s->is_undefined);
    /* Left alone, failures would soon cover the pool, and no values would be left to compare. */
    if (s->is_undefined && (!one_in(4) || (s->routine->can_fail && !cause.step)))
        return false;

    dense result = {0};
    if (!s->is_undefined) {
        if (!s->routine->compute(s, &result) || largest(result) > LARGEST_VALUE)
            return false;
        cause = s->own_failure;
        cause.step = cause.status ? (int)(s - p->steps) + 1 : 0;
    }
    fill(s->output, s->is_undefined || cause.step ? constant(s->output.rows, s->output.cols, NAN) : result);
    mark(p, s->output, cause);
    flag_elements(s->output, member_under(p, s->output)->is_written);
    return true;
}

/* Each routine in turn takes the place of the choice so far, by its share of the weights so far. */
static const routine *random_routine(const pipeline_kind *kind)
{
    const routine *chosen = NULL;
    int64_t total = 0;
    for (const routine *const *topic = kind->topics; *topic; topic++)
        for (const routine *r = *topic; r->name; r++) {
            total += r->weight;
            if (!chosen || random_below(total) < r->weight)
                chosen = r;
        }
    return chosen;
}

static const char *random_tile(void)
{
    static const char *const tiles[] = {"3", "4", "4", "5", "8", "8", "13", "auto"};
    return tiles[random_below(COUNT(tiles))];
}

static void plan_step(pipeline *p, step *s, const char *tile)
{
    enum { ATTEMPTS_PER_ROUTINE = 8 };
    for (;;) {
        const routine *chosen = random_routine(p->kind);
        for (int attempt = 0; attempt < ATTEMPTS_PER_ROUTINE; attempt++) {
            *s = (step){.routine = chosen, .pipeline = p, .tile = tile};
            if (chosen->propose(p, s) && (!chosen->compute || play(p, s)))
                return;
        }
    }
}

static member new_member(tg_type type)
{
    assert_ok(tg_set(context, "tile", random_tile()));
    int64_t rows = POOL_ORDER - random_below(4), cols = POOL_ORDER - random_below(4);
    view whole = new_holding(type, random_dense(type, rows, cols));
    use(whole);
    size_t length = (size_t)whole.of->length;
    return (member){whole, scratch(length * sizeof(failure)), scratch(length * sizeof(bool)), false};
}

static void make_dense_pool(pipeline *p, uint64_t seed)
{
    (void)seed;
    for (int m = 0; m < POOL_SIZE; m++)
        p->pool[m] = new_member(p->type);
}

pipeline *plan_pipeline(const pipeline_kind *kind, const char *setting, uint64_t seed)
{
    seed_random(seed);
    pipeline *p = scratch(sizeof *p);
    p->kind = kind;
    p->name = scratch_text("%s, %s, seed %llu", kind->name, setting, (unsigned long long)seed);
    describe("%s", p->name);
    p->type = (tg_type)(seed % TYPE_COUNT);
    kind->make_pool(p, seed);
    const char *tile = random_tile();
    for (int s = 0; s < STEP_COUNT; s++) {
        if (one_in(6))
            tile = random_tile();
        plan_step(p, &p->steps[s], tile);
    }
    return p;
}

/* ---- Running ---- */

static failure answer_of(tg_status status)
{
    bool has_column = status != TG_OK && status != TG_INVALID_ARGUMENT;
    return (failure){.status = status, .info = has_column ? tg_last_error()->info : 0};
}

void record_answer(step *s, tg_status status)
{
    s->answer = answer_of(status);
    s->pipeline->answered++;
}

void submit_step(tg_context *ctx, step *s)
{
    carry_test_grid(ctx);
    tg_status status = tg_set(ctx, "tile", s->tile);
    if (status == TG_OK)
        status = s->routine->submit(ctx, s);
    if (status != TG_OK || !s->routine->is_answered_later)
        record_answer(s, status);
    s->pipeline->submitted++;
}

/* ---- Judging ---- */

static void assert_same_failure(failure actual, failure expected, const char *where, int64_t number)
{
    if (actual.status != expected.status || actual.info != expected.info)
        ck_abort_msg("%s %d gave \"%s\" (%d), not \"%s\" (%d) from step %d", where, (int)number,
                     tg_status_string(actual.status), (int)actual.info, tg_status_string(expected.status),
                     (int)expected.info, expected.step);
}

static void verify_failures(const member *m)
{
    FOR_EACH_ELEMENT (m->whole, i, j) {
        int64_t index = index_of(m->whole, i, j);
        failure actual = answer_of(tg_check(tg_block(m->whole.handle, i, j, 1, 1)));
        assert_same_failure(actual, m->failures[index], "tg_check of element", i + j * m->whole.rows);
    }
}

bool is_near(tg_type type, tg_scalar actual, tg_scalar expected)
{
    return isnan(creal(expected)) || cabs(actual - expected) < RESIDUAL_LIMIT * POOL_ORDER * unit_roundoff(type);
}

static void verify_values(const member *m)
{
    const specimen *matrix = m->whole.of;
    for (int64_t e = 0; e < matrix->length; e++) {
        tg_scalar actual = load(matrix->type, matrix->host, e), expected = load(matrix->type, matrix->image, e);
        if (m->is_written[e] ? !is_near(matrix->type, actual, expected) : !is_unchanged(matrix, e))
            ck_abort_msg("element (%d, %d), %s, is %.17g%+.17gi, not %.17g%+.17gi",
                         (int)((e - matrix->offset) % matrix->ld), (int)((e - matrix->offset) / matrix->ld),
                         m->is_written[e] ? "written" : "never written", creal(actual), cimag(actual), creal(expected),
                         cimag(expected));
    }
}

static void verify_dense_pool(pipeline *p)
{
    for (int index = 0; index < POOL_SIZE; index++) {
        const member *m = &p->pool[index];
        describe("%s, matrix %d", p->name, index);
        if (m->is_freed && m->whole.of->memory == CREATED_MEMORY)
            continue;
        if (!m->is_freed)
            verify_failures(m);
        assert_status(download(m->whole.of), m->is_freed ? TG_OK : failure_in(p, m->whole).status);
        verify_values(m);
    }
}

void verify_pipeline(pipeline *p)
{
    describe("%s", p->name);
    ck_assert(reaches(&p->answered, STEP_COUNT));
    for (int s = 0; s < STEP_COUNT; s++)
        assert_same_failure(p->steps[s].answer, p->steps[s].expected,
                            scratch_text("%s at step", p->steps[s].routine->name), s + 1);
    p->kind->verify_pool(p);
}

const pipeline_kind dense_pipelines = {"dense",
                                       (const routine *const[]){copy_routines, element_routines, product_routines,
                                                                solver_routines, qr_routines, eigen_routines,
                                                                svd_routines, factor_routines, wait_routines, NULL},
                                       make_dense_pool, verify_dense_pool};

void assert_pipeline_works(const char *setting, uint64_t seed)
{
    pipeline *p = plan_pipeline(&dense_pipelines, setting, seed);
    for (int s = 0; s < STEP_COUNT; s++)
        submit_step(context, &p->steps[s]);
    verify_pipeline(p);
}

const char *scheduler_at(int index)
{
    static char name[32];
    const char *rest = option_named("scheduler")->values;
    for (; index > 0; index--) {
        rest += strcspn(rest, ", ");
        rest += strspn(rest, ", ");
    }
    (void)snprintf(name, sizeof name, "%.*s", (int)strcspn(rest, ", "), rest);
    return *name ? name : NULL;
}

void assert_every_scheduler_works(void (*also)(void))
{
    uint64_t seed = 0;
    for (const char *name; (name = scheduler_at((int)seed));) {
        describe("%s", name);
        assert_everything_outlives_a_restart(name);
        assert_pipeline_works(name, seed++);
        describe("%s", name);
        if (also)
            also();
    }
    ck_assert_uint_ge(seed, 6);
}
