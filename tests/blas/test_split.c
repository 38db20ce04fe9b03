/* Products whose inner size is dealt among partial sums, and products of half and bfloat16. */
#include "tegula/dry_run.h"
#include "tests/support/problems.h"
#include "tests/support/spread.h"
#include "tests/support/sweep.h"

enum { VARIANTS = ORIENTATION_COUNT * ORIENTATION_COUNT, RANK_UPDATES = 4, LONG = 30000 };

static void use_split(int64_t count)
{
    assert_ok(tg_set(context, "split_k", count ? scratch_text("%d", (int)count) : "auto"));
}

/* Their products add up exactly in float, in any order, though not in half or bfloat16. */
static dense fill_with_integers(view A, tg_scalar factor)
{
    dense values = constant(A.rows, A.cols, 0);
    if (factor == 0)
        return values;
    FOR_EACH_ELEMENT (values, i, j)
        AT(values, i, j) = scalar_for(A.of->type, CMPLX((double)random_below(21) - 3, (double)random_below(5) - 2));
    return fill(A, values);
}

static void assert_exact_product(tg_scalar alpha, view A, view B, tg_scalar beta, view C)
{
    dense a = fill_with_integers(A, alpha), b = fill_with_integers(B, alpha), c = fill_with_integers(C, beta);
    assert_ok(tg_gemm(context, alpha, use(A), use(B), beta, use(C)));
    assert_equal(result_of(C), rounded_to(C.of->type, product_plus(alpha, a, b, beta, c)));
}

static void check_gemm(trial *t)
{
    const tg_type type = t->type;
    view A = operand(t, t->size.m, t->size.k), B = operand(t, t->size.k, t->size.n);
    const bool is_narrow = size_of(type) == 2;
    if (is_narrow && t->size.arrangement != ONE_STORAGE && one_in(2))
        t->type = TG_FLOAT;
    t->variant = random_below(ORIENTATION_COUNT);
    view C = operand(t, t->size.m, t->size.n);
    use_split(is_narrow ? random_below(4) : 2 + random_below(6));
    const tg_scalar alpha = random_factor(type);
    assert_exact_product(alpha, A, B, random_factor(type), C);
}

START_TEST(gemm_is_exact_but_for_one_rounding)
{
    sweep((tg_type)_i, VARIANTS, check_gemm);
}
END_TEST

/* The arrays are aligned for the fastest kernels. On a grid, a task that only adds would run where the factors lie. */
START_TEST(only_a_gpus_kernel_rounds_before_it_adds)
{
    enum { M = 320, N = 8, TILE = 64 };
    const tg_type type = _i ? TG_BFLOAT16 : TG_HALF;
    use_tile(TILE);
#ifdef HAVE_MPI
    if (this_launch)
        spread_in_blocks(TILE);
#endif
    const view A = oriented(new_in(HOST_MEMORY, type, TILE, M), TRANSPOSED);
    const view B = new_in(HOST_MEMORY, type, TILE, N), C = new_in(HOST_MEMORY, type, M, N);
    const dense a = fill_with_integers(A, 1), b = fill_with_integers(B, 1), c = fill_with_integers(C, 1);
    assert_ok(tg_gemm(context, 1, use(A), use(B), 1, use(C)));
    const dense actual = result_of(C), once = rounded_to(type, product_plus(1, a, b, 1, c));
    dense twice = rounded_to(type, product(a, b));
    FOR_EACH_ELEMENT (twice, i, j)
        AT(twice, i, j) += AT(c, i, j);
    twice = rounded_to(type, twice);
    FOR_EACH_ELEMENT (actual, i, j)
        ck_assert(AT(actual, i, j) == AT(once, i, j) || (may_use_gpu() && AT(actual, i, j) == AT(twice, i, j)));
}
END_TEST

static dense mirror_of(dense A, bool is_hermitian)
{
    dense image = adjoint_of(A);
    for (int64_t i = 0; !is_hermitian && i < A.rows * A.cols; i++)
        image.values[i] = conj(image.values[i]);
    return image;
}

