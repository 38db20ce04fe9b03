/* cuSOLVER's syevd, and a check of what it gives. It gives up on strongly graded matrices, and a column whose squares
 * underflow gets a reflector that is not orthogonal. LAPACK then takes over. */
#include "codelets/blas/operands.h"
#include "codelets/eigen/small.h"
#include "codelets/elements/assign.h"
#include "codelets/elements/assignment.h"
#include "codelets/elements/tally.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

typedef struct {
    int order, worker;
    tg_type type;
    bool has_vectors;
    size_t on_device, on_host;
} workspace_size;

typedef struct {
    workspace_size size;
    void *on_device, *on_host;
    operand columns; /* two to work in, and then `verdict` */
} workspace;

typedef struct {
    double loss; /* of orthogonality */
    int info;
} verdict;

#define CALL(routine, solver, j, p, ...)                                                                               \
    ((solver) &&                                                                                                       \
     check_cusolver(j, routine(solver, NULL, (p)->has_vectors ? CUSOLVER_EIG_MODE_VECTOR : CUSOLVER_EIG_MODE_NOVECTOR, \
                               CUBLAS_FILL_MODE_LOWER, (p)->A.rows, data_type(p), (p)->A.data, (p)->A.ld, CUDA_R_64F,  \
                               (p)->values.data, data_type(p), __VA_ARGS__)))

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
        cusolverDnHandle_t solver = cusolver_for(j);
        if (!CALL(cusolverDnXsyevd_bufferSize, solver, j, p, &last.on_device, &last.on_host))
            last.order = 0;
    }
    return last;
}

static void multiply_by_vectors(const job *j, operand Z, bool adjoint, operand x, double beta, operand y)
{
    const scalar one = scalar_of(Z.type, 1), factor = scalar_of(Z.type, beta);
#define PRODUCT(routine)                                                                                          \
    routine(cublas_for(j), adjoint ? CUBLAS_OP_C : CUBLAS_OP_N, Z.rows, Z.cols, (const void *)&one, Z.data, Z.ld, \
            x.data, 1, (const void *)&factor, y.data, 1)
    check_cublas(j, is_complex(Z.type) ? PRODUCT(cublasZgemv) : PRODUCT(cublasDgemv));
#undef PRODUCT
}

/* The largest element of Z^H Z x - x, for an x of ones. */
static void measure_loss(const job *j, operand Z, operand columns, operand loss)
{
    const operand x = slice(false, columns, 0, 1), y = slice(false, columns, 1, 1);
    strided ones = strided_like(Z.type, (look){.lowest = 1, .highest = 0});
    ones.outside = make_number(1, 0);
    assign(j, (assignment){.source = ones, .target = strided_of(x), .rows = x.rows, .cols = 1, .alpha = {1, 0}});
    multiply_by_vectors(j, Z, false, x, 0, y);
    multiply_by_vectors(j, Z, true, y, -1, x);
    measure_operand(j, LARGEST, x, loss);
}

/* It waits for the stream, as cuSOLVER does within. */
static bool attempt(job *j, const small_problem *p, const workspace *w, double *values)
{
    const int n = p->A.rows;
    verdict *on_device = slice(false, w->columns, 2, 1).data, found = {.info = 1};
    cudaMemsetAsync(on_device, 0, sizeof found, j->stream);
    cusolverDnHandle_t solver = cusolver_for(j);
    if (CALL(cusolverDnXsyevd, solver, j, p, w->on_device, w->size.on_device, w->on_host, w->size.on_host,
             &on_device->info)) {
        if (p->has_vectors)
            measure_loss(j, p->A, w->columns, (operand){&on_device->loss, TG_DOUBLE, 1, 1, 1, plain_look()});
        cudaMemcpyAsync(&found, on_device, sizeof found, cudaMemcpyDeviceToHost, j->stream);
        cudaMemcpyAsync(values, p->values.data, (size_t)n * sizeof *values, cudaMemcpyDeviceToHost, j->stream);
    }
    cudaStreamSynchronize(j->stream);
    bool is_sound = found.info == 0 && found.loss <= (n + 30) * DBL_EPSILON;
    for (int i = 0; i < n; i++)
        is_sound &= isfinite(values[i]) != 0;
    return is_sound;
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

static void solve_on_host(const job *j, const small_problem *p, double *values)
{
    const size_t bytes = (size_t)p->A.rows * (size_t)p->A.cols * (size_t)type_size(p->A.type);
    small_problem on_host = *p;
    on_host.values.data = values;
    on_host.A.data = malloc(bytes);
    if (!on_host.A.data) {
        job_fail(j, TG_OUT_OF_MEMORY, NO_ROOM_ON_HOST);
        return;
    }
    cudaMemcpyAsync(on_host.A.data, p->A.data, bytes, cudaMemcpyDeviceToHost, j->stream);
    cudaStreamSynchronize(j->stream);
    solve_by_lapack(j, &on_host);
    cudaMemcpyAsync(p->A.data, on_host.A.data, bytes, cudaMemcpyHostToDevice, j->stream);
    cudaStreamSynchronize(j->stream);
    free(on_host.A.data);
}

static void solve(job *j, const small_problem *p, void (*refill)(job *j, const small_problem *p), const workspace *w,
                  double *values)
{
    if (!attempt(j, p, w, values)) {
        refill(j, p);
        solve_on_host(j, p, values);
    } else if (!sort(j, p, values, slice(false, w->columns, 0, 1))) {
        return;
    }
    cudaMemcpyAsync(p->values.data, values, (size_t)p->A.rows * sizeof *values, cudaMemcpyHostToDevice, j->stream);
    cudaStreamSynchronize(j->stream);
}

void solve_by_cusolver(job *j, const small_problem *p, void (*refill)(job *j, const small_problem *p))
{
    const workspace_size size = size_for(j, p);
    if (size.order == 0)
        return;
    const workspace w = {size, job_scratch(j, (int64_t)size.on_device), malloc(size.on_host + 1),
                         job_scratch_tile(j, p->A.type, p->A.rows, 4)};
    double *values = calloc((size_t)p->A.rows, sizeof *values);
    if (!w.on_host || !values)
        job_fail(j, TG_OUT_OF_MEMORY, NO_ROOM_ON_HOST);
    else if (w.on_device && w.columns.data)
        solve(j, p, refill, &w, values);
    free(w.on_host);
    free(values);
}
