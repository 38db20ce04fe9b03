#include "tools/tegula/dense.h"

#include "tools/tegula/failure.h"
#include "tools/tegula/ranks.h"

#include <inttypes.h>
#include <stdlib.h>

static int64_t parts_in_column(const dense *A)
{
    return A->is_complex ? 2 * A->rows : A->rows;
}

static double *column_parts(const dense *A, int64_t col)
{
    return (double *)A->data + col * parts_in_column(A);
}

bool local_zeros(dense *A, bool is_complex, int64_t rows, int64_t cols)
{
    *A = (dense){.rows = rows, .cols = cols, .is_complex = is_complex};
    A->data = calloc((size_t)(parts_in_column(A) * cols) + 1, sizeof(double));
    return A->data || refuse("out of memory for a %" PRId64 " x %" PRId64 " matrix", rows, cols);
}

bool dense_zeros(dense *A, bool is_complex, int64_t rows, int64_t cols)
{
    *A = (dense){.rows = rows, .cols = cols, .is_complex = is_complex};
    return ON_LEADER(local_zeros(A, is_complex, rows, cols));
}

void dense_free(dense *A)
{
    free(A->data);
    A->data = NULL;
}

static bool wrap(const dense *A, tg_matrix *wrapped)
{
    return succeeded(wrap_on_leader(wrapped, A->is_complex ? TG_COMPLEX_DOUBLE : TG_DOUBLE, A->rows, A->cols, A->data));
}

bool dense_from_matrix(tg_matrix A, bool is_complex, dense *copy)
{
    tg_matrix wrapped = {0};
    bool copied = dense_zeros(copy, is_complex, A.rows, A.cols) && wrap(copy, &wrapped) &&
                  succeeded(tg_copy(NULL, A, wrapped)) && succeeded(tg_sync(wrapped));
    tg_free(&wrapped);
    return copied;
}

bool dense_into_matrix(const dense *A, tg_matrix target)
{
    tg_matrix wrapped = {0};
    bool copied = wrap(A, &wrapped) && succeeded(tg_copy(NULL, wrapped, target)) && succeeded(tg_sync(wrapped));
    tg_free(&wrapped);
    return copied;
}

bool dense_row_sums(const dense *A, dense *sums)
{
    if (!dense_zeros(sums, A->is_complex, A->rows, 1))
        return false;
    for (int64_t col = 0; sums->data && col < A->cols; col++)
        for (int64_t i = 0; i < parts_in_column(A); i++)
            column_parts(sums, 0)[i] += column_parts(A, col)[i];
    return true;
}
