#include "tools/tegula/decomposition.h"

#include "tools/tegula/failure.h"
#include "tools/tegula/ranks.h"
#include "tools/tegula/report.h"

#include <inttypes.h>

bool read_input(decomposition *d, const number_type *asked)
{
    return succeeded(tg_read(NULL, &d->A, TG_DENSE, d->path)) &&
           choose_type(asked, d->A, d->path, d->A, NULL, &d->type);
}

bool prepare_input(decomposition *d, double elements_of_results)
{
    const int64_t rows = d->A.rows, cols = d->A.cols;
    return ON_LEADER(check_memory(2 * ((double)rows * (double)cols + elements_of_results), d->type->is_complex)) &&
           dense_from_matrix(d->A, d->type->is_complex, &d->original) && succeeded(tg_free(&d->A)) &&
           ON_LEADER(check_values(&d->original, d->type, d->path)) &&
           succeeded(tg_create(NULL, &d->A, d->type->tag, rows, cols)) && dense_into_matrix(&d->original, d->A);
}

bool check_status(const decomposition *d, tg_status status, const char *what_overflows)
{
    return status == TG_NOT_FINITE ? fail_numerically("%s overflows %s", what_overflows, d->type->name)
                                   : succeeded(status);
}

void report_input(const decomposition *d, const char *problem)
{
    say("problem:        %s of %" PRId64 " x %" PRId64 ", %s\n", problem, d->original.rows, d->original.cols,
        d->type->name);
    json_integer("rows", d->original.rows);
    json_integer("cols", d->original.cols);
    json_text("type", d->type->name);
}

void report_factors(const double *residual, double orthogonality)
{
    if (residual) {
        say("residual:       %.2e\n", *residual);
        json_number("residual", *residual);
    }
    say("orthogonality:  %.2e\n", orthogonality);
    json_number("orthogonality", orthogonality);
}

void free_input(decomposition *d)
{
    tg_free(&d->A);
    dense_free(&d->original);
}
