/* tg_symm, tg_hemm, tg_syrk, tg_syr2k, tg_her2k and tg_trmm. */
#include "tests/support/spread.h"
#include "tests/support/sweep.h"

enum {
    SIDE_COUNT = 2,
    SAMPLED_VARIANTS = 24,
    PAIR_VARIANTS = ORIENTATION_COUNT * ORIENTATION_COUNT,
    HEMM_VARIANTS = PAIR_VARIANTS * ORIENTATION_COUNT * SIDE_COUNT,
    RANK_K_VARIANTS = PAIR_VARIANTS * TRIANGLE_COUNT,
    RANK_2K_VARIANTS = PAIR_VARIANTS * ORIENTATION_COUNT,
    TRMM_VARIANTS = PAIR_VARIANTS * SIDE_COUNT * TRIANGLE_COUNT
};

/* Which twin the checks call. */
static bool is_hermitian;

static dense mirrored(dense A)
{
    dense image = adjoint_of(A);
    FOR_EACH_ELEMENT (image, i, j)
        AT(image, i, j) = is_hermitian ? AT(image, i, j) : conj(AT(image, i, j));
    return image;
}

static dense written_out(dense triangle)
{
    dense full = mirrored(triangle);
    FOR_EACH_ELEMENT (full, i, j)
        AT(full, i, j) = i == j ? AT(triangle, i, j) : AT(triangle, i, j) + AT(full, i, j);
    return full;
}

/* The imaginary parts of a Hermitian diagonal get NaN, and count as zeros. */
static dense fill_triangle_if_read(view T, tg_scalar factor)
{
    dense values = fill_if_read(T, factor);
    if (!is_hermitian || factor == 0)
        return values;
    dense spoilt = with_real_diagonal(values);
    for (int64_t d = 0; d < T.rows; d++)
        AT(spoilt, d, d) = CMPLX(creal(AT(values, d, d)), NAN);
    fill(T, spoilt);
    return with_real_diagonal(values);
}

static void assert_product(view C, tg_side side, tg_scalar alpha, dense a, dense b, tg_scalar beta, dense c)
{
    dense expected = side == TG_LEFT ? product_plus(alpha, a, b, beta, c) : product_plus(alpha, b, a, beta, c);
    double scale = cabs(alpha) * one_norm(a) * one_norm(b) + cabs(beta) * one_norm(c);
    assert_close(result_of(C), expected, scale, a.rows + 1, C.of->type);
}

static void assert_hemm(tg_side side, tg_scalar alpha, view A, view B, tg_scalar beta, view C)
{
    dense a = written_out(fill_triangle_if_read(A, alpha)), b = fill_if_read(B, alpha), c = fill_if_read(C, beta);
    assert_ok((is_hermitian ? tg_hemm : tg_symm)(context, side, alpha, use(A), use(B), beta, use(C)));
    assert_product(C, side, alpha, a, b, beta, c);
}

/* A large trial is too dear to spend on a factor of 0. */
static tg_scalar random_alpha(const trial *t)
{
    tg_scalar alpha = random_factor(t->type);
    return alpha == 0 && t->size.m > 50 ? 1 : alpha;
}

static void check_hemm(trial *t)
{
    tg_side side = (tg_side)choose(t, SIDE_COUNT);
    int64_t order = side == TG_LEFT ? t->size.m : t->size.n;
    view A = operand(t, order, order), B = operand(t, t->size.m, t->size.n), C = operand(t, t->size.m, t->size.n);
    A = part_of(A, (part)random_below(TRIANGLE_COUNT));
    tg_scalar alpha = random_alpha(t), beta = random_factor(t->type);
    assert_hemm(side, alpha, A, B, beta, C);
}

