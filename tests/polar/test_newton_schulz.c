/* tg_newton_schulz. Its errors are judged against those of the plain iteration, rounded to the type after each product.
 */
#include "tests/polar/singular.h"
#include "tests/support/problems.h"
#include "tests/support/spread.h"
#include "tests/support/sweep.h"

#include <string.h>

static const tg_type types[] = {TG_BFLOAT16, TG_HALF, TG_FLOAT, TG_DOUBLE};

enum { STEPS = 5 };

typedef struct {
    int steps;
    double each[3 * STEPS];
} schedule;

/* Muon's, some that change from step to step, and the classical cubic. */
static const schedule schedules[] = {
    {5,
     {3.4445, -4.775, 2.0315, 3.4445, -4.775, 2.0315, 3.4445, -4.775, 2.0315, 3.4445, -4.775, 2.0315, 3.4445, -4.775,
      2.0315}},
    {5, {8.0, -22.5, 15.9, 4.0, -2.8, 0.51, 3.8, -2.7, 0.5, 3.2, -2.3, 0.46, 2.3, -1.6, 0.41}},
    {4, {1.5, -0.5, 0, 1.5, -0.5, 0, 1.5, -0.5, 0, 1.5, -0.5, 0}},
    {0}};

static dense plainly_iterated(tg_type type, const schedule *s, bool normalizes, dense A)
{
    if (A.rows < A.cols)
        return adjoint_of(plainly_iterated(type, s, normalizes, adjoint_of(A)));
    const double norm = normalizes ? norm_of(TG_NORM_FROBENIUS, A) : 1;
    dense X = rounded_to(type, scaled(norm > 0 ? 1 / norm : 0, A));
    for (const double *step = s->each; step < s->each + 3 * (int64_t)s->steps; step += 3) {
        const dense G = rounded_to(type, product(adjoint_of(X), X));
        X = rounded_to(type, product_plus(1, X, rounded_to(type, product_plus(step[2], G, G, step[1], G)), step[0], X));
    }
    return X;
}

static double distance(dense A, dense B)
{
    return norm_of(TG_NORM_FROBENIUS, product_plus(1, A, identity(A.cols), -1, B));
}

/* An error in the first step is multiplied by the slopes of all, and one in X^T X by their squares within a run. */
static void assert_iterated(tg_type type, const schedule *s, bool normalizes, dense A, dense X)
{
    const dense exact = plainly_iterated(TG_DOUBLE, s, normalizes, A);
    const double length = norm_of(TG_NORM_FROBENIUS, exact);
    double gain = 1;
    for (int step = 0; step < s->steps; step++)
        gain *= s->each[3 * (int64_t)step];
    const double rounding = unit_roundoff(type == TG_BFLOAT16 ? TG_HALF : type);
    const double of_reference = sqrt((double)(A.rows * A.cols)) * unit_roundoff(TG_DOUBLE);
    ck_assert_double_le(distance(X, exact), (2 * unit_roundoff(type) + 4 * gain * rounding + of_reference) * length);
}

static void check_newton_schulz(trial *t)
{
    const schedule *s = &schedules[choose(t, COUNT(schedules))];
    const bool is_in_place = one_in(2), normalizes = !one_in(3);
    const int64_t m = t->size.m, n = t->size.n;
    const view A = operand(t, m, n);
    t->variant = random_below(ORIENTATION_COUNT);
    const view X = is_in_place ? A : operand(t, m, n);
    const dense a = fill(A, scaled(normalizes ? 3 : 1 / sqrt((double)(m * n) + 1), random_dense(t->type, m, n)));
    const unsigned flags = (normalizes ? 0 : TG_NORMALIZED) | (one_in(2) ? TG_NARROW_SUMS : 0);
    assert_ok(tg_newton_schulz(context, flags, s->steps, s->each, use(A), use(X)));
    assert_iterated(t->type, s, normalizes, a, result_of(X));
}

START_TEST(newton_schulz_over_views)
{
    sweep(types[_i], COUNT(schedules) * ORIENTATION_COUNT, check_newton_schulz);
}
END_TEST

static dense iterated(tg_type type, unsigned flags, int64_t steps, const double *coefficients, dense a)
{
    const view A = new_holding(type, a);
    assert_ok(tg_newton_schulz(context, flags, steps, coefficients, use(A), A.handle));
    return result_of(A);
}

