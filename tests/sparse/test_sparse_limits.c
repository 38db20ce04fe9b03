/* Sparse matrices at the limits of sizes, of memory and of the workers' life. */
#include "tests/sparse/sparse_trials.h"
#include "tests/support/files.h"

#include <stdlib.h>
#include <unistd.h>

static tg_matrix wrapped_floats(float *data, int64_t rows, int64_t cols)
{
    tg_matrix *A = scratch_matrix();
    assert_ok(tg_wrap(context, A, TG_FLOAT, rows, cols, data, rows));
    return *A;
}

static tg_matrix floats_by(bool rows_first, float *data, int64_t rows, int64_t cols)
{
    return rows_first ? tg_transpose(wrapped_floats(data, cols, rows)) : wrapped_floats(data, rows, cols);
}

static void assert_all_are(const float *data, int64_t count, float value)
{
    for (int64_t e = 0; e < count; e++)
        if (data[e] != value)
            ck_abort_msg("element %lld is %g, not %g", (long long)e, data[e], value);
}

/* That is more than 65535 groups of 16, the most that the second dimension of a CUDA grid takes. */
START_TEST(a_million_columns)
{
    const int64_t width = 1048561;
    const sparse_view S = new_sparse(TG_FLOAT, new_pattern(banded(2, 0), encoding_of(TG_CSR, 0, 0)));
    fill_entries(S, constant(2, 1, 1));
    float *x = scratch(2 * (size_t)width * sizeof *x), *z = scratch(2 * (size_t)width * sizeof *z);
    for (int64_t e = 0; e < 2 * width; e++)
        x[e] = 1;
    const tg_matrix X = floats_by(_i, x, 2, width), Z = floats_by(_i, z, 2, width);
    note("product, by %s", _i ? "rows" : "columns");
    assert_ok(tg_spmm(context, 1, use_sparse(S), X, 0, TG_NONE, Z));
    assert_ok(tg_sync(Z));
    assert_all_are(z, 2 * width, 1);
    note("solve");
    assert_ok(tg_spsm(context, 2, tg_lower(S.handle), X, Z));
    assert_ok(tg_sync(Z));
    assert_all_are(z, 2 * width, 2);
    note("sample");
    assert_ok(tg_sddmm(context, 1, X, tg_transpose(Z), 0, S.handle));
    assert_equal(sparse_result_of(S), constant(2, 1, 2 * (double)width));
    assert_ran_as_placed(context);
}
END_TEST

enum { BAND = 1024, HUGE_ROWS = (1 << 21) + 5000, HUGE_COLS = HUGE_ROWS + BAND - 1, HUGE_SECONDS = 600 };

static float value_in_row(int64_t row)
{
    return (float)(1 + row % 3);
}

/* Row i has the same value in the columns from i on. */
static tg_matrix huge_band(void)
{
    const int64_t entries = (int64_t)HUGE_ROWS * BAND;
    int64_t *offsets = scratch((HUGE_ROWS + 1) * sizeof *offsets);
    float *values = scratch((size_t)entries * sizeof *values);
    tg_matrix *S = scratch_matrix();
    int32_t *cols = malloc((size_t)entries * sizeof *cols);
    if (!cols)
        abort();
    for (int64_t i = 0; i < HUGE_ROWS; i++) {
        offsets[i + 1] = (i + 1) * BAND;
        for (int64_t k = 0; k < BAND; k++) {
            cols[i * BAND + k] = (int32_t)(i + k);
            values[i * BAND + k] = value_in_row(i);
        }
    }
    const tg_pattern p = {TG_CSR, TG_INT32, TG_INT64, .entries = entries, .offsets = offsets, .col_indices = cols};
    const tg_status status = tg_wrap_sparse(context, S, TG_FLOAT, HUGE_ROWS, HUGE_COLS, &p, values);
    free(cols);
    assert_ok(status);
    return *S;
}

