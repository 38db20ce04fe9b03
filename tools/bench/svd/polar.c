/* U and H of a square, against QDWH in plain calls of cuSOLVER and cuBLAS. */
#include "tools/bench/svd/svd.h"

#include <float.h>
#include <math.h>

static const double CONDITION = 1e12, LARGEST_FOR_CHOLESKY = 100;
static const double one = 1, zero = 0;
static const cublasFillMode_t UPPER = CUBLAS_FILL_MODE_UPPER;

static extents size;
static int n;
static int64_t elements;
static double *A, *U, *H, *identity, *stack, *tau;
static solver_workspace workspace;

/* B = alpha A + beta B */
static void add(double alpha, const double *from, int from_ld, double beta, double *to, int to_ld)
{
    CHECK(cublasDgeam(blas, CUBLAS_OP_N, CUBLAS_OP_N, n, n, &alpha, from, from_ld, &beta, to, to_ld, to, to_ld));
}

static int workspace_length(void)
{
    return (int)(workspace.device_bytes / sizeof(double));
}

static void factor_by_qr(int rows, double *M, bool forms_q)
{
    CHECK(cusolverDnDgeqrf(solver, rows, n, M, rows, tau, workspace.device, workspace_length(), info));
    if (forms_q)
        CHECK(cusolverDnDorgqr(solver, rows, n, n, M, rows, tau, workspace.device, workspace_length(), info));
}

static void solve_from_right(cublasOperation_t op, const double *L, double *B)
{
    CHECK(
        cublasDtrsm(blas, CUBLAS_SIDE_RIGHT, CUBLAS_FILL_MODE_LOWER, op, CUBLAS_DIAG_NON_UNIT, n, n, &one, L, n, B, n));
}

/* 1 / |R^-1| in the Frobenius norm, of the scaled matrix in U. */
static double least_singular_value(void)
{
    gpu_peer.copy(stack, U, elements);
    factor_by_qr(n, stack, false);
    CHECK(cusolverDnXtrtri(solver, UPPER, CUBLAS_DIAG_NON_UNIT, n, CUDA_R_64F, stack, n, workspace.device,
                           workspace.device_bytes, workspace.host, workspace.host_bytes, info));
    CHECK(cudaMemsetAsync(H, 0, (size_t)elements * sizeof *H, NULL));
    CHECK(cublasDtrttp(blas, UPPER, n, stack, n, H));
    return 1 / gpu_peer.length(H, elements);
}

static void step_by_qr(double a, double b, double c)
{
    add(sqrt(c), U, n, 0, stack, 2 * n);
    add(1, identity, n, 0, stack + n, 2 * n);
    factor_by_qr(2 * n, stack, true);
    CHECK(cublasDgemm(blas, CUBLAS_OP_N, CUBLAS_OP_T, n, n, n, &(double){(a - b / c) / sqrt(c)}, stack, 2 * n,
                      stack + n, 2 * n, &(double){b / c}, U, n));
}

static void step_by_cholesky(double a, double b, double c)
{
    gpu_peer.copy(H, identity, elements);
    CHECK(cublasDsyrk(blas, CUBLAS_FILL_MODE_LOWER, CUBLAS_OP_T, n, n, &c, U, n, &one, H, n));
    CHECK(cusolverDnDpotrf(solver, CUBLAS_FILL_MODE_LOWER, n, H, n, workspace.device, workspace_length(), info));
    gpu_peer.copy(stack, U, elements);
    solve_from_right(CUBLAS_OP_T, H, stack);
    solve_from_right(CUBLAS_OP_N, H, stack);
    add(a - b / c, stack, n, b / c, U, n);
}

static void run_plain_qdwh(void)
{
    add(1 / gpu_peer.length(A, elements), A, n, 0, U, n);
    for (double l = least_singular_value(); 1 - l > 5 * DBL_EPSILON;) {
        const double d = cbrt(4 * (1 - l * l) / pow(l, 4));
        const double a = sqrt(1 + d) + sqrt(8 - 4 * d + 8 * (2 - l * l) / (l * l * sqrt(1 + d))) / 2;
        const double b = (a - 1) * (a - 1) / 4, c = a + b - 1;
        (c > LARGEST_FOR_CHOLESKY ? step_by_qr : step_by_cholesky)(a, b, c);
        l *= (a + b * l * l) / (1 + c * l * l);
    }
    CHECK(cublasDgemm(blas, CUBLAS_OP_T, CUBLAS_OP_N, n, n, n, &(double){0.5}, U, n, A, n, &zero, stack, n));
    CHECK(cublasDgeam(blas, CUBLAS_OP_N, CUBLAS_OP_T, n, n, &one, stack, n, &one, stack, n, H, n));
}

