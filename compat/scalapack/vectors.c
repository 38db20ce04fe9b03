#include "compat/scalapack/vectors.h"

#include "compat/scalapack/grids.h"

#include <string.h>

typedef struct {
    bool has_row, has_col;
    char *own, *gathered;
} element_place;

static element_place place_of(const operand *A, blacs_grid g, const operand *vector, int64_t i)
{
    const distribution *d = &A->spread;
    const int64_t size = (int64_t)bytes_of(vector->type);
    const int64_t local = vector->kind == PIVOTS ? tegula.cyclic_local_index(d->row + i, d->block_rows, g.rows)
                                                 : tegula.cyclic_local_index(d->col + i, d->block_cols, g.cols);
    return (element_place){tegula.cyclic_owner(d->row + i, d->block_rows, d->first_row, g.rows) == g.row,
                           tegula.cyclic_owner(d->col + i, d->block_cols, d->first_col, g.cols) == g.col,
                           (char *)vector->data + local * size, (char *)vector->gathered + i * size};
}

static void copy_element(const operand *vector, void *to, const void *from, int64_t pivot_shift)
{
    if (vector->kind == PIVOTS)
        set_integer(vector->type, to, integer_at(vector->type, from, 0) + pivot_shift);
    else
        memcpy(to, from, bytes_of(vector->type));
}

/* The owner of a diagonal element speaks for it, and all others bring zero bits. */
void gather_vector(const operand *A, operand *vector)
{
    const blacs_grid g = blacs_grid_of(A->spread.context);
    for (int64_t i = 0; i < vector->rows; i++) {
        const element_place p = place_of(A, g, vector, i);
        if (p.has_row && p.has_col)
            copy_element(vector, p.gathered, p.own, -A->spread.row);
    }
    const int words = (int)((size_t)vector->rows * bytes_of(vector->type) / sizeof(uint32_t));
    require_mpi_success(MPI_Allreduce(MPI_IN_PLACE, vector->gathered, words, MPI_UINT32_T, MPI_BOR,
                                      communicator_of(A->spread.context)));
}

void deal_vector(const operand *A, operand *vector)
{
    const blacs_grid g = blacs_grid_of(A->spread.context);
    for (int64_t i = 0; i < vector->rows; i++) {
        const element_place p = place_of(A, g, vector, i);
        if (vector->kind == PIVOTS ? p.has_row : p.has_col)
            copy_element(vector, p.own, p.gathered, A->spread.row);
    }
}
