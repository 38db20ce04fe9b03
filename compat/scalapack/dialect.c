/* ScaLAPACK's operands: blocks of distributed arrays. */
#include "compat/dialect.h"

#include "compat/arguments.h"
#include "compat/scalapack/grids.h"
#include "compat/scalapack/vectors.h"

#include <stdlib.h>
#include <string.h>

void pxerbla_(const int *context, const char *name, const int *number, size_t name_length);

/* docs/lapack.md has the measurements. */
const struct dialect dialect = {.library = "libtegula-scalapack",
                                .is_distributed = true,
                                .copies_of_operands = 3,
                                .families = {[PRODUCTS] = {8192, 8192, 0},
                                             [SOLVES] = {NEVER, 8192, 0},
                                             [CHOLESKY] = {NEVER, 8192, 0},
                                             [LU] = {NEVER, 4096, 0},
                                             [INVERSES] = {NEVER, 4096, 0},
                                             [QR] = {NEVER, 4096, 0},
                                             [REFLECTIONS] = {NEVER, 4096, 0},
                                             [PENCILS] = {4096, 4096, 0},
                                             [EIGENPROBLEMS] = {NEVER, 4096, 2},
                                             [SVD] = {1024, 1024, 7}}};

/* PBLAS has a longer descriptor too, whose first block may have a size of its own. */
enum { PLAIN_DESCRIPTOR = 1, LONG_DESCRIPTOR = 2 };

typedef struct {
    int kind, context, rows, cols, block_rows, block_cols, first_row, first_col, ld;
} descriptor;

static descriptor read_descriptor(request *r)
{
    const int *d = read_address(r);
    const int *tail = d[0] == LONG_DESCRIPTOR ? d + 6 : d + 4;
    insist(r, d[0] == PLAIN_DESCRIPTOR || (d[0] == LONG_DESCRIPTOR && d[4] == tail[0] && d[5] == tail[1]));
    return (descriptor){d[0], d[1], d[2], d[3], tail[0], tail[1], tail[2], tail[3], tail[4]};
}

static int context_of(const request *r)
{
    return r->operands[0].spread.context;
}

void read_layout(request *r, operand *matrix)
{
    if (matrix->use == UNUSED) {
        r->words_read += 3;
        return;
    }
    const int64_t row = read_integer(r) - 1, col = read_integer(r) - 1;
    const descriptor d = read_descriptor(r);
    matrix->spread = (distribution){d.context, d.block_rows, d.block_cols, d.first_row, d.first_col, row, col};
    const blacs_grid g = blacs_grid_of(context_of(r));
    const int64_t own_rows = tegula.cyclic_local_size(d.rows, d.block_rows, g.row, d.first_row, g.rows);
    const int64_t own_cols = tegula.cyclic_local_size(d.cols, d.block_cols, g.col, d.first_col, g.cols);
    insist(r, d.context == context_of(r) && own_rows >= 0 && own_cols >= 0);
    insist(r, row >= 0 && col >= 0 && row + matrix->rows <= d.rows && col + matrix->cols <= d.cols);
    insist(r, d.ld >= (own_cols > 0 ? greater(own_rows, 1) : 1));
    matrix->ld = greater(d.ld, own_rows);
}

bool all_agree(const request *r, bool holds)
{
    return blacs_grid_of(context_of(r)).rows > 0 && holds_on_all(context_of(r), holds);
}

bool start_for(request *r, bool *has_gpu)
{
    r->grid = grid_for(context_of(r), has_gpu);
    const blacs_grid g = blacs_grid_of(context_of(r));
    r->processes = g.rows * g.cols;
    return r->grid != NULL;
}

static bool is_matrix(const operand *o)
{
    return o->kind == MATRIX && o->use != UNUSED;
}

static bool have_same_layout(distribution a, distribution b)
{
    return a.block_rows == b.block_rows && a.block_cols == b.block_cols && a.first_row == b.first_row &&
           a.first_col == b.first_col;
}

/* Blocks of one array may share a tile, so they must be views of one wrap. A rank that holds nothing of two arrays may
 * have one address for both. */
static operand *first_in_same_array(request *r, operand *o)
{
    operand *first = r->operands;
    while (first < o && !(is_matrix(first) && have_same_layout(first->spread, o->spread) &&
                          all_agree(r, first->data == o->data && first->ld == o->ld)))
        first++;
    return first;
}

/* The wrap ends with the last block that is used, so no more than that is ever moved to a GPU. */
static bool wrap_matrices(request *r)
{
    operand *owners[MOST_OPERANDS] = {NULL};
    for (int i = 0; i < r->operand_count; i++)
        owners[i] = is_matrix(&r->operands[i]) ? first_in_same_array(r, &r->operands[i]) : NULL;
    for (int i = 0; i < r->operand_count; i++) {
        operand *o = &r->operands[i];
        int64_t rows = 0, cols = 0;
        for (int j = i; j < r->operand_count; j++)
            if (owners[j] == o) {
                rows = greater(rows, r->operands[j].spread.row + r->operands[j].rows);
                cols = greater(cols, r->operands[j].spread.col + r->operands[j].cols);
            }
        const distribution *d = &o->spread;
        const tg_block_cyclic layout = {d->block_rows, d->block_cols, d->first_row, d->first_col};
        if (owners[i] == o &&
            tegula.wrap_distributed(r->ctx, &o->whole, r->grid, o->type, rows, cols, o->data, o->ld, layout))
            return false;
        if (owners[i])
            o->view = tegula.block(owners[i]->whole, d->row, d->col, o->rows, o->cols);
    }
    return true;
}

/* A rank without the memory brings NULL, and the wrap then fails on all. */
static bool wrap_vector(request *r, operand *o)
{
    const bool is_dealt = o->kind != VALUES;
    o->gathered = is_dealt ? calloc((size_t)o->rows, bytes_of(o->type)) : NULL;
    if (tegula.wrap_replicated(r->ctx, &o->whole, r->grid, o->type, o->rows, 1, is_dealt ? o->gathered : o->data,
                               o->ld))
        return false;
    o->view = o->whole;
    if (o->use != OUTPUT)
        gather_vector(&r->operands[0], o);
    return true;
}

bool wrap_operands(request *r)
{
    bool is_wrapped = wrap_matrices(r);
    for (operand *o = r->operands; o < r->operands + r->operand_count && is_wrapped; o++)
        is_wrapped = o->kind == MATRIX || wrap_vector(r, o);
    return is_wrapped;
}

void hand_back(const request *r, operand *o)
{
    if (o->gathered && o->use == OUTPUT && r->has_begun)
        deal_vector(&r->operands[0], o);
    free(o->gathered);
}

void raise_error(const request *r, const char *name, int number)
{
    const int context = context_of(r);
    pxerbla_(&context, name, &number, strlen(name));
}
