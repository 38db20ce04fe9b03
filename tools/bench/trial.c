#include "tools/bench/trial.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

bool is_product(shape s)
{
    return s.routine == GEMM || s.routine == HERK;
}

const char *type_prefix(tg_type type)
{
    return type == TG_FLOAT ? "float-" : type == TG_BFLOAT16 ? "bfloat16-" : "";
}

static int parse_extent(const char **text)
{
    char *end = NULL;
    const long number = strtol(*text, &end, 10);
    *text = end;
    return number > 0 && number <= INT32_MAX ? (int)number : 0;
}

shape parse_shape(const char *text)
{
    shape s = {.placement = skip_prefix(&text, "host-") ? HOST : DEVICE, .type = TG_DOUBLE};
    if (skip_prefix(&text, type_prefix(TG_FLOAT)))
        s.type = TG_FLOAT;
    else if (skip_prefix(&text, type_prefix(TG_BFLOAT16)))
        s.type = TG_BFLOAT16;
    s.routine = skip_prefix(&text, "gemm:")    ? GEMM
                : skip_prefix(&text, "herk:")  ? HERK
                : skip_prefix(&text, "potrf:") ? POTRF
                : skip_prefix(&text, "getrf:") ? GETRF
                                               : ROUTINE_COUNT;
    s.m = s.n = s.k = parse_extent(&text);
    if (s.routine == GEMM && skip_prefix(&text, "x")) {
        s.n = parse_extent(&text);
        s.k = skip_prefix(&text, "x") ? parse_extent(&text) : 0;
    } else if (s.routine == HERK && skip_prefix(&text, "x")) {
        s.k = parse_extent(&text);
    }
    if (*text || s.routine == ROUTINE_COUNT || !s.m || !s.n || !s.k || (s.type != TG_DOUBLE && s.routine != GEMM))
        give_up("a row of tiles is [host-] and then [float-|bfloat16-]gemm:N or :MxNxK, herk:N or :NxK, potrf:N or "
                "getrf:N");
    return s;
}

static int64_t size_of_result(shape s)
{
    return (int64_t)s.m * s.n;
}

/* The host draws numbers slowly, so a large factor repeats a block, whose odd size lines up with no tile. */
static double *random_factor(const peer *by, int64_t count)
{
    enum { SIDE = 1021, BLOCK = SIDE * SIDE };
    double *data = by->allocate(count > BLOCK ? count : BLOCK);
    by->randomize(data, SIDE, SIDE, false);
    for (int64_t filled = BLOCK; filled < count; filled *= 2)
        by->copy(data + filled, data, count - filled < filled ? count - filled : filled);
    return data;
}

void convert(int rows, int cols, tg_type from_type, void *from, tg_type to_type, void *to)
{
    tg_matrix source = wrapped_array(from_type, rows, cols, from), target = wrapped_array(to_type, rows, cols, to);
    must(tg_copy(NULL, source, target));
    must(tg_free(&target));
    must(tg_free(&source));
}

/* The doubles are rounded too, so that the peer's product of them is the right answer. */
static double *in_type(const trial *t, int rows, int cols, double *data)
{
    if (t->shape.type == TG_DOUBLE)
        return data;
    double *typed = t->peer->allocate((int64_t)rows * cols);
    convert(rows, cols, TG_DOUBLE, data, t->shape.type, typed);
    convert(rows, cols, t->shape.type, typed, TG_DOUBLE, data);
    return typed;
}

static void prepare_product(trial *t)
{
    const shape s = t->shape;
    t->A = random_factor(t->peer, (int64_t)s.m * s.k);
    t->typed_A = in_type(t, s.m, s.k, t->A);
    if (s.routine == GEMM) {
        t->B = random_factor(t->peer, (int64_t)s.k * s.n);
        t->typed_B = in_type(t, s.k, s.n, t->B);
    } else {
        /* Neither side writes the upper triangle. */
        double *zeros = calloc((size_t)size_of_result(s), sizeof *zeros);
        if (!zeros)
            give_up("the host is out of memory");
        t->peer->copy(t->expected, zeros, size_of_result(s));
        t->peer->copy(t->C, zeros, size_of_result(s));
        free(zeros);
    }
    t->typed_C = s.type == TG_DOUBLE ? t->C : t->peer->allocate(size_of_result(s));
    time_peer(t);
}

