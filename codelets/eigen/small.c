/* A small eigenproblem in one task, by LAPACK or cuSOLVER. It is solved in double, which costs little more at this size
 * and converges where float may not. */
#include "codelets/eigen/band.h"
#include "codelets/elements/assign.h"
#include "codelets/leaf.h"

#include <lapacke.h>
#include <stdlib.h>

static void on_cpu(job *j, bool has_vectors, operand A, double *values)
{
    const int n = A.rows, integers = 3 + 5 * n;
    const int length = has_vectors ? 1 + 6 * n + 2 * n * n : 1 + 66 * n;
    void *elements = job_scratch(j, length * type_size(A.type));
    double *reals = job_scratch(j, is_complex(A.type) ? length * type_size(TG_DOUBLE) : 0);
    lapack_int *indices = job_scratch(j, integers * (int64_t)sizeof *indices);
    if (!elements || !reals || !indices)
        return;
    const char wanted = has_vectors ? 'V' : 'N';
    *j->info = 0 != (is_complex(A.type) ? LAPACKE_zheevd_work(LAPACK_COL_MAJOR, wanted, 'L', n, A.data, A.ld, values,
                                                              elements, length, reals, length, indices, integers)
                                        : LAPACKE_dsyevd_work(LAPACK_COL_MAJOR, wanted, 'L', n, A.data, A.ld, values,
                                                              elements, length, indices, integers));
}

#ifdef HAVE_CUDA
static void on_gpu(job *j, bool has_vectors, operand A, double *values)
{
    cusolverDnHandle_t solver = cusolver_for(j);
    const cusolverEigMode_t wanted = has_vectors ? CUSOLVER_EIG_MODE_VECTOR : CUSOLVER_EIG_MODE_NOVECTOR;
    const cudaDataType type = is_complex(A.type) ? CUDA_C_64F : CUDA_R_64F;
    size_t device_bytes = 0, host_bytes = 0;
#define CALL(routine, ...) routine(solver, NULL, wanted, CUBLAS_FILL_MODE_LOWER, A.rows, type, A.data, A.ld, CUDA_R_64F, values, type, __VA_ARGS__)
    if (!check_cusolver(j, CALL(cusolverDnXsyevd_bufferSize, &device_bytes, &host_bytes)))
        return;
    void *workspace = job_scratch(j, (int64_t)device_bytes), *on_host = malloc(host_bytes + 1);
    int *info = job_scratch(j, sizeof *info);
    if (!on_host)
        job_fail(j, TG_OUT_OF_MEMORY, "no room for a task's workspace");
    else if (workspace && info && check_cusolver(j, CALL(cusolverDnXsyevd, workspace, device_bytes, on_host, host_bytes, info)))
        cudaMemcpyAsync(j->info, info, sizeof *info, cudaMemcpyDeviceToHost, j->stream);
    if (host_bytes > 0)
        cudaStreamSynchronize(j->stream);
    free(on_host);
#undef CALL
}
#endif

/* Its job has the values, A and perhaps Z. */
static void body(job *j)
{
    const bool has_vectors = j->operand_count > 2;
    const operand A = j->operands[1], wide = job_scratch_tile(j, wide_type(A.type), A.rows, A.rows);
    if (!wide.data)
        return;
    copy_operand(j, A, wide);
    double *values = j->operands[0].data;
    CPU_OR_GPU(j, on_cpu(j, has_vectors, wide, values), on_gpu(j, has_vectors, wide, values));
    if (has_vectors)
        copy_operand(j, operand_part(wide, 0, *(const int *)j->arguments, A.rows, j->operands[2].cols), j->operands[2]);
}

void task_syevd(call *c, view A, int64_t first, view values, view Z)
{
    static const codelet named = {.name = "syevd",
                                  .cpu = body,
                                  .gpu = GPU_BODY(body),
                                  .failure = TG_NO_CONVERGENCE,
                                  .reason = "an eigenvalue was not found"};
    const double square = (double)(A.rows * A.rows * type_size(wide_type(A.type)));
    task_submit(c, &(task){&named,
                           {{values, OVERWRITES}, {A, READS}, {Z, Z.storage ? OVERWRITES : UNUSED}},
                           &(int){(int)first},
                           sizeof(int),
                           work_on(GEMM, wide_type(A.type), A.rows, A.rows, (Z.storage ? 3 : 1) * A.rows),
                           .first_column = A.rows,
                           .stays_with_output = true,
                           .scratch = {(Z.storage ? 4 : 1) * square, 5 * square}});
}
