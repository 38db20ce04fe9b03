/* tegula multiply */
#include "tools/tegula/checks.h"
#include "tools/tegula/commands.h"
#include "tools/tegula/failure.h"
#include "tools/tegula/measure.h"
#include "tools/tegula/norms.h"
#include "tools/tegula/outputs.h"
#include "tools/tegula/ranks.h"
#include "tools/tegula/report.h"

#include <inttypes.h>

enum { OPERAND_A, OPERAND_B };
enum { FLAG_OUTPUT, FLAG_TYPE };

typedef struct {
    const char *path;
    tg_matrix matrix; /* as read, and then in the working type and format */
    int64_t entries;  /* of a sparse file, on all ranks; otherwise -1 */
    bool stays_sparse;
} factor;

typedef struct {
    factor A, B;
    const number_type *type;
    tg_matrix C;
    dense found;
    measurement measured;
} product;

static bool is_sparse(const factor *f)
{
    return f->entries >= 0;
}

static bool read_factor(factor *f)
{
    if (!succeeded(tg_read(NULL, &f->matrix, TG_AS_STORED, f->path)))
        return false;
    f->entries = tg_format_of(f->matrix) == TG_SPARSE ? total_over_ranks(tg_entries(f->matrix)) : -1;
    return true;
}

static bool check_shapes(const product *p)
{
    const tg_matrix A = p->A.matrix, B = p->B.matrix;
    return A.cols == B.rows || refuse("%s: the matrix is %" PRId64 " x %" PRId64
                                      ", but must have a row for each of the %" PRId64 " column%s of %s",
                                      p->B.path, B.rows, B.cols, A.cols, plural(A.cols), p->A.path);
}

/* Of two sparse factors, the smaller is made dense. */
static void choose_formats(product *p)
{
    p->A.stays_sparse = is_sparse(&p->A) && (!is_sparse(&p->B) || p->A.matrix.rows >= p->B.matrix.cols);
    p->B.stays_sparse = is_sparse(&p->B) && !p->A.stays_sparse;
}

static double dense_elements(const factor *f)
{
    return f->stays_sparse ? 0 : (double)f->matrix.rows * (double)f->matrix.cols;
}

static bool check_room(const product *p)
{
    const double of_product = (double)p->A.matrix.rows * (double)p->B.matrix.cols;
    return check_memory(2 * (dense_elements(&p->A) + dense_elements(&p->B) + of_product), p->type->is_complex);
}

static bool check_factor(const factor *f, const number_type *type)
{
    if (is_sparse(f))
        return check_sparse_values(f->matrix, type, f->path);
    dense copy = {0};
    const bool is_sound =
        dense_from_matrix(f->matrix, type->is_complex, &copy) && ON_LEADER(check_values(&copy, type, f->path));
    dense_free(&copy);
    return is_sound;
}

static bool convert_factor(factor *f, tg_type type)
{
    if (tg_type_of(f->matrix) == type && f->stays_sparse == is_sparse(f))
        return true;
    tg_matrix read = f->matrix;
    f->matrix = (tg_matrix){0};
    const bool is_converted =
        succeeded(f->stays_sparse ? tg_create_sparse_like(NULL, &f->matrix, read, type, tg_entries(read))
                                  : tg_create(NULL, &f->matrix, type, read.rows, read.cols)) &&
        succeeded(tg_copy(NULL, read, f->matrix));
    tg_free(&read);
    return is_converted;
}

static bool prepare(product *p)
{
    const tg_type type = p->type->tag;
    choose_formats(p);
    return ON_LEADER(check_room(p)) && check_factor(&p->A, p->type) && check_factor(&p->B, p->type) &&
           convert_factor(&p->A, type) && convert_factor(&p->B, type) &&
           succeeded(tg_create(NULL, &p->C, type, p->A.matrix.rows, p->B.matrix.cols));
}

