/* The one loop behind copy, laset, scale and add: each element of the target's band becomes the source's, times a
 * factor, or grows by that. */
#ifndef CODELETS_ELEMENTS_ASSIGN_H
#define CODELETS_ELEMENTS_ASSIGN_H

#include "codelets/elements/element.h"

typedef struct {
    operand source, target; /* the target is neither transposed nor conjugated */
    number factor;
    number outside, unit; /* what the source holds outside its band, and on a unit diagonal */
    bool real_diagonal, adds;
} assignment;

HOST_AND_GPU number times(number factor, number value)
{
    /* A real factor must not turn an infinite part into NaN. */
    if (factor.im == 0)
        return make_number(factor.re * value.re, factor.re * value.im);
    return make_number(factor.re * value.re - factor.im * value.im, factor.re * value.im + factor.im * value.re);
}

HOST_AND_GPU void assign_element(const assignment *a, int64_t i, int64_t j)
{
    number value = a->outside;
    if (on_unit_diagonal(&a->source.seen, i, j))
        value = a->unit;
    else if (in_band(&a->source.seen, i, j))
        value = times(a->factor, load(&a->source, i, j));
    if (a->adds) {
        const number old = load_at(&a->target, j * a->target.ld + i);
        value = make_number(old.re + value.re, old.im + value.im);
    }
    if (a->real_diagonal && j - i == a->target.seen.diagonal)
        value.im = 0;
    store_at(&a->target, j * a->target.ld + i, value);
}

/* Within a running job, wherever that is. */
void copy_operand(const job *j, operand source, operand target);
C_LINKAGE void launch_assignment(const assignment *a, void *stream);

#endif
