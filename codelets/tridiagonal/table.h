/* What the steps of divide and conquer are written with, once for a core and for a warp of a GPU. */
#ifndef CODELETS_TRIDIAGONAL_TABLE_H
#define CODELETS_TRIDIAGONAL_TABLE_H

#include "codelets/elements/element.h"
#include "codelets/tridiagonal/tree.h"

#include <math.h>

#define ROUNDOFF 0x1p-53
/* Nothing below it matters beside a norm near 1, and above it no square of a quotient leaves the range. */
#define NEGLIGIBLE 0x1p-200

/* Part of a table, from a row and a field on. */
typedef struct {
    double *data;
    int ld, first_row, first_field;
} table;

static inline table table_in(operand A, int first_row, int first_field)
{
    const table t = {(double *)A.data, A.ld, first_row, first_field};
    return t;
}

HOST_AND_GPU double *cell(table t, int column, int row)
{
    return t.data + (int64_t)(column - t.first_field) * t.ld + (row - t.first_row);
}

/* A failed task may leave anything, and no index that follows from it may go astray. */
HOST_AND_GPU double tamed(double value)
{
    return fabs(value) < 1 / NEGLIGIBLE ? value : 0;
}

/* What joins a row of the tridiagonal matrix to the one above. */
HOST_AND_GPU double coupling_above(table T, level l, int row)
{
    return row > 0 && row < l.order ? tamed(*cell(T, 1, row - 1)) : 0;
}

typedef struct {
    level level;
    table T, children, own, result;
    int *info;
} merge_job;

typedef struct {
    int start, middle, end;
} node_rows;

HOST_AND_GPU node_rows rows_of_node(level l, int node)
{
    const node_rows rows = {node_start(l, node), node_start(level_below(l), 2 * node + 1), node_start(l, node + 1)};
    return rows;
}

HOST_AND_GPU node_rows node_around(level l, int row)
{
    return rows_of_node(l, node_with(l, row));
}

#ifdef __CUDA_ARCH__
#define OWN_LANE ((int)threadIdx.x % 32)
#define LANES 32
#else
#define OWN_LANE 0
#define LANES 1
#endif

/* All lanes get the same bits. */
HOST_AND_GPU double over_lanes(double own, bool multiplies)
{
#ifdef __CUDA_ARCH__
    for (int distance = LANES / 2; distance > 0; distance /= 2) {
        const double other = __shfl_xor_sync(~0U, own, distance);
        own = multiplies ? own * other : own + other;
    }
#else
    (void)multiplies;
#endif
    return own;
}

HOST_AND_GPU double lanes_sum(double own)
{
    return over_lanes(own, false);
}

#endif
