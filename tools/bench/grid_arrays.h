/* The block-cyclic arrays of a contest on a grid. */
#ifndef BENCH_GRID_ARRAYS_H
#define BENCH_GRID_ARRAYS_H

#include "tools/bench/grid.h"

enum { DESCRIPTOR_LENGTH = 9, DESCRIPTOR_COLS = 3 };

/* gemm adds A B to C, and the others factor C. Each side has a C of its own, which starts as A. */
typedef struct {
    grid_contest what;
    const tg_grid_info *place;
    int descriptor[DESCRIPTOR_LENGTH];
    int64_t rows, cols; /* of this rank's arrays */
    double *A, *B, *ours, *theirs;
    int *pivots; /* of the latest run. We have all, and ScaLAPACK those of the rank's rows */
    double *tau; /* likewise, by the rank's columns */
    double *work;
    int work_length;
} arrays;

arrays lay_out(grid_contest what);
void release_arrays(const arrays *a);
int64_t global_row(const arrays *a, int64_t i);
int64_t global_col(const arrays *a, int64_t j);
/* On (0, 1). */
double uniform_at(int64_t row, int64_t col, uint64_t seed);
double *random_vector(int n);
/* Over all ranks. */
double combined(double own, MPI_Op how);

/* The residual of the latest run, which left these factors of LU or QR. */
double grid_residual(const arrays *a, const double *factors);

/* The eigenvalues go to `tau`. */
void run_pdsyevd(const arrays *a, double *C);
int pdsyevd_work_length(const arrays *a);
/* Of the latest run's eigenpairs. */
double grid_eigen_error(const arrays *a);

#endif
