/* What the command checks before it computes. Each check_ tells its own failure; `name` says whose it is. */
#ifndef TOOLS_TEGULA_CHECKS_H
#define TOOLS_TEGULA_CHECKS_H

#include "tools/tegula/arguments.h"
#include "tools/tegula/dense.h"
#include "tools/tegula/types.h"

typedef struct {
    int64_t row, col;
} position;

/* Gives whether it found one. */
bool find_non_finite(const dense *A, position *found);
/* Or symmetric, to within the rounding of `type`. */
bool is_hermitian(const dense *A, const number_type *type);

/* That tg_write can be expected to write path, and that it is none of the operands. */
bool check_output(const char *path, const arguments *given);
bool check_square(tg_matrix A, const char *name, const char *needed_by);
/* That the host has room for `elements` in double precision. Starts the workers. */
bool check_memory(double elements, bool is_complex);
/* That A is finite, and within the range of `type`. */
bool check_values(const dense *A, const number_type *type, const char *name);
bool check_hermitian(const dense *A, const number_type *type, const char *name, const char *needed_by);

#endif
