/* tg_geqrf, tg_ormqr and tg_orgqr. */
#include "tests/qr/reflectors.h"
#include "tests/support/problems.h"
#include "tests/support/ranks.h"
#include "tests/support/sweep.h"

enum { SIDES = 2, OPS = TG_ADJOINT + 1, PAIRS_OF_ORIENTATIONS = ORIENTATION_COUNT * ORIENTATION_COUNT };

static int64_t reflector_count(view A)
{
    return A.rows < A.cols ? A.rows : A.cols;
}

static view new_tau(tg_type type, int64_t count)
{
    if (one_in(3))
        return oriented(block_of(new_matrix(type, 2, count + 3), 1, 2, 1, count), ADJOINT);
    return new_matrix(type, count, 1);
}

static reflectors assert_is_factored(view A, dense values)
{
    const view tau = new_tau(A.of->type, reflector_count(A));
    const dense a = fill(A, values);
    assert_ok(tg_geqrf(context, use(A), use(tau)));
    const reflectors H = {result_of(A), result_of(tau)};
    assert_qr_of(A.of->type, H, a);
    return H;
}

static void check_geqrf(trial *t)
{
    const view A = operand(t, t->size.m, t->size.n);
    assert_is_factored(A, random_dense(t->type, A.rows, A.cols));
}

START_TEST(geqrf_over_views)
{
    sweep((tg_type)_i, 4 * ORIENTATION_COUNT, check_geqrf);
}
END_TEST

/* LAPACK's reflectors, at times not all of them. */
static reflectors fill_with_reflectors(view A, view *tau)
{
    const reflectors all = lapack_qr(random_dense(A.of->type, A.rows, A.cols));
    const int64_t count = one_in(3) ? random_below(all.tau.rows + 1) : all.tau.rows;
    *tau = new_tau(A.of->type, count);
    return (reflectors){fill(A, all.packed), fill(*tau, (dense){count, 1, all.tau.values})};
}

static void check_ormqr(trial *t)
{
    const tg_side side = (tg_side)choose(t, SIDES);
    const tg_op op = (tg_op)choose(t, OPS);
    const view A = operand(t, t->size.m, t->size.k);
    const view C = side == TG_LEFT ? operand(t, t->size.m, t->size.n) : operand(t, t->size.n, t->size.m);
    view tau;
    const dense Q = under_op(op, lapack_q(fill_with_reflectors(A, &tau), A.rows)), c = fill_randomly(C);
    assert_ok(tg_ormqr(context, side, op, use(A), use(tau), use(C)));
    assert_close(result_of(C), side == TG_LEFT ? product(Q, c) : product(c, Q), one_norm(c), A.rows, t->type);
    assert_untouched(tau);
}

START_TEST(ormqr_over_views)
{
    sweep((tg_type)_i, SIDES * OPS * PAIRS_OF_ORIENTATIONS, check_ormqr);
}
END_TEST

static void check_orgqr(trial *t)
{
    const bool is_in_place = choose(t, 2);
    const int64_t m = t->size.m, n = t->size.n;
    const view room = operand(t, m, is_in_place && m > n ? m : n), A = block_of(room, 0, 0, m, n);
    view tau;
    const reflectors H = fill_with_reflectors(A, &tau);
    const int64_t choices[] = {tau.rows, m, tau.rows + random_below(m - tau.rows + 1)};
    const int64_t cols = choices[random_below(COUNT(choices))];
    const view Q = is_in_place ? block_of(room, 0, 0, m, cols) : operand(t, m, cols);
    assert_ok(tg_orgqr(context, use(A), use(tau), use(Q)));
    assert_close(result_of(Q), lapack_q(H, cols), 1, m, t->type);
    assert_untouched(tau);
}

START_TEST(orgqr_over_views)
{
    sweep((tg_type)_i, 2 * PAIRS_OF_ORIENTATIONS, check_orgqr);
}
END_TEST

static void check_thin_products(trial *t)
{
    const view A = operand(t, t->size.m, t->size.n), C = operand(t, t->size.m, t->size.k);
    const view tau = new_tau(t->type, A.cols);
    const dense a = fill_randomly(A);
    const dense x = random_dense(t->type, A.cols, C.cols), c = fill(C, product(a, x));
    assert_ok(tg_geqrf(context, use(A), use(tau)));
    assert_ok(tg_ormqr(context, TG_LEFT, TG_ADJOINT, A.handle, tau.handle, use(C)));
    const reflectors H = {result_of(A), result_of(tau)};
    assert_qr_of(t->type, H, a);
    const dense R = masked_like(part_of(A, UPPER), H.packed);
    assert_close(result_of(C), product(R, x), one_norm(c), A.cols, t->type);
    assert_ok(tg_orgqr(context, use(A), use(tau), A.handle));
    assert_close(result_of(A), lapack_q(H, A.cols), sqrt((double)A.rows), A.cols, t->type);
}

