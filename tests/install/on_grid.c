/* A user's program for several ranks, in C that is also C++. */
#include <tegula/mpi.h>

#include <math.h>

enum { N = 40 };

int main(int argc, char **argv)
{
    static double x[N];
    int level = 0;
    tg_grid *grid = NULL;
    tg_matrix A, X;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &level);
    /* Each row of A adds up to 2 N. */
    if (tg_set(NULL, "tile", "16") || tg_grid_create(NULL, &grid, MPI_COMM_WORLD, 2, 1, TG_ROW_ORDER) ||
        tg_create_distributed(NULL, &A, grid, TG_DOUBLE, N, N) ||
        tg_wrap_replicated(NULL, &X, grid, TG_DOUBLE, N, 1, x, N) || tg_laset(NULL, 1, N + 1, A) ||
        tg_laset(NULL, 2 * N, 2 * N, X) || tg_potrf(NULL, tg_lower(A)) || tg_potrs(NULL, tg_lower(A), X) ||
        tg_sync(X) || tg_free(&A) || tg_free(&X) || tg_grid_free(&grid)) {
        fprintf(stderr, "%s\n", tg_last_error()->message);
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
    MPI_Finalize();
    for (int i = 0; i < N; i++)
        if (!(fabs(x[i] - 1) < 1e-12)) {
            fprintf(stderr, "x[%d] is %g, not 1\n", i, x[i]);
            return 1;
        }
    return 0;
}
