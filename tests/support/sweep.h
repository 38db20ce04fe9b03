/* Runs a check of one routine over shapes, tilings and views. */
#ifndef TESTS_SUPPORT_SWEEP_H
#define TESTS_SUPPORT_SWEEP_H

#include "tests/support/model.h"

enum { MAX_OPERANDS = 3 };

typedef enum { WHOLE_MATRICES, ALIGNED_BLOCKS, UNALIGNED_BLOCKS, ONE_STORAGE } arrangement;

typedef struct {
    int64_t m, n, k, tile;
    arrangement arrangement;
} layout;

typedef struct {
    tg_type type;
    layout size;
    int64_t variant;
    view operands[MAX_OPERANDS], unused_storage;
    int operand_count;
} trial;

/* The trial's next choice among `count`. */
int choose(trial *t, int count);
/* Sentinels, arranged as the layout says. Chooses an orientation. A single column is at times a tg_diagonal. */
view operand(trial *t, int64_t rows, int64_t cols);
/* Often 0 or 1, which take paths of their own. Exact in every type. */
tg_scalar random_factor(tg_type type);

/* Afterwards, nothing may have changed but what the check took with result_of. */
void run_trial(tg_type type, layout size, int64_t variant, void (*check)(trial *t));
/* `variants` is the product of the counts that the check chooses among. Each variant meets at least 3 x 3 tiles,
 * and each layout meets some variants. */
void sweep(tg_type type, int variants, void (*check)(trial *t));
/* The runs that use a GPU share out numbered cases, so that each runs there in one kind of memory. Some
 * launches on grids take a share too. */
bool is_our_share(int64_t number);
/* They run in one place, and not under the sanitizers, where they would take minutes. */
bool takes_large_cases(void);

#endif
