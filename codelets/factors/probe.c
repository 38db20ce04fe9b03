/* Each column climbs by itself. All are scaled by the root of the matrix's norm, which leaves the solves as much room
 * before overflow as before underflow. */

#include "codelets/codelets.h"
#include "codelets/factors/polar.h"
#include "runtime/task.h"

static void set(const operand *X, int i, int col, double scale, number value)
{
    store_as((element_format)X->type, X->data, offset_in(X, i, col), times(make_number(scale, 0), value));
}

static double magnitude_at(const operand *X, int i, int col)
{
    const number value = load(X, i, col);
    return hypot(value.re, value.im);
}

/* Hager's even vector, and Higham's alternating ramp for the matrices that mislead it. Each has a 1-norm of 1. */
static void start(const operand *X, int col, double scale)
{
    const double n = X->rows;
    for (int i = 0; i < X->rows; i++) {
        const double ramp = n > 1 ? (1 + i / (n - 1)) / 1.5 : 1;
        set(X, i, col, scale / n, make_number(col == 0 ? 1 : i % 2 ? -ramp : ramp, 0));
    }
}

/* A solve that has overflowed, or met a zero pivot, shows a condition without bound. */
static double rcond_shown_by(const operand *X, int col, double scale)
{
    double sum = 0;
    for (int i = 0; i < X->rows; i++)
        sum += magnitude_at(X, i, col);
    return isfinite(sum) && scale > 0 ? 1 / (scale * sum) : 0;
}

static void take_signs(const operand *X, int col, double scale)
{
    for (int i = 0; i < X->rows; i++) {
        const number value = load(X, i, col);
        set(X, i, col, scale, larger_part(value) > 0 ? sign_of(value) : make_number(1, 0));
    }
}

static void take_peak(const operand *X, int col, double scale)
{
    int peak = 0;
    for (int i = 1; i < X->rows; i++)
        peak = magnitude_at(X, i, col) > magnitude_at(X, peak, col) ? i : peak;
    for (int i = 0; i < X->rows; i++)
        set(X, i, col, scale, make_number(i == peak, 0));
}

static void on_cpu(job *j)
{
    const probing_step step = *(const probing_step *)j->arguments;
    const operand *X = &j->operands[0];
    double *rcond = j->operands[1].data;
    const double scale = sqrt(*(const double *)j->operands[2].data);
    for (int col = 0; col < X->cols; col++) {
        if (step == TAKE_SIGNS || step == END_PROBES)
            *rcond = fmin(*rcond, rcond_shown_by(X, col, scale));
        if (step == START_PROBES)
            start(X, col, scale);
        else if (step == TAKE_SIGNS)
            take_signs(X, col, scale);
        else if (step == TAKE_PEAKS)
            take_peak(X, col, scale);
    }
}

void task_probe(call *c, probing_step step, view norm, view X, view rcond)
{
    static const codelet named = {.name = "probe", .cpu = on_cpu};
    if (!is_empty(X))
        task_submit(c, &(task){&named,
                               {{X, step == START_PROBES ? OVERWRITES : UPDATES}, {rcond, UPDATES}, {norm, READS}},
                               &step,
                               sizeof step,
                               .work = work_on(ELEMENTWISE, X.type, X.rows, X.cols, 0)});
}
