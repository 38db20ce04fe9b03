/* cuSOLVER's syevd, which waits for its stream within. So its values can be checked on the host at little cost. */
#include "codelets/blas/operands.h"
#include "codelets/eigen/small.h"
#include "codelets/elements/assign.h"
#include "codelets/elements/assignment.h"

#include <math.h>
#include <stdlib.h>

/* It gives up on strongly graded matrices, whose tiny couplings never look negligible beside their diagonal. Beside
 * this they do, and no cluster is likely to lie at its negative. */
static const double SHIFT = 1.6180339887498949;

typedef struct {
    int order, worker;
    tg_type type;
    bool has_vectors;
    size_t on_device, on_host;
} workspace_size;

typedef struct {
    workspace_size size;
    void *on_device, *on_host;
    int *info;
} workspace;

#define CALL(routine, j, p, ...)                                                                                     \
    check_cusolver(j, routine(cusolver_for(j), NULL,                                                                 \
                              (p)->has_vectors ? CUSOLVER_EIG_MODE_VECTOR : CUSOLVER_EIG_MODE_NOVECTOR,              \
                              CUBLAS_FILL_MODE_LOWER, (p)->A.rows, data_type(p), (p)->A.data, (p)->A.ld, CUDA_R_64F, \
                              (p)->values.data, data_type(p), __VA_ARGS__))

static cudaDataType data_type(const small_problem *p)
{
    return is_complex(p->A.type) ? CUDA_C_64F : CUDA_R_64F;
}

/* It asks once for a run of like problems. The order is 0 if that has failed. */
static workspace_size size_for(const job *j, const small_problem *p)
{
    static _Thread_local workspace_size last;
    if (last.order != p->A.rows || last.worker != j->worker || last.type != p->A.type ||
        last.has_vectors != p->has_vectors) {
        last = (workspace_size){p->A.rows, j->worker, p->A.type, .has_vectors = p->has_vectors};
        if (!CALL(cusolverDnXsyevd_bufferSize, j, p, &last.on_device, &last.on_host))
            last.order = 0;
    }
    return last;
}

static bool attempt(job *j, const small_problem *p, const workspace *w, double *values)
{
    int info = 1;
    if (CALL(cusolverDnXsyevd, j, p, w->on_device, w->size.on_device, w->on_host, w->size.on_host, w->info)) {
        cudaMemcpyAsync(&info, w->info, sizeof info, cudaMemcpyDeviceToHost, j->stream);
        cudaMemcpyAsync(values, p->values.data, (size_t)p->A.rows * sizeof *values, cudaMemcpyDeviceToHost, j->stream);
    }
    cudaStreamSynchronize(j->stream);
    for (int i = 0; i < p->A.rows && info == 0; i++)
        info = !isfinite(values[i]);
    return info == 0;
}

static void shift(const job *j, operand A)
{
    const strided identity = strided_like(A.type, (look){.lowest = 1, .highest = 0, .unit = true});
    assign(j, (assignment){.source = identity,
                           .target = strided_of(A),
                           .rows = A.rows,
                           .cols = A.cols,
                           .alpha = {SHIFT, 0},
                           .beta = {1, 0}});
}

static void swap_columns(const job *j, operand A, int one, int other, operand spare)
{
    copy_operand(j, slice(false, A, one, 1), spare);
    copy_operand(j, slice(false, A, other, 1), slice(false, A, one, 1));
    copy_operand(j, spare, slice(false, A, other, 1));
}

/* It leaves some repeated eigenvalues out of order. Returns whether any were. `spare` takes a column. */
static bool sort(const job *j, const small_problem *p, double *values, operand spare)
{
    int sorted = 1;
    while (sorted < p->A.rows && values[sorted - 1] <= values[sorted])
        sorted++;
    for (int i = 0; sorted < p->A.rows && i < p->A.rows; i++) {
        int least = i;
        for (int k = i + 1; k < p->A.rows; k++)
            least = values[k] < values[least] ? k : least;
        const double value = values[least];
        values[least] = values[i];
        values[i] = value;
        if (least != i && p->has_vectors)
            swap_columns(j, p->A, i, least, spare);
    }
    return sorted < p->A.rows;
}

static bool solve(job *j, const small_problem *p, const workspace *w, double *values, operand spare)
{
    const bool needs_shift = !attempt(j, p, w, values);
    if (needs_shift) {
        p->load(j, p);
        shift(j, p->A);
        if (!attempt(j, p, w, values))
            return false;
        for (int i = 0; i < p->A.rows; i++)
            values[i] -= SHIFT;
    }
    if (sort(j, p, values, spare) || needs_shift) {
        cudaMemcpyAsync(p->values.data, values, (size_t)p->A.rows * sizeof *values, cudaMemcpyHostToDevice, j->stream);
        cudaStreamSynchronize(j->stream);
    }
    return true;
}

bool solve_by_cusolver(job *j, const small_problem *p)
{
    const workspace_size size = size_for(j, p);
    if (size.order == 0)
        return true;
    const workspace w = {size, job_scratch(j, (int64_t)size.on_device), malloc(size.on_host + 1),
                         job_scratch(j, sizeof(int))};
    const operand spare = job_scratch_tile(j, p->A.type, p->A.rows, 1);
    double *values = calloc((size_t)p->A.rows, sizeof *values);
    bool has_converged = true;
    if (!w.on_host || !values)
        job_fail(j, TG_OUT_OF_MEMORY, "no room for a task's workspace");
    else if (w.on_device && w.info && spare.data)
        has_converged = solve(j, p, &w, values, spare);
    free(w.on_host);
    free(values);
    return has_converged;
}
