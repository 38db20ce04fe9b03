#include "scaling_laws.h"

#include "tests/support/files.h"
#include "tests/support/problems.h"

#define MATRIX(place) (x->matrices[place])
#define SCALAR(place) (x->scalars[place])
#define TRY(call)                      \
    do {                               \
        const tg_status status = call; \
        if (status != TG_OK)           \
            return status;             \
    } while (0)

/* ---- By element ---- */

static tg_status copy(const lawful_arguments *x)
{
    return tg_copy(context, MATRIX(0), MATRIX(1));
}

static tg_status clone_and_resize(const lawful_arguments *x)
{
    tg_matrix *clone = scratch_matrix();
    TRY(tg_clone(context, clone, MATRIX(0)));
    TRY(tg_resize(context, clone, MATRIX(1).rows, MATRIX(1).cols));
    return tg_copy(context, *clone, MATRIX(1));
}

static tg_status write_and_read(const lawful_arguments *x)
{
    const char *path = scratch_text("%s/A.%s", scratch_folder(), x->variant ? "npy" : "mtx");
    tg_matrix *read = scratch_matrix();
    TRY(tg_write(context, MATRIX(0), path));
    TRY(tg_read(context, read, TG_DENSE, path));
    return tg_copy(context, *read, MATRIX(1));
}

static tg_status element(const lawful_arguments *x)
{
    tg_scalar value = 0;
    TRY(tg_element(MATRIX(0), 0, 0, &value));
    return tg_laset(context, value, value, MATRIX(1));
}

static tg_status generate(const lawful_arguments *x)
{
    const tg_generator generator = generator_of(x->type, x->first_values);
    return tg_generate(context, &generator, MATRIX(1));
}

static tg_status repeat(const lawful_arguments *x)
{
    return tg_fill(context, MATRIX(0), MATRIX(1));
}

static tg_status laset(const lawful_arguments *x)
{
    return tg_laset(context, SCALAR(0), SCALAR(1), MATRIX(2));
}

static tg_status shift(const lawful_arguments *x)
{
    return tg_shift(context, SCALAR(0), MATRIX(1));
}

static tg_status add(const lawful_arguments *x)
{
    return tg_add(context, SCALAR(0), MATRIX(1), SCALAR(2), MATRIX(3));
}

static tg_status scale(const lawful_arguments *x)
{
    return tg_scale(context, SCALAR(0), MATRIX(1), MATRIX(2), SCALAR(3), MATRIX(4));
}

static tg_status divide(const lawful_arguments *x)
{
    return tg_divide(context, MATRIX(0), MATRIX(1), MATRIX(2));
}

static tg_status norm(const lawful_arguments *x)
{
    return tg_norm(context, (tg_norm_kind)x->variant, MATRIX(0), MATRIX(1));
}

static tg_status dot(const lawful_arguments *x)
{
    return tg_dot(context, MATRIX(0), MATRIX(1), MATRIX(2));
}

/* ---- BLAS ---- */

enum { USUAL, SPLIT, EMULATED };

static tg_status gemm(const lawful_arguments *x)
{
    TRY(tg_set(context, "split_k", x->variant == SPLIT ? "2" : NULL));
    TRY(tg_set(context, "math", x->variant == EMULATED ? "emulated_eager" : NULL));
    return tg_gemm(context, SCALAR(0), MATRIX(1), MATRIX(2), SCALAR(3), MATRIX(4));
}

static tg_status symm(const lawful_arguments *x)
{
    return tg_symm(context, TG_LEFT, SCALAR(0), MATRIX(1), MATRIX(2), SCALAR(3), MATRIX(4));
}

static tg_status hemm(const lawful_arguments *x)
{
    return tg_hemm(context, TG_RIGHT, SCALAR(0), MATRIX(1), MATRIX(2), SCALAR(3), MATRIX(4));
}