static void check_rank_update(trial *t)
{
    const int64_t routine = random_below(RANK_UPDATES), n = t->size.m, k = t->size.k;
    const bool is_hermitian = routine % 2, has_two_terms = routine / 2;
    view A = operand(t, n, k), C = operand(t, n, n), B = has_two_terms ? operand(t, n, k) : A;
    C = part_of(C, (part)random_below(TRIANGLE_COUNT));
    const tg_scalar alpha = has_two_terms ? scalar_for(t->type, 2 - I) : -2, beta = (double)random_below(3);
    dense a = fill_with_integers(A, 1), b = has_two_terms ? fill_with_integers(B, 1) : a;
    dense c = fill_with_integers(C, beta);
    use_split(t->size.tile || k < LONG ? 2 + random_below(6) : 0);
    if (has_two_terms)
        assert_ok(is_hermitian ? tg_her2k(context, alpha, use(A), use(B), creal(beta), use(C))
                               : tg_syr2k(context, alpha, use(A), use(B), beta, use(C)));
    else
        assert_ok(is_hermitian ? tg_herk(context, creal(alpha), use(A), creal(beta), use(C))
                               : tg_syrk(context, alpha, use(A), beta, use(C)));
    dense expected = product_plus(alpha, a, mirror_of(b, is_hermitian), beta, c);
    if (has_two_terms)
        expected = product_plus(is_hermitian ? conj(alpha) : alpha, b, mirror_of(a, is_hermitian), 1, expected);
    if (is_hermitian && (k > 0 || beta != 1))
        expected = with_real_diagonal(expected);
    assert_equal(result_of(C), masked_like(C, expected));
}

START_TEST(rank_updates_are_exact)
{
    sweep((tg_type)_i, VARIANTS, check_rank_update);
}
END_TEST

/* The planner splits these on cores, and on a GPU does them as whole products. */
START_TEST(long_rank_updates_are_exact)
{
    for (int round = 0; round < 2 * RANK_UPDATES; round++)
        if (is_our_share(round))
            run_trial((tg_type)_i, (layout){5, 0, LONG, 0, WHOLE_MATRICES}, random_below(VARIANTS), check_rank_update);
}
END_TEST

/* In turn, 2^24 + 1 + 1 loses both ones in float. Dealt to two sums, the ones meet first. */
START_TEST(tiles_go_to_the_sums_in_turn)
{
    if (this_launch)
        SKIP("on a grid each rank has its own sums too");
    use_tile(1);
    use_split(1 + _i);
    dense terms = constant(1, 4, 0);
    AT(terms, 0, 0) = 0x1p24;
    AT(terms, 0, 1) = AT(terms, 0, 3) = 1;
    view A = new_holding(TG_FLOAT, terms), B = new_holding(TG_FLOAT, constant(4, 1, 1)), C = new_matrix(TG_FLOAT, 1, 1);
    assert_ok(tg_gemm(context, 1, use(A), use(B), 0, use(C)));
    assert_equal(result_of(C), constant(1, 1, 0x1p24 + 2 * _i));
}
END_TEST

START_TEST(every_run_gives_the_same_bits)
{
    if (current_placement()->workers == CORES_AND_GPUS && machine_has_gpu())
        SKIP("cores and GPUs round differently");
    use_tile(16);
    use_split(5);
    view A = new_matrix(TG_FLOAT, 20, 900), B = new_matrix(TG_FLOAT, 900, 9), C = new_matrix(TG_FLOAT, 20, 9);
    fill_randomly(A);
    fill_randomly(B);
    dense first = {0};
    for (int run = 0; run < 5; run++) {
        assert_ok(tg_gemm(context, 1, use(A), use(B), 0, use(C)));
        dense result = result_of(C);
        first = run == 0 ? result : first;
        assert_equal(result, first);
    }
}
END_TEST

START_TEST(a_failure_passes_through_the_sums)
{
    use_split(3);
    tg_matrix bad = tg_block(tg_lower(failing_at(context, 5).handle), 9, 0, 3, 9);
    view C = new_matrix(TG_DOUBLE, 3, 3);
    assert_ok(tg_gemm(context, 1, bad, tg_transpose(bad), 0, use(C)));
    assert_error(tg_check(C.handle), TG_NOT_POSITIVE_DEFINITE, 5);
    assert_exact_product(1, new_matrix(TG_DOUBLE, 3, 20), new_matrix(TG_DOUBLE, 20, 3), 0, C);
}
END_TEST

