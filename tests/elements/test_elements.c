/* Arithmetic by element, tg_dot, tg_element and the diagonal view. */
#include "tests/support/problems.h"
#include "tests/support/sweep.h"

enum { N = SMALL_ORDER };
/* More rows than a GPU's warp takes at once, and ragged. */
enum { LONG_SIDE = 290, SHORT_SIDE = 75 };

/* Computed in double from terms of at most that size, and rounded once. */
static void assert_rounded_once(view B, dense expected, double terms)
{
    const tg_type type = B.of->type;
    const dense actual = result_of(B);
    expected = masked_like(B, expected);
    FOR_EACH_ELEMENT (B, i, j) {
        const tg_scalar wanted = AT(expected, i, j);
        const double rounding = unit_roundoff(type) * fmax(cabs(wanted), type == TG_HALF ? 0x1p-14 : 0);
        if (!(cabs(AT(actual, i, j) - wanted) <= rounding + RESIDUAL_LIMIT * unit_roundoff(TG_DOUBLE) * terms))
            ck_abort_msg("element (%d, %d) is %.17g%+.17gi, not %.17g%+.17gi", (int)i, (int)j, creal(AT(actual, i, j)),
                         cimag(AT(actual, i, j)), creal(wanted), cimag(wanted));
    }
}

static tg_type type_that_fits(tg_type output)
{
    const tg_type type = one_in(3) ? output : (tg_type)random_below(FLOATING_TYPE_COUNT);
    return is_complex(type) && !is_complex(output) ? type_that_fits(output) : type;
}

/* The trial's type is its output's. Operands that share a storage share that too. */
static view input_for(trial *t, int64_t rows, int64_t cols)
{
    const tg_type output = t->type;
    t->type = t->size.arrangement == ONE_STORAGE ? output : type_that_fits(output);
    const view A = operand(t, rows, cols);
    t->type = output;
    return A;
}

static view any_part(view A)
{
    return one_in(2) ? A : part_of(A, (part)random_below(PART_COUNT));
}

static view any_output_part(view A)
{
    return part_of(A, (part)random_below(OUTPUT_PART_COUNT));
}

/* ---- Add, scale and divide ---- */

typedef enum { ADD, SCALE, DIVIDE } arithmetic;

static dense divisors(tg_type type, int64_t rows, int64_t cols)
{
    dense d = random_dense(type, rows, cols);
    FOR_EACH_ELEMENT (d, i, j)
        AT(d, i, j) += AT(d, i, j) / cabs(AT(d, i, j));
    return d;
}

/* What a factor of 0 must not read keeps its sentinels. */
static void assert_computes(arithmetic kind, view D, view A, view B)
{
    const tg_scalar alpha = kind == DIVIDE ? 1 : random_factor(B.of->type);
    const tg_scalar beta = kind == DIVIDE ? 0 : random_factor(B.of->type);
    if (beta != 0)
        fill_randomly(B);
    if (alpha != 0)
        fill_randomly(A);
    if (alpha != 0 && kind != ADD)
        fill(D, divisors(D.of->type, D.rows, D.cols));
    const dense a = seen(A), d = kind == ADD ? constant(1, 1, 1) : seen(D), expected = scaled(beta, seen(B));
    FOR_EACH_ELEMENT (a, i, j) {
        const tg_scalar weight = AT(d, d.rows == 1 ? 0 : i, d.cols == 1 ? 0 : j);
        if (alpha != 0)
            AT(expected, i, j) += kind == DIVIDE ? AT(a, i, j) / weight : alpha * weight * AT(a, i, j);
    }
    assert_ok(kind == ADD     ? tg_add(context, alpha, use(A), beta, use(B))
              : kind == SCALE ? tg_scale(context, alpha, use(D), use(A), beta, use(B))
                              : tg_divide(context, use(A), use(D), use(B)));
    assert_rounded_once(B, expected, 8);
}

enum { WEIGHT_SHAPES = 4 };

static void check_arithmetic(trial *t, arithmetic kind)
{
    const int64_t m = t->size.m, n = t->size.n;
    const view B = any_output_part(operand(t, m, n));
    const view A = one_in(4) ? B : any_part(input_for(t, m, n));
    view D = {0};
    if (kind != ADD) {
        const int shape = choose(t, WEIGHT_SHAPES);
        t->variant = random_below(ORIENTATION_COUNT);
        D = shape == 0 && one_in(4) ? B : input_for(t, shape & 1 ? 1 : m, shape & 2 ? 1 : n);
        if (shape == 0 && kind == SCALE && D.of != B.of)
            D = any_part(D);
    }
    assert_computes(kind, D, A, B);
}

