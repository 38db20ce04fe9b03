/* tegula eig */
#include "tools/tegula/checks.h"
#include "tools/tegula/commands.h"
#include "tools/tegula/eigen_accuracy.h"
#include "tools/tegula/failure.h"
#include "tools/tegula/measure.h"
#include "tools/tegula/outputs.h"
#include "tools/tegula/ranks.h"
#include "tools/tegula/report.h"

#include <inttypes.h>
#include <string.h>

enum { OPERAND_A, OPERAND_B };
enum { FLAG_OUTPUT, FLAG_VECTORS, OUTPUTS, FLAG_RANGE = OUTPUTS, FLAG_TYPE };

typedef struct {
    const char *a_path, *b_path, *w_path, *z_path, *range;
    const number_type *type;
    int64_t order, first, count;
    tg_matrix A, B, w, Z; /* A and B as read, and then in the working type */
    dense original_A, original_B, values, vectors;
    measurement measured;
} eigenproblem;

static bool read_range(eigenproblem *p)
{
    char first[32];
    const size_t length = strcspn(p->range, ":");
    if (!p->range[length] || length >= sizeof first)
        return refuse("--range is '%s', but must be FIRST:COUNT, such as 0:10 for the lowest ten", p->range);
    snprintf(first, sizeof first, "%.*s", (int)length, p->range);
    return read_count(first, "FIRST of --range", 0, INT32_MAX, &p->first) &&
           read_count(p->range + length + 1, "COUNT of --range", 1, INT32_MAX, &p->count);
}

static bool read_files(eigenproblem *p)
{
    if (!succeeded(tg_read(NULL, &p->A, TG_DENSE, p->a_path)) || !check_square(p->A, p->a_path, "eig", ""))
        return false;
    p->order = p->A.rows;
    p->count = p->range ? p->count : p->order;
    if (p->first + p->count > p->order)
        return refuse("--range %s goes past the %" PRId64 " eigenvalue%s of %s; FIRST counts from 0", p->range,
                      p->order, plural(p->order), p->a_path);
    return !p->b_path ||
           (succeeded(tg_read(NULL, &p->B, TG_DENSE, p->b_path)) &&
            ((p->B.rows == p->order && p->B.cols == p->order) ||
             refuse("%s: the matrix is %" PRId64 " x %" PRId64 ", but must be %" PRId64 " x %" PRId64 " like %s",
                    p->b_path, p->B.rows, p->B.cols, p->order, p->order, p->a_path)));
}

static bool check_original(const dense *M, const number_type *type, const char *path)
{
    return check_values(M, type, path) && check_hermitian(M, type, BY_LARGEST_ELEMENTS, path, "eig");
}

/* Keeps the matrix as it was read, and puts one of the working type in its place. */
static bool take_over(const eigenproblem *p, const char *path, tg_matrix *M, dense *original)
{
    return dense_from_matrix(*M, p->type->is_complex, original) && succeeded(tg_free(M)) &&
           ON_LEADER(check_original(original, p->type, path)) &&
           succeeded(tg_create(NULL, M, p->type->tag, p->order, p->order)) && dense_into_matrix(original, tg_lower(*M));
}

static bool prepare(eigenproblem *p)
{
    const double n = (double)p->order, elements = n * n * (p->b_path ? 2 : 1) + (p->z_path ? n * (double)p->count : 0);
    return ON_LEADER(check_memory(2 * elements, p->type->is_complex)) &&
           take_over(p, p->a_path, &p->A, &p->original_A) &&
           (!p->b_path || take_over(p, p->b_path, &p->B, &p->original_B)) &&
           succeeded(tg_create(NULL, &p->w, type_with(false, p->type->is_double)->tag, p->count, 1));
}

static bool compute(eigenproblem *p)
{
    const tg_matrix A = tg_lower(p->A), B = tg_lower(p->B);
    p->Z = p->z_path ? tg_block(p->A, 0, 0, p->order, p->count) : TG_NONE;
    if (!p->z_path) {
        dense_free(&p->original_A);
        dense_free(&p->original_B);
    }
    if (!start_measuring(&p->measured, "eig"))
        return false;
    tg_context *ctx = p->measured.ctx;
    const tg_status status =
        stop_measuring(&p->measured, p->b_path ? tg_sygvd(ctx, TG_AX_BX, 0, A, B, p->first, p->w, p->Z)
                                               : tg_syevd(ctx, A, p->first, p->w, p->Z));
    if (status == TG_NOT_POSITIVE_DEFINITE)
        return fail_numerically(
            "%s: the matrix is not positive definite, as B must be: Cholesky fails at column %" PRId64, p->b_path,
            tg_last_error()->info);
    if (status == TG_NOT_FINITE)
        return fail_numerically("the eigenvalues overflow %s", p->type->name);
    return succeeded(status) && dense_from_matrix(p->w, false, &p->values) &&
           (!p->z_path || dense_from_matrix(p->Z, p->type->is_complex, &p->vectors));
}

