/* The tasks that are assignments. */
#include "codelets/codelets.h"
#include "codelets/elements/assignment.h"
#include "runtime/task.h"

#include <complex.h>

enum { TARGET, SOURCE, WEIGHTS, ROLES };

typedef struct {
    assignment assignment;
    struct {
        bool has_tile, is_diagonal;
    } roles[ROLES];
} arguments;

static void body(job *j)
{
    const arguments *given = j->arguments;
    assignment a = given->assignment;
    strided *const arrays[ROLES] = {&a.target, &a.source, &a.weights};
    const operand *next = j->operands;
    for (int role = 0; role < ROLES; role++) {
        if (!given->roles[role].has_tile)
            continue;
        *arrays[role] = placed_in(*arrays[role], *next);
        if (given->roles[role].is_diagonal)
            arrays[role]->down = arrays[role]->across = (int64_t)next->ld + 1;
        next++;
    }
    assign(j, a);
}

/* Inputs that store nothing are left out. */
static void submit(call *c, const codelet *named, assignment a, view D, view A, view B)
{
    if (c->stopped || is_empty(B))
        return;
    a.target = strided_like(B.type, B.look);
    a.rows = B.rows;
    a.cols = B.cols;
    arguments given = {.assignment = a};
    task t = {named, .arguments = &given, .arguments_size = sizeof given,
              .work = work_on(ELEMENTWISE, B.type, B.rows, B.cols, 0), .stays_with_output = true};
    const view views[ROLES] = {B, A, D};
    bool reads_target = !is_exactly(a.beta, 0);
    for (int role = 0, count = 0; role < ROLES; role++) {
        const view V = views[role];
        if (is_empty(V))
            continue;
        given.roles[role].has_tile = true;
        given.roles[role].is_diagonal = is_diagonal(V);
        t.operands[count++] = (task_operand){is_diagonal(V) ? rectangle_around(V) : V, READS};
        reads_target |= role != TARGET && V.storage == B.storage && views_overlap(V, B);
    }
    t.operands[0].mode = reads_target ? UPDATES : OVERWRITES;
    task_submit(c, &t);
}

static number number_of(tg_scalar value)
{
    return make_number(creal(value), cimag(value));
}

static assignment sum_of(tg_scalar alpha, view A, tg_scalar beta)
{
    return (assignment){.source = strided_like(A.type, A.look), .alpha = number_of(alpha), .beta = number_of(beta)};
}

/* The source holds one value on A's main diagonal, and another off it. */
static assignment constants_for(view A, tg_scalar off_diagonal, tg_scalar diagonal, tg_scalar beta)
{
    A.look = (look){.lowest = 1, .highest = 0, .diagonal = A.look.diagonal};
    assignment a = sum_of(1, A, beta);
    a.source.outside = number_of(off_diagonal);
    a.source.unit = number_of(diagonal);
    a.source.seen.unit = memcmp(&off_diagonal, &diagonal, sizeof diagonal) != 0; /* NOLINT: zeros have signs */
    return a;
}

static const view NO_VIEW;

void task_copy(call *c, view A, view B)
{
    static const codelet copy = {.name = "copy", .cpu = body, .gpu = GPU_BODY(body), .is_light = true};
    submit(c, &copy, sum_of(1, A, 0), NO_VIEW, A, B);
}

void task_laset(call *c, tg_scalar off_diagonal, tg_scalar diagonal, view A)
{
    static const codelet laset = {.name = "laset", .cpu = body, .gpu = GPU_BODY(body), .is_light = true};
    submit(c, &laset, constants_for(A, off_diagonal, diagonal, 0), NO_VIEW, NO_VIEW, A);
}

void task_add_constant(call *c, tg_scalar value, view A)
{
    static const codelet shift = {.name = "shift", .cpu = body, .gpu = GPU_BODY(body), .is_light = true};
    submit(c, &shift, constants_for(A, value, value, 1), NO_VIEW, NO_VIEW, A);
}

static const codelet add = {.name = "add", .cpu = body, .gpu = GPU_BODY(body), .is_light = true},
                     scale = {.name = "scale", .cpu = body, .gpu = GPU_BODY(body), .is_light = true},
                     divide = {.name = "divide", .cpu = body, .gpu = GPU_BODY(body), .is_light = true};

void task_add(call *c, view A, view B, bool is_hermitian)
{
    assignment a = sum_of(1, A, 1);
    a.real_diagonal = is_hermitian;
    submit(c, &add, a, NO_VIEW, A, B);
}

void task_scale(call *c, tg_scalar factor, view A, bool is_hermitian)
{
    assignment a = sum_of(factor, A, 0);
    a.real_diagonal = is_hermitian;
    if (factor == 0)
        task_laset(c, 0, 0, A);
    else
        submit(c, &scale, a, NO_VIEW, A, A);
}

static strided spread_over(view D, view B)
{
    strided weights = strided_like(D.type, D.look);
    if (D.rows != B.rows || D.cols != B.cols) {
        weights.seen = plain_look();
        weights.seen.transposed = D.look.transposed;
        weights.seen.conjugated = D.look.conjugated;
        weights.down = D.rows == B.rows;
        weights.across = D.cols == B.cols;
    }
    return weights;
}

void task_combine(call *c, combination how, view D, view A, view B)
{
    assignment a = sum_of(how.alpha, A, how.beta);
    if (D.storage) {
        a.weights = spread_over(D, B);
        a.weighting = how.divides ? OVER_WEIGHTS : TIMES_WEIGHTS;
    }
    submit(c, !D.storage ? &add : how.divides ? &divide : &scale, a, D, A, B);
}

void task_fill(call *c, view D, view B)
{
    static const codelet fill = {.name = "fill", .cpu = body, .gpu = GPU_BODY(body), .is_light = true};
    submit(c, &fill, (assignment){.source = spread_over(D, B), .alpha = {1, 0}}, NO_VIEW, D, B);
}
