/* Work on a few columns, written once for a core and for one block of a GPU. The team's members take rows in turn. */
#ifndef CODELETS_FACTORS_TEAM_H
#define CODELETS_FACTORS_TEAM_H

#include "codelets/elements/element.h"

#include <math.h>

enum { GPU_TEAM = 256, MOST_COLUMN_OPERANDS = 3 };

/* What a kernel needs of a job. */
typedef struct {
    operand operands[MOST_COLUMN_OPERANDS];
    int *info;
} column_job;

static inline column_job columns_of(const job *j)
{
    column_job given = {{j->operands[0], j->operands[0], j->operands[0]}, j->info};
    for (int i = 1; i < j->operand_count; i++)
        given.operands[i] = j->operands[i];
    return given;
}

#ifdef __CUDA_ARCH__
#define OWN_TURN ((int)threadIdx.x)
#define TEAM_SIZE GPU_TEAM
#else
#define OWN_TURN 0
#define TEAM_SIZE 1
#endif

#define FOR_OWN_ROWS(i, x) for (int64_t i = OWN_TURN; (i) < (x)->rows; (i) += TEAM_SIZE) /* NOLINT */

typedef enum { TEAM_SUM, TEAM_PRODUCT, TEAM_LEAST } team_total;

/* All members call it, and all get the result. It is a barrier too. */
HOST_AND_GPU number over_team(team_total kind, number own)
{
#ifdef __CUDA_ARCH__
    __shared__ number terms[GPU_TEAM];
    __syncthreads();
    terms[OWN_TURN] = own;
    for (int half = GPU_TEAM / 2; half > 0; half /= 2) {
        __syncthreads();
        if (OWN_TURN >= half)
            continue;
        const number other = terms[OWN_TURN + half];
        own = kind == TEAM_SUM       ? plus(own, other)
              : kind == TEAM_PRODUCT ? times(own, other)
                                     : make_number(fmin(own.re, other.re), 0);
        terms[OWN_TURN] = own;
    }
    __syncthreads();
    return terms[0];
#else
    (void)kind;
    return own;
#endif
}

HOST_AND_GPU double team_sum(double own)
{
    return over_team(TEAM_SUM, make_number(own, 0)).re;
}

HOST_AND_GPU double team_least(double own)
{
    return over_team(TEAM_LEAST, make_number(own, 0)).re;
}

HOST_AND_GPU int team_first(int64_t own_row)
{
    return (int)team_least((double)own_row);
}

/* The first row with the largest size, of those that the members offer. */
HOST_AND_GPU int team_peak(double own_size, int64_t own_row)
{
    return team_first(own_size == -team_least(-own_size) ? own_row : INT32_MAX);
}

HOST_AND_GPU double magnitude_at(const operand *X, int64_t i, int64_t col)
{
    const number value = load(X, i, col);
    return hypot(value.re, value.im);
}

#endif