static void check_add(trial *t)
{
    check_arithmetic(t, ADD);
}

static void check_scale_or_divide(trial *t)
{
    check_arithmetic(t, one_in(2) ? SCALE : DIVIDE);
}

START_TEST(add_over_views)
{
    sweep((tg_type)_i, ORIENTATION_COUNT * ORIENTATION_COUNT, check_add);
}
END_TEST

START_TEST(scale_and_divide_over_views)
{
    sweep((tg_type)_i, ORIENTATION_COUNT * ORIENTATION_COUNT * WEIGHT_SHAPES, check_scale_or_divide);
}
END_TEST

/* Short tiles fill no run. */
static void in_long_tiles(tg_type type, void (*check)(trial *t))
{
    const bool is_tall = !one_in(3);
    const layout size = {is_tall ? LONG_SIDE : SHORT_SIDE, is_tall ? SHORT_SIDE : LONG_SIDE, 1, LONG_SIDE};
    run_trial(type, size, one_in(2) ? 0 : random_below(1000), check);
}

static void check_add_of_rectangles(trial *t)
{
    const view B = operand(t, t->size.m, t->size.n);
    assert_computes(ADD, (view){0}, one_in(6) ? B : operand(t, B.rows, B.cols), B);
}

/* A GPU has kernels of their own for these. */
START_TEST(add_of_large_rectangles_in_one_type)
{
    for (int variant = 0; variant < ORIENTATION_COUNT * ORIENTATION_COUNT; variant++)
        if (is_our_share(_i + variant))
            run_trial((tg_type)_i, (layout){.m = 301, .n = 135, .tile = 301}, variant, check_add_of_rectangles);
}
END_TEST

START_TEST(arithmetic_in_long_tiles)
{
    for (int number = 0; number < 4; number++)
        if (is_our_share(number + _i))
            in_long_tiles((tg_type)_i, number == 0 ? check_add : check_scale_or_divide);
}
END_TEST

START_TEST(weights_may_be_a_line_of_the_output)
{
    use_tile(SMALL_TILE);
    for (int number = 0; number < 10; number++) {
        describe("case %d", number);
        const view A = new_matrix(number % 2 ? TG_DOUBLE : TG_COMPLEX_FLOAT, N, N);
        const view lines[] = {diagonal_of(A), oriented(diagonal_of(A), ADJOINT), block_of(A, 0, 0, 1, N),
                              oriented(block_of(A, 0, 1, N, 1), TRANSPOSED), block_of(A, 0, 0, 1, 1)};
        assert_computes(number < COUNT(lines) ? DIVIDE : SCALE, lines[number % COUNT(lines)], A, A);
        clean_up();
    }
}
END_TEST

START_TEST(division_has_the_range_of_its_result)
{
    const tg_scalar cases[][3] = {
        {CMPLX(0x3p1000, 0x4p1000), CMPLX(0x1p1000, 0x2p1000), CMPLX(2.2, -0.4)},
        {CMPLX(0x3p-1000, 0x4p-1000), CMPLX(0x2p-1000, 0x1p-1000), CMPLX(2, 1)},
        {CMPLX(INFINITY, 6), 2, CMPLX(INFINITY, 3)},
        {CMPLX(1, -1), 0, CMPLX(INFINITY, -INFINITY)},
        {CMPLX(2, 4), CMPLX(0, 2), CMPLX(2, -1)},
        {CMPLX(2, 4), INFINITY, 0},
    };
    const view A = new_matrix(TG_COMPLEX_DOUBLE, COUNT(cases), 2);
    const dense given = constant(A.rows, 2, 0);
    FOR_EACH_ELEMENT (given, i, j)
        AT(given, i, j) = cases[i][j];
    fill(A, given);
    const view x = block_of(A, 0, 0, A.rows, 1), d = block_of(A, 0, 1, A.rows, 1);
    assert_ok(tg_divide(context, use(x), use(d), use(x)));
    const dense quotients = result_of(x);
    for (int k = 0; k < COUNT(cases); k++)
        ck_assert_msg(quotients.values[k] == cases[k][2] || cabs(quotients.values[k] - cases[k][2]) < 0x1p-50, "%d", k);
}
END_TEST