static void check_syrk(trial *t)
{
    view A = operand(t, t->size.m, t->size.k), C = operand(t, t->size.m, t->size.m);
    C = part_of(C, (part)choose(t, TRIANGLE_COUNT));
    tg_scalar alpha = random_alpha(t), beta = random_factor(t->type);
    is_hermitian = false;
    dense a = fill_if_read(A, alpha), c = fill_if_read(C, beta), image = mirrored(a);
    assert_ok(tg_syrk(context, alpha, use(A), beta, use(C)));
    double scale = cabs(alpha) * one_norm(a) * one_norm(image) + cabs(beta) * one_norm(c);
    assert_close(result_of(C), masked_like(C, product_plus(alpha, a, image, beta, c)), scale, A.cols + 1, t->type);
}

static void check_rank_2k(trial *t)
{
    view A = operand(t, t->size.m, t->size.k), B = operand(t, t->size.m, t->size.k);
    view C = operand(t, t->size.m, t->size.m);
    C = part_of(C, (part)random_below(TRIANGLE_COUNT));
    tg_scalar alpha = random_alpha(t), beta = is_hermitian ? creal(random_factor(t->type)) : random_factor(t->type);
    dense a = fill_if_read(A, alpha), b = fill_if_read(B, alpha), c = fill_triangle_if_read(C, beta);
    assert_ok(is_hermitian ? tg_her2k(context, alpha, use(A), use(B), creal(beta), use(C))
                           : tg_syr2k(context, alpha, use(A), use(B), beta, use(C)));
    /* As in BLAS, a call with nothing to do leaves even the diagonal alone. */
    if (beta == 1 && (alpha == 0 || A.cols == 0))
        return;
    dense result = result_of(C), one_term = product_plus(alpha, a, mirrored(b), beta, c);
    dense expected = product_plus(is_hermitian ? conj(alpha) : alpha, b, mirrored(a), 1, one_term);
    double size = one_norm(a) * one_norm(mirrored(b)) + one_norm(b) * one_norm(mirrored(a));
    assert_close(result, masked_like(C, expected), cabs(alpha) * size + cabs(beta) * one_norm(c), A.cols + 1, t->type);
    if (is_hermitian)
        assert_equal(result, with_real_diagonal(result));
}

static void assert_trmm(tg_side side, tg_scalar alpha, view A, view B)
{
    dense a = fill_if_read(A, alpha), b = fill_if_read(B, alpha);
    assert_ok(tg_trmm(context, side, alpha, use(A), use(B)));
    assert_product(B, side, alpha, a, b, 0, b);
}

static void check_trmm(trial *t)
{
    tg_side side = (tg_side)choose(t, SIDE_COUNT);
    int64_t order = side == TG_LEFT ? t->size.m : t->size.n;
    view A = operand(t, order, order), B = operand(t, t->size.m, t->size.n);
    int triangle = choose(t, TRIANGLE_COUNT);
    A = part_of(A, (part)(triangle + (one_in(2) ? UNIT_LOWER : LOWER)));
    assert_trmm(side, random_alpha(t), A, B);
}

static const struct {
    tg_type type;
    bool is_hermitian;
} twins[] = {{TG_FLOAT, false},        {TG_DOUBLE, true},          {TG_COMPLEX_FLOAT, false},
             {TG_COMPLEX_FLOAT, true}, {TG_COMPLEX_DOUBLE, false}, {TG_COMPLEX_DOUBLE, true}};

static tg_type take_twin(int index)
{
    is_hermitian = twins[index].is_hermitian;
    return twins[index].type;
}

/* Views fold alike in all types, so one type meets all variants, and the others some. */
static void try_views(tg_type type, int variants, void (*check)(trial *t))
{
    static const layout layouts[] = {{11, 10, 9, 4, WHOLE_MATRICES}, {11, 13, 12, 5, UNALIGNED_BLOCKS}};
    if (type == TG_COMPLEX_DOUBLE) {
        sweep(type, variants, check);
        return;
    }
    for (int round = 0; round < SAMPLED_VARIANTS; round++)
        if (is_our_share(round))
            run_trial(type, layouts[random_below(COUNT(layouts))], random_below(variants), check);
    assert_ran_as_placed(context);
}

