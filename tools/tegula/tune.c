/* tegula tune */
#include "tools/launcher.h"
#include "tools/tegula/commands.h"
#include "tools/tegula/failure.h"
#include "tools/tegula/probes.h"
#include "tools/tegula/profile.h"
#include "tools/tegula/report.h"

#include <string.h>
#include <sys/stat.h>

typedef struct {
    tg_hardware measured[2];
    int count;
} findings;

/* Gives the device of that index, once the workers have started anew. */
static bool restart(const char *cores, const char *gpus, int index, const tg_device_info **device)
{
    return succeeded(tg_finalize()) && succeeded(tg_set(NULL, "cores", cores)) &&
           succeeded(tg_set(NULL, "gpus", gpus)) && succeeded(tg_device(index, device));
}

static bool measure(findings *found, tg_hardware h)
{
    tg_rates *rates = &h.measured.rates;
    if (!probe_products(&h, TG_DOUBLE, "default", &rates->fp64) ||
        !probe_products(&h, TG_FLOAT, "default", &rates->fp32) ||
        (h.peak.tf32 > 0 && !probe_products(&h, TG_FLOAT, "tf32", &rates->tf32)) ||
        /* bfloat16 came to the matrix units with TF32. */
        (h.peak.fp16 > 0 && !probe_products(&h, h.peak.tf32 > 0 ? TG_BFLOAT16 : TG_HALF, "default", &rates->fp16)) ||
        !probe_memory(&h, &h.measured.memory_bandwidth) || (!h.is_cpu && !probe_bus(&h.measured.bus_bandwidth)) ||
        !probe_tasks(&h.measured.task_seconds))
        return false;
    found->measured[found->count++] = h;
    report_measured(&h);
    fflush(stdout);
    return true;
}

static bool measure_cores(findings *found)
{
    const tg_device_info *host = NULL;
    tg_hardware cores;
    return restart(NULL, "0", 0, &host) && succeeded(tg_hardware_of_cores(host->workers, &cores)) &&
           measure(found, cores);
}

static bool measure_gpu(findings *found, tg_hardware gpu)
{
    const tg_device_info *device = NULL;
    if (!restart("0", "1", 1, &device))
        return false;
    if (!device || strcmp(device->name, gpu.name) != 0)
        return refuse("the workers are not on %s, the first GPU; choose one with CUDA_VISIBLE_DEVICES", gpu.name);
    return measure(found, gpu);
}

static bool store(const findings *found)
{
    struct stat old;
    const char *path = tg_profile_path();
    const bool is_damaged = stat(path, &old) == 0 && old.st_size > 0 && tg_profile_apply(NULL, NULL, 0) != TG_OK;
    if (!succeeded(tg_profile_write(NULL, found->measured, found->count)))
        return false;
    if (is_damaged)
        warn("the earlier profile was damaged, and is now %s.damaged", path);
    say("Stored in %s\n", as_line(path));
    json_text("path", path);
    return true;
}

static bool run_tune(const arguments *given)
{
    (void)given;
    if (is_one_of_several())
        return refuse("ranks would disturb each other's times: run tune as one process, on one node of each kind");
    if (!tg_profile_path())
        return refuse("there is nowhere to store a profile: set TEGULA_PROFILE to a path, or to auto with a HOME");
    /* The old figures, and their faults, are of no concern here. */
    if (!succeeded(tg_set(NULL, "profile", "off")))
        return false;

    tg_hardware gpu;
    const bool has_gpu = !option_is("gpus", "0") && tg_hardware_of_gpu(0, &gpu) == TG_OK;
    const bool has_cores = !has_gpu || !option_is("cores", "0");
    findings found = {0};
    say("Measuring; other work on this machine lowers the figures.\n");
    fflush(stdout);
    json_open_list("hardware");
    if ((has_cores && !measure_cores(&found)) || (has_gpu && !measure_gpu(&found, gpu)))
        return false;
    json_close();

    return succeeded(tg_finalize()) && succeeded(tg_set(NULL, "profile", NULL)) && store(&found);
}

const subcommand tune_command = {
    .name = "tune",
    .purpose = "Measures the cores and the first GPU, and stores a profile that corrects the model.",
    .details = "TEGULA_PROFILE says where. What the profile has of other hardware is kept.",
    .needs_no_grid = true,
    .run = run_tune,
};
