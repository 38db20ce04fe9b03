/* Factors under test by Cholesky, LU and QR, and LAPACK's answers for them. */
#ifndef TESTS_FACTORS_FACTORED_H
#define TESTS_FACTORS_FACTORED_H

#include "tests/support/problems.h"
#include "tests/support/sweep.h"

#include <lapacke.h>

enum {
    METHOD_COUNT = TG_QR + 1,
    OP_COUNT = TG_ADJOINT + 1,
    FACTOR_VARIANTS = METHOD_COUNT * ORIENTATION_COUNT,
    SOLVE_VARIANTS = FACTOR_VARIANTS * OP_COUNT
};

/* Of the test or the trial that is running. */
extern tg_method method;

typedef struct {
    tg_factor **F;
    view A;
    dense a; /* all of it, also where A is a triangle */
    tg_type type;
    unsigned flags;
} factored;

static inline dense suitable(tg_type type, int64_t rows, int64_t cols)
{
    return method == TG_CHOLESKY ? well_conditioned(type, rows) : random_dense(type, rows, cols);
}

/* A is not handed to the library yet, since other operands may have to be filled in its storage. */
static inline factored prepared(view A, unsigned flags, dense values)
{
    A = method == TG_CHOLESKY ? part_of(A, (part)random_below(TRIANGLE_COUNT)) : A;
    dense a = fill(A, values);
    return (factored){scratch_factor(), A, method == TG_CHOLESKY ? hermitian_from(a) : a, A.of->type, flags};
}

static inline factored started(factored f)
{
    assert_ok(tg_factorize(context, method, f.flags, use(f.A), f.F));
    return f;
}

static inline factored factor_of(tg_type type, unsigned flags, dense values)
{
    return started(prepared(new_matrix(type, values.rows, values.cols), flags, values));
}

static inline factored prepared_for(trial *t, bool is_square)
{
    const unsigned flags = one_in(2) ? TG_IN_PLACE : 0;
    method = (tg_method)choose(t, METHOD_COUNT);
    view A = operand(t, t->size.m, is_square || method != TG_QR ? t->size.m : t->size.k);
    return prepared(A, flags, suitable(t->type, A.rows, A.cols));
}

static inline void accept_factors(factored f)
{
    assert_ok(tg_factor_check(*f.F));
    if (f.flags & TG_IN_PLACE)
        accept_changes(f.A, TG_OK);
}

static inline dense top_rows(dense A, int64_t count)
{
    dense top = constant(count, A.cols, 0);
    FOR_EACH_ELEMENT (top, i, j)
        AT(top, i, j) = AT(A, i, j);
    return top;
}

static inline dense lapack_solution(dense a, dense b)
{
    const int m = (int)a.rows, n = (int)a.cols;
    dense x = constant(m > n ? m : n, b.cols, 0);
    FOR_EACH_ELEMENT (b, i, j)
        AT(x, i, j) = AT(b, i, j);
    if (m > 0 && n > 0)
        ck_assert_int_eq(
            LAPACKE_zgels(LAPACK_COL_MAJOR, 'N', m, n, (int)b.cols, scaled(1, a).values, m, x.values, (int)x.rows), 0);
    return m > 0 ? top_rows(x, n) : constant(n, b.cols, 0);
}

static inline tg_matrix part_in(factored f, tg_part which)
{
    tg_matrix piece = {0};
    assert_ok(tg_factor_part(*f.F, which, &piece));
    return piece;
}

static inline dense tall_side_of(dense a)
{
    return a.rows < a.cols ? adjoint_of(a) : a;
}

static inline dense lapack_lu(dense a, int **pivots)
{
    dense factors = scaled(1, a);
    const int n = (int)a.rows;
    *pivots = scratch((size_t)n * sizeof **pivots);
    ck_assert_int_eq(LAPACKE_zgetrf(LAPACK_COL_MAJOR, n, n, factors.values, n ? n : 1, *pivots), 0);
    return factors;
}

static inline double condition_of(dense a)
{
    return a.rows ? one_norm(a) * one_norm(lapack_solution(a, identity(a.rows))) : 1;
}

static inline double lapack_rcond(factored f)
{
    dense tall = scaled(1, tall_side_of(f.a));
    const int m = (int)tall.rows, n = (int)tall.cols;
    int *pivots = NULL;
    double rcond = 1;
    if (n == 0)
        return rcond;
    if (method == TG_QR) {
        ck_assert_int_eq(LAPACKE_zgeqrf(LAPACK_COL_MAJOR, m, n, tall.values, m, constant(n, 1, 0).values), 0);
        ck_assert_int_eq(LAPACKE_ztrcon(LAPACK_COL_MAJOR, '1', 'U', 'N', n, tall.values, m, &rcond), 0);
    } else if (method == TG_CHOLESKY) {
        ck_assert_int_eq(LAPACKE_zpotrf(LAPACK_COL_MAJOR, 'L', n, tall.values, n), 0);
        ck_assert_int_eq(LAPACKE_zpocon(LAPACK_COL_MAJOR, 'L', n, tall.values, n, one_norm(f.a), &rcond), 0);
    } else {
        ck_assert_int_eq(
            LAPACKE_zgecon(LAPACK_COL_MAJOR, '1', n, lapack_lu(f.a, &pivots).values, n, one_norm(f.a), &rcond), 0);
    }
    return rcond;
}

static inline dense upper_factor_of(dense a)
{
    dense tall = scaled(1, tall_side_of(a));
    const int m = (int)tall.rows, n = (int)tall.cols;
    if (n > 0)
        ck_assert_int_eq(LAPACKE_zgeqrf(LAPACK_COL_MAJOR, m, n, tall.values, m, constant(n, 1, 0).values), 0);
    dense r = top_rows(tall, n);
    FOR_EACH_ELEMENT (r, i, j)
        AT(r, i, j) *= i <= j;
    return r;
}

static inline double rcond_of(factored f)
{
    view R = new_matrix(TG_DOUBLE, 1, 1);
    assert_ok(tg_rcond(context, *f.F, use(R)));
    return creal(*result_of(R).values);
}

/* Up to rounding the method never finds more than the true condition, and it should find about as much as LAPACK. */
static inline void assert_rcond(factored f)
{
    const double rcond = rcond_of(f), exact = 1 / condition_of(method == TG_QR ? upper_factor_of(f.a) : f.a);
    ck_assert_double_ge(rcond, exact - RESIDUAL_LIMIT * unit_roundoff(f.type));
    ck_assert_double_le(rcond, fmin(2 * lapack_rcond(f), 1));
}

#endif
