/* The functions that injection.h can fail. All take only integers and pointers, and the caller removes them, so one
 * signature with enough words passes each call on as it came. Their own headers must stay out of this file. */
#include "injection.h"

#include <dlfcn.h>

#define FOUR(type, name) type name##1, type name##2, type name##3, type name##4
#define WORDS(type) FOUR(type, a), FOUR(type, b), FOUR(type, c), FOUR(type, d), FOUR(type, e)

typedef int any_function(WORDS(void *));

/* CUDA's runtime also leaves an error as the thread's last. */
__attribute__((unused)) static _Thread_local int last_cuda_error;

#define STAND_IN(name, of, is_made_anyway)                                        \
    int name(WORDS(void *))                                                       \
    {                                                                             \
        static any_function *_Atomic next;                                        \
        if (!next)                                                                \
            next = (any_function *)dlsym(RTLD_NEXT, #name);                       \
        const int error = error_for(of, #name, __builtin_return_address(0));      \
        const int result = !error || (is_made_anyway) ? (*next)(WORDS()) : error; \
        last_cuda_error = error && (of) == OF_CUDA ? error : last_cuda_error;     \
        return error ? error : result;                                            \
    }
#define LEFT_OUT(of, name) STAND_IN(name, of, false)
#define MADE_ANYWAY(of, name) STAND_IN(name, of, true)

/* clang-format off */
#ifdef HAVE_MPI
LEFT_OUT(OF_MPI, MPI_Comm_compare)
MADE_ANYWAY(OF_MPI, MPI_Comm_free)
LEFT_OUT(OF_MPI, MPI_Comm_group)
LEFT_OUT(OF_MPI, MPI_Comm_rank)
LEFT_OUT(OF_MPI, MPI_Comm_set_errhandler)
LEFT_OUT(OF_MPI, MPI_Comm_size)
LEFT_OUT(OF_MPI, MPI_Comm_split)
LEFT_OUT(OF_MPI, MPI_Comm_split_type)
LEFT_OUT(OF_MPI, MPI_Comm_test_inter)
LEFT_OUT(OF_MPI, MPI_Finalized)
MADE_ANYWAY(OF_MPI, MPI_Group_free)
LEFT_OUT(OF_MPI, MPI_Group_translate_ranks)
LEFT_OUT(OF_MPI, MPI_Iallgather)
LEFT_OUT(OF_MPI, MPI_Iallreduce)
LEFT_OUT(OF_MPI, MPI_Ibcast)
LEFT_OUT(OF_MPI, MPI_Initialized)
LEFT_OUT(OF_MPI, MPI_Query_thread)
#endif

#ifdef HAVE_NCCL
LEFT_OUT(OF_NCCL, ncclAllReduce)
LEFT_OUT(OF_NCCL, ncclBroadcast)
LEFT_OUT(OF_NCCL, ncclCommGetAsyncError)
LEFT_OUT(OF_NCCL, ncclCommInitRankConfig)
LEFT_OUT(OF_NCCL, ncclGetUniqueId)
LEFT_OUT(OF_NCCL, ncclRecv)
LEFT_OUT(OF_NCCL, ncclReduce)
LEFT_OUT(OF_NCCL, ncclSend)
#endif

#ifdef HAVE_CUDA
LEFT_OUT(OF_CUDA, cudaEventCreateWithFlags)
LEFT_OUT(OF_CUDA, cudaHostAlloc)
LEFT_OUT(OF_CUDA, cudaMalloc)
LEFT_OUT(OF_CUDA, cudaMallocFromPoolAsync)
LEFT_OUT(OF_CUDA, cudaMemcpy2DAsync)
LEFT_OUT(OF_CUDA, cudaPointerGetAttributes)
LEFT_OUT(OF_CUDA, cudaStreamCreateWithPriority)
MADE_ANYWAY(OF_CUDA, __cudaLaunchKernel) /* NOLINT(bugprone-reserved-identifier) */
MADE_ANYWAY(OF_CUDA, cudaDeviceGetAttribute)
MADE_ANYWAY(OF_CUDA, cudaDeviceGetStreamPriorityRange)
MADE_ANYWAY(OF_CUDA, cudaEventQuery)
MADE_ANYWAY(OF_CUDA, cudaEventRecord)
MADE_ANYWAY(OF_CUDA, cudaFreeAsync)
MADE_ANYWAY(OF_CUDA, cudaFuncSetAttribute)
MADE_ANYWAY(OF_CUDA, cudaGetDevice)
MADE_ANYWAY(OF_CUDA, cudaLaunchCooperativeKernel)
MADE_ANYWAY(OF_CUDA, cudaLaunchKernel)
MADE_ANYWAY(OF_CUDA, cudaLaunchKernelExC)
MADE_ANYWAY(OF_CUDA, cudaMemcpyAsync)
MADE_ANYWAY(OF_CUDA, cudaMemsetAsync)
MADE_ANYWAY(OF_CUDA, cudaStreamSynchronize)
MADE_ANYWAY(OF_CUDA, cudaStreamWaitEvent)

LEFT_OUT(OF_CUBLAS, cublasCreate_v2)
MADE_ANYWAY(OF_CUBLAS, cublasDsyrk_v2)
MADE_ANYWAY(OF_CUBLAS, cublasDtrmm_v2)
MADE_ANYWAY(OF_CUBLAS, cublasDtrsm_v2)
MADE_ANYWAY(OF_CUBLAS, cublasGemmEx)
MADE_ANYWAY(OF_CUBLAS, cublasLtMatmul)
MADE_ANYWAY(OF_CUBLAS, cublasLtMatmulAlgoGetHeuristic)
MADE_ANYWAY(OF_CUBLAS, cublasLtMatmulDescSetAttribute)
MADE_ANYWAY(OF_CUBLAS, cublasLtMatmulPreferenceSetAttribute)
MADE_ANYWAY(OF_CUBLAS, cublasSetMathMode)
MADE_ANYWAY(OF_CUBLAS, cublasSetStream_v2)
MADE_ANYWAY(OF_CUBLAS, cublasSsyrk_v2)
MADE_ANYWAY(OF_CUBLAS, cublasStrsm_v2)

LEFT_OUT(OF_CUSOLVER, cusolverDnCreate)
MADE_ANYWAY(OF_CUSOLVER, cusolverDnSetStream)
MADE_ANYWAY(OF_CUSOLVER, cusolverDnSpotrf)
MADE_ANYWAY(OF_CUSOLVER, cusolverDnSpotrf_bufferSize)
MADE_ANYWAY(OF_CUSOLVER, cusolverDnXsyevd)
MADE_ANYWAY(OF_CUSOLVER, cusolverDnXsyevd_bufferSize)
/* clang-format on */

int cudaPeekAtLastError(void)
{
    const int real = ((int (*)(void))dlsym(RTLD_NEXT, __func__))();
    return last_cuda_error ? last_cuda_error : real;
}

int cudaGetLastError(void)
{
    static int (*_Atomic next)(void);
    if (!next)
        next = (int (*)(void))dlsym(RTLD_NEXT, __func__);
    const int real = (*next)(), injected = last_cuda_error;
    last_cuda_error = 0;
    return injected ? injected : real;
}
#endif
