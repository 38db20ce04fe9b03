/* Tegula on a grid of MPI ranks. Every routine of tegula.h takes the matrices made here.
 *
 * All ranks of a grid make the same calls in the same order, with the same arguments but for their own memory. Grids
 * that share ranks get their calls in one order too. Making a grid, a matrix or a buffer waits for the other ranks;
 * routines do not, until too many tasks are pending. Every rank gets the same status and info. A rank
 * that cannot keep in step ends the job: one with no memory for a call's book-keeping, or whose MPI fails for good. */
#ifndef TEGULA_MPI_H
#define TEGULA_MPI_H

#include <mpi.h>
#include <tegula.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* ---- Grids. MPI must have been started with MPI_THREAD_MULTIPLE. ---- */

/* The ranks of a communicator, in rows and columns. */
typedef struct tg_grid tg_grid;

/* Whether consecutive ranks fill a row of the grid or a column. */
typedef enum { TG_ROW_ORDER, TG_COLUMN_ORDER } tg_grid_order;

/* The library owns it, and may add members at its end. */
typedef struct {
    int rows, cols;
    tg_grid_order order;
    int rank, row, col; /* of this process */
    int gpu;            /* the first CUDA device that this rank uses, or -1 */
    bool uses_nccl;
} tg_grid_info;

/* Over all ranks of comm, which is not used again. Give 0 for rows, cols or both to have them chosen. The options
 * nccl and check_calls are taken from ctx. The first grid of a process gives it its share of the node. */
tg_status tg_grid_create(tg_context *ctx, tg_grid **grid, MPI_Comm comm, int rows, int cols, tg_grid_order order);
/* The same, on the caller's ncclComm_t, whose ranks are those of comm. It is Tegula's while calls are pending. */
tg_status tg_grid_create_with_nccl(tg_context *ctx, tg_grid **grid, MPI_Comm comm, int rows, int cols,
                                   tg_grid_order order, void *nccl_comm);
/* Waits for the grid's calls, and sets *grid to NULL. Refused while it has matrices. A NULL *grid is left alone. */
tg_status tg_grid_free(tg_grid **grid);
/* Lasts as long as the grid. NULL for NULL. */
const tg_grid_info *tg_grid_describe(const tg_grid *grid);

/* From now on tg_create and tg_read on ctx make distributed matrices on the grid; with NULL, local ones again. */
tg_status tg_set_grid(tg_context *ctx, tg_grid *grid);
/* The grid that ctx carries, or NULL. */
tg_grid *tg_get_grid(tg_context *ctx);
/* NULL for a local matrix. */
tg_grid *tg_grid_of(tg_matrix A);

/* ---- Matrices on a grid. rows and cols are those of the whole matrix. The operands of a routine are all local, or
 * all on grids of the same processes, and tg_copy moves elements between any two layouts. ---- */

/* Block (i, j) lies in grid row (first_row + i) % rows and grid column (first_col + j) % cols. It gets no more
 * members. */
typedef struct {
    int64_t block_rows, block_cols;
    int first_row, first_col;
} tg_block_cyclic;

/* Zeros, dealt out in whatever tiles the calls on it want. */
tg_status tg_create_distributed(tg_context *ctx, tg_matrix *A, tg_grid *grid, tg_type type, int64_t rows, int64_t cols);
/* data holds this rank's blocks as one column-major array, on host or device. It may be NULL where there are none. */
tg_status tg_wrap_distributed(tg_context *ctx, tg_matrix *A, tg_grid *grid, tg_type type, int64_t rows, int64_t cols,
                              void *data, int64_t ld, tg_block_cyclic layout);
/* The same, from the nine numbers of a ScaLAPACK descriptor. The grid stands for its BLACS context. */
tg_status tg_wrap_scalapack(tg_context *ctx, tg_matrix *A, tg_grid *grid, tg_type type, void *data,
                            const int *descriptor);
/* All of it lies on one rank, and the others' data and ld are ignored. Copying from it scatters; to it, gathers. */
tg_status tg_wrap_on_rank(tg_context *ctx, tg_matrix *A, tg_grid *grid, tg_type type, int64_t rows, int64_t cols,
                          void *data, int64_t ld, int rank);
/* Every rank holds all of it. Calls expect the copies to be equal, and leave them equal to the bit. */
tg_status tg_create_replicated(tg_context *ctx, tg_matrix *A, tg_grid *grid, tg_type type, int64_t rows, int64_t cols);
/* The same in the caller's column-major memory on each rank. */
tg_status tg_wrap_replicated(tg_context *ctx, tg_matrix *A, tg_grid *grid, tg_type type, int64_t rows, int64_t cols,
                             void *data, int64_t ld);
/* Each rank brings own_rows consecutive rows, in the order of the ranks, which add up to `rows`. Its pattern is that of
 * an own_rows x cols matrix. */
tg_status tg_wrap_sparse_distributed(tg_context *ctx, tg_matrix *S, tg_grid *grid, tg_type type, int64_t rows,
                                     int64_t cols, int64_t own_rows, const tg_pattern *pattern, void *values);

/* ---- Rows, or columns, dealt in blocks to `count` coordinates of a grid, the first block to `first`. All count
 * from 0, and each function gives -1 for an argument out of range. ---- */

/* How many of `size` the coordinate gets, as from ScaLAPACK's numroc. */
int64_t tg_cyclic_local_size(int64_t size, int64_t block, int coordinate, int first, int count);
/* The coordinate that gets an index, as from indxg2p. */
int tg_cyclic_owner(int64_t index, int64_t block, int first, int count);
/* Its place among those of that coordinate, as from indxg2l. */
int64_t tg_cyclic_local_index(int64_t index, int64_t block, int count);
/* The reverse, as from indxl2g. */
int64_t tg_cyclic_global_index(int64_t local_index, int64_t block, int coordinate, int first, int count);

/* ---- Buffers that NCCL can send from without a copy of its own. Each of these first waits for the grid's calls.
 * Sizes may differ between ranks. On a grid without NCCL, registering does nothing. ---- */

/* Registered memory on the rank's GPU, or host memory on a rank with none. tg_grid_free frees what is left. */
tg_status tg_grid_buffer_allocate(tg_grid *grid, void **buffer, size_t bytes);
/* Takes what tg_grid_buffer_allocate gave, or NULL. */
tg_status tg_grid_buffer_free(tg_grid *grid, void *buffer);
/* For the caller's own memory on that GPU, best from ncclMemAlloc. Once more with the same size does nothing. */
tg_status tg_grid_buffer_register(tg_grid *grid, void *buffer, size_t bytes);
/* Takes what tg_grid_buffer_register took, or NULL. The memory stays the caller's. */
tg_status tg_grid_buffer_deregister(tg_grid *grid, void *buffer);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
#endif