/* Steps on X^T X are at their worst where a few large values stand beside many small ones. */
START_TEST(bfloat16_is_as_accurate_as_by_three_products_a_step)
{
    static const shaping kinds[] = {RANDOM_ELEMENTS, CONDITION_1E4, ONE_LARGE_VALUE, ZEROS_AND_REPEATS,
                                    GROWING_COLUMNS};
    static const layout layouts[] = {{.m = 256, .n = 64}, {.m = 72, .n = 200, .tile = 40}, {.m = 96, .n = 96}};
    const layout size = layouts[_i];
    use_tile(size.tile);
    for (int turn = 0; turn < 2 * COUNT(kinds); turn++) {
        if (!is_our_share(turn))
            continue;
        const schedule *s = &schedules[turn % 2];
        describe("%d x %d, kind %d, schedule %d", (int)size.m, (int)size.n, kinds[turn / 2], turn % 2);
        const dense a = rounded_to(TG_BFLOAT16, shaped(kinds[turn / 2], TG_FLOAT, size.m, size.n));
        const dense exact = plainly_iterated(TG_DOUBLE, s, true, a);
        ck_assert_double_le(distance(iterated(TG_BFLOAT16, 0, s->steps, s->each, a), exact),
                            distance(plainly_iterated(TG_BFLOAT16, s, true, a), exact));
        clean_up();
    }
}
END_TEST

/* With the values from `least` to 1 in the Frobenius norm, they end within `within` of 1. */
START_TEST(the_default_steps_converge)
{
    static const struct {
        tg_type type;
        int steps;
        double least, within;
    } cases[] = {{TG_BFLOAT16, 5, 1e-3, 0.2},   {TG_HALF, 3, 2e-2, 0.25},    {TG_HALF, 8, 1e-3, 0.01},
                 {TG_FLOAT, 8, 1e-3, 1e-5},     {TG_DOUBLE, 8, 1e-3, 1e-13}, {TG_DOUBLE, 20, 1e-9, 1e-13},
                 {TG_DOUBLE, 256, 1e-12, 1e-13}};
    const tg_type type = cases[_i].type;
    const int64_t n = 24;
    const dense s = constant(n, 1, 0);
    for (int64_t i = 0; i < n; i++)
        s.values[i] = i == 0 ? 1 : cases[_i].least * (2 + (double)i / 4);
    const dense a = with_singular_values(TG_DOUBLE, 80, n, s);
    const dense values = lapack_svd(iterated(type, 0, cases[_i].steps, NULL, a)).s;
    ck_assert_double_le(creal(values.values[0]), 1 + cases[_i].within);
    ck_assert_double_ge(creal(values.values[n - 1]), 1 - cases[_i].within);
}
END_TEST

START_TEST(the_default_steps_allow_for_an_estimated_norm)
{
    const dense X = iterated(types[_i], TG_NORMALIZED, 8, NULL, scaled(1.04, identity(9)));
    ck_assert_double_le(distance(X, identity(9)), RESIDUAL_LIMIT * unit_roundoff(types[_i]));
}
END_TEST

/* A power of two changes no bit of the result. */
START_TEST(the_scale_of_the_input_does_not_matter)
{
    static const int exponents[][3] = {{-33, -115, 126}, {-6, -4, 15}, {-33, -115, 127}, {-33, -1000, 1023}};
    const tg_type type = types[_i % COUNT(types)];
    use_tile(_i < COUNT(types) ? 0 : 16);
    const dense a = rounded_to(type, random_dense(type, 40, 24));
    FOR_EACH_ELEMENT (a, i, j)
        AT(a, i, j) = cabs(AT(a, i, j)) < 0x1p-8 ? 0 : AT(a, i, j);
    for (int e = 0; e < COUNT(exponents[0]); e++) {
        const dense input = scaled(ldexp(1, exponents[_i % COUNT(types)][e]), a);
        assert_iterated(type, schedules, true, a, iterated(type, 0, STEPS, schedules->each, input));
    }
    assert_equal(iterated(type, 0, STEPS, NULL, constant(40, 24, 0)), constant(40, 24, 0));
}
END_TEST

START_TEST(nan_infinity_or_divergence_fails)
{
    const tg_type type = types[_i % COUNT(types)];
    use_tile(_i < COUNT(types) ? 0 : 8);
    for (int turn = 0; turn < 5; turn++) {
        const dense a = random_dense(type, 24, 16);
        AT(a, random_below(24), random_below(16)) = turn == 4 ? 100 : turn % 2 ? NAN : -INFINITY;
        const view A = new_holding(type, a);
        assert_ok(
            tg_newton_schulz(context, turn < 2 ? 0 : TG_NORMALIZED, turn == 2 ? 0 : STEPS, NULL, use(A), A.handle));
        assert_error(tg_sync(A.handle), TG_NOT_FINITE, 0);
    }
}
END_TEST