static tg_status submit(tg_context *ctx, const product *p)
{
    const tg_matrix A = p->A.matrix, B = p->B.matrix;
    if (p->A.stays_sparse)
        return tg_spmm(ctx, 1, A, B, 0, TG_NONE, p->C);
    if (p->B.stays_sparse)
        return tg_spmm(ctx, 1, tg_transpose(B), tg_transpose(A), 0, TG_NONE, tg_transpose(p->C));
    return tg_gemm(ctx, 1, A, B, 0, p->C);
}

static bool compute(product *p)
{
    return start_measuring(&p->measured, "multiply") &&
           succeeded(stop_measuring(&p->measured, submit(p->measured.ctx, p))) &&
           dense_from_matrix(p->C, p->type->is_complex, &p->found);
}

static void report_factor(const char *label, const char *name, const factor *f)
{
    say("%s:              %" PRId64 " x %" PRId64 ", ", label, f->matrix.rows, f->matrix.cols);
    json_open_object(name);
    json_integer("rows", f->matrix.rows);
    json_integer("cols", f->matrix.cols);
    json_text("format", f->stays_sparse ? "sparse" : "dense");
    if (is_sparse(f)) {
        say("sparse with %" PRId64 " entr%s%s\n", f->entries, f->entries == 1 ? "y" : "ies",
            f->stays_sparse ? "" : ", made dense");
        json_integer("entries", f->entries);
    } else {
        say("dense\n");
    }
    json_close();
}

static double frobenius_norm(const dense *A)
{
    return (double)column_length(&(dense){A->rows * A->cols, 1, A->is_complex, A->data}, 0);
}

static bool report(const product *p)
{
    position at;
    if (find_non_finite(&p->found, &at))
        return fail_numerically("the product overflows %s: element (%" PRId64 ", %" PRId64 ") is not finite",
                                p->type->name, at.row + 1, at.col + 1);
    const double norm = frobenius_norm(&p->found);
    report_factor("A", "a", &p->A);
    report_factor("B", "b", &p->B);
    say("product:        %" PRId64 " x %" PRId64 ", %s\nnorm:           %.6e\n", p->C.rows, p->C.cols, p->type->name,
        norm);
    json_integer("rows", p->C.rows);
    json_integer("cols", p->C.cols);
    json_text("type", p->type->name);
    json_number("norm", norm);
    report_measurement(&p->measured);
    return true;
}

static bool run_multiply(const arguments *given)
{
    product p = {.A.path = given->operands[OPERAND_A], .B.path = given->operands[OPERAND_B]};
    const bool is_done =
        ON_LEADER(check_outputs(&multiply_command, given, 1)) && read_factor(&p.A) && read_factor(&p.B) &&
        check_shapes(&p) &&
        choose_type(asked_type(given, FLAG_TYPE), p.A.matrix, p.A.path, p.B.matrix, p.B.path, &p.type) && prepare(&p) &&
        compute(&p) && ON_LEADER(report(&p)) && write_outputs(given, &p.C, 1);
    tg_free(&p.A.matrix);
    tg_free(&p.B.matrix);
    tg_free(&p.C);
    dense_free(&p.found);
    return is_done;
}

const subcommand multiply_command = {
    .name = "multiply",
    .purpose = "Finds C = A B, for sparse or dense A and B, and prints its norm, the time and the devices.",
    .details =
        "A and B are Matrix Market or NumPy files. One in coordinate format is sparse, and the others are dense.\n"
        "C is dense. If both are sparse, the smaller is made dense too.",
    .operands = {[OPERAND_A] = "A", [OPERAND_B] = "B"},
    .required_operands = 2,
    .takes_files = true,
    .flags = {[FLAG_OUTPUT] = {"--output", "-o", "C", NULL, "write the product to C, which ends in .mtx or .npy"},
              [FLAG_TYPE] = TYPE_FLAG},
    .run = run_multiply,
};
