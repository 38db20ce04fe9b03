/* tegula solve */
#include "tools/tegula/accuracy.h"
#include "tools/tegula/checks.h"
#include "tools/tegula/commands.h"
#include "tools/tegula/failure.h"
#include "tools/tegula/measure.h"
#include "tools/tegula/methods.h"
#include "tools/tegula/outputs.h"
#include "tools/tegula/ranks.h"
#include "tools/tegula/report.h"
#include "tools/tegula/scaling.h"

#include <inttypes.h>
#include <math.h>

enum { OPERAND_A, OPERAND_B };
enum { FLAG_OUTPUT, FLAG_METHOD, FLAG_TYPE };

typedef struct {
    const char *a_path, *b_path;
    const number_type *type;
    tg_method method;
    bool may_choose_method;
    int64_t cholesky_failed_at; /* a column, when LU has taken over */
    tg_matrix A, B, X;          /* A and B as read, and then scaled and in the working type */
    scaling scales;
    tg_factor *factor;
    dense original_A, original_B, solution;
    int64_t rank; /* full, unless an SVD finds less */
    double condition;
    measurement measured;
} linear_system;

static bool read_files(linear_system *problem)
{
    if (!succeeded(tg_read(NULL, &problem->A, TG_DENSE, problem->a_path)))
        return false;
    if (!problem->may_choose_method && problem->method != TG_QR && problem->method != TG_SVD &&
        !check_square(problem->A, problem->a_path, method_name(problem->method), "; use --method qr"))
        return false;
    if (!problem->b_path)
        return true;
    if (!succeeded(tg_read(NULL, &problem->B, TG_DENSE, problem->b_path)))
        return false;
    return problem->B.rows == problem->A.rows ||
           refuse("%s: the right-hand side is %" PRId64 " x %" PRId64 ", but must have the %" PRId64 " row%s of %s",
                  problem->b_path, problem->B.rows, problem->B.cols, problem->A.rows, plural(problem->A.rows),
                  problem->a_path);
}

static bool keep_originals(linear_system *problem)
{
    bool is_complex = problem->type->is_complex;
    double rows = (double)problem->A.rows, cols = (double)problem->A.cols;
    double sides = problem->b_path ? (double)problem->B.cols : 1;
    return ON_LEADER(check_memory(2 * (rows * cols + (rows + cols) * sides), is_complex)) &&
           dense_from_matrix(problem->A, is_complex, &problem->original_A) &&
           (problem->b_path ? dense_from_matrix(problem->B, is_complex, &problem->original_B)
                            : dense_row_sums(&problem->original_A, &problem->original_B)) &&
           succeeded(tg_free(&problem->A)) && succeeded(tg_free(&problem->B));
}

static bool check_originals(const linear_system *problem)
{
    return check_values(&problem->original_A, problem->type, problem->a_path) &&
           check_values(&problem->original_B, problem->type, problem->b_path ? problem->b_path : "A times ones") &&
           (problem->may_choose_method || problem->method != TG_CHOLESKY ||
            check_hermitian(&problem->original_A, problem->type, BY_DIAGONAL, problem->a_path,
                            method_name(TG_CHOLESKY)));
}

static void free_attempt(linear_system *problem)
{
    tg_factor_free(problem->factor);
    problem->factor = NULL;
    tg_free(&problem->A);
    tg_free(&problem->B);
    tg_free(&problem->X);
    scaling_free(&problem->scales);
}

/* Gives the status of the method itself, which it does not tell. */
static bool try_method(linear_system *problem, tg_status *status)
{
    const dense *A = &problem->original_A, *B = &problem->original_B;
    const tg_type type = problem->type->tag;
    scaling *s = &problem->scales;
    free_attempt(problem);
    if (!choose_scaling(A, B, problem->method, s) || !scaled_matrix(A, s->of_rows, s->of_cols, type, &problem->A) ||
        !scaled_matrix(B, s->of_rows, s->of_sides, type, &problem->B) ||
        !succeeded(tg_create(NULL, &problem->X, type, A->cols, B->cols)) ||
        !start_measuring(&problem->measured, method_name(problem->method)))
        return false;
    const tg_status submitted =
        factor_and_solve(problem->measured.ctx, problem->method, problem->A, problem->B, problem->X, &problem->factor);
    *status = stop_measuring(&problem->measured, submitted);
    return true;
}

