/* Reads a call's arguments one after another. One that LAPACK would refuse, or that we cannot honour, makes the request
 * invalid, and so the next library gets to judge it. */
#ifndef COMPAT_ARGUMENTS_H
#define COMPAT_ARGUMENTS_H

#include "compat/request.h"

void insist(request *r, bool holds);
void *read_address(request *r);
int64_t read_integer(request *r);
int64_t read_size(request *r);
/* In upper case. */
char read_letter(request *r, const char *valid);
tg_op read_op(request *r, const char *valid_if_real, const char *valid_if_complex);
tg_side read_side(request *r);
tg_scalar read_scalar(request *r);
double read_real(request *r);
triangle_of *read_uplo(request *r);

/* These give where the view will be once the request is accepted. A matrix that is UNUSED is TG_NONE. */
const tg_matrix *read_matrix(request *r, usage use, int64_t rows, int64_t cols);
const tg_matrix *read_triangle(request *r, usage use, triangle_of *triangle, int64_t order);
/* op(A), which is rows x cols. */
const tg_matrix *read_factor(request *r, tg_op op, int64_t rows, int64_t cols);
const tg_matrix *read_vector(request *r, operand_kind kind, usage use, int64_t length);

/* An array and its length. LAPACK takes `documented`, and also whatever a query answers. */
void read_workspace(request *r, tg_type type, int64_t documented);
void read_info(request *r);

#endif
