#include "codelets/sparse/launches.h"
#include "codelets/sparse/staging.h"
#include "codelets/sparse/tasks.h"

#include <complex.h>

typedef struct {
    listed_block S;
    listed_batch X, Y, Z;
    int64_t first_col;
    number alpha, beta;
    bool adds, is_in_place;
} arguments;

static bool stage_all(job *j, const arguments *a, sparse_product *p)
{
    const tg_type type = a->Z.type;
    const arrangement wanted = p->cols == 1 ? AS_COLUMN : BY_ROWS;
    if (!stage_block(j, &a->S, type, true, &p->S) || !stage(j, &a->X, wanted, type, true, &p->X) ||
        !stage(j, &a->Z, wanted, type, a->adds && a->is_in_place, &p->Z))
        return false;
    p->X = starting_at_row(p->X, a->first_col);
    p->Y = p->Z;
    if (a->adds && !a->is_in_place && !stage(j, &a->Y, wanted, type, true, &p->Y))
        return false;
    const int64_t bundle = BUNDLE_BYTES / type_size(type),
                  width = p->cols == 1 ? 1 : divide_up(p->cols, bundle) * bundle;
    p->partial_sums = (dense_array){NULL, width, 1, 0, type, true};
    if (a->S.sizes.pieces > 0)
        p->partial_sums.data = job_scratch(j, a->S.sizes.pieces * width * type_size(type));
    return a->S.sizes.pieces == 0 || p->partial_sums.data;
}

#ifdef HAVE_CUDA
static void launch_product(const sparse_product *p, void *stream)
{
    (p->cols == 1 ? launch_vector_product : launch_matrix_product)(p, stream);
    if (p->S.sizes.split_rows > 0)
        launch_split_rows(p, stream);
}
#endif

static void body(job *j)
{
    const arguments *a = j->arguments;
    sparse_product p = {.cols = a->Z.cols, .alpha = a->alpha, .beta = a->beta, .adds = a->adds};
    if (!stage_all(j, a, &p))
        return;
    CPU_OR_GPU(j, multiply_on_cores(j, &p), launch_product(&p, j->stream));
    unstage(j, &a->Z, &p.Z);
}

void task_sparse_product(call *c, tg_scalar alpha, sparse_rows S, int64_t block, int64_t member_of_S, view X,
                         tg_scalar beta, view Y, view Z)
{
    static const codelet
        spmv = {.name = "spmv", .cpu = body, .gpu = GPU_BODY(body), .is_light = true, .shares_loops = true},
        spmm = {.name = "spmm", .cpu = body, .gpu = GPU_BODY(body), .is_light = true, .shares_loops = true};
    row_block *b = &S.form->blocks[block];
    arguments a = {.first_col = b->first_col,
                   .alpha = {creal(alpha), cimag(alpha)},
                   .beta = {creal(beta), cimag(beta)},
                   .adds = beta != 0,
                   .is_in_place = are_one_view(Y, Z)};
    operand_list list = {0};
    a.Z = list_batch(c, &list, rows_of_each(alone(Z), b->first_row, b->sizes.rows),
                     a.is_in_place ? mode_for_factor(beta) : OVERWRITES);
    a.S = list_block(c, &list, b, Z.cols == 1 ? SHORTEST_COLUMNS : LONG_COLUMNS,
                     alone(member(values_of_block(S, block), member_of_S)), READS);
    a.X = list_batch(c, &list, rows_of_each(alone(X), b->first_col, b->cols), READS);
    if (a.adds && !a.is_in_place)
        a.Y = list_batch(c, &list, rows_of_each(alone(Y), b->first_row, b->sizes.rows), READS);
    task_submit_on_list(c,
                        (task){Z.cols == 1 ? &spmv : &spmm, .arguments = &a, .arguments_size = sizeof a,
                               .work = work_on(SPARSE_PRODUCT, Z.type, b->sizes.entries, Z.cols, 0)},
                        &list);
}
