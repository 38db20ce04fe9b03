/* How a rectangle of stored elements is seen: turned, conjugated, and cut to a band of diagonals.
 * Element (i, j), as seen, lies on diagonal j - i. */
#ifndef RUNTIME_LOOK_H
#define RUNTIME_LOOK_H

#include "runtime/types.h"

/* So far out that no sequence of blocks brings it near a matrix. */
#define OPEN_BAND ((int64_t)1 << 40)

typedef struct {
    int64_t lowest, highest; /* the diagonals that belong to the view */
    int64_t diagonal;        /* the one that counts as the main diagonal */
    bool transposed, conjugated, unit;
} look;

static inline look plain_look(void)
{
    const look plain = {-OPEN_BAND, OPEN_BAND, 0, false, false, false};
    return plain;
}

static inline look look_transposed(look seen)
{
    const look turned = {-seen.highest, -seen.lowest, -seen.diagonal, !seen.transposed, seen.conjugated, seen.unit};
    return turned;
}

/* The look of the block that starts at (row, col). */
static inline look look_from(look seen, int64_t row, int64_t col)
{
    seen.lowest -= col - row;
    seen.highest -= col - row;
    seen.diagonal -= col - row;
    return seen;
}

/* For a triangle. */
static inline bool look_is_lower(look seen)
{
    return seen.highest == 0;
}

static inline bool look_is_stored_lower(look seen)
{
    return look_is_lower(seen) != seen.transposed;
}

static inline bool look_keeps_all(look seen, int64_t rows, int64_t cols)
{
    return rows == 0 || cols == 0 || (seen.lowest <= 1 - rows && seen.highest >= cols - 1);
}

static inline bool look_keeps_none(look seen, int64_t rows, int64_t cols)
{
    return rows == 0 || cols == 0 || max64(seen.lowest, 1 - rows) > min64(seen.highest, cols - 1);
}

static inline bool look_meets_diagonal(look seen, int64_t rows, int64_t cols)
{
    return rows > 0 && cols > 0 && seen.diagonal > -rows && seen.diagonal < cols;
}

#endif