static void assert_huge_product(tg_matrix S, bool is_transposed)
{
    describe("%s", is_transposed ? "transposed" : "plain");
    alarm(HUGE_SECONDS);
    S = is_transposed ? tg_transpose(S) : S;
    float *x = scratch((size_t)S.cols * sizeof *x), *z = scratch((size_t)S.rows * sizeof *z);
    double *sums = scratch((size_t)(S.cols + 1) * sizeof *sums); /* of the terms before each */
    for (int64_t j = 0; j < S.cols; j++) {
        x[j] = (float)(1 + random_below(100));
        sums[j + 1] = sums[j] + x[j] * (is_transposed ? value_in_row(j) : 1);
    }
    const tg_matrix Z = wrapped_floats(z, S.rows, 1);
    assert_ok(tg_spmv(context, 1, S, wrapped_floats(x, S.cols, 1), 0, TG_NONE, Z));
    assert_ok(tg_sync(Z));
    for (int64_t i = 0; i < S.rows; i++) {
        const double expected = is_transposed ? sums[i < S.cols ? i + 1 : S.cols] - sums[i < BAND ? 0 : i + 1 - BAND]
                                              : value_in_row(i) * (sums[i + BAND] - sums[i]);
        if (z[i] != expected)
            ck_abort_msg("row %lld is %g, not %g", (long long)i, z[i], expected);
    }
}

START_TEST(more_entries_than_32_bits_count)
{
    if (!getenv("TEGULA_TEST_HUGE"))
        SKIP("TEGULA_TEST_HUGE is not set");
    /* A task may take only a stream's share of the GPU, and one that reorders the values takes all of them. */
    stop_workers();
    assert_ok(tg_set(NULL, "streams", "2"));
    alarm(HUGE_SECONDS);
    const tg_matrix S = huge_band();
    ck_assert_int_gt(tg_entries(S), INT32_MAX);
    assert_huge_product(S, false);
    assert_huge_product(S, true);
    assert_ran_as_placed(context);
}
END_TEST

START_TEST(sparse_matrices_outlive_the_workers)
{
    enum { N = 40 };
    use_tile(15);
    const sparse_pattern *p = new_pattern(with_diagonal(scattered(N, N, 6)), random_scalar_encoding());
    const sparse_view S = new_sparse(TG_DOUBLE, p), turned = sparse_oriented(S, TRANSPOSED);
    const view X = new_matrix(TG_DOUBLE, N, 2);
    fill_dominantly(S);
    const dense x = fill_randomly(X);
    assert_solves_with(sparse_part(turned, UPPER), 1);
    assert_ok(tg_spmm(context, 1, turned.handle, use(X), 0, TG_NONE, X.handle));
    assert_ok(tg_finalize());
    assert_within(result_of(X), product_estimate(1, turned, 0, x, 0, x));
    assert_multiplies_by(S, 1);
    assert_multiplies_by(turned, 3);
    assert_solves_with(sparse_part(turned, UPPER), 1);
    assert_samples_into(S, 4);
    note("freed while the workers are stopped");
    assert_ok(tg_finalize());
    assert_ok(tg_free(&S.of->handle));
}
END_TEST

/* CSR in host memory, with rows of up to so many entries. */
static tg_matrix wrap_ragged(int32_t order, int longest)
{
    int32_t *offsets = scratch(((size_t)order + 1) * sizeof *offsets);
    int32_t *columns = scratch((size_t)order * (size_t)longest * sizeof *columns);
    float *values = scratch((size_t)order * (size_t)longest * sizeof *values);
    for (int32_t i = 0, e = 0; i < order; offsets[++i] = e) {
        for (int k = 0; k <= i % longest * 7 % longest; k++, e++) {
            columns[e] = (i + 31 * k) % order;
            values[e] = 1.0F / (float)(1 + e % 97);
        }
    }
    const tg_pattern pattern = {TG_CSR, TG_INT32, .entries = offsets[order], .offsets = offsets,
                                .col_indices = columns};
    tg_matrix S;
    assert_ok(tg_wrap_sparse(context, &S, TG_FLOAT, order, order, &pattern, values));
    return S;
}

