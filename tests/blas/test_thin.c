/* Solves with a few right-hand sides, which on a GPU are one task for a whole triangle, and one for all the pivots. */
#include "tests/support/problems.h"
#include "tests/support/sweep.h"

#include <float.h>
#include <pthread.h>
#include <string.h>

enum {
    OP_COUNT = TG_ADJOINT + 1,
    TRSM_VARIANTS = ORIENTATION_COUNT * ORIENTATION_COUNT * 2 * TRIANGLE_COUNT,
    POTRS_VARIANTS = ORIENTATION_COUNT * ORIENTATION_COUNT * TRIANGLE_COUNT
};

/* Around the kernel's squares of 32, its blocks of 64 or 128 rows, and the most tiles and columns that it takes. */
static const layout layouts[] = {
    {31, 1, 0, 64, WHOLE_MATRICES},    {33, 8, 0, 64, ONE_STORAGE},      {128, 1, 0, 128, WHOLE_MATRICES},
    {129, 2, 0, 512, WHOLE_MATRICES},  {320, 1, 0, 64, WHOLE_MATRICES},  {261, 3, 0, 65, ALIGNED_BLOCKS},
    {300, 2, 0, 97, UNALIGNED_BLOCKS}, {417, 1, 0, 200, WHOLE_MATRICES}, {95, 4, 0, 4, WHOLE_MATRICES},
    {97, 1, 0, 4, WHOLE_MATRICES},     {150, 9, 0, 64, WHOLE_MATRICES},  {70, 2, 0, 32, ONE_STORAGE},
};

static void over_layouts(tg_type type, int variants, void (*check)(trial *t))
{
    for (int variant = 0; variant < variants; variant++)
        if (is_our_share(type + variant))
            run_trial(type, layouts[(type + variant + variant / COUNT(layouts)) % COUNT(layouts)], variant, check);
    assert_ran_as_placed(context);
}

static dense fill_triangle(view A)
{
    const dense a = well_conditioned(A.of->type, A.rows);
    for (int64_t d = 0; d < A.rows; d += 2)
        AT(a, d, d) *= scalar_for(A.of->type, -0.75 + 0.5 * I);
    return fill(A, a);
}

static void check_trsm(trial *t)
{
    static const part triangles[] = {LOWER, UPPER, UNIT_LOWER, UNIT_UPPER};
    view A = operand(t, t->size.m, t->size.m), B = operand(t, t->size.m, t->size.n);
    A = part_of(A, triangles[choose(t, COUNT(triangles))]);
    const tg_scalar alpha = scalar_for(t->type, -1.5 + 2 * I);
    const dense a = fill_triangle(A), b = fill_randomly(B);
    assert_ok(tg_trsm(context, TG_LEFT, alpha, use(A), use(B)));
    assert_solution(t->type, a, result_of(B), scaled(alpha, b));
}

START_TEST(trsm_over_views)
{
    over_layouts((tg_type)_i, TRSM_VARIANTS, check_trsm);
}
END_TEST

static void check_potrs(trial *t)
{
    view A = operand(t, t->size.m, t->size.m), B = operand(t, t->size.m, t->size.n);
    A = part_of(A, (part)choose(t, TRIANGLE_COUNT));
    const dense a = fill(A, well_conditioned(t->type, A.rows)), l = is_lower(A) ? a : adjoint_of(a);
    const dense b = fill_randomly(B);
    assert_ok(tg_potrs(context, use(A), use(B)));
    const dense x = result_of(B);
    assert_close(product(l, product(adjoint_of(l), x)), b, one_norm(l) * one_norm(adjoint_of(l)) * one_norm(x), A.rows,
                 t->type);
}

START_TEST(potrs_over_views)
{
    over_layouts((tg_type)_i, POTRS_VARIANTS, check_potrs);
}
END_TEST

/* A solution of modest size is the case in which multiplying by inverses of blocks loses backward stability. */
START_TEST(trsm_at_condition_1e12)
{
    enum { N = 200 };
    use_tile(70);
    const view A = part_of(new_matrix(TG_DOUBLE, N, N), (part)_i);
    const dense r = triangular_factor(ill_conditioned(TG_DOUBLE, N, 1e12)),
                a = fill(A, _i == UPPER ? r : adjoint_of(r));
    const view B = new_holding(TG_DOUBLE, product(a, random_dense(TG_DOUBLE, N, 2)));
    const dense b = seen(B);
    assert_ok(tg_trsm(context, TG_LEFT, 1, use(A), use(B)));
    assert_solution(TG_DOUBLE, a, result_of(B), b);
}
END_TEST

