/* QR and least squares. */
#include "compat/arguments.h"
#include "compat/dialect.h"

#include <float.h>

static void geqrf(request *r)
{
    const int64_t m = read_size(r), n = read_size(r);
    const tg_matrix *A = read_matrix(r, OUTPUT, m, n), *tau = read_vector(r, TAU, OUTPUT, lesser(m, n));
    read_workspace(r, r->entry->type, n);
    read_info(r);
    if (accepted(r))
        submit(r, tegula.geqrf(r->ctx, *A, *tau));
}

static void ormqr(request *r)
{
    const tg_side side = read_side(r);
    const tg_op op = read_op(r, "NT", "NC");
    const int64_t m = read_size(r), n = read_size(r), k = read_size(r), order = side == TG_LEFT ? m : n;
    insist(r, k <= order);
    const tg_matrix *A = read_matrix(r, INPUT, order, k), *tau = read_vector(r, TAU, INPUT, k);
    const tg_matrix *C = read_matrix(r, OUTPUT, m, n);
    read_workspace(r, r->entry->type, side == TG_LEFT ? n : m);
    read_info(r);
    if (accepted(r))
        submit(r, tegula.ormqr(r->ctx, side, op, *A, *tau, *C));
}

static void orgqr(request *r)
{
    const int64_t m = read_size(r), n = read_size(r), k = read_size(r);
    insist(r, k <= n && n <= m);
    const tg_matrix *A = read_matrix(r, OUTPUT, m, n), *tau = read_vector(r, TAU, INPUT, k);
    read_workspace(r, r->entry->type, n);
    read_info(r);
    if (accepted(r))
        submit(r, tegula.orgqr(r->ctx, tegula.block(*A, 0, 0, m, k), *tau, *A));
}

/* Outside this range LAPACK first scales a matrix, and it answers a zero A with zeros. */
static bool needs_no_scaling(request *r, tg_matrix A)
{
    const double least = real_type(r) == TG_FLOAT ? (double)(FLT_MIN / FLT_EPSILON) : DBL_MIN / DBL_EPSILON;
    const double largest = largest_in(r, A);
    return largest >= least / 2 && largest <= 2 / least;
}

/* Tegula calls columns dependent that are so up to rounding. LAPACK minds only an exact zero, and ScaLAPACK nothing. */
static int64_t first_zero_on_diagonal(const operand *A)
{
    for (int64_t i = 0; i < lesser(A->rows, A->cols) && !dialect.is_distributed; i++)
        if (number_at(A->type, A->data, i * (A->ld + 1)) == 0)
            return i + 1;
    return 0;
}

static void gels(request *r)
{
    const tg_op op = read_op(r, "NT", "NC");
    const int64_t m = read_size(r), n = read_size(r), count = read_size(r);
    const tg_matrix *A = read_matrix(r, OUTPUT, m, n), *room = read_matrix(r, OUTPUT, greater(m, n), count);
    insist(r, count > 0);
    read_workspace(r, r->entry->type, lesser(m, n) + greater(lesser(m, n), count));
    read_info(r);
    if (!accepted(r))
        return;
    const tg_matrix M = with_op(op, *A);
    const tg_matrix B = tegula.block(*room, 0, 0, M.rows, count), X = tegula.block(*room, 0, 0, M.cols, count);
    if (!needs_no_scaling(r, M) || !needs_no_scaling(r, B) || !submit(r, tegula.gels(r->ctx, M, B, X)))
        return;
    conclude(r);
    if (r->status == TG_SINGULAR)
        r->info = first_zero_on_diagonal(&r->operands[0]);
}

const routine geqrf_routine = {geqrf, QR, 0, 2};
const routine ormqr_routine = {ormqr, REFLECTIONS, 2, 3};
const routine orgqr_routine = {orgqr, QR, 0, 3};
const routine gels_routine = {gels, QR, 1, 2};