static void run_tegula(void)
{
    tg_matrix all[] = {wrapped_array(TG_DOUBLE, n, n, A), wrapped_array(TG_DOUBLE, n, n, U),
                       wrapped_array(TG_DOUBLE, n, n, H)};
    must(tg_polar(NULL, 0, all[0], all[1], all[2], TG_NONE));
    for (int i = 0; i < 3; i++)
        must(tg_free(&all[i]));
}

static void run(side_id side)
{
    (side == OURS ? run_tegula : run_plain_qdwh)();
}

static void take_workspace(void)
{
    int lengths[3] = {0};
    size_t device_bytes = 0, host_bytes = 0;
    CHECK(cusolverDnDgeqrf_bufferSize(solver, 2 * n, n, stack, 2 * n, &lengths[0]));
    CHECK(cusolverDnDorgqr_bufferSize(solver, 2 * n, n, n, stack, 2 * n, tau, &lengths[1]));
    CHECK(cusolverDnDpotrf_bufferSize(solver, CUBLAS_FILL_MODE_LOWER, n, H, n, &lengths[2]));
    CHECK(cusolverDnXtrtri_bufferSize(solver, UPPER, CUBLAS_DIAG_NON_UNIT, n, CUDA_R_64F, stack, n, &device_bytes,
                                      &host_bytes));
    workspace = workspace_of(
        device_bytes + sizeof(double) * ((size_t)lengths[0] + (size_t)lengths[1] + (size_t)lengths[2]), host_bytes);
}

/* Its singular values fall geometrically from 1, and its vectors are random. */
static void make_input(void)
{
    double *on_host = host_peer.allocate(n);
    for (int i = 0; i < n; i++)
        on_host[i] = pow(CONDITION, -(double)i / (n - 1));
    factor_by_qr(n, U, true);
    factor_by_qr(n, H, true);
    gpu_peer.copy(tau, on_host, n);
    CHECK(cublasDdgmm(blas, CUBLAS_SIDE_RIGHT, n, n, U, n, tau, 1, stack, n));
    CHECK(cublasDgemm(blas, CUBLAS_OP_N, CUBLAS_OP_T, n, n, n, &one, stack, n, H, n, &zero, A, n));
    CHECK(cudaMemset(identity, 0, (size_t)elements * sizeof *identity));
    gpu_peer.copy(tau, &one, 1);
    CHECK(cublasDcopy(blas, n, tau, 0, identity, n + 1));
    host_peer.release(on_host);
}

static const char *open_problem(extents wanted)
{
    size = wanted;
    n = size.n;
    elements = (int64_t)n * n;
    A = gpu_peer.allocate(6 * elements + n);
    U = A + elements;
    H = U + elements;
    identity = H + elements;
    stack = identity + elements;
    tau = stack + 2 * elements;
    randomize_about_zero(U, n, 2 * n);
    take_workspace();
    make_input();
    run_plain_qdwh();
    return "plain QDWH";
}

static void reset(side_id side)
{
    (void)side;
    CHECK(cudaMemset(U, 0, 2 * (size_t)elements * sizeof *U));
}

/* With H and with its transpose. */
static double error(side_id side)
{
    (void)side;
    return worse(worse(error_of_product(size, A, 1, U, NULL, H, false), error_of_product(size, A, 1, U, NULL, H, true)),
                 loss_of_orthogonality(n, n, U));
}

static bool is_right(const double errors[SIDES])
{
    return is_within_rounding(size, errors[OURS]);
}

static void close_problem(void)
{
    gpu_peer.release(A);
}

const svd_contest polar_contest = {"polar", sizeof(double), open_problem, reset, run, error, is_right, close_problem};
