/* Which singular values a solve takes, and how. */
#ifndef CODELETS_FACTORS_FILTER_H
#define CODELETS_FACTORS_FILTER_H

#include "codelets/factors/kinds.h"
#include "codelets/factors/team.h"

/* Divisors rather than their reciprocals, which could overflow. */
HOST_AND_GPU void apply_filter(const column_job *j, value_filter filter)
{
    const operand *values = &j->operands[0];
    const double threshold = fmax(filter.threshold, filter.share_of_largest * magnitude_at(values, 0, 0));
    double kept = 0;
    FOR_OWN_ROWS (i, values) {
        const double value = magnitude_at(values, i, 0);
        const bool is_kept = i < filter.count && !(value <= threshold);
        ((double *)j->operands[1].data)[i] = is_kept ? value + filter.lambda * (filter.lambda / value) : HUGE_VAL;
        kept += is_kept;
    }
    kept = team_sum(kept);
    if (OWN_TURN == 0)
        *(double *)j->operands[2].data = kept;
}

C_LINKAGE void launch_filter(const column_job *j, value_filter filter, void *stream);

#endif
