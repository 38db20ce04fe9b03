/* The option math, and products of half and bfloat16. */
#include "codelets/math/parts.h"
#include "tegula/heuristics.h"
#include "tests/support/sweep.h"

#include <float.h>

enum { ONE_TILE = 30000, ALL_ORIENTATIONS = ORIENTATION_COUNT * ORIENTATION_COUNT * ORIENTATION_COUNT };

static const tg_type singles[] = {TG_FLOAT, TG_COMPLEX_FLOAT};

static void use_math(const char *math)
{
    assert_ok(tg_set(context, "math", math));
}

/* ---- Parts ---- */

static bool is_normal_bfloat16(float part)
{
    return (bits_of_float(part) & 0xffff) == 0 && (part == 0 || isnormal(part));
}

static bool is_split_well(float value)
{
    const float_parts p = parts_of(value);
    const double middle = p.middle / 0x1p8, low = p.low / 0x1p16;
    return is_normal_bfloat16(p.high) && is_normal_bfloat16(p.middle) && is_normal_bfloat16(p.low) &&
           p.high + middle + low == value && fabs(middle) <= 0x1p-8 * fabsf(value) &&
           fabs(low) <= 0x1p-17 * fabsf(value);
}

START_TEST(parts_add_up_exactly)
{
    const uint32_t least = bits_of_float(0x1p-111F), end = bits_of_float(0x1.ffp127F), near = 1 << 17;
    for (uint32_t bits = least; bits < end; bits += bits - least < near || end - bits < near ? 1 : 1009) {
        float value = 0;
        memcpy(&value, &bits, sizeof value);
        if (!is_split_well(value) || !is_split_well(-value))
            ck_abort_msg("%a is split wrongly", value);
    }
    ck_assert(is_split_well(0) && is_split_well(-0.0F));
}
END_TEST

START_TEST(values_without_parts_are_marked)
{
    const float values[] = {NAN, INFINITY, FLT_MAX, 0x1.ffp127F, 0x1.fffffep-112F, FLT_MIN, FLT_TRUE_MIN};
    for (int v = 0; v < COUNT(values); v++)
        ck_assert_msg(isnan(parts_of(values[v]).high) && isnan(parts_of(-values[v]).high), "%a", values[v]);
}
END_TEST

/* ---- Products, element by element ---- */

static dense magnitudes(dense A)
{
    dense sizes = constant(A.rows, A.cols, 0);
    FOR_EACH_ELEMENT (A, i, j)
        AT(sizes, i, j) = cabs(AT(A, i, j));
    return sizes;
}

typedef struct {
    double largest, mean_square;
} errors;

static errors errors_of(dense actual, dense expected, dense scale)
{
    errors e = {0, 0};
    FOR_EACH_ELEMENT (actual, i, j) {
        const double distance = cabs(AT(actual, i, j) - AT(expected, i, j));
        const double error = distance == 0 ? 0 : distance / creal(AT(scale, i, j));
        e.largest = error <= e.largest || isnan(e.largest) ? e.largest : error;
        e.mean_square += error * error / (double)(actual.rows * actual.cols);
    }
    return e;
}

/* In a sum of k terms with random signs, a few roundings of the terms' magnitudes; and one of the result. */
static void assert_summed_in_float(tg_scalar alpha, view A, view B, tg_scalar beta, view C)
{
    const dense a = fill_if_read(A, alpha), b = fill_if_read(B, alpha), c = fill_if_read(C, beta);
    assert_ok(tg_gemm(context, alpha, use(A), use(B), beta, use(C)));
    const dense expected = product_plus(alpha, a, b, beta, c);
    dense bound = product_plus(cabs(alpha), magnitudes(a), magnitudes(b), cabs(beta), magnitudes(c));
    const double least_half = C.of->type == TG_HALF ? 0x1p-25 : 0;
    FOR_EACH_ELEMENT (bound, i, j)
        AT(bound, i, j) = 8 * unit_roundoff(TG_FLOAT) * AT(bound, i, j) +
                          unit_roundoff(C.of->type) * cabs(AT(expected, i, j)) + least_half;
    ck_assert_double_le(errors_of(result_of(C), expected, bound).largest, 1);
}

static void check_gemm(trial *t)
{
    const view A = operand(t, t->size.m, t->size.k), B = operand(t, t->size.k, t->size.n);
    const view C = operand(t, t->size.m, t->size.n);
    const tg_scalar alpha = random_factor(t->type);
    assert_summed_in_float(alpha, A, B, random_factor(t->type), C);
}

