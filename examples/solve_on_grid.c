/* Solves a positive definite system that lies in ScaLAPACK's arrays on a 2 x 2 grid: mpirun -n 4 solve-on-grid */
#include <tegula/mpi.h>

#include <math.h>
#include <stdlib.h>

enum { ORDER = 600, BLOCK = 100, SIDE = 2, OWN = ORDER / SIDE };

static double element(int64_t i, int64_t j)
{
    return 1 / (1 + fabs((double)(i - j)));
}

static void fill_own_blocks(int rank, double *a)
{
    for (int j = 0; j < OWN; j++)
        for (int i = 0; i < OWN; i++)
            a[i + j * OWN] = element(tg_cyclic_global_index(i, BLOCK, rank / SIDE, 0, SIDE),
                                     tg_cyclic_global_index(j, BLOCK, rank % SIDE, 0, SIDE));
}

int main(int argc, char **argv)
{
    static double a[OWN * OWN], b[ORDER];
    const int n = ORDER, desc_a[9] = {1, 0, n, n, BLOCK, BLOCK, 0, 0, OWN};
    int level, rank;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &level);

    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    fill_own_blocks(rank, a);
    for (int j = 0; j < n && rank == 0; j++)
        for (int i = 0; i < n; i++)
            b[i] += element(i, j) * cos(j);

    tg_grid *grid = NULL;
    tg_matrix A = {0}, B = {0};
    if (tg_grid_create(NULL, &grid, MPI_COMM_WORLD, 2, 2, TG_ROW_ORDER) ||
        tg_wrap_scalapack(NULL, &A, grid, TG_DOUBLE, a, desc_a) ||   /* ScaLAPACK's array and descriptor */
        tg_wrap_on_rank(NULL, &B, grid, TG_DOUBLE, n, 1, b, n, 0) || /* b is on rank 0 alone */
        tg_potrf(NULL, tg_lower(A)) || tg_potrs(NULL, tg_lower(A), B) || tg_sync(B))
        fprintf(stderr, "%s\n", tg_last_error()->message); /* the same on every rank */
    tg_free(&A);
    tg_free(&B);
    tg_grid_free(&grid);
    MPI_Finalize();

    if (rank != 0)
        return EXIT_SUCCESS;
    double error = 0;
    for (int i = 0; i < n; i++)
        error = hypot(error, b[i] - cos(i));
    printf("the solution is off by %.1e\n", error);
    return error < 1e-10 ? EXIT_SUCCESS : EXIT_FAILURE;
}