/* ---- Fill ---- */

static void assert_fills(view D, view B)
{
    const dense d = fill_randomly(D), expected = constant(B.rows, B.cols, 0);
    FOR_EACH_ELEMENT (B, i, j)
        AT(expected, i, j) = AT(d, d.rows == 1 ? 0 : i, d.cols == 1 ? 0 : j);
    assert_ok(tg_fill(context, use(D), use(B)));
    assert_equal(result_of(B), masked_like(B, rounded_to(B.of->type, expected)));
}

static void check_fill(trial *t)
{
    const int shape = choose(t, WEIGHT_SHAPES);
    const view B = any_output_part(operand(t, t->size.m, t->size.n));
    const view D = (is_integer(t->type) ? operand : input_for)(t, shape & 1 ? 1 : B.rows, shape & 2 ? 1 : B.cols);
    assert_fills(shape == 0 ? any_part(D) : D, B);
}

static void check_fill_of_a_rectangle(trial *t)
{
    const int shape = choose(t, WEIGHT_SHAPES);
    const view B = operand(t, t->size.m, t->size.n);
    t->variant = random_below(ORIENTATION_COUNT);
    assert_fills(operand(t, shape & 1 ? 1 : B.rows, shape & 2 ? 1 : B.cols), B);
}

START_TEST(fill_over_views)
{
    sweep((tg_type)_i, WEIGHT_SHAPES * ORIENTATION_COUNT * ORIENTATION_COUNT, check_fill);
    in_long_tiles((tg_type)_i, check_fill);
    for (int shape = 0; shape < WEIGHT_SHAPES; shape++)
        run_trial((tg_type)_i, (layout){.m = 140, .n = 130, .tile = 140}, shape, check_fill_of_a_rectangle);
}
END_TEST

START_TEST(a_line_of_the_output_may_fill_it)
{
    use_tile(SMALL_TILE);
    const view A = new_matrix(TG_COMPLEX_FLOAT, N, N);
    const view lines[] = {diagonal_of(A), oriented(block_of(A, 0, 1, N, 1), ADJOINT), block_of(A, 5, 6, 1, 1)};
    assert_fills(lines[_i], A);
}
END_TEST

START_TEST(fill_takes_the_failure_of_its_source_alone)
{
    const view spoiled = failing_at(context, 3), B = new_matrix(TG_DOUBLE, N, N);
    assert_ok(tg_fill(context, tg_block(spoiled.handle, 3, 3, 1, 1), use(B)));
    assert_error(tg_check(B.handle), TG_NOT_POSITIVE_DEFINITE, 3);
    assert_ok(tg_fill(context, use(new_holding(TG_INT32, constant(1, 1, 7))), B.handle));
    assert_equal(result_of(B), constant(N, N, 7));
}
END_TEST

/* ---- Shift ---- */

static void assert_shifts(view A)
{
    const tg_scalar sigma = random_factor(A.of->type);
    const dense expected = fill_randomly(A);
    FOR_EACH_ELEMENT (A, i, j)
        AT(expected, i, j) += i - j == A.diagonal ? sigma : 0;
    assert_ok(tg_shift(context, sigma, use(A)));
    assert_rounded_once(A, expected, 0.1);
}

static void check_shift(trial *t)
{
    const view A = any_output_part(operand(t, t->size.m, t->size.n));
    const int64_t row = one_in(2) ? 0 : random_below(A.rows + 1), col = one_in(2) ? 0 : random_below(A.cols + 1);
    assert_shifts(block_of(A, row, col, A.rows - row, A.cols - col));
}

START_TEST(shift_over_views)
{
    sweep((tg_type)_i, ORIENTATION_COUNT, check_shift);
}
END_TEST

/* ---- Dot ---- */

static void check_dot(trial *t)
{
    const int64_t m = t->size.m, n = t->size.n;
    const view A = any_part(input_for(t, m, n)), B = one_in(6) ? A : any_part(input_for(t, m, n));
    const int64_t count = one_in(2) ? n : 1;
    t->variant = random_below(ORIENTATION_COUNT);
    const view dot = one_in(2) ? operand(t, count, 1) : operand(t, 1, count);
    fill_randomly(A);
    const dense b = fill_randomly(B), a = seen(A), expected = constant(dot.rows, dot.cols, 0);
    FOR_EACH_ELEMENT (a, i, j)
        expected.values[count == 1 ? 0 : j] += conj(AT(a, i, j)) * AT(b, i, j);
    assert_ok(tg_dot(context, use(A), use(B), use(dot)));
    assert_rounded_once(dot, expected, (double)(count == 1 ? m * n : m));
}

