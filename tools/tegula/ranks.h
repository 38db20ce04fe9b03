/* The command under mpirun. Every rank runs the subcommand, on matrices that the library puts on a grid. The leader,
 * rank 0, also holds the plain copies, checks them and reports. Alone, a process is its own leader. */
#ifndef TOOLS_TEGULA_RANKS_H
#define TOOLS_TEGULA_RANKS_H

#include "tegula.h"

void join_ranks(void);
/* Gives every rank the leader's exit status. */
int leave_ranks(int status);
bool is_leader(void);
int ranks_on_node(void);

/* shape is "PxQ", or NULL to have one chosen. Each tells its own failure. */
bool read_grid_shape(const char *shape, int *rows, int *cols);
bool open_grid(const char *shape);
bool close_grid(void);
/* A line for the report, where there is a grid. */
void report_grid(const char *label);

/* Evaluates the condition on the leader alone, and gives its value on all. */
#define ON_LEADER(condition) leaders_answer(is_leader() && (condition))
bool leaders_answer(bool answer);
int64_t total_over_ranks(int64_t own);
/* Gives whether any rank has found something, and every rank the bytes of the first that has. */
bool first_finding(bool has_found, void *finding, int bytes);
tg_status wrap_on_leader(tg_matrix *A, tg_type type, int64_t rows, int64_t cols, void *data);

#endif