START_TEST(hemm_and_symm_over_views)
{
    try_views(take_twin(_i), HEMM_VARIANTS, check_hemm);
}
END_TEST

START_TEST(syrk_over_views)
{
    try_views((tg_type)_i, RANK_K_VARIANTS, check_syrk);
}
END_TEST

START_TEST(her2k_and_syr2k_over_views)
{
    try_views(take_twin(_i), RANK_2K_VARIANTS, check_rank_2k);
}
END_TEST

START_TEST(trmm_over_views)
{
    try_views((tg_type)_i, TRMM_VARIANTS, check_trmm);
}
END_TEST

/* The variant's first choices are the side and A's orientation. */
static layout one_tile(int variant, int64_t order, int64_t width)
{
    bool left = variant % SIDE_COUNT == TG_LEFT;
    return (layout){left ? order : width, left ? width : order, 0, order > width ? order : width, WHOLE_MATRICES};
}

/* A core halves triangles above order 96. */
START_TEST(hemm_halves_a_tile_on_a_core)
{
    enum { LEADING_VARIANTS = SIDE_COUNT * ORIENTATION_COUNT };
    for (int v = 0; v < LEADING_VARIANTS; v++)
        if ((twins[_i].type == TG_COMPLEX_DOUBLE || v == _i) && is_our_share(v))
            run_trial(take_twin(_i), one_tile(v, 201, 5), v + LEADING_VARIANTS * random_below(PAIR_VARIANTS),
                      check_hemm);
}
END_TEST

/* A GPU halves them above order 1024, and takes trmm's B in slices of 2048 at order 700. */
START_TEST(large_tiles_on_a_gpu)
{
    for (int side = 0; side < SIDE_COUNT; side++) {
        int variant = side + SIDE_COUNT * (int)random_below(HEMM_VARIANTS / SIDE_COUNT);
        if (is_our_share(_i + side))
            run_trial(take_twin(_i), one_tile(side, 1100, 9), variant, check_hemm);
        if (is_our_share(_i + side) && _i == TG_DOUBLE)
            run_trial(TG_DOUBLE, one_tile(side, 700, 2100), variant, check_trmm);
    }
}
END_TEST

/* Large enough for the planner to cut them up, or for a grid to leave the large operand where it is. */
START_TEST(planned_and_thin_sizes)
{
    static const struct {
        layout size;
        void (*check)(trial *t);
    } cases[] = {
        {{300, 280, 0, 0, WHOLE_MATRICES}, check_hemm},    {{60, 2, 0, 8, WHOLE_MATRICES}, check_hemm},
        {{300, 0, 120, 0, WHOLE_MATRICES}, check_rank_2k}, {{9, 0, 2000, 64, WHOLE_MATRICES}, check_rank_2k},
        {{9, 0, 2000, 64, WHOLE_MATRICES}, check_syrk},    {{330, 260, 0, 0, UNALIGNED_BLOCKS}, check_trmm},
        {{60, 2, 0, 8, WHOLE_MATRICES}, check_trmm},
    };
    for (int c = 0; c < COUNT(cases); c++)
        if ((_i + c) % 3 == 0 && is_our_share(_i / 3 + c))
            run_trial(take_twin(_i), cases[c].size, random_below(HEMM_VARIANTS), cases[c].check);
}
END_TEST

#ifdef HAVE_MPI
enum { TILE = 4, TILES = 12, ORDER = TILE * TILES };

static view in_tiles(void)
{
    use_tile(TILE);
    spread_in_blocks(TILE);
    return new_in(HOST_MEMORY, TG_DOUBLE, ORDER, ORDER);
}