/* From the first call on, since the tiles that one picks are those that the product finds. */
START_TEST(a_long_product_takes_few_tasks)
{
    enum { N = 8, K = 1 << 20 };
    view C = new_matrix(TG_DOUBLE, N, N);
    tg_matrix A;
    assert_ok(tg_create(context, &A, TG_DOUBLE, K, N));
    assert_ok(tg_laset(context, 1, 1, A));
    assert_ok(_i ? tg_herk(context, 1, tg_adjoint(A), 0, tg_lower(use(C)))
                 : tg_gemm(context, 1, tg_adjoint(A), A, 0, use(C)));
    assert_ok(tg_free(&A));
    const tg_device_info *host = NULL;
    assert_ok(tg_device(0, &host));
    ck_assert_int_le(tasks_so_far(), (int64_t)(200 + 16 * host->workers) * rank_count);
    C = part_of(C, _i ? LOWER : FULL);
    assert_equal(result_of(C), masked_like(C, constant(N, N, K)));
}
END_TEST

/* Its tile may be longer than any square one. Other routines must cope with what it leaves behind. */
START_TEST(a_thin_matrix_serves_on_after_a_product)
{
    enum { K = 70001 };
    use_split(1);
    view A = new_matrix(TG_DOUBLE, K, 2), C = new_matrix(TG_DOUBLE, 2, 2);
    dense a = fill_with_integers(A, 1);
    assert_ok(tg_gemm(context, 1, tg_adjoint(use(A)), use(A), 0, use(C)));
    assert_equal(result_of(C), product(adjoint_of(a), a));
    dense triangle = constant(2, 2, 1);
    AT(triangle, 0, 1) = 0;
    assert_ok(tg_trmm(context, TG_RIGHT, 1, tg_lower(use(new_holding(TG_DOUBLE, triangle))), use(A)));
    assert_equal(result_of(A), product(a, triangle));
}
END_TEST

static tg_status call_routine(int which, tg_matrix A, tg_matrix B, tg_matrix number)
{
    switch (which) {
    case 0:
        return tg_laset(context, 0, 1, A);
    case 1:
        return tg_add(context, 1, A, 1, B);
    case 2:
        return tg_norm(context, TG_NORM_ONE, A, number);
    case 3:
        return tg_gemm(context, 0, A, A, 2, B);
    case 4:
        return tg_trsm(context, TG_LEFT, 1, tg_lower(A), B);
    default:
        return tg_potrs(context, tg_lower(A), B);
    }
}

START_TEST(every_call_has_a_tile_size_and_a_time)
{
    enum { N = 2000, TILE = 250, ROUTINES = 6 };
    tg_plan plans[ROUTINES];
    use_tile(TILE);
    for (int i = 0; i < ROUTINES; i++) {
        tg_matrix A, B, number;
        assert_ok(tg_dry_run_begin(context, NULL));
        assert_ok(tg_create(context, &A, TG_DOUBLE, N, N));
        assert_ok(tg_create(context, &B, TG_DOUBLE, N, N));
        assert_ok(tg_create(context, &number, TG_DOUBLE, 1, 1));
        assert_ok(call_routine(i, A, B, number));
        assert_ok(tg_dry_run_end(context, &plans[i]));
        ck_assert(plans[i].tile == TILE && plans[i].seconds > 0 && isfinite(plans[i].seconds));
        assert_ok(tg_free(&A) || tg_free(&B) || tg_free(&number));
    }
    ck_assert_double_gt(plans[1].seconds, plans[0].seconds);
    ck_assert_double_gt(plans[5].seconds, 1.5 * plans[4].seconds);
}
END_TEST

