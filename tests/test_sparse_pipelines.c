/* Random sequences of sparse and dense calls without a wait. The images play each call as it is made. All numbers are
 * whole and small, so the results are exact. */
#include "sparse_trials.h"

enum { N = 24, STEPS = 60, SPARSE_COUNT = 2, DENSE_COUNT = 3, LARGEST = 100 };

typedef struct {
    tg_type type;
    sparse_view sparse[SPARSE_COUNT], fresh_sparse;
    view panels[DENSE_COUNT], fresh_panel, square;
    view total; /* of all that was written to a panel, so that no result goes unseen */
} pool;

static view some_panel(const pool *p)
{
    return p->panels[random_below(DENSE_COUNT)];
}

static sparse_view some_sparse(const pool *p, part which)
{
    const sparse_view S = p->sparse[random_below(SPARSE_COUNT)];
    return sparse_part(sparse_oriented(S, random_orientation()), which);
}

static dense sum_of(dense A, dense B)
{
    const dense sum = scaled(1, A);
    FOR_EACH_ELEMENT (sum, i, j)
        AT(sum, i, j) += AT(B, i, j);
    return sum;
}

static void record(const pool *p, view Z, dense values)
{
    fill(Z, values);
    assert_ok(tg_add(context, 1, Z.handle, 1, p->total.handle));
    fill(p->total, sum_of(seen(p->total), values));
}

/* ---- Steps. One whose result would be too large is dropped. ---- */

static void multiply(const pool *p)
{
    const sparse_view S = some_sparse(p, one_in(2) ? FULL : (part)random_below(PART_COUNT));
    const view X = some_panel(p), Y = some_panel(p), Z = some_panel(p);
    const double beta = (double)random_below(3) - 1;
    const dense z = product_estimate(-1, S, 0, seen(X), beta, seen(Y)).value;
    if (largest(z) > LARGEST)
        return;
    assert_ok((X.cols == 1 ? tg_spmv : tg_spmm)(context, -1, S.handle, X.handle, beta, Y.handle, Z.handle));
    record(p, Z, z);
}

static void solve(const pool *p)
{
    const sparse_view S = some_sparse(p, one_in(2) ? UNIT_LOWER : UNIT_UPPER);
    const view X = some_panel(p), Y = some_panel(p);
    const dense T = expanded(S), y = seen(X);
    FOR_EACH_ELEMENT (y, step, j) {
        const int64_t i = S.part == UNIT_LOWER ? step : N - 1 - step;
        for (int64_t k = 0; k < N; k++)
            AT(y, i, j) -= k == i ? 0 : AT(T, i, k) * AT(y, k, j);
    }
    if (largest(y) > LARGEST)
        return;
    assert_ok(tg_spsm(context, 1, S.handle, X.handle, Y.handle));
    record(p, Y, y);
}

static void sample(const pool *p)
{
    const sparse_view S = some_sparse(p, (part)random_below(OUTPUT_PART_COUNT));
    const view A = some_panel(p), B = oriented(some_panel(p), ADJOINT);
    const dense a = seen(A), b = seen(B);
    const double beta = one_in(2);
    const dense values = sampled_estimate(1, &a, &b, beta, S).value;
    if (largest(values) > LARGEST)
        return;
    assert_ok(tg_sddmm(context, 1, A.handle, B.handle, beta, S.handle));
    fill_entries(S, values);
}

static void multiply_densely(const pool *p)
{
    const sparse_view S = some_sparse(p, (part)random_below(PART_COUNT));
    const view X = some_panel(p), Z = some_panel(p);
    const dense z = product(expanded(S), seen(X));
    if (X.of == Z.of || largest(z) > LARGEST)
        return;
    assert_ok(tg_copy(context, S.handle, p->square.handle));
    assert_ok(tg_gemm(context, 1, p->square.handle, X.handle, 0, Z.handle));
    record(p, Z, z);
}