/* Each has more than one block along one side, and padding along all. */
static void assert_blocks_are_joined(tg_type type, int64_t long_side)
{
    const layout shapes[] = {{long_side, 67, 70, ONE_TILE, UNALIGNED_BLOCKS},
                             {67, long_side, 70, ONE_TILE, WHOLE_MATRICES},
                             {131, 67, long_side, ONE_TILE, WHOLE_MATRICES}};
    for (int s = 0; s < 2 * COUNT(shapes); s++)
        run_trial(type, shapes[s % COUNT(shapes)], random_below(ALL_ORIENTATIONS), check_gemm);
}

START_TEST(narrow_tiles_are_rounded_once)
{
    assert_blocks_are_joined(_i ? TG_BFLOAT16 : TG_HALF, 1101);
}
END_TEST

START_TEST(emulation_over_views)
{
    use_math("emulated_eager");
    sweep(singles[_i], ALL_ORIENTATIONS, check_gemm);
}
END_TEST

START_TEST(emulation_works_in_blocks)
{
    use_math("emulated_eager");
    assert_blocks_are_joined(singles[_i], 4301);
}
END_TEST

/* ---- Accuracy beside plain float ---- */

typedef enum { POSITIVE, NORMAL, WIDE, CANCELLING, DISTRIBUTIONS } distribution;

static double drawn(distribution from)
{
    const double x = creal(random_scalar(TG_DOUBLE)), y = creal(random_scalar(TG_DOUBLE));
    if (from == NORMAL)
        return sqrt(-2 * log(fabs(x))) * cos(M_PI * y);
    return from == WIDE ? ldexp(x, (int)(30 * y)) : fabs(x);
}

static dense sample(distribution from, int64_t rows, int64_t cols)
{
    dense A = constant(rows, cols, 0);
    FOR_EACH_ELEMENT (A, i, j)
        AT(A, i, j) = (float)drawn(from);
    return A;
}

/* One fused multiply-add after another. */
static dense plain_product(dense A, dense B)
{
    dense C = constant(A.rows, B.cols, 0);
    FOR_EACH_ELEMENT (B, l, j)
        for (int64_t i = 0; i < A.rows; i++)
            AT(C, i, j) = (float)(creal(AT(C, i, j)) + creal(AT(A, i, l)) * creal(AT(B, l, j)));
    return C;
}

static dense emulated_product(dense a, dense b)
{
    use_math("emulated_eager");
    use_tile(ONE_TILE);
    const view C = new_matrix(TG_FLOAT, a.rows, b.cols);
    assert_ok(tg_gemm(context, 1, use(new_holding(TG_FLOAT, a)), use(new_holding(TG_FLOAT, b)), 0, use(C)));
    return result_of(C);
}

START_TEST(emulation_is_as_accurate_as_float)
{
    const int depths[] = {1, 7, 64, 200, 1000, 2048, 12000};
    for (int d = 0; d < COUNT(depths); d++) {
        const int k = depths[d];
        describe("distribution %d, k=%d", _i, k);
        const dense a = sample((distribution)_i, 48, k), b = sample((distribution)_i, k, 48);
        FOR_EACH_ELEMENT (b, l, j)
            AT(b, l, j) *= _i == CANCELLING && l >= k / 2 ? -1 : 1;
        const dense exact = product(a, b), scale = product(magnitudes(a), magnitudes(b));
        const errors ours = errors_of(emulated_product(a, b), exact, scale);
        const errors plain = errors_of(plain_product(a, b), exact, scale);
        /* Where a few terms make up a sum, float rounds only those, and the matrix units cut them off. */
        const double allowed = _i == WIDE && k < 1000 ? 1.5 : 1.1;
        ck_assert_double_le(sqrt(ours.mean_square), allowed * sqrt(plain.mean_square));
        ck_assert_double_le(ours.largest, 2 * plain.largest);
        clean_up();
    }
}
END_TEST

START_TEST(emulation_keeps_every_bit_beside_the_identity)
{
    const dense a = sample(WIDE, 100, 100);
    assert_equal(emulated_product(a, identity(100)), a);
    assert_equal(emulated_product(identity(100), a), a);
}
END_TEST

/* ---- Values that parts cannot represent ---- */

