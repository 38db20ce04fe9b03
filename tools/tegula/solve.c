/* tegula solve */
#include "tools/tegula/checks.h"
#include "tools/tegula/commands.h"
#include "tools/tegula/failure.h"
#include "tools/tegula/measure.h"
#include "tools/tegula/ranks.h"

#include <inttypes.h>

enum { OPERAND_A, OPERAND_B };
enum { FLAG_OUTPUT, FLAG_METHOD, FLAG_TYPE };

typedef struct {
    const char *name;
    bool needs_hermitian;
    tg_status (*solve)(tg_matrix A, tg_matrix B); /* overwrites A, and B with the solution */
} solve_method;

typedef struct {
    const char *a_path, *b_path;
    const solve_method *method;
    const number_type *type;
    tg_matrix A, B; /* first as read, then in the working type */
    dense original_A, original_B, solution;
    measurement measured;
} linear_system;

static tg_status solve_by_cholesky(tg_matrix A, tg_matrix B)
{
    tg_status status = tg_potrf(NULL, tg_lower(A));
    return status ? status : tg_potrs(NULL, tg_lower(A), B);
}

/* The first is the default. */
static const solve_method methods[] = {{"cholesky", true, solve_by_cholesky}, {0}};

static const char *method_name(int index)
{
    return methods[index].name;
}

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
           (!problem->method->needs_hermitian ||
            check_hermitian(&problem->original_A, problem->type, problem->a_path, problem->method->name));
}

static bool compute_solution(linear_system *problem)
{
    return dense_to_matrix(&problem->original_A, problem->type->tag, &problem->A) &&
           dense_to_matrix(&problem->original_B, problem->type->tag, &problem->B) &&
           start_measuring(&problem->measured) && succeeded(problem->method->solve(problem->A, problem->B)) &&
           stop_measuring(&problem->measured) &&
           dense_from_matrix(problem->B, problem->type->is_complex, &problem->solution);
}

static bool judge_solution(linear_system *problem)
{
    position at;
    if (find_non_finite(&problem->solution, &at))
        return fail_numerically("the solution overflows %s: element (%" PRId64 ", %" PRId64 ") is not finite",
                                problem->type->name, at.row + 1, at.col + 1);
    double error;
    if (!backward_error(&problem->original_A, &problem->solution, &problem->original_B, &error))
        return false;

    printf("system:         %" PRId64 " x %" PRId64 ", %" PRId64 " right-hand side%s, %s\n", problem->A.rows,
           problem->A.cols, problem->B.cols, plural(problem->B.cols), problem->type->name);
    printf("method:         %s\n", problem->method->name);
    printf("backward error: %.2e\n", error);
    print_measurement(&problem->measured);

    /* The threshold of LAPACK's tests. Underflow is the usual way past it. */
    return error <= 30 * (double)problem->A.rows * problem->type->epsilon ||
           fail_numerically("the backward error is too large for %s: the system may need scaling", problem->type->name);
}

static bool run_solve(const arguments *given)
{
    const char *output = given->values[FLAG_OUTPUT];
    linear_system problem = {.a_path = given->operands[OPERAND_A],
                             .b_path = given->operands[OPERAND_B],
                             .method = &methods[given->choices[FLAG_METHOD]]};
    bool solved = (!output || ON_LEADER(check_output(output, given))) && read_files(&problem) &&
                  choose_type(&problem, given) && keep_originals(&problem) && ON_LEADER(check_originals(&problem)) &&
                  compute_solution(&problem) && ON_LEADER(judge_solution(&problem)) &&
                  (!output || succeeded(tg_write(NULL, problem.B, output)));
    tg_free(&problem.A);
    tg_free(&problem.B);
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
    .flags = {[FLAG_OUTPUT] = {"--output", "-o", "X", NULL, "write the solution to X, which ends in .mtx or .npy"},
              [FLAG_METHOD] = {"--method", NULL, NULL, method_name,
                               "cholesky needs a symmetric or Hermitian positive definite A"},
              [FLAG_TYPE] = {"--type", NULL, NULL, type_letter,
                             "float, double, complex float or complex double; by default that of the files"}},
    .run = run_solve,
};
