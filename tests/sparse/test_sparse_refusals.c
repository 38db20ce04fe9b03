/* Bad patterns and bad arguments of the sparse routines are refused at once, on every rank, and change nothing. */
#include "tegula/dry_run.h"
#include "tests/sparse/sparse_trials.h"

enum { SHARE = 8, WIDTH = 3 };

static void assert_refusal(int line, const char *call, tg_status status, tg_status expected, int argument)
{
    assert_error_at(__FILE__, line, call, status, expected, -argument);
    assert_contains_at(__FILE__, line, tg_last_error()->message, scratch_text("argument %d ", argument));
}

#define assert_refused(call, argument) assert_refusal(__LINE__, #call, call, TG_INVALID_ARGUMENT, argument)
#define assert_unsupported(call, argument) assert_refusal(__LINE__, #call, call, TG_UNSUPPORTED, argument)
/* Where more than one argument could be blamed. */
#define assert_invalid(call) assert_status(call, TG_INVALID_ARGUMENT)

/* ---- Patterns. On a grid, only the last rank's is bad. ---- */

/* Each rank has a full square of this order, in blocks or slices of 2. */
static sparse_pattern *full_pattern(tg_sparse_format format, int64_t indexing)
{
    encoding form = encoding_of(format, indexing, 0);
    form.form.block = 2;
    outline o = {SHARE / grain_of(form) * rank_count, SHARE / grain_of(form)};
    for (int64_t i = 0; i < o.rows; i++)
        add_row(&o, i, o.cols, o.cols);
    return new_even_pattern(o, form, test_grid);
}

static void assert_pattern_refused(const sparse_pattern *good, sparse_pattern bad, const char *words)
{
    tg_matrix S = {0};
    void *values = scratch(sizeof(double) * 4 * SHARE * SHARE);
    assert_invalid(wrap_pattern(own_rank == rank_count - 1 ? &bad : good, &S, TG_DOUBLE, values));
    assert_contains(tg_last_error()->message, words);
    ck_assert_ptr_null(S.storage);
    ck_assert_int_eq(sum_over_ranks(tg_last_error()->info), rank_count * tg_last_error()->info);
}

static const void *altered(tg_type type, const void *array, int64_t count, int64_t index, int64_t value)
{
    void *copy = scratch((size_t)count * size_of(type));
    for (int64_t i = 0; i < count; i++)
        store(type, copy, i, i == index ? (double)value : load(type, array, i));
    return copy;
}

static void assert_index_refused(const sparse_pattern *p, bool is_row, int64_t index, int64_t value)
{
    sparse_pattern bad = *p;
    const void **array = is_row ? &bad.own.row_indices : &bad.own.col_indices;
    const char *name = scratch_text("%s_indices[%d]", is_row ? "row" : "col", (int)index);
    if (!*array)
        return;
    note("%s = %lld", name, (long long)value);
    *array = altered(p->own.index_type, *array, p->index_count, index, value);
    assert_pattern_refused(p, bad, name);
}

static bool is_skipped_on_grid(int number)
{
    return this_launch && (number + this_launch->rows) % (3 * this_launch->every) != 0;
}

START_TEST(indices_out_of_range)
{
    for (int number = 0; number < FORMAT_COUNT * INDEXING_COUNT; number++, clean_up()) {
        if (is_skipped_on_grid(number))
            continue;
        const sparse_pattern *p = full_pattern((tg_sparse_format)(number % FORMAT_COUNT), number / FORMAT_COUNT);
        const int64_t base = p->own.base, end = base + (p->own.format == TG_BSR ? SHARE / 2 : SHARE);
        for (int is_row = 0; is_row < 2; is_row++) {
            assert_index_refused(p, is_row, 7, end);
            assert_index_refused(p, is_row, 0, p->own.format == TG_SLICED_ELL && base == 0 ? -2 : base - 1);
            assert_index_refused(p, is_row, 15, p->own.index_type == TG_INT64 ? 0x100000001 : INT32_MIN);
        }
    }
}
END_TEST