static const struct {
    float value, partner; /* one element of an operand, and those of the other that it meets */
    float rest;           /* the factor of all others */
} strange[] = {
    {INFINITY, 0.5F, 1},
    {-INFINITY, 0, 1},
    {NAN, 1, 1},
    {FLT_MAX, 0x1.234568p-120F, 1},
    {0x1.ffp127F, 0x1.234568p-100F, 1},
    {0x1.345678p-120F, 0x1.abcdeep120F, 1},
    {0x1.357p-135F, 0x1.abcdeep126F, 0x1p-10F},
    {FLT_TRUE_MIN, 0x1.abcdeep126F, 0x1p-20F},
    {0x1p100F, 0x1p100F, 1},               /* the product overflows */
    {0x1.01p63F, 0x1.fdp64F, 1},           /* only one of its terms does */
    {0x1.345678p-70F, 0x1p-70F, 0x1p-70F}, /* all products are denormal */
};

static bool is_like(double actual, float expected, double bound)
{
    return isnan(expected) ? isnan(actual) : actual == expected || fabs(actual - expected) <= bound;
}

static view holding_turned(tg_type type, dense values, orientation how)
{
    const bool turns = transposes(how);
    const int64_t rows = turns ? values.cols : values.rows, cols = turns ? values.rows : values.cols;
    const view A = oriented(new_padded(type, rows, cols, current_placement()->memory, 0, rows + 4), how);
    fill(A, values);
    return A;
}

START_TEST(emulation_falls_back_to_plain_float)
{
    enum { M = 131, N = 135, K = 37, LINE = 70, STEP = 33 };
    use_math("emulated_eager");
    use_tile(ONE_TILE);
    for (int variant = 0; variant < 16; variant++) {
        describe("%a, variant %d", strange[_i].value, variant);
        const bool is_in_A = variant & 1;
        const float beta = variant & 2 ? 0.5F : 0, rest = strange[_i].rest;
        const dense a = scaled(rest, sample(NORMAL, M, K)), b = scaled(rest, sample(NORMAL, K, N));
        for (int line = 0; line < (is_in_A ? N : M); line++)
            *(is_in_A ? &AT(b, STEP, line) : &AT(a, line, STEP)) = strange[_i].partner;
        *(is_in_A ? &AT(a, LINE, STEP) : &AT(b, STEP, LINE)) = strange[_i].value;
        const view A = holding_turned(TG_FLOAT, a, variant & 4 ? TRANSPOSED : PLAIN);
        const view B = holding_turned(TG_FLOAT, b, variant & 8 ? TRANSPOSED : PLAIN), C = new_matrix(TG_FLOAT, M, N);
        const dense c = fill(C, beta == 0 ? constant(M, N, NAN) : scaled(rest * rest, sample(NORMAL, M, N)));
        assert_ok(tg_gemm(context, -1, use(A), use(B), beta, use(C)));
        const dense actual = result_of(C), plain = plain_product(seen(A), seen(B));
        const dense scale = product(magnitudes(seen(A)), magnitudes(seen(B)));
        FOR_EACH_ELEMENT (actual, i, j) {
            const double old = beta == 0 ? 0 : beta * creal(AT(c, i, j));
            const float expected = (float)(old - creal(AT(plain, i, j)));
            const double bound = isinf(expected) ? 0 : 0x1p-24 * K * (creal(AT(scale, i, j)) + fabs(old)) + 0x1p-149;
            if (!is_like(creal(AT(actual, i, j)), expected, bound))
                ck_abort_msg("(%d, %d) is %a, not %a", (int)i, (int)j, creal(AT(actual, i, j)), expected);
        }
        clean_up();
    }
}
END_TEST

START_TEST(complex_emulation_falls_back_too)
{
    use_math("emulated_eager");
    use_tile(ONE_TILE);
    const tg_type type = TG_COMPLEX_FLOAT;
    const view A = holding_turned(type, scaled(0x1p-130, random_dense(type, 70, 45)), _i % ORIENTATION_COUNT);
    const view B = holding_turned(type, scaled(0x1p125, random_dense(type, 45, 67)), _i / ORIENTATION_COUNT);
    const view C = new_holding(type, random_dense(type, 70, 67));
    const dense expected = product_plus(8 - 16 * I, seen(A), seen(B), I, seen(C));
    assert_ok(tg_gemm(context, 8 - 16 * I, use(A), use(B), I, use(C)));
    assert_close(result_of(C), expected, one_norm(expected), 1, type);
}
END_TEST

