#include "runtime/cores.h"

#include "runtime/memory.h"
#include "runtime/types.h"

#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { TEXT_SIZE = 256, ZEN_4_FAMILY = 25 };

/* For what the system does not tell. */
static const double TYPICAL_CLOCK = 2.5e9, TYPICAL_BANDWIDTH = 8e9, TYPICAL_WATTS = 5;

static tg_hardware one_core;

/* -1 when there is no such file. */
static int64_t number_about(size_t cpu, const char *name)
{
    char text[TEXT_SIZE];
    snprintf(text, sizeof text, "/sys/devices/system/cpu/cpu%zu/%s", cpu, name);
    FILE *file = fopen(text, "re");
    if (!file)
        return -1;
    const int64_t number = fgets(text, sizeof text, file) ? strtoll(text, NULL, 10) : -1;
    fclose(file);
    return number;
}

size_t core_of(size_t cpu)
{
    const int64_t first = number_about(cpu, "topology/thread_siblings_list");
    return first >= 0 && (size_t)first <= cpu ? (size_t)first : cpu;
}

int cores_under(const cpu_set_t *mask, cpu_set_t *cores)
{
    CPU_ZERO(cores);
    for (size_t cpu = 0; cpu < CPU_SETSIZE; cpu++)
        if (CPU_ISSET(cpu, mask))
            CPU_SET(core_of(cpu), cores);
    return CPU_COUNT(cores);
}

int cores_in_mask(void)
{
    cpu_set_t mask, cores;
    if (sched_getaffinity(0, sizeof mask, &mask) != 0)
        return (int)max64(1, sysconf(_SC_NPROCESSORS_ONLN));
    return cores_under(&mask, &cores);
}

/* Of the first processor. Empty when it has no such key. */
static const char *cpuinfo(const char *key, char line[TEXT_SIZE])
{
    FILE *file = fopen("/proc/cpuinfo", "re");
    const char *value = NULL;
    while (file && !value && fgets(line, TEXT_SIZE, file))
        if (strncmp(line, key, strlen(key)) == 0)
            value = strchr(line, ':');
    if (file)
        fclose(file);
    if (!value)
        return "";
    size_t length = strlen(line);
    while (strchr(" \t\n", line[length - 1]))
        line[--length] = 0;
    return value + 1 + strspn(value + 1, " \t");
}

static void find_name(char *name, size_t size)
{
    char line[TEXT_SIZE];
    /* Arm's cores have only a number. */
    const char *const keys[] = {"model name", "CPU part"}, *const prefixes[] = {"", "Arm part "};
    for (int i = 0; i < COUNT_OF(keys); i++) {
        const char *value = cpuinfo(keys[i], line);
        if (*value) {
            snprintf(name, size, "%s%s", prefixes[i], value);
            return;
        }
    }
    snprintf(name, size, "CPU");
}

/* The base clock is what all cores hold under vector work. That of /proc/cpuinfo is only the present one. */
static double find_clock(void)
{
    char line[TEXT_SIZE];
    int64_t kilohertz = number_about(0, "cpufreq/base_frequency");
    if (kilohertz <= 0)
        kilohertz = number_about(0, "cpufreq/cpuinfo_max_freq");
    if (kilohertz <= 0)
        kilohertz = 1000 * strtoll(cpuinfo("cpu MHz", line), NULL, 10);
    return kilohertz >= 100000 ? 1e3 * (double)kilohertz : TYPICAL_CLOCK;
}

static double double_flops_per_cycle(void)
{
#if defined(__x86_64__)
    char line[TEXT_SIZE];
    /* Zen 4 takes two cycles for a vector of 512 bits. */
    if (__builtin_cpu_supports("avx512f"))
        return strtol(cpuinfo("cpu family", line), NULL, 10) == ZEN_4_FAMILY ? 16 : 32;
    if (__builtin_cpu_supports("fma"))
        return 16;
    return __builtin_cpu_supports("avx") ? 8 : 4;
#else
    return 8;
#endif
}

static void describe_one_core(void)
{
    find_name(one_core.name, sizeof one_core.name);
    one_core.is_cpu = true;
    one_core.clock = find_clock();
    one_core.peak.fp64 = one_core.clock * double_flops_per_cycle();
    one_core.shared_memory = max64(0, sysconf(_SC_LEVEL2_CACHE_SIZE));
    one_core.l2_cache = max64(0, sysconf(_SC_LEVEL3_CACHE_SIZE));
}

tg_hardware cores_describe(int count)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, describe_one_core);
    tg_hardware cores = one_core;
    cores.multiprocessors = count;
    cores.peak.fp64 *= count;
    cores.peak.fp32 = 2 * cores.peak.fp64;
    cores.memory_bandwidth = count * TYPICAL_BANDWIDTH;
    cores.memory = host_memory_capacity();
    cores.power = count * TYPICAL_WATTS;
    return cores;
}
