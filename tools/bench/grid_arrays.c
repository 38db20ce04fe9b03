#include "tools/bench/grid_arrays.h"

#include <stdlib.h>
#include <string.h>

double combined(double own, MPI_Op how)
{
    MPI_Allreduce(MPI_IN_PLACE, &own, 1, MPI_DOUBLE, how, MPI_COMM_WORLD);
    return own;
}

int64_t global_row(const arrays *a, int64_t i)
{
    return tg_cyclic_global_index(i, a->what.block, a->place->row, 0, a->place->rows);
}

int64_t global_col(const arrays *a, int64_t j)
{
    return tg_cyclic_global_index(j, a->what.block, a->place->col, 0, a->place->cols);
}

double uniform_at(int64_t row, int64_t col, uint64_t seed)
{
    uint64_t bits = ((uint64_t)row << 32 | (uint64_t)col) * 0x9E3779B97F4A7C15 + seed;
    bits = (bits ^ bits >> 29) * 0xBF58476D1CE4E5B9;
    bits = (bits ^ bits >> 32) * 0x94D049BB133111EB;
    return ((double)(bits >> 12) + 0.5) * 0x1p-52;
}

/* The same matrix whatever the layout. Except for LU, QR and eigenproblems, it has n on the diagonal. */
static double *generated(const arrays *a, uint64_t seed)
{
    double *data = host_peer.allocate(a->rows * a->cols + 1);
    for (int64_t j = 0; j < a->cols; j++) {
        const int64_t col = global_col(a, j);
        for (int64_t i = 0; i < a->rows; i++) {
            const int64_t row = global_row(a, i);
            data[j * a->rows + i] =
                row == col && !is_judged_by_residual(a->what.routine) ? a->what.n : uniform_at(row, col, seed);
        }
    }
    return data;
}

arrays lay_out(grid_contest what)
{
    arrays a = {.what = what, .place = tg_grid_describe(what.grid)};
    a.rows = tg_cyclic_local_size(what.n, what.block, a.place->row, 0, a.place->rows);
    a.cols = tg_cyclic_local_size(what.n, what.block, a.place->col, 0, a.place->cols);
    const int descriptor[] = {1, what.blacs, what.n, what.n, what.block, what.block, 0, 0, a.rows ? (int)a.rows : 1};
    memcpy(a.descriptor, descriptor, sizeof descriptor);
    a.A = generated(&a, 1);
    a.B = what.routine == GEMM ? generated(&a, 2) : NULL;
    a.ours = host_peer.allocate(a.rows * a.cols + 1);
    a.theirs = host_peer.allocate(a.rows * a.cols + 1);
    a.pivots = (void *)host_peer.allocate(what.n + what.block);
    a.tau = host_peer.allocate(what.n);
    a.work_length = what.routine == GEQRF ? what.block * (int)(a.rows + a.cols + 2 * (int64_t)what.block + 1) : 1;
    if (what.routine == SYEVD)
        a.work_length = pdsyevd_work_length(&a);
    a.work = host_peer.allocate(a.work_length);
    return a;
}

void release_arrays(const arrays *a)
{
    free(a->A);
    free(a->B);
    free(a->ours);
    free(a->theirs);
    free(a->pivots);
    free(a->tau);
    free(a->work);
}
