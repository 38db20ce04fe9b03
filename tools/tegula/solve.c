/* tegula solve */
#include "tools/tegula/checks.h"
#include "tools/tegula/commands.h"
#include "tools/tegula/condition.h"
#include "tools/tegula/failure.h"
#include "tools/tegula/measure.h"
#include "tools/tegula/ranks.h"
#include "tools/tegula/report.h"

#include <inttypes.h>

enum { OPERAND_A, OPERAND_B };
enum { FLAG_OUTPUT, FLAG_METHOD, FLAG_TYPE };

typedef struct {
    const char *a_path, *b_path;
    const number_type *type;
    bool may_choose_method;
    int64_t cholesky_failed_at; /* a column, when LU has taken over */
    tg_matrix A, B;             /* as read; B is then in the working type, and becomes the solution */
    factorization factors;
    dense original_A, original_B, solution;
    double condition;
    measurement measured;
} linear_system;

static bool read_files(linear_system *problem)
{
    if (!succeeded(tg_read(NULL, &problem->A, TG_DENSE, problem->a_path)) || !check_square(problem->A, problem->a_path))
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

static bool choose_type(linear_system *problem, const arguments *given)
{
    const number_type *a = type_at((int)tg_type_of(problem->A));
    const number_type *b = problem->b_path ? type_at((int)tg_type_of(problem->B)) : a;
    const number_type *widest = type_with(a->is_complex || b->is_complex, a->is_double || b->is_double);
    problem->type = given->values[FLAG_TYPE] ? type_at(given->choices[FLAG_TYPE]) : widest;
    return problem->type->is_complex || !widest->is_complex ||
           refuse("%s: the matrix is complex, but --type %s is real; use --type %s",
                  a->is_complex ? problem->a_path : problem->b_path, problem->type->letter,
                  type_with(true, problem->type->is_double)->letter);
}

static bool keep_originals(linear_system *problem)
{
    bool is_complex = problem->type->is_complex;
    double order = (double)problem->A.rows, sides = problem->b_path ? (double)problem->B.cols : 1;
    return ON_LEADER(check_memory(order * (2 * order + 3 * sides), is_complex)) &&
           dense_from_matrix(problem->A, is_complex, &problem->original_A) &&
           (problem->b_path ? dense_from_matrix(problem->B, is_complex, &problem->original_B)
                            : dense_row_sums(&problem->original_A, &problem->original_B)) &&
           succeeded(tg_free(&problem->A)) && succeeded(tg_free(&problem->B));
}

static bool check_originals(const linear_system *problem)
{
    return check_values(&problem->original_A, problem->type, problem->a_path) &&
           check_values(&problem->original_B, problem->type, problem->b_path ? problem->b_path : "A times ones") &&
           (problem->may_choose_method || problem->factors.method != CHOLESKY ||
            check_hermitian(&problem->original_A, problem->type, problem->a_path, method_name(CHOLESKY)));
}

static void free_matrices(linear_system *problem)
{
    tg_free(&problem->A);
    tg_free(&problem->B);
    tg_free(&problem->factors.A);
    tg_free(&problem->factors.pivots);
}

/* Gives the status of the method itself, which it does not tell. */
static bool try_method(linear_system *problem, tg_status *status)
{
    factorization *f = &problem->factors;
    free_matrices(problem);
    if (!dense_to_matrix(&problem->original_A, problem->type->tag, &f->A) ||
        !dense_to_matrix(&problem->original_B, problem->type->tag, &problem->B) ||
        !start_measuring(&problem->measured, method_name((int)f->method)))
        return false;
    tg_context *ctx = problem->measured.ctx;
    const tg_status factored = factor(ctx, f);
    *status = stop_measuring(&problem->measured, factored ? factored : apply_inverse(ctx, f, TG_PLAIN, problem->B));
    return true;
}

static bool compute_solution(linear_system *problem)
{
    tg_status status = TG_OK;
    if (problem->may_choose_method)
        problem->factors.method = ON_LEADER(is_hermitian(&problem->original_A, problem->type)) ? CHOLESKY : LU;
    if (!try_method(problem, &status))
        return false;
    if (status == TG_NOT_POSITIVE_DEFINITE && problem->may_choose_method) {
        problem->cholesky_failed_at = tg_last_error()->info;
        problem->factors.method = LU;
        if (!try_method(problem, &status))
            return false;
    }
    json_text("method", method_name((int)problem->factors.method));
    if (problem->cholesky_failed_at > 0)
        json_integer("cholesky_failed_at", problem->cholesky_failed_at);
    if (status == TG_SINGULAR)
        return fail_numerically("%s: the matrix is singular: the pivot in column %" PRId64 " is zero", problem->a_path,
                                tg_last_error()->info);
    return succeeded(status) && estimate_condition(&problem->original_A, &problem->factors, &problem->condition) &&
           dense_from_matrix(problem->B, problem->type->is_complex, &problem->solution);
}

static void report_solution(const linear_system *problem, double error)
{
    const dense *X = &problem->solution;
    say("system:         %" PRId64 " x %" PRId64 ", %" PRId64 " right-hand side%s, %s\n", X->rows, X->rows, X->cols,
        plural(X->cols), problem->type->name);
    say("method:         %s", method_name((int)problem->factors.method));
    if (problem->cholesky_failed_at > 0)
        say(", since cholesky failed at column %" PRId64, problem->cholesky_failed_at);
    say("\nbackward error: %.2e\n", error);
    say("condition:      %.1e\n", problem->condition);
    json_integer("order", X->rows);
    json_integer("right_hand_sides", X->cols);
    json_text("type", problem->type->name);
    json_number("backward_error", error);
    report_measurement(&problem->measured);
}

static bool judge_solution(linear_system *problem)
{
    json_number("condition", problem->condition);
    /* Rounding seldom leaves a singular matrix a pivot of exactly zero, and its solution has a small backward error. */
    if (problem->condition * problem->type->epsilon >= 1)
        return fail_numerically("%s: the matrix is singular to the precision of %s: its condition number is about %.1e",
                                problem->a_path, problem->type->name, problem->condition);
    position at;
    if (find_non_finite(&problem->solution, &at))
        return fail_numerically("the solution overflows %s: element (%" PRId64 ", %" PRId64 ") is not finite",
                                problem->type->name, at.row + 1, at.col + 1);
    double error;
    if (!backward_error(&problem->original_A, &problem->solution, &problem->original_B, &error))
        return false;
    report_solution(problem, error);

    /* The threshold of LAPACK's tests. Underflow is the usual way past it. */
    return error <= 30 * (double)problem->solution.rows * problem->type->epsilon ||
           fail_numerically("the backward error is too large for %s: the system may need scaling", problem->type->name);
}

static bool run_solve(const arguments *given)
{
    const char *output = given->values[FLAG_OUTPUT];
    linear_system problem = {.a_path = given->operands[OPERAND_A],
                             .b_path = given->operands[OPERAND_B],
                             .may_choose_method = !given->values[FLAG_METHOD],
                             .factors.method = (solve_method)given->choices[FLAG_METHOD]};
    bool solved = (!output || ON_LEADER(check_output(output, given))) && read_files(&problem) &&
                  choose_type(&problem, given) && keep_originals(&problem) && ON_LEADER(check_originals(&problem)) &&
                  compute_solution(&problem) && ON_LEADER(judge_solution(&problem)) &&
                  (!output || succeeded(tg_write(NULL, problem.B, output)));
    free_matrices(&problem);
    dense_free(&problem.original_A);
    dense_free(&problem.original_B);
    dense_free(&problem.solution);
    return solved;
}

const subcommand solve_command = {
    .name = "solve",
    .purpose = "Solves A X = B, and prints the method, the backward error, the time and the devices.",
    .details = "A and B are Matrix Market or NumPy files. Without B it solves for A times ones.",
    .operands = {[OPERAND_A] = "A", [OPERAND_B] = "B"},
    .required_operands = 1,
    .takes_files = true,
    .flags = {[FLAG_OUTPUT] = {"--output", "-o", "X", NULL, "write the solution to X, which ends in .mtx or .npy"},
              [FLAG_METHOD] = {"--method", NULL, NULL, method_name,
                               "by default cholesky for a symmetric or Hermitian A, and lu otherwise or if that fails"},
              [FLAG_TYPE] = {"--type", NULL, NULL, type_letter,
                             "float, double, complex float or complex double; by default that of the files"}},
    .run = run_solve,
};