static int64_t offset_at(const sparse_pattern *p, int64_t index)
{
    return (int64_t)creal(load(offset_type_of(&p->own), p->own.offsets, index));
}

static void assert_offset_refused(const sparse_pattern *p, int64_t index, int64_t value)
{
    sparse_pattern bad = *p;
    note("offsets[%d] = %lld", (int)index, (long long)value);
    bad.own.offsets = altered(offset_type_of(&p->own), p->own.offsets, p->offset_count, index, value);
    assert_pattern_refused(p, bad, scratch_text("offsets[%d]", (int)index));
}

START_TEST(bad_offsets)
{
    for (int number = 0; number < FORMAT_COUNT * INDEXING_COUNT; number++, clean_up()) {
        if (number % FORMAT_COUNT == TG_COO || is_skipped_on_grid(number))
            continue;
        const sparse_pattern *p = full_pattern((tg_sparse_format)(number % FORMAT_COUNT), number / FORMAT_COUNT);
        const int64_t last = p->offset_count - 1;
        assert_offset_refused(p, 3, offset_at(p, 2) - 2);
        assert_offset_refused(p, 0, p->own.base + 2);
        assert_offset_refused(p, 0, p->own.base - 2);
        assert_offset_refused(p, last, offset_at(p, last) + 2);
        assert_offset_refused(p, last, offset_at(p, last) - 2);
        if (p->own.format == TG_SLICED_ELL)
            assert_offset_refused(p, 2, offset_at(p, 2) + 1);
    }
}
END_TEST

