/* The verdict on a matrix's rank, from a few vectors. */
#include "codelets/codelets.h"
#include "codelets/elements/element.h"
#include "runtime/task.h"

#include <math.h>

typedef struct {
    double least_sine, least_value;
} limits;

static double size_at(const operand *x, int i)
{
    const number value = load(x, i, 0);
    return hypot(value.re, value.im);
}

static int verdict(limits l, const operand *diagonal, const operand *lengths, const operand *solution)
{
    double growth = 0, largest = 0;
    int heaviest = diagonal->rows - 1;
    for (int i = 0; i < diagonal->rows; i++) {
        const double length = size_at(lengths, i), weight = length * size_at(solution, i);
        if (!isfinite(length))
            return INFO_NOT_FINITE;
        if (length == 0 || size_at(diagonal, i) / length <= l.least_sine)
            return i + 1;
        growth = hypot(growth, weight);
        heaviest = weight >= largest ? i : heaviest;
        largest = fmax(largest, weight);
    }
    return growth * l.least_value < 1 ? 0 : heaviest + 1;
}

static void on_cpu(job *j)
{
    *j->info = verdict(*(const limits *)j->arguments, &j->operands[0], &j->operands[1], &j->operands[2]);
}

void task_check_rank(call *c, double least_sine, double least_value, view diagonal, view lengths, view solution)
{
    static const codelet named = {.name = "check_rank",
                                  .cpu = on_cpu,
                                  .failure = TG_SINGULAR,
                                  .reason = "depends on the others to working precision: the matrix is rank deficient"};
    const limits l = {least_sine, least_value};
    task_submit(c, &(task){&named,
                           {{diagonal, READS}, {lengths, READS}, {solution, READS}},
                           &l,
                           sizeof l,
                           .work = work_on(ELEMENTWISE, diagonal.type, diagonal.rows, 1, 0)});
}
