#include "tools/drop-in-bench/ranks.h"

struct ranks ranks = {.rows = {0, 1}, .cols = {0, 1}};

#ifdef HAVE_SCALAPACK

#include <mpi.h>

int Csys2blacs_handle(MPI_Comm comm);
void Cblacs_gridinit(int *context, const char *order, int rows, int cols);
void Cblacs_gridinfo(int context, int *rows, int *cols, int *row, int *col);
void Cblacs_gridexit(int context);

bool join_grid(void)
{
    int level = 0, size = 0, rows = 1;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &level);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    for (int divisor = 1; divisor * divisor <= size; divisor++)
        rows = size % divisor == 0 ? divisor : rows;
    ranks.context = Csys2blacs_handle(MPI_COMM_WORLD);
    Cblacs_gridinit(&ranks.context, "Row", rows, size / rows);
    Cblacs_gridinfo(ranks.context, &ranks.rows.count, &ranks.cols.count, &ranks.rows.own, &ranks.cols.own);
    return ranks.is_grid = true;
}

void leave_grid(void)
{
    if (!ranks.is_grid)
        return;
    Cblacs_gridexit(ranks.context);
    MPI_Finalize();
}

double largest_of_all(double own)
{
    if (ranks.is_grid)
        MPI_Allreduce(MPI_IN_PLACE, &own, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    return own;
}

#else

bool join_grid(void)
{
    return false;
}

void leave_grid(void)
{
}

double largest_of_all(double own)
{
    return own;
}

#endif