#ifdef HAVE_MPI
START_TEST(only_sums_travel_between_ranks)
{
    enum { N = 6, SPLIT = 5, TILE = 8 };
    if (!this_launch)
        SKIP("it needs a grid");
    use_tile(TILE);
    use_split(SPLIT);
    spread_as((spread_choice){scratch_grid(MPI_COMM_WORLD, 0, 1), CYCLIC, {TILE, TILE, 0, 0}});
    view A = new_in(HOST_MEMORY, _i ? TG_BFLOAT16 : TG_FLOAT, (int64_t)TILE * SPLIT * 12, N);
    view C = new_in(HOST_MEMORY, A.of->type, N, N);
    dense a = fill_with_integers(A, 1);
    assert_ok(tg_gemm(context, 1, tg_adjoint(use(A)), use(A), 0, use(C)));
    assert_equal(result_of(C), rounded_to(C.of->type, product(adjoint_of(a), a)));
    assert_ok(tg_wait(context));
    const int64_t sent = tg_count(context, TG_BYTES_SENT_BY_MPI) + tg_count(context, TG_BYTES_SENT_BY_NCCL);
    ck_assert_int_eq(sum_over_ranks(sent), (int64_t)(rank_count - 1) * SPLIT * N * N * (int64_t)sizeof(float));
}
END_TEST
#endif

/* Work by element leaves a GPU's memory in one tile, which a factorization, or a call on a small block, then cuts. */
START_TEST(memory_on_a_gpu_is_cut_only_when_it_pays)
{
#ifdef HAVE_CUDA
    enum { N = 16384, BLOCK = 64 };
    const tg_device_info *second_gpu = NULL;
    assert_ok(tg_device(2, &second_gpu));
    if (this_launch || current_placement()->memory != DEVICE_MEMORY || second_gpu)
        SKIP("it needs memory on the only GPU");
    void *data = NULL;
    assert_cuda(cudaMalloc(&data, sizeof(double) * N * N));
    tg_matrix A;
    assert_ok(tg_wrap(context, &A, TG_DOUBLE, N, N, data, N));
    assert_ok(tg_laset(context, 0, 4, A));
    assert_ok(tg_add(context, 3, A, 1, A));
    ck_assert_int_eq(tasks_so_far(), 2);
    assert_ok(tg_potrf(context, tg_lower(_i ? tg_block(A, N - BLOCK, N - BLOCK, BLOCK, BLOCK) : A)));
    assert_ok(tg_laset(context, 0, 2, tg_block(A, 0, 0, N / 2, N / 2)));
    ck_assert_int_gt(tasks_so_far(), 2 + 1 + 4);
    view norm = new_matrix(TG_DOUBLE, 1, 1);
    assert_ok(tg_norm(context, TG_NORM_ONE, tg_diagonal(A), use(norm)));
    assert_equal(result_of(norm), constant(1, 1, _i ? N + 16 * (N / 2 - BLOCK) + 4 * BLOCK : 3 * N));
    assert_ok(tg_free(&A));
    assert_cuda(cudaFree(data));
#else
    SKIP("it needs CUDA");
#endif
}
END_TEST

Suite *split_suite(void)
{
    Suite *suite = suite_create("split");
    add_loop_test(suite, gemm_is_exact_but_for_one_rounding, FLOATING_TYPE_COUNT);
    add_loop_test(suite, only_a_gpus_kernel_rounds_before_it_adds, 2);
    add_loop_test(suite, rank_updates_are_exact, TYPE_COUNT);
    add_loop_test(suite, long_rank_updates_are_exact, TYPE_COUNT);
    add_loop_test(suite, tiles_go_to_the_sums_in_turn, 2);
    add_test(suite, every_run_gives_the_same_bits);
    add_test(suite, a_failure_passes_through_the_sums);
    add_loop_test(suite, a_long_product_takes_few_tasks, 2);
    add_test(suite, a_thin_matrix_serves_on_after_a_product);
    add_test(suite, every_call_has_a_tile_size_and_a_time);
#ifdef HAVE_MPI
    add_loop_test(suite, only_sums_travel_between_ranks, 2);
#endif
    add_loop_test(suite, memory_on_a_gpu_is_cut_only_when_it_pays, 2);
    return suite;
}
