/* Pipelines of sparse and dense calls, on a pool of their own. The images play each call as it is proposed. All numbers
 * but those of a softmax are whole and small, so the results are exact. */
#include "steps.h"
#include "tests/sparse/sparse_trials.h"

enum { N = 24, SPARSE_COUNT = 2, DENSE_COUNT = 3, WIDEST = 4, LARGEST = 100 };

typedef struct sparse_pool {
    sparse_view sparse[SPARSE_COUNT], fresh_sparse, weights;
    view panels[DENSE_COUNT], fresh_panel, square;
    /* Of all that was written to a panel, and of every softmax, so that no result goes unseen. */
    view total, total_weights;
    double slack_of_weights;
} pool;

static view some_panel(const pipeline *p)
{
    return p->sparse_pool->panels[random_below(DENSE_COUNT)];
}

static sparse_view some_sparse(const pipeline *p, step *s, part which)
{
    const sparse_view stored = p->sparse_pool->sparse[random_below(SPARSE_COUNT)];
    const sparse_view S = sparse_part(sparse_oriented(stored, random_orientation()), which);
    s->sparse = S.handle;
    return S;
}

static void add_to_image(view total, dense values)
{
    fill(total, product_plus(1, values, identity(values.cols), 1, seen(total)));
}

/* A step whose result would be too large is dropped. */
static bool record(step *s, view Z, dense values)
{
    if (largest(values) > LARGEST)
        return false;
    s->output = Z;
    fill(Z, values);
    add_to_image(s->pipeline->sparse_pool->total, values);
    return true;
}

static tg_status add_to_total(tg_context *ctx, const step *s, tg_status status)
{
    return status ? status : tg_add(ctx, 1, s->output.handle, 1, s->pipeline->sparse_pool->total.handle);
}

/* ---- Steps ---- */

static bool propose_product(pipeline *p, step *s)
{
    const sparse_view S = some_sparse(p, s, one_in(2) ? FULL : (part)random_below(PART_COUNT));
    add_input(s, some_panel(p));
    add_input(s, some_panel(p));
    s->beta = (double)random_below(3) - 1;
    const dense z = product_estimate(-1, S, 0, seen(s->inputs[0]), s->beta, seen(s->inputs[1])).value;
    return record(s, some_panel(p), z);
}

static tg_status submit_product(tg_context *ctx, step *s)
{
    const tg_matrix X = input(s, 0), Y = input(s, 1), Z = s->output.handle;
    return add_to_total(ctx, s, (X.cols == 1 ? tg_spmv : tg_spmm)(ctx, -1, s->sparse, X, s->beta, Y, Z));
}

static bool propose_solve(pipeline *p, step *s)
{
    const sparse_view S = some_sparse(p, s, one_in(2) ? UNIT_LOWER : UNIT_UPPER);
    add_input(s, some_panel(p));
    const dense T = expanded(S), y = seen(s->inputs[0]);
    FOR_EACH_ELEMENT (y, solved, j) {
        const int64_t i = S.part == UNIT_LOWER ? solved : N - 1 - solved;
        for (int64_t k = 0; k < N; k++)
            AT(y, i, j) -= k == i ? 0 : AT(T, i, k) * AT(y, k, j);
    }
    return record(s, some_panel(p), y);
}

static tg_status submit_solve(tg_context *ctx, step *s)
{
    return add_to_total(ctx, s, tg_spsm(ctx, 1, s->sparse, input(s, 0), s->output.handle));
}

static bool propose_sample(pipeline *p, step *s)
{
    const sparse_view S = some_sparse(p, s, (part)random_below(OUTPUT_PART_COUNT));
    add_input(s, some_panel(p));
    add_input(s, oriented(some_panel(p), ADJOINT));
    const dense a = seen(s->inputs[0]), b = seen(s->inputs[1]);
    s->beta = one_in(2);
    const dense values = sampled_estimate(1, &a, &b, s->beta, S).value;
    if (largest(values) > LARGEST)
        return false;
    fill_entries(S, values);
    return true;
}

