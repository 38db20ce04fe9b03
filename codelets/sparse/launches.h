/* What the sparse kernels are given, and the functions that run them on a core or launch them on a GPU. */
#ifndef CODELETS_SPARSE_LAUNCHES_H
#define CODELETS_SPARSE_LAUNCHES_H

#include "codelets/sparse/operands.h"

/* Z = alpha S X + beta Y. With one column, all are columns, and otherwise by rows. */
typedef struct {
    sparse_block S;
    dense_array X, Y, Z;
    dense_array partial_sums; /* a row for each piece of a split row */
    int64_t cols;
    number alpha, beta;
    bool adds; /* beta is not 0 */
} sparse_product;

/* S = alpha A B^T + beta S, with A and B by rows. */
typedef struct {
    sparse_block S;
    dense_array A, B;
    int64_t depth, members;
    number alpha, beta;
    bool adds;
} sampled_product;

/* So many columns are solved together. */
enum { PANEL_ON_CORES = 8, PANEL_ON_GPU = 32 };

/* The rows of one block of Y = alpha S^-1 X. `solved` has all rows by levels, and the block's from first_row on. */
typedef struct {
    sparse_block S;
    dense_array X, Y, solved;
    int64_t first_row, cols;
    number alpha;
    unsigned *singular_row; /* the least, from 0; UINT32_MAX for none */
    unsigned *tickets;      /* on a GPU, one for each column */
} sparse_solve;

void multiply_on_cores(const job *j, const sparse_product *p);
void sample_on_cores(const job *j, const sampled_product *p);
void solve_on_cores(const job *j, const sparse_solve *s);

C_LINKAGE void launch_vector_product(const sparse_product *p, void *stream);
C_LINKAGE void launch_matrix_product(const sparse_product *p, void *stream);
C_LINKAGE void launch_split_rows(const sparse_product *p, void *stream);
C_LINKAGE void launch_sample(const sampled_product *p, void *stream);
C_LINKAGE void launch_softmax(const sparse_block *S, int64_t members, void *stream);
/* `solved` and the tickets must have all their bits set, where no earlier block has written. */
C_LINKAGE void launch_sparse_solve(const sparse_solve *s, int multiprocessors, void *stream);
C_LINKAGE void launch_pivot_report(const unsigned *singular_row, int *info, void *stream);
C_LINKAGE void launch_fill(void *data, int byte, int64_t bytes, void *stream);
/* From pageable memory, which may change as soon as it returns. */
C_LINKAGE void launch_upload(void *to, const void *from, int64_t bytes, void *stream);

#endif
