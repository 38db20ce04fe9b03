/* BLAS and LAPACK, with as many threads as they choose. */
#include "tools/bench/bench.h"

#include <cblas.h>
#include <lapacke.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char *name(routine_id id)
{
    return id == GEMM || id == HERK || id == TRSM || id == COPY ? "BLAS" : "LAPACK";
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

static void randomize(double *A, int n)
{
    static lapack_int seed[4] = {1, 2, 3, 5};
    for (int64_t j = 0; j < n; j++) {
        LAPACKE_dlarnv_work(1, seed, n, A + j * n);
        A[j * n + j] = n;
    }
}

static void copy(double *to, const double *from, int64_t count)
{
    memcpy(to, from, (size_t)count * sizeof *to);
}

static void start(routine_id id, int n, const double *A, double *C)
{
    switch (id) {
    case POTRF:
        LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'L', n, C, n);
        break;
    case POTRS:
        LAPACKE_dpotrs_work(LAPACK_COL_MAJOR, 'L', n, POTRS_COLUMNS, A, n, C, n);
        break;
    case GEMM:
        cblas_dgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, n, n, n, 1, A, n, A, n, 1, C, n);
        break;
    case HERK:
        cblas_dsyrk(CblasColMajor, CblasLower, CblasNoTrans, n, n, 1, A, n, 1, C, n);
        break;
    case TRSM:
        cblas_dtrsm(CblasColMajor, CblasLeft, CblasLower, CblasNoTrans, CblasNonUnit, n, n, 1, A, n, C, n);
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

static void finish(void)
{
}

static double difference(double *ours, const double *theirs, int64_t count)
{
    double apart = 0, size = 0;
    for (int64_t i = 0; i < count; i++) {
        ours[i] -= theirs[i];
        apart += ours[i] * ours[i];
        size += theirs[i] * theirs[i];
    }
    return sqrt(apart / size);
}

const peer host_peer = {name, allocate, release, randomize, copy, start, finish, difference};