static tg_status submit_sample(tg_context *ctx, step *s)
{
    return tg_sddmm(ctx, 1, input(s, 0), input(s, 1), s->beta, s->sparse);
}

static bool propose_softmax(pipeline *p, step *s)
{
    if (is_complex(p->type))
        return false;
    pool *own = p->sparse_pool;
    const sparse_view scores = own->sparse[random_below(SPARSE_COUNT)];
    const estimate expected = softmax_estimate(scores);
    s->sparse = scores.handle;
    fill_entries(own->weights, expected.value);
    add_to_image(own->total_weights, expanded(own->weights));
    own->slack_of_weights += largest(expected.slack) + 2 * unit_roundoff(p->type) * largest(seen(own->total_weights));
    return true;
}

static tg_status submit_softmax(tg_context *ctx, step *s)
{
    const pool *own = s->pipeline->sparse_pool;
    chain c = begin_chain(ctx, s);
    link_call(&c, tg_copy(ctx, s->sparse, own->weights.handle));
    link_call(&c, tg_softmax(ctx, own->weights.handle));
    link_call(&c, tg_copy(ctx, own->weights.handle, own->square.handle));
    return end_chain(&c, tg_add(ctx, 1, own->square.handle, 1, own->total_weights.handle));
}

static bool propose_analysis(pipeline *p, step *s)
{
    s->choice = (int)random_below(TG_FOR_SDDMM + 1);
    some_sparse(p, s, s->choice == TG_FOR_SPSM ? UNIT_LOWER : (part)random_below(OUTPUT_PART_COUNT));
    return true;
}

static tg_status submit_analysis(tg_context *ctx, step *s)
{
    return tg_analyze(ctx, (tg_sparse_use)s->choice, s->sparse);
}

static bool propose_dense_product(pipeline *p, step *s)
{
    const sparse_view S = some_sparse(p, s, (part)random_below(PART_COUNT));
    const view X = some_panel(p), Z = some_panel(p);
    add_input(s, X);
    return X.of != Z.of && record(s, Z, product(expanded(S), seen(X)));
}

static tg_status submit_dense_product(tg_context *ctx, step *s)
{
    const tg_matrix square = s->pipeline->sparse_pool->square.handle;
    const tg_status status = tg_copy(ctx, s->sparse, square);
    return status ? status : add_to_total(ctx, s, tg_gemm(ctx, 1, square, input(s, 0), 0, s->output.handle));
}

static bool propose_reading_diagonal(pipeline *p, step *s)
{
    const dense A = expanded(some_sparse(p, s, FULL));
    const view Z = some_panel(p);
    const dense z = seen(Z);
    for (int64_t i = 0; i < N; i++)
        AT(z, i, 0) = AT(A, i, i);
    return record(s, Z, z);
}

static tg_status submit_reading_diagonal(tg_context *ctx, step *s)
{
    return add_to_total(ctx, s, tg_copy(ctx, tg_diagonal(s->sparse), tg_block(s->output.handle, 0, 0, N, 1)));
}

static bool propose_writing_diagonal(pipeline *p, step *s)
{
    const sparse_view S = some_sparse(p, s, FULL);
    const view X = some_panel(p);
    add_input(s, block_of(X, 0, X.cols - 1, N, 1));
    const dense values = seen(s->inputs[0]);
    FOR_EACH_ENTRY (S, e, at)
        if (at.row == at.col)
            set_entry(S, e, 0, values.values[at.row]);
    return true;
}

static tg_status submit_writing_diagonal(tg_context *ctx, step *s)
{
    return tg_copy(ctx, input(s, 0), tg_diagonal(s->sparse));
}

static bool propose_copying_values(pipeline *p, step *s)
{
    const pool *own = p->sparse_pool;
    s->choice = (int)random_below(SPARSE_COUNT);
    const sparse_view from = one_in(3) ? own->sparse[1 - s->choice] : own->fresh_sparse;
    s->sparse = from.handle;
    fill_entries(own->sparse[s->choice], entries_seen(from));
    return true;
}

