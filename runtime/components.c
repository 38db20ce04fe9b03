/* The versions of Tegula and of what it runs on. */
#include "runtime/types.h"

#include <lapacke.h>
#include <pthread.h>
#include <starpu.h>
#ifdef HAVE_CUDA
#include <cublas_v2.h>
#include <cusolverDn.h>
#endif
#ifdef HAVE_MPI
#include <mpi.h>
#include <string.h>
#endif
#ifdef HAVE_NCCL
#include <nccl.h>
#endif

extern char *openblas_get_config(void) __attribute__((weak));

enum { MOST_COMPONENTS = 9 };

static tg_component_info components[MOST_COMPONENTS];
static char versions[MOST_COMPONENTS][40];
static int count;

static void add(const char *name, int major, int minor, int patch)
{
    snprintf(versions[count], sizeof versions[count], "%d.%d.%d", major, minor, patch);
    components[count] = (tg_component_info){name, versions[count]};
    count++;
}

static void list_components(void)
{
    int major = 0, minor = 0, patch = 0;
    add("Tegula", TG_VERSION_MAJOR, TG_VERSION_MINOR, TG_VERSION_PATCH);
    starpu_get_version(&major, &minor, &patch);
    add("StarPU", major, minor, patch);
    components[count++] = (tg_component_info){"BLAS", openblas_get_config ? openblas_get_config() : "unknown"};
    LAPACKE_ilaver(&major, &minor, &patch);
    add("LAPACK", major, minor, patch);
#ifdef HAVE_CUDA
    add("CUDA", CUDART_VERSION / 1000, CUDART_VERSION % 1000 / 10, CUDART_VERSION % 10);
    cublasGetProperty(MAJOR_VERSION, &major);
    cublasGetProperty(MINOR_VERSION, &minor);
    cublasGetProperty(PATCH_LEVEL, &patch);
    add("cuBLAS", major, minor, patch);
    cusolverGetProperty(MAJOR_VERSION, &major);
    cusolverGetProperty(MINOR_VERSION, &minor);
    cusolverGetProperty(PATCH_LEVEL, &patch);
    add("cuSOLVER", major, minor, patch);
#endif
#ifdef HAVE_MPI
    static char mpi[MPI_MAX_LIBRARY_VERSION_STRING];
    MPI_Get_library_version(mpi, &patch);
    mpi[strcspn(mpi, ",\n")] = '\0';
    components[count++] = (tg_component_info){"MPI", mpi};
#endif
#ifdef HAVE_NCCL
    ncclGetVersion(&patch);
    add("NCCL", patch / 10000, patch / 100 % 100, patch % 100);
#endif
}

const tg_component_info *tg_component(int index)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, list_components);
    return index >= 0 && index < count ? &components[index] : NULL;
}

int tg_version(void)
{
    return TG_VERSION;
}
