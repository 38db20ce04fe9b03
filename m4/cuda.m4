AC_DEFUN([TG_CUDA],
[TG_OPTIONAL([cuda], [CUDA])
AC_ARG_VAR([CUDA_HOME], [the CUDA toolkit's folder (default: that of nvcc on PATH, else /usr/local/cuda)])
AC_ARG_VAR([NVCCFLAGS], [flags for nvcc (default: -O2 -g -lineinfo)])
AC_ARG_VAR([CUDA_ARCHITECTURES],
           [sm_NN for machine code, compute_NN for PTX (default: sm_80 sm_90 compute_75 compute_90)])
: "${NVCCFLAGS=-O2 -g -lineinfo}"
: "${CUDA_ARCHITECTURES:=sm_80 sm_90 compute_75 compute_90}"
for tg_code in $CUDA_ARCHITECTURES; do
    CUDA_GENCODE="$CUDA_GENCODE -gencode=arch=compute_${tg_code@%:@*_},code=$tg_code"
done

AS_IF([test "$with_cuda" = no], [TG_ABSENT([cuda], [switched off])], [_TG_FIND_CUDA])
AS_IF([test $tg_have_cuda = yes],
    [AC_DEFINE([HAVE_CUDA], [1], [CUDA, cuBLAS, cuSOLVER and cuSPARSE are present.])],
    [CUDA_CFLAGS= CUDA_LIBS=])
tg_cuda_link_flags=$CUDA_LIBS
TG_SYSTEM_INCLUDES([CUDA_CFLAGS])
TG_RUN_PATHS([CUDA_LIBS])
AC_SUBST([CUDA_CFLAGS])
AC_SUBST([CUDA_LIBS])
AC_SUBST([CUDA_GENCODE])
AM_CONDITIONAL([HAVE_CUDA], [test $tg_have_cuda = yes])])

# libcuda is never linked: the runtime loads it on demand, so the build also runs where there is no driver.
AC_DEFUN([_TG_FIND_CUDA],
[AC_PATH_PROG([NVCC], [nvcc], [], [${CUDA_HOME:+$CUDA_HOME/bin:}$PATH:/usr/local/cuda/bin])
AS_IF([test -z "$NVCC"],
    [TG_ABSENT([cuda], [nvcc was not found (set CUDA_HOME)])],
    [tg_cuda_home=$(dirname "$(dirname "$(realpath "$NVCC")")")
     CUDA_CFLAGS=-I$tg_cuda_home/include
     CUDA_LIBS="-lcusolver -lcublas -lcublasLt -lcudart -lstdc++"
     test "$tg_cuda_home" = /usr || CUDA_LIBS="-L$tg_cuda_home/lib64 $CUDA_LIBS"
     TG_TRY_LINK([CUDA], [$CUDA_CFLAGS], [$CUDA_LIBS -lcusparse -lcurand],
        [@%:@include <cublas_v2.h>
         @%:@include <cuda_runtime_api.h>
         @%:@include <curand.h>
         @%:@include <cusolverDn.h>
         @%:@include <cusparse.h>],
        [cudaFree(0); cublasCreate(0); cusolverDnCreate(0); cusparseCreate(0); curandGetVersion(0);],
        [_TG_CHECK_CUDA_USERS],
        [TG_ABSENT([cuda], [$tg_cuda_home lacks one of cudart, cuBLAS, cuSOLVER, cuSPARSE and cuRAND])])])])

AC_DEFUN([_TG_CHECK_CUDA_USERS],
[AC_MSG_CHECKING([whether nvcc compiles for $CUDA_ARCHITECTURES])
echo '__global__ void kernel() {}' >conftest.cu
AS_IF([AC_RUN_LOG([$NVCC -std=c++17 $CUDA_GENCODE $NVCCFLAGS -c conftest.cu -o conftest.o >&2])],
    [AC_MSG_RESULT([yes])
     TG_TRY_LINK([a StarPU with CUDA], [$STARPU_CFLAGS], [],
        [@%:@include <starpu_config.h>
         @%:@ifndef STARPU_USE_CUDA
         @%:@error StarPU has no CUDA
         @%:@endif], [],
        [TG_FOUND([cuda],
            [$($NVCC --version | sed -n 's/.*release \(.*\),.*/\1/p') in $tg_cuda_home, for $CUDA_ARCHITECTURES])],
        [TG_ABSENT([cuda], [it needs a StarPU that was built with CUDA])])],
    [AC_MSG_RESULT([no])
     TG_ABSENT([cuda], [nvcc does not compile for $CUDA_ARCHITECTURES (see config.log)])])
rm -f conftest.cu conftest.o])

AC_DEFUN([TG_NCCL],
[TG_OPTIONAL([nccl], [NCCL])
AC_ARG_VAR([NCCL_CFLAGS], [C compiler flags for NCCL])
AC_ARG_VAR([NCCL_LIBS], [linker flags for NCCL (default: -lnccl)])
: "${NCCL_LIBS:=-lnccl}"
AS_IF([test "$with_nccl" = no], [TG_ABSENT([nccl], [switched off])],
      [test $tg_have_cuda = no], [TG_ABSENT([nccl], [it needs CUDA])],
      [TG_TRY_LINK([NCCL], [$NCCL_CFLAGS $CUDA_CFLAGS], [$NCCL_LIBS $tg_cuda_link_flags],
          [@%:@include <nccl.h>], [ncclGetVersion(0);],
          [TG_FOUND([nccl], [yes])],
          [TG_ABSENT([nccl], [it was not found (set NCCL_CFLAGS and NCCL_LIBS)])])])
AS_IF([test $tg_have_nccl = yes], [AC_DEFINE([HAVE_NCCL], [1], [NCCL is present.])], [NCCL_CFLAGS= NCCL_LIBS=])
TG_SYSTEM_INCLUDES([NCCL_CFLAGS])
TG_RUN_PATHS([NCCL_LIBS])
AM_CONDITIONAL([HAVE_NCCL], [test $tg_have_nccl = yes])])

# NVTX is headers alone, and loads a profiler's library only where one is attached.
AC_DEFUN([TG_NVTX],
[TG_OPTIONAL([nvtx], [NVTX's ranges for Nsight])
AS_IF([test "$with_nvtx" = no], [TG_ABSENT([nvtx], [switched off])],
      [TG_TRY_LINK([NVTX], [$CUDA_CFLAGS], [-ldl], [@%:@include <nvtx3/nvToolsExt.h>], [nvtxDomainCreateA("");],
          [TG_FOUND([nvtx], [yes])],
          [TG_ABSENT([nvtx], [nvtx3/nvToolsExt.h was not found (it comes with CUDA)])])])
AS_IF([test $tg_have_nvtx = yes], [AC_DEFINE([HAVE_NVTX], [1], [NVTX 3 is present.])])])
