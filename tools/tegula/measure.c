#include "tools/tegula/measure.h"

#include "tools/tegula/failure.h"
#include "tools/tegula/ranks.h"

#include <inttypes.h>
#include <string.h>
#include <time.h>

const char *plural(int64_t count)
{
    return count == 1 ? "" : "s";
}

static bool count_devices(measurement *measured)
{
    const tg_device_info *device;
    for (int i = 0; succeeded(tg_device(i, &device)); i++) {
        if (!device)
            return true;
        if (!device->is_gpu)
            measured->cores += device->workers;
        else if (measured->gpus++ == 0)
            measured->first_gpu = device->name;
        else if (strcmp(device->name, measured->first_gpu) != 0)
            measured->gpus_differ = true;
    }
    return false;
}

/* Turns zeros into the running totals, and those into what has been added since. */
static bool take_reading(measurement *measured)
{
    if (!succeeded(tg_wait(NULL)))
        return false;
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    measured->seconds = (double)now.tv_sec + 1e-9 * (double)now.tv_nsec - measured->seconds;
    measured->cpu_tasks = tg_count(NULL, TG_TASKS_ON_CPU) - measured->cpu_tasks;
    measured->gpu_tasks = tg_count(NULL, TG_TASKS_ON_GPU) - measured->gpu_tasks;
    return true;
}

bool start_measuring(measurement *measured)
{
    *measured = (measurement){0};
    return count_devices(measured) && take_reading(measured);
}

bool stop_measuring(measurement *measured)
{
    if (!take_reading(measured))
        return false;
    measured->cpu_tasks = total_over_ranks(measured->cpu_tasks);
    measured->gpu_tasks = total_over_ranks(measured->gpu_tasks);
    measured->cores = (int)total_over_ranks(measured->cores);
    measured->gpus = (int)total_over_ranks(measured->gpus);
    return true;
}

void print_measurement(const measurement *measured)
{
    printf("time:           %.6f s\n", measured->seconds);
    printf("devices:        %" PRId64 " task%s on %d CPU core%s", measured->cpu_tasks, plural(measured->cpu_tasks),
           measured->cores, plural(measured->cores));
    if (measured->gpus > 0)
        printf(", %" PRId64 " task%s on %d GPU%s (%s%s)", measured->gpu_tasks, plural(measured->gpu_tasks),
               measured->gpus, plural(measured->gpus), measured->first_gpu ? measured->first_gpu : "on other ranks",
               measured->gpus_differ ? " and others" : "");
    putchar('\n');
    print_grid("grid:           ");
}