/* Around the GPU's leaves and its blocks of 256 rows, in groups of tiles with ragged ends, and with several panels in
 * a tile. */
START_TEST(routines_at_larger_sizes)
{
    static const layout layouts[] = {
        {33, 33, 2, 64, WHOLE_MATRICES},     {257, 47, 50, 0, UNALIGNED_BLOCKS}, {330, 330, 70, 65, ALIGNED_BLOCKS},
        {401, 14, 9, 4, WHOLE_MATRICES},     {2100, 70, 3, 40, WHOLE_MATRICES},  {4507, 20, 25, 500, WHOLE_MATRICES},
        {9000, 35, 1, 50, UNALIGNED_BLOCKS}, {70000, 34, 2, 0, WHOLE_MATRICES},  {1300, 1060, 9, 1200, WHOLE_MATRICES},
    };
    const int cases = this_launch ? COUNT(layouts) - 2 : COUNT(layouts);
    for (int l = 0; l < cases; l++)
        if (current_placement()->memory == DEVICE_MEMORY || (is_our_share(_i + l) && (l < 6 || l % 2 == _i / 2)))
            run_trial((tg_type)_i, layouts[l], random_below(2) * random_below(PAIRS_OF_ORIENTATIONS),
                      check_thin_products);
}
END_TEST

/* The reflectors and the columns that they update then share more tiles than a task usually has. */
START_TEST(a_tall_matrix_with_several_panels_in_a_tile)
{
    run_trial(TG_FLOAT, (layout){10300, 1025, 1, 1025, WHOLE_MATRICES}, 0, check_geqrf);
}
END_TEST

START_TEST(the_factors_are_lapacks)
{
    static const layout layouts[] = {
        {.m = 90, .n = 70, .tile = 40}, {.m = 70, .n = 70}, {.m = 3000, .n = 8, .tile = 8}};
    const tg_type type = _i ? TG_COMPLEX_DOUBLE : TG_DOUBLE;
    for (int l = 0; l < COUNT(layouts); l++) {
        use_tile(layouts[l].tile);
        const dense a = random_dense(type, layouts[l].m, layouts[l].n);
        const reflectors ours = assert_is_factored(new_matrix(type, a.rows, a.cols), a), theirs = lapack_qr(a);
        assert_close(ours.packed, theirs.packed, 10 * one_norm(theirs.packed), a.cols, type);
        assert_close(ours.tau, theirs.tau, 10 * one_norm(theirs.tau), a.cols, type);
    }
}
END_TEST

typedef enum {
    MILD,
    ILL_CONDITIONED,
    NUMERICALLY_SINGULAR,
    DECEPTIVE,
    ZEROS,
    ONES,
    ZERO_COLUMNS,
    REPEATED_COLUMNS,
    TRIANGULAR,
    GRADED_COLUMNS,
    GRADED_ROWS,
    NEAR_OVERFLOW,
    NEAR_UNDERFLOW,
    HARDSHIP_COUNT
} hardship;

static dense hard_matrix(hardship kind, tg_type type, int64_t rows, int64_t cols)
{
    const bool is_single = unit_roundoff(type) > 1e-10;
    const double huge = is_single ? 0x1p127 : 0x1p1023, range = is_single ? 1e30 : 1e290;
    if (kind <= NUMERICALLY_SINGULAR)
        return tall_with_condition(type, rows, cols, pow(unit_roundoff(type), -0.1 - 0.55 * kind));
    if (kind == DECEPTIVE)
        return deceptive_triangle(rows, cols);
    const dense a = kind <= ONES ? constant(rows, cols, kind == ONES) : random_dense(type, rows, cols);
    FOR_EACH_ELEMENT (a, i, j) {
        if ((kind == ZERO_COLUMNS && j % 7 == 0) || (kind == TRIANGULAR && i > j))
            AT(a, i, j) = 0;
        if (kind == REPEATED_COLUMNS && j % 3 == 2)
            AT(a, i, j) = AT(a, i, j / 2);
        AT(a, i, j) *= kind == GRADED_COLUMNS   ? pow(range, (double)(j % 5 - 2) / 2)
                       : kind == GRADED_ROWS    ? pow(range, -(double)(i % 11) / 10)
                       : kind == NEAR_OVERFLOW  ? huge / 4 / sqrt((double)rows)
                       : kind == NEAR_UNDERFLOW ? 64 / huge
                                                : 1;
    }
    return a;
}

