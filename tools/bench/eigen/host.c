/* Eigenproblems through LAPACK, with as many threads as it chooses. */
#include "tools/bench/eigen/eigen.h"

#include <cblas.h>
#include <lapacke.h>

static const double one[2] = {1, 0}, zero[2] = {0, 0};

/* LAPACKE takes its own in each call, so its times include that allocation. */
static double prepare(eigenproblem p)
{
    return p.vectors > 0 ? 2.0 * p.n * p.n * sizeof(double) * parts_of(p.arithmetic) : 0;
}

static lapack_int solve_for_range(eigenproblem p)
{
    double *Z = host_peer.allocate((int64_t)p.n * p.vectors), *support = host_peer.allocate(p.n);
    const lapack_int failure = LAPACKE_dsyevr(LAPACK_COL_MAJOR, 'V', 'I', 'L', p.n, p.A, p.n, 0, 0, 1, p.values, 0,
                                              &(lapack_int){0}, p.w, Z, p.n, (void *)support);
    host_peer.release(Z);
    host_peer.release(support);
    return failure;
}

static void solve(eigenproblem p)
{
    const char wanted = p.vectors > 0 ? 'V' : 'N';
    if (p.B                          ? LAPACKE_dsygvd(LAPACK_COL_MAJOR, 1, wanted, 'L', p.n, p.A, p.n, p.B, p.n, p.w)
        : p.arithmetic == IN_COMPLEX ? LAPACKE_zheevd(LAPACK_COL_MAJOR, wanted, 'L', p.n, (void *)p.A, p.n, p.w)
        : p.values < p.n             ? solve_for_range(p)
                                     : LAPACKE_dsyevd(LAPACK_COL_MAJOR, wanted, 'L', p.n, p.A, p.n, p.w))
        give_up("LAPACK failed");
}

static void multiply(eigenproblem p, const double *M, const double *x, double *y)
{
    if (p.arithmetic == IN_COMPLEX)
        cblas_zhemv(CblasColMajor, CblasLower, p.n, one, M, p.n, x, 1, zero, y, 1);
    else
        cblas_dsymv(CblasColMajor, CblasLower, p.n, 1, M, p.n, x, 1, 0, y, 1);
}

const eigen_peer host_eigen = {prepare, solve, multiply};
