/* This process alone, or a BLACS grid of all that mpirun has started. */
#ifndef DROP_IN_BENCH_RANKS_H
#define DROP_IN_BENCH_RANKS_H

#include <stdbool.h>

enum { BLOCK = 96 };

/* Along the rows, or along the columns. */
typedef struct {
    int own, count;
} turn;

extern struct ranks {
    bool is_grid;
    int context;
    turn rows, cols;
} ranks;

/* False in a build without ScaLAPACK. */
bool join_grid(void);
void leave_grid(void);
double largest_of_all(double own);

#endif