START_TEST(q_is_orthogonal_whatever_the_matrix)
{
    static const layout layouts[] = {
        {.m = 45, .n = 45, .tile = 8}, {.m = 700, .n = 70}, {.m = 2300, .n = 21, .tile = 16}};
    const tg_type type = (tg_type)_i;
    for (hardship kind = 0; kind < HARDSHIP_COUNT; kind++) {
        for (int l = 0; l < COUNT(layouts); l++) {
            if (current_placement()->memory != DEVICE_MEMORY && !is_our_share(_i + kind + l))
                continue;
            if (this_launch && (_i + kind + l) % COUNT(layouts) != 0)
                continue;
            describe("%s, hardship %d, %d x %d", name_of(type), kind, (int)layouts[l].m, (int)layouts[l].n);
            use_tile(layouts[l].tile);
            assert_is_factored(new_matrix(type, layouts[l].m, layouts[l].n),
                               hard_matrix(kind, type, layouts[l].m, layouts[l].n));
            clean_up();
        }
    }
}
END_TEST

/* Their products lose digits, but Q does not. */
START_TEST(q_of_subnormal_numbers_is_orthogonal)
{
    const tg_type type = (tg_type)_i;
    use_tile(40);
    const view A = new_matrix(type, 300, 50), tau = new_tau(type, 50);
    fill(A, scaled(unit_roundoff(type) > 1e-10 ? 0x1p-140 : 0x1p-1060, random_dense(type, 300, 50)));
    assert_ok(tg_geqrf(context, use(A), use(tau)));
    const dense Q = lapack_q((reflectors){result_of(A), result_of(tau)}, 50), identity = constant(50, 50, 0);
    for (int d = 0; d < 50; d++)
        AT(identity, d, d) = 1;
    assert_close(product(adjoint_of(Q), Q), identity, 1, 50, type);
}
END_TEST

START_TEST(reflectors_that_are_the_identity_are_applied)
{
    use_tile(SMALL_TILE);
    const dense a = random_dense(TG_DOUBLE, 14, 11);
    const reflectors H = lapack_qr(a);
    H.tau.values[0] = H.tau.values[5] = H.tau.values[6] = 0;
    const view Q = new_matrix(TG_DOUBLE, 14, 14);
    assert_ok(tg_orgqr(context, use(new_holding(TG_DOUBLE, H.packed)), use(new_holding(TG_DOUBLE, H.tau)), use(Q)));
    assert_close(result_of(Q), lapack_q(H, 14), 1, 14, TG_DOUBLE);
}
END_TEST

START_TEST(nan_or_infinity_anywhere)
{
    static const layout layouts[] = {{.m = 50, .n = 37, .tile = 8}, {.m = 20, .n = 45, .tile = 8}, {.m = 600, .n = 40}};
    const tg_type type = (tg_type)_i;
    for (int n = 0; n < 4 * COUNT(layouts); n++) {
        const layout size = layouts[n % COUNT(layouts)];
        const dense a = hard_matrix(n % 4 < 2 ? GRADED_ROWS : TRIANGULAR, type, size.m, size.n);
        const int64_t i = random_below(n % 4 < 2 ? size.m : 3), j = n % 4 == 3 ? size.n - 1 : random_below(size.n);
        if (!is_our_share(n))
            continue;
        describe("%s, %d x %d, at (%d, %d)", name_of(type), (int)size.m, (int)size.n, (int)i, (int)j);
        use_tile(size.tile);
        AT(a, i, j) = n % 2 ? INFINITY : NAN;
        const view A = new_holding(type, a), tau = new_tau(type, reflector_count(A));
        assert_ok(tg_geqrf(context, use(A), use(tau)));
        assert_error(tg_check(tau.handle), TG_NOT_FINITE, 0);
        outcome_of(A, TG_NOT_FINITE);
        clean_up();
    }
}
END_TEST

