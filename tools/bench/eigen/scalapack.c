/* ScaLAPACK's side of an eigenproblem on a grid, and the check of both sides. */
#include "tools/bench/grid_arrays.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

void pdsyevd_(const char *job, const char *triangle, const int *n, double *A, const int *a_row, const int *a_col,
              const int *a_descriptor, double *w, double *Z, const int *z_row, const int *z_col,
              const int *z_descriptor, double *work, const int *work_length, int *integers, const int *integer_count,
              int *info, size_t job_length, size_t triangle_length);

/* The vectors go to `ours`, which is not in use meanwhile, so that both sides' are checked there. */
void run_pdsyevd(const arrays *a, double *C)
{
    const int *n = &a->what.n, first = 1, integer_count = 7 * *n + 8 * a->place->cols + 2;
    double *integers = host_peer.allocate(integer_count);
    int info = 0;
    pdsyevd_("V", "L", n, C, &first, &first, a->descriptor, a->tau, a->ours, &first, &first, a->descriptor, a->work,
             &a->work_length, (int *)integers, &integer_count, &info, 1, 1);
    free(integers);
    if (info)
        give_up("ScaLAPACK failed");
}

/* More than its manual asks for, to leave room for its last product. */
int pdsyevd_work_length(const arrays *a)
{
    const int64_t n = a->what.n, block = a->what.block;
    return (int)(2 * (a->rows + 2 * block) * (a->cols + 2 * block) + 16 * n + 4 * block * (n + block));
}

/* y = M x, or M^T x, on every rank. A symmetric M is given by its lower triangle. */
static double *multiplied(const arrays *a, const double *M, bool transposes, bool is_symmetric, const double *x)
{
    const int n = a->what.n;
    double *y = memset(host_peer.allocate(n), 0, (size_t)n * sizeof *y);
    for (int64_t first = 0; first < a->rows; first += a->what.block) {
        const int64_t shift = global_row(a, first) - first;
        for (int64_t j = 0; j < a->cols; j++) {
            const int64_t col = global_col(a, j);
            for (int64_t i = first, row = i + shift; i < a->rows && i < first + a->what.block; i++, row++) {
                if (is_symmetric ? row >= col : !transposes)
                    y[row] += M[j * a->rows + i] * x[col];
                if (is_symmetric ? row > col : transposes)
                    y[col] += M[j * a->rows + i] * x[row];
            }
        }
    }
    MPI_Allreduce(MPI_IN_PLACE, y, n, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    return y;
}

/* For y = Z x: |A y - Z diag(w) x| / (|w| |y|), and |Z^T y - x| / |x|. */
double grid_eigen_error(const arrays *a)
{
    const int n = a->what.n;
    const double *w = a->tau;
    double *x = random_vector(n), *y = multiplied(a, a->ours, false, false, x);
    double *back = multiplied(a, a->ours, true, false, y), *left = multiplied(a, a->A, false, true, y);
    const double loss = host_peer.difference(back, x, n);
    for (int i = 0; i < n; i++)
        x[i] *= w[i];
    double *right = multiplied(a, a->ours, false, false, x);
    const double scale = host_peer.length(right, n) / (fmax(fabs(w[0]), fabs(w[n - 1])) * host_peer.length(y, n));
    const double error = worse(loss, scale * host_peer.difference(left, right, n));
    free(x);
    free(y);
    free(back);
    free(left);
    free(right);
    return error;
}
