/* The layouts of a Hermitian band, and of the reflectors that chase it down to a tridiagonal matrix.
 *
 * A sweep clears one column with a reflector of BAND rows, and then the first column of each bulge that this makes,
 * a step further down each time. It is named by the first row that it changes. BAND sweeps make a group. */
#ifndef CODELETS_EIGEN_BAND_H
#define CODELETS_EIGEN_BAND_H

#include "heuristics/spectrum.h"
#include "runtime/job.h"

/* Column j of a band holds the elements from (j, j) down, with room for a bulge, in double. Zeros follow the matrix, so
 * that every step is whole. Read with a leading dimension of SKEWED, the band is the matrix itself. */
enum { BAND_ROWS = 2 * BAND, SKEWED = BAND_ROWS - 1 };

static inline int64_t band_columns(int64_t order)
{
    return order + BAND;
}

static inline tg_type wide_type(tg_type type)
{
    return is_complex(type) ? TG_COMPLEX_DOUBLE : TG_DOUBLE;
}

/* The groups from `first` to `end`, of all that the matrix has. */
typedef struct {
    int first, end, groups;
} sweep_batch;

/* A batch's reflectors lie in one square tile, which is cut into blocks of BAND x BAND. A block has one step of a
 * group: in each column a reflector, with tau in place of its 1. This counts those before a group. */
HOST_AND_GPU int blocks_before(sweep_batch b, int group)
{
    return (int)((int64_t)(group - b.first) * (2 * b.groups - group - b.first + 1) / 2);
}

/* Taken in this order, the blocks apply Q^H, and in the opposite one Q. */
HOST_AND_GPU int block_of_step(sweep_batch b, int group, int step)
{
    return blocks_before(b, group + 1) - 1 - step;
}

HOST_AND_GPU int64_t reflector_at(const operand *reflectors, int block, int column)
{
    const int down = reflectors->rows / BAND;
    return ((int64_t)(block / down) * BAND + column) * reflectors->ld + (int64_t)(block % down) * BAND;
}

#endif
