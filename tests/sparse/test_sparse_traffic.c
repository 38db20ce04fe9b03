/* What passes between ranks: only the rows of x that each needs, and one status, however their entries differ. */
#include "tests/sparse/sparse_trials.h"
#include "tests/support/files.h"
#include "tests/support/spread.h"

enum { SHARE = 300 };

static int64_t bytes_sent(void)
{
    assert_ok(tg_wait(context));
    return sum_over_ranks(tg_count(context, TG_BYTES_SENT_BY_MPI) + tg_count(context, TG_BYTES_SENT_BY_NCCL));
}

/* Over all ranks, the rows of x that one needs and another has. */
static int64_t halo_of(sparse_view S)
{
    bool *is_needed = scratch((size_t)(rank_count * S.cols));
    int64_t rows = 0;
    FOR_EACH_ENTRY (S, e, at) {
        bool *flag = &is_needed[at.row / SHARE * S.cols + at.col];
        rows += !*flag && at.row / SHARE != at.col / SHARE;
        *flag = true;
    }
    return rows;
}

typedef enum { NO_HALO, NEIGHBOURS, SCATTERED_HALO, HALO_COUNT } halo;

static outline outline_with(halo kind)
{
    const int64_t n = (int64_t)SHARE * rank_count;
    outline o = banded(n, kind == NO_HALO ? 0 : 2);
    for (int64_t i = 0; i < n && kind == SCATTERED_HALO; i += 1 + random_below(20))
        add_row(&o, i, 2, n);
    return o;
}

START_TEST(a_product_sends_only_its_halo)
{
    const int64_t width = _i < HALO_COUNT ? 1 : 5;
    tg_grid *grid = scratch_grid(MPI_COMM_WORLD, 0, 1);
    spread_as((spread_choice){grid, CYCLIC, {SHARE, width, 0, 0}});
    const memory_kind memory = this_launch->nccl ? DEVICE_MEMORY : HOST_MEMORY;
    const outline o = outline_with((halo)(_i % HALO_COUNT));
    const sparse_view S = new_sparse_in(memory, TG_DOUBLE, new_even_pattern(o, random_scalar_encoding(), grid));
    const view X = new_in(memory, TG_DOUBLE, S.cols, width), Z = new_in(memory, TG_DOUBLE, S.rows, width);
    fill_entries_randomly(S);
    const dense x = fill_randomly(X);
    assert_ok(tg_analyze(context, width == 1 ? TG_FOR_SPMV : TG_FOR_SPMM, use_sparse(S)));
    const int64_t before = bytes_sent();
    assert_ok((width == 1 ? tg_spmv : tg_spmm)(context, 1, S.handle, use(X), 0, TG_NONE, use(Z)));
    assert_within(result_of(Z), product_estimate(1, S, 0, x, 0, x));
    ck_assert_int_eq(bytes_sent() - before, halo_of(S) * width * (int64_t)sizeof(double));
}
END_TEST

enum { MOST_ENTRIES = 4 };

/* Each rank has one row. The last has all its entries and the others half, but all have room for two full ones. */
static tg_matrix uneven_rows(void)
{
    static const int32_t columns[MOST_ENTRIES] = {0, 1, 2, 3};
    const int32_t entries = own_rank == rank_count - 1 ? MOST_ENTRIES : MOST_ENTRIES / 2, offsets[] = {0, entries};
    const tg_pattern pattern = {TG_CSR, TG_INT32, .entries = entries, .offsets = offsets, .col_indices = columns};
    double *values = scratch(MOST_ENTRIES * sizeof *values);
    tg_matrix *S = scratch_matrix(), *T = scratch_matrix();
    assert_ok(
        tg_wrap_sparse_distributed(context, S, test_grid, TG_DOUBLE, rank_count, MOST_ENTRIES, 1, &pattern, values));
    assert_ok(tg_create_sparse_like(context, T, *S, TG_DOUBLE, (int64_t)2 * MOST_ENTRIES));
    return *T;
}

START_TEST(a_batch_that_one_rank_refuses_is_refused_on_all)
{
    const tg_matrix T = uneven_rows();
    assert_error(tg_softmax(context, tg_batch(T, 2, MOST_ENTRIES / 2)), TG_INVALID_ARGUMENT, -1);
    assert_contains(tg_last_error()->message, "overlap");
    assert_error(tg_softmax(context, tg_batch(T, 2, MOST_ENTRIES + 1)), TG_INVALID_ARGUMENT, -1);
    assert_ok(tg_softmax(context, tg_batch(T, 2, MOST_ENTRIES)));
    assert_ok(tg_check(T));
}
END_TEST

START_TEST(a_failed_batch_stays_failed_on_all_ranks)
{
    const tg_matrix T = uneven_rows(), both = tg_batch(T, 2, MOST_ENTRIES);
    tg_matrix *A = scratch_matrix(), *B = scratch_matrix();
    assert_ok(tg_create_distributed(context, A, test_grid, TG_DOUBLE, rank_count, 1));
    assert_ok(tg_create_distributed(context, B, test_grid, TG_DOUBLE, 1, MOST_ENTRIES));
    assert_ok(tg_potrf(context, tg_lower(tg_block(*A, 0, 0, 1, 1))));
    assert_ok(tg_sddmm(context, 1, *A, *B, 0, both));
    assert_ok(tg_laset(context, 1, 1, *A));
    assert_ok(tg_sddmm(context, 1, *A, *B, 0, _i ? both : T));
    assert_status(tg_sync(both), TG_NOT_POSITIVE_DEFINITE);
    assert_ok(tg_check(both));
}
END_TEST

Suite *sparse_traffic_suite(void)
{
    Suite *suite = suite_create("sparse_traffic");
    add_loop_test(suite, a_product_sends_only_its_halo, 2 * HALO_COUNT);
    add_test(suite, a_batch_that_one_rank_refuses_is_refused_on_all);
    add_loop_test(suite, a_failed_batch_stays_failed_on_all_ranks, 2);
    return suite;
}
