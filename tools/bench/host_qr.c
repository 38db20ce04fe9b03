/* QR through LAPACK, with as many threads as it chooses. */
#include "tools/bench/bench.h"
#include "tools/bench/loops.h"

#include <lapacke.h>
#include <string.h>

/* A length of -1 asks for the best one. */
static lapack_int run(raw_call call, double *work, lapack_int length)
{
    const int m = call.m, n = call.n;
    double *C = call.C;
    switch (call.routine) {
    case GEQRF:
        return LAPACKE_dgeqrf_work(LAPACK_COL_MAJOR, m, n, C, m, call.tau, work, length);
    case ORMQR:
        return LAPACKE_dormqr_work(LAPACK_COL_MAJOR, 'L', 'T', m, n, n, call.A, m, call.tau, C, m, work, length);
    case ORGQR:
        return LAPACKE_dorgqr_work(LAPACK_COL_MAJOR, m, n, n, C, m, call.tau, work, length);
    default:
        return LAPACKE_dgels_work(LAPACK_COL_MAJOR, 'N', m, n, 1, C, m, C + (int64_t)m * n, m, work, length);
    }
}

/* The workspace grows in a warm-up run. */
static void start(raw_call call)
{
    static double *work, room;
    double length = 0;
    run(call, &length, -1);
    if (length > room) {
        host_peer.release(work);
        work = host_peer.allocate((int64_t)length);
        room = length;
    }
    if (run(call, work, (lapack_int)length))
        give_up("LAPACK failed");
}

static void reflect(raw_call factored, int64_t j, double *x)
{
    const double *v = factored.C + j * factored.m;
    const double weight = -factored.tau[j] * (x[j] + dot(v, x, j + 1, factored.m));
    x[j] += weight;
    add_multiple(weight, v, j + 1, factored.m, x);
}

static void multiply_by_q(raw_call factored, bool transposes, int cols, double *X)
{
    const int reflectors = smaller(factored.m, factored.n);
    for (int step = 0; step < reflectors; step++)
        for (int64_t col = 0; col < cols; col++)
            reflect(factored, transposes ? step : reflectors - 1 - step, X + col * factored.m);
}

static void multiply_by_r(raw_call factored, const double *x, double *y)
{
    const int m = factored.m;
    memset(y, 0, (size_t)smaller(m, factored.n) * sizeof *y);
    for (int j = 0; j < factored.n; j++)
        add_multiple(x[j], factored.C + (int64_t)j * m, 0, smaller(j + 1, m), y);
}

const qr_peer host_qr = {start, multiply_by_q, multiply_by_r};