START_TEST(it_returns_before_its_input_is_there)
{
    use_tile(_i ? SMALL_TILE : 0);
    const view A = new_in(HOST_MEMORY, TG_DOUBLE, 16, 4);
    fill_behind_gate(context, use(A), 3);
    assert_ok(tg_newton_schulz(context, 0, STEPS, schedules->each, A.handle, A.handle));
    ck_assert(!tg_ready(A.handle));
    open_gate();
    assert_iterated(TG_DOUBLE, schedules, true, constant(16, 4, 3), result_of(A));
}
END_TEST

/* Orders at which products are computed in parts, with and without whole packs of elements, against tiles in double. */
START_TEST(large_matrices_in_one_task)
{
    static const struct {
        tg_type type;
        int64_t m, n;
    } cases[] = {{TG_BFLOAT16, 3200, 3200},
                 {TG_HALF, 3141, 4801},
                 {TG_FLOAT, 3100, 3100},
                 {TG_BFLOAT16, 6000, 2104},
                 {TG_BFLOAT16, 33700, 2101}};
    const tg_type type = cases[_i].type;
    const dense a = rounded_to(type, random_dense(type, cases[_i].m, cases[_i].n));
    const view wide = new_holding(TG_DOUBLE, a);
    assert_ok(tg_set(context, "tile", "1024"));
    assert_ok(tg_newton_schulz(context, 0, STEPS, schedules->each, use(wide), wide.handle));
    use_tile(0);
    const dense X = iterated(type, 0, STEPS, schedules->each, a), expected = result_of(wide);
    double squares = 0;
    FOR_EACH_ELEMENT (X, i, j)
        squares += pow(creal(AT(X, i, j) - AT(expected, i, j)), 2);
    ck_assert_double_le(sqrt(squares), RESIDUAL_LIMIT * unit_roundoff(type == TG_FLOAT ? TG_FLOAT : TG_HALF) *
                                           (type == TG_FLOAT ? 10 : 1) * norm_of(TG_NORM_FROBENIUS, expected));
}
END_TEST

/* They then take kernels for a share of the GPU. */
START_TEST(many_matrices_side_by_side)
{
    enum { MATRICES = 24 };
    const tg_type type = _i ? TG_HALF : TG_BFLOAT16;
    view all[MATRICES];
    dense given[MATRICES];
    use_tile(0);
    for (int i = 0; i < MATRICES; i++) {
        all[i] = oriented(new_matrix(type, i % 3 ? 520 : 250, 264 - i % 2), i % 4 ? PLAIN : TRANSPOSED);
        given[i] = fill_randomly(all[i]);
        use(all[i]);
    }
    for (int i = 0; i < MATRICES; i++)
        assert_ok(tg_newton_schulz(context, 0, STEPS, schedules->each, all[i].handle, all[i].handle));
    for (int i = 0; i < MATRICES; i++)
        ck_assert_double_le(distance(result_of(all[i]), plainly_iterated(TG_DOUBLE, schedules, true, given[i])),
                            RESIDUAL_LIMIT * unit_roundoff(TG_HALF) *
                                sqrt(fmin((double)all[i].rows, (double)all[i].cols)));
}
END_TEST

