/* The arrays of one problem, and the call that a signature describes. Each character of that is an argument:
 *
 *   m n k   the rows, the columns, and the integer 1      1   the number 1        'X  the letter X
 *   a b c   matrices of m x n, in ordinary memory          p   pivots              t   tau
 *   v       values                                         w j  work and iwork with their lengths
 *   u       an array that is of no further use             i   info                [ ] for ScaLAPACK alone
 */
#ifndef DROP_IN_BENCH_OPERANDS_H
#define DROP_IN_BENCH_OPERANDS_H

#include <stdbool.h>
#include <stddef.h>

enum { A, B, C, TAU, VALUES, PIVOTS, ARRAY_COUNT };

typedef struct {
    int m, n, own_rows, own_cols;
    size_t lengths[ARRAY_COUNT];
    double *arrays[ARRAY_COUNT];
} operands;

/* Entries are uniform on (0, 1), with n on the diagonals where they are to dominate. */
operands new_operands(int m, int n, bool dominant);
operands copy_of(const operands *original);
void free_operands(operands *o);

/* The seconds that the slowest rank takes, or NaN if info is not 0. */
double time_call(void *routine, const char *signature, operands *o);
/* Between the magnitudes in one array of each, relative to the largest. */
double difference(const operands *x, const operands *y, int array, bool upper_only);

#endif
