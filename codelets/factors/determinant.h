#ifndef CODELETS_FACTORS_DETERMINANT_H
#define CODELETS_FACTORS_DETERMINANT_H

#include "codelets/factors/kinds.h"
#include "codelets/factors/polar.h"
#include "codelets/factors/team.h"

HOST_AND_GPU number sign_of_term(determinant_kind kind, number value, int64_t row)
{
    const number sign = sign_of(value);
    if (kind == OF_TRIANGLE)
        return sign;
    if (kind == OF_SWAPS)
        return make_number(value.re == (double)(row + 1) ? 1 : -1, 0);
    /* A reflector's determinant is -tau / conj(tau), unless it is the identity. */
    return larger_part(value) == 0 ? make_number(1, 0) : times(make_number(-sign.re, -sign.im), sign);
}

HOST_AND_GPU void multiply_determinant(const column_job *j, determinant_kind kind)
{
    const operand *log_magnitude = &j->operands[0], *sign = &j->operands[1], *x = &j->operands[2];
    number product = make_number(1, 0);
    double sum = 0;
    FOR_OWN_ROWS (i, x) {
        const number value = load(x, i, 0);
        product = times(sign_of_term(kind, value, i), product);
        sum += kind == OF_TRIANGLE ? log_magnitude_of(value) : 0;
    }
    product = over_team(TEAM_PRODUCT, product);
    sum = team_sum(sum);
    if (OWN_TURN > 0)
        return;
    *(double *)log_magnitude->data += sum;
    store_as((element_format)sign->type, sign->data, 0, sign_of(times(product, load(sign, 0, 0))));
}

C_LINKAGE void launch_determinant(const column_job *j, determinant_kind kind, void *stream);

#endif
