/* grid.h in a build without MPI, where no grid can be made. */
#include "runtime/grid/grid.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"
/* NOLINTBEGIN(misc-unused-parameters,readability-non-const-parameter) */

const grid_terms *grid_terms_of(const tg_grid *grid)
{
    static const grid_terms none;
    return &none;
}

distribution grid_distribution(tg_grid *grid)
{
    return (distribution){0};
}

bool grids_are_open(void)
{
    return false;
}

view grid_held_here(view A)
{
    return A;
}

const char *grid_objection(const call *c, const tg_grid *grid)
{
    return NULL;
}

/* clang-format off */
void grid_release(tg_grid *grid) {}
void grid_create_matrix(call *c, tg_matrix *A, distribution like, tg_type type, int64_t rows, int64_t cols,
                        int64_t preferred_tile) {}
void grid_forget_matrix(const storage *s) {}
void grid_check_call(call *c) {}
void grid_begin_routing(call *c) {}
void grid_route(call *c, const task *t) {}
void grid_regroup(call *c, view A, view B) {}
void grid_move_rows(call *c, row_moves moves, direction way, view top, view below) {}
void grid_end_round(call *c) {}
void grid_end_round_if_large(call *c) {}
void grid_end_routing(call *c) {}
void grid_abandon(const call *c) {}
void transfers_stop(void) {}
/* clang-format on */

/* NOLINTEND(misc-unused-parameters,readability-non-const-parameter) */
