/* One call of LAPACK or ScaLAPACK on its way through Tegula. A mapping reads the arguments, asks `accepted`, and
 * submits. Until a submission has succeeded nothing has changed, and the call can still be passed on. */
#ifndef COMPAT_REQUEST_H
#define COMPAT_REQUEST_H

#include "compat/entry.h"
#include "compat/loader.h"
#include "compat/numbers.h"
#include "compat/routines.h"

enum { MOST_OPERANDS = 6, MOST_WORKSPACES = 3, QUERY = -1 };

typedef enum { UNUSED, INPUT, OUTPUT } usage;
/* Pivots and tau go with the diagonal of the first matrix. */
typedef enum { MATRIX, PIVOTS, TAU, VALUES, TEMPORARY } operand_kind;

typedef tg_matrix triangle_of(tg_matrix A);

/* Of a distributed matrix, with offsets from 0. */
typedef struct {
    int context, block_rows, block_cols, first_row, first_col;
    int64_t row, col;
} distribution;

typedef struct {
    operand_kind kind;
    usage use;
    tg_type type;
    tg_op op;
    triangle_of *triangle;  /* NULL for all of it */
    int64_t rows, cols, ld; /* as stored */
    void *data;
    void *gathered; /* on a grid, all the pivots or all of tau */
    distribution spread;
    tg_matrix whole, view;
} operand;

typedef struct {
    tg_type type;
    void *data;
    int position; /* of the length among the arguments */
    int64_t length, documented;
} workspace;

typedef struct request {
    entry *entry;
    void *const *words;
    int words_read;
    double size;
    tg_context *ctx;
    struct tg_grid *grid;
    int processes;
    operand operands[MOST_OPERANDS];
    workspace workspaces[MOST_WORKSPACES];
    int operand_count, workspace_count;
    void *info_argument;
    bool is_valid, is_too_small, is_reported, has_begun, has_ended;
    tg_status status;
    int64_t info;
} request;

outcome serve(entry *e, void *const words[MOST_WORDS], double size);

bool is_complex(const request *r);
tg_type real_type(const request *r);
tg_matrix with_op(tg_op op, tg_matrix A);
operand *add_operand(request *r, operand_kind kind, usage use, int64_t rows, int64_t cols);

/* If so, the operands have their views. */
bool accepted(request *r);
/* Beside the first matrix, or NULL without the memory. */
const tg_matrix *temporary(request *r, tg_type type, int64_t rows, int64_t cols);
/* The largest magnitude in A, or NaN. It waits. */
double largest_in(request *r, tg_matrix A);
/* Takes the status of a routine, and tells whether it was submitted. */
bool submit(request *r, tg_status status);
/* Waits for a factorization. */
bool may_go_on_with(request *r, tg_matrix factors);
/* Waits for the results, and sets the status and info, which a mapping may then correct. */
void conclude(request *r);

#endif
