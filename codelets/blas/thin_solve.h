/* A solve for a few right-hand sides in one task, which takes every tile of the triangle. */
#ifndef CODELETS_BLAS_THIN_SOLVE_H
#define CODELETS_BLAS_THIN_SOLVE_H

#include "runtime/job.h"

/* Their addresses fit in the parameters of a kernel. */
enum { MOST_TILES_DOWN = 24, MOST_THIN_OPERANDS = MOST_TILES_DOWN * (MOST_TILES_DOWN + 3) / 2 };

/* The tiles of B come first among the job's operands. A tile and its mirror image have the same place. */
HOST_AND_GPU int place_of_tile(int tiles_down, int i, int k)
{
    return tiles_down + (i > k ? i * (i + 1) / 2 + k : k * (k + 1) / 2 + i);
}

/* `seen` is the look of the whole triangle. alpha points to a number of the operands' type. */
C_LINKAGE void launch_thin_solve(job *j, int tiles_down, look seen, const void *alpha);

#endif
