/* What the factors with a diagonal of values share. */
#include "algorithms/factors/factor.h"

#include <float.h>

view use_values(call *c, const tg_factor *F)
{
    const view values = use_owned(c, F, VALUES, READS);
    return c->stopped ? (view){0} : gathered(c, values);
}

bool has_vectors(const tg_factor *F)
{
    return F->packed.cols >= min64(F->rows, F->cols);
}

bool require_kept_vectors(call *c, const tg_factor *F)
{
    return require_that(c, 1, F, has_vectors(F), "was made with TG_VALUES_ONLY, so it has no vectors");
}

static void divide_rows(call *c, view divisors, tiles X, tiles Y)
{
    for (int64_t j = 0; j < X.nt; j++)
        for (int64_t i = 0; i < X.mt; i++)
            task_combine(c, (combination){.alpha = 1, .divides = true},
                         part(divisors, i * X.nb, 0, tile(X, i, j).rows, 1), tile(X, i, j), tile(Y, i, j));
}

void solve_by_values(call *c, tiles U, view divisors, tiles V, view B, view X)
{
    const tiles Y = cut(temporary(c, B.type, U.whole.cols, B.cols, U.nb), U.nb);
    const int64_t split = cutting_for_stage(c, work_on(GEMM, B.type, U.whole.cols, B.cols, B.rows)).split;
    gemm(c, split, 1, adjoint_tiles(U), conform(c, B, READS, U.nb), 0, Y);
    divide_rows(c, divisors, Y, Y);
    gemm(c, 1, 1, V, Y, 0, conform(c, X, OVERWRITES, U.nb));
}

void invert_by_values(call *c, tiles U, view divisors, tiles V, view X)
{
    const tiles Y = adjoint_tiles(cut(temporary(c, X.type, V.whole.rows, V.whole.cols, V.nb), V.nb));
    divide_rows(c, divisors, adjoint_tiles(V), Y);
    gemm(c, 1, 1, adjoint_tiles(Y), adjoint_tiles(U), 0, conform(c, X, OVERWRITES, V.nb));
}

void extend_by_values(call *c, const tg_factor *F, tiles packed, determinant product)
{
    (void)packed;
    task_extend_determinant(c, OF_TRIANGLE, use_values(c, F), product);
}

/* The least magnitude over the largest, which starts above zero so that the zero matrix gives 0. */
view rcond_of_values(call *c, const tg_factor *F)
{
    const combination quotient = {.alpha = 1, .divides = true};
    use_factor(c, F, 0);
    const view values = use_values(c, F), ratios = temporary(c, TG_DOUBLE, values.rows, 1, values.rows);
    const view largest = temporary(c, TG_DOUBLE, 1, 1, 1), condition = temporary(c, TG_DOUBLE, 1, 1, 1);
    const view rcond = temporary(c, TG_DOUBLE, 1, 1, 1);
    task_laset(c, DBL_TRUE_MIN, DBL_TRUE_MIN, largest);
    task_measure(c, LARGEST, values, largest);
    task_laset(c, 1, 1, ratios);
    task_combine(c, (combination){.alpha = 1}, largest, ratios, ratios);
    task_combine(c, quotient, values, ratios, ratios);
    task_laset(c, 1, 1, condition);
    task_measure(c, LARGEST, ratios, condition);
    task_laset(c, 1, 1, rcond);
    task_combine(c, quotient, condition, rcond, rcond);
    return rcond;
}
