#include "codelets/blas/thin_solve.h"

#include "codelets/blas/operands.h"
#include "runtime/storage.h"

typedef struct {
    tg_scalar alpha;
    int tiles_down;
    bool then_with_adjoint;
} arguments;

static operand turned(operand A, bool transposes, bool conjugates)
{
    A = transposes ? mirrored_operand(SYMMETRIC, A) : A;
    A.seen.conjugated = is_complex(A.type) && A.seen.conjugated != conjugates;
    return A;
}

/* The whole equation is turned until B is as stored. */
static void step_on_cpu(job *j, tg_scalar factor, operand A, int i, int k)
{
    const look of_B = j->operands->seen;
    const bool left = !of_B.transposed;
    const int held = j->scratch_count;
    const operand solved = turned(j->operands[k], of_B.transposed, of_B.conjugated);
    A = as_blas_input(j, turned(A, of_B.transposed, of_B.conjugated));
    factor = of_B.conjugated ? conj(factor) : factor;
    if (A.data && i == k)
        solve_triangle(j, left, factor, A, solved);
    else if (A.data)
        multiply_on_side(j, left, -1, A, solved, factor, turned(j->operands[i], of_B.transposed, of_B.conjugated));
    if (j->scratch_count > held)
        job_free_last_scratch(j);
}

static void on_cpu(job *j, int count, look seen, tg_scalar alpha)
{
    const bool downward = look_is_lower(seen), is_adjoint = downward != look_is_lower(j->operands[count].seen);
    for (int step = 0; step < count; step++) {
        for (int due = step; due < count; due++) {
            const int k = downward ? step : count - 1 - step, i = downward ? due : count - 1 - due;
            const operand A = turned(j->operands[place_of_tile(count, i, k)], is_adjoint, is_adjoint);
            step_on_cpu(j, step == 0 ? alpha : 1, A, i, k);
        }
    }
}

static void solve(job *j, int count, operand corner, tg_scalar alpha)
{
    CPU_OR_GPU(j, on_cpu(j, count, corner.seen, alpha),
               launch_thin_solve(j, count, corner.seen, (scalar[]){scalar_of(corner.type, alpha)}));
}

static void body(job *j)
{
    const arguments *a = j->arguments;
    const operand corner = j->operands[a->tiles_down];
    solve(j, a->tiles_down, corner, a->alpha);
    if (a->then_with_adjoint)
        solve(j, a->tiles_down, turned(corner, true, true), 1);
}

static double bytes_on_gpu(view A, int64_t tile_count)
{
    const storage *s = A.storage;
    const int64_t size = s->tiling.size, elements = min64(size, s->rows) * min64(size, s->cols);
    return takes_gpu_memory(s) ? (double)(tile_count * elements * type_size(A.type)) : 0;
}

/* Several cores read a triangle in the application's host memory sooner than the bus carries it. Where A and B share a
 * storage they may share a tile, which a long strip must not hold twice. */
bool suits_thin_solve(const call *c, tiles A, tiles B)
{
    if (c->stopped || c->grid || is_empty(B.whole) || B.whole.cols > THIN_COLUMNS || B.nt > 1 ||
        B.mt > MOST_TILES_DOWN || (A.whole.storage == B.whole.storage && B.mt > 1))
        return false;
    const machine *m = call_machine(c);
    const bool is_for_gpu = c->stays_on_gpu || !A.whole.storage->is_wrapped || m->processors[ON_CORE].count == 0;
    const double bytes = bytes_on_gpu(A.whole, B.mt * (B.mt + 1) / 2) + bytes_on_gpu(B.whole, B.mt);
    return m->processors[ON_GPU].count == 1 && is_for_gpu && (bytes == 0 || fits_on_gpu(m, bytes));
}

static void submit(call *c, arguments a, tiles A, tiles B)
{
    static const codelet named = {.name = "thin_solve", .cpu = body, .gpu = GPU_BODY(body), .rank = 1};
    const bool is_lower = look_is_lower(A.whole.look);
    task_operand strip[MOST_THIN_OPERANDS];
    a.tiles_down = (int)B.mt;
    for (int i = 0; i < a.tiles_down; i++) {
        strip[i] = (task_operand){tile(B, i, 0), UPDATES};
        for (int k = 0; k <= i; k++)
            strip[place_of_tile(a.tiles_down, i, k)] = (task_operand){is_lower ? tile(A, i, k) : tile(A, k, i), READS};
    }
    const int64_t solves = B.whole.cols * (1 + a.then_with_adjoint);
    task_submit(c, &(task){.codelet = &named,
                           .arguments = &a,
                           .arguments_size = sizeof a,
                           .work = work_on(TRSM, B.whole.type, B.whole.rows, solves, 0),
                           .strip = strip,
                           .strip_length = place_of_tile(a.tiles_down, a.tiles_down, 0)});
}

void task_thin_trsm(call *c, tg_scalar alpha, tiles A, tiles B)
{
    submit(c, (arguments){.alpha = alpha}, A, B);
}

void task_thin_potrs(call *c, tiles L, tiles B)
{
    submit(c, (arguments){.alpha = 1, .then_with_adjoint = true}, L, B);
}
