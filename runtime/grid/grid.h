/* A process grid, and what the rest of the runtime asks of one. No MPI type appears here. */
#ifndef RUNTIME_GRID_GRID_H
#define RUNTIME_GRID_GRID_H

#include "runtime/grid/layout.h"
#include "runtime/latch.h"
#include "runtime/rows.h"
#include "runtime/task.h"

/* What the ranks have agreed on, so that all plan a call alike. */
typedef struct {
    machine machine;     /* the weakest rank's */
    int64_t memory_left; /* on the host, as of the latest matrix that was made or freed, or the latest routine if: */
    bool is_limited;     /* some rank had a limit on its address space when the latest matrix was made */
} grid_terms;

/* The machine's grid, for dry runs alone. NULL when memory runs out. */
tg_grid *grid_describe(const machine *m, bool uses_nccl);
const grid_terms *grid_terms_of(const tg_grid *grid);
/* For a created matrix, whose blocks are set when it is cut. */
distribution grid_distribution(tg_grid *grid);
bool grid_is_freed(const tg_grid *grid);
void grid_retain(tg_grid *grid);
void grid_release(tg_grid *grid);
/* Whether a grid is alive, and MPI with it. */
bool grids_are_open(void);
/* In MPI_COMM_WORLD. False unless MPI is running. */
bool find_rank_in_world(int *rank, int *size);

/* ---- Matrices ---- */

/* Unless it refuses the call on every rank, makes *A. `like` gives the grid and whether it is replicated. */
void grid_create_matrix(call *c, tg_matrix *A, distribution like, tg_type type, int64_t rows, int64_t cols,
                        int64_t preferred_tile);
/* Returns whether all ranks have made their s, which is NULL on one that has refused. */
bool grid_admit_matrix(call *c, storage *s);
void grid_forget_matrix(const storage *s);
/* A rectangle of this rank's array around the elements of A that lie there. */
view grid_held_here(view A);
/* Gives the shadow of a real matrix the parts of all ranks. */
void grid_shadow_parts(call *c, storage *shadow, const storage *real);

/* ---- The steps of a call on c->grid ---- */

/* Why the call cannot take a matrix on that grid, or NULL. */
const char *grid_objection(const call *c, const tg_grid *grid);
/* With the option check_calls, waits for the other ranks, once, and refuses the call unless it is theirs too. Under a
 * limit on the address space a routine waits too, and is refused if any rank has no room. */
void grid_check_call(call *c);
/* For a check that ranks may answer differently. Waits for them, and refuses the call if any has. Returns whether the
 * fact holds on all. */
bool grid_agree(call *c, bool fact);
/* Within a routine, and not under the library's lock: gives all ranks the bytes of rank 0. */
void grid_follow_first_rank(const call *c, void *data, size_t bytes);
/* Before the first task. From here on, the call ends only when the ranks have agreed on its outcome. */
void grid_begin_routing(call *c);
/* The same in a dry run, where this process plays every rank. */
void grid_begin_dry_routing(call *c);
/* Runs a task on tiles of the grid's matrices on the rank that suits it, and moves the tiles that it needs. */
void grid_route(call *c, const task *t);
/* B = A, where the tiles of one of them each lie on several ranks. */
void grid_regroup(call *c, view A, view B);
void grid_move_rows(call *c, row_moves moves, direction way, view top, view below);
/* Copies of other ranks' tiles last until the round ends. */
void grid_end_round(call *c);
void grid_end_round_if_large(call *c);
void grid_end_routing(call *c);
/* Ends the job, when a lack of memory puts this rank out of step and the others would wait for ever. */
void grid_abandon(const call *c);

/* Before the workers stop. */
void transfers_stop(void);

#endif
