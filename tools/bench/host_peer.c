/* BLAS and LAPACK, with as many threads as they choose. */
#include "tools/bench/bench.h"
#include "tools/bench/loops.h"

#include <cblas.h>
#include <lapacke.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const double COMPLEX_ONE[2] = {1, 0}, COMPLEX_ZERO[2] = {0, 0};

static const char *name(routine_id id)
{
    return id >= GEMM && id <= COPY ? "BLAS" : "LAPACK";
}

static double *allocate(int64_t count)
{
    double *data = malloc((size_t)count * sizeof *data);
    if (!data)
        give_up("the host is out of memory");
    return data;
}

static void release(double *data)
{
    free(data);
}

static void randomize(double *A, int m, int n, bool has_large_diagonal)
{
    static lapack_int seed[4] = {1, 2, 3, 5};
    for (int64_t j = 0; j < n; j++) {
        LAPACKE_dlarnv_work(1, seed, m, A + j * m);
        if (has_large_diagonal)
            A[j * m + j] = n;
    }
}

static void copy(double *to, const double *from, int64_t count)
{
    memcpy(to, from, (size_t)count * sizeof *to);
}

static void start(raw_call call)
{
    const int n = call.n;
    double *A = call.A, *C = call.C;
    if (call.routine == COPY_POTRF)
        copy(C, A, (int64_t)n * n);
    switch (call.routine) {
    case COPY_POTRF:
    case POTRF:
        LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'L', n, C, n);
        break;
    case POTRS:
        LAPACKE_dpotrs_work(LAPACK_COL_MAJOR, 'L', n, call.solved_columns, A, n, C, n);
        break;
    case GETRF:
        LAPACKE_dgetrf_work(LAPACK_COL_MAJOR, n, n, C, n, call.pivots);
        break;
    case GETRS:
        LAPACKE_dgetrs_work(LAPACK_COL_MAJOR, 'N', n, call.solved_columns, A, n, call.pivots, C, n);
        break;
    case GEMM:
        if (call.arithmetic == IN_COMPLEX)
            cblas_zgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, n, n, n, COMPLEX_ONE, A, n, A, n, COMPLEX_ONE, C, n);
        else
            cblas_dgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, n, n, n, 1, A, n, A, n, 1, C, n);
        break;
    case HEMM:
        cblas_dsymm(CblasColMajor, CblasLeft, CblasLower, n, n, 1, A, n, A, n, 1, C, n);
        break;
    case HERK:
        cblas_dsyrk(CblasColMajor, CblasLower, CblasNoTrans, n, n, 1, A, n, 1, C, n);
        break;
    case HER2K:
        cblas_dsyr2k(CblasColMajor, CblasLower, CblasNoTrans, n, n, 1, A, n, A, n, 1, C, n);
        break;
    case TRMM:
        cblas_dtrmm(CblasColMajor, CblasLeft, CblasLower, CblasNoTrans, CblasNonUnit, n, n, 1, A, n, C, n);
        break;
    case TRSM:
        cblas_dtrsm(CblasColMajor, CblasLeft, CblasLower, CblasNoTrans, CblasNonUnit, n, n, 1, A, n, C, n);
        break;
    case ADD:
        for (int64_t j = 0; j < n; j++)
            cblas_daxpy(n, 1, A + j * n, 1, C + j * n, 1);
        break;
    case COPY:
        for (int64_t j = 0; j < n; j++)
            cblas_dcopy(n, A + j, n, C + j * n, 1);
        break;
    case LASET:
        LAPACKE_dlaset_work(LAPACK_COL_MAJOR, 'A', n, n, 0, 1, C, n);
        break;
    default:
        *C = LAPACKE_dlange_work(LAPACK_COL_MAJOR, 'F', n, n, A, n, NULL);
    }
}

static void product(routine_id id, int m, int n, int k, const double *A, const double *B, double *C)
{
    if (id == HERK)
        cblas_dsyrk(CblasColMajor, CblasLower, CblasTrans, n, k, 1, A, k, 0, C, n);
    else
        cblas_dgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, m, n, k, 1, A, m, B, k, 0, C, m);
}

static void finish(void)
{
}

static double length_of(const double *data, int64_t count)
{
    double sum = 0;
    for (int64_t i = 0; i < count; i++)
        sum += data[i] * data[i];
    return sqrt(sum);
}

static double difference(double *ours, const double *theirs, int64_t count)
{
    for (int64_t i = 0; i < count; i++)
        ours[i] -= theirs[i];
    return length_of(ours, count) / length_of(theirs, count);
}

static void multiply(arithmetic in, bool transposes, int m, int n, const double *A, const double *x, double *y)
{
    if (in == IN_COMPLEX) {
        cblas_zgemv(CblasColMajor, transposes ? CblasConjTrans : CblasNoTrans, m, n, COMPLEX_ONE, A, m, x, 1,
                    COMPLEX_ZERO, y, 1);
        return;
    }
    memset(y, 0, (size_t)(transposes ? n : m) * sizeof *y);
    for (int64_t j = 0; j < n; j++)
        if (transposes)
            y[j] = dot(A + j * m, x, 0, m);
        else
            add_multiple(x[j], A + j * m, 0, m, y);
}

static void multiply_by_factors(arithmetic in, int n, const double *factors, double *x)
{
    if (in != IN_DOUBLE)
        give_up("on the host, LU is timed in double only");
    for (int64_t j = 0; j < n; j++) {
        add_multiple(x[j], factors + j * n, 0, j, x);
        x[j] *= factors[j * n + j];
    }
    for (int64_t j = n - 1; j >= 0; j--)
        add_multiple(x[j], factors + j * n, j + 1, n, x);
}

static double resident_bytes(void)
{
    char text[64] = "", *resident = text;
    FILE *file = fopen("/proc/self/statm", "re");
    if (!file || !fgets(text, sizeof text, file))
        give_up("cannot read /proc/self/statm");
    fclose(file);
    strtod(text, &resident);
    return strtod(resident, NULL) * getpagesize();
}

const peer host_peer = {
    .name = name,
    .allocate = allocate,
    .release = release,
    .randomize = randomize,
    .copy = copy,
    .start = start,
    .product = product,
    .finish = finish,
    .length = length_of,
    .difference = difference,
    .multiply = multiply,
    .multiply_by_factors = multiply_by_factors,
    .bytes_in_use = resident_bytes,
    .qr = &host_qr,
    .eigen = &host_eigen,
};