START_TEST(a_batch_of_one_matrix_is_not_copied_for_each_member)
{
    enum { ORDER = 300, MEMBERS = 200 };
    tg_matrix S = wrap_ragged(ORDER, 20);
    const view X = new_holding(TG_FLOAT, constant(ORDER, 1, 1)), Z = new_matrix(TG_FLOAT, ORDER, MEMBERS);
    tg_matrix all;
    assert_ok(tg_create(context, &all, TG_FLOAT, ORDER, MEMBERS));
    assert_ok(tg_spmm(context, 1, tg_batch(tg_transpose(S), MEMBERS, 0), use(X), 0, TG_NONE,
                      tg_batch(tg_block(all, 0, 0, ORDER, 1), MEMBERS, ORDER)));
    const int64_t before = tasks_so_far();
    assert_ok(tg_spmv(context, 1, tg_transpose(S), X.handle, 0, TG_NONE, tg_block(all, 0, 0, ORDER, 1)));
    ck_assert_int_eq(tasks_so_far() - before, 1);
    assert_ok(tg_copy(context, all, use(Z)));
    const dense results = result_of(Z);
    FOR_EACH_ELEMENT (results, i, j)
        ck_assert_double_eq_tol(creal(AT(results, i, j)), creal(AT(results, i, 0)), 1e-5);
    ck_assert_double_gt(largest(results), 0);
    assert_ok(tg_free(&all));
    assert_ok(tg_free(&S));
}
END_TEST

/* Returns its tasks on the GPU. */
static int64_t multiply_ragged(int32_t order, int64_t width, float *z)
{
    float *x = scratch((size_t)(order * width) * sizeof *x);
    for (int64_t i = 0; i < order * width; i++)
        x[i] = 1.0F / (float)(1 + i % 89);
    tg_matrix S = wrap_ragged(order, 200), X, Z;
    assert_ok(tg_wrap(context, &X, TG_FLOAT, width, order, x, width));
    assert_ok(tg_wrap(context, &Z, TG_FLOAT, width, order, z, width));
    const int64_t before = tg_count(context, TG_TASKS_ON_GPU);
    assert_ok(tg_spmm(context, 1, S, tg_transpose(X), 0, TG_NONE, tg_transpose(Z)));
    assert_ok(tg_free(&Z) | tg_free(&X) | tg_free(&S));
    assert_ok(tg_wait(context));
    return tg_count(context, TG_TASKS_ON_GPU) - before;
}

START_TEST(a_matrix_larger_than_the_gpu_gives_the_same_bits)
{
    enum { ORDER = 500000 };
    const int64_t width = _i ? 4 : 1;
    const size_t bytes = (size_t)(ORDER * width) * sizeof(float);
    float *whole = scratch(bytes), *in_blocks = scratch(bytes);
    ck_assert_int_eq(multiply_ragged(ORDER, width, whole), 1);
    stop_workers();
    assert_ok(tg_set(NULL, "gpus", "1") | tg_set(NULL, "gpu_memory", "256M") | tg_set(NULL, "streams", "2"));
    const int64_t blocks = multiply_ragged(ORDER, width, in_blocks);
    ck_assert_int_gt(blocks, 4);
    /* The host only cuts the values into those blocks. */
    ck_assert_int_eq(tg_count(context, TG_TASKS_ON_CPU), blocks);
    ck_assert_float_gt(whole[ORDER - 1], 0);
    ck_assert_int_eq(memcmp(whole, in_blocks, bytes), 0);
}
END_TEST

Suite *sparse_limits_suite(void)
{
    Suite *suite = suite_create("sparse_limits");
    const placement *place = current_placement();
    /* Once on each kind of device. */
    if (place->workers == CORES_ONLY || place->memory == HOST_MEMORY) {
        add_loop_test(suite, a_million_columns, 2);
        add_test(suite, more_entries_than_32_bits_count);
    }
    add_test(suite, sparse_matrices_outlive_the_workers);
    add_test(suite, a_batch_of_one_matrix_is_not_copied_for_each_member);
    if (current_placement()->workers == GPUS_ONLY && current_placement()->memory == HOST_MEMORY)
        add_loop_test(suite, a_matrix_larger_than_the_gpu_gives_the_same_bits, 2);
    return suite;
}
