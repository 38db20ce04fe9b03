#include "tools/tegula/measure.h"

#include "tools/tegula/failure.h"
#include "tools/tegula/progress.h"
#include "tools/tegula/ranks.h"
#include "tools/tegula/report.h"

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

double seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

bool start_measuring(measurement *measured, const char *label)
{
    *measured = (measurement){0};
    if (!count_devices(measured) || !succeeded(tg_wait(NULL)) || !succeeded(tg_context_create(&measured->ctx)))
        return false;
    show_progress(measured->ctx, label);
    measured->seconds = seconds_now();
    return true;
}

tg_status stop_measuring(measurement *measured, tg_status submitted)
{
    const tg_status status = submitted ? submitted : tg_wait(measured->ctx);
    measured->seconds = seconds_now() - measured->seconds;
    hide_progress();
    if (!status) {
        measured->cpu_tasks = total_over_ranks(tg_count(measured->ctx, TG_TASKS_ON_CPU));
        measured->gpu_tasks = total_over_ranks(tg_count(measured->ctx, TG_TASKS_ON_GPU));
        measured->cores = (int)total_over_ranks(measured->cores);
        measured->gpus = (int)total_over_ranks(measured->gpus);
    }
    tg_context_free(measured->ctx);
    measured->ctx = NULL;
    return status;
}

void report_measurement(const measurement *measured)
{
    say("time:           %.6f s\n", measured->seconds);
    say("devices:        %" PRId64 " task%s on %d CPU core%s", measured->cpu_tasks, plural(measured->cpu_tasks),
        measured->cores, plural(measured->cores));
    if (measured->gpus > 0)
        say(", %" PRId64 " task%s on %d GPU%s (%s%s)", measured->gpu_tasks, plural(measured->gpu_tasks), measured->gpus,
            plural(measured->gpus), measured->first_gpu ? measured->first_gpu : "on other ranks",
            measured->gpus_differ ? " and others" : "");
    say("\n");
    json_number("seconds", measured->seconds);
    json_integer("cores", measured->cores);
    json_integer("cpu_tasks", measured->cpu_tasks);
    json_integer("gpus", measured->gpus);
    json_integer("gpu_tasks", measured->gpu_tasks);
    report_grid("grid:           ");
}