static int64_t tiles_sent(void)
{
    assert_ok(tg_wait(context));
    int64_t bytes = tg_count(context, TG_BYTES_SENT_BY_MPI) + tg_count(context, TG_BYTES_SENT_BY_NCCL);
    return sum_over_ranks(bytes) / (int64_t)(sizeof(double) * TILE * TILE);
}

/* As in gemm, but a mirrored tile may start outside the row of the grid that needs it. */
START_TEST(hemm_sends_little_more_than_gemm)
{
    view A = part_of(in_tiles(), (part)_i), B = in_tiles();
    is_hermitian = true;
    assert_hemm(TG_LEFT, 2, A, B, -1, in_tiles());
    int64_t by_gemm = (int64_t)TILES * TILES * (this_launch->rows + this_launch->cols - 2);
    ck_assert_int_le(tiles_sent(), by_gemm + (this_launch->rows > 1 ? TILES * TILES / 2 : 0));
}
END_TEST

START_TEST(trmm_sends_each_tile_along_its_row_or_column_once)
{
    view A = part_of(in_tiles(), LOWER);
    assert_trmm(TG_LEFT, 2, A, in_tiles());
    ck_assert_int_le(tiles_sent(),
                     TILES * (TILES + 1) / 2 * (this_launch->cols - 1) + TILES * TILES * (this_launch->rows - 1));
}
END_TEST
#endif

/* ---- Refusals ---- */

enum { N = 6, NOT_TAKEN = 0 };

typedef struct {
    tg_side side;
    tg_scalar alpha, beta;
    tg_matrix A, B, C;
} arguments;

typedef enum { SYMM, HEMM, SYRK, SYR2K, HER2K, TRMM, ROUTINE_COUNT } routine;

/* The positions of its arguments. The output is C here, also for trmm. */
static const struct {
    const char *name;
    int side, alpha, A, B, beta, C;
} signatures[] = {
    [SYMM] = {"tg_symm", 1, 2, 3, 4, 5, 6},
    [HEMM] = {"tg_hemm", 1, 2, 3, 4, 5, 6},
    [SYRK] = {"tg_syrk", NOT_TAKEN, 1, 2, NOT_TAKEN, 3, 4},
    [SYR2K] = {"tg_syr2k", NOT_TAKEN, 1, 2, 3, 4, 5},
    [HER2K] = {"tg_her2k", NOT_TAKEN, 1, 2, 3, NOT_TAKEN, 5},
    [TRMM] = {"tg_trmm", 1, 2, 3, NOT_TAKEN, NOT_TAKEN, 4},
};

static tg_status submit(routine r, arguments a)
{
    switch (r) {
    case SYMM:
        return tg_symm(context, a.side, a.alpha, a.A, a.B, a.beta, a.C);
    case HEMM:
        return tg_hemm(context, a.side, a.alpha, a.A, a.B, a.beta, a.C);
    case SYRK:
        return tg_syrk(context, a.alpha, a.A, a.beta, a.C);
    case SYR2K:
        return tg_syr2k(context, a.alpha, a.A, a.B, a.beta, a.C);
    case HER2K:
        return tg_her2k(context, a.alpha, a.A, a.B, creal(a.beta), a.C);
    default:
        return tg_trmm(context, a.side, a.alpha, a.A, a.C);
    }
}

static void assert_refused_at(int line, routine r, arguments a, int position, const char *reason)
{
    if (position == NOT_TAKEN)
        return;
    assert_error_at(__FILE__, line, signatures[r].name, submit(r, a), TG_INVALID_ARGUMENT, -position);
    assert_contains_at(__FILE__, line, tg_last_error()->message,
                       scratch_text("%s: argument %d (", signatures[r].name, position));
    assert_contains_at(__FILE__, line, tg_last_error()->message, reason);
}

#define assert_refused_with(member, value, reason)                         \
    do {                                                                   \
        arguments bad = good;                                              \
        bad.member = (value);                                              \
        assert_refused_at(__LINE__, r, bad, signatures[r].member, reason); \
    } while (0)