START_TEST(a_column_too_long_for_its_type_is_reported)
{
    const view A = new_holding(TG_FLOAT, constant(100, 3, 1e38));
    assert_ok(tg_geqrf(context, use(A), use(new_tau(TG_FLOAT, 3))));
    assert_error(tg_sync(A.handle), TG_NOT_FINITE, 0);
}
END_TEST

START_TEST(bad_arguments_are_refused)
{
    const view A = new_matrix(TG_DOUBLE, 6, 4), T = new_matrix(TG_DOUBLE, 6, 2), C = new_matrix(TG_DOUBLE, 6, 7);
    const tg_matrix a = use(A), tau = tg_block(use(T), 0, 0, 4, 1), c = use(C);
    assert_error(tg_geqrf(context, tg_upper(a), tau), TG_INVALID_ARGUMENT, -1);
    assert_error(tg_geqrf(context, a, TG_NONE), TG_INVALID_ARGUMENT, -2);
    assert_error(tg_geqrf(context, a, tg_block(tau, 0, 0, 3, 1)), TG_INVALID_ARGUMENT, -2);
    assert_contains(tg_last_error()->message, "is 3 x 1, but must be 4 x 1");
    assert_error(tg_geqrf(context, a, tg_diagonal(a)), TG_INVALID_ARGUMENT, -2);
    assert_error(tg_geqrf(context, a, use(new_matrix(TG_FLOAT, 4, 1))), TG_INVALID_ARGUMENT, -2);
    assert_error(tg_geqrf(context, use(new_matrix(TG_HALF, 6, 4)), tau), TG_UNSUPPORTED, -1);
    assert_error(tg_ormqr(context, (tg_side)SIDES, TG_PLAIN, a, tau, c), TG_INVALID_ARGUMENT, -1);
    assert_error(tg_ormqr(context, TG_LEFT, (tg_op)OPS, a, tau, c), TG_INVALID_ARGUMENT, -2);
    assert_error(tg_ormqr(context, TG_LEFT, TG_PLAIN, a, tg_block(T.handle, 0, 0, 5, 1), c), TG_INVALID_ARGUMENT, -4);
    assert_contains(tg_last_error()->message, "must be a column of at most 4");
    assert_error(tg_ormqr(context, TG_RIGHT, TG_PLAIN, a, tau, c), TG_INVALID_ARGUMENT, -5);
    assert_error(tg_ormqr(context, TG_LEFT, TG_PLAIN, a, tau, a), TG_INVALID_ARGUMENT, -5);
    assert_error(tg_orgqr(context, a, tau, c), TG_INVALID_ARGUMENT, -3);
    assert_contains(tg_last_error()->message, "must have 6 rows, and from 4 to 6 columns");
    assert_error(tg_orgqr(context, a, tau, tg_block(c, 0, 0, 6, 3)), TG_INVALID_ARGUMENT, -3);
    assert_error(tg_orgqr(context, tg_block(c, 0, 0, 6, 4), tau, tg_block(c, 0, 1, 6, 4)), TG_INVALID_ARGUMENT, -3);
    assert_error(tg_orgqr(context, a, tg_block(c, 0, 3, 4, 1), tg_block(c, 0, 0, 6, 4)), TG_INVALID_ARGUMENT, -3);
    assert_untouched(A);
    assert_untouched(T);
    assert_untouched(C);
}
END_TEST

Suite *qr_suite(void)
{
    Suite *suite = suite_create("qr");
    add_loop_test(suite, geqrf_over_views, TYPE_COUNT);
    add_loop_test(suite, ormqr_over_views, TYPE_COUNT);
    add_loop_test(suite, orgqr_over_views, TYPE_COUNT);
    add_loop_test(suite, routines_at_larger_sizes, TYPE_COUNT);
    if (!this_launch && current_placement()->memory != CREATED_MEMORY)
        add_test(suite, a_tall_matrix_with_several_panels_in_a_tile);
    add_loop_test(suite, the_factors_are_lapacks, 2);
    add_loop_test(suite, q_is_orthogonal_whatever_the_matrix, TYPE_COUNT);
    add_loop_test(suite, q_of_subnormal_numbers_is_orthogonal, TYPE_COUNT);
    add_test(suite, reflectors_that_are_the_identity_are_applied);
    add_loop_test(suite, nan_or_infinity_anywhere, TYPE_COUNT);
    add_test(suite, a_column_too_long_for_its_type_is_reported);
    add_test(suite, bad_arguments_are_refused);
    return suite;
}
