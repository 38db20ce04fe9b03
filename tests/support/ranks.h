/* The suites on process grids. The test program starts itself under mpirun, and every rank runs the same tests on the
 * same random numbers. Without MPI there are no launches. */
#ifndef TESTS_SUPPORT_RANKS_H
#define TESTS_SUPPORT_RANKS_H

#include "tests/support/support.h"

#ifdef HAVE_MPI
#include "tegula/mpi.h"
#else
typedef struct tg_grid tg_grid;
#endif

typedef enum {
    USUAL_START,
    LOW_THREAD_LEVEL,
    OWN_STARPU_MPI,
    NARROW_WINDOW,
    LITTLE_GPU_MEMORY,
    LEAST_GPU_MEMORY,
    DROP_IN
} start_kind;

typedef struct {
    placement place; /* its name is the launch's */
    int rows, cols;
    const char *suites;
    int every;        /* it runs one of so many numbered cases */
    const char *nccl; /* the option; NULL for a launch without GPUs */
    start_kind start;
} launch;

typedef struct {
    int passed, skipped; /* a failure ends the launch */
} score;

/* NULL past the last. */
const launch *launch_at(int index);
/* Inside a test of the first process. `suites` may be empty, for all of the launch's. */
score run_launch(const launch *chosen, const char *suites);
/* mpirun and its arguments for so many ranks, then the program's. It ends with NULL. */
const char *const *under_mpirun(int ranks, const char *const program[]);
/* With one more entry, or NULL. */
const char *const *mpirun_environment(const char *entry);

/* ---- In a rank. Elsewhere the pointers are NULL, and there is one rank. ---- */

#define RANK_FLAG "--rank-of"

extern const launch *this_launch;
/* The second has the other shape and order. */
extern tg_grid *test_grid, *other_grid;
extern int own_rank, rank_count;

void join_launch(const launch *chosen);
void leave_launch(score result);
/* A failed assertion has put this rank out of step. */
void abort_launch(void);

void carry_test_grid(tg_context *ctx);
int64_t sum_over_ranks(int64_t own);

#endif