static tg_method first_method(const linear_system *problem)
{
    if (problem->original_A.rows != problem->original_A.cols)
        return TG_QR;
    return ON_LEADER(is_hermitian(&problem->original_A, problem->type)) ? TG_CHOLESKY : TG_LU;
}

static const char *defect_of(const dense *A)
{
    return A->rows == A->cols ? "singular" : "rank deficient";
}

static bool fail_at_dependence(const linear_system *problem, int64_t index)
{
    const dense *A = &problem->original_A;
    if (problem->method == TG_LU)
        return fail_numerically("%s: the matrix is singular: the pivot in column %" PRId64 " is zero", problem->a_path,
                                index);
    return fail_numerically("%s: the matrix is %s: %s %" PRId64 " depends on the others, to the precision of %s",
                            problem->a_path, defect_of(A), A->rows < A->cols ? "row" : "column", index,
                            problem->type->name);
}

/* It is read back once more, so that what is judged is what the working type can hold. */
static bool fetch_solution(linear_system *problem)
{
    dense *X = &problem->solution;
    if (!dense_from_matrix(problem->X, problem->type->is_complex, X))
        return false;
    unscale_solution(&problem->scales, X);
    const bool stored = dense_into_matrix(X, problem->X);
    dense_free(X);
    return stored && dense_from_matrix(problem->X, problem->type->is_complex, X);
}

static bool examine_factor(linear_system *problem)
{
    const dense *A = &problem->original_A;
    problem->rank = A->rows < A->cols ? A->rows : A->cols;
    return problem->method == TG_SVD ? find_rank_and_condition(problem->factor, &problem->rank, &problem->condition)
                                     : estimate_condition(problem->factor, &problem->condition);
}

static bool compute_solution(linear_system *problem)
{
    tg_status status = TG_OK;
    if (problem->may_choose_method)
        problem->method = first_method(problem);
    if (!try_method(problem, &status))
        return false;
    if (status == TG_NOT_POSITIVE_DEFINITE && problem->may_choose_method) {
        problem->cholesky_failed_at = tg_last_error()->info;
        problem->method = TG_LU;
        if (!try_method(problem, &status))
            return false;
    }
    json_text("method", method_name(problem->method));
    if (problem->cholesky_failed_at > 0)
        json_integer("cholesky_failed_at", problem->cholesky_failed_at);
    if (status == TG_SINGULAR)
        return fail_at_dependence(problem, tg_last_error()->info);
    return succeeded(status) && examine_factor(problem) && fetch_solution(problem);
}

static void report_system(const linear_system *problem)
{
    const int64_t rows = problem->original_A.rows, cols = problem->original_A.cols, sides = problem->solution.cols;
    say("system:         %" PRId64 " x %" PRId64 ", %" PRId64 " right-hand side%s, %s\n", rows, cols, sides,
        plural(sides), problem->type->name);
    say("method:         %s", method_name(problem->method));
    if (problem->cholesky_failed_at > 0)
        say(", since cholesky failed at column %" PRId64, problem->cholesky_failed_at);
    const char *const aims[2][2] = {{"", ", for the least norm"},
                                    {", for least squares", ", for least squares and then the least norm"}};
    say("%s\n", aims[problem->rank < rows][problem->rank < cols]);
    if (problem->method == TG_SVD) {
        say("rank:           %" PRId64 "\n", problem->rank);
        json_integer("rank", problem->rank);
    }
    if (rows == cols)
        json_integer("order", rows);
    json_integer("rows", rows);
    json_integer("cols", cols);
    json_integer("right_hand_sides", sides);
    json_text("type", problem->type->name);
}

static void report_accuracy(const linear_system *problem, const accuracy *found)
{
    const dense *A = &problem->original_A;
    if (problem->rank < A->rows)
        say("residual norm:  %.6e\n", found->residual_norm);
    if (problem->rank < A->cols)
        say("solution norm:  %.6e\n", found->solution_norm);
    say("backward error: %.2e\n", found->backward_error);
    say("condition:      %.1e\n", problem->condition);
    json_number("residual_norm", found->residual_norm);
    json_number("solution_norm", found->solution_norm);
    json_number("backward_error", found->backward_error);
}

