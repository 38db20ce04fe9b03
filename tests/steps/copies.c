/* Calls that copy or make up their output. */
#include "steps.h"

static bool propose_copy(pipeline *p, step *s)
{
    view A = any_view(p);
    if (A.rows > LONGEST_SIDE || A.cols > LONGEST_SIDE)
        return false;
    part which = one_in(2) ? FULL : (part)random_below(TRIANGLE_COUNT);
    s->output = part_of(random_view(p, A.rows, A.cols), which);
    add_input(s, which == FULL && one_in(2) ? random_part(A, PART_COUNT) : part_of(A, which));
    return !start_together(A, s->output);
}

static bool propose_mirror(pipeline *p, step *s)
{
    int64_t order = random_side();
    view square = random_view(p, order, order);
    bool fills_upper = one_in(2);
    s->output = part_of(square, fills_upper ? UPPER : LOWER);
    add_input(s, oriented(part_of(square, fills_upper ? LOWER : UPPER), one_in(2) ? ADJOINT : TRANSPOSED));
    return true;
}

static bool compute_copy(step *s, dense *result)
{
    *result = seen(s->inputs[0]);
    return true;
}

static tg_status submit_copy(tg_context *ctx, step *s)
{
    return tg_copy(ctx, input(s, 0), s->output.handle);
}

static tg_status submit_copy_through_clone(tg_context *ctx, step *s)
{
    chain c = begin_chain(ctx, s);
    tg_matrix *T = &c.made[c.made_count++];
    link_call(&c, tg_clone(ctx, T, input(s, 0)));
    link_call(&c, tg_resize(ctx, T, T->rows + 1, T->cols + 5));
    return end_chain(&c, tg_copy(ctx, tg_block(*T, 0, 0, s->output.rows, s->output.cols), s->output.handle));
}

static tg_status submit_copy_through_temporary(tg_context *ctx, step *s)
{
    chain c = begin_chain(ctx, s);
    const tg_matrix T = chain_create(&c, c.type, s->output.rows, s->output.cols);
    link_call(&c, tg_copy(ctx, input(s, 0), T));
    return end_chain(&c, tg_copy(ctx, T, s->output.handle));
}

/* A matrix that carries a failure is not written. */
static bool propose_copy_through_file(pipeline *p, step *s)
{
    if (!propose_copy(p, s) || failure_in(p, s->inputs[0]).status)
        return false;
    s->path = scratch_text("%s/matrix.%s", scratch_folder(), one_in(2) ? "npy" : "mtx");
    return true;
}

static tg_status submit_copy_through_file(tg_context *ctx, step *s)
{
    chain c = begin_chain(ctx, s);
    tg_matrix *T = &c.made[c.made_count++];
    link_call(&c, tg_write(ctx, input(s, 0), s->path));
    link_call(&c, tg_read(ctx, T, TG_DENSE, s->path));
    return end_chain(&c, tg_copy(ctx, *T, s->output.handle));
}

static bool propose_laset(pipeline *p, step *s)
{
    s->output = random_part(any_view(p), OUTPUT_PART_COUNT);
    s->alpha = random_scalar(p->type);
    s->beta = random_scalar(p->type);
    return true;
}

static bool compute_laset(step *s, dense *result)
{
    *result = constant(s->output.rows, s->output.cols, s->alpha);
    for (int64_t d = 0; d < result->rows && d < result->cols; d++)
        AT(*result, d, d) = s->beta;
    return true;
}

static tg_status submit_laset(tg_context *ctx, step *s)
{
    return tg_laset(ctx, s->alpha, s->beta, s->output.handle);
}

static bool propose_random_values(pipeline *p, step *s)
{
    s->output = random_part(any_view(p), OUTPUT_PART_COUNT);
    s->values = random_dense(p->type, s->output.rows, s->output.cols);
    return true;
}

static bool propose_dominant_square(pipeline *p, step *s)
{
    int64_t order = 1 + random_below(LONGEST_SIDE), spoilt = random_below(order);
    s->output = random_view(p, order, order);
    s->values = random_hermitian(p->type, order, 0.5 / (double)order);
    if (one_in(3))
        AT(s->values, spoilt, spoilt) = -2;
    p->squares[p->square_count++ % REMEMBERED_SQUARES] = s->output;
    return true;
}

static bool compute_generate(step *s, dense *result)
{
    s->generator = generator_of(s->pipeline->type, s->values);
    *result = s->values;
    return true;
}

static tg_status submit_generate(tg_context *ctx, step *s)
{
    return tg_generate(ctx, &s->generator, s->output.handle);
}

const routine copy_routines[] = {
    {"copy", 8, propose_copy, compute_copy, .submit = submit_copy},
    {"copy through a temporary", 6, propose_copy, compute_copy, submit_copy_through_temporary, .allows_overlap = true},
    {"copy through a clone", 2, propose_copy, compute_copy, submit_copy_through_clone, .allows_overlap = true},
    {"copy through a file", 1, propose_copy_through_file, compute_copy, submit_copy_through_file,
     .allows_overlap = true, .refuses_dry_run = true},
    {"mirror", 3, propose_mirror, compute_copy, submit_copy, .allows_overlap = true},
    {"laset", 3, propose_laset, compute_laset, .submit = submit_laset},
    {"generate", 6, propose_random_values, compute_generate, .submit = submit_generate},
    {"generate a square", 24, propose_dominant_square, compute_generate, .submit = submit_generate},
    {0},
};
