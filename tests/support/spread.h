/* Specimens on a grid. Every rank has the whole image, and its own blocks in a padded array, which plain MPI gathers.
 */
#ifndef TESTS_SUPPORT_SPREAD_H
#define TESTS_SUPPORT_SPREAD_H

#include "tests/support/model.h"
#include "tests/support/ranks.h"

#ifdef HAVE_MPI
typedef enum { CYCLIC, DESCRIBED, ON_ONE_RANK, REPLICATED } spread_kind;

typedef struct {
    tg_grid *grid;
    spread_kind kind;
    tg_block_cyclic layout;
} spread_choice;

/* For the matrices made until the next clean_up, in place of random ones. */
void spread_as(spread_choice choice);
/* In square blocks on the test's grid. */
void spread_in_blocks(int64_t block);

/* It lasts until the next clean_up. */
tg_grid *scratch_grid(MPI_Comm comm, int rows, int cols);

static inline bool is_last(void)
{
    return own_rank == rank_count - 1;
}
#endif

/* Makes the specimen's handles. */
void spread_create(specimen *matrix, int64_t rows, int64_t cols);
/* From matrix->host to this rank's array, and from those of all ranks back. */
void spread_deal(const specimen *matrix);
void spread_gather(const specimen *matrix);

#endif