static tg_status syrk(const lawful_arguments *x)
{
    return tg_syrk(context, SCALAR(0), MATRIX(1), SCALAR(2), MATRIX(3));
}

static tg_status herk(const lawful_arguments *x)
{
    return tg_herk(context, creal(SCALAR(0)), MATRIX(1), creal(SCALAR(2)), MATRIX(3));
}

static tg_status syr2k(const lawful_arguments *x)
{
    return tg_syr2k(context, SCALAR(0), MATRIX(1), MATRIX(2), SCALAR(3), MATRIX(4));
}

static tg_status her2k(const lawful_arguments *x)
{
    return tg_her2k(context, SCALAR(0), MATRIX(1), MATRIX(2), creal(SCALAR(3)), MATRIX(4));
}

static tg_status trmm(const lawful_arguments *x)
{
    return tg_trmm(context, (tg_side)x->variant, SCALAR(0), MATRIX(1), MATRIX(2));
}

static tg_status trsm(const lawful_arguments *x)
{
    return tg_trsm(context, (tg_side)x->variant, SCALAR(0), MATRIX(1), MATRIX(2));
}

/* ---- Linear systems ---- */

static tg_status potrf(const lawful_arguments *x)
{
    return tg_potrf(context, MATRIX(0));
}

static tg_status potrs(const lawful_arguments *x)
{
    return tg_potrs(context, MATRIX(0), MATRIX(1));
}

static tg_status getrf(const lawful_arguments *x)
{
    return tg_getrf(context, MATRIX(0), MATRIX(1));
}

static tg_status getrf_without_pivots(const lawful_arguments *x)
{
    return tg_getrf(context, MATRIX(0), TG_NONE);
}

static tg_status getrs(const lawful_arguments *x)
{
    return tg_getrs(context, (tg_op)x->variant, MATRIX(0), MATRIX(1), MATRIX(2));
}

static tg_status trtri(const lawful_arguments *x)
{
    return tg_trtri(context, MATRIX(0));
}

static tg_status potri(const lawful_arguments *x)
{
    return tg_potri(context, MATRIX(0));
}

static tg_status getri(const lawful_arguments *x)
{
    return tg_getri(context, MATRIX(0), MATRIX(1));
}

static tg_status geqrf(const lawful_arguments *x)
{
    return tg_geqrf(context, MATRIX(0), MATRIX(1));
}

static tg_status ormqr(const lawful_arguments *x)
{
    return tg_ormqr(context, (tg_side)x->variant, x->variant == TG_LEFT ? TG_ADJOINT : TG_PLAIN, MATRIX(0), MATRIX(1),
                    MATRIX(2));
}

static tg_status orgqr(const lawful_arguments *x)
{
    return tg_orgqr(context, MATRIX(0), MATRIX(1), MATRIX(2));
}

static tg_status gels(const lawful_arguments *x)
{
    return tg_gels(context, MATRIX(0), MATRIX(1), MATRIX(2));
}

/* ---- Spectra ---- */

static tg_status syevd(const lawful_arguments *x)
{
    return tg_syevd(context, MATRIX(0), 0, MATRIX(1), MATRIX(2));
}

static tg_status stedc(const lawful_arguments *x)
{
    return tg_stedc(context, MATRIX(0), MATRIX(1), 0, MATRIX(2), MATRIX(3));
}

static tg_matrix scratch_column(tg_matrix like, int64_t rows)
{
    tg_matrix *column = scratch_matrix();
    assert_ok(tg_create_like(context, column, like, tg_type_of(like), rows, 1));
    return *column;
}

static void free_reflectors(void *Q)
{
    tg_reflectors_free(Q);
}