static bool runs_on_one_gpu_alone(void)
{
    const tg_device_info *second_gpu = NULL;
    assert_ok(tg_device(2, &second_gpu));
    return current_placement()->workers == GPUS_ONLY && !second_gpu;
}

/* In two rows of three, the pivot's reciprocal overflows, or is subnormal. All else is exact. */
START_TEST(pivots_may_be_tiny_or_huge)
{
    if (!runs_on_one_gpu_alone())
        SKIP("it needs one GPU alone, since BLAS may invert its pivots");
    enum { N = 40 };
    const tg_type type = (tg_type)_i;
    const bool is_single = unit_roundoff(type) > DBL_EPSILON;
    const double sizes[] = {1, (is_single ? (double)FLT_MIN : DBL_MIN) / 64, is_single ? 0x1p127 : 0x1p1023};
    const dense a = constant(N, N, 0), b = constant(N, 1, 0);
    for (int64_t i = 0; i < N; i++) {
        AT(a, i, i) = sizes[i % COUNT(sizes)];
        AT(a, i, i / 2) += i > 0 ? AT(a, i, i) / 2 : 0;
        AT(b, i, 0) = AT(a, i, i) * (i > 0 ? 1.5 : 1);
    }
    const view A = part_of(new_holding(type, a), LOWER), B = new_holding(type, b);
    assert_ok(tg_trsm(context, TG_LEFT, 1, use(A), use(B)));
    assert_equal(result_of(B), constant(N, 1, 1));
}
END_TEST

/* The kernel marks what is not solved yet by this very NaN. */
START_TEST(a_nan_with_all_bits_set_spoils_only_what_follows)
{
    enum { N = 300, SPOILED = 100 };
    const tg_type type = (tg_type)_i;
    use_tile(128);
    const view A = part_of(new_matrix(type, N, N), UNIT_LOWER), B = new_matrix(type, N, 1);
    const dense a = fill_triangle(A), b = fill_randomly(B);
    memset((char *)B.of->image + (size_t)index_of(B, SPOILED, 0) * size_of(type), 0xFF, size_of(type));
    assert_ok(tg_trsm(context, TG_LEFT, 1, use(A), use(B)));
    const dense x = result_of(B), before = {SPOILED, 1, x.values};
    for (int64_t i = SPOILED; i < N; i++)
        ck_assert(isnan(creal(x.values[i])));
    const dense ax = product((dense){N, SPOILED, a.values}, before);
    assert_close(((dense){SPOILED, 1, ax.values}), ((dense){SPOILED, 1, b.values}), one_norm(a) * one_norm(before), N,
                 type);
}
END_TEST

typedef enum { ANY_LATER_ROW, THE_NEXT_ROW, THE_LAST_ROW, PATTERN_COUNT } pivot_pattern;

static dense pivots_in(pivot_pattern pattern, int64_t n)
{
    const dense pivots = constant(n, 1, (double)n);
    for (int64_t i = 0; pattern != THE_LAST_ROW && i + 1 < n; i++)
        pivots.values[i] = (double)(i + 1 + (pattern == THE_NEXT_ROW ? 1 : random_below(n - i)));
    return pivots;
}

static dense swapped(dense B, dense pivots, bool backwards)
{
    B = scaled(1, B);
    FOR_EACH_ELEMENT (B, step, j) {
        const int64_t i = backwards ? B.rows - 1 - step : step, other = (int64_t)creal(pivots.values[i]) - 1;
        const tg_scalar held = AT(B, i, j);
        AT(B, i, j) = AT(B, other, j);
        AT(B, other, j) = held;
    }
    return B;
}

static tg_matrix new_identity(tg_type type, int64_t n)
{
    const tg_matrix A = use(new_in(CREATED_MEMORY, type, n, n));
    assert_ok(tg_laset(context, 0, 1, A));
    return A;
}

/* The kernel takes 128 rows to a block, and 2048 pivots at once. */
static const layout swap_sizes[] = {{.m = 130, 8, .tile = 256}, {.m = 127, 3, .tile = 4},  {.m = 129, 2, .tile = 4},
                                    {.m = 515, 1, .tile = 100}, {.m = 256, 1, .tile = 64}, {.m = 2200, 2, .tile = 512}};

