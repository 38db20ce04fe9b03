#include "runtime/memory.h"

#include "runtime/address_space.h"
#include "runtime/cutoff.h"
#include "runtime/record.h"
#include "runtime/system_file.h"
#include "runtime/types.h"
#include "tegula/dry_run.h"

#include <math.h>
#include <starpu.h>
#include <unistd.h>
#ifdef __GLIBC__
#include <malloc.h>
#endif

/* A smaller request takes less time than reading the kernel's files. */
enum { WORTH_MEASURING = 16 << 20 };
enum { BOOKS_BETWEEN_MEASUREMENTS = 2 << 20 };
/* Of the machine's memory. */
enum { WORTH_TRIMMING_DIVISOR = 32 };
static const double MEASUREMENT_LASTS_SECONDS = 1e-2;

static const struct {
    const char *limit, *usage, *label;
} control_groups[] = {
    {"/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory.stat", "anon "},
    {"/sys/fs/cgroup/memory/memory.limit_in_bytes", "/sys/fs/cgroup/memory/memory.stat", "total_rss "}};

static int64_t capacity;
static int binding_group = -1;
static atomic_int sharers = 1;
static _Atomic int64_t claimed, owned;

/* As last measured: what nobody has taken, and what was the library's then. */
static _Atomic int64_t available, held_then, address_limit = INT64_MAX, addresses_within_reach = INT64_MAX;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
WATCH_AT_FORK(lock)
static _Atomic double measured_at = -HUGE_VAL;
static _Atomic int64_t allowance_for_books;

static void find_capacity(void)
{
    capacity = (int64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
    for (int g = 0; g < COUNT_OF(control_groups); g++) {
        system_file file;
        system_file_read(&file, control_groups[g].limit);
        const int64_t limit = system_file_number(&file, "");
        if (limit > 0 && limit < capacity) {
            capacity = limit;
            binding_group = g;
        }
    }
    available = capacity;
}

static int64_t machine_capacity(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_capacity);
    return capacity;
}

/* StarPU allocates a tile at its first use, so much of what is claimed may not be held yet. */
static int64_t held_now(void)
{
    return (int64_t)starpu_memory_get_used(STARPU_MAIN_RAM) + owned;
}

static void read_available(void)
{
    const int64_t held_before = held_now();
    system_file file;
    system_file_read(&file, "/proc/meminfo");
    const int64_t in_memory = system_file_number(&file, "MemAvailable:");
    if (in_memory < 0)
        return;
    int64_t least = 1024 * (in_memory + max64(system_file_number(&file, "SwapFree:"), 0));
    if (binding_group >= 0 && system_file_read(&file, control_groups[binding_group].usage))
        least = min64(least, capacity - system_file_number(&file, control_groups[binding_group].label));
    available = least;
    held_then = max64(held_before, held_now());
}

/* Tiles that were freed may lie in malloc's heaps, where they look like the program's. */
static void measure_available(void)
{
    static int64_t most_within_reach;
    const int64_t worth_trimming = machine_capacity() / WORTH_TRIMMING_DIVISOR;
    read_available();
    if (available + held_then < most_within_reach - worth_trimming) {
#ifdef __GLIBC__
        malloc_trim(0);
#endif
        read_available();
        most_within_reach = 0;
    }
    most_within_reach = max64(most_within_reach, available + held_then);
}

bool host_memory_find_limits(void)
{
    const int64_t held_before = held_now();
    const address_space space = address_space_measure();
    const bool is_limited = space.limit < INT64_MAX;
    address_limit = space.limit;
    addresses_within_reach =
        is_limited && space.unmapped > 0 ? space.unmapped + max64(held_before, held_now()) : space.unmapped;
    allowance_for_books = 0;
    return is_limited;
}

void host_memory_follow_limits(void)
{
    if (address_limit < INT64_MAX)
        host_memory_find_limits();
}

static void measure(void)
{
    if (process_is_cut_off())
        return;
    pthread_mutex_lock(&lock);
    if (seconds_now() - measured_at > MEASUREMENT_LASTS_SECONDS) {
        measure_available();
        measured_at = seconds_now();
    }
    pthread_mutex_unlock(&lock);
    host_memory_find_limits();
}

int64_t host_memory_capacity(void)
{
    return min64(machine_capacity() / sharers, address_limit);
}

/* The temporaries of earlier calls may take their share beside those of the next. */
static int64_t addresses_left(void)
{
    return (addresses_within_reach - RESERVED_ADDRESSES - claimed) / (PENDING_MEMORY_DIVISOR + 1) *
           PENDING_MEMORY_DIVISOR;
}

int64_t host_memory_left(void)
{
    const int64_t share = machine_capacity() / sharers;
    return max64(0, min64(min64(share, available / sharers + held_then) - claimed, addresses_left()));
}

int64_t host_memory_left_for(double bytes)
{
    const bool would_be_refused = bytes > (double)host_memory_left();
    if (would_be_refused)
        measured_at = -HUGE_VAL;
    if (would_be_refused || bytes >= WORTH_MEASURING)
        measure();
    return host_memory_left();
}

int64_t tg_host_memory_left(void)
{
    measure();
    return host_memory_left();
}

int64_t node_memory_left(void)
{
    measure();
    return max64(0, min64(min64(capacity, available + held_then * sharers) - claimed * sharers, addresses_left()));
}

void host_memory_claim(int64_t bytes)
{
    claimed += bytes;
}

void host_memory_own(int64_t bytes)
{
    owned += bytes;
    /* The last measurement may have taken it for the program's. */
    if (bytes >= WORTH_MEASURING)
        measured_at = -HUGE_VAL;
}

void host_memory_share(int ranks_on_node)
{
    sharers = ranks_on_node;
}

bool host_memory_covers_books(int64_t bytes, double temporary_bytes)
{
    if (address_limit == INT64_MAX || atomic_fetch_sub(&allowance_for_books, bytes) >= bytes)
        return true;
    host_memory_find_limits();
    const double promised = fmax((double)claimed + temporary_bytes, (double)held_now());
    const double spare = (double)addresses_within_reach - promised - (double)bytes;
    allowance_for_books = (int64_t)fmax(0, fmin(spare, BOOKS_BETWEEN_MEASUREMENTS));
    return spare >= 0;
}
