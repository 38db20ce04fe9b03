#include "runtime/address_space.h"

#include "runtime/cutoff.h"
#include "runtime/system_file.h"
#include "runtime/types.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>

enum { CUSHION = 16 << 20 };
/* The largest that OpenBLAS's builds take for each thread that calls them, and what malloc maps for a thread. */
enum { BLAS_BUFFER = 129 << 20, MALLOC_ARENA = 64 << 20 };

/* OpenBLAS's pool of buffers, which maps them at their first use. */
extern void *blas_memory_alloc(int position) __attribute__((weak));
extern void blas_memory_free(void *buffer) __attribute__((weak));

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
WATCH_AT_FORK(lock)
static void *cushion;
static int provided_for;

static int64_t limit_on(int resource)
{
    struct rlimit limit;
    return getrlimit(resource, &limit) == 0 && limit.rlim_cur < INT64_MAX ? (int64_t)limit.rlim_cur : INT64_MAX;
}

static int64_t unmapped_under(int64_t all_limit, int64_t data_limit)
{
    system_file status;
    system_file_read(&status, "/proc/self/status");
    return min64(all_limit - 1024 * max64(system_file_number(&status, "VmSize:"), 0),
                 data_limit - 1024 * max64(system_file_number(&status, "VmData:"), 0));
}

/* Returns what is unmapped beside it, or 0 without it. */
static int64_t keep_cushion(int64_t unmapped)
{
    pthread_mutex_lock(&lock);
    if (cushion && unmapped < CUSHION) {
        munmap(cushion, CUSHION);
        cushion = NULL;
    } else if (!cushion && unmapped >= 2 * (int64_t)CUSHION) {
        void *mapped = mmap(NULL, CUSHION, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        cushion = mapped == MAP_FAILED ? NULL : mapped;
        unmapped -= CUSHION;
    }
    const int64_t beside = cushion ? unmapped : 0;
    pthread_mutex_unlock(&lock);
    return beside;
}

address_space address_space_measure(void)
{
    const int64_t all_limit = limit_on(RLIMIT_AS), data_limit = limit_on(RLIMIT_DATA);
    const int64_t limit = min64(all_limit, data_limit);
    return (address_space){limit, limit == INT64_MAX ? limit : keep_cushion(unmapped_under(all_limit, data_limit))};
}

static int64_t stack_size(void)
{
    pthread_attr_t attributes;
    size_t size = 0;
    pthread_attr_init(&attributes);
    pthread_attr_getstacksize(&attributes, &size);
    pthread_attr_destroy(&attributes);
    return (int64_t)size;
}

int address_space_workers(int wanted)
{
    const int64_t room = address_space_measure().unmapped - RESERVED_ADDRESSES;
    const int64_t each = stack_size() + MALLOC_ARENA + (blas_memory_alloc ? BLAS_BUFFER : 0);
    /* Earlier workers have left all but their stacks. */
    const int64_t again = min64(provided_for, max64(room, 0) / max64(stack_size(), 1));
    return (int)min64(wanted, again + max64(room - again * stack_size(), 0) / each);
}

/* The pool has a buffer for each of those that are taken at once. */
static bool take_buffers(int taken, int count)
{
    if (taken == count)
        return true;
    if (taken >= provided_for && address_space_measure().unmapped < BLAS_BUFFER)
        return false;
    void *buffer = blas_memory_alloc(0);
    provided_for = (int)max64(provided_for, taken + 1);
    const bool has_all = take_buffers(taken + 1, count);
    blas_memory_free(buffer);
    return has_all;
}

bool address_space_provide_for(int workers)
{
    if (address_space_measure().limit == INT64_MAX)
        return true;
    if (blas_memory_alloc && blas_memory_free)
        return take_buffers(0, workers);
    provided_for = (int)max64(provided_for, workers);
    return true;
}
