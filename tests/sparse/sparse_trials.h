/* What the suites of the sparse routines share: numbered cases, dense operands, and one checked call of each routine.
 */
#ifndef TESTS_SPARSE_SPARSE_TRIALS_H
#define TESTS_SPARSE_SPARSE_TRIALS_H

#include "tests/sparse/sparse_reference.h"
#include "tests/support/sweep.h"

/* Runs this placement's share of the cases. A grid takes a random one of every `thinning`, or fewer if it is slow. */
void run_cases(int64_t count, int64_t thinning, void (*check)(int64_t number));
/* Takes the next choice among `count` out of a case's number. */
int pick(int64_t *number, int count);

tg_type random_type(void);
orientation random_orientation(void);
tg_scalar random_nonzero_factor(tg_type type);
/* Leaves the tile to the library, or cuts that size into a few. */
void use_some_tile(int64_t size);
/* Whole numbers from -2 to 2 in each part, none of them 0. Sums of their products are exact. */
dense whole_numbers(tg_type type, int64_t rows, int64_t cols);

/* ---- Dense operands, which hold sentinels ---- */

/* The first two are contiguous and aligned. The last is padded, conjugated or an unaligned block, at random. */
typedef enum { BY_ROWS, BY_COLUMNS, ANY_WAY, STYLE_COUNT } operand_style;

view new_operand(tg_type type, int64_t rows, int64_t cols, operand_style style);

enum { LARGEST_BATCH = 3 };

typedef struct {
    view members[LARGEST_BATCH]; /* all the same, where it is shared */
    tg_matrix handle;
} batch;

/* Blocks of one matrix, side by side or stacked. A single one is not a tg_batch. */
batch new_batch(tg_type type, int64_t rows, int64_t cols, int64_t count);
tg_matrix use_batch(batch A);

/* ---- Outlines at the limits of chunks of rows and of 16-bit columns ---- */

typedef enum {
    ROWS_OF_EVERY_LENGTH,
    ONE_HUGE_ROW,
    MOSTLY_EMPTY_ROWS,
    FULL_CHUNKS,
    MANY_CHUNKS,
    SIXTEEN_WINDOWS,
    SEVENTEEN_WINDOWS,
    EXTREME_COUNT
} extreme;

/* In a random format but BSR, and seen in that orientation as the outline is named. */
sparse_view new_extreme(tg_type type, extreme which, orientation how);

/* ---- Checked calls on the values that S has, with new dense operands ---- */

void assert_multiplies_by(sparse_view S, int64_t width);
void assert_solves_with(sparse_view S, int64_t width);
/* The image takes the new values. */
void assert_samples_into(sparse_view S, int64_t inner);

#endif
