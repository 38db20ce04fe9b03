/* A program for two ranks that knows nothing of Tegula. */
#include <math.h>
#include <mpi.h>
#include <stdio.h>

void Cblacs_get(int context, int what, int *value);
void Cblacs_gridinit(int *context, const char *order, int rows, int cols);
void Cblacs_gridexit(int context);
void pdgesv_(const int *n, const int *nrhs, double *a, const int *ia, const int *ja, const int *desca, int *pivots,
             double *b, const int *ib, const int *jb, const int *descb, int *info);

enum { N = 40, BLOCK = N / 2 };

int main(int argc, char **argv)
{
    static double a[BLOCK * N], x[BLOCK];
    int rank = 0, context = 0, pivots[N], info = -1;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    Cblacs_get(0, 0, &context);
    Cblacs_gridinit(&context, "Row", 2, 1);
    const int n = N, one = 1, first_row = rank * BLOCK;
    const int desca[] = {1, context, N, N, BLOCK, BLOCK, 0, 0, BLOCK};
    const int descx[] = {1, context, N, 1, BLOCK, BLOCK, 0, 0, BLOCK};
    for (int j = 0; j < N; j++)
        for (int i = 0; i < BLOCK; i++) {
            a[i + j * BLOCK] = first_row + i + j == N - 1 ? 2 * N : 1.0 / (1 + first_row + i + 2 * j);
            x[i] += a[i + j * BLOCK] * j;
        }
    pdgesv_(&n, &one, a, &one, &one, desca, pivots, x, &one, &one, descx, &info);
    Cblacs_gridexit(context);
    MPI_Finalize();
    for (int i = 0; i < BLOCK; i++)
        if (info || !(fabs(x[i] - (first_row + i)) < 1e-11)) {
            fprintf(stderr, "info is %d, and x[%d] is %g\n", info, first_row + i, x[i]);
            return 1;
        }
    return 0;
}
