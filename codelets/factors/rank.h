/* The verdict on a matrix's rank, from a few columns. */
#ifndef CODELETS_FACTORS_RANK_H
#define CODELETS_FACTORS_RANK_H

#include "codelets/factors/team.h"

typedef struct {
    double least_sine, least_value;
} rank_limits;

/* The solution is least_value times R^-1 z, for a z of length 1. */
HOST_AND_GPU void judge_rank(const column_job *j, rank_limits limits)
{
    const operand *diagonal = &j->operands[0], *lengths = &j->operands[1], *solution = &j->operands[2];
    double growth = 0, heaviest = -1, overflows = 0;
    int64_t dependent = diagonal->rows, heaviest_row = 0;
    FOR_OWN_ROWS (i, diagonal) {
        const double length = magnitude_at(lengths, i, 0), weight = length * magnitude_at(solution, i, 0);
        overflows += !isfinite(length);
        if (length == 0 || magnitude_at(diagonal, i, 0) / length <= limits.least_sine)
            dependent = min64(dependent, i);
        growth += weight * weight;
        heaviest_row = weight > heaviest ? i : heaviest_row;
        heaviest = fmax(heaviest, weight);
    }
    const int first = team_first(dependent), peak = team_peak(heaviest, heaviest_row);
    const bool is_finite = team_sum(overflows) == 0;
    /* The reciprocal of a weight bounds the sine between that column and all the others. */
    const bool is_any_close = team_sum(heaviest * limits.least_sine >= limits.least_value) > 0;
    const bool is_tame = team_sum(growth) < 1 && !is_any_close;
    if (OWN_TURN == 0)
        *j->info = !is_finite ? INFO_NOT_FINITE : first < diagonal->rows ? first + 1 : is_tame ? 0 : peak + 1;
}

C_LINKAGE void launch_rank_check(const column_job *j, rank_limits limits, void *stream);

#endif
