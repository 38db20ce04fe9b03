#ifndef CODELETS_FACTORS_NONZERO_H
#define CODELETS_FACTORS_NONZERO_H

#include "codelets/factors/team.h"

HOST_AND_GPU void check_nonzero(const column_job *j)
{
    const operand *x = j->operands;
    int64_t own = x->rows;
    FOR_OWN_ROWS (i, x)
        own = magnitude_at(x, i, 0) == 0 ? min64(own, i) : own;
    const int first = team_first(own);
    if (OWN_TURN == 0 && first < x->rows)
        *j->info = first + 1;
}

C_LINKAGE void launch_nonzero_check(const column_job *j, void *stream);

#endif
