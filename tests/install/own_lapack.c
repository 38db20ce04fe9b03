/* A user's own LAPACK, which says when it is called. It solves by Gauss-Jordan elimination, and keeps no factors. */
#include <math.h>
#include <stdio.h>

static void swap_rows(double *a, int ld, int cols, int i, int k)
{
    for (int j = 0; j < cols; j++) {
        const double kept = a[i + j * ld];
        a[i + j * ld] = a[k + j * ld];
        a[k + j * ld] = kept;
    }
}

static void subtract_row(double *a, int ld, int cols, int i, double factor, int k)
{
    for (int j = 0; j < cols; j++)
        a[i + j * ld] -= factor * a[k + j * ld];
}

void dgesv_(const int *n, const int *nrhs, double *a, const int *lda, int *pivots, double *b, const int *ldb, int *info)
{
    puts("own LAPACK");
    for (int k = 0; k < *n; k++) {
        int largest = k;
        for (int i = k; i < *n; i++)
            largest = fabs(a[i + k * *lda]) > fabs(a[largest + k * *lda]) ? i : largest;
        pivots[k] = largest + 1;
        swap_rows(a, *lda, *n, largest, k);
        swap_rows(b, *ldb, *nrhs, largest, k);
        const double pivot = a[k + k * *lda];
        for (int i = 0; i < *n; i++) {
            const double factor = i == k ? 0 : a[i + k * *lda] / pivot;
            subtract_row(a, *lda, *n, i, factor, k);
            subtract_row(b, *ldb, *nrhs, i, factor, k);
        }
    }
    for (int j = 0; j < *nrhs; j++)
        for (int i = 0; i < *n; i++)
            b[i + j * *ldb] /= a[i + i * *lda];
    *info = 0;
}