START_TEST(dot_over_views)
{
    sweep((tg_type)_i, ORIENTATION_COUNT * ORIENTATION_COUNT, check_dot);
    in_long_tiles((tg_type)_i, check_dot);
}
END_TEST

START_TEST(dot_of_many_columns_and_of_a_long_one)
{
    run_trial(TG_DOUBLE, (layout){.m = 20, .n = 530, .tile = 600}, 0, check_dot);
    run_trial(TG_COMPLEX_FLOAT, (layout){.m = 2500, .n = 2, .tile = 2500}, 0, check_dot);
}
END_TEST

START_TEST(dot_reads_only_where_both_triangles_lie)
{
    use_tile(SMALL_TILE);
    const view A = new_matrix(TG_DOUBLE, N, N), dot = new_matrix(TG_DOUBLE, 1, 1);
    fill(part_of(A, LOWER), constant(N, N, 2));
    assert_ok(tg_dot(context, use(A), tg_lower(use(A)), use(dot)));
    assert_equal(result_of(dot), constant(1, 1, 2 * N * (N + 1)));
}
END_TEST

/* ---- Element ---- */

static void check_element(trial *t)
{
    const view A = any_part(operand(t, t->size.m, t->size.n));
    const dense a = fill_randomly(A);
    for (int tries = 0; A.rows * A.cols > 0 && tries < 3; tries++) {
        const int64_t i = random_below(A.rows), j = tries == 0 && i < A.cols ? i : random_below(A.cols);
        tg_scalar value = NAN;
        assert_ok(tg_element(use(A), i, j, &value));
        ck_assert(value == AT(a, i, j));
    }
}

START_TEST(element_over_views)
{
    const layout layouts[] = {{11, 14, 1, 4, WHOLE_MATRICES}, {13, 9, 1, 5, UNALIGNED_BLOCKS}};
    for (int variant = 0; variant < COUNT(layouts) * ORIENTATION_COUNT; variant++)
        run_trial((tg_type)_i, layouts[variant / ORIENTATION_COUNT], variant, check_element);
}
END_TEST

START_TEST(element_gives_the_failure_that_it_carries)
{
    const view A = failing_at(context, 7);
    tg_scalar value = 0;
    assert_error(tg_element(A.handle, 9, 2, &value), TG_NOT_POSITIVE_DEFINITE, 7);
    assert_error(tg_element(tg_diagonal(A.handle), 9, 0, &value), TG_NOT_POSITIVE_DEFINITE, 7);
    assert_ok(tg_element(A.handle, 8, 9, &value));
    ck_assert(value == AT(seen(A), 8, 9));
    assert_ok(tg_element(tg_unit(A.handle), 9, 9, &value));
    ck_assert(value == 1);
    assert_ok(tg_wait(NULL));
}
END_TEST

/* ---- The diagonal. The sweeps also give diagonals to every routine, in place of single rows and columns. ---- */

static view any_diagonal(trial *t, int part_count)
{
    view A = part_of(operand(t, t->size.m, t->size.n), (part)random_below(part_count));
    const int64_t row = one_in(3) && A.rows > 0, col = one_in(3) && A.cols > 0;
    A = diagonal_of(block_of(A, row, col, A.rows - row, A.cols - col));
    const int64_t skipped = one_in(3) ? random_below(A.rows + 1) : 0;
    A = oriented(block_of(A, skipped, 0, A.rows - skipped, 1), (orientation)random_below(ORIENTATION_COUNT));
    ck_assert(A.handle.rows == A.rows && A.handle.cols == A.cols);
    return one_in(4) ? part_of(A, (part)random_below(part_count)) : one_in(10) ? diagonal_of(A) : A;
}

static void check_diagonal(trial *t)
{
    const bool is_read = choose(t, 2);
    const view D = any_diagonal(t, is_read ? PART_COUNT : OUTPUT_PART_COUNT), V = operand(t, D.rows, D.cols);
    assert_computes(ADD, (view){0}, is_read ? D : V, is_read ? V : D);
}

START_TEST(diagonal_over_views)
{
    sweep((tg_type)_i, 2 * ORIENTATION_COUNT * ORIENTATION_COUNT, check_diagonal);
}
END_TEST