static tg_matrix smaller(tg_matrix A, int64_t rows, int64_t cols)
{
    return tg_block(A, 0, 0, N - rows, N - cols);
}

START_TEST(bad_arguments_are_refused)
{
    const routine r = (routine)_i;
    const bool has_side = signatures[r].side != NOT_TAKEN;
    view specimens[3];
    for (int s = 0; s < COUNT(specimens); s++)
        specimens[s] = new_holding(TG_DOUBLE, random_dense(TG_DOUBLE, N, N));
    const tg_matrix A = use(specimens[0]), B = use(specimens[1]), C = use(specimens[2]);
    const tg_matrix singles = use(new_matrix(TG_FLOAT, N, N));
    arguments good = {TG_LEFT, 1, 1, has_side ? tg_lower(A) : A, B, has_side ? C : tg_lower(C)};

    assert_refused_with(side, (tg_side)2, "no tg_side");
    assert_refused_with(alpha, I, "imaginary part");
    assert_refused_with(beta, 1 + I, "imaginary part");
    assert_refused_with(A, has_side ? A : tg_lower(A), has_side ? "tg_lower or tg_upper" : "full matrix");
    assert_refused_with(B, tg_upper(B), "full matrix");
    assert_refused_with(B, singles, "has the type float");
    assert_refused_with(B, smaller(B, 1, 0), "must be 6 x 6");
    assert_refused_with(C, has_side ? tg_lower(C) : C, has_side ? "full matrix" : "tg_lower or tg_upper");
    assert_refused_with(C, has_side ? singles : tg_lower(singles), "has the type float");
    assert_refused_with(C, has_side ? smaller(C, 1, 0) : smaller(good.C, 1, 1), "must be 6 x 6");
    assert_refused_with(C, has_side ? A : tg_lower(A), "overlaps A");
    if (signatures[r].B)
        assert_refused_with(C, has_side ? B : tg_lower(B), "overlaps B");
    if (r == SYMM || r == HEMM)
        assert_refused_with(A, tg_unit(good.A), "tg_unit");
    good.side = TG_RIGHT;
    assert_refused_with(B, smaller(B, 0, 1), "must be 6 x 6");
    if (has_side) {
        assert_refused_with(A, smaller(good.A, 0, 1), "must be square");
        assert_refused_with(C, smaller(C, 0, 1), "must be 6 x 6");
    } else {
        assert_refused_with(C, tg_unit(good.C), "tg_unit");
        assert_refused_with(C, smaller(good.C, 0, 1), "must be square");
    }
    assert_refused_with(C, (tg_matrix){0}, "zeroed");

    assert_ok(tg_wait(context));
    for (int s = 0; s < COUNT(specimens); s++)
        assert_untouched(specimens[s]);
    assert_ok(submit(r, good));
}
END_TEST

Suite *symmetric_suite(void)
{
    Suite *suite = suite_create("symmetric");
    add_loop_test(suite, hemm_and_symm_over_views, COUNT(twins));
    add_loop_test(suite, syrk_over_views, TYPE_COUNT);
    add_loop_test(suite, her2k_and_syr2k_over_views, COUNT(twins));
    add_loop_test(suite, trmm_over_views, TYPE_COUNT);
    add_loop_test(suite, hemm_halves_a_tile_on_a_core, COUNT(twins));
    if (!this_launch && current_placement()->workers != CORES_ONLY)
        add_loop_test(suite, large_tiles_on_a_gpu, COUNT(twins));
    add_loop_test(suite, planned_and_thin_sizes, COUNT(twins));
#ifdef HAVE_MPI
    if (this_launch) {
        add_loop_test(suite, hemm_sends_little_more_than_gemm, TRIANGLE_COUNT);
        add_test(suite, trmm_sends_each_tile_along_its_row_or_column_once);
    }
#endif
    add_loop_test(suite, bad_arguments_are_refused, ROUTINE_COUNT);
    return suite;
}
