/* The benchmark under mpirun: Tegula beside ScaLAPACK, on the same ranks and the same block-cyclic arrays. */
#ifndef BENCH_GRID_H
#define BENCH_GRID_H

#include "tegula/mpi.h"
#include "tools/bench/bench.h"

typedef struct {
    tg_grid *grid;
    int blacs; /* the same grid, for ScaLAPACK */
    routine_id routine;
    int n, block;
} grid_contest;

typedef struct {
    outcome times;
    double memory;        /* of the fullest rank at its peak, over that of its arrays */
    double panel;         /* the part of a panel that a rank works with, in that unit */
    double bytes_over_2d; /* sent by all ranks, over what the 2D algorithm needs */
} grid_outcome;

int blacs_grid_like(const tg_grid *grid);
/* ScaLAPACK's time for one run. */
double time_scalapack(grid_contest what);
grid_outcome run_grid_contest(grid_contest what);

#endif
