/* tg_potrf and tg_potrs. */
#include "tests/support/problems.h"
#include "tests/support/sweep.h"

enum {
    POTRF_VARIANTS = TRIANGLE_COUNT * ORIENTATION_COUNT,
    POTRS_VARIANTS = POTRF_VARIANTS * ORIENTATION_COUNT,
    ONE_TILE = 1024
};

static view triangular_operand(trial *t)
{
    part which = (part)choose(t, TRIANGLE_COUNT);
    return part_of(operand(t, t->size.m, t->size.m), which);
}

static void assert_factor(view A, dense a)
{
    dense factor = result_of(A), l = is_lower(A) ? factor : adjoint_of(factor);
    assert_close(product(l, adjoint_of(l)), a, one_norm(a), A.rows, A.of->type);
    for (int64_t d = 0; d < A.rows; d++)
        if (!(creal(AT(l, d, d)) > 0) || cimag(AT(l, d, d)) != 0)
            ck_abort_msg("the factor's diagonal is not real and positive in column %d", (int)d + 1);
}

static void assert_factors_and_solves(view A, view B, dense values)
{
    tg_type type = A.of->type;
    dense a = hermitian_from(fill(A, values)), b = fill(B, product(a, random_dense(type, B.rows, B.cols)));
    tg_matrix factor = use(A), solution = use(B);
    assert_ok(tg_potrf(context, factor));
    assert_ok(tg_potrs(context, factor, solution));
    /* They may share storage, in which each is outside the other. */
    if (A.of == B.of)
        accept_changes(B, TG_OK);
    assert_factor(A, a);
    assert_solution(type, a, result_of(B), b);
}

static void check_potrf(trial *t)
{
    view A = triangular_operand(t);
    dense values = well_conditioned(t->type, A.rows);
    /* As in LAPACK, the diagonal's imaginary parts are ignored. */
    for (int64_t d = 0; d < A.rows; d++)
        AT(values, d, d) += scalar_for(t->type, 0.5 * I);
    dense a = hermitian_from(fill(A, values));
    assert_ok(tg_potrf(context, use(A)));
    assert_factor(A, a);
}

static void check_solve(trial *t)
{
    view A = triangular_operand(t);
    assert_factors_and_solves(A, operand(t, A.rows, t->size.n), well_conditioned(t->type, A.rows));
}

static void check_ill_conditioned_solve(trial *t)
{
    view A = triangular_operand(t);
    assert_factors_and_solves(A, operand(t, A.rows, t->size.n), ill_conditioned(t->type, A.rows, 1e12));
}

START_TEST(potrf_over_views)
{
    sweep((tg_type)_i, POTRF_VARIANTS, check_potrf);
}
END_TEST

START_TEST(potrs_over_views)
{
    sweep((tg_type)_i, POTRS_VARIANTS, check_solve);
}
END_TEST

START_TEST(potrf_of_a_diagonal_block_of_a_triangle)
{
    use_tile(SMALL_TILE);
    view A = block_of(part_of(new_matrix(TG_DOUBLE, 20, 20), (part)_i), 3, 3, 14, 14);
    assert_factors_and_solves(A, new_matrix(TG_DOUBLE, 14, 2), well_conditioned(TG_DOUBLE, 14));
}
END_TEST

/* The GPU's own kernels work in blocks of 64, with wider loads where the address and ld allow. */
static const struct {
    int64_t n, tile;
} kernel_sizes[] = {{63, 64}, {64, 64}, {65, 65}, {192, 64}, {196, 65}, {270, 130}, {410, 200}, {500, ONE_TILE}};

START_TEST(solve_around_kernel_blocks)
{
    int64_t n = kernel_sizes[_i].n;
    use_tile(kernel_sizes[_i].tile);
    for (int variant = 0; variant < 4 * TRIANGLE_COUNT; variant++) {
        memory_kind memory = current_placement()->memory == ANY_MEMORY ? HOST_MEMORY : current_placement()->memory;
        /* Only device memory reaches the kernels with the caller's own alignment. */
        if (memory != DEVICE_MEMORY && !is_our_share(_i + variant))
            continue;
        int64_t offset = variant % 2, ld = n + variant / 2 % 2;
        part which = (part)(variant / 4);
        describe("n=%d, offset %d, ld %d, part %d", (int)n, (int)offset, (int)ld, (int)which);
        view A = part_of(new_padded(TG_DOUBLE, n, n, memory, offset, ld), which);
        view B = new_padded(TG_DOUBLE, n, 64 + random_below(4), memory, random_below(2), ld);
        assert_factors_and_solves(A, B, well_conditioned(TG_DOUBLE, n));
        clean_up();
    }
    assert_ran_as_placed(context);
}
END_TEST

START_TEST(solve_large)
{
    static const struct {
        tg_type type;
        layout size;
    } cases[] = {
        {TG_DOUBLE, {1000, 70, 0, ONE_TILE, WHOLE_MATRICES}}, {TG_DOUBLE, {900, 3, 0, 0, WHOLE_MATRICES}},
        {TG_FLOAT, {520, 64, 0, 0, UNALIGNED_BLOCKS}},        {TG_COMPLEX_FLOAT, {410, 5, 0, 130, WHOLE_MATRICES}},
        {TG_COMPLEX_DOUBLE, {520, 1, 0, 0, WHOLE_MATRICES}},
    };
    for (int c = 0; c < COUNT(cases); c++)
        if (is_our_share(_i + c))
            run_trial(cases[c].type, cases[c].size, _i, check_solve);
}
END_TEST