/* With the identity as its factors, getrs only swaps. */
START_TEST(getrs_makes_every_swap)
{
    const layout size = swap_sizes[_i];
    const tg_type type = (tg_type)((_i + TYPE_COUNT - 1) % TYPE_COUNT);
    use_tile(size.tile);
    const tg_matrix factors = new_identity(type, size.m);
    for (int variant = 0; variant < PATTERN_COUNT * OP_COUNT; variant++) {
        const tg_op op = (tg_op)(variant % OP_COUNT);
        const dense rows = pivots_in((pivot_pattern)(variant / OP_COUNT), size.m);
        const view pivots = new_holding(variant % 2 ? TG_INT32 : TG_INT64, rows);
        const view B =
            one_in(2) ? new_matrix(type, size.m, size.n) : oriented(new_matrix(type, size.n, size.m), ADJOINT);
        const dense b = fill_randomly(B);
        assert_ok(tg_getrs(context, op, factors, use(pivots), use(B)));
        assert_equal(result_of(B), swapped(b, rows, op != TG_PLAIN));
    }
}
END_TEST

START_TEST(getrs_takes_three_tasks)
{
    if (!runs_on_one_gpu_alone())
        SKIP("it needs one GPU alone");
    enum { N = 200 };
    use_tile(64);
    const view A = new_in(DEVICE_MEMORY, TG_DOUBLE, N, N), B = new_in(DEVICE_MEMORY, TG_DOUBLE, N, 1);
    const view pivots = new_in(DEVICE_MEMORY, TG_INT32, N, 1);
    const dense a = fill_randomly(A), b = fill_randomly(B);
    assert_ok(tg_getrf(context, use(A), use(pivots)));
    use(B);
    assert_ok(tg_wait(context));
    const int64_t before = tg_count(context, TG_TASKS_ON_GPU);
    assert_ok(tg_getrs(context, TG_PLAIN, A.handle, pivots.handle, B.handle));
    assert_ok(tg_wait(context));
    ck_assert_int_eq(tg_count(context, TG_TASKS_ON_GPU) - before, 3);
    assert_solution(TG_DOUBLE, a, result_of(B), b);
}
END_TEST

typedef struct {
    tg_context *ctx;
    tg_matrix A, B;
    tg_status status;
} solver;

static void *solve_on_this_thread(void *arg)
{
    solver *s = arg;
    s->status = tg_trsm(s->ctx, TG_LEFT, 1, s->A, s->B);
    return NULL;
}

/* Together they have more thread blocks than a GPU holds. */
START_TEST(threads_solve_with_one_triangle)
{
    enum { THREADS = 6, N = 1500, COLUMNS = 8 };
    use_tile(512);
    const view A = part_of(new_matrix(TG_DOUBLE, N, N), LOWER);
    const dense a = fill_triangle(A);
    view B[THREADS];
    solver solvers[THREADS];
    pthread_t threads[THREADS];
    for (int t = 0; t < THREADS; t++) {
        B[t] = new_holding(TG_DOUBLE, random_dense(TG_DOUBLE, N, COLUMNS));
        solvers[t] = (solver){scratch_context(), use(A), use(B[t]), TG_OK};
        assert_ok(tg_set(solvers[t].ctx, "tile", "512"));
    }
    for (int t = 0; t < THREADS; t++)
        ck_assert_int_eq(pthread_create(&threads[t], NULL, solve_on_this_thread, &solvers[t]), 0);
    for (int t = 0; t < THREADS; t++)
        pthread_join(threads[t], NULL);
    for (int t = 0; t < THREADS; t++) {
        const dense b = seen(B[t]);
        assert_ok(solvers[t].status);
        assert_solution(TG_DOUBLE, a, result_of(B[t]), b);
    }
}
END_TEST

Suite *thin_suite(void)
{
    Suite *suite = suite_create("thin");
    add_loop_test(suite, trsm_over_views, TYPE_COUNT);
    add_loop_test(suite, potrs_over_views, TYPE_COUNT);
    add_loop_test(suite, trsm_at_condition_1e12, TRIANGLE_COUNT);
    add_loop_test(suite, pivots_may_be_tiny_or_huge, TYPE_COUNT);
    add_loop_test(suite, a_nan_with_all_bits_set_spoils_only_what_follows, TYPE_COUNT);
    add_loop_test(suite, getrs_makes_every_swap, COUNT(swap_sizes));
    add_test(suite, getrs_takes_three_tasks);
    add_test(suite, threads_solve_with_one_triangle);
    return suite;
}
