/* Arithmetic by element. */
#include "steps.h"

static bool propose_norm(pipeline *p, step *s)
{
    add_input(s, random_part(any_view(p), PART_COUNT));
    s->output = random_view(p, 1, 1);
    s->choice = (int)random_below(TG_NORM_FROBENIUS + 1);
    return true;
}

static bool compute_norm(step *s, dense *result)
{
    *result = constant(1, 1, norm_of((tg_norm_kind)s->choice, seen(s->inputs[0])));
    return true;
}

static tg_status submit_norm(tg_context *ctx, step *s)
{
    return tg_norm(ctx, (tg_norm_kind)s->choice, input(s, 0), s->output.handle);
}

static bool propose_add(pipeline *p, step *s)
{
    int64_t m = random_side(), n = random_side();
    part which = (part)random_below(OUTPUT_PART_COUNT);
    s->output = part_of(random_view(p, m, n), which);
    s->may_overlap[0] = one_in(3);
    add_input(s, s->may_overlap[0] ? s->output : part_of(random_view(p, m, n), which));
    s->choice = which;
    choose_factors(s, p->type, 1);
    return s->may_overlap[0] || !start_together(s->inputs[0], s->output);
}

static bool propose_scale(pipeline *p, step *s)
{
    if (!propose_add(p, s))
        return false;
    view B = s->output, D = random_view(p, one_in(2) ? B.rows : 1, one_in(2) ? B.cols : 1);
    add_input(s, D.rows == B.rows && D.cols == B.cols ? part_of(D, (part)s->choice) : D);
    s->may_overlap[1] = D.rows == 1 || D.cols == 1;
    return B.rows * B.cols > 0 && (s->may_overlap[1] || !start_together(D, B));
}

static bool propose_divide(pipeline *p, step *s)
{
    bool is_proposed = propose_scale(p, s);
    s->skips_inputs = s->reads_output = false;
    return is_proposed;
}

static bool propose_fill(pipeline *p, step *s)
{
    if (!propose_divide(p, s))
        return false;
    s->inputs[0] = s->inputs[--s->input_count];
    s->may_overlap[0] = s->may_overlap[1];
    return true;
}

static dense repeated_over(view B, dense d)
{
    dense repeated = constant(B.rows, B.cols, 0);
    FOR_EACH_ELEMENT (repeated, i, j)
        AT(repeated, i, j) = AT(d, d.rows == 1 ? 0 : i, d.cols == 1 ? 0 : j);
    return repeated;
}

static dense weights_of(const step *s)
{
    return repeated_over(s->output, s->input_count > 1 ? seen(s->inputs[1]) : constant(1, 1, 1));
}

static bool compute_fill(step *s, dense *result)
{
    *result = repeated_over(s->output, seen(s->inputs[0]));
    return true;
}

static bool compute_scale(step *s, dense *result)
{
    dense a = seen(s->inputs[0]), d = weights_of(s);
    *result = scaled(s->beta, seen(s->output));
    FOR_EACH_ELEMENT (a, i, j)
        AT(*result, i, j) += s->skips_inputs ? 0 : s->alpha * AT(d, i, j) * AT(a, i, j);
    return true;
}

static bool compute_divide(step *s, dense *result)
{
    dense d = weights_of(s);
    *result = seen(s->inputs[0]);
    FOR_EACH_ELEMENT (d, i, j) {
        if (!covers(s->output, i, j))
            continue;
        if (cabs(AT(d, i, j)) < 0.7)
            return false;
        AT(*result, i, j) /= AT(d, i, j);
    }
    return true;
}

static tg_status submit_fill(tg_context *ctx, step *s)
{
    return tg_fill(ctx, input(s, 0), s->output.handle);
}

static tg_status submit_add(tg_context *ctx, step *s)
{
    return tg_add(ctx, s->alpha, input(s, 0), s->beta, s->output.handle);
}

static tg_status submit_scale(tg_context *ctx, step *s)
{
    return tg_scale(ctx, s->alpha, input(s, 1), input(s, 0), s->beta, s->output.handle);
}

static tg_status submit_divide(tg_context *ctx, step *s)
{
    return tg_divide(ctx, input(s, 0), input(s, 1), s->output.handle);
}

/* The input is the matrix that is shifted, of which only the diagonal is read. */
static bool propose_shift(pipeline *p, step *s)
{
    s->inputs[0] = random_part(any_view(p), OUTPUT_PART_COUNT);
    s->output = diagonal_of(s->inputs[0]);
    s->alpha = random_scalar(p->type);
    s->reads_output = true;
    return true;
}

static bool compute_shift(step *s, dense *result)
{
    *result = seen(s->output);
    for (int64_t d = 0; d < result->rows; d++)
        result->values[d] += s->alpha;
    return true;
}

static tg_status submit_shift(tg_context *ctx, step *s)
{
    return tg_shift(ctx, s->alpha, input(s, 0));
}

/* Short columns, so that errors do not add up. */
static bool propose_dot(pipeline *p, step *s)
{
    bool by_columns = one_in(2);
    int64_t m = random_below(6), n = by_columns ? random_side() : 1 + random_below(2);
    part which = (part)random_below(PART_COUNT);
    add_input(s, part_of(random_view(p, m, n), which));
    add_input(s, part_of(random_view(p, m, n), which));
    s->output = random_view(p, by_columns ? n : 1, 1);
    return true;
}

static bool compute_dot(step *s, dense *result)
{
    dense a = seen(s->inputs[0]), b = seen(s->inputs[1]);
    *result = constant(s->output.rows, 1, 0);
    FOR_EACH_ELEMENT (a, i, j)
        result->values[result->rows == 1 ? 0 : j] += conj(AT(a, i, j)) * AT(b, i, j);
    return true;
}

static tg_status submit_dot(tg_context *ctx, step *s)
{
    return tg_dot(ctx, input(s, 0), input(s, 1), s->output.handle);
}

const routine element_routines[] = {
    {"norm", 5, propose_norm, compute_norm, .submit = submit_norm},
    {"add", 4, propose_add, compute_scale, .submit = submit_add},
    {"scale", 4, propose_scale, compute_scale, .submit = submit_scale},
    {"divide", 4, propose_divide, compute_divide, .submit = submit_divide},
    {"fill", 3, propose_fill, compute_fill, .submit = submit_fill},
    {"shift", 2, propose_shift, compute_shift, .submit = submit_shift},
    {"dot", 3, propose_dot, compute_dot, .submit = submit_dot},
    {0},
};
