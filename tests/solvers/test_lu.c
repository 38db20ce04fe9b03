/* tg_getrf and tg_getrs. */
#include "tests/support/files.h"
#include "tests/support/problems.h"
#include "tests/support/ranks.h"
#include "tests/support/sweep.h"

#include <lapacke.h>
#include <sys/mman.h>

typedef enum { INT32_PIVOTS, INT64_PIVOTS, PIVOTS_IN_A_ROW, NO_PIVOTS, PIVOTING_COUNT } pivoting;

enum {
    OP_COUNT = TG_ADJOINT + 1,
    GETRF_VARIANTS = ORIENTATION_COUNT * PIVOTING_COUNT,
    GETRS_VARIANTS = ORIENTATION_COUNT * ORIENTATION_COUNT * OP_COUNT,
    ONE_TILE = 1024
};

static int64_t least(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

/* Without a specimen for no pivoting. */
static view new_pivots(pivoting how, int64_t count)
{
    if (how == NO_PIVOTS)
        return (view){.handle = TG_NONE};
    if (how == PIVOTS_IN_A_ROW)
        return oriented(block_of(new_matrix(TG_INT32, 2, count + 3), 1, 2, 1, count), TRANSPOSED);
    return new_matrix(how == INT32_PIVOTS ? TG_INT32 : TG_INT64, count, 1);
}

static tg_matrix use_pivots(view pivots)
{
    return pivots.of ? use(pivots) : TG_NONE;
}

/* Random, and in need of pivoting unless there is none. */
static dense suitable_for(view pivots, tg_type type, int64_t rows, int64_t cols)
{
    dense a = random_dense(type, rows, cols);
    for (int64_t d = 0; !pivots.of && d < least(rows, cols); d++)
        AT(a, d, d) += scalar_for(type, 1 - I) * (double)least(rows, cols);
    return a;
}

static dense with_swaps(dense A, view pivots, tg_status status)
{
    dense swapped = scaled(1, A), rows = pivots.of ? outcome_of(pivots, status) : constant(0, 1, 0);
    for (int64_t i = 0; i < rows.rows; i++) {
        const int64_t other = (int64_t)creal(rows.values[i]) - 1;
        if (other < i || other >= A.rows)
            ck_abort_msg("pivot %lld is %lld", (long long)i + 1, (long long)other + 1);
        for (int64_t j = 0; j < A.cols; j++) {
            const tg_scalar held = AT(swapped, i, j);
            AT(swapped, i, j) = AT(swapped, other, j);
            AT(swapped, other, j) = held;
        }
    }
    return swapped;
}

static void assert_product_of(tg_type type, dense factors, bool has_pivoted, dense expected)
{
    const int64_t order = least(factors.rows, factors.cols);
    dense l = constant(factors.rows, order, 0), u = constant(order, factors.cols, 0);
    FOR_EACH_ELEMENT (l, i, j)
        AT(l, i, j) = i > j ? AT(factors, i, j) : i == j;
    FOR_EACH_ELEMENT (u, i, j)
        AT(u, i, j) = i <= j ? AT(factors, i, j) : 0;
    assert_close(product(l, u), expected, one_norm(expected), order, type);
    /* LAPACK measures a complex pivot by the sum of its parts. */
    if (has_pivoted)
        ck_assert_double_le(largest(l), (is_complex(type) ? sqrt(2) : 1) * (1 + 8 * unit_roundoff(type)));
}

static void assert_factors(view A, view pivots, dense a, tg_status status)
{
    assert_product_of(A.of->type, outcome_of(A, status), pivots.of, with_swaps(a, pivots, status));
}

static void assert_is_factored(view A, view pivots, dense values)
{
    dense a = fill(A, values);
    assert_ok(tg_getrf(context, use(A), use_pivots(pivots)));
    assert_factors(A, pivots, a, TG_OK);
}

static void check_getrf(trial *t)
{
    view A = operand(t, t->size.m, t->size.n),
         pivots = new_pivots((pivoting)choose(t, PIVOTING_COUNT), least(A.rows, A.cols));
    assert_is_factored(A, pivots, suitable_for(pivots, t->type, A.rows, A.cols));
}

START_TEST(getrf_over_views)
{
    sweep((tg_type)_i, GETRF_VARIANTS, check_getrf);
}
END_TEST

static void assert_factors_and_solves(tg_op op, view A, view pivots, view B, dense values)
{
    dense a = fill(A, values), b = fill(B, product(under_op(op, a), random_dense(B.of->type, B.rows, B.cols)));
    tg_matrix factors = use(A), solution = use(B);
    assert_ok(tg_getrf(context, factors, use_pivots(pivots)));
    assert_ok(tg_getrs(context, op, factors, pivots.handle, solution));
    /* They may share storage, in which each is outside the other. */
    if (A.of == B.of)
        accept_changes(B, TG_OK);
    assert_factors(A, pivots, a, TG_OK);
    assert_solution(B.of->type, under_op(op, a), result_of(B), b);
}

static void check_solve(trial *t)
{
    const tg_op op = (tg_op)choose(t, OP_COUNT);
    view A = operand(t, t->size.m, t->size.m), B = operand(t, t->size.m, t->size.n);
    view pivots = new_pivots((pivoting)random_below(PIVOTING_COUNT), A.rows);
    assert_factors_and_solves(op, A, pivots, B, suitable_for(pivots, t->type, A.rows, A.rows));
}

START_TEST(getrs_over_views)
{
    sweep((tg_type)_i, GETRS_VARIANTS, check_solve);
}
END_TEST

/* Around the GPU's leaves of 32 columns and its blocks of 256 rows, and with more tiles than one kernel takes. */
START_TEST(getrf_around_kernel_blocks)
{
    static const layout layouts[] = {
        {33, 33, 0, 64, WHOLE_MATRICES},        {170, 14, 0, 4, WHOLE_MATRICES},
        {513, 70, 0, ONE_TILE, WHOLE_MATRICES}, {70, 400, 0, ONE_TILE, WHOLE_MATRICES},
        {200, 330, 0, 65, ALIGNED_BLOCKS},      {1100, 290, 0, 290, WHOLE_MATRICES},
        {330, 330, 0, 0, UNALIGNED_BLOCKS},
    };
    for (int l = 0; l < COUNT(layouts); l++)
        if (current_placement()->memory == DEVICE_MEMORY || is_our_share(_i + l))
            run_trial((tg_type)_i, layouts[l], random_below(GETRF_VARIANTS), check_getrf);
}
END_TEST

/* Each takes another kernel on a GPU of 132 multiprocessors. */
START_TEST(getrf_of_tall_matrices)
{
    static const layout layouts[] = {{6000, 35, 0, 0, WHOLE_MATRICES},
                                     {9000, 35, 0, 0, WHOLE_MATRICES},
                                     {70000, 10, 0, 0, WHOLE_MATRICES},
                                     {280000, 3, 0, 0, WHOLE_MATRICES}};
    for (int l = 0; l < (this_launch ? 1 : COUNT(layouts)); l++)
        if (current_placement()->memory == DEVICE_MEMORY || (_i == TG_DOUBLE && is_our_share(l)))
            run_trial((tg_type)_i, layouts[l], random_below(GETRF_VARIANTS), check_getrf);
}
END_TEST

START_TEST(cores_take_several_tiles_of_an_array_at_once)
{
    enum { TILE = 4, TILES = 50, ORDER = TILE * TILES - 1 };
    use_tile(TILE);
    view A = new_in(HOST_MEMORY, (tg_type)_i, ORDER, ORDER), pivots = new_pivots(INT32_PIVOTS, ORDER);
    assert_is_factored(A, pivots, suitable_for(pivots, (tg_type)_i, ORDER, ORDER));
    assert_ok(tg_wait(context));
    const int64_t products_of_tiles = (TILES - 1) * TILES * (2 * TILES - 1) / 6;
    const tg_device_info *host = NULL;
    assert_ok(tg_device(0, &host));
    if (host->workers <= TILES)
        ck_assert_int_lt(tg_count(context, TG_TASKS_ON_CPU), products_of_tiles);
}
END_TEST

START_TEST(solve_large)
{
    static const layout layouts[] = {{600, 70, 0, ONE_TILE, WHOLE_MATRICES}, {500, 2, 0, 130, WHOLE_MATRICES}};
    if (is_our_share(_i))
        run_trial((tg_type)_i, layouts[_i % 2], random_below(GETRS_VARIANTS), check_solve);
}
END_TEST

/* A block of a GPU's threads takes so many swaps in several turns, and in complex double one column at a time. */
START_TEST(swaps_in_tall_tiles_go_both_ways)
{
    enum { TILE = 1600, ORDER = 2 * TILE + 7, COLUMNS = 9 };
    if (!takes_large_cases())
        return;
    const tg_type type = (tg_type)_i;
    use_tile(TILE);
    const dense rows = constant(ORDER, 1, 0), b = rounded_to(type, random_dense(type, ORDER, COLUMNS));
    for (int64_t i = 0; i < ORDER; i++)
        rows.values[i] = (double)(i + 1 + random_below(ORDER - i));
    tg_matrix ones;
    assert_ok(tg_create(context, &ones, type, ORDER, ORDER));
    const view pivots = new_holding(TG_INT32, rows), B = new_holding(type, b);
    const tg_status status = tg_laset(context, 0, 1, ones) ?: tg_getrs(context, TG_PLAIN, ones, use(pivots), use(B));
    const dense swapped = result_of(B);
    assert_ok(status ?: tg_getrs(context, TG_TRANSPOSED, ones, use(pivots), use(B)));
    assert_ok(tg_free(&ones));
    assert_equal(swapped, with_swaps(b, pivots, TG_OK));
    assert_equal(result_of(B), b);
}
END_TEST

/* On a grid, a rank's columns then take turns with the parcels of their rows. */
START_TEST(solve_with_many_columns_of_tiles)
{
    for (int variant = 0; variant < GETRS_VARIANTS; variant++)
        if (is_our_share(variant))
            run_trial(TG_DOUBLE, (layout){.m = 14, .n = 63, .tile = 4}, variant, check_solve);
}
END_TEST

START_TEST(solve_at_condition_1e12)
{
    use_tile(_i ? 65 : ONE_TILE);
    dense a = product(random_dense(TG_DOUBLE, 200, 200), ill_conditioned(TG_DOUBLE, 200, 1e12));
    assert_factors_and_solves(_i ? TG_PLAIN : TG_TRANSPOSED, new_matrix(TG_DOUBLE, 200, 200),
                              new_pivots(INT32_PIVOTS, 200), new_matrix(TG_DOUBLE, 200, 64), a);
}
END_TEST

static dense lapack_pivots(dense factors)
{
    const int n = (int)factors.rows;
    int *rows = scratch((size_t)n * sizeof *rows);
    ck_assert_int_eq(LAPACKE_zgetrf(LAPACK_COL_MAJOR, n, n, factors.values, n, rows), 0);
    dense pivots = constant(n, 1, 0);
    for (int i = 0; i < n; i++)
        pivots.values[i] = rows[i];
    return pivots;
}

START_TEST(pivots_are_lapacks)
{
    const tg_type type = _i ? TG_COMPLEX_DOUBLE : TG_DOUBLE;
    use_tile(12);
    view A = new_matrix(type, 70, 70), pivots = new_pivots(INT64_PIVOTS, 70);
    dense a = random_dense(type, 70, 70), factors = scaled(1, a);
    assert_is_factored(A, pivots, a);
    assert_equal(seen(pivots), lapack_pivots(factors));
    assert_close(seen(A), factors, 70 * one_norm(factors), 70, type);
}
END_TEST

/* Wilkinson's matrix, in which every row ties for every pivot. */
START_TEST(the_first_of_equal_pivots_wins)
{
    use_tile(8);
    dense a = constant(600, 20, 0);
    FOR_EACH_ELEMENT (a, i, j)
        AT(a, i, j) = i == j || j == a.cols - 1 ? 1 : -(i > j);
    view pivots = new_pivots(INT32_PIVOTS, a.cols);
    view A = new_holding(TG_DOUBLE, a);
    assert_ok(tg_getrf(context, use(A), use(pivots)));
    dense rows = result_of(pivots);
    for (int64_t i = 0; i < a.cols; i++)
        ck_assert_double_eq(creal(rows.values[i]), (double)i + 1);
    ck_assert_double_eq(creal(AT(result_of(A), 19, 19)), 0x1p19);
}
END_TEST

START_TEST(getrs_takes_lapacks_factors)
{
    use_tile(7);
    dense a = random_dense(TG_COMPLEX_DOUBLE, 30, 30), factors = scaled(1, a);
    view pivots = new_holding(TG_INT32, lapack_pivots(factors)), B = new_matrix(TG_COMPLEX_DOUBLE, 30, 9);
    dense b = fill_randomly(B);
    assert_ok(tg_getrs(context, (tg_op)_i, use(new_holding(TG_COMPLEX_DOUBLE, factors)), use(pivots), use(B)));
    assert_solution(TG_COMPLEX_DOUBLE, under_op((tg_op)_i, a), result_of(B), b);
    assert_untouched(pivots);
}
END_TEST

START_TEST(getrf_at_extreme_scales)
{
    const tg_type type = (tg_type)_i;
    const bool is_single = unit_roundoff(type) > 1e-10;
    use_tile(16);
    for (int sign = -1; sign <= 1; sign += 2)
        assert_is_factored(new_matrix(type, 40, 40), new_pivots(INT32_PIVOTS, 40),
                           scaled(pow(is_single ? 1e28 : 1e290, sign), random_dense(type, 40, 40)));
    describe("a pivot with no finite reciprocal, and one with a subnormal one");
    const double pivots[] = {is_single ? 0x1p-140 : 0x1p-1060, is_single ? 0x1p127 : 0x1p1023};
    for (int p = 0; p < COUNT(pivots); p++) {
        dense column = constant(2, 1, pivots[p] * 0.75);
        column.values[1] = pivots[p];
        view A = new_holding(type, column);
        assert_ok(tg_getrf(context, use(A), use(new_pivots(INT32_PIVOTS, 1))));
        ck_assert(result_of(A).values[1] == 0.75);
    }
}
END_TEST

static void assert_singular_at(view A, view pivots, dense values, int64_t column)
{
    dense a = fill(A, values);
    assert_ok(tg_getrf(context, use(A), use_pivots(pivots)));
    assert_error(tg_check(A.handle), TG_SINGULAR, column);
    assert_contains(tg_last_error()->message, scratch_text("tg_getrf: the pivot in column %d is zero", (int)column));
    assert_factors(A, pivots, a, TG_SINGULAR);
}

START_TEST(a_zero_pivot_leaves_complete_factors)
{
    const int64_t columns[] = {1, 8, 9, 32, 33, 70}, tiles[] = {8, 33, ONE_TILE};
    const tg_type type = (tg_type)_i;
    for (int c = 0; c < COUNT(columns); c++) {
        const int64_t column = columns[c], rows = 70 + 9 * random_below(2), cols = 70 + 9 * random_below(2);
        describe("%s, column %d", name_of(type), (int)column);
        use_tile(tiles[(c + _i) % COUNT(tiles)]);
        view pivots = new_pivots((pivoting)random_below(PIVOTING_COUNT), least(rows, cols));
        dense a = suitable_for(pivots, type, rows, cols);
        /* A later zero must not hide this one. */
        for (int64_t i = 0; i < rows; i++)
            AT(a, i, column - 1) = AT(a, i, 69) = 0;
        if (is_our_share(_i + c))
            assert_singular_at(new_matrix(type, rows, cols), pivots, a, column);
        clean_up();
    }
    use_tile(SMALL_TILE);
    assert_singular_at(new_matrix(type, 9, 9), new_pivots(INT32_PIVOTS, 9), constant(9, 9, 0), 1);
    assert_singular_at(new_matrix(type, 9, 9), new_pivots(INT32_PIVOTS, 9), constant(9, 9, 1), 2);
}
END_TEST

START_TEST(without_pivoting_a_zero_on_the_diagonal_is_reported)
{
    dense a = constant(2, 2, 1);
    AT(a, 0, 0) = AT(a, 1, 1) = 0;
    view A = new_holding(TG_DOUBLE, a);
    assert_ok(tg_getrf(context, use(A), TG_NONE));
    assert_error(tg_sync(A.handle), TG_SINGULAR, 1);
}
END_TEST

START_TEST(a_solve_inherits_the_failure)
{
    use_tile(SMALL_TILE);
    view A = new_holding(TG_DOUBLE, constant(9, 9, 1)), pivots = new_pivots(INT32_PIVOTS, 9);
    view B = new_holding(TG_DOUBLE, constant(9, 2, 1));
    assert_ok(tg_getrf(context, use(A), use(pivots)));
    assert_ok(tg_getrs(context, TG_PLAIN, A.handle, pivots.handle, use(B)));
    assert_error(tg_sync(B.handle), TG_SINGULAR, 2);
    ck_assert_str_eq(tg_last_error()->routine, "tg_getrf");
}
END_TEST

/* Among zeros too, where a product could drop it and a zero pivot could hide it. */
START_TEST(nan_or_infinity_anywhere)
{
    const tg_type type = (tg_type)_i;
    const int64_t shapes[][2] = {{7, 5}, {5, 11}, {6, 6}};
    for (int s = 0; s < COUNT(shapes); s++) {
        const int64_t rows = shapes[s][0], cols = shapes[s][1];
        for (int64_t e = _i; e < rows * cols; e += this_launch ? 2 * TYPE_COUNT + 1 : 1) {
            if (!is_our_share(e + s))
                continue;
            describe("%s, element %d of %d x %d", name_of(type), (int)e, (int)rows, (int)cols);
            use_tile(one_in(2) ? 2 : 2 + random_below(12));
            view pivots = new_pivots(one_in(4) ? NO_PIVOTS : INT32_PIVOTS, least(rows, cols));
            dense a = one_in(3) ? constant(rows, cols, 0) : suitable_for(pivots, type, rows, cols);
            const double bad = one_in(2) ? NAN : INFINITY;
            a.values[e] = is_complex(type) && one_in(2) ? CMPLX(1, bad) : bad;
            view A = new_holding(type, a);
            assert_ok(tg_getrf(context, use(A), use_pivots(pivots)));
            assert_error(tg_check(A.handle), TG_NOT_FINITE, 0);
            outcome_of(A, TG_NOT_FINITE);
            with_swaps(a, pivots, TG_NOT_FINITE);
            clean_up();
        }
    }
}
END_TEST

/* Long enough for the vector loops of BLAS kernels. */
START_TEST(nan_anywhere_in_a_long_column)
{
    const tg_type type = (tg_type)_i;
    use_tile(ONE_TILE);
    for (int64_t rows = 9; rows <= 75; rows += 11) {
        for (int64_t row = 0; row < rows; row++) {
            describe("%s, row %d of %d", name_of(type), (int)row, (int)rows);
            dense a = constant(rows, 1, 1);
            const double bad = NAN;
            a.values[row] = is_complex(type) && row % 2 ? CMPLX(1.0, bad) : bad;
            view A = new_holding(type, a);
            assert_ok(tg_getrf(context, use(A), use_pivots(new_pivots(rows % 2 ? INT32_PIVOTS : NO_PIVOTS, 1))));
            assert_error(tg_check(A.handle), TG_NOT_FINITE, 0);
            clean_up();
        }
    }
}
END_TEST

START_TEST(a_large_matrix_of_nan)
{
    use_tile(100);
    dense a = constant(1200, 150, NAN);
    view A = new_holding(TG_DOUBLE, a), pivots = new_pivots(INT32_PIVOTS, a.cols);
    assert_ok(tg_getrf(context, use(A), use(pivots)));
    outcome_of(A, TG_NOT_FINITE);
    with_swaps(a, pivots, TG_NOT_FINITE);
}
END_TEST

START_TEST(getrs_reports_pivots_that_getrf_cannot_have_made)
{
    const double bad[] = {0, -3, 5, 11, 0x1p32 + 6};
    use_tile(SMALL_TILE);
    dense rows = constant(10, 1, 10);
    rows.values[5] = rows.values[8] = bad[_i];
    view A = new_holding(TG_DOUBLE, well_conditioned(TG_DOUBLE, 10)), B = new_holding(TG_DOUBLE, constant(10, 5, 1));
    assert_ok(tg_getrs(context, (tg_op)(_i % OP_COUNT), use(A), use(new_holding(TG_INT64, rows)), use(B)));
    assert_error(tg_check(B.handle), TG_INVALID_ARGUMENT, 6);
    assert_contains(tg_last_error()->message, "tg_getrs: pivot 6 ");
    outcome_of(B, TG_INVALID_ARGUMENT);
}
END_TEST

START_TEST(bad_arguments_are_refused)
{
    view A = new_matrix(TG_DOUBLE, 6, 4), pivots = new_pivots(INT32_PIVOTS, 6), B = new_matrix(TG_DOUBLE, 4, 2);
    const tg_matrix a = use(A), square = tg_block(a, 0, 0, 4, 4), four = tg_block(use(pivots), 0, 0, 4, 1), b = use(B);
    assert_error(tg_getrf(context, TG_NONE, four), TG_INVALID_ARGUMENT, -1);
    assert_contains(tg_last_error()->message, "is TG_NONE");
    assert_error(tg_getrf(context, tg_lower(a), four), TG_INVALID_ARGUMENT, -1);
    assert_error(tg_getrf(context, a, pivots.handle), TG_INVALID_ARGUMENT, -2);
    assert_contains(tg_last_error()->message, "is 6 x 1, but must be 4 x 1");
    assert_error(tg_getrf(context, a, tg_block(b, 0, 0, 4, 1)), TG_INVALID_ARGUMENT, -2);
    assert_contains(tg_last_error()->message, "int32 or int64");
    assert_error(tg_getrf(context, a, (tg_matrix){0}), TG_INVALID_ARGUMENT, -2);
    assert_error(tg_getrs(context, (tg_op)OP_COUNT, square, four, b), TG_INVALID_ARGUMENT, -1);
    assert_error(tg_getrs(context, TG_PLAIN, a, four, b), TG_INVALID_ARGUMENT, -2);
    assert_error(tg_getrs(context, TG_PLAIN, square, pivots.handle, b), TG_INVALID_ARGUMENT, -3);
    assert_error(tg_getrs(context, TG_PLAIN, square, four, tg_transpose(b)), TG_INVALID_ARGUMENT, -4);
    assert_error(tg_getrs(context, TG_PLAIN, square, four, tg_block(a, 2, 0, 4, 1)), TG_INVALID_ARGUMENT, -4);
    assert_untouched(A);
    assert_untouched(pivots);
    assert_untouched(B);
}
END_TEST

/* Columns so far apart that the last ones lie 2^31 elements from the first, as they do from order 46341 on. */
enum { FAR_ORDER = 140, FAR_LD = 1 << 24 };
static const size_t FAR_BYTES = (size_t)FAR_ORDER * FAR_LD * sizeof(float);

static void release_far_columns(void *memory)
{
#ifdef HAVE_CUDA
    if (current_placement()->memory == DEVICE_MEMORY) {
        (void)cudaFree(memory);
        return;
    }
#endif
    munmap(memory, FAR_BYTES);
}

static float *new_far_columns(void)
{
    void *memory = NULL;
    if (current_placement()->memory != DEVICE_MEMORY)
        memory = mmap(NULL, FAR_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
#ifdef HAVE_CUDA
    else if (cudaMalloc(&memory, FAR_BYTES))
        (void)cudaGetLastError();
#endif
    if (!memory || memory == MAP_FAILED)
        return NULL;
    at_test_end(release_far_columns, memory);
    return memory;
}

START_TEST(offsets_beyond_32_bits)
{
    float *memory = this_launch ? NULL : new_far_columns();
    if (!memory)
        SKIP("it needs 10 GB of addresses in one process");
    use_tile(_i ? 50 : ONE_TILE);
    tg_matrix *far = scratch_matrix();
    assert_ok(tg_wrap(context, far, TG_FLOAT, FAR_ORDER, FAR_ORDER, memory, FAR_LD));
    view A = new_matrix(TG_FLOAT, FAR_ORDER, FAR_ORDER), pivots = new_pivots(INT32_PIVOTS, FAR_ORDER);
    dense a = fill_randomly(A);
    assert_ok(tg_copy(context, use(A), *far));
    assert_ok(tg_getrf(context, *far, use(pivots)));
    assert_ok(tg_copy(context, *far, A.handle));
    assert_factors(A, pivots, a, TG_OK);
}
END_TEST

Suite *lu_suite(void)
{
    Suite *suite = suite_create("lu");
    add_loop_test(suite, getrf_over_views, TYPE_COUNT);
    add_loop_test(suite, getrs_over_views, TYPE_COUNT);
    add_loop_test(suite, getrf_around_kernel_blocks, TYPE_COUNT);
    add_loop_test(suite, getrf_of_tall_matrices, TYPE_COUNT);
    if (!this_launch && current_placement()->workers == CORES_ONLY)
        add_loop_test(suite, cores_take_several_tiles_of_an_array_at_once, TYPE_COUNT);
    add_loop_test(suite, solve_large, TYPE_COUNT);
    add_loop_test(suite, swaps_in_tall_tiles_go_both_ways, TYPE_COUNT);
    add_test(suite, solve_with_many_columns_of_tiles);
    add_loop_test(suite, solve_at_condition_1e12, 2);
    add_loop_test(suite, pivots_are_lapacks, 2);
    add_test(suite, the_first_of_equal_pivots_wins);
    add_loop_test(suite, getrs_takes_lapacks_factors, OP_COUNT);
    add_loop_test(suite, getrf_at_extreme_scales, TYPE_COUNT);
    add_loop_test(suite, a_zero_pivot_leaves_complete_factors, TYPE_COUNT);
    add_test(suite, without_pivoting_a_zero_on_the_diagonal_is_reported);
    add_test(suite, a_solve_inherits_the_failure);
    add_loop_test(suite, nan_or_infinity_anywhere, TYPE_COUNT);
    if (!this_launch && current_placement()->memory != CREATED_MEMORY)
        add_loop_test(suite, nan_anywhere_in_a_long_column, TYPE_COUNT);
    add_test(suite, a_large_matrix_of_nan);
    add_loop_test(suite, getrs_reports_pivots_that_getrf_cannot_have_made, 5);
    add_test(suite, bad_arguments_are_refused);
    add_loop_test(suite, offsets_beyond_32_bits, 2);
    return suite;
}
