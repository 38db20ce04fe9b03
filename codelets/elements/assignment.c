#include "codelets/elements/assignment.h"

#include "codelets/elements/assign.h"
#include "runtime/task.h"

/* A transposed input is read in strips of rows that stay in the cache. */
enum { STRIP_ROWS = 2 * RUN_LENGTH, FEW_ROWS = 4 };

static bool has_no_bits(number value)
{
    return (bits_of_double(value.re) | bits_of_double(value.im)) == 0;
}

static char *address_in(const strided *A, int64_t i, int64_t j)
{
    return (char *)A->data + (i * A->down + j * A->across) * format_size(A->format);
}

/* Returns whether the C library could do those rows of a column. */
static bool copy_or_clear(const assignment *a, int64_t j, int64_t begin, int64_t end)
{
    const strided *from = &a->source, *to = &a->target;
    const int64_t unit_row = j - from->seen.diagonal;
    const size_t bytes = (size_t)((end - begin) * format_size(to->format));
    const look seen = look_from(from->seen, begin, j);
    if (!only_copies(a) || to->down != 1 || to->seen.conjugated || (seen.unit && unit_row >= begin && unit_row < end))
        return false;
    if (look_keeps_none(seen, end - begin, 1) && has_no_bits(from->outside))
        return memset(address_in(to, begin, j), 0, bytes);
    return look_keeps_all(seen, end - begin, 1) && from->format == to->format && from->down == 1 && !seen.conjugated &&
           memmove(address_in(to, begin, j), address_in(from, begin, j), bytes);
}

static void assign_column(const assignment *a, int64_t j, int64_t first_row, int64_t end_row)
{
    const int64_t begin = max64(first_row, j - a->target.seen.highest),
                  end = min64(end_row, j - a->target.seen.lowest + 1);
    if (begin >= end || copy_or_clear(a, j, begin, end))
        return;
    for (int64_t i = begin; i < end; i += RUN_LENGTH) {
        if (has_imaginary_parts(a))
            assign_run(a, run_from(i, j, 1, end), true);
        else
            assign_run(a, run_from(i, j, 1, end), false);
    }
}

static void assign_on_cpu(const assignment *a)
{
    const int64_t strip = a->source.down > 1 || a->weights.down > 1 ? STRIP_ROWS : a->rows;
    for (int64_t first_row = 0; first_row < a->rows; first_row += strip)
        for (int64_t j = 0; j < a->cols; j++)
            assign_column(a, j, first_row, min64(a->rows, first_row + strip));
}

static strided turned(strided A)
{
    return (strided){A.data, A.across, A.down, A.format, look_transposed(A.seen), A.outside, A.unit};
}

/* Runs go the way that the target's memory does, unless that would leave them nearly empty. */
static bool is_better_turned(const assignment *a)
{
    if (min64(a->rows, a->cols) <= FEW_ROWS)
        return a->rows < a->cols;
    return a->target.across < a->target.down;
}

static void keep_bits(assignment *a)
{
    const tg_type type = (tg_type)a->target.format;
    a->source.format = a->target.format = exact_format(type);
    a->source.seen.conjugated = a->target.seen.conjugated = false;
    a->source.unit = exact_one(type);
}

void assign(const job *j, assignment a)
{
    if (a.rows == 0 || a.cols == 0)
        return;
    if (is_better_turned(&a)) {
        const int64_t rows = a.rows;
        a.rows = a.cols;
        a.cols = rows;
        a.source = turned(a.source);
        a.weights = turned(a.weights);
        a.target = turned(a.target);
    }
    if (only_copies(&a) && a.source.data && a.source.format == a.target.format &&
        a.source.seen.conjugated == a.target.seen.conjugated)
        keep_bits(&a);
    a.target.seen.unit = false;
    CPU_OR_GPU(j, assign_on_cpu(&a), launch_assignment(&a, j->stream));
}

void copy_operand(const job *j, operand source, operand target)
{
    assign(j, (assignment){.source = strided_of(source),
                           .target = strided_of(target),
                           .rows = target.rows,
                           .cols = target.cols,
                           .alpha = {1, 0}});
}
