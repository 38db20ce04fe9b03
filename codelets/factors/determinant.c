
#include "codelets/codelets.h"
#include "codelets/factors/polar.h"
#include "runtime/task.h"

static number sign_of_term(determinant_kind kind, number value, int row)
{
    const number sign = sign_of(value);
    if (kind == OF_TRIANGLE)
        return sign;
    if (kind == OF_SWAPS)
        return make_number(value.re == row + 1 ? 1 : -1, 0);
    /* A reflector's determinant is -tau / conj(tau), unless it is the identity. */
    return larger_part(value) == 0 ? make_number(1, 0) : times(make_number(-sign.re, -sign.im), sign);
}

static void on_cpu(job *j)
{
    const determinant_kind kind = *(const determinant_kind *)j->arguments;
    const operand *log_magnitude = &j->operands[0], *sign = &j->operands[1], *x = &j->operands[2];
    number product = load(sign, 0, 0);
    for (int i = 0; i < x->rows; i++) {
        const number value = load(x, i, 0);
        product = times(sign_of_term(kind, value, i), product);
        if (kind == OF_TRIANGLE)
            *(double *)log_magnitude->data += log_magnitude_of(value);
    }
    store_as((element_format)sign->type, sign->data, 0, sign_of(product));
}

void task_extend_determinant(call *c, determinant_kind kind, view x, determinant product)
{
    static const codelet named = {.name = "determinant", .cpu = on_cpu};
    if (!is_empty(x))
        task_submit(c, &(task){&named,
                               {{product.log_magnitude, UPDATES}, {product.sign, UPDATES}, {x, READS}},
                               &kind,
                               sizeof kind,
                               .work = work_on(ELEMENTWISE, x.type, x.rows, 1, 0)});
}
