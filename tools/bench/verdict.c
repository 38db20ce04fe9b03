/* Whether a timed result is right. Two LU factorizations may pick different pivots and both be right, as two QR
 * factorizations may differ in their signs, and a random matrix is not well conditioned. So LU, QR and their solutions
 * are judged by residuals, and all else by the peer's result. */
#include "tools/bench/bench.h"

#include <float.h>
#include <math.h>
#include <string.h>

/* Those other inputs are well conditioned, so both sides must agree to nearly every digit. */
static const double LARGEST_DIFFERENCE = 1e-12, LARGEST_DIFFERENCE_IN_FLOAT = 1e-5;

enum { LAPACKS_RESIDUAL_LIMIT = 30 };

bool is_judged_by_residual(routine_id id)
{
    return is_lu(id) || id == GEQRF || id == GELS || id == LU_SOLVE || is_eigenproblem(id);
}

bool is_wrong(outcome result, contest what)
{
    const bool in_float = what.arithmetic == IN_FLOAT;
    if (!is_judged_by_residual(what.routine))
        return !(result.difference <= (in_float ? LARGEST_DIFFERENCE_IN_FLOAT : LARGEST_DIFFERENCE));
    /* In float, a limit that grew as the order does would pass wrong pivots. */
    const double order = fmax(what.m, what.n);
    const double rounding = in_float ? (double)FLT_EPSILON / 2 * sqrt(order) : DBL_EPSILON / 2 * order;
    return !(result.difference <= rounding * LAPACKS_RESIDUAL_LIMIT);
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

/* One for each double of a column. */
static int64_t *fetched_pivots(const peer *by, raw_call done)
{
    const int parts = parts_of(done.arithmetic);
    void *given = fetched(by, done.pivots, done.n);
    int64_t *widened = (void *)host_peer.allocate((int64_t)parts * done.n);
    for (int i = 0; i < parts * done.n; i++) {
        const int64_t pivot = done.is_wide ? ((const int64_t *)given)[i / parts] : ((const int32_t *)given)[i / parts];
        widened[i] = pivot < 1 || pivot > done.n ? 0 : (pivot - 1) * parts + i % parts + 1;
    }
    host_peer.release(given);
    return widened;
}

/* getrf is tried on a column of its input, which is random. getrs has its factors in A, and solved for A's columns. */
double lu_residual(const peer *by, raw_call done, double length_of_A)
{
    const int n = done.n, length = parts_of(done.arithmetic) * n;
    const bool is_solve = done.routine == GETRS;
    int64_t *pivots = fetched_pivots(by, done);
    double *product = by->allocate(length), largest = 0;
    for (int64_t j = 0; j < (is_solve ? SOLVED_COLUMNS : 1); j++) {
        const double *x = is_solve ? done.C + j * n : done.A;
        if (!is_solve)
            by->multiply(done.arithmetic, false, n, n, done.A, x, product);
        double *b = fetched(by, is_solve ? done.A + j * n : product, length);
        by->copy(product, x, length);
        by->multiply_by_factors(done.arithmetic, n, is_solve ? done.A : done.C, product);
        double *y = fetched(by, product, length);
        largest = worse(largest, distance_after_swaps(length, pivots, b, y) / (length_of_A * by->length(x, length)));
        host_peer.release(b);
        host_peer.release(y);
    }
    by->release(product);
    host_peer.release((void *)pivots);
    return largest;
}

static void set_to_zero(const peer *by, double *data, int count)
{
    double *zeros = host_peer.allocate(count);
    memset(zeros, 0, (size_t)count * sizeof *zeros);
    by->copy(data, zeros, count);
    host_peer.release(zeros);
}

/* The worse of |A x - Q R x| / (|A| |x|) and |Q^H Q w - w| / |w|. x and w are from the input, which is random. */
static double qr_residual(const peer *by, raw_call done, double length_of_A)
{
    const int m = parts_of(done.arithmetic) * done.m, n = parts_of(done.arithmetic) * done.n;
    const double *x = done.A, *w = done.A + (int64_t)m * done.n;
    double *Ax = by->allocate(3 * (int64_t)m), *QRx = Ax + m, *Qw = QRx + m;
    by->multiply(done.arithmetic, false, done.m, done.n, done.A, x, Ax);
    set_to_zero(by, QRx, m);
    by->qr->multiply_by_r(done, x, QRx);
    by->copy(Qw, w, m);
    by->qr->multiply_by_q(done, false, 2, QRx);
    by->qr->multiply_by_q(done, true, 1, Qw);
    const double scale = by->length(Ax, m) / (length_of_A * by->length(x, n));
    const double largest = worse(scale * by->difference(QRx, Ax, m), by->difference(Qw, w, m));
    by->release(Ax);
    return largest;
}

/* |r| / (|A| |x| + |b|) for r = A x - b. For a tall A, only the part A^T r / |A| of r can vanish. */
static double solution_residual(const peer *by, raw_call done, const double *x, double length_of_A)
{
    const int m = done.m, n = done.n;
    const double *b = done.A + (int64_t)m * n, length_of_b = by->length(b, m);
    double *r = by->allocate((int64_t)m + n);
    by->multiply(IN_DOUBLE, false, m, n, done.A, x, r);
    double length = by->difference(r, b, m) * length_of_b;
    if (m > n) {
        by->multiply(IN_DOUBLE, true, m, n, done.A, r, r + m);
        length = by->length(r + m, n) / length_of_A;
    }
    by->release(r);
    return length / (length_of_A * by->length(x, n) + length_of_b);
}

double residual(const peer *by, raw_call done, double length_of_A)
{
    if (is_lu(done.routine))
        return lu_residual(by, done, length_of_A);
    if (done.routine == GEQRF)
        return qr_residual(by, done, length_of_A);
    return solution_residual(by, done, done.C + (done.routine == GELS ? (int64_t)done.m * done.n : 0), length_of_A);
}
