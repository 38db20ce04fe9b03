/* Cholesky and LU. */
#include "compat/arguments.h"
#include "compat/dialect.h"

#include <math.h>

static const tg_matrix *read_lone_triangle(request *r)
{
    triangle_of *uplo = read_uplo(r);
    const int64_t n = read_size(r);
    const tg_matrix *A = read_triangle(r, OUTPUT, uplo, n);
    read_info(r);
    return A;
}

static void potrf(request *r)
{
    const tg_matrix *A = read_lone_triangle(r);
    if (accepted(r))
        submit(r, tegula.potrf(r->ctx, *A));
}

/* LAPACK leaves singular factors untouched. A zero over itself is NaN. */
static bool are_invertible(request *r, tg_matrix factors)
{
    const tg_matrix pivots = tegula.diagonal(factors), *ones = temporary(r, r->entry->type, factors.rows, 1);
    return ones && !tegula.divide(r->ctx, pivots, pivots, *ones) && !isnan(largest_in(r, *ones));
}

static void potri(request *r)
{
    const tg_matrix *A = read_lone_triangle(r);
    if (accepted(r) && are_invertible(r, *A))
        submit(r, tegula.potri(r->ctx, *A));
}

static void solve_by_cholesky(request *r, bool factors)
{
    triangle_of *uplo = read_uplo(r);
    const int64_t n = read_size(r), count = read_size(r);
    const tg_matrix *A = read_triangle(r, factors ? OUTPUT : INPUT, uplo, n), *B = read_matrix(r, OUTPUT, n, count);
    read_info(r);
    if (accepted(r) && (!factors || (submit(r, tegula.potrf(r->ctx, *A)) && may_go_on_with(r, *A))))
        submit(r, tegula.potrs(r->ctx, *A, *B));
}

static void potrs(request *r)
{
    solve_by_cholesky(r, false);
}

static void posv(request *r)
{
    solve_by_cholesky(r, true);
}

static void getrf(request *r)
{
    const int64_t m = read_size(r), n = read_size(r);
    const tg_matrix *A = read_matrix(r, OUTPUT, m, n), *pivots = read_vector(r, PIVOTS, OUTPUT, lesser(m, n));
    read_info(r);
    if (accepted(r))
        submit(r, tegula.getrf(r->ctx, *A, *pivots));
}

static void solve_by_lu(request *r, bool factors)
{
    const tg_op op = factors ? TG_PLAIN : read_op(r, "NTC", "NTC");
    const int64_t n = read_size(r), count = read_size(r);
    const usage use = factors ? OUTPUT : INPUT;
    const tg_matrix *A = read_matrix(r, use, n, n), *pivots = read_vector(r, PIVOTS, use, n);
    const tg_matrix *B = read_matrix(r, OUTPUT, n, count);
    read_info(r);
    if (accepted(r) && (!factors || (submit(r, tegula.getrf(r->ctx, *A, *pivots)) && may_go_on_with(r, *A))))
        submit(r, tegula.getrs(r->ctx, op, *A, *pivots, *B));
}

static void getrs(request *r)
{
    solve_by_lu(r, false);
}

static void gesv(request *r)
{
    solve_by_lu(r, true);
}

static void getri(request *r)
{
    const int64_t n = read_size(r);
    const tg_matrix *A = read_matrix(r, OUTPUT, n, n), *pivots = read_vector(r, PIVOTS, INPUT, n);
    read_workspace(r, r->entry->type, n);
    if (dialect.is_distributed)
        read_workspace(r, r->entry->integer_type, 0);
    read_info(r);
    if (accepted(r) && are_invertible(r, *A))
        submit(r, tegula.getri(r->ctx, *A, *pivots));
}

const routine potrf_routine = {potrf, CHOLESKY, 1, 1};
const routine potrs_routine = {potrs, SOLVES, 1, 2};
const routine posv_routine = {posv, CHOLESKY, 1, 1};
const routine potri_routine = {potri, INVERSES, 1, 1};
const routine getrf_routine = {getrf, LU, 0, 2};
const routine getrs_routine = {getrs, SOLVES, 1, 2};
const routine gesv_routine = {gesv, LU, 0, 1};
const routine getri_routine = {getri, INVERSES, 0, 1};