static void prepare_factorization(trial *t)
{
    const shape s = t->shape;
    t->A = t->peer->allocate(size_of_result(s));
    t->pivots = t->peer->allocate(s.n);
    t->typed_C = t->C;
    t->peer->randomize(t->A, s.n, s.n, s.routine == POTRF);
    t->length_of_A = t->peer->length(t->A, size_of_result(s));
    if (s.routine == POTRF) {
        t->peer->copy(t->expected, t->A, size_of_result(s));
        t->peer->start((raw_call){POTRF, s.n, .C = t->expected});
    }
}

trial open_trial(shape what)
{
    trial t = {what, .peer = peer_for(what.placement)};
    start_workers();
    t.C = t.peer->allocate(size_of_result(what));
    t.expected = t.peer->allocate(size_of_result(what));
    (is_product(what) ? prepare_product : prepare_factorization)(&t);
    t.peer->finish();
    if (what.placement == HOST)
        let_threads_settle();
    return t;
}

void close_trial(trial *t)
{
    double *const arrays[] = {t->A, t->B, t->C, t->expected, t->pivots, t->typed_A, t->typed_B, t->typed_C};
    for (int i = 0; i < (t->shape.type == TG_DOUBLE ? 5 : 8); i++)
        t->peer->release(arrays[i]);
}

static void run_tegula(const trial *t, tg_context *ctx)
{
    const shape s = t->shape;
    tg_matrix A = {0}, B = {0}, C;
    must(tg_wrap(ctx, &C, s.type, s.m, s.n, t->typed_C, s.m));
    if (s.routine == GEMM) {
        must(tg_wrap(ctx, &A, s.type, s.m, s.k, t->typed_A, s.m));
        must(tg_wrap(ctx, &B, s.type, s.k, s.n, t->typed_B, s.k));
        must(tg_gemm(ctx, 1, A, B, 0, C));
    } else if (s.routine == HERK) {
        must(tg_wrap(ctx, &A, s.type, s.k, s.m, t->typed_A, s.k));
        must(tg_herk(ctx, 1, tg_adjoint(A), 0, tg_lower(C)));
    } else if (s.routine == GETRF) {
        must(tg_wrap(ctx, &B, TG_INT32, s.n, 1, t->pivots, s.n));
        must(tg_getrf(ctx, C, B));
    } else {
        must(tg_potrf(ctx, tg_lower(C)));
    }
    must(tg_free(&C));
    must(tg_free(&B));
    must(tg_free(&A));
}

/* Or the last run's result would pass for this one's. The check has spoilt a product in double already. */
static void reset_result(const trial *t)
{
    const shape s = t->shape;
    if (!is_product(s))
        t->peer->copy(t->C, t->A, size_of_result(s));
    else if (s.type != TG_DOUBLE)
        t->peer->copy(t->typed_C, t->expected, size_of_result(s));
    if (s.routine == GETRF)
        t->peer->copy(t->pivots, t->A, s.n);
    t->peer->finish();
}

static double distance_from_answer(const trial *t)
{
    const shape s = t->shape;
    if (s.routine == GETRF)
        return lu_residual(t->peer, (raw_call){GETRF, s.n, t->A, t->C, .pivots = t->pivots}, t->length_of_A);
    if (s.type != TG_DOUBLE)
        convert(s.m, s.n, s.type, t->typed_C, TG_DOUBLE, t->C);
    return t->peer->difference(t->C, t->expected, size_of_result(s));
}

double time_tegula(trial *t, tg_context *ctx)
{
    reset_result(t);
    const double start = seconds();
    run_tegula(t, ctx);
    const double time = seconds() - start;
    t->difference = worse(t->difference, distance_from_answer(t));
    return time;
}

double time_peer(const trial *t)
{
    const shape s = t->shape;
    const double start = seconds();
    t->peer->product(s.routine, s.m, s.n, s.k, t->A, t->B, t->expected);
    t->peer->finish();
    return seconds() - start;
}

tg_plan dry_run(const trial *t, tg_context *ctx)
{
    tg_plan plan = {0};
    must(tg_dry_run_begin(ctx, NULL));
    run_tegula(t, ctx);
    must(tg_dry_run_end(ctx, &plan));
    return plan;
}

/* bfloat16 rounds the result once. A sum of k positive floats gets a quarter of its worst case, k roundings. */
bool went_wrong(const trial *t)
{
    const shape s = t->shape;
    if (s.type == TG_DOUBLE)
        return is_wrong((outcome){.difference = t->difference}, (contest){.routine = s.routine, .n = s.n});
    return !(t->difference <= (s.type == TG_BFLOAT16 ? 0x1p-8 : 0) + 0x1p-24 * (4 + s.k / 4.0));
}
