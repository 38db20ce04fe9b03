/* The residuals of factorizations on a grid. Every rank has the whole of each vector. */
#include "tools/bench/grid_arrays.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

void pdormqr_(const char *side, const char *op, const int *m, const int *n, const int *k, const double *A,
              const int *a_row, const int *a_col, const int *a_descriptor, const double *tau, double *C,
              const int *c_row, const int *c_col, const int *c_descriptor, double *work, const int *work_length,
              int *info, size_t side_length, size_t op_length);

typedef enum { WHOLE, UPPER, UNIT_LOWER } part;

/* x = M x on every rank, for a part of the matrix whose array is `data`. */
static void multiply(const arrays *a, const double *data, part which, double *x)
{
    const int n = a->what.n;
    double *y = host_peer.allocate(n);
    for (int i = 0; i < n; i++)
        y[i] = which == UNIT_LOWER && a->place->rank == 0 ? x[i] : 0;
    for (int64_t first = 0; first < a->rows; first += a->what.block) {
        const int64_t shift = global_row(a, first) - first;
        for (int64_t j = 0; j < a->cols; j++) {
            const int64_t col = global_col(a, j);
            for (int64_t i = first; i < a->rows && i < first + a->what.block; i++)
                if (which == WHOLE || (which == UPPER) == (i + shift <= col))
                    y[i + shift] += data[j * a->rows + i] * x[col];
        }
    }
    MPI_Allreduce(y, x, n, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    free(y);
}

static int64_t *all_pivots(const arrays *a, bool are_scalapacks)
{
    const int n = a->what.n;
    int64_t *pivots = (void *)host_peer.allocate(n);
    for (int i = 0; i < n; i++)
        pivots[i] = are_scalapacks ? 0 : a->pivots[i];
    if (are_scalapacks) {
        for (int64_t i = 0; i < a->rows; i++)
            pivots[global_row(a, i)] = a->pivots[i];
        MPI_Allreduce(MPI_IN_PLACE, pivots, n, MPI_INT64_T, MPI_MAX, MPI_COMM_WORLD);
    }
    return pivots;
}

/* |P b - L y|. Destroys both. */
static double lu_distance(const arrays *a, const double *factors, double *b, double *y)
{
    int64_t *pivots = all_pivots(a, factors == a->theirs);
    multiply(a, factors, UNIT_LOWER, y);
    const double distance = distance_after_swaps(a->what.n, pivots, b, y);
    free(pivots);
    return distance;
}

/* x = Q x or Q^T x, by ScaLAPACK, which has x on the first column of the grid. */
static void multiply_by_q(const arrays *a, const double *factors, const char *op, double *x)
{
    const int n = a->what.n, one = 1;
    int descriptor[DESCRIPTOR_LENGTH], info = 0;
    memcpy(descriptor, a->descriptor, sizeof descriptor);
    descriptor[DESCRIPTOR_COLS] = 1;
    double *tau = host_peer.allocate(a->cols + 1), *own = host_peer.allocate(a->rows + 1);
    for (int64_t j = 0; j < a->cols; j++)
        tau[j] = a->tau[factors == a->theirs ? j : global_col(a, j)];
    for (int64_t i = 0; i < a->rows; i++)
        own[i] = x[global_row(a, i)];
    pdormqr_("L", op, &n, &one, &n, factors, &one, &one, a->descriptor, tau, own, &one, &one, descriptor, a->work,
             &a->work_length, &info, 1, 1);
    if (info)
        give_up("ScaLAPACK failed");
    memset(x, 0, (size_t)n * sizeof *x);
    for (int64_t i = 0; i < a->rows && a->place->col == 0; i++)
        x[global_row(a, i)] = own[i];
    MPI_Allreduce(MPI_IN_PLACE, x, n, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    free(tau);
    free(own);
}

/* |b - Q y|. Destroys y. */
static double qr_distance(const arrays *a, const double *factors, const double *b, double *y)
{
    multiply_by_q(a, factors, "N", y);
    return host_peer.difference(y, b, a->what.n) * host_peer.length(b, a->what.n);
}

double *random_vector(int n)
{
    double *x = host_peer.allocate(n);
    for (int i = 0; i < n; i++)
        x[i] = uniform_at(i, 0, 3);
    return x;
}

/* |Q^T Q w - w| / |w|. */
static double loss_of_orthogonality(const arrays *a, const double *factors)
{
    double *w = random_vector(a->what.n), *y = random_vector(a->what.n);
    multiply_by_q(a, factors, "N", y);
    multiply_by_q(a, factors, "T", y);
    const double loss = host_peer.difference(y, w, a->what.n);
    free(w);
    free(y);
    return loss;
}

/* |P A x - L U x| or |A x - Q R x|, over |A| |x|. */
double grid_residual(const arrays *a, const double *factors)
{
    const int n = a->what.n;
    double *b = random_vector(n), *y = random_vector(n);
    const double length_of_A = sqrt(combined(pow(host_peer.length(a->A, a->rows * a->cols), 2), MPI_SUM));
    const double scale = length_of_A * host_peer.length(b, n);
    multiply(a, a->A, WHOLE, b);
    multiply(a, factors, UPPER, y);
    const double distance = is_lu(a->what.routine) ? lu_distance(a, factors, b, y) : qr_distance(a, factors, b, y);
    free(b);
    free(y);
    return worse(distance / scale, is_lu(a->what.routine) ? 0 : loss_of_orthogonality(a, factors));
}
