/* What the command checks before it computes. Each check_ tells its own failure; `name` says whose it is. */
#ifndef TOOLS_TEGULA_CHECKS_H
#define TOOLS_TEGULA_CHECKS_H

#include "tools/tegula/dense.h"
#include "tools/tegula/types.h"

typedef struct {
    int64_t row, col;
} position;

/* What rounding may leave between an element and its mirror image goes with the diagonal in their rows or, where that
 * may be small, with the largest elements there. */
typedef enum { BY_DIAGONAL, BY_LARGEST_ELEMENTS } rounding_scale;

/* Gives whether it found one. */
bool find_non_finite(const dense *A, position *found);
/* Or symmetric, to within the rounding of `type`. */
bool is_hermitian(const dense *A, const number_type *type);

bool check_square(tg_matrix A, const char *name, const char *needed_by, const char *advice);
/* The one that is asked for, or with NULL the widest of the files'. There is no B if its path is NULL. */
bool choose_type(const number_type *asked, tg_matrix A, const char *a_path, tg_matrix B, const char *b_path,
                 const number_type **type);
/* That the host has room for `elements` in double precision. Starts the workers. */
bool check_memory(double elements, bool is_complex);
/* That A is finite, and within the range of `type`. */
bool check_values(const dense *A, const number_type *type, const char *name);
/* The same for the entries of a whole sparse matrix. For all ranks. */
bool check_sparse_values(tg_matrix S, const number_type *type, const char *name);
bool check_hermitian(const dense *A, const number_type *type, rounding_scale scale, const char *name,
                     const char *needed_by);

#endif