/* T and Q are too sensitive to be compared, so what follows from them is. */
static tg_status sytrd(const lawful_arguments *x)
{
    const tg_matrix w = MATRIX(1), Z = MATRIX(2), e = scratch_column(w, w.rows - 1);
    tg_reflectors *Q = NULL;
    TRY(tg_sytrd(context, MATRIX(0), w, e, &Q));
    at_test_end(free_reflectors, Q);
    TRY(tg_stedc(context, w, e, 0, w, Z));
    return tg_ormtr(context, TG_LEFT, TG_PLAIN, Q, Z);
}

static tg_status sytrd_in_place(const lawful_arguments *x)
{
    const tg_matrix A = MATRIX(0), w = MATRIX(1), Z = MATRIX(2);
    const int64_t rest = A.rows - 1;
    const tg_matrix e = scratch_column(w, rest), tau = scratch_column(Z, rest);
    tg_matrix *whole = scratch_matrix();
    TRY(tg_sytrd_in_place(context, A, w, e, tau));
    TRY(tg_clone(context, whole, A));
    TRY(tg_stedc(context, w, e, 0, w, Z));
    return tg_ormqr(context, TG_LEFT, TG_PLAIN, tg_block(*whole, 1, 0, rest, rest), tau,
                    tg_block(Z, 1, 0, rest, Z.cols));
}

static tg_status ormtr_and_back(const lawful_arguments *x)
{
    const tg_matrix A = MATRIX(0), C = MATRIX(1), w = MATRIX(2), e = scratch_column(w, w.rows - 1);
    tg_reflectors *Q = NULL;
    TRY(tg_sytrd(context, A, w, e, &Q));
    at_test_end(free_reflectors, Q);
    TRY(tg_stedc(context, w, e, 0, w, TG_NONE));
    TRY(tg_ormtr(context, TG_RIGHT, TG_PLAIN, Q, C));
    return tg_ormtr(context, TG_RIGHT, TG_ADJOINT, Q, C);
}

static tg_status sygst(const lawful_arguments *x)
{
    return tg_sygst(context, (tg_pencil)x->variant, MATRIX(0), MATRIX(1));
}

static tg_status sygvd(const lawful_arguments *x)
{
    return tg_sygvd(context, (tg_pencil)x->variant, x->variant == TG_BAX ? TG_FACTORED : 0, MATRIX(0), MATRIX(1), 0,
                    MATRIX(2), TG_NONE);
}

static tg_status gesvd(const lawful_arguments *x)
{
    return tg_gesvd(context, MATRIX(0), MATRIX(1), MATRIX(2), MATRIX(3), TG_NONE);
}

static tg_status polar(const lawful_arguments *x)
{
    return tg_polar(context, creal(SCALAR(0)), MATRIX(1), MATRIX(2), MATRIX(3), MATRIX(4));
}

static tg_status newton_schulz(const lawful_arguments *x)
{
    const double classical[] = {1.5, -0.5, 0, 1.5, -0.5, creal(SCALAR(0))};
    return tg_newton_schulz(context, 0, 2, classical, MATRIX(1), MATRIX(2));
}

/* ---- Factors ---- */

static tg_status factor(const lawful_arguments *x)
{
    tg_factor **made = scratch_factor();
    TRY(tg_factorize(context, (tg_method)x->variant, 0, MATRIX(0), made));
    const tg_factor *F = *made;
    TRY(tg_solve(context, F, TG_PLAIN, MATRIX(1), MATRIX(2)));
    TRY(tg_inverse(context, F, MATRIX(3)));
    TRY(tg_rcond(context, F, MATRIX(4)));
    return tg_logdet(context, F, MATRIX(5), x->variant == TG_SVD ? TG_NONE : MATRIX(6));
}

static tg_status regularized(const lawful_arguments *x)
{
    const tg_factor *F = factor_by(TG_SVD, 0, MATRIX(1));
    TRY(tg_solve_tikhonov(context, F, TG_PLAIN, creal(SCALAR(0)), MATRIX(2), MATRIX(3)));
    return tg_solve_truncated(context, F, TG_PLAIN, MATRIX(1).cols, MATRIX(2), MATRIX(4));
}

