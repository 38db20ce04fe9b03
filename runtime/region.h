/* Sets of stored elements: a rectangle cut to a band. Differences of regions are unions of regions. */
#ifndef RUNTIME_REGION_H
#define RUNTIME_REGION_H

#include <stdbool.h>
#include <stdint.h>

typedef enum { ROWS, COLS, DIAGONALS, AXES } axis;

/* Holds (i, j) when i, j and j - i each lie in [begin, end) of their axis. */
typedef struct {
    int64_t begin[AXES], end[AXES];
} region;

enum { MOST_REMAINDERS = 2 * AXES };

bool region_is_empty(region a);
bool regions_meet(const region *a, const region *b);
region region_moved(region a, int64_t rows, int64_t cols);
/* Returns how many disjoint regions make up a without b. */
int region_subtract(region a, region b, region remainders[MOST_REMAINDERS]);

#endif
