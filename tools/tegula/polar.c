/* tegula polar */
#include "tools/tegula/commands.h"
#include "tools/tegula/decomposition.h"
#include "tools/tegula/factor_accuracy.h"
#include "tools/tegula/failure.h"
#include "tools/tegula/outputs.h"
#include "tools/tegula/ranks.h"
#include "tools/tegula/report.h"

/* The flags of the results come first, and number them. */
enum { UNITARY, HERMITIAN, RESULTS, FLAG_TYPE = RESULTS };

typedef struct {
    decomposition input;
    bool needs_h;
    tg_matrix H, report; /* U takes A's place */
    dense found_U, found_H, found_report;
} polar_problem;

static bool prepare(polar_problem *p)
{
    const int64_t n = p->input.A.cols;
    return prepare_input(&p->input, p->needs_h ? (double)n * (double)n : 0) &&
           (!p->needs_h || succeeded(tg_create(NULL, &p->H, p->input.type->tag, n, n))) &&
           succeeded(tg_create(NULL, &p->report, TG_DOUBLE, TG_POLAR_ITERATIONS + 1, 1));
}

static bool compute(polar_problem *p)
{
    decomposition *d = &p->input;
    if (!start_measuring(&d->measured, "polar"))
        return false;
    const tg_status submitted = tg_polar(d->measured.ctx, 0, d->A, d->A, p->needs_h ? p->H : TG_NONE, p->report);
    return check_status(d, stop_measuring(&d->measured, submitted), "H") &&
           dense_from_matrix(d->A, d->type->is_complex, &p->found_U) &&
           (!p->needs_h || dense_from_matrix(p->H, d->type->is_complex, &p->found_H)) &&
           dense_from_matrix(p->report, false, &p->found_report);
}

static bool report(const polar_problem *p)
{
    const double *numbers = p->found_report.data, condition = 1 / numbers[TG_POLAR_RCOND];
    double residual = 0, orthogonality = 0;
    if (!measure_orthogonality(&p->found_U, &orthogonality) ||
        (p->needs_h && !measure_product(&p->input.original, &p->found_U, NULL, &p->found_H, &residual)))
        return false;
    report_input(&p->input, "A = U H");
    say("norm:           %.6e\ncondition:      %.1e\niterations:     %.0f\n", numbers[TG_POLAR_NORM], condition,
        numbers[TG_POLAR_ITERATIONS]);
    json_number("norm", numbers[TG_POLAR_NORM]);
    json_number("condition", condition);
    json_integer("iterations", (int64_t)numbers[TG_POLAR_ITERATIONS]);
    report_factors(p->needs_h ? &residual : NULL, orthogonality);
    report_measurement(&p->input.measured);
    return true;
}

static bool run_polar(const arguments *given)
{
    polar_problem p = {.input.path = given->operands[0], .needs_h = given->values[HERMITIAN]};
    const bool is_done = ON_LEADER(check_outputs(&polar_command, given, RESULTS)) &&
                         read_input(&p.input, asked_type(given, FLAG_TYPE)) && prepare(&p) && compute(&p) &&
                         ON_LEADER(report(&p)) && write_outputs(given, (const tg_matrix[]){p.input.A, p.H}, RESULTS);
    free_input(&p.input);
    tg_free(&p.H);
    tg_free(&p.report);
    dense_free(&p.found_U);
    dense_free(&p.found_H);
    dense_free(&p.found_report);
    return is_done;
}

const subcommand polar_command = {
    .name = "polar",
    .purpose = "Finds A = U H, where U is the nearest matrix with orthonormal columns or rows.",
    .details = "A is a Matrix Market or NumPy file, of any shape. H is Hermitian and positive semidefinite.",
    .operands = {"A"},
    .required_operands = 1,
    .takes_files = true,
    .flags = {[UNITARY] = {"--output", "-o", "U", NULL, "write U, to a file that ends in .mtx or .npy"},
              [HERMITIAN] = {"--hermitian", NULL, "H", NULL, "find H too, and write it"},
              [FLAG_TYPE] = TYPE_FLAG},
    .run = run_polar,
};