static tg_status rank(const lawful_arguments *x)
{
    return tg_rank(context, factor_by(TG_SVD, TG_VALUES_ONLY, MATRIX(1)), creal(SCALAR(0)), MATRIX(2));
}

/* ---- Sparse ---- */

static tg_status spmv(const lawful_arguments *x)
{
    return tg_spmv(context, SCALAR(0), MATRIX(1), MATRIX(2), SCALAR(3), MATRIX(4), MATRIX(4));
}

static tg_status spmm(const lawful_arguments *x)
{
    return tg_spmm(context, SCALAR(0), MATRIX(1), MATRIX(2), SCALAR(3), MATRIX(4), MATRIX(4));
}

static tg_status spsm(const lawful_arguments *x)
{
    TRY(tg_analyze(context, TG_FOR_SPSM, MATRIX(1)));
    return tg_spsm(context, SCALAR(0), MATRIX(1), MATRIX(2), MATRIX(2));
}

static tg_status sddmm(const lawful_arguments *x)
{
    return tg_sddmm(context, SCALAR(0), MATRIX(1), MATRIX(2), SCALAR(3), MATRIX(4));
}

static tg_status softmax(const lawful_arguments *x)
{
    return tg_softmax(context, MATRIX(0));
}

/* ---- The table ---- */

enum {
    IN = IS_READ,
    OUT = IS_WRITTEN,
    IN_OUT = IN | OUT,
    SPENT = IN | IS_DESTROYED,
    NUMBER = IN | AS_SCALAR,
    TRIANGLE = AS_LOWER | DOMINANT,
    DEFINITE = TRIANGLE | POSITIVE,
    REGULAR = DOMINANT | NEEDS_PIVOTS,
    VECTORS = OUT | HAS_FREE_PHASES,
    FLOATING_TYPES = BLAS_TYPES | NARROW_TYPES
};

/* clang-format off */
#define MOVED(traits, rows) {{"A", N, N, IN | (traits), {1}}, {"B", rows, N, OUT, .result = {1}}}
#define NORMED {{"A", M, N, IN, {1}}, {"norm", ONE, ONE, OUT | AS_REAL, .result = {1}}}
/* alpha A B + beta C */
#define PRODUCT(a_rows, a_cols, a, b_rows, b_cols, b, beta, c_rows, c_cols, c)                   \
    {{"alpha", ONE, ONE, NUMBER, {0, 0, 1}},                                                     \
     {"A", a_rows, a_cols, IN | (a), {1, 0, 0}},                                                 \
     {"B", b_rows, b_cols, IN | (b), {0, 1, 0}},                                                 \
     {"beta", ONE, ONE, NUMBER | (beta), {0, 0, 1}},                                             \
     {"C", c_rows, c_cols, IN_OUT | (c), {1, 1, 0}, {1, 1, 1}}}
#define SQUARED(scalars, c)                                                                      \
    {{"alpha", ONE, ONE, NUMBER | (scalars), {0, 1}},                                            \
     {"A", N, K, IN, {1, 0}},                                                                    \
     {"beta", ONE, ONE, NUMBER | (scalars), {0, 1}},                                             \
     {"C", N, N, IN_OUT | AS_LOWER | (c), {2, 0}, {2, 1}}}
#define SOLVED(a, b_rows, b_cols)                                                                \
    {{"alpha", ONE, ONE, NUMBER, {0, 0, 0}},                                                     \
     {"A", N, N, IN | TRIANGLE | (a), {1, 1, 0}},                                                \
     {"B", b_rows, b_cols, IN_OUT, {1, 0, 1}, {0, -1, 1}}}
#define SOLVED_BY_LU                                                                             \
    {{"LU", N, N, IN | DOMINANT | GIVEN_PACKED, {1, 1, 0}},                                      \
     {"pivots", N, ONE, IN | AS_PIVOTS, .verdict = TG_INVALID_ARGUMENT},                         \
     {"B", N, K, IN_OUT, {1, 0, 1}, {0, -1, 1}}}
