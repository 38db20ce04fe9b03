#include "steps.h"

#include "tests/support/dense.h"
#include "tests/support/ranks.h"

static tg_status first_failure;
static char message[1024];

tg_status take_first_failure(void)
{
    const tg_status taken = first_failure;
    first_failure = TG_OK;
    return taken;
}

const char *message_of_first_failure(void)
{
    return message;
}

bool step(tg_status status)
{
    const int64_t sum = sum_over_ranks(status), squares = sum_over_ranks((int64_t)status * status);
    ck_assert_msg(sum * sum == squares * rank_count, "the ranks differ; rank %d has \"%s\" (%s)", own_rank,
                  tg_status_string(status), tg_last_error()->message);
    if (status && !first_failure) {
        first_failure = status;
        (void)snprintf(message, sizeof message, "%s", tg_last_error()->message);
    }
    return status == TG_OK;
}

/* Each row of the matrix adds up to 2 order - 1, so the solution is all ones. */
void solve_in_steps(tg_method method, tg_type type, int64_t order, int64_t right_hand_sides)
{
    const double row_sum = 2 * (double)order - 1;
    tg_matrix A = {0}, X = {0};
    tg_factor *F = NULL;
    tg_scalar last = 0;
    const bool is_solved =
        step(tg_create(context, &A, type, order, order)) &&
        step(tg_create(context, &X, type, order, right_hand_sides)) && step(tg_laset(context, 1, (double)order, A)) &&
        step(tg_laset(context, row_sum, row_sum, X)) &&
        step(tg_factorize(context, method, 0, method == TG_CHOLESKY || method == TG_EIGEN ? tg_lower(A) : A, &F)) &&
        step(tg_solve(context, F, TG_PLAIN, X, X)) && step(tg_element(X, order - 1, right_hand_sides - 1, &last));
    while (!step(tg_wait(context)) || !step(tg_wait(NULL)))
        continue;
    tg_factor_free(F);
    step(tg_free(&A));
    step(tg_free(&X));
    if (is_solved)
        ck_assert_double_eq_tol(creal(last), 1, RESIDUAL_LIMIT * (double)order * unit_roundoff(type));
}
