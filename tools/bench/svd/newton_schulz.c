/* Five of Muon's steps in bfloat16, against three products a step by cuBLASLt. The input has a norm of 1, so the peer
 * is spared the division that Tegula still does. Errors are relative to the same steps in double. */
#include "tools/bench/svd/svd.h"
#include "tools/bench/trial.h"

#include <cublasLt.h>
#include <stdlib.h>

enum { STEPS = 5, PRODUCTS = 3, WORKSPACE_BYTES = 32 << 20 };

static const double STEP[3] = {3.4445, -4.775, 2.0315};

typedef struct {
    cublasLtMatmulDesc_t operation;
    cublasLtMatrixLayout_t left, right, result;
    cublasLtMatmulAlgo_t algorithm;
} product;

static extents size;
static int64_t elements; /* of one matrix */
static double *expected, *found;
static uint16_t *given, *X, *other, *gram, *polynomial;
static cublasLtHandle_t lt;
static cublasLtMatrixLayout_t tall, square;
static product products[PRODUCTS];
static void *workspace;

static product prepared(cublasOperation_t op, cublasLtMatrixLayout_t left, cublasLtMatrixLayout_t right,
                        cublasLtMatrixLayout_t result)
{
    product p = {.left = left, .right = right, .result = result};
    cublasLtMatmulPreferenceOpaque_t preference;
    cublasLtMatmulHeuristicResult_t best;
    int count = 0;
    CHECK(cublasLtMatmulDescCreate(&p.operation, CUBLAS_COMPUTE_32F, CUDA_R_32F));
    CHECK(cublasLtMatmulDescSetAttribute(p.operation, CUBLASLT_MATMUL_DESC_TRANSA, &op, sizeof op));
    CHECK(cublasLtMatmulPreferenceInit(&preference));
    CHECK(cublasLtMatmulPreferenceSetAttribute(&preference, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES,
                                               &(uint64_t){WORKSPACE_BYTES}, sizeof(uint64_t)));
    CHECK(cublasLtMatmulAlgoGetHeuristic(lt, p.operation, left, right, result, result, &preference, 1, &best, &count));
    p.algorithm = best.algo;
    return p;
}

static void multiply(const product *p, double alpha, const void *A, const void *B, double beta, const void *C, void *D)
{
    CHECK(cublasLtMatmul(lt, p->operation, &(float){(float)alpha}, A, p->left, B, p->right, &(float){(float)beta}, C,
                         p->result, D, p->result, &p->algorithm, workspace, WORKSPACE_BYTES, NULL));
}

/* After an odd number of steps, the results are in `other`. */
static void run_three_products(void)
{
    for (int64_t i = 0; i < size.count; i++) {
        uint16_t *const turns[] = {X + i * elements, other + i * elements};
        for (int step = 0; step < STEPS; step++) {
            const uint16_t *from = turns[step % 2];
            multiply(&products[0], 1, from, from, 0, gram, gram);
            multiply(&products[1], STEP[2], gram, gram, STEP[1], gram, polynomial);
            multiply(&products[2], 1, from, polynomial, STEP[0], from, turns[1 - step % 2]);
        }
    }
}

static void run_tegula(void)
{
    double coefficients[3 * STEPS];
    tg_matrix *all = calloc((size_t)size.count, sizeof *all);
    if (!all)
        give_up("the host is out of memory");
    for (int i = 0; i < 3 * STEPS; i++)
        coefficients[i] = STEP[i % 3];
    for (int64_t i = 0; i < size.count; i++) {
        all[i] = wrapped_array(TG_BFLOAT16, size.m, size.n, X + i * elements);
        must(tg_newton_schulz(NULL, 0, STEPS, coefficients, all[i], all[i]));
    }
    for (int i = 0; i < size.count; i++)
        must(tg_free(&all[i]));
    free(all);
}

static void run(side_id side)
{
    (side == OURS ? run_tegula : run_three_products)();
}

static void normalize(double *A)
{
    CHECK(cublasDscal_64(blas, elements, &(double){1 / gpu_peer.length(A, elements)}, A, 1));
}

