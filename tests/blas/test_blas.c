/* tg_gemm, tg_herk and tg_trsm. */
#include "tests/support/sweep.h"

enum {
    SIDE_COUNT = 2,
    GEMM_VARIANTS = ORIENTATION_COUNT * ORIENTATION_COUNT * ORIENTATION_COUNT,
    HERK_VARIANTS = ORIENTATION_COUNT * ORIENTATION_COUNT * TRIANGLE_COUNT,
    TRSM_VARIANTS = SIDE_COUNT * ORIENTATION_COUNT * ORIENTATION_COUNT * 2 * TRIANGLE_COUNT
};

static void assert_gemm(tg_scalar alpha, view A, view B, tg_scalar beta, view C)
{
    dense a = fill_if_read(A, alpha), b = fill_if_read(B, alpha), c = fill_if_read(C, beta);
    assert_ok(tg_gemm(context, alpha, use(A), use(B), beta, use(C)));
    double scale = cabs(alpha) * one_norm(a) * one_norm(b) + cabs(beta) * one_norm(c);
    assert_close(result_of(C), product_plus(alpha, a, b, beta, c), scale, A.cols, C.of->type);
}

static void check_gemm(trial *t)
{
    layout size = t->size;
    view A = operand(t, size.m, size.k), B = operand(t, size.k, size.n), C = operand(t, size.m, size.n);
    tg_scalar alpha = random_factor(t->type), beta = random_factor(t->type);
    assert_gemm(alpha, A, B, beta, C);
}

START_TEST(gemm_over_views)
{
    sweep((tg_type)_i, GEMM_VARIANTS, check_gemm);
}
END_TEST

START_TEST(gemm_takes_negative_zero_as_zero)
{
    use_tile(4);
    tg_type type = (tg_type)_i;
    assert_gemm(1, new_matrix(type, 9, 10), new_matrix(type, 10, 11), tg_complex(-0.0, -0.0), new_matrix(type, 9, 11));
}
END_TEST

START_TEST(gemm_on_blocks_inside_a_triangle)
{
    use_tile(4);
    view T = part_of(new_matrix(TG_DOUBLE, 40, 40), LOWER);
    assert_gemm(2, block_of(T, 9, 0, 11, 10), block_of(T, 20, 0, 10, 9), -1, block_of(T, 29, 21, 11, 9));
}
END_TEST

START_TEST(gemm_reads_one_matrix_twice)
{
    use_tile(4);
    view A = new_matrix(TG_COMPLEX_DOUBLE, 13, 10), C = new_matrix(TG_COMPLEX_DOUBLE, 12, 13);
    fill_randomly(A);
    view left = block_of(A, 1, 0, 12, 10), right = oriented(A, ADJOINT);
    assert_ok(tg_gemm(context, 1, use(left), use(right), 0, use(C)));
    assert_close(result_of(C), product(seen(left), seen(right)), one_norm(seen(left)) * one_norm(seen(right)), 10,
                 TG_COMPLEX_DOUBLE);
}
END_TEST

static void check_herk(trial *t)
{
    view A = operand(t, t->size.m, t->size.k), C = operand(t, t->size.m, t->size.m);
    C = part_of(C, (part)choose(t, TRIANGLE_COUNT));
    double alpha = creal(random_factor(t->type)), beta = creal(random_factor(t->type));
    dense a = fill_if_read(A, alpha), c = with_real_diagonal(fill_if_read(C, beta));
    if (beta != 0)
        fill(C, c);
    assert_ok(tg_herk(context, alpha, use(A), beta, use(C)));
    dense result = result_of(C), a_adjoint = adjoint_of(a);
    double scale = fabs(alpha) * one_norm(a) * one_norm(a_adjoint) + fabs(beta) * one_norm(c);
    assert_close(result, masked_like(C, product_plus(alpha, a, a_adjoint, beta, c)), scale, A.cols, t->type);
    assert_equal(result, with_real_diagonal(result));
}

START_TEST(herk_over_views)
{
    sweep((tg_type)_i, HERK_VARIANTS, check_herk);
}
END_TEST

static dense applied(tg_side side, dense A, dense X)
{
    return side == TG_LEFT ? product(A, X) : product(X, A);
}

static void assert_trsm(tg_side side, tg_scalar alpha, view A, view B)
{
    dense expected = scaled(alpha, seen(B));
    assert_ok(tg_trsm(context, side, alpha, use(A), use(B)));
    dense x = result_of(B);
    if (alpha == 0)
        assert_equal(x, expected);
    else
        assert_close(applied(side, seen(A), x), expected, one_norm(seen(A)) * one_norm(x), A.rows, B.of->type);
}

static void check_trsm(trial *t)
{
    static const part triangles[] = {LOWER, UPPER, UNIT_LOWER, UNIT_UPPER};
    tg_side side = (tg_side)choose(t, SIDE_COUNT);
    int64_t order = side == TG_LEFT ? t->size.m : t->size.n;
    view A = operand(t, order, order), B = operand(t, t->size.m, t->size.n);
    A = part_of(A, triangles[choose(t, COUNT(triangles))]);
    tg_scalar alpha = random_factor(t->type);
    dense a = well_conditioned(t->type, order);
    for (int64_t d = 0; d < order; d += 2)
        AT(a, d, d) *= scalar_for(t->type, -0.75 + 0.5 * I);
    if (alpha != 0)
        fill(A, a);
    fill_if_read(B, alpha);
    assert_trsm(side, alpha, A, B);
}

START_TEST(trsm_over_views)
{
    sweep((tg_type)_i, TRSM_VARIANTS, check_trsm);
}
END_TEST

