/* tegula svd */
#include "tools/tegula/commands.h"
#include "tools/tegula/decomposition.h"
#include "tools/tegula/factor_accuracy.h"
#include "tools/tegula/failure.h"
#include "tools/tegula/outputs.h"
#include "tools/tegula/ranks.h"
#include "tools/tegula/report.h"

/* The flags of the results come first, and number them. */
enum { VALUES, LEFT, RIGHT, RESULTS, FLAG_FULL = RESULTS, FLAG_TYPE };

typedef struct {
    decomposition input;
    const char *const *paths;
    bool is_full;
    tg_matrix results[RESULTS];
    dense found[RESULTS];
} svd_problem;

static bool is_wanted(const svd_problem *p, int result)
{
    return result == VALUES || p->paths[result];
}

static tg_matrix result_or_none(const svd_problem *p, int result)
{
    return is_wanted(p, result) ? p->results[result] : TG_NONE;
}

static bool prepare(svd_problem *p)
{
    const number_type *type = p->input.type;
    const int64_t m = p->input.A.rows, n = p->input.A.cols, k = m < n ? m : n;
    const int64_t shapes[RESULTS][2] = {{k, 1}, {m, p->is_full ? m : k}, {p->is_full ? n : k, n}};
    double elements = 0;
    for (int i = 0; i < RESULTS; i++)
        elements += is_wanted(p, i) ? (double)shapes[i][0] * (double)shapes[i][1] : 0;
    bool is_ready = prepare_input(&p->input, elements);
    for (int i = 0; is_ready && i < RESULTS; i++)
        is_ready =
            !is_wanted(p, i) ||
            succeeded(tg_create(NULL, &p->results[i], type_with(type->is_complex && i != VALUES, type->is_double)->tag,
                                shapes[i][0], shapes[i][1]));
    return is_ready;
}

static bool compute(svd_problem *p)
{
    decomposition *d = &p->input;
    if (!start_measuring(&d->measured, "svd"))
        return false;
    const tg_status submitted =
        tg_gesvd(d->measured.ctx, d->A, p->results[VALUES], result_or_none(p, LEFT), result_or_none(p, RIGHT), TG_NONE);
    bool is_done = check_status(d, stop_measuring(&d->measured, submitted), "the largest singular value");
    for (int i = 0; is_done && i < RESULTS; i++)
        is_done =
            !is_wanted(p, i) || dense_from_matrix(p->results[i], d->type->is_complex && i != VALUES, &p->found[i]);
    return is_done;
}

static bool report_accuracy(const svd_problem *p)
{
    const dense *U = &p->found[LEFT], *VH = &p->found[RIGHT];
    const bool has_both = U->data && VH->data;
    double residual = 0, orthogonality = 0;
    if (!measure_orthogonality(U, &orthogonality) || !measure_orthogonality(VH, &orthogonality) ||
        (has_both && !measure_product(&p->input.original, U, &p->found[VALUES], VH, &residual)))
        return false;
    report_factors(has_both ? &residual : NULL, orthogonality);
    return true;
}

static bool report(const svd_problem *p)
{
    const double *s = p->found[VALUES].data;
    const int64_t count = p->found[VALUES].rows;
    const int digits = p->input.type->digits;
    report_input(&p->input, "A = U diag(s) VH");
    if (count > 0) {
        const double condition = s[count - 1] > 0 ? s[0] / s[count - 1] : INFINITY;
        say("largest:        %.*g\nsmallest:       %.*g\ncondition:      %.1e\n", digits, s[0], digits, s[count - 1],
            condition);
        json_number("condition", condition);
    }
    if ((p->paths[LEFT] || p->paths[RIGHT]) && !report_accuracy(p))
        return false;
    report_measurement(&p->input.measured);
    report_values("singular values", "singular_values", s, count, digits, !p->paths[VALUES]);
    return true;
}

static bool run_svd(const arguments *given)
{
    svd_problem p = {.input.path = given->operands[0], .paths = given->values, .is_full = given->values[FLAG_FULL]};
    if (p.is_full && !p.paths[LEFT] && !p.paths[RIGHT])
        return refuse("--full needs --left or --right");
    const bool is_done = ON_LEADER(check_outputs(&svd_command, given, RESULTS)) &&
                         read_input(&p.input, asked_type(given, FLAG_TYPE)) && prepare(&p) && compute(&p) &&
                         ON_LEADER(report(&p)) && write_outputs(given, p.results, RESULTS);
    free_input(&p.input);
    for (int i = 0; i < RESULTS; i++) {
        tg_free(&p.results[i]);
        dense_free(&p.found[i]);
    }
    return is_done;
}

const subcommand svd_command = {
    .name = "svd",
    .purpose = "Finds the singular values of A, in descending order, and on request their vectors.",
    .details = "A is a Matrix Market or NumPy file, of any shape, and A = U diag(S) VH.",
    .operands = {"A"},
    .required_operands = 1,
    .takes_files = true,
    .flags = {[VALUES] = {"--output", "-o", "S", NULL,
                          "write the singular values to S, which ends in .mtx or .npy, and do not list them"},
              [LEFT] = {"--left", NULL, "U", NULL, "write the left vectors to U, one in each column"},
              [RIGHT] = {"--right", NULL, "VH", NULL, "write the adjoint of the right vectors to VH, one in each row"},
              [FLAG_FULL] = {"--full", NULL, NULL, NULL, "make U and VH square"},
              [FLAG_TYPE] = TYPE_FLAG},
    .run = run_svd,
};