static void iterate_in_double(double *A, double *room)
{
    const int m = size.m, n = size.n;
    double *G = room + elements, *P = G + (int64_t)n * n;
    for (int step = 0; step < STEPS; step++) {
        CHECK(cublasDgemm(blas, CUBLAS_OP_T, CUBLAS_OP_N, n, n, m, &(double){1}, A, m, A, m, &(double){0}, G, n));
        gpu_peer.copy(P, G, (int64_t)n * n);
        CHECK(cublasDgemm(blas, CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &STEP[2], G, n, G, n, &STEP[1], P, n));
        gpu_peer.copy(room, A, elements);
        CHECK(cublasDgemm(blas, CUBLAS_OP_N, CUBLAS_OP_N, m, n, n, &(double){1}, room, m, P, n, &STEP[0], A, m));
    }
}

static void make_input(void)
{
    const int cols = size.n * size.count;
    randomize_about_zero(expected, size.m, cols);
    for (int64_t i = 0; i < size.count; i++)
        normalize(expected + i * elements);
    convert(size.m, cols, TG_DOUBLE, expected, TG_BFLOAT16, given);
    convert(size.m, cols, TG_BFLOAT16, given, TG_DOUBLE, expected);
    for (int64_t i = 0; i < size.count; i++)
        iterate_in_double(expected + i * elements, found);
}

static uint16_t *allocate_narrow(int64_t count)
{
    return (uint16_t *)gpu_peer.allocate(count / 4 + 1);
}

static void reset(side_id side)
{
    (void)side;
    CHECK(cudaMemcpy(X, given, (size_t)(elements * size.count) * sizeof *X, cudaMemcpyDeviceToDevice));
}

static const char *open_problem(extents wanted)
{
    size = wanted;
    elements = (int64_t)size.m * size.n;
    const int64_t in_all = elements * size.count, of_square = (int64_t)size.n * size.n;
    expected = gpu_peer.allocate(in_all);
    found = gpu_peer.allocate(in_all + 2 * of_square);
    given = allocate_narrow(in_all);
    X = allocate_narrow(in_all);
    other = allocate_narrow(in_all);
    gram = allocate_narrow(of_square);
    polynomial = allocate_narrow(of_square);
    make_input();
    workspace = workspace_of(WORKSPACE_BYTES, 0).device;
    CHECK(cublasLtCreate(&lt));
    CHECK(cublasLtMatrixLayoutCreate(&tall, CUDA_R_16BF, (uint64_t)size.m, (uint64_t)size.n, size.m));
    CHECK(cublasLtMatrixLayoutCreate(&square, CUDA_R_16BF, (uint64_t)size.n, (uint64_t)size.n, size.n));
    products[0] = prepared(CUBLAS_OP_T, tall, tall, square);
    products[1] = prepared(CUBLAS_OP_N, square, square, square);
    products[2] = prepared(CUBLAS_OP_N, tall, square, tall);
    reset(THEIRS);
    run(THEIRS);
    return "three GEMMs";
}

static double error(side_id side)
{
    convert(size.m, size.n * size.count, TG_BFLOAT16, side == OURS ? X : other, TG_DOUBLE, found);
    return gpu_peer.difference(found, expected, elements * size.count);
}

static bool is_right(const double errors[SIDES])
{
    return errors[OURS] <= errors[THEIRS];
}

static void close_problem(void)
{
    void *const arrays[] = {expected, found, given, X, other, gram, polynomial};
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++)
        gpu_peer.release(arrays[i]);
    for (int i = 0; i < PRODUCTS; i++)
        cublasLtMatmulDescDestroy(products[i].operation);
    cublasLtMatrixLayoutDestroy(tall);
    cublasLtMatrixLayoutDestroy(square);
    cublasLtDestroy(lt);
}

const svd_contest newton_schulz_contest = {"newton-schulz", sizeof(uint16_t), open_problem, reset, run,
                                           error,           is_right,         close_problem};