/* Around the 64 x 64 blocks of the GPU's own kernels. Random padding gives both odd and even addresses. */
START_TEST(trsm_around_kernel_blocks)
{
    static const layout layouts[] = {
        {64, 64, 0, 64, WHOLE_MATRICES},   {192, 128, 0, 64, WHOLE_MATRICES},   {195, 131, 0, 65, WHOLE_MATRICES},
        {261, 67, 0, 130, ALIGNED_BLOCKS}, {127, 263, 0, 200, WHOLE_MATRICES},  {200, 200, 0, 200, WHOLE_MATRICES},
        {130, 1, 0, 130, WHOLE_MATRICES},  {129, 70, 0, 512, UNALIGNED_BLOCKS},
    };
    for (int variant = 0; variant < TRSM_VARIANTS; variant++)
        if (is_our_share(variant))
            run_trial((tg_type)_i, layouts[random_below(COUNT(layouts))], variant, check_trsm);
    assert_ran_as_placed(context);
}
END_TEST

START_TEST(trsm_on_one_large_tile)
{
    static const layout layouts[] = {{500, 513, 0, 1024, WHOLE_MATRICES}, {1000, 65, 0, 1024, WHOLE_MATRICES}};
    for (int side = 0; side < SIDE_COUNT; side++)
        run_trial(TG_DOUBLE, layouts[_i], side + SIDE_COUNT * random_below(TRSM_VARIANTS / SIDE_COUNT), check_trsm);
}
END_TEST

/* A GPU halves these triangles, and turns the backward ones round. */
START_TEST(trsm_both_ways_for_a_few_right_hand_sides)
{
    enum { ORDER = 601, FEW = 11 };
    for (int number = 0; number < SIDE_COUNT * TRIANGLE_COUNT; number++) {
        if (!is_our_share(_i + number))
            continue;
        const tg_type type = (tg_type)_i;
        const tg_side side = (tg_side)(number % SIDE_COUNT);
        describe("%s, case %d", name_of(type), number);
        use_tile(ORDER);
        const view A = part_of(new_matrix(type, ORDER, ORDER), (part)(number / SIDE_COUNT));
        const view B = side == TG_LEFT ? new_matrix(type, ORDER, FEW) : new_matrix(type, FEW, ORDER);
        fill(A, well_conditioned(type, ORDER));
        fill_randomly(B);
        assert_trsm(side, -1.5, A, B);
        clean_up();
    }
}
END_TEST

/* A solution of modest size is the case in which multiplying by inverses of blocks loses backward stability. */
static void check_ill_conditioned_trsm(trial *t)
{
    int64_t n = t->size.m;
    tg_side side = (tg_side)choose(t, SIDE_COUNT);
    part which = (part)choose(t, TRIANGLE_COUNT);
    view A = part_of(operand(t, n, n), which);
    view B = side == TG_LEFT ? operand(t, n, t->size.n) : operand(t, t->size.n, n);
    dense r = triangular_factor(ill_conditioned(t->type, n, 1e12));
    dense a = fill(A, which == UPPER ? r : adjoint_of(r));
    fill(B, applied(side, a, random_dense(t->type, B.rows, B.cols)));
    assert_trsm(side, 1, A, B);
}

START_TEST(trsm_at_condition_1e12)
{
    static const layout layouts[] = {
        {64, 64, 0, 64, WHOLE_MATRICES}, {150, 70, 0, 200, WHOLE_MATRICES}, {196, 64, 0, 65, WHOLE_MATRICES}};
    for (int variant = 0; variant < SIDE_COUNT * TRIANGLE_COUNT * 2; variant++)
        if (is_our_share(_i + variant))
            run_trial(TG_DOUBLE, layouts[_i], variant, check_ill_conditioned_trsm);
}
END_TEST

/* Large enough for the planner to cut them up, or to split k. */
START_TEST(planned_sizes)
{
    static const struct {
        layout size;
        void (*check)(trial *t);
    } cases[] = {
        {{600, 530, 410, 0, WHOLE_MATRICES}, check_gemm}, {{24, 17, 20000, 0, WHOLE_MATRICES}, check_gemm},
        {{4000, 9, 33, 0, UNALIGNED_BLOCKS}, check_gemm}, {{530, 0, 300, 0, WHOLE_MATRICES}, check_herk},
        {{20, 0, 20000, 0, WHOLE_MATRICES}, check_herk},  {{600, 310, 0, 0, WHOLE_MATRICES}, check_trsm},
    };
    for (int c = 0; c < COUNT(cases); c++)
        if (is_our_share(_i + c))
            run_trial((tg_type)_i, cases[c].size, random_below(TRSM_VARIANTS), cases[c].check);
}
END_TEST

Suite *blas_suite(void)
{
    Suite *suite = suite_create("blas");
    add_loop_test(suite, gemm_over_views, TYPE_COUNT);
    add_loop_test(suite, gemm_takes_negative_zero_as_zero, TYPE_COUNT);
    add_test(suite, gemm_on_blocks_inside_a_triangle);
    add_test(suite, gemm_reads_one_matrix_twice);
    add_loop_test(suite, herk_over_views, TYPE_COUNT);
    add_loop_test(suite, trsm_over_views, TYPE_COUNT);
    add_loop_test(suite, trsm_around_kernel_blocks, TG_DOUBLE + 1);
    add_loop_test(suite, trsm_on_one_large_tile, 2);
    add_loop_test(suite, trsm_both_ways_for_a_few_right_hand_sides, TG_DOUBLE + 1);
    add_loop_test(suite, trsm_at_condition_1e12, 3);
    add_loop_test(suite, planned_sizes, TYPE_COUNT);
    return suite;
}