static void warn_of_lost_digits(const linear_system *problem, const accuracy *found)
{
    const number_type *type = problem->type;
    const double condition = problem->condition;
    const bool is_lost = error_bound(found, condition, type->epsilon) > 0.1;
    char cause[80] = "", warning[240];
    /* Rounding seldom leaves a singular matrix a pivot of exactly zero, and its solution has a small backward error. */
    if (condition * type->epsilon >= 1)
        snprintf(cause, sizeof cause, ", so the matrix is %s to that precision", defect_of(&problem->original_A));
    else if (condition * found->misfit > 1)
        snprintf(cause, sizeof cause, ", and the residual is too large for it");
    snprintf(warning, sizeof warning,
             "the solution may have no correct digit in %s: the condition number is about %.1e%s", type->name,
             condition, cause);
    json_text("warning", is_lost ? warning : NULL);
    if (is_lost)
        warn("%s", warning);
}

static bool judge_solution(linear_system *problem)
{
    const dense *A = &problem->original_A;
    const number_type *type = problem->type;
    json_number("condition", problem->condition);
    if (!isfinite(problem->condition))
        return fail_numerically("%s: the matrix is %s: its condition number overflows %s", problem->a_path,
                                defect_of(A), type->name);
    position at;
    if (find_non_finite(&problem->solution, &at))
        return fail_numerically("the solution overflows %s: element (%" PRId64 ", %" PRId64 ") is not finite",
                                type->name, at.row + 1, at.col + 1);
    accuracy found;
    if (!measure_accuracy(A, problem->rank < A->rows, &problem->solution, &problem->original_B, &found))
        return false;
    report_system(problem);
    report_accuracy(problem, &found);
    report_measurement(&problem->measured);

    /* The threshold of LAPACK's tests. Underflow is the usual way past it. */
    double bound = 30 * (double)(A->rows > A->cols ? A->rows : A->cols) * type->epsilon;
    /* The singular values that were left out are small in the 2-norm, which is not the one that is measured. */
    if (problem->rank < A->rows && problem->rank < A->cols)
        bound *= sqrt((double)A->rows * (double)A->cols);
    if (!(found.backward_error <= bound))
        return fail_numerically("the backward error is too large for %s: the system may need scaling", type->name);
    warn_of_lost_digits(problem, &found);
    return true;
}

static bool run_solve(const arguments *given)
{
    linear_system problem = {.a_path = given->operands[OPERAND_A],
                             .b_path = given->operands[OPERAND_B],
                             .may_choose_method = !given->values[FLAG_METHOD],
                             .method = method_at(given->choices[FLAG_METHOD])};
    const number_type *asked = asked_type(given, FLAG_TYPE);
    bool solved = ON_LEADER(check_outputs(&solve_command, given, 1)) && read_files(&problem) &&
                  choose_type(asked, problem.A, problem.a_path, problem.B, problem.b_path, &problem.type) &&
                  keep_originals(&problem) && ON_LEADER(check_originals(&problem)) && compute_solution(&problem) &&
                  ON_LEADER(judge_solution(&problem)) && write_outputs(given, &problem.X, 1);
    free_attempt(&problem);
    dense_free(&problem.original_A);
    dense_free(&problem.original_B);
    dense_free(&problem.solution);
    return solved;
}

const subcommand solve_command = {
    .name = "solve",
    .purpose = "Solves A X = B, and prints the method, the backward error, the condition, the time and the devices.",
    .details = "A and B are Matrix Market or NumPy files. Without B it solves for A times ones.\n"
               "A tall A gets the solution of least squares, and a wide one that of least norm.\n"
               "With --method svd, A may have any rank.",
    .operands = {[OPERAND_A] = "A", [OPERAND_B] = "B"},
    .required_operands = 1,
    .takes_files = true,
    .flags =
        {[FLAG_OUTPUT] = {"--output", "-o", "X", NULL, "write the solution to X, which ends in .mtx or .npy"},
         [FLAG_METHOD] = {"--method", NULL, NULL, method_choice,
                          "by default qr if A is not square, cholesky if it is positive definite, and otherwise lu"},
         [FLAG_TYPE] = TYPE_FLAG},
    .run = run_solve,
};
