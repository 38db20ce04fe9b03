#include "codelets/elements/assign.h"

#include "codelets/codelets.h"
#include "runtime/task.h"

#include <complex.h>
#include <math.h>
#include <string.h>

/* A transposed source is read in squares that stay in the cache. */
enum { SQUARE_SIZE = 64 };

static void assign_rows(const assignment *a, int64_t j, int64_t begin, int64_t end)
{
    for (int64_t i = begin; i < end; i++)
        assign_element(a, i, j);
}

/* Of the part of a column in which the source stores nothing. */
static void fill_rows(const assignment *a, int64_t j, int64_t begin, int64_t end)
{
    const bool is_zero = a->outside.re == 0 && a->outside.im == 0 && !signbit(a->outside.re) && !signbit(a->outside.im);
    const int64_t size = type_size(a->target.type), on_diagonal = j - a->source.seen.diagonal;
    if (!is_zero || a->adds || begin >= end) {
        assign_rows(a, j, begin, end);
        return;
    }
    memset((char *)a->target.data + (j * a->target.ld + begin) * size, 0, (size_t)((end - begin) * size));
    assign_rows(a, j, max64(begin, on_diagonal), min64(end, on_diagonal + 1));
}

static bool moves_bytes(const assignment *a)
{
    const look from = a->source.seen;
    return a->source.type == a->target.type && !from.transposed && !from.conjugated && !from.unit && !a->adds &&
           a->factor.re == 1 && a->factor.im == 0 && a->source.data != a->target.data;
}

static void assign_column(const assignment *a, int64_t j, int64_t first_row, int64_t end_row)
{
    const operand *from = &a->source, *to = &a->target;
    const int64_t begin = max64(first_row, j - to->seen.highest), end = min64(end_row, j - to->seen.lowest + 1);
    const int64_t stored_begin = max64(begin, j - from->seen.highest),
                  stored_end = min64(end, j - from->seen.lowest + 1);
    if (stored_begin >= stored_end) {
        fill_rows(a, j, begin, end);
        return;
    }
    const int64_t size = type_size(to->type);
    fill_rows(a, j, begin, stored_begin);
    if (moves_bytes(a))
        memcpy((char *)to->data + (j * to->ld + stored_begin) * size,
               (char *)from->data + (j * from->ld + stored_begin) * size, (size_t)((stored_end - stored_begin) * size));
    else
        assign_rows(a, j, stored_begin, stored_end);
    fill_rows(a, j, stored_end, end);
}

static void assign_on_cpu(const assignment *a)
{
    const int64_t rows = a->target.rows, step = a->source.seen.transposed ? SQUARE_SIZE : rows;
    for (int64_t first_row = 0; first_row < rows; first_row += step)
        for (int64_t j = 0; j < a->target.cols; j++)
            assign_column(a, j, first_row, min64(rows, first_row + step));
}

static operand turned(operand A)
{
    return (operand){A.data, A.type, A.ld, A.cols, A.rows, look_transposed(A.seen)};
}

static void run(const job *j, assignment a)
{
    if (a.target.seen.transposed) {
        a.source = turned(a.source);
        a.target = turned(a.target);
    }
    if (a.target.seen.conjugated) {
        a.source.seen.conjugated = !a.source.seen.conjugated;
        a.factor.im = -a.factor.im;
        a.outside.im = -a.outside.im;
        a.unit.im = -a.unit.im;
    }
    CPU_OR_GPU(j, assign_on_cpu(&a), launch_assignment(&a, j->stream));
}

void copy_operand(const job *j, operand source, operand target)
{
    run(j, (assignment){.source = source, .target = target, .factor = {1, 0}, .unit = {1, 0}});
}

/* The source's look is in the arguments. Its memory is the second operand's or, without one, the target's. */
static void body(job *j)
{
    assignment a = *(const assignment *)j->arguments;
    const look from = a.source.seen;
    a.target = j->operands[0];
    a.source = j->operands[j->operand_count - 1];
    a.source.seen = from;
    run(j, a);
}

static void submit(call *c, const codelet *named, assignment a, task_operand target, task_operand source)
{
    const view B = target.tile;
    if (!is_empty(B))
        task_submit(c, &(task){named,
                               {target, source},
                               &a,
                               sizeof a,
                               work_on(ELEMENTWISE, B.type, B.rows, B.cols, 0),
                               .stays_with_output = true});
}

static number number_of(tg_scalar value)
{
    return make_number(creal(value), cimag(value));
}

void task_copy(call *c, view A, view B)
{
    static const codelet copy = {.name = "copy", .cpu = body, .gpu = GPU_BODY(body)};
    submit(c, &copy, (assignment){.source.seen = A.look, .factor = {1, 0}, .unit = {1, 0}},
           (task_operand){B, OVERWRITES}, (task_operand){A, is_empty(A) ? UNUSED : READS});
}

void task_add(call *c, view A, view B, bool is_hermitian)
{
    static const codelet add = {.name = "add", .cpu = body, .gpu = GPU_BODY(body)};
    submit(c, &add, (assignment){.source.seen = A.look, .factor = {1, 0}, .real_diagonal = is_hermitian, .adds = true},
           (task_operand){B, UPDATES}, (task_operand){A, READS});
}

void task_laset(call *c, tg_scalar off_diagonal, tg_scalar diagonal, view A)
{
    static const codelet laset = {.name = "laset", .cpu = body, .gpu = GPU_BODY(body)};
    const look nothing_stored = {
        .lowest = 1, .highest = 0, .diagonal = A.look.diagonal, .transposed = A.look.transposed, .unit = true};
    submit(c, &laset,
           (assignment){.source.seen = nothing_stored, .outside = number_of(off_diagonal), .unit = number_of(diagonal)},
           (task_operand){A, OVERWRITES}, (task_operand){0});
}

void task_scale(call *c, tg_scalar factor, view A, bool is_hermitian)
{
    static const codelet scale = {.name = "scale", .cpu = body, .gpu = GPU_BODY(body)};
    if (factor == 0)
        task_laset(c, 0, 0, A);
    else
        submit(c, &scale,
               (assignment){.source.seen = A.look, .factor = number_of(factor), .real_diagonal = is_hermitian},
               (task_operand){A, UPDATES}, (task_operand){0});
}
