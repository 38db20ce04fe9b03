/* What needs MPI, in a build without it. There the only grids are those of dry runs. */
#include "runtime/grid/transfer.h"
#include "runtime/grid/verdicts.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"
/* NOLINTBEGIN(misc-unused-parameters,readability-non-const-parameter) */

bool grids_are_open(void)
{
    return false;
}

bool find_rank_in_world(int *rank, int *size)
{
    return false;
}

const char *grid_objection(const call *c, const tg_grid *grid)
{
    return NULL;
}

bool grid_admit_matrix(call *c, storage *s)
{
    return false;
}

bool grid_agree(call *c, bool fact)
{
    return fact;
}

/* clang-format off */
void grid_create_matrix(call *c, tg_matrix *A, distribution like, tg_type type, int64_t rows, int64_t cols,
                        int64_t preferred_tile) {}
void grid_forget_matrix(const storage *s) {}
void grid_check_call(call *c) {}
void grid_follow_first_rank(const call *c, void *data, size_t bytes) {}
void grid_abandon(const call *c) {}
void transfer_submit(call *c, transfer t) {}
void transfers_stop(void) {}
void verdicts_add(verdicts *v, record *r) {}
/* clang-format on */

/* NOLINTEND(misc-unused-parameters,readability-non-const-parameter) */