#ifdef HAVE_MPI
/* In any blocks, and by columns for a wide matrix. Beside X^T X, a few numbers make up the norm. */
START_TEST(only_the_gram_matrix_travels_between_whole_rows)
{
    static const int64_t blocks[] = {1, 7, 100};
    const int64_t m = 100 * (int64_t)rank_count + 3, n = 16, runs = 2, numbers = 64 * (int64_t)rank_count;
    const bool is_wide = _i % 2, is_narrow = _i / 2 % 2;
    const int64_t block = blocks[_i % COUNT(blocks)];
    tg_grid *grid = scratch_grid(MPI_COMM_WORLD, is_wide ? 1 : rank_count, is_wide ? rank_count : 1);
    spread_as((spread_choice){grid, CYCLIC, {.block_rows = block, .block_cols = block}});
    const memory_kind memory = may_use_gpu() && one_in(2) ? DEVICE_MEMORY : HOST_MEMORY;
    const view A = new_in(memory, TG_BFLOAT16, is_wide ? n : m, is_wide ? m : n);
    const view X = _i < 3 ? A : new_in(memory, TG_BFLOAT16, A.rows, A.cols);
    const dense a = fill_randomly(A);
    const tg_matrix from = use(A), to = use(X);
    describe("blocks of %d, case %d", (int)block, _i);
    tg_context *own = scratch_context();
    assert_ok(tg_newton_schulz(own, is_narrow ? TG_NARROW_SUMS : 0, STEPS, schedules->each, from, to));
    assert_ok(tg_wait(own));
    const int64_t sent = sum_over_ranks(tg_count(own, TG_BYTES_SENT_BY_MPI) + tg_count(own, TG_BYTES_SENT_BY_NCCL));
    const int64_t of_sums = runs * 2 * (rank_count - 1) * n * n * (is_narrow ? 2 : 4);
    ck_assert_int_ge(sent, of_sums - numbers);
    ck_assert_int_le(sent, of_sums + numbers);
    if (this_launch->nccl && strcmp(this_launch->nccl, "on") == 0)
        ck_assert_int_eq(tg_count(own, TG_BYTES_SENT_BY_MPI), 0);
    assert_iterated(TG_BFLOAT16, schedules, true, a, result_of(X));
}
END_TEST
#endif

START_TEST(newton_schulz_refuses_bad_arguments)
{
    const view M = new_matrix(TG_BFLOAT16, 6, 12);
    const tg_matrix a = tg_block(use(M), 0, 0, 6, 4), x = tg_block(M.handle, 0, 4, 6, 4);
    const tg_matrix complex_a = use(new_matrix(TG_COMPLEX_FLOAT, 6, 4));
    assert_error(tg_newton_schulz(context, TG_IN_PLACE, 5, NULL, a, x), TG_INVALID_ARGUMENT, -1);
    assert_error(tg_newton_schulz(context, 0, -1, NULL, a, x), TG_INVALID_ARGUMENT, -2);
    assert_error(tg_newton_schulz(context, 0, 257, NULL, a, x), TG_INVALID_ARGUMENT, -2);
    assert_error(tg_newton_schulz(context, 0, 2, (double[]){1, 2, 3, 4, NAN, 6}, a, x), TG_INVALID_ARGUMENT, -3);
    assert_contains(tg_last_error()->message, "for step 1");
    assert_error(tg_newton_schulz(context, 0, 5, NULL, complex_a, complex_a), TG_UNSUPPORTED, -4);
    assert_error(tg_newton_schulz(context, 0, 5, NULL, tg_lower(a), x), TG_INVALID_ARGUMENT, -4);
    assert_error(tg_newton_schulz(context, 0, 5, NULL, a, use(new_matrix(TG_HALF, 6, 4))), TG_INVALID_ARGUMENT, -5);
    assert_error(tg_newton_schulz(context, 0, 5, NULL, a, tg_transpose(x)), TG_INVALID_ARGUMENT, -5);
    assert_error(tg_newton_schulz(context, 0, 5, NULL, a, tg_block(M.handle, 0, 1, 6, 4)), TG_INVALID_ARGUMENT, -5);
    assert_untouched(M);
}
END_TEST

Suite *newton_schulz_suite(void)
{
    Suite *suite = suite_create("newton_schulz");
    add_loop_test(suite, newton_schulz_over_views, COUNT(types));
    add_loop_test(suite, bfloat16_is_as_accurate_as_by_three_products_a_step, 3);
    add_loop_test(suite, the_default_steps_converge, this_launch ? 6 : 7);
    add_loop_test(suite, the_default_steps_allow_for_an_estimated_norm, COUNT(types));
    add_loop_test(suite, the_scale_of_the_input_does_not_matter, 2 * COUNT(types));
    add_loop_test(suite, nan_infinity_or_divergence_fails, 2 * COUNT(types));
    if (!this_launch && current_placement()->workers == CORES_ONLY)
        add_loop_test(suite, it_returns_before_its_input_is_there, 2);
    if (!this_launch && current_placement()->memory == DEVICE_MEMORY) {
        add_loop_test(suite, large_matrices_in_one_task, 5);
        add_loop_test(suite, many_matrices_side_by_side, 2);
    }
#ifdef HAVE_MPI
    if (this_launch)
        add_loop_test(suite, only_the_gram_matrix_travels_between_whole_rows, 6);
#endif
    add_test(suite, newton_schulz_refuses_bad_arguments);
    return suite;
}