#define assert_member_refused(p, member, value, words) \
    do {                                               \
        sparse_pattern bad = *(p);                     \
        bad.own.member = value;                        \
        describe("%s = %s", #member, #value);          \
        assert_pattern_refused(p, bad, words);         \
    } while (0)

START_TEST(bad_members_of_a_pattern)
{
    const sparse_pattern *csr = full_pattern(TG_CSR, 0), *coo = full_pattern(TG_COO, 0), *bsr = full_pattern(TG_BSR, 0);
    const sparse_pattern *ell = full_pattern(TG_SLICED_ELL, 0);
    assert_member_refused(csr, format, (tg_sparse_format)FORMAT_COUNT, "format");
    assert_member_refused(csr, index_type, TG_HALF, "type");
    assert_member_refused(csr, offset_type, TG_HALF, "type");
    assert_member_refused(csr, base, 2, "base");
    assert_member_refused(csr, reserved[3], 1, "reserved");
    assert_member_refused(coo, entries, -1, "entries");
    assert_member_refused(csr, offsets, NULL, "offsets");
    assert_member_refused(csr, col_indices, NULL, "col_indices");
    assert_member_refused(coo, row_indices, NULL, "row_indices");
    assert_member_refused(ell, block, 0, "block");
    assert_member_refused(bsr, block, 1, "block");
    assert_member_refused(bsr, block, 129, "block");
    assert_member_refused(bsr, block, 3, "block");
    assert_member_refused(bsr, entries, SHARE * SHARE + 1, "entries");
}
END_TEST

START_TEST(bad_wraps)
{
    const int32_t offsets[] = {0, 1, 2}, cols[] = {1, 0};
    const tg_pattern p = {TG_CSR, TG_INT32, .entries = 2, .offsets = offsets, .col_indices = cols};
    double values[2] = {0};
    tg_matrix S = {0};
    assert_refused(tg_wrap_sparse(context, NULL, TG_DOUBLE, 2, 2, &p, values), 1);
    assert_refused(tg_wrap_sparse(context, &S, (tg_type)EVERY_TYPE_COUNT, 2, 2, &p, values), 2);
    assert_unsupported(tg_wrap_sparse(context, &S, TG_INT32, 2, 2, &p, values), 2);
    assert_refused(tg_wrap_sparse(context, &S, TG_DOUBLE, -1, 2, &p, values), 3);
    assert_refused(tg_wrap_sparse(context, &S, TG_DOUBLE, 2, -1, &p, values), 4);
    assert_refused(tg_wrap_sparse(context, &S, TG_DOUBLE, 2, 2, NULL, values), 5);
    assert_refused(tg_wrap_sparse(context, &S, TG_DOUBLE, 2, 2, &p, NULL), 6);
    ck_assert_ptr_null(S.storage);
}
END_TEST

/* ---- Arguments ---- */

enum { N = 12, GAP = 7 };

static struct {
    sparse_view sparse[2];
    view dense[3];
} operands;
/* S and T are tridiagonal, on one pattern. D is square, and X and Z have WIDTH columns. */
static tg_matrix S, T, D, X, Z;

static void make_operands(void)
{
    operands.sparse[0] = new_sparse(TG_DOUBLE, new_even_pattern(banded(N, 1), encoding_of(TG_CSR, 0, 0), test_grid));
    operands.sparse[1] = new_sparse_like(operands.sparse[0], TG_DOUBLE, 1);
    for (int d = 0; d < COUNT(operands.dense); d++)
        operands.dense[d] = new_padded(TG_DOUBLE, N, d ? WIDTH : N, HOST_MEMORY, 0, N);
    S = use_sparse(operands.sparse[0]), T = use_sparse(operands.sparse[1]);
    D = use(operands.dense[0]), X = use(operands.dense[1]), Z = use(operands.dense[2]);
}

static void assert_nothing_changed(void)
{
    assert_ok(tg_wait(context));
    for (int s = 0; s < COUNT(operands.sparse); s++)
        assert_sparse_untouched(operands.sparse[s]);
    for (int d = 0; d < COUNT(operands.dense); d++)
        assert_untouched(operands.dense[d]);
}

static tg_matrix columns(tg_matrix A, int64_t first, int64_t count)
{
    return tg_block(A, 0, first, A.rows, count);
}

static tg_matrix sparse_of(tg_type type, outline o)
{
    return use_sparse(new_sparse(type, new_pattern(o, encoding_of(TG_CSR, 0, 0))));
}

START_TEST(bad_products)
{
    make_operands();
    assert_refused(tg_spmm(context, I, S, X, 0, TG_NONE, Z), 1);
    assert_refused(tg_spmm(context, 1, D, X, 0, TG_NONE, Z), 2);
    assert_refused(tg_spmm(context, 1, (tg_matrix){0}, X, 0, TG_NONE, Z), 2);
    assert_refused(tg_spmm(context, 1, tg_block(S, 1, 0, N - 1, N), X, 0, TG_NONE, tg_block(Z, 0, 0, N - 1, WIDTH)), 2);
    assert_refused(tg_spmm(context, 1, S, T, 0, TG_NONE, D), 3);
    assert_refused(tg_spmm(context, 1, S, X, I, Z, Z), 4);
    assert_refused(tg_spmm(context, 1, S, X, 1, TG_NONE, Z), 5);
    assert_refused(tg_spmm(context, 1, S, D, 0, TG_NONE, T), 6);
    assert_invalid(tg_spmm(context, 1, S, tg_block(X, 0, 0, N - 1, WIDTH), 0, TG_NONE, Z));
    assert_invalid(tg_spmm(context, 1, S, X, 0, TG_NONE, columns(Z, 0, 2)));
    assert_invalid(tg_spmm(context, 1, S, X, 1, D, Z));
    assert_invalid(tg_spmm(context, 1, S, new_matrix(TG_FLOAT, N, WIDTH).handle, 0, TG_NONE, Z));
    assert_invalid(tg_spmm(context, 1, S, columns(D, 0, WIDTH), 0, TG_NONE, columns(D, 1, WIDTH)));
    assert_invalid(tg_spmm(context, 1, S, X, 1, columns(D, 0, WIDTH), columns(D, 1, WIDTH)));
    assert_invalid(tg_spmv(context, 1, S, X, 0, TG_NONE, Z));
    const tg_matrix narrow = new_matrix(TG_HALF, N, 1).handle;
    assert_unsupported(tg_spmv(context, 1, sparse_of(TG_HALF, banded(N, 1)), narrow, 0, TG_NONE, narrow), 2);
    assert_nothing_changed();
}
END_TEST

START_TEST(bad_solves)
{
    make_operands();
    assert_refused(tg_spsm(context, 1, S, X, Z), 2);
    assert_refused(tg_spsm(context, 1, tg_lower(D), X, Z), 2);
    assert_refused(tg_spsm(context, 1, tg_lower(sparse_of(TG_DOUBLE, scattered(N, N + 1, 3))), X, Z), 2);
    assert_refused(tg_spsm(context, 1, tg_lower(S), T, D), 3);
    assert_invalid(tg_spsm(context, 1, tg_lower(S), X, D));
    assert_invalid(tg_spsm(context, 1, tg_lower(S), columns(D, 0, WIDTH), columns(D, 1, WIDTH)));
    assert_invalid(tg_spsm(context, 1, tg_lower(S), X, tg_batch(columns(D, 0, WIDTH), 2, (int64_t)N * WIDTH)));
    assert_refused(tg_analyze(context, TG_FOR_SPSM, S), 2);
    assert_refused(tg_analyze(context, TG_FOR_SPMV, D), 2);
    assert_refused(tg_analyze(context, (tg_sparse_use)(TG_FOR_SDDMM + 1), S), 1);
    assert_nothing_changed();
}
END_TEST

START_TEST(bad_samples)
{
    make_operands();
    assert_refused(tg_sddmm(context, 1, T, D, 0, S), 2);
    assert_refused(tg_sddmm(context, 1, X, tg_transpose(Z), 0, D), 5);
    assert_refused(tg_sddmm(context, 1, X, tg_transpose(Z), 0, tg_unit(tg_lower(S))), 5);
    assert_invalid(tg_sddmm(context, 1, X, D, 0, S));
    assert_invalid(tg_sddmm(context, 1, D, X, 0, S));
    assert_invalid(tg_sddmm(context, 1, X, new_matrix(TG_FLOAT, WIDTH, N).handle, 0, S));
    assert_refused(tg_softmax(context, D), 1);
    assert_refused(tg_softmax(context, tg_unit(tg_lower(S))), 1);
    assert_unsupported(tg_softmax(context, sparse_of(TG_COMPLEX_FLOAT, banded(N, 1))), 1);
    assert_nothing_changed();
}
END_TEST

START_TEST(bad_batches)
{
    make_operands();
    const int64_t apart = (int64_t)N * WIDTH;
    const tg_matrix first = columns(D, 0, WIDTH), pair = tg_batch(first, 2, apart);
    const sparse_view three = new_sparse_like(operands.sparse[0], TG_DOUBLE, 3);
    assert_refused(tg_spmm(context, 1, S, X, 0, TG_NONE, tg_batch(first, N / WIDTH + 1, apart)), 6);
    assert_refused(tg_spmm(context, 1, S, X, 0, TG_NONE, tg_batch(first, 2, apart + 1)), 6);
    assert_refused(tg_spmm(context, 1, S, X, 0, TG_NONE, tg_batch(first, 2, INT64_MAX)), 6);
    assert_refused(tg_spmm(context, 1, S, X, 0, TG_NONE, tg_batch(first, -1, apart)), 6);
    assert_refused(tg_spmm(context, 1, S, X, 0, TG_NONE, tg_batch(first, 2, N)), 6);
    assert_refused(tg_spmm(context, 1, S, X, 0, TG_NONE, tg_batch(first, 2, 0)), 6);
    assert_invalid(tg_spmm(context, 1, S, pair, 0, TG_NONE, Z));
    assert_invalid(tg_spmm(context, 1, use_sparse(three), X, 0, TG_NONE, pair));
    assert_invalid(tg_spmm(context, 1, S, columns(D, WIDTH + 1, WIDTH), 0, TG_NONE, pair));
    assert_invalid(tg_sddmm(context, 1, pair, tg_transpose(X), 0, three.handle));
    assert_invalid(tg_sddmm(context, 1, pair, tg_transpose(X), 0, S));
    assert_refused(tg_softmax(context, tg_batch(S, 2, three.of->stride)), 1);
    assert_refused(tg_softmax(context, tg_batch(three.of->handle, 4, three.of->stride)), 1);
    assert_refused(tg_softmax(context, tg_batch(three.of->handle, 2, 1)), 1);
    assert_sparse_untouched(three);
    assert_nothing_changed();
}
END_TEST

START_TEST(dense_routines_take_no_sparse_matrix_and_no_batch)
{
    make_operands();
    const tg_matrix pair = tg_batch(columns(D, 0, WIDTH), 2, (int64_t)N * WIDTH), one = tg_block(Z, 0, 0, 1, 1);
    tg_scalar element = 0;
    assert_refused(tg_gemm(context, 1, S, X, 0, Z), 2);
    assert_refused(tg_gemm(context, 1, X, tg_transpose(Z), 0, S), 5);
    assert_refused(tg_trsm(context, TG_LEFT, 1, tg_lower(S), X), 3);
    assert_refused(tg_potrf(context, tg_lower(S)), 1);
    assert_refused(tg_add(context, 1, S, 1, D), 2);
    assert_refused(tg_laset(context, 0, 1, S), 3);
    assert_refused(tg_norm(context, TG_NORM_MAX, S, one), 2);
    assert_refused(tg_element(S, 0, 0, &element), 1);
    assert_refused(tg_add(context, 1, tg_diagonal(S), 1, columns(Z, 0, 1)), 2);
    assert_refused(tg_laset(context, 0, 1, tg_diagonal(S)), 3);
    assert_refused(tg_spmv(context, 1, S, tg_diagonal(T), 0, TG_NONE, columns(Z, 0, 1)), 3);
    assert_refused(tg_laset(context, 0, 1, pair), 3);
    assert_refused(tg_copy(context, pair, Z), 1);
    assert_refused(tg_add(context, 1, X, 1, pair), 4);
    assert_nothing_changed();
}
END_TEST

START_TEST(bad_copies)
{
    make_operands();
    assert_invalid(tg_copy(context, D, S));
    assert_invalid(tg_copy(context, S, X));
    assert_invalid(tg_copy(context, S, sparse_of(TG_DOUBLE, banded(N, 2))));
    assert_invalid(tg_copy(context, S, tg_transpose(T)));
    assert_invalid(tg_copy(context, X, tg_diagonal(S)));
    assert_invalid(tg_copy(context, columns(X, 0, 1), tg_diagonal(tg_unit(tg_lower(S)))));
    assert_refused(tg_copy(context, tg_block(X, 0, 0, 1, 1), tg_diagonal(tg_diagonal(S))), 2);
    assert_nothing_changed();
}
END_TEST

START_TEST(a_diagonal_with_a_gap_cannot_be_written)
{
    make_operands();
    outline o = {N, N};
    for (int64_t i = 0; i < N; i++)
        add_position(&o, i, i == GAP || i == N - 1 ? 0 : i);
    const sparse_view G = new_sparse(TG_DOUBLE, new_pattern(o, random_scalar_encoding()));
    assert_refused(tg_copy(context, columns(X, 0, 1), tg_diagonal(use_sparse(G))), 2);
    assert_contains(tg_last_error()->message, scratch_text("row %d", GAP + 1));
    assert_sparse_untouched(G);
}
END_TEST

START_TEST(bad_models_for_other_values)
{
    make_operands();
    tg_matrix made = {0};
    const int64_t length = tg_entries(S);
    int64_t *numbers = scratch(sizeof *numbers * N * N);
    assert_refused(tg_create_sparse_like(context, NULL, S, TG_DOUBLE, length), 1);
    assert_refused(tg_create_sparse_like(context, &made, D, TG_DOUBLE, length), 2);
    assert_refused(tg_create_sparse_like(context, &made, S, TG_DOUBLE, length - (own_rank == 0)), 4);
    assert_refused(tg_wrap_sparse_like(context, &made, S, TG_DOUBLE, length - 1, numbers), 4);
    assert_refused(tg_wrap_sparse_like(context, &made, S, TG_DOUBLE, length, own_rank ? numbers : NULL), 5);
    ck_assert_ptr_null(made.storage);
    assert_refused(tg_coordinates(D, numbers, numbers), 1);
    assert_refused(tg_laset(context, 0, 0, tg_values(D)), 3);
    assert_nothing_changed();
}
END_TEST

START_TEST(a_dry_run_takes_no_sparse_matrix)
{
    make_operands();
    tg_plan plan;
    assert_ok(tg_dry_run_begin(context, NULL));
    assert_status(tg_spmm(context, 1, S, X, 0, TG_NONE, Z), TG_UNSUPPORTED);
    assert_status(tg_spsm(context, 1, tg_lower(S), X, Z), TG_UNSUPPORTED);
    assert_status(tg_sddmm(context, 1, X, tg_transpose(Z), 0, S), TG_UNSUPPORTED);
    assert_status(tg_softmax(context, S), TG_UNSUPPORTED);
    assert_status(tg_copy(context, S, D), TG_UNSUPPORTED);
    assert_status(tg_copy(context, columns(X, 0, 1), tg_diagonal(S)), TG_UNSUPPORTED);
    assert_ok(tg_dry_run_end(context, &plan));
    ck_assert_int_eq(plan.tasks, 0);
    assert_nothing_changed();
}
END_TEST

START_TEST(on_a_grid)
{
    make_operands();
    assert_refused(tg_laset(context, 0, 0, tg_values(S)), 3);
    assert_unsupported(tg_softmax(context, tg_transpose(S)), 1);
    const sparse_pattern *p = full_pattern(TG_COO, 0);
    sparse_pattern bad = *p;
    bad.own_rows++;
    assert_pattern_refused(p, bad, "own_rows");
    bad.own_rows = -1;
    assert_pattern_refused(p, bad, "own_rows");

    tg_matrix local = {0};
    assert_ok(tg_wrap(context, &local, TG_DOUBLE, N, WIDTH, scratch(sizeof(double) * N * WIDTH), N));
    const tg_status status = tg_spmm(context, 1, S, local, 0, TG_NONE, Z);
    assert_ok(tg_free(&local));
    assert_invalid(status);
    assert_nothing_changed();
}
END_TEST

Suite *sparse_refusals_suite(void)
{
    Suite *suite = suite_create("sparse_refusals");
    add_test(suite, indices_out_of_range);
    add_test(suite, bad_offsets);
    add_test(suite, bad_members_of_a_pattern);
    add_test(suite, this_launch ? on_a_grid : bad_wraps);
    add_test(suite, bad_products);
    add_test(suite, bad_solves);
    add_test(suite, bad_samples);
    add_test(suite, bad_batches);
    add_test(suite, dense_routines_take_no_sparse_matrix_and_no_batch);
    add_test(suite, bad_copies);
    add_test(suite, a_diagonal_with_a_gap_cannot_be_written);
    add_test(suite, bad_models_for_other_values);
    add_test(suite, a_dry_run_takes_no_sparse_matrix);
    return suite;
}