static void read_diagonal(const pool *p)
{
    const sparse_view S = some_sparse(p, FULL);
    const view Z = some_panel(p);
    const dense z = seen(Z), A = expanded(S);
    for (int64_t i = 0; i < N; i++)
        AT(z, i, 0) = AT(A, i, i);
    assert_ok(tg_copy(context, tg_diagonal(S.handle), tg_block(Z.handle, 0, 0, N, 1)));
    record(p, Z, z);
}

static void write_diagonal(const pool *p)
{
    const sparse_view S = some_sparse(p, FULL);
    const view X = some_panel(p), d = block_of(X, 0, X.cols - 1, N, 1);
    const dense values = seen(d);
    assert_ok(tg_copy(context, d.handle, tg_diagonal(S.handle)));
    FOR_EACH_ENTRY (S, e, at)
        if (at.row == at.col)
            set_entry(S, e, 0, values.values[at.row]);
}

static void copy_values(const pool *p)
{
    const int64_t to = random_below(SPARSE_COUNT);
    const sparse_view from = one_in(3) ? p->sparse[1 - to] : p->fresh_sparse;
    assert_ok(tg_copy(context, from.handle, p->sparse[to].handle));
    fill_entries(p->sparse[to], entries_seen(from));
}

static void refresh_panel(const pool *p)
{
    const view Z = some_panel(p);
    assert_ok(tg_copy(context, p->fresh_panel.handle, Z.handle));
    fill(Z, seen(p->fresh_panel));
}

static void (*const steps[])(const pool *p) = {
    multiply,         multiply,      multiply,       solve,       solve,       sample,        sample,
    multiply_densely, read_diagonal, write_diagonal, copy_values, copy_values, refresh_panel, refresh_panel};

/* ---- Pipelines ---- */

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

static pool new_pool(tg_type type, encoding form, int64_t width)
{
    const int64_t n = N / grain_of(form);
    pool p = {type};
    p.fresh_sparse = used_sparse(new_sparse(type, new_pattern(with_diagonal(scattered(n, n, n == N ? 3 : 1)), form)));
    for (int s = 0; s < SPARSE_COUNT; s++)
        p.sparse[s] = used_sparse(new_sparse_like(p.fresh_sparse, type, 1));
    for (int d = 0; d < DENSE_COUNT; d++)
        p.panels[d] = used_matrix(type, whole_numbers(type, N, width));
    p.fresh_panel = used_matrix(type, whole_numbers(type, N, width));
    p.square = used_matrix(type, constant(N, N, NAN));
    p.total = used_matrix(type, constant(N, width, 0));
    return p;
}

static void check_pipeline(int64_t number)
{
    encoding form = random_encoding_of((tg_sparse_format)pick(&number, FORMAT_COUNT));
    form.has_duplicates = false;
    const tg_type type = (tg_type)pick(&number, TYPE_COUNT);
    use_some_tile(N);
    const pool p = new_pool(type, form, 1 + number);
    for (int s = 0; s < STEPS; s++) {
        if (one_in(15))
            use_some_tile(N);
        steps[random_below(COUNT(steps))](&p);
    }
    for (int d = 0; d <= DENSE_COUNT; d++) {
        const view A = d < DENSE_COUNT ? p.panels[d] : p.total;
        const dense expected = seen(A);
        assert_within(result_of(A), exactly(expected));
    }
    for (int s = 0; s < SPARSE_COUNT; s++) {
        const dense expected = entries_seen(p.sparse[s]);
        assert_within(sparse_result_of(p.sparse[s]), exactly(expected));
    }
}

START_TEST(random_pipelines)
{
    run_cases((int64_t)FORMAT_COUNT * TYPE_COUNT * 4, 10, check_pipeline);
}
END_TEST

Suite *sparse_pipelines_suite(void)
{
    Suite *suite = suite_create("sparse_pipelines");
    add_test(suite, random_pipelines);
    return suite;
}
