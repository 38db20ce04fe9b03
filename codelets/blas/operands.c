#include "codelets/blas/operands.h"

#include "codelets/elements/assign.h"
#include "codelets/elements/assignment.h"
#include "codelets/math/emulation.h"

#include <limits.h>

void submit_with_triangle(call *c, const codelet *named, tg_side side, tg_scalar alpha, view A, view B)
{
    const bool turns = B.look.transposed, conjugates = B.look.conjugated, left = (side == TG_LEFT) != turns;
    const blas_arguments a = {.alpha = conjugates ? conj(alpha) : alpha, .side = left ? TG_LEFT : TG_RIGHT};
    A = turns ? transposed(A) : A;
    B = as_stored(B);
    task_submit(c, &(task){named,
                           {{conjugates ? conjugated(A) : A, READS}, {B, UPDATES}},
                           &a,
                           sizeof a,
                           .work = work_on(TRSM, B.type, A.rows, left ? B.cols : B.rows, 0)});
}

tg_scalar factor_for_blas(const job *j, tg_scalar factor, operand C)
{
    if (!isnan(creal(factor)) && !isnan(cimag(factor)))
        return factor;
    const strided all = strided_of(C);
    assign(j,
           (assignment){all, .target = all, .rows = C.rows, .cols = C.cols, .alpha = {creal(factor), cimag(factor)}});
    return 1;
}

operand slice(bool left, operand B, int first, int count)
{
    return left ? operand_part(B, first, 0, count, B.cols) : operand_part(B, 0, first, B.rows, count);
}

void multiply_on_side(job *j, bool left, tg_scalar alpha, operand A, operand B, tg_scalar beta, operand C)
{
    multiply(j, alpha, left ? A : B, left ? B : A, beta, C);
}

bool has_few_right_hand_sides(bool left, operand B)
{
    enum { MANY = 32 };
    return (left ? B.cols : B.rows) < MANY;
}

triangle_halves halves_of_triangle(bool left, operand A, operand B, int base)
{
    const bool forward = look_is_lower(A.seen) == left;
    const int cut = (int)divide_up(A.rows / 2, base) * base;
    const int early = forward ? 0 : cut, late = cut - early;
    const int early_size = forward ? cut : A.rows - cut, late_size = A.rows - early_size;
    return (triangle_halves){operand_part(A, early, early, early_size, early_size),
                             operand_part(A, late, late, late_size, late_size),
                             left ? operand_part(A, late, early, late_size, early_size)
                                  : operand_part(A, early, late, early_size, late_size),
                             slice(left, B, early, early_size), slice(left, B, late, late_size)};
}

#ifdef HAVE_CUDA
int base_for_math(const job *j, bool left, operand A, operand B)
{
    enum { LEAST_BASE = 512 };
    for (int order = LEAST_BASE; order < A.rows && !has_few_right_hand_sides(left, B); order *= 2)
        if (takes_matrix_units(j, B.type, left ? order : B.rows, left ? B.cols : order, order))
            return order;
    return INT_MAX;
}
#endif

static bool mirror_conjugates(symmetry kind, tg_type type)
{
    return kind == HERMITIAN && is_complex(type);
}

operand mirrored_operand(symmetry kind, operand A)
{
    operand image = {A.data, A.type, A.ld, A.cols, A.rows, look_transposed(A.seen)};
    image.seen.conjugated = A.seen.conjugated != mirror_conjugates(kind, A.type);
    return image;
}

operand as_mirrorable_input(job *j, symmetry kind, operand A)
{
    return A.seen.conjugated == (A.seen.transposed && mirror_conjugates(kind, A.type)) ? A
                                                                                       : with_other_conjugation(j, A);
}

/* They are a row of real numbers, unless its stride is too long for an int. */
void make_diagonal_real(const job *j, operand A)
{
    const bool is_one_row = A.ld < INT_MAX / 2;
    const int count = is_one_row ? A.rows : 1;
    for (int first = 0; is_complex(A.type) && first < A.rows; first += count) {
        const operand imaginary = {(char *)operand_part(A, first, first, 1, 1).data + type_size(A.type) / 2,
                                   is_single(A.type) ? TG_FLOAT : TG_DOUBLE,
                                   is_one_row ? 2 * (A.ld + 1) : 1,
                                   1,
                                   count,
                                   plain_look()};
        operand zeros = imaginary;
        zeros.seen = (look){.lowest = 1, .highest = 0};
        copy_operand(j, zeros, imaginary);
    }
}