/* ---- Which math each routine uses ---- */

typedef struct {
    tg_type type;
    int64_t n, k;
    orientation how;
    part triangle;
    tg_side side;
} problem;

typedef struct {
    dense result;
    double error;
} outcome;

static view random_in(problem p, int64_t rows, int64_t cols)
{
    return holding_turned(p.type, random_dense(p.type, rows, cols), p.how);
}

static view random_beside(problem p)
{
    return p.side == TG_LEFT ? random_in(p, p.n, p.k) : random_in(p, p.k, p.n);
}

static view square_in(problem p)
{
    return holding_turned(p.type, well_conditioned(p.type, p.n), PLAIN);
}

static dense applied(problem p, dense A, dense B)
{
    return p.side == TG_LEFT ? product(A, B) : product(B, A);
}

/* Relative, in the Frobenius norm. */
static double distance(dense actual, dense expected)
{
    double of_difference = 0, of_expected = 0;
    FOR_EACH_ELEMENT (actual, i, j) {
        const tg_scalar difference = AT(actual, i, j) - AT(expected, i, j);
        of_difference += creal(difference * conj(difference));
        of_expected += creal(AT(expected, i, j) * conj(AT(expected, i, j)));
    }
    return sqrt(of_difference / of_expected);
}

static outcome compared(view output, dense expected)
{
    const dense result = result_of(output);
    return (outcome){result, distance(result, expected)};
}

static outcome run_gemm(problem p)
{
    const view A = random_in(p, p.k, p.n), B = random_in(p, p.n, p.k), C = random_in(p, p.k, p.k);
    assert_ok(tg_gemm(context, 1, use(A), use(B), 0, use(C)));
    return compared(C, product(seen(A), seen(B)));
}

static outcome run_hemm(problem p)
{
    const view A = part_of(square_in(p), p.triangle), B = random_beside(p), C = random_beside(p);
    assert_ok(tg_hemm(context, p.side, 1, use(A), use(B), 0, use(C)));
    return compared(C, applied(p, hermitian_from(seen(A)), seen(B)));
}

static outcome run_syrk(problem p)
{
    const view A = random_in(p, p.n, p.k), C = part_of(square_in(p), p.triangle);
    const tg_scalar alpha = scalar_for(p.type, 1 - I), beta = scalar_for(p.type, 2 + I);
    const dense expected = masked_like(C, product_plus(alpha, seen(A), seen(oriented(A, TRANSPOSED)), beta, seen(C)));
    assert_ok(tg_syrk(context, alpha, use(A), beta, use(C)));
    return compared(C, expected);
}

static outcome run_her2k(problem p)
{
    const view A = random_in(p, p.n, p.k), B = random_in(p, p.n, p.k), C = part_of(square_in(p), p.triangle);
    const tg_scalar alpha = scalar_for(p.type, 1 - 2 * I);
    const dense first = product_plus(alpha, seen(A), adjoint_of(seen(B)), -2, seen(C));
    const dense expected = masked_like(C, product_plus(conj(alpha), seen(B), adjoint_of(seen(A)), 1, first));
    assert_ok(tg_her2k(context, alpha, use(A), use(B), -2, use(C)));
    const outcome o = compared(C, expected);
    for (int64_t i = 0; i < p.n; i++)
        ck_assert(cimag(AT(o.result, i, i)) == 0);
    return o;
}

static outcome run_trmm(problem p)
{
    const view A = part_of(square_in(p), p.triangle), B = random_beside(p);
    const dense expected = scaled(2, applied(p, seen(A), seen(B)));
    assert_ok(tg_trmm(context, p.side, 2, use(A), use(B)));
    return compared(B, expected);
}

static outcome run_trsm(problem p)
{
    const view A = part_of(square_in(p), p.triangle), B = random_beside(p);
    const dense expected = scaled(2, seen(B));
    assert_ok(tg_trsm(context, p.side, 2, use(A), use(B)));
    const dense X = result_of(B);
    return (outcome){X, distance(applied(p, seen(A), X), expected)};
}

