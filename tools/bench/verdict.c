/* Whether a timed result is right. Two LU factorizations may pick different pivots and both be right, and a random
 * matrix is not well conditioned. So LU is judged by its residual, and all else by the peer's result. */
#include "tools/bench/bench.h"

#include <float.h>
#include <math.h>

/* Those other inputs are well conditioned, so both sides must agree to nearly every digit. */
static const double LARGEST_DIFFERENCE = 1e-12;

enum { LAPACKS_RESIDUAL_LIMIT = 30 };

bool is_wrong(outcome result, routine_id id, int n)
{
    return !(result.difference <= (is_lu(id) ? DBL_EPSILON / 2 * n * LAPACKS_RESIDUAL_LIMIT : LARGEST_DIFFERENCE));
}

double worse(double a, double b)
{
    return isnan(a) || a > b ? a : b;
}

double distance_after_swaps(int n, const int64_t *pivots, double *b, const double *y)
{
    for (int i = 0; i < n; i++) {
        if (pivots[i] <= i || pivots[i] > n)
            return HUGE_VAL;
        const double pivot = b[pivots[i] - 1];
        b[pivots[i] - 1] = b[i];
        b[i] = pivot - y[i];
    }
    return host_peer.length(b, n);
}

static double *fetched(const peer *by, const void *data, int n)
{
    double *copy = host_peer.allocate(n);
    by->copy(copy, data, n);
    return copy;
}

static int64_t *fetched_pivots(const peer *by, raw_call done)
{
    void *given = fetched(by, done.pivots, done.n);
    if (done.is_wide)
        return given;
    int64_t *widened = (void *)host_peer.allocate(done.n);
    for (int i = 0; i < done.n; i++)
        widened[i] = ((const int32_t *)given)[i];
    host_peer.release(given);
    return widened;
}

/* getrf is tried on a column of its input, which is random. getrs has its factors in A, and solved for A's columns. */
double lu_residual(const peer *by, raw_call done, double length_of_A)
{
    const int n = done.n;
    const bool is_solve = done.routine == GETRS;
    int64_t *pivots = fetched_pivots(by, done);
    double *product = by->allocate(n), largest = 0;
    for (int64_t j = 0; j < (is_solve ? SOLVED_COLUMNS : 1); j++) {
        const double *x = is_solve ? done.C + j * n : done.A;
        if (!is_solve)
            by->multiply(n, done.A, x, product);
        double *b = fetched(by, is_solve ? done.A + j * n : product, n);
        by->copy(product, x, n);
        by->multiply_by_factors(n, is_solve ? done.A : done.C, product);
        double *y = fetched(by, product, n);
        largest = worse(largest, distance_after_swaps(n, pivots, b, y) / (length_of_A * by->length(x, n)));
        host_peer.release(b);
        host_peer.release(y);
    }
    by->release(product);
    host_peer.release((void *)pivots);
    return largest;
}
