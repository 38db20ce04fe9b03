/* Only the rows of x that a rank needs travel. */
#include "sparse_trials.h"
#include "spread.h"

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

Suite *sparse_traffic_suite(void)
{
    Suite *suite = suite_create("sparse_traffic");
    add_loop_test(suite, a_product_sends_only_its_halo, 2 * HALO_COUNT);
    return suite;
}
