/* Checks of arguments. Each returns whether the call may go on, and otherwise refuses it, naming the argument. */
#ifndef RUNTIME_REQUIRE_H
#define RUNTIME_REQUIRE_H

#include "runtime/call.h"

enum {
    FULL = 1, /* no triangle cuts it */
    TRIANGLE = 2,
    SQUARE = 4,
    STORED_DIAGONAL = 8,
    OUTPUT = 16 | STORED_DIAGONAL, /* overlaps no earlier argument */
    ANY_TYPE = 32,                 /* need not have the type of the first matrix */
    INTEGERS = 64 | ANY_TYPE,
    FLOATING = 128 | ANY_TYPE, /* may also be half or bfloat16 */
    EVERY_TYPE = 256 | FLOATING,
    SPARSE = 512, /* without it, it must be dense */
    MAY_BE_BATCH = 1024
};

bool refuse(call *c, tg_status status, int position, const char *name, const char *reason, ...) PRINTF_LIKE(5);

/* These name the argument by its spelling in the routine. */
#define require(c, position, matrix, needs) require_matrix(c, position, #matrix, matrix, needs)
#define require_that(c, position, argument, condition, ...) \
    ((condition) ? !(c)->stopped : (refuse(c, TG_INVALID_ARGUMENT, position, #argument, __VA_ARGS__), false))
#define require_shape(c, position, matrix, rows, cols) require_matrix_shape(c, position, #matrix, matrix, rows, cols)
#define require_scalar(c, position, scalar, matrix) require_scalar_fits(c, position, #scalar, scalar, matrix)
/* For an output that was required without OUTPUT, since some overlaps are allowed. */
#define require_apart(c, position, output, input)                                      \
    require_that(c, position, output, !views_overlap(view_of(input), view_of(output)), \
                 "is written, and overlaps " #input)
#define require_complex_like(c, position, output, input)                                                \
    require_that(c, position, output, is_complex(tg_type_of(output)) || !is_complex(tg_type_of(input)), \
                 "has a real type, which would drop the imaginary parts of " #input)
/* For a matrix that was required with FLOATING, and so in any type. */
#define require_type_like(c, position, matrix, model) \
    require_type_of(c, position, #matrix, matrix, #model, model, false)
/* The same for the result of a product, which may also be float if its factors are narrower. */
#define require_type_of_product(c, position, result, factor) \
    require_type_of(c, position, #result, result, #factor, factor, true)

/* One of an enum's values, which run from 0 to `last`. */
#define require_choice(c, position, choice, last, type) require_in_enum(c, position, #choice, choice, last, type)

/* An operand of a routine. */
bool require_matrix(call *c, int position, const char *name, tg_matrix A, unsigned needs);
/* Any view of a live matrix. */
bool require_view(call *c, int position, const char *name, tg_matrix A);
bool require_matrix_shape(call *c, int position, const char *name, tg_matrix A, int64_t rows, int64_t cols);
bool require_type_of(call *c, int position, const char *name, tg_matrix A, const char *name_of_model, tg_matrix model,
                     bool may_be_widened);
bool require_scalar_fits(call *c, int position, const char *name, tg_scalar value, tg_matrix A);
bool require_in_enum(call *c, int position, const char *name, unsigned value, unsigned last, const char *type);
/* That a worker can get at the storage's memory. */
bool require_reachable(call *c, int position, const char *name, const storage *s);
/* For a call on one view that is no routine, and that the ranks of its grid must all make. */
bool require_on_all_ranks(call *c, int position, const char *name, tg_matrix A);
bool require_stream(call *c, int position, void *stream);

#endif
