#include "codelets/solvers/on_copies.h"

#include "codelets/elements/assignment.h"
#include "codelets/leaf.h"
#include "codelets/solvers/substitution.h"

/* Every stream keeps that much mapped. */
enum { MOST_ELEMENTS = 6 << 20 };

static bool is_worth_copying(const job *j, tg_type type, int64_t elements)
{
    const tg_rates *peak = &hardware_for(j)->peak;
    return elements <= MOST_ELEMENTS && (type == TG_DOUBLE || (type == TG_FLOAT && 4 * peak->fp64 > 3 * peak->fp32));
}

/* As it is seen, with columns that the kernels can load in pairs. */
static operand in_double(operand A, double *data)
{
    A.seen.transposed = A.seen.conjugated = false;
    return (operand){data, TG_DOUBLE, A.rows + A.rows % 2, A.rows, A.cols, A.seen};
}

static int64_t doubles_in(operand A)
{
    return (int64_t)in_double(A, NULL).ld * A.cols;
}

static operand forward_in_double(bool left, operand triangle, double *data)
{
    if (look_is_lower(triangle.seen) != left)
        triangle.seen = look_transposed(triangle.seen);
    return in_double(triangle, data);
}

static void copy_in_reverse(const job *j, operand from, operand to, bool of_rows, bool of_cols)
{
    strided source = strided_of(from);
    const int64_t last =
        (of_rows ? (from.rows - 1) * source.down : 0) + (of_cols ? (from.cols - 1) * source.across : 0);
    source.data = (char *)source.data + last * type_size(from.type);
    source.down *= of_rows ? -1 : 1;
    source.across *= of_cols ? -1 : 1;
    source.seen = to.seen;
    assign(j, (assignment){source, .target = strided_of(to), .rows = to.rows, .cols = to.cols, .alpha = {1, 0}});
}

bool suits_substitution_on_copies(const job *j, bool left, operand triangle, operand B, int order)
{
    const operand L = forward_in_double(left, triangle, NULL), X = in_double(B, NULL);
    const int64_t side = min64(order, triangle.rows);
    return is_worth_copying(j, B.type, side * (side + (left ? B.cols : B.rows))) && suits_substitution(left, &L, &X);
}

bool substitute_on_copies(job *j, bool left, tg_scalar alpha, operand triangle, operand B)
{
    if (!suits_substitution_on_copies(j, left, triangle, B, triangle.rows))
        return false;
    double *room = job_optional_scratch(j, (doubles_in(triangle) + doubles_in(B)) * type_size(TG_DOUBLE));
    if (!room)
        return false;
    const bool is_backward = look_is_lower(triangle.seen) != left;
    const operand L = forward_in_double(left, triangle, room), X = in_double(B, room + doubles_in(triangle));
    copy_in_reverse(j, triangle, L, is_backward, is_backward);
    copy_in_reverse(j, B, X, is_backward && left, is_backward && !left);
    launch_substitution(j, left, creal(alpha), &L, &X);
    copy_in_reverse(j, X, B, is_backward && left, is_backward && !left);
    job_free_last_scratch(j);
    return true;
}
