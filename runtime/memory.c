#include "runtime/memory.h"

#include "runtime/types.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

static int64_t capacity, address_limit = INT64_MAX;
static atomic_int sharers = 1;
static _Atomic int64_t claimed;

static void lower_to_limit_in(const char *path)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return;
    char text[32];
    const int64_t limit = fgets(text, sizeof text, file) ? strtoll(text, NULL, 10) : 0;
    if (limit > 0)
        capacity = min64(capacity, limit);
    fclose(file);
}

static void measure_capacity(void)
{
    capacity = (int64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
    lower_to_limit_in("/sys/fs/cgroup/memory.max");
    lower_to_limit_in("/sys/fs/cgroup/memory/memory.limit_in_bytes");
    struct rlimit address_space;
    if (getrlimit(RLIMIT_AS, &address_space) == 0 && address_space.rlim_cur < (rlim_t)capacity)
        address_limit = (int64_t)address_space.rlim_cur;
}

int64_t host_memory_capacity(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, measure_capacity);
    return min64(capacity / sharers, address_limit);
}

int64_t host_memory_left(void)
{
    return max64(0, host_memory_capacity() - claimed);
}

int64_t node_memory_left(void)
{
    const int64_t left = host_memory_left();
    return min64(left * sharers, max64(0, address_limit - claimed));
}

void host_memory_claim(int64_t bytes)
{
    claimed += bytes;
}

void host_memory_share(int ranks_on_node)
{
    sharers = ranks_on_node;
}
