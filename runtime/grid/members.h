/* The inside of a grid, for this folder alone. */
#ifndef RUNTIME_GRID_MEMBERS_H
#define RUNTIME_GRID_MEMBERS_H

#include "runtime/grid/grid.h"

#ifdef HAVE_MPI
#include "runtime/grid/communicators.h"
#include "tegula/mpi.h"
#else
/* What the grid of a dry run needs of tegula/mpi.h. */
typedef struct {
    int rows, cols;
    enum { TG_ROW_ORDER } order;
    int rank, row, col;
    bool uses_nccl;
} tg_grid_info;
#endif

struct tg_grid {
    atomic_int references; /* the application's, and one for each context and each hollow matrix on it */
    atomic_bool is_freed;
    tg_grid_info info;
    int size;
    grid_terms terms;
    struct communicators *comms;            /* NULL for the grid of a described machine */
    int *process_of_rank, *rank_of_process; /* processes are ranks of MPI_COMM_WORLD */

    bool checks_calls;
    int64_t calls_checked;
    char difference[MESSAGE_SIZE]; /* once the ranks' calls have differed */
    int64_t matrices_made, matrices_alive;

    struct traffic *traffic;
    struct verdicts *verdicts;
    struct nccl_queue *nccl; /* NULL where MPI carries everything */
    struct buffer *buffers;
};

static inline int rank_at(const tg_grid *grid, int row, int col)
{
    return grid->info.order == TG_ROW_ORDER ? row * grid->info.cols + col : col * grid->info.rows + row;
}

static inline int row_of_rank(const tg_grid_info *grid, int rank)
{
    return grid->order == TG_ROW_ORDER ? rank / grid->cols : rank % grid->rows;
}

static inline int col_of_rank(const tg_grid_info *grid, int rank)
{
    return grid->order == TG_ROW_ORDER ? rank % grid->cols : rank / grid->rows;
}

/* Whether the call's grid has this process at that rank. In a dry run it plays all of them. */
static inline bool is_here(const call *c, int rank)
{
    return c->dry || rank == EVERY_RANK || rank == c->grid->info.rank;
}

/* Makes it the call's grid, or refuses the call on this rank alone. */
bool require_grid(call *c, int position, tg_grid *grid);

#endif