START_TEST(diagonals_of_one_matrix_do_not_overlap)
{
    use_tile(LONG_SIDE);
    const view A = new_matrix(TG_DOUBLE, LONG_SIDE + 11, LONG_SIDE + 11);
    const int64_t n = A.rows - 1;
    assert_computes(SCALE, diagonal_of(block_of(A, 0, 0, n, n)), diagonal_of(block_of(A, 1, 0, n, n)),
                    diagonal_of(block_of(A, 0, 1, n, n)));
}
END_TEST

START_TEST(failure_follows_a_diagonal)
{
    const tg_matrix bad = failing_at(context, 5).handle, K = use(new_holding(TG_DOUBLE, constant(N, N, 1)));
    const tg_matrix d = tg_diagonal(K), above = tg_diagonal(tg_block(bad, 0, 1, N, N - 1));
    assert_ok(tg_check(above));
    assert_ok(tg_check(tg_diagonal(tg_unit(bad))));
    assert_ok(tg_copy(context, above, tg_block(d, 0, 0, N - 1, 1)));
    assert_ok(tg_peek(d));
    assert_ok(tg_add(context, 1, tg_block(bad, 0, 0, 3, 1), 1, tg_block(d, 6, 0, 3, 1)));
    for (int64_t k = 0; k < N; k++)
        assert_status(tg_check(tg_block(K, k, k, 1, 1)), k >= 6 && k < 9 ? TG_NOT_POSITIVE_DEFINITE : TG_OK);
    assert_ok(tg_check(tg_lower(tg_block(K, 1, 0, N - 1, N))));
    assert_ok(tg_check(tg_upper(tg_block(K, 0, 1, N, N - 1))));
    assert_ok(tg_check(tg_upper(d)));
    assert_error(tg_peek(tg_adjoint(d)), TG_NOT_POSITIVE_DEFINITE, 5);
    ck_assert(tg_ready(d));
    assert_error(tg_sync(d), TG_NOT_POSITIVE_DEFINITE, 5);
    assert_ok(tg_check(K));
}
END_TEST

START_TEST(a_diagonal_takes_tasks_only_on_its_own_tiles)
{
    enum { TILES = 20, ORDER = TILES * SMALL_TILE };
    use_tile(SMALL_TILE);
    tg_matrix K;
    assert_ok(tg_create(context, &K, TG_DOUBLE, ORDER, ORDER));
    assert_ok(tg_shift(context, 2, K));
    assert_ok(tg_free(&K));
    assert_ok(tg_wait(context));
    ck_assert_int_le(tg_count(context, TG_TASKS_ON_CPU) + tg_count(context, TG_TASKS_ON_GPU), 5 * (int64_t)TILES);
}
END_TEST

Suite *elements_suite(void)
{
    Suite *suite = suite_create("elements");
    add_loop_test(suite, add_over_views, FLOATING_TYPE_COUNT);
    add_loop_test(suite, scale_and_divide_over_views, FLOATING_TYPE_COUNT);
    add_loop_test(suite, add_of_large_rectangles_in_one_type, TYPE_COUNT);
    add_loop_test(suite, arithmetic_in_long_tiles, FLOATING_TYPE_COUNT);
    add_test(suite, weights_may_be_a_line_of_the_output);
    add_test(suite, division_has_the_range_of_its_result);
    add_loop_test(suite, fill_over_views, EVERY_TYPE_COUNT);
    add_loop_test(suite, a_line_of_the_output_may_fill_it, 3);
    add_test(suite, fill_takes_the_failure_of_its_source_alone);
    add_loop_test(suite, shift_over_views, FLOATING_TYPE_COUNT);
    add_loop_test(suite, dot_over_views, FLOATING_TYPE_COUNT);
    add_test(suite, dot_of_many_columns_and_of_a_long_one);
    add_test(suite, dot_reads_only_where_both_triangles_lie);
    add_loop_test(suite, element_over_views, EVERY_TYPE_COUNT);
    add_test(suite, element_gives_the_failure_that_it_carries);
    add_loop_test(suite, diagonal_over_views, TYPE_COUNT);
    add_test(suite, diagonals_of_one_matrix_do_not_overlap);
    add_test(suite, failure_follows_a_diagonal);
    add_test(suite, a_diagonal_takes_tasks_only_on_its_own_tiles);
    return suite;
}