static outcome run_potrf(problem p)
{
    const view A = square_in(p), T = part_of(A, p.triangle);
    const dense expected = seen(A);
    use_tile(p.k);
    assert_ok(tg_potrf(context, use(T)));
    const dense L = p.triangle == LOWER ? result_of(T) : adjoint_of(result_of(T));
    return (outcome){L, distance(product(L, adjoint_of(L)), expected)};
}

static outcome run_getrf(problem p)
{
    const view A = holding_turned(p.type, well_conditioned(p.type, p.n), p.how);
    const dense expected = seen(A);
    use_tile(p.k);
    assert_ok(tg_getrf(context, use(A), TG_NONE));
    const dense factors = result_of(A);
    return (outcome){factors, distance(product(seen(part_of(A, UNIT_LOWER)), seen(part_of(A, UPPER))), expected)};
}

static const struct {
    const char *name;
    outcome (*run)(problem p);
    int order; /* on a GPU: large enough to be halved or tiled */
} routines[] = {{"gemm", run_gemm, 260}, {"hemm", run_hemm, 260}, {"syrk", run_syrk, 132},   {"her2k", run_her2k, 132},
                {"trmm", run_trmm, 544}, {"trsm", run_trsm, 544}, {"potrf", run_potrf, 200}, {"getrf", run_getrf, 200}};

static outcome run_under(const char *math, int routine, problem p)
{
    describe("%s, %s, %s, orientation %d, triangle %d, side %d", routines[routine].name, name_of(p.type), math, p.how,
             p.triangle, p.side);
    seed_random(1);
    use_math(math);
    use_tile(ONE_TILE);
    return routines[routine].run(p);
}

static void assert_math_is_ignored(int routine, problem p)
{
    const outcome plain = run_under("default", routine, p);
    ck_assert_double_lt(plain.error, RESIDUAL_LIMIT * unit_roundoff(p.type));
    assert_equal(run_under("tf32", routine, p).result, plain.result);
    assert_equal(run_under("emulated_eager", routine, p).result, plain.result);
}

START_TEST(cores_use_plain_float)
{
    assert_math_is_ignored(_i / 2, (problem){singles[_i % 2], 40, 12});
}
END_TEST

START_TEST(double_is_never_affected)
{
    assert_math_is_ignored(_i, (problem){_i % 2 ? TG_COMPLEX_DOUBLE : TG_DOUBLE, routines[_i].order, 100});
}
END_TEST

START_TEST(routines_use_the_math_that_is_asked_for)
{
    const int routine = _i / 2;
    problem p = {singles[_i % 2], routines[routine].order, 100};
    const double in_tf32 = run_under("tf32", routine, p).error;
    const outcome plain = run_under("default", routine, p);
    ck_assert_double_lt(plain.error, RESIDUAL_LIMIT * unit_roundoff(p.type));
    ck_assert_msg(in_tf32 > 10 * plain.error && in_tf32 < 0x1p-10, "%g in TF32, %g in float", in_tf32, plain.error);
    /* So small a problem is faster in plain float. */
    assert_equal(run_under("emulated", routine, p).result, plain.result);
    const outcome eager = run_under("emulated_eager", routine, p);
    ck_assert(distance(eager.result, plain.result) > 0 && eager.error < 2 * plain.error);
    for (p.how = TRANSPOSED; p.how < ORIENTATION_COUNT; p.how++) {
        clean_up();
        p.triangle = p.how == ADJOINT ? LOWER : UPPER;
        p.side = p.how == TRANSPOSED ? TG_LEFT : TG_RIGHT;
        ck_assert_double_lt(run_under("emulated_eager", routine, p).error, RESIDUAL_LIMIT * unit_roundoff(p.type));
    }
}
END_TEST

START_TEST(large_updates_are_halved)
{
    use_math("emulated_eager");
    use_tile(ONE_TILE);
    const problem p = {singles[_i], 2060, 5, PLAIN, (part)_i};
    ck_assert_double_lt((_i ? run_her2k : run_syrk)(p).error, 2 * unit_roundoff(p.type));
}
END_TEST

/* ---- Large products, which stay on the GPU ---- */

#ifdef HAVE_CUDA
enum { LARGE = 3072 };

static void free_on_gpu(void *memory)
{
    cudaFree(memory);
}

