/* The grid that stands for a BLACS context. */
#ifndef COMPAT_SCALAPACK_GRIDS_H
#define COMPAT_SCALAPACK_GRIDS_H

#include <tegula/mpi.h>

typedef struct {
    int rows, cols, row, col;
} blacs_grid;

/* Its rows are -1 for a context that this process is not in. */
blacs_grid blacs_grid_of(int context);
MPI_Comm communicator_of(int context);
/* Collective at its first use. It lasts as long as the context, and is NULL where there can be none. */
tg_grid *grid_for(int context, bool *all_have_gpus);
/* Ends the job on an error: ScaLAPACK has no way to report one, and the other ranks would wait for ever. */
void require_mpi_success(int code);
bool holds_on_all(int context, bool holds);

#endif
