#include "tools/bench/sparse/elements.h"
#include "tools/bench/sparse/sparse.h"

#include <omp.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { SAMPLES = 1 << 16, CACHE_LINE = 64, MICROSECONDS_TO_PAUSE = 10000 };

static void *allocate(size_t bytes)
{
    void *data = NULL;
    if (posix_memalign(&data, CACHE_LINE, bytes))
        give_up("the host is out of memory");
    return data;
}

static void copy(void *to, const void *from, size_t bytes)
{
    memcpy(to, from, bytes);
}

static void randomize(tg_type type, void *data, int64_t count, uint64_t seed)
{
#pragma omp parallel for
    for (int64_t i = 0; i < count; i++)
        randomize_element(type, data, seed, i);
}

static void condition(const problem *p)
{
#pragma omp parallel for
    for (int64_t row = 0; row < p->S.order; row++)
        condition_row(p, row);
}

static void spoil(const problem *p)
{
    for (int64_t i = 0; i < SAMPLES; i++)
        spoil_result(p, sampled_result(p, i, SAMPLES));
}

static double error(const problem *p)
{
    double largest = 0;
#pragma omp parallel for schedule(dynamic, 64) reduction(max : largest)
    for (int64_t i = 0; i < SAMPLES; i++)
        largest = fmax(largest, error_of_result(p, sampled_result(p, i, SAMPLES)));
    return largest;
}

static void finish(void)
{
}

/* New threads may share their parent's CPU for many milliseconds. Moving them is enough, and leaves none bound. */
static void visit_cpu(int index)
{
    cpu_set_t allowed, one;
    if (sched_getaffinity(0, sizeof allowed, &allowed))
        return;
    CPU_ZERO(&one);
    index %= CPU_COUNT(&allowed);
    for (size_t cpu = 0; cpu < CPU_SETSIZE; cpu++)
        if (CPU_ISSET(cpu, &allowed) && index-- == 0)
            CPU_SET(cpu, &one);
    sched_setaffinity(0, sizeof one, &one);
    sched_setaffinity(0, sizeof allowed, &allowed);
}

/* Tegula's workers pause by themselves after some milliseconds. OpenMP's threads would spin for longer, so they are
 * ended, and started again before the peer's clock is. */
void hand_cores_over(const place *at, bool to_peer)
{
    if (!to_peer) {
        omp_pause_resource_all(omp_pause_soft);
        return;
    }
    usleep(MICROSECONDS_TO_PAUSE);
    if (at->is_gpu)
        return;
#pragma omp parallel
    visit_cpu(omp_get_thread_num());
}

const place on_host = {false, allocate, free, copy, randomize, condition, spoil, error, finish, &openmp_peer, NULL};
