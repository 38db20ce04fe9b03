#include "injection.h"

#include "tests/support/ranks.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

enum { MOST_SITES = 1024 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_bool is_armed;
static injection armed;
static const char *failed;
/* Tail calls of several functions return to one place. */
static struct {
    const void *site;
    const char *function;
} sites[MOST_SITES];
static int site_count;

static void disarm(void *unused)
{
    (void)unused;
    is_armed = false;
}

void inject(injection next)
{
    at_test_end(disarm, NULL);
    pthread_mutex_lock(&lock);
    armed = next;
    failed = NULL;
    is_armed = true;
    pthread_mutex_unlock(&lock);
}

const char *stop_injecting(void)
{
    pthread_mutex_lock(&lock);
    const char *name = is_armed ? failed : NULL;
    is_armed = false;
    pthread_mutex_unlock(&lock);
    return name;
}

void forget_sites(void)
{
    site_count = 0;
}

static bool claim_site(const void *site, const char *function)
{
    for (int i = 0; i < site_count; i++)
        if (sites[i].site == site && sites[i].function == function)
            return false;
    if (site_count == MOST_SITES)
        return false;
    sites[site_count].site = site;
    sites[site_count++].function = function;
    return true;
}

static bool lies_in(const void *site, const char *library)
{
    Dl_info found;
    const char *slash = dladdr(site, &found) ? strrchr(found.dli_fname, '/') : NULL;
    return slash && strncmp(slash + 1, library, strlen(library)) == 0;
}

static bool is_chosen(family of, const char *function, const void *site)
{
    static _Thread_local bool was_polling;
    if (failed)
        return armed.lasts && strcmp(failed, function) == 0;
    const bool polls = strcmp(function, "MPI_Test") == 0, repeats = polls && was_polling;
    was_polling = polls;
    if (armed.only ? strcmp(armed.only, function) != 0 : !(armed.families & of) || repeats)
        return false;
    if (armed.spared-- > 0 || (armed.is_new_site && !claim_site(site, function)))
        return false;
    failed = function;
    describe("after an error of %s", function);
    if (armed.is_announced)
        printf(ANNOUNCEMENT);
    return true;
}

static int code_of(family of)
{
    enum { NCCL_SYSTEM_ERROR = 2, CUDA_UNKNOWN_ERROR = 999, CUBLAS_INTERNAL_ERROR = 14, CUSOLVER_INTERNAL_ERROR = 7 };
#ifdef HAVE_MPI
    if (of == OF_MPI)
        return MPI_ERR_INTERN;
#endif
    return of == OF_NCCL     ? NCCL_SYSTEM_ERROR
           : of == OF_CUDA   ? CUDA_UNKNOWN_ERROR
           : of == OF_CUBLAS ? CUBLAS_INTERNAL_ERROR
                             : CUSOLVER_INTERNAL_ERROR;
}

int error_for(family of, const char *function, const void *site)
{
    if (!is_armed || !lies_in(site, armed.is_for_starpu ? "libstarpu" : "libtegula"))
        return 0;
    pthread_mutex_lock(&lock);
    const bool fails = is_armed && is_chosen(of, function, site);
    pthread_mutex_unlock(&lock);
    return fails ? code_of(of) : 0;
}

#ifdef HAVE_MPI
/* ---- What StarPU-MPI calls. As in MPI itself, an error first goes to the communicator's handler. ---- */

/* It stands for that of a request. */
static _Thread_local MPI_Comm latest_comm;

static int raise_on(MPI_Comm comm, const char *function, const void *site)
{
    latest_comm = comm;
    const int error = error_for(OF_MPI, function, site);
    if (error && armed.is_for_starpu)
        MPI_Comm_call_errhandler(comm, error);
    return error;
}

#define FAIL_OR(comm, call)                                                  \
    const int error = raise_on(comm, __func__, __builtin_return_address(0)); \
    return error ? error : (call)

int MPI_Irecv(void *buf, int count, MPI_Datatype datatype, int source, int tag, MPI_Comm comm, MPI_Request *request)
{
    FAIL_OR(comm, PMPI_Irecv(buf, count, datatype, source, tag, comm, request));
}

int MPI_Isend(const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm, MPI_Request *request)
{
    FAIL_OR(comm, PMPI_Isend(buf, count, datatype, dest, tag, comm, request));
}

int MPI_Issend(const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
               MPI_Request *request)
{
    FAIL_OR(comm, PMPI_Issend(buf, count, datatype, dest, tag, comm, request));
}

int MPI_Send(const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm)
{
    FAIL_OR(comm, PMPI_Send(buf, count, datatype, dest, tag, comm));
}

int MPI_Test(MPI_Request *request, int *flag, MPI_Status *status)
{
    const int error = raise_on(latest_comm, __func__, __builtin_return_address(0));
    if (error && armed.loses_request)
        *request = MPI_REQUEST_NULL;
    return error ? error : PMPI_Test(request, flag, status);
}
#endif
