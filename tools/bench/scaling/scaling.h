/* What the runtime costs as calls and tiles grow many. The tiles are tiny, so that little else is measured. */
#ifndef BENCH_SCALING_SCALING_H
#define BENCH_SCALING_SCALING_H

#include "tools/bench/bench.h"

/* Each prints the rows of that name, or with NULL all, and returns their number. */
int run_many_calls(const char *name, int64_t calls);
int run_many_tiles(const char *name);

/* The processor time of this thread, which other programs change little. */
double thread_seconds(void);
/* A created matrix in double, with that on its diagonal and zeros beside it. */
tg_matrix diagonal_matrix(int64_t rows, int64_t cols, double diagonal);
/* A sparse one with ones on its diagonal, which owns its values. */
tg_matrix sparse_identity(int order);
/* A cell with a figure, and whether that is within its target. */
void print_against(double figure, double most, const char *unit);
/* The benchmark fails if a row's result is not right. */
void end_row(bool is_right);
/* Whether that is its first element. */
bool starts_with(tg_matrix A, double expected);

#endif