/* Two random squares, side by side. */
static float *large_squares(void)
{
    const size_t count = (size_t)2 * LARGE * LARGE;
    float *on_host = scratch(count * sizeof(float)), *on_gpu = NULL;
    for (size_t i = 0; i < count; i++)
        on_host[i] = (float)random_scalar(TG_FLOAT);
    assert_cuda(cudaMalloc((void **)&on_gpu, count * sizeof(float)));
    at_test_end(free_on_gpu, on_gpu);
    assert_cuda(cudaMemcpy(on_gpu, on_host, count * sizeof(float), cudaMemcpyDefault));
    return on_gpu;
}

/* The first column of the first one's square, which replaces the second. */
static dense squared_under(const char *math, float *squares)
{
    float *result = squares + (ptrdiff_t)LARGE * LARGE, column[LARGE];
    tg_matrix A, C;
    use_math(math);
    use_tile(ONE_TILE);
    assert_ok(tg_wrap(context, &A, TG_FLOAT, LARGE, LARGE, squares, LARGE));
    assert_ok(tg_wrap(context, &C, TG_FLOAT, LARGE, LARGE, result, LARGE));
    assert_cuda(cudaMemset(result, 0xff, sizeof column));
    assert_ok(tg_gemm(context, 1, A, A, 0, C));
    assert_ok(tg_free(&C));
    assert_ok(tg_free(&A));
    assert_cuda(cudaMemcpy(column, result, sizeof column, cudaMemcpyDefault));
    dense values = constant(LARGE, 1, 0);
    for (int i = 0; i < LARGE; i++)
        values.values[i] = column[i];
    return values;
}

START_TEST(emulated_is_used_where_it_is_faster)
{
    tg_hardware gpu;
    assert_ok(tg_hardware_of_gpu(TG_CURRENT_GPU, &gpu));
    float *squares = large_squares();
    const dense plain = squared_under("default", squares), eager = squared_under("emulated_eager", squares);
    ck_assert_double_gt(distance(eager, plain), 0);
    const double advantage = gpu.peak.fp16 / gpu.peak.fp32;
    if (advantage > 6 && advantage < 14)
        SKIP("on this card the two are about as fast");
    assert_equal(squared_under("emulated", squares), advantage > 6 ? eager : plain);
}
END_TEST

START_TEST(without_room_emulation_gives_way_to_plain_float)
{
    float *squares = large_squares();
    stop_workers();
    const dense plain = squared_under("default", squares);
    for (size_t size = (size_t)1 << 36; size >= 32 << 20;) {
        void *block = NULL;
        if (cudaMalloc(&block, size) == cudaSuccess)
            at_test_end(free_on_gpu, block);
        else
            size /= 2;
    }
    cudaGetLastError();
    assert_equal(squared_under("emulated_eager", squares), plain);
}
END_TEST
#endif

static bool gpu_has_bfloat16(void)
{
    tg_hardware gpu;
    return tg_hardware_of_gpu(TG_CURRENT_GPU, &gpu) == TG_OK && gpu.major >= 8;
}

Suite *math_suite(void)
{
    const placement *place = current_placement();
    Suite *suite = suite_create("math");
    add_loop_test(suite, narrow_tiles_are_rounded_once, 2);
    add_loop_test(suite, emulation_over_views, COUNT(singles));
    if (place->workers == CORES_ONLY) {
        add_test(suite, parts_add_up_exactly);
        add_test(suite, values_without_parts_are_marked);
        add_loop_test(suite, cores_use_plain_float, 2 * COUNT(routines));
    }
    if (place->workers != GPUS_ONLY || place->memory != DEVICE_MEMORY || !gpu_has_bfloat16())
        return suite;
    add_loop_test(suite, emulation_works_in_blocks, COUNT(singles));
    add_loop_test(suite, emulation_is_as_accurate_as_float, DISTRIBUTIONS);
    add_test(suite, emulation_keeps_every_bit_beside_the_identity);
    add_loop_test(suite, emulation_falls_back_to_plain_float, COUNT(strange));
    add_loop_test(suite, complex_emulation_falls_back_too, ORIENTATION_COUNT * ORIENTATION_COUNT);
    add_loop_test(suite, double_is_never_affected, COUNT(routines));
    add_loop_test(suite, routines_use_the_math_that_is_asked_for, 2 * COUNT(routines));
    add_loop_test(suite, large_updates_are_halved, COUNT(singles));
#ifdef HAVE_CUDA
    add_test(suite, emulated_is_used_where_it_is_faster);
    add_test(suite, without_room_emulation_gives_way_to_plain_float);
#endif
    return suite;
}