static void report_problem(const eigenproblem *p)
{
    say("problem:        %s of order %" PRId64 ", %s\n", p->b_path ? "A z = w B z" : "A z = w z", p->order,
        p->type->name);
    say("range:          %" PRId64 " eigenvalue%s from number %" PRId64 "%s\n", p->count, plural(p->count), p->first,
        p->z_path ? ", with vectors" : "");
    json_integer("order", p->order);
    json_truth("is_generalized", p->b_path);
    json_text("type", p->type->name);
    json_integer("first", p->first);
    json_integer("count", p->count);
}

static bool report_accuracy(eigenproblem *p)
{
    eigen_accuracy found;
    position at;
    if (find_non_finite(&p->vectors, &at))
        return fail_numerically("the vectors overflow %s: B is too near to singular", p->type->name);
    if (!measure_eigen_accuracy(&p->original_A, &p->original_B, &p->values, &p->vectors, &found))
        return false;
    say("residual:       %.2e\northogonality:  %.2e\n", found.residual, found.orthogonality);
    json_number("residual", found.residual);
    json_number("orthogonality", found.orthogonality);
    char warning[200];
    const bool is_poor = !(fmax(found.residual, found.orthogonality) <= sqrt(p->type->epsilon));
    snprintf(warning, sizeof warning, "the vectors have lost over half the digits of %s%s", p->type->name,
             p->b_path ? ": B is ill-conditioned" : "");
    json_text("warning", is_poor ? warning : NULL);
    if (is_poor)
        warn("%s", warning);
    return true;
}

static bool report(eigenproblem *p)
{
    const double *w = p->values.data;
    const int digits = p->type->digits;
    report_problem(p);
    if (p->count > 0)
        say("lowest:         %.*g\nhighest:        %.*g\n", digits, w[0], digits, w[p->count - 1]);
    if (p->z_path && !report_accuracy(p))
        return false;
    report_measurement(&p->measured);
    report_values("eigenvalues", "eigenvalues", w, p->count, digits, !p->w_path);
    return true;
}

static bool run_eig(const arguments *given)
{
    eigenproblem p = {given->operands[OPERAND_A], given->operands[OPERAND_B], given->values[FLAG_OUTPUT],
                      given->values[FLAG_VECTORS], .range = given->values[FLAG_RANGE]};
    const number_type *asked = asked_type(given, FLAG_TYPE);
    const bool solved = (!p.range || read_range(&p)) && ON_LEADER(check_outputs(&eig_command, given, OUTPUTS)) &&
                        read_files(&p) && choose_type(asked, p.A, p.a_path, p.B, p.b_path, &p.type) && prepare(&p) &&
                        compute(&p) && ON_LEADER(report(&p)) &&
                        write_outputs(given, (const tg_matrix[]){p.w, p.Z}, OUTPUTS);
    tg_free(&p.A);
    tg_free(&p.B);
    tg_free(&p.w);
    dense_free(&p.original_A);
    dense_free(&p.original_B);
    dense_free(&p.values);
    dense_free(&p.vectors);
    return solved;
}

const subcommand eig_command = {
    .name = "eig",
    .purpose = "Finds the eigenvalues of a symmetric or Hermitian A, in ascending order, and on request their vectors.",
    .details = "A and B are Matrix Market or NumPy files. With a positive definite B it solves A z = w B z.",
    .operands = {[OPERAND_A] = "A", [OPERAND_B] = "B"},
    .required_operands = 1,
    .takes_files = true,
    .flags = {[FLAG_OUTPUT] = {"--output", "-o", "W", NULL,
                               "write the eigenvalues to W, which ends in .mtx or .npy, and do not list them"},
              [FLAG_VECTORS] = {"--vectors", NULL, "Z", NULL, "write the eigenvectors to Z, one in each column"},
              [FLAG_RANGE] = {"--range", NULL, "FIRST:COUNT", NULL,
                              "only so many, from number FIRST on; the lowest is number 0"},
              [FLAG_TYPE] = TYPE_FLAG},
    .run = run_eig,
};
