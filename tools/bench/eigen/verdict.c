#include "tools/bench/eigen/eigen.h"

#include <math.h>

static void multiply_by_b(const peer *by, eigenproblem given, const double *x, double *y)
{
    if (given.B)
        by->eigen->multiply(given, given.B, x, y);
    else
        by->copy(y, x, (int64_t)given.n * parts_of(given.arithmetic));
}

/* y = Z x or Z^H x. */
static void combine(const peer *by, eigenproblem solved, bool adjoint, const double *x, double *y)
{
    by->multiply(solved.arithmetic, adjoint, solved.n, solved.vectors, solved.A, x, y);
}

/* For y = Z x: |A y - B Z diag(w) x| / (|w| |B y|), and |Z^H B y - x| / |x|. */
static double error_of_vectors(const peer *by, eigenproblem given, eigenproblem solved, const double *w, double largest)
{
    const int parts = parts_of(given.arithmetic), rows = parts * given.n, count = parts * solved.vectors;
    double *on_host = host_peer.allocate(count), *x = by->allocate(5 * (int64_t)rows);
    double *y = x + rows, *By = y + rows, *left = By + rows, *right = left + rows;
    host_peer.randomize(on_host, count, 1, false);
    by->copy(x, on_host, count);
    combine(by, solved, false, x, y);
    multiply_by_b(by, given, y, By);
    combine(by, solved, true, By, left);
    const double loss = by->difference(left, x, count);

    by->eigen->multiply(given, given.A, y, left);
    for (int i = 0; i < count; i++)
        on_host[i] *= w[i / parts];
    by->copy(x, on_host, count);
    combine(by, solved, false, x, y);
    multiply_by_b(by, given, y, right);
    const double scale = by->length(right, rows) / (largest * by->length(By, rows));
    const double relative_residual = scale * by->difference(left, right, rows);
    host_peer.release(on_host);
    by->release(x);
    return worse(loss, relative_residual);
}

double eigen_error(const peer *by, eigenproblem given, eigenproblem solved, const double *values_of_peer)
{
    const int count = solved.values;
    double *ours = host_peer.allocate(2 * (int64_t)count), *theirs = ours + count, error = 0;
    by->copy(ours, solved.w, count);
    by->copy(theirs, values_of_peer, count);
    const double largest = fmax(fabs(theirs[0]), fabs(theirs[count - 1]));
    for (int i = 0; i < count; i++)
        error = worse(error, fabs(ours[i] - theirs[i]) / largest);
    if (solved.vectors > 0)
        error = worse(error, error_of_vectors(by, given, solved, ours, largest));
    host_peer.release(ours);
    return error;
}