START_TEST(solve_at_condition_1e12)
{
    static const layout layouts[] = {{64, 64, 0, 64, WHOLE_MATRICES},
                                     {200, 65, 0, 200, WHOLE_MATRICES},
                                     {200, 1, 0, 65, WHOLE_MATRICES},
                                     {400, 70, 0, 130, WHOLE_MATRICES}};
    for (int l = 0; l < COUNT(layouts); l++)
        if (is_our_share(_i + l))
            run_trial(TG_DOUBLE, layouts[l], _i, check_ill_conditioned_solve);
    run_trial(TG_COMPLEX_DOUBLE, (layout){100, 3, 0, 30, WHOLE_MATRICES}, _i, check_ill_conditioned_solve);
}
END_TEST

START_TEST(solve_at_extreme_scales)
{
    use_tile(65);
    view A = part_of(new_matrix(TG_DOUBLE, 140, 140), LOWER);
    assert_factors_and_solves(A, new_matrix(TG_DOUBLE, 140, 64),
                              scaled(_i ? 1e-280 : 1e280, well_conditioned(TG_DOUBLE, 140)));
}
END_TEST

static void assert_fails_at(view A, dense values, int64_t column)
{
    fill(A, values);
    assert_ok(tg_potrf(context, use(A)));
    assert_error(tg_check(A.handle), TG_NOT_POSITIVE_DEFINITE, column);
    ck_assert_str_eq(tg_last_error()->routine, "tg_potrf");
    assert_contains(tg_last_error()->message, scratch_text("order %d ", (int)column));
    outcome_of(A, TG_NOT_POSITIVE_DEFINITE);
}

typedef enum { NEGATIVE_PIVOT, ZERO_PIVOT, NAN_PIVOT, INFINITE_PIVOT, NAN_IN_ROW, HUGE_ROW, DEFECT_COUNT } defect;

static void spoil(dense a, int64_t d, defect how)
{
    static const double pivots[] = {-1, 0, NAN, INFINITY};
    if (how < NAN_IN_ROW || d == 0)
        AT(a, d, d) = pivots[how % NAN_IN_ROW];
    else
        AT(a, d, d / 2) = AT(a, d / 2, d) = how == NAN_IN_ROW ? NAN : 50;
    /* A later bad pivot must not hide this one. */
    if (d + 1 < a.rows)
        AT(a, a.rows - 1, a.rows - 1) = -1;
}

START_TEST(potrf_names_the_first_bad_pivot)
{
    enum { ORDER = 140 };
    const int64_t columns[] = {1, 8, 9, 64, 65, 66, 129, ORDER}, tiles[] = {32, 64, 65, 130, ONE_TILE};
    tg_type type = (tg_type)_i;
    for (int number = 0; number < COUNT(columns) * DEFECT_COUNT; number++) {
        if (type != TG_DOUBLE && !is_our_share(_i + number + number / DEFECT_COUNT))
            continue;
        int64_t column = columns[number / DEFECT_COUNT], tile = tiles[random_below(COUNT(tiles))];
        part which = (part)random_below(TRIANGLE_COUNT);
        describe("%s, column %d, defect %d, tile %d, part %d", name_of(type), (int)column, number % DEFECT_COUNT,
                 (int)tile, (int)which);
        use_tile(tile);
        dense a = well_conditioned(type, ORDER);
        spoil(a, column - 1, (defect)(number % DEFECT_COUNT));
        assert_fails_at(part_of(new_matrix(type, ORDER, ORDER), which), a, column);
        clean_up();
    }
}
END_TEST

START_TEST(bad_pivot_is_counted_from_the_start_of_the_view)
{
    use_tile(SMALL_TILE);
    dense a = well_conditioned(TG_DOUBLE, 11);
    spoil(a, 6, NEGATIVE_PIVOT);
    assert_fails_at(part_of(block_of(new_matrix(TG_DOUBLE, 20, 20), 4 + _i, 8 - _i, 11, 11), LOWER), a, 7);
}
END_TEST

START_TEST(potrf_of_nan_and_of_ones)
{
    tg_type type = (tg_type)_i;
    for (part which = LOWER; which <= UPPER; which++) {
        assert_fails_at(part_of(new_matrix(type, 2, 2), which), constant(2, 2, NAN), 1);
        assert_fails_at(part_of(new_matrix(type, 2, 2), which), constant(2, 2, 1), 2);
    }
    assert_solver_works();
}
END_TEST

Suite *cholesky_suite(void)
{
    Suite *suite = suite_create("cholesky");
    add_loop_test(suite, potrf_over_views, TYPE_COUNT);
    add_loop_test(suite, potrs_over_views, TYPE_COUNT);
    add_loop_test(suite, potrf_of_a_diagonal_block_of_a_triangle, TRIANGLE_COUNT);
    add_loop_test(suite, solve_around_kernel_blocks, COUNT(kernel_sizes));
    add_loop_test(suite, solve_large, TRIANGLE_COUNT);
    add_loop_test(suite, solve_at_condition_1e12, TRIANGLE_COUNT);
    add_loop_test(suite, solve_at_extreme_scales, 2);
    add_loop_test(suite, potrf_names_the_first_bad_pivot, TYPE_COUNT);
    add_loop_test(suite, bad_pivot_is_counted_from_the_start_of_the_view, 2);
    add_loop_test(suite, potrf_of_nan_and_of_ones, TYPE_COUNT);
    return suite;
}
