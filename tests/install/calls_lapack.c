/* A program that knows nothing of Tegula. */
#include <math.h>
#include <stdio.h>

void dgesv_(const int *n, const int *nrhs, double *a, const int *lda, int *pivots, double *b, const int *ldb,
            int *info);

enum { N = 40 };

int main(void)
{
    static double a[N * N], x[N];
    const int n = N, one = 1;
    int pivots[N], info = -1;
    for (int j = 0; j < N; j++)
        for (int i = 0; i < N; i++) {
            a[i + j * N] = i + j == N - 1 ? 2 * N : 1.0 / (1 + i + 2 * j);
            x[i] += a[i + j * N] * j;
        }
    dgesv_(&n, &one, a, &n, pivots, x, &n, &info);
    for (int i = 0; i < N; i++)
        if (info || !(fabs(x[i] - i) < 1e-11)) {
            fprintf(stderr, "info is %d, and x[%d] is %g\n", info, i, x[i]);
            return 1;
        }
    return 0;
}
