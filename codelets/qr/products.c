#include "codelets/qr/products.h"

#include "codelets/blas/operands.h"
#include "codelets/elements/assignment.h"
#include "runtime/crew.h"

/* Idle cores share the rows. Each share of a projection needs a sum of its own. */
enum { LEAST_ROWS_OF_A_SHARE = 512, MOST_SUMS = 8 };

typedef struct {
    job *j;
    paired_strips strips;
    operand W, sums;
    tg_scalar beta;
    int share;
} shared_product;

static void multiply_as_seen(job *j, tg_scalar alpha, operand A, operand B, tg_scalar beta, operand C)
{
    if (C.seen.transposed) {
        multiply_as_seen(j, alpha, mirrored_operand(SYMMETRIC, B), mirrored_operand(SYMMETRIC, A), beta,
                         mirrored_operand(SYMMETRIC, C));
        return;
    }
    const int held = j->scratch_count;
    A = as_blas_input(j, A);
    B = as_blas_input(j, B);
    if (A.data && B.data)
        multiply(j, alpha, A, B, beta, C);
    while (j->scratch_count > held)
        job_free_last_scratch(j);
}

/* W = V^H C + beta W, or else C = C - V W, in a range of the strips' rows. */
static void multiply_rows(const shared_product *p, int first, int end, bool projects, tg_scalar beta, operand W)
{
    for (int i = 0; end > 0; i++) {
        const operand V = p->strips.V[i], C = p->strips.C[i];
        const int row = (int)max64(first, 0), rows = (int)min64(end, V.rows) - row;
        first -= V.rows;
        end -= V.rows;
        if (rows <= 0)
            continue;
        if (projects)
            multiply_as_seen(p->j, 1, mirrored_operand(HERMITIAN, slice(true, V, row, rows)), slice(true, C, row, rows),
                             beta, W);
        else
            multiply_as_seen(p->j, -1, slice(true, V, row, rows), W, 1, slice(true, C, row, rows));
        beta = 1;
    }
}

static int rows_of(paired_strips s)
{
    int rows = 0;
    for (int i = 0; i < s.length; i++)
        rows += s.V[i].rows;
    return rows;
}

/* Other cores cannot use the job's scratch memory, which a conjugation may take. */
static bool may_share(const job *j, paired_strips s)
{
    const bool is_plain = !s.V->seen.transposed && !s.V->seen.conjugated && !s.C->seen.transposed;
    return j->may_share && (is_plain || !is_complex(s.V->type));
}

static operand sum_of_share(const shared_product *p, int index)
{
    return index == 0 ? p->W : slice(false, p->sums, (index - 1) * p->W.cols, p->W.cols);
}

static void project_share(const void *arg, int first, int end)
{
    const shared_product *p = arg;
    multiply_rows(p, first, end, true, first == 0 ? p->beta : 0, sum_of_share(p, first / p->share));
}

void project(job *j, paired_strips s, tg_scalar beta, operand W)
{
    const int rows = rows_of(s);
    /* The sums take less room, and less time to add up, than C does to read. */
    const int most = clamped(rows / (int)max64(LEAST_ROWS_OF_A_SHARE, 2 * (int64_t)W.rows), 1, MOST_SUMS);
    shared_product p = {j, s, W, .beta = beta, .share = (int)divide_up(rows, may_share(j, s) ? most : 1)};
    if (p.share == rows) {
        multiply_rows(&p, 0, rows, true, beta, W);
        return;
    }
    const int count = (int)divide_up(rows, p.share);
    p.sums = job_scratch_tile(j, W.type, W.rows, (count - 1) * W.cols);
    if (!p.sums.data)
        return;
    share_loop(j, project_share, &p, rows, p.share);
    for (int index = 1; index < count; index++)
        assign(j, (assignment){.source = strided_of(sum_of_share(&p, index)),
                               .target = strided_of(W),
                               .rows = W.rows,
                               .cols = W.cols,
                               .alpha = {1, 0},
                               .beta = {1, 0}});
    job_free_last_scratch(j);
}

static void subtract_share(const void *arg, int first, int end)
{
    const shared_product *p = arg;
    multiply_rows(p, first, end, false, 1, p->W);
}

void subtract_products(job *j, paired_strips s, operand W)
{
    const int rows = rows_of(s);
    share_loop(j, subtract_share, &(shared_product){j, s, .W = W}, rows,
               may_share(j, s) ? LEAST_ROWS_OF_A_SHARE : rows);
}
