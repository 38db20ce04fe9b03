/* Each column climbs by itself. All are scaled by the root of the matrix's norm, which leaves the solves as much room
 * before overflow as before underflow. */
#ifndef CODELETS_FACTORS_PROBE_H
#define CODELETS_FACTORS_PROBE_H

#include "codelets/factors/kinds.h"
#include "codelets/factors/polar.h"
#include "codelets/factors/team.h"

HOST_AND_GPU void set_probe(const operand *X, int64_t i, int col, double scale, number value)
{
    store_as((element_format)X->type, X->data, offset_in(X, i, col), times(make_number(scale, 0), value));
}

/* Hager's even vector, and Higham's alternating ramp for the matrices that mislead it. Each has a 1-norm of 1. */
HOST_AND_GPU void start_probe(const operand *X, int col, double scale)
{
    const double n = X->rows;
    FOR_OWN_ROWS (i, X) {
        const double ramp = n > 1 ? (1 + (double)i / (n - 1)) / 1.5 : 1;
        set_probe(X, i, col, scale / n, make_number(col == 0 ? 1 : i % 2 ? -ramp : ramp, 0));
    }
}

/* A solve that has overflowed, or met a zero pivot, shows a condition without bound. */
HOST_AND_GPU double rcond_shown_by(const operand *X, int col, double scale)
{
    double sum = 0;
    FOR_OWN_ROWS (i, X)
        sum += magnitude_at(X, i, col);
    sum = team_sum(sum);
    return isfinite(sum) && scale > 0 ? 1 / (scale * sum) : 0;
}

HOST_AND_GPU void take_signs(const operand *X, int col, double scale)
{
    FOR_OWN_ROWS (i, X) {
        const number value = load(X, i, col);
        set_probe(X, i, col, scale, larger_part(value) > 0 ? sign_of(value) : make_number(1, 0));
    }
}

HOST_AND_GPU void take_peak(const operand *X, int col, double scale)
{
    double largest = -1;
    int64_t own = 0;
    FOR_OWN_ROWS (i, X) {
        const double size = magnitude_at(X, i, col);
        own = size > largest ? i : own;
        largest = fmax(largest, size);
    }
    const int peak = team_peak(largest, own);
    FOR_OWN_ROWS (i, X)
        set_probe(X, i, col, scale, make_number(i == peak, 0));
}

HOST_AND_GPU void step_probes(const column_job *j, probing_step step)
{
    const operand *X = &j->operands[0];
    double *rcond = (double *)j->operands[1].data;
    const double scale = sqrt(*(const double *)j->operands[2].data);
    for (int col = 0; col < X->cols; col++) {
        const double shown = step == TAKE_SIGNS || step == END_PROBES ? rcond_shown_by(X, col, scale) : HUGE_VAL;
        /* A norm that has overflowed says nothing of the condition. */
        if (OWN_TURN == 0)
            *rcond = isinf(scale) ? (double)NAN : fmin(*rcond, shown);
        if (step == START_PROBES)
            start_probe(X, col, scale);
        else if (step == TAKE_SIGNS)
            take_signs(X, col, scale);
        else if (step == TAKE_PEAKS)
            take_peak(X, col, scale);
    }
}

C_LINKAGE void launch_probes(const column_job *j, probing_step step, void *stream);

#endif