static tg_status submit_copying_values(tg_context *ctx, step *s)
{
    return tg_copy(ctx, s->sparse, s->pipeline->sparse_pool->sparse[s->choice].handle);
}

static bool propose_refresh(pipeline *p, step *s)
{
    s->output = some_panel(p);
    fill(s->output, seen(p->sparse_pool->fresh_panel));
    return true;
}

static tg_status submit_refresh(tg_context *ctx, step *s)
{
    return tg_copy(ctx, s->pipeline->sparse_pool->fresh_panel.handle, s->output.handle);
}

static const routine sparse_routines[] = {
    {"sparse product", 3, propose_product, .submit = submit_product},
    {"sparse solve", 2, propose_solve, .submit = submit_solve},
    {"sddmm", 2, propose_sample, .submit = submit_sample},
    {"softmax", 1, propose_softmax, .submit = submit_softmax},
    {"analysis", 1, propose_analysis, .submit = submit_analysis},
    {"product with a dense copy", 1, propose_dense_product, .submit = submit_dense_product},
    {"read the diagonal", 1, propose_reading_diagonal, .submit = submit_reading_diagonal},
    {"write the diagonal", 1, propose_writing_diagonal, .submit = submit_writing_diagonal},
    {"copy values", 2, propose_copying_values, .submit = submit_copying_values},
    {"refresh a panel", 2, propose_refresh, .submit = submit_refresh},
    {0},
};

/* ---- The pool ---- */

static view used_matrix(tg_type type, dense values)
{
    const view A = new_operand(type, values.rows, values.cols, ANY_WAY);
    fill(A, values);
    use(A);
    return A;
}

static sparse_view used_sparse(sparse_view S)
{
    fill_entries(S, whole_numbers(S.of->type, S.of->image.rows, 1));
    use_sparse(S);
    return S;
}

static void make_pool(pipeline *p, uint64_t seed)
{
    int64_t number = (int64_t)(seed / TYPE_COUNT);
    encoding form = random_encoding_of((tg_sparse_format)pick(&number, FORMAT_COUNT));
    form.has_duplicates = false;
    const int64_t width = 1 + pick(&number, WIDEST), n = N / grain_of(form);
    const tg_type type = p->type;
    use_some_tile(N);
    pool *own = p->sparse_pool = scratch(sizeof *own);
    own->fresh_sparse =
        used_sparse(new_sparse(type, new_pattern(with_diagonal(scattered(n, n, n == N ? 3 : 1)), form)));
    for (int s = 0; s < SPARSE_COUNT; s++)
        own->sparse[s] = used_sparse(new_sparse_like(own->fresh_sparse, type, 1));
    own->weights = used_sparse(new_sparse_like(own->fresh_sparse, type, 1));
    for (int d = 0; d < DENSE_COUNT; d++)
        own->panels[d] = used_matrix(type, whole_numbers(type, N, width));
    own->fresh_panel = used_matrix(type, whole_numbers(type, N, width));
    own->square = used_matrix(type, constant(N, N, NAN));
    own->total = used_matrix(type, constant(N, width, 0));
    own->total_weights = used_matrix(type, constant(N, N, 0));
}

static void verify_matrix(view A, double slack)
{
    const estimate expected = {seen(A), constant(A.rows, A.cols, slack)};
    assert_within(result_of(A), expected);
}

static void verify_pool(pipeline *p)
{
    const pool *own = p->sparse_pool;
    for (int d = 0; d < DENSE_COUNT; d++)
        verify_matrix(own->panels[d], 0);
    verify_matrix(own->total, 0);
    verify_matrix(own->total_weights, own->slack_of_weights);
    for (int s = 0; s < SPARSE_COUNT; s++) {
        const dense expected = entries_seen(own->sparse[s]);
        assert_within(sparse_result_of(own->sparse[s]), exactly(expected));
    }
}

const pipeline_kind sparse_pipelines = {"sparse", (const routine *const[]){sparse_routines, NULL}, make_pool,
                                        verify_pool};
