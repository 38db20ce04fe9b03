/* A small eigenproblem in one task, by LAPACK or cuSOLVER. It is solved in double, which costs little more at this size
 * and converges where float may not. */
#include "codelets/blas/operands.h"
#include "codelets/eigen/scaling.h"
#include "codelets/elements/assign.h"
#include "codelets/elements/tally.h"
#include "codelets/solvers/finite.h"

#include <lapacke.h>
#include <stdlib.h>

typedef struct {
    int first;
    bool is_input;
} arguments;

/* Both return whether the solver failed to converge. */
static bool on_cpu(job *j, bool has_vectors, operand A, double *values)
{
    const int n = A.rows, integers = 3 + 5 * n;
    const int length = has_vectors ? 1 + 6 * n + 2 * n * n : 1 + 66 * n;
    void *elements = job_scratch(j, length * type_size(A.type));
    double *reals = job_scratch(j, is_complex(A.type) ? length * type_size(TG_DOUBLE) : 0);
    lapack_int *indices = job_scratch(j, integers * (int64_t)sizeof *indices);
    if (!elements || !reals || !indices)
        return false;
    const char wanted = has_vectors ? 'V' : 'N';
    return is_complex(A.type) ? LAPACKE_zheevd_work(LAPACK_COL_MAJOR, wanted, 'L', n, A.data, A.ld, values, elements,
                                                    length, reals, length, indices, integers)
                              : LAPACKE_dsyevd_work(LAPACK_COL_MAJOR, wanted, 'L', n, A.data, A.ld, values, elements,
                                                    length, indices, integers);
}

#ifdef HAVE_CUDA
/* It waits for the stream, as cuSOLVER's solver does within. */
static bool on_gpu(job *j, bool has_vectors, operand A, double *values)
{
    static _Thread_local struct {
        int order, worker;
        cudaDataType type;
        bool has_vectors;
        size_t on_device, on_host;
    } asked;
    cusolverDnHandle_t solver = cusolver_for(j);
    const cusolverEigMode_t wanted = has_vectors ? CUSOLVER_EIG_MODE_VECTOR : CUSOLVER_EIG_MODE_NOVECTOR;
    const cudaDataType type = is_complex(A.type) ? CUDA_C_64F : CUDA_R_64F;
#define CALL(routine, ...)                                                                                          \
    check_cusolver(j, routine(solver, NULL, wanted, CUBLAS_FILL_MODE_LOWER, A.rows, type, A.data, A.ld, CUDA_R_64F, \
                              values, type, __VA_ARGS__))
    if (asked.order != A.rows || asked.worker != j->worker || asked.type != type || asked.has_vectors != has_vectors) {
        asked.order = CALL(cusolverDnXsyevd_bufferSize, &asked.on_device, &asked.on_host) ? A.rows : 0;
        asked.worker = j->worker;
        asked.type = type;
        asked.has_vectors = has_vectors;
    }
    void *workspace = asked.order ? job_scratch(j, (int64_t)asked.on_device) : NULL,
         *on_host = malloc(asked.on_host + 1);
    int *info = job_scratch(j, sizeof *info), unconverged = 0;
    if (!on_host)
        job_fail(j, TG_OUT_OF_MEMORY, "no room for a task's workspace");
    else if (workspace && info && CALL(cusolverDnXsyevd, workspace, asked.on_device, on_host, asked.on_host, info))
        cudaMemcpyAsync(&unconverged, info, sizeof *info, cudaMemcpyDeviceToHost, j->stream);
#undef CALL
    cudaStreamSynchronize(j->stream);
    free(on_host);
    return unconverged != 0;
}
#endif

/* Its job has w, A and perhaps Z. */
static void body(job *j)
{
    const arguments *a = j->arguments;
    const bool has_vectors = j->operand_count > 2;
    const operand w = j->operands[0], A = j->operands[1];
    const int n = A.rows;
    const operand wide = job_scratch_tile(j, wide_type(A.type), n, n),
                  numbers = job_scratch_tile(j, TG_DOUBLE, n + 1, 1);
    if (!wide.data || !numbers.data)
        return;
    const operand values = slice(true, numbers, 0, n), largest = slice(true, numbers, n, 1);
    copy_operand(j, A, wide);
    make_diagonal_real(j, wide);
    zero_operand(j, numbers);
    measure_operand(j, LARGEST, wide, values);
    measure_operand(j, LARGEST, values, largest);
    rescale(j, largest, 0, wide);
    if (CPU_OR_GPU(j, on_cpu(j, has_vectors, wide, values.data), on_gpu(j, has_vectors, wide, values.data)))
        job_fail(j, TG_NO_CONVERGENCE, "an eigenvalue was not found");
    if (has_vectors)
        copy_operand(j, slice(false, wide, a->first, w.rows), j->operands[2]);
    rescale(j, largest, largest_of_type(w.type), slice(true, values, a->first, w.rows));
    copy_operand(j, slice(true, values, a->first, w.rows), w);
    if (a->is_input)
        check_finite(j, largest);
}

void task_syevd(call *c, view A, bool is_input, int64_t first, view w, view Z)
{
    static const codelet named = {
        .name = "syevd", .cpu = body, .gpu = GPU_BODY(body), .failure = TG_NOT_FINITE, .reason = EIGENVALUES_OVERFLOW};
    const double square = (double)(A.rows * A.rows * type_size(wide_type(A.type)));
    task_submit(c, &(task){&named,
                           {{w, OVERWRITES}, {A, READS}, {Z, Z.storage ? OVERWRITES : UNUSED}},
                           &(arguments){(int)first, is_input},
                           sizeof(arguments),
                           work_on(GEMM, wide_type(A.type), A.rows, A.rows, (Z.storage ? 3 : 1) * A.rows),
                           .first_column = A.rows,
                           .stays_with_output = true,
                           .scratch = {(Z.storage ? 4 : 1) * square, 5 * square}});
}