#define REFLECTORS {"A", M, N, IN | ONLY_BELOW | SLIGHT}, {"tau", N, ONE, IN}
#define FITTED(rows, cols)                                                                       \
    {{"A", rows, cols, SPENT | REGULAR, {1, 1, 0}, .verdict = TG_NOT_FINITE},                    \
     {"B", rows, K, IN, {1, 0, 1}},                                                              \
     {"X", cols, K, OUT, .result = {0, -1, 1}}}
#define EIGENPAIRS {"w", N, ONE, OUT | AS_REAL, .result = {1}}, {"Z", N, N, VECTORS}
#define FACTORED(a, failure)                                                                     \
    {"A", N, N, IN | (a), {1, 1, 0}, .verdict = (failure)},                                      \
    {"B", N, K, IN, {1, 0, 1}},                                                                  \
    {"X", N, K, OUT, .result = {0, -1, 1}},                                                      \
    {"inverse", N, N, OUT, .result = {-1, -1, 0}},                                               \
    {"rcond", ONE, ONE, OUT | AS_REAL},                                                          \
    {"log_magnitude", ONE, ONE, OUT | AS_REAL | IS_LOGARITHM, .result = {1, 1, 0}}
#define SIGN {"sign", ONE, ONE, OUT}

const lawful_routine lawful_routines[] = {
    {"copy", copy, 0, FLOATING_TYPES, MOVED(0, N)},
    {"clone and resize", clone_and_resize, 0, FLOATING_TYPES, MOVED(0, M)},
    {"a Matrix Market file", write_and_read, false, BLAS_TYPES, MOVED(0, N)},
    {"a NumPy file", write_and_read, true, BLAS_TYPES, MOVED(0, N)},
    {"generate", generate, 0, FLOATING_TYPES, MOVED(0, N)},
    {"element", element, 0, FLOATING_TYPES, {{"A", ONE, ONE, IN, {1}}, {"B", ONE, ONE, OUT, .result = {1}}}},
    {"fill", repeat, 0, FLOATING_TYPES, {{"D", M, ONE, IN, {1}}, {"B", M, N, OUT, .result = {1}}}},
    {"laset", laset, 0, FLOATING_TYPES,
     {{"off_diagonal", ONE, ONE, NUMBER, {1}}, {"diagonal", ONE, ONE, NUMBER, {1}}, {"A", M, N, OUT, .result = {1}}}},
    {"shift", shift, 0, FLOATING_TYPES, {{"sigma", ONE, ONE, NUMBER, {1}}, {"A", M, N, IN_OUT, {1}, {1}}}},
    {"add", add, 0, FLOATING_TYPES,
     {{"alpha", ONE, ONE, NUMBER, {0, 1}}, {"A", M, N, IN, {1, 0}}, {"beta", ONE, ONE, NUMBER, {0, 1}},
      {"B", M, N, IN_OUT, {1, 0}, {1, 1}}}},
    {"scale", scale, 0, FLOATING_TYPES, PRODUCT(ONE, N, 0, M, N, 0, 0, M, N, 0)},
    {"divide", divide, 0, FLOATING_TYPES,
     {{"A", M, N, IN, {1, 0, 1}}, {"D", M, N, IN, {1, 1, 0}}, {"B", M, N, OUT, .result = {0, -1, 1}}}},
    {"largest magnitude", norm, TG_NORM_MAX, FLOATING_TYPES, NORMED},
    {"1-norm", norm, TG_NORM_ONE, FLOATING_TYPES, NORMED},
    {"infinity norm", norm, TG_NORM_INF, FLOATING_TYPES, NORMED},
    {"Frobenius norm", norm, TG_NORM_FROBENIUS, FLOATING_TYPES, NORMED},
    {"dot", dot, 0, FLOATING_TYPES,
     {{"A", M, N, IN, {1, 0}}, {"B", M, N, IN, {0, 1}}, {"dot", N, ONE, OUT, .result = {1, 1}}}},

    {"gemm", gemm, USUAL, FLOATING_TYPES, PRODUCT(M, N, 0, N, K, 0, 0, M, K, 0)},
    {"split gemm", gemm, SPLIT, FLOATING_TYPES, PRODUCT(M, N, 0, N, K, 0, 0, M, K, 0)},
    {"emulated gemm", gemm, EMULATED, 1 << TG_FLOAT | 1 << TG_COMPLEX_FLOAT, PRODUCT(M, N, 0, N, K, 0, 0, M, K, 0)},
    {"symm", symm, 0, BLAS_TYPES, PRODUCT(N, N, AS_LOWER, N, K, 0, 0, N, K, 0)},
    {"hemm", hemm, 0, BLAS_TYPES, PRODUCT(N, N, AS_LOWER | POSITIVE, K, N, 0, 0, K, N, 0)},
    {"syrk", syrk, 0, BLAS_TYPES, SQUARED(0, 0)},
    {"herk", herk, 0, BLAS_TYPES, SQUARED(AS_REAL, POSITIVE)},
    {"syr2k", syr2k, 0, BLAS_TYPES, PRODUCT(N, K, 0, N, K, 0, 0, N, N, AS_LOWER)},
    {"her2k", her2k, 0, BLAS_TYPES, PRODUCT(N, K, 0, N, K, 0, AS_REAL, N, N, AS_LOWER | POSITIVE)},
    {"trmm", trmm, TG_LEFT, BLAS_TYPES,
     {{"alpha", ONE, ONE, NUMBER, {0, 0, 1}}, {"A", N, N, IN | AS_LOWER, {1, 0, 0}},
      {"B", N, K, IN_OUT, {0, 1, 0}, {1, 1, 1}}}},
    {"trsm from the left", trsm, TG_LEFT, BLAS_TYPES, SOLVED(0, N, K)},
    {"trsm from the right", trsm, TG_RIGHT, BLAS_TYPES, SOLVED(0, K, N)},

    {"potrf", potrf, 0, BLAS_TYPES, {{"A", N, N, IN_OUT | DEFINITE, {2}, {1}, TG_NOT_POSITIVE_DEFINITE}}},
    {"potrs", potrs, 0, BLAS_TYPES, {{"L", N, N, IN | DEFINITE, {1, 1, 0}}, {"B", N, K, IN_OUT, {2, 0, 1}, {0, -2, 1}}}},
    {"getrf", getrf, 0, BLAS_TYPES,
     {{"A", M, N, IN_OUT | REGULAR | ENDS_PACKED, {1}, {1}, TG_NOT_FINITE}, {"pivots", N, ONE, OUT | AS_PIVOTS}}},
    {"wide getrf without pivots", getrf_without_pivots, 0, BLAS_TYPES,
     {{"A", N, M, IN_OUT | DOMINANT | ENDS_PACKED, {1}, {1}, TG_NOT_FINITE}}},
    {"getrs", getrs, TG_PLAIN, BLAS_TYPES, SOLVED_BY_LU},
    {"adjoint getrs", getrs, TG_ADJOINT, BLAS_TYPES, SOLVED_BY_LU},
    {"trtri", trtri, 0, BLAS_TYPES, {{"A", N, N, IN_OUT | TRIANGLE, {1}, {-1}}}},
    {"potri", potri, 0, BLAS_TYPES, {{"L", N, N, IN_OUT | DEFINITE, {1}, {-2}}}},
    {"getri", getri, 0, BLAS_TYPES,
     {{"LU", N, N, IN_OUT | DOMINANT | GIVEN_PACKED, {1}, {-1}},
      {"pivots", N, ONE, IN | AS_PIVOTS, .verdict = TG_INVALID_ARGUMENT}}},
    {"geqrf", geqrf, 0, BLAS_TYPES,
     {{"A", M, N, IN_OUT | DOMINANT | ENDS_PACKED, {1}, {1}, TG_NOT_FINITE}, {"tau", N, ONE, OUT}}},
    {"wide geqrf", geqrf, 0, BLAS_TYPES,
     {{"A", N, M, IN_OUT | DOMINANT | ENDS_PACKED, {1}, {1}, TG_NOT_FINITE}, {"tau", N, ONE, OUT}}},
    {"ormqr from the left", ormqr, TG_LEFT, BLAS_TYPES, {REFLECTORS, {"C", M, K, IN_OUT, {1}, {1}}}},
    {"ormqr from the right", ormqr, TG_RIGHT, BLAS_TYPES, {REFLECTORS, {"C", K, M, IN_OUT, {1}, {1}}}},
    {"orgqr", orgqr, 0, BLAS_TYPES, {REFLECTORS, {"Q", M, M, OUT}}},
    {"gels", gels, 0, BLAS_TYPES, FITTED(M, N)},
    {"wide gels", gels, 0, BLAS_TYPES, FITTED(N, M)},

    {"syevd", syevd, 0, BLAS_TYPES, {{"A", N, N, SPENT | DEFINITE, {1}, .verdict = TG_NOT_FINITE}, EIGENPAIRS}},
    {"sytrd", sytrd, 0, BLAS_TYPES, {{"A", N, N, IN | DEFINITE, {1}, .verdict = TG_NOT_FINITE}, EIGENPAIRS}},
    {"sytrd_in_place", sytrd_in_place, 0, BLAS_TYPES,
     {{"A", N, N, SPENT | DEFINITE, {1}, .verdict = TG_NOT_FINITE}, EIGENPAIRS}},
    {"stedc", stedc, 0, BLAS_TYPES,
     {{"d", N, ONE, IN | AS_REAL | ASCENDING, {1}, .verdict = TG_NOT_FINITE},
      {"e", N_LESS_ONE, ONE, IN | AS_REAL | SLIGHT, {1}, .verdict = TG_NOT_FINITE}, EIGENPAIRS}},
    {"ormtr", ormtr_and_back, 0, BLAS_TYPES,
     {{"A", N, N, IN | DEFINITE, .verdict = TG_NOT_FINITE}, {"C", K, N, IN_OUT, {1}, {1}},
      {"w", N, ONE, OUT | AS_REAL}}},
    {"sygst of A x = lambda B x", sygst, TG_AX_BX, BLAS_TYPES,
     {{"A", N, N, IN_OUT | DEFINITE, {2, 0, 1}, {0, -2, 1}, TG_NOT_FINITE},
      {"L", N, N, IN | DEFINITE, {1, 1, 0}, .verdict = TG_NOT_FINITE}}},
    {"sygst of A B x = lambda x", sygst, TG_ABX, BLAS_TYPES,
     {{"A", N, N, IN_OUT | DEFINITE, {1, 0}, {1, 2}, TG_NOT_FINITE},
      {"L", N, N, IN | DEFINITE, {0, 1}, .verdict = TG_NOT_FINITE}}},
    {"sygvd", sygvd, TG_AX_BX, BLAS_TYPES,
     {{"A", N, N, SPENT | DEFINITE, {2, 0, 1}, .verdict = TG_NOT_FINITE},
      {"B", N, N, IN_OUT | DEFINITE, {2, 2, 0}, {1, 1, 0}, TG_NOT_FINITE},
      {"w", N, ONE, OUT | AS_REAL, .result = {0, -2, 1}}}},
    {"sygvd with a factor", sygvd, TG_BAX, BLAS_TYPES,
     {{"A", N, N, SPENT | DEFINITE, {1, 0}, .verdict = TG_NOT_FINITE},
      {"L", N, N, IN | DEFINITE, {0, 1}, .verdict = TG_NOT_FINITE}, {"w", N, ONE, OUT | AS_REAL, .result = {1, 2}}}},
    {"gesvd", gesvd, 0, BLAS_TYPES,
     {{"A", M, N, SPENT | REGULAR, {1}, .verdict = TG_NOT_FINITE}, {"s", N, ONE, OUT | AS_REAL, .result = {1}},
      {"U", M, N, VECTORS}, {"VH", N, N, VECTORS}}},
    {"polar", polar, 0, BLAS_TYPES,
     {{"perturbation", ONE, ONE, NUMBER | AS_REAL | POSITIVE, {1}},
      {"A", N, N, IN | DOMINANT, {1}, .verdict = TG_NOT_FINITE}, {"U", N, N, OUT}, {"H", N, N, OUT, .result = {1}},
      {"report", ONE, ONE, OUT | AS_REAL, .result = {1}}}},
    {"newton_schulz", newton_schulz, 0, REAL_TYPES | NARROW_TYPES,
     {{"coefficient", ONE, ONE, NUMBER}, {"A", M, N, IN, {1}, .verdict = TG_NOT_FINITE}, {"X", M, N, OUT}}},

    {"a Cholesky factor", factor, TG_CHOLESKY, BLAS_TYPES, {FACTORED(DEFINITE, TG_NOT_POSITIVE_DEFINITE), SIGN}},
    {"an LU factor", factor, TG_LU, BLAS_TYPES, {FACTORED(REGULAR, TG_NOT_FINITE), SIGN}},
    {"a QR factor", factor, TG_QR, BLAS_TYPES, {FACTORED(REGULAR, TG_NOT_FINITE), SIGN}},
    {"an eigen factor", factor, TG_EIGEN, BLAS_TYPES, {FACTORED(DEFINITE, TG_NOT_FINITE), SIGN}},
    {"an SVD factor", factor, TG_SVD, BLAS_TYPES, {FACTORED(REGULAR, TG_NOT_FINITE)}},
    {"regularized solves", regularized, 0, BLAS_TYPES,
     {{"lambda", ONE, ONE, NUMBER | AS_REAL | POSITIVE, {1, 1}},
      {"A", M, N, IN | REGULAR, {1, 1}, .verdict = TG_NOT_FINITE}, {"B", M, K, IN, {1, 0}},
      {"Tikhonov's X", N, K, OUT, .result = {0, -1}}, {"truncated X", N, K, OUT, .result = {0, -1}}}},
    {"rank", rank, 0, BLAS_TYPES,
     {{"threshold", ONE, ONE, NUMBER | AS_REAL | POSITIVE, {1}},
      {"A", N, M, IN | REGULAR, {1}, .verdict = TG_NOT_FINITE}, {"rank", ONE, ONE, OUT | AS_REAL}}},

    {"sparse copy", copy, 0, BLAS_TYPES, MOVED(AS_SPARSE, N)},
    {"spmv", spmv, 0, BLAS_TYPES, PRODUCT(N, N, AS_SPARSE, N, ONE, 0, 0, N, ONE, 0)},
    {"spmm", spmm, 0, BLAS_TYPES, PRODUCT(N, N, AS_SPARSE, N, K, 0, 0, N, K, 0)},
    {"spsm", spsm, 0, BLAS_TYPES, SOLVED(AS_SPARSE, N, K)},
    {"sddmm", sddmm, 0, FLOATING_TYPES, PRODUCT(N, K, 0, K, N, 0, 0, N, N, AS_SPARSE)},
    {"softmax", softmax, 0, REAL_TYPES | NARROW_TYPES, {{"S", N, N, IN_OUT | AS_SPARSE}}},
};
/* clang-format on */

const int lawful_routine_count = COUNT(lawful_routines);
