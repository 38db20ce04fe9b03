#include "tools/bench/svd/svd.h"

#include <float.h>

/* Uniform on (-1/2, 1/2), and followed by room for three more columns of `longest`. */
static double *new_probe(int n, int longest)
{
    double *x = gpu_peer.allocate(4 * (int64_t)longest);
    randomize_about_zero(x, n, 1);
    return x;
}

void randomize_about_zero(double *A, int m, int n)
{
    double *half = gpu_peer.allocate(1);
    gpu_peer.randomize(A, m, n, false);
    gpu_peer.copy(half, &(double){0.5}, 1);
    CHECK(cublasDaxpy_64(blas, (int64_t)m * n, &(double){-1}, half, 0, A, 1));
    gpu_peer.release(half);
}

double error_of_product(extents size, const double *A, double norm, const double *L, const double *d, const double *R,
                        bool transposes_r)
{
    double *x = new_probe(size.n, size.m), *inner = x + size.m, *found = inner + size.m, *expected = found + size.m;
    gpu_peer.multiply(IN_DOUBLE, false, size.m, size.n, A, x, expected);
    gpu_peer.multiply(IN_DOUBLE, transposes_r, size.n, size.n, R, x, inner);
    if (d)
        CHECK(cublasDdgmm(blas, CUBLAS_SIDE_LEFT, size.n, 1, inner, size.n, d, 1, inner, size.n));
    gpu_peer.multiply(IN_DOUBLE, false, size.m, size.n, L, inner, found);
    const double scale = gpu_peer.length(expected, size.m) / (norm * gpu_peer.length(x, size.n));
    const double error = scale * gpu_peer.difference(found, expected, size.m);
    gpu_peer.release(x);
    return error;
}

double loss_of_orthogonality(int m, int n, const double *Q)
{
    double *x = new_probe(n, m), *image = x + m, *back = image + m;
    gpu_peer.multiply(IN_DOUBLE, false, m, n, Q, x, image);
    gpu_peer.multiply(IN_DOUBLE, true, m, n, Q, image, back);
    const double loss = gpu_peer.difference(back, x, n);
    gpu_peer.release(x);
    return loss;
}

bool is_within_rounding(extents size, double error)
{
    return error <= 30 * size.n * DBL_EPSILON;
}
