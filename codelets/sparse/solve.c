#include "codelets/sparse/launches.h"
#include "codelets/sparse/staging.h"
#include "codelets/sparse/tasks.h"
#ifdef HAVE_CUDA
#include "codelets/gpu_libraries.h"
#endif

#include "runtime/books.h"

#include <complex.h>
#include <stdlib.h>

/* The workspace starts with the singular row and the tickets. */
enum { HEADER_BYTES = 256 };
/* A GPU solves so many side by side, each as if alone. */
enum { FEW_COLUMNS = 3 };

typedef struct {
    listed_batch X, Y;
    number alpha;
    bool is_in_place;
    int64_t block_count;
    listed_block blocks[];
} arguments;

#ifdef HAVE_CUDA
static void solve_on_gpu(const job *j, const sparse_solve *s)
{
    launch_fill(s->tickets, 0xff, s->first_row > 0 ? s->cols * (int64_t)sizeof *s->tickets : 0, j->stream);
    /* Where a fill has failed, the kernel would poll for ever. */
    if (cudaPeekAtLastError() == cudaSuccess)
        launch_sparse_solve(s, hardware_for(j)->multiprocessors, j->stream);
}
#endif

static bool solve_panel(job *j, const arguments *a, sparse_solve s)
{
    for (const listed_block *b = a->blocks; b < a->blocks + a->block_count; s.first_row += b++->sizes.rows) {
        if (!stage_block(j, b, s.Y.type, true, &s.S))
            return false;
        CPU_OR_GPU(j, solve_on_cores(j, &s), solve_on_gpu(j, &s));
        if (s.S.values.is_copy)
            job_free_last_scratch(j);
    }
    return true;
}

static dense_array from_column(dense_array A, int64_t col)
{
    A.data = (char *)A.data + col * A.across * type_size(A.type);
    return A;
}

static bool solve_panels(job *j, const arguments *a, dense_array X, dense_array Y)
{
    const int64_t rows = a->Y.rows, panel = min64(a->Y.cols, j->stream ? PANEL_ON_GPU : PANEL_ON_CORES);
    const int64_t bytes = HEADER_BYTES + rows * panel * type_size(Y.type);
    const bool by_rows = !j->stream || panel > FEW_COLUMNS;
    char *workspace = job_scratch(j, bytes);
    if (!workspace)
        return false;
    sparse_solve s = {.solved = {workspace + HEADER_BYTES, by_rows ? panel : 1, by_rows ? 1 : rows, 0, Y.type, true},
                      .alpha = a->alpha,
                      .singular_row = (unsigned *)workspace,
                      .tickets = (unsigned *)workspace + 1};
    for (int64_t col = 0; col < a->Y.cols; col += panel) {
        s.X = from_column(X, col);
        s.Y = from_column(Y, col);
        s.cols = min64(panel, a->Y.cols - col);
        CPU_OR_GPU(j, (void)(*s.singular_row = UINT32_MAX), launch_fill(workspace, 0xff, bytes, j->stream));
        if (!solve_panel(j, a, s))
            return false;
    }
    CPU_OR_GPU(j, (void)(*j->info = (int)(*s.singular_row + 1)),
               launch_pivot_report(s.singular_row, j->info, j->stream));
    return true;
}

static void body(job *j)
{
    const arguments *a = j->arguments;
    dense_array X, Y;
    if (!stage(j, &a->Y, AS_IT_LIES, a->Y.type, a->is_in_place, &Y) ||
        (!a->is_in_place && !stage(j, &a->X, AS_IT_LIES, a->Y.type, true, &X)))
        return;
    if (solve_panels(j, a, a->is_in_place ? Y : X, Y))
        unstage(j, &a->Y, &Y);
}

void task_sparse_solve(call *c, tg_scalar alpha, sparse_rows S, int64_t first_row, view X, view Y)
{
    static const codelet named = {.name = "spsm",
                                  .cpu = body,
                                  .gpu = GPU_BODY(body),
                                  .is_light = true,
                                  .failure = TG_SINGULAR,
                                  .reason = NO_SPARSE_PIVOT,
                                  .shares_loops = true};
    if (c->stopped || S.block_count == 0 || is_empty(Y))
        return;
    const size_t size = sizeof(arguments) + (size_t)S.block_count * sizeof(listed_block);
    arguments *a = call_allocate(c, 1, size);
    if (!a)
        return;
    *a = (arguments){
        .alpha = {creal(alpha), cimag(alpha)}, .is_in_place = are_one_view(X, Y), .block_count = S.block_count};
    operand_list list = {0};
    a->Y = list_batch(c, &list, alone(Y), a->is_in_place ? UPDATES : OVERWRITES);
    if (!a->is_in_place)
        a->X = list_batch(c, &list, alone(X), READS);
    for (int64_t b = 0; b < S.block_count; b++)
        a->blocks[b] = list_block(c, &list, &S.form->blocks[b], LONG_COLUMNS, values_of_block(S, b), READS);
    task_submit_on_list(c,
                        (task){&named, .arguments = a, .arguments_size = size,
                               .work = work_on(SPARSE_PRODUCT, Y.type, csr_entries(&S.form->rows), Y.cols, 0),
                               .first_column = first_row},
                        &list);
    free(a);
}
