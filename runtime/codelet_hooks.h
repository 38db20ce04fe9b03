/* What the runtime needs of the layer above it, and codelets/ defines. */
#ifndef RUNTIME_CODELET_HOOKS_H
#define RUNTIME_CODELET_HOOKS_H

#include "runtime/call.h"
#include "runtime/moves.h"
#include "runtime/spacing.h"
#include "runtime/sparse/tables.h"

/* Tiles are born as zeros, and conforming copies them. */
void task_laset(call *c, tg_scalar off_diagonal, tg_scalar diagonal, view A);
void task_copy(call *c, view A, view B);
/* On a grid, small blocks are regrouped into tiles, and the ranks' partial sums are added up: B += A. */
void task_regroup(call *c, regrouping how, view A, view B);
void task_add(call *c, view A, view B, bool is_hermitian);

void task_scale(call *c, tg_scalar factor, view A, bool is_hermitian);

/* Sparse matrices. Puts the segments' rows of A into B, or adds them. The segments are copied. */
void task_copy_segments(call *c, const segment *segments, int count, bool adds, view A, view B);
/* Entry e of each member of `ordered` is, or becomes, value sources[e] of that of `values`, whose storage is cut into
 * tiles of VALUE_TILE. Either may be seen conjugated. */
void task_gather_values(call *c, view sources, view_batch values, view_batch ordered);
void task_scatter_values(call *c, view sources, view_batch ordered, view_batch values);

/* Pivoting. `below` is what that coordinate of the grid holds of a column of tiles. */
void task_find_moves(call *c, row_layout layout, view pivots, view table);
void task_move_rows(call *c, view table, int coordinate, direction way, view top, view below);
/* A parcel holds a row in each column after the first. That one starts with the number of columns in use. */
void task_pack_rows(call *c, view table, int coordinate, view below, view parcel);
void task_trade_rows(call *c, view table, int coordinate, view parcel, view top);
void task_unpack_rows(call *c, view table, int coordinate, view parcel, view below);

/* On each GPU worker's own thread. Returns why it failed, or NULL. */
const char *codelets_open_worker(int worker);
void codelets_close_worker(int worker);

#endif
