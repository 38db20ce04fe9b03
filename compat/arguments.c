#include "compat/arguments.h"

#include "compat/dialect.h"

#include <string.h>

void insist(request *r, bool holds)
{
    r->is_valid = r->is_valid && holds;
}

void *read_address(request *r)
{
    return r->words[r->words_read++];
}

int64_t read_integer(request *r)
{
    return integer_at(r->entry->integer_type, read_address(r), 0);
}

int64_t read_size(request *r)
{
    const int64_t size = read_integer(r);
    insist(r, size >= 0 && size <= INT32_MAX);
    return r->is_valid ? size : 0;
}

char read_letter(request *r, const char *valid)
{
    const char given = *(const char *)read_address(r);
    const char letter = (char)(given >= 'a' && given <= 'z' ? given - 'a' + 'A' : given);
    insist(r, letter && strchr(valid, letter));
    return letter;
}

tg_op read_op(request *r, const char *valid_if_real, const char *valid_if_complex)
{
    const char letter = read_letter(r, is_complex(r) ? valid_if_complex : valid_if_real);
    return letter == 'N' ? TG_PLAIN : letter == 'T' ? TG_TRANSPOSED : TG_ADJOINT;
}

tg_side read_side(request *r)
{
    return read_letter(r, "LR") == 'L' ? TG_LEFT : TG_RIGHT;
}

tg_scalar read_scalar(request *r)
{
    return number_at(r->entry->type, read_address(r), 0);
}

double read_real(request *r)
{
    return (double)number_at(real_type(r), read_address(r), 0);
}

triangle_of *read_uplo(request *r)
{
    return read_letter(r, "LU") == 'L' ? tegula.lower : tegula.upper;
}

static const tg_matrix *read_matrix_as(request *r, usage use, tg_op op, int64_t rows, int64_t cols)
{
    operand *matrix = add_operand(r, MATRIX, use, op == TG_PLAIN ? rows : cols, op == TG_PLAIN ? cols : rows);
    matrix->op = op;
    matrix->data = read_address(r);
    read_layout(r, matrix);
    return &matrix->view;
}

const tg_matrix *read_matrix(request *r, usage use, int64_t rows, int64_t cols)
{
    return read_matrix_as(r, use, TG_PLAIN, use == UNUSED ? 0 : rows, use == UNUSED ? 0 : cols);
}

const tg_matrix *read_triangle(request *r, usage use, triangle_of *triangle, int64_t order)
{
    const tg_matrix *view = read_matrix(r, use, order, order);
    r->operands[r->operand_count - 1].triangle = triangle;
    return view;
}

const tg_matrix *read_factor(request *r, tg_op op, int64_t rows, int64_t cols)
{
    return read_matrix_as(r, INPUT, op, rows, cols);
}

const tg_matrix *read_vector(request *r, operand_kind kind, usage use, int64_t length)
{
    operand *vector = add_operand(r, kind, use, length, 1);
    vector->type = kind == PIVOTS ? r->entry->integer_type : kind == VALUES ? real_type(r) : vector->type;
    vector->data = read_address(r);
    vector->ld = length;
    return &vector->view;
}

void read_workspace(request *r, tg_type type, int64_t documented)
{
    workspace *w = &r->workspaces[r->workspace_count++];
    *w = (workspace){.type = type, .documented = dialect.is_distributed ? INT64_MAX : documented};
    w->data = read_address(r);
    w->position = r->words_read;
    w->length = read_integer(r);
    insist(r, w->length > 0);
}

void read_info(request *r)
{
    r->info_argument = read_address(r);
}
