/* Calls that write nothing. */
#include "steps.h"

static bool propose_then(pipeline *p, step *s)
{
    s->output = random_part(any_view(p), OUTPUT_PART_COUNT);
    s->expected = failure_in(p, s->output);
    return !member_under(p, s->output)->is_freed;
}

static void answer_later(tg_status status, void *s)
{
    record_answer(s, status);
}

static tg_status submit_then(tg_context *ctx, step *s)
{
    (void)ctx;
    return tg_then(s->output.handle, answer_later, s);
}

static tg_status submit_check(tg_context *ctx, step *s)
{
    (void)ctx;
    return tg_check(s->output.handle);
}

static tg_status submit_peek(tg_context *ctx, step *s)
{
    (void)ctx;
    return tg_peek(s->output.handle);
}

static bool propose_element(pipeline *p, step *s)
{
    s->output = random_view(p, 1, 1);
    s->expected = failure_in(p, s->output);
    s->values = seen(s->output);
    return !member_under(p, s->output)->is_freed;
}

/* A wrong value is answered with a status that nothing else here gives. */
static tg_status submit_element(tg_context *ctx, step *s)
{
    (void)ctx;
    tg_scalar value = NAN;
    tg_status status = tg_element(s->output.handle, 0, 0, &value);
    return status || is_near(s->pipeline->type, value, s->values.values[0]) ? status : TG_NO_CONVERGENCE;
}

static bool propose_sync(pipeline *p, step *s)
{
    if (!propose_then(p, s))
        return false;
    mark(p, s->output, (failure){0});
    return true;
}

static tg_status submit_sync(tg_context *ctx, step *s)
{
    (void)ctx;
    return tg_sync(s->output.handle);
}

/* Only the last two matrices may go, so that some are left to work on. */
static bool propose_free(pipeline *p, step *s)
{
    member *freed = &p->pool[POOL_SIZE - 1 - random_below(2)];
    if (freed->is_freed)
        return false;
    freed->is_freed = true;
    s->output = freed->whole;
    if (freed->whole.of->memory != CREATED_MEMORY)
        s->expected = failure_in(p, freed->whole);
    return true;
}

static tg_status submit_free(tg_context *ctx, step *s)
{
    (void)ctx;
    return tg_free(&s->output.of->handle);
}

const routine wait_routines[] = {
    {"then", 8, propose_then, NULL, submit_then, .is_answered_later = true},
    {"check", 1, propose_then, NULL, .submit = submit_check},
    {"peek", 1, propose_then, NULL, .submit = submit_peek},
    {"element", 1, propose_element, NULL, .submit = submit_element},
    {"sync", 1, propose_sync, NULL, .submit = submit_sync},
    {"free", 1, propose_free, NULL, .submit = submit_free},
    {0},
};
