/* With A = R S C for diagonal R and C, the inverse of S is C A^-1 R, so the factors of A serve. Its norm comes from one
 * round of Hager's method, which finds it exactly where a single tiny singular value dominates. */
#include "tools/tegula/condition.h"

#include "tools/tegula/failure.h"
#include "tools/tegula/ranks.h"

#include <float.h>
#include <math.h>

typedef struct {
    const factorization *factors;
    dense of_rows, of_cols; /* R and C */
    dense x;
    double norm, inverse_norm; /* of S */
} estimate;

static double size_at(const dense *A, int64_t row, int64_t col)
{
    return A->is_complex ? fmin(cabs(dense_at(A, row, col)), DBL_MAX) : fabs(creal(dense_at(A, row, col)));
}

/* The largest element of each row, and then of each column, becomes 1. */
static void scale_by_largest(const dense *A, double *of_rows, double *of_cols)
{
    for (int64_t col = 0; col < A->cols; col++)
        for (int64_t row = 0; row < A->rows; row++)
            of_rows[row] = fmax(of_rows[row], size_at(A, row, col));
    double least = DBL_MAX, most = 0;
    for (int64_t row = 0; row < A->rows; row++) {
        least = fmin(least, of_rows[row]);
        most = fmax(most, of_rows[row]);
    }
    /* R and C share the size of A, which keeps the vectors that are solved for within range. */
    const double share = sqrt(sqrt(least) * sqrt(most));
    for (int64_t row = 0; row < A->rows; row++)
        of_rows[row] /= share;
    for (int64_t col = 0; col < A->cols; col++)
        for (int64_t row = 0; row < A->rows; row++)
            of_cols[col] = fmax(of_cols[col], size_at(A, row, col) / of_rows[row]);
}

static void scale(estimate *e, const dense *A)
{
    double *of_rows = e->of_rows.data, *of_cols = e->of_cols.data;
    if (e->factors->method == CHOLESKY) {
        for (int64_t i = 0; i < A->rows; i++)
            of_rows[i] = of_cols[i] = sqrt(size_at(A, i, i));
    } else {
        scale_by_largest(A, of_rows, of_cols);
    }
    for (int64_t col = 0; col < A->cols; col++) {
        double sum = 0;
        for (int64_t row = 0; row < A->rows; row++)
            sum += size_at(A, row, col) / of_rows[row] / of_cols[col];
        e->norm = fmax(e->norm, sum);
    }
}

static void set_element(dense *x, int64_t i, double complex value)
{
    if (x->is_complex)
        ((double complex *)x->data)[i] = value;
    else
        ((double *)x->data)[i] = creal(value);
}

static void multiply(dense *x, const dense *diagonal)
{
    for (int64_t i = 0; x->data && i < x->rows; i++)
        set_element(x, i, dense_at(x, i, 0) * creal(dense_at(diagonal, i, 0)));
}

/* x = op(S)^-1 x */
static bool solve_scaled(estimate *e, tg_op op)
{
    tg_matrix x = {0};
    multiply(&e->x, op == TG_PLAIN ? &e->of_rows : &e->of_cols);
    bool solved =
        dense_to_matrix(&e->x, tg_type_of(e->factors->A), &x) && succeeded(apply_inverse(NULL, e->factors, op, x));
    dense_free(&e->x);
    solved = solved && dense_from_matrix(x, e->x.is_complex, &e->x);
    tg_free(&x);
    if (solved)
        multiply(&e->x, op == TG_PLAIN ? &e->of_cols : &e->of_rows);
    return solved;
}

/* Of norm 1 at most, and irregular, since the null vectors of real matrices are often orthogonal to plain ones. */
static void start_vector(dense *x)
{
    for (int64_t i = 0; x->data && i < x->rows; i++)
        set_element(x, i, cos((double)i * (double)i) / (double)x->rows);
}

static void take_signs(dense *x)
{
    for (int64_t i = 0; x->data && i < x->rows; i++)
        set_element(x, i, size_at(x, i, 0) > 0 ? dense_at(x, i, 0) / size_at(x, i, 0) : 1);
}

static void keep_only_largest(dense *x)
{
    int64_t largest = 0;
    for (int64_t i = 0; x->data && i < x->rows; i++)
        largest = size_at(x, i, 0) > size_at(x, largest, 0) ? i : largest;
    for (int64_t i = 0; x->data && i < x->rows; i++)
        set_element(x, i, i == largest);
}

static bool try_vector(estimate *e)
{
    if (!solve_scaled(e, TG_PLAIN))
        return false;
    double norm = 0;
    for (int64_t i = 0; e->x.data && i < e->x.rows; i++)
        norm += cabs(dense_at(&e->x, i, 0));
    e->inverse_norm = fmax(e->inverse_norm, isnan(norm) ? HUGE_VAL : norm);
    return true;
}

static bool run_estimate(estimate *e, const dense *A)
{
    if (is_leader())
        scale(e, A);
    start_vector(&e->x);
    if (!try_vector(e))
        return false;
    take_signs(&e->x);
    if (!solve_scaled(e, TG_ADJOINT))
        return false;
    keep_only_largest(&e->x);
    return try_vector(e);
}

bool estimate_condition(const dense *A, const factorization *f, double *condition)
{
    estimate e = {.factors = f};
    const bool estimated = dense_zeros(&e.of_rows, false, A->rows, 1) && dense_zeros(&e.of_cols, false, A->rows, 1) &&
                           dense_zeros(&e.x, A->is_complex, A->rows, 1) && run_estimate(&e, A);
    *condition = fmax(e.norm * e.inverse_norm, 1);
    dense_free(&e.of_rows);
    dense_free(&e.of_cols);
    dense_free(&e.x);
    return estimated;
}
