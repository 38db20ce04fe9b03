#include "tools/tegula/profile.h"

#include "tools/tegula/failure.h"
#include "tools/tegula/measure.h"
#include "tools/tegula/report.h"

#include <string.h>
#include <unistd.h>

enum { MOST_DEVICES = 65 };

typedef struct {
    tg_hardware devices[MOST_DEVICES];
    int count;
    bool is_absent;
    const char *fault; /* lasts until the library's next error */
} profile_state;

static bool has_named(const profile_state *state, const char *name)
{
    for (int i = 0; i < state->count; i++)
        if (strcmp(state->devices[i].name, name) == 0)
            return true;
    return false;
}

static void examine(profile_state *state)
{
    const char *path = tg_profile_path();
    *state = (profile_state){.is_absent = !path || access(path, F_OK) != 0};
    if (!state->is_absent) {
        state->count = tg_hardware_of_cores(TG_ALL_CORES, &state->devices[0]) == TG_OK;
        tg_hardware gpu;
        for (int device = 0; state->count < MOST_DEVICES && tg_hardware_of_gpu(device, &gpu) == TG_OK; device++)
            if (!has_named(state, gpu.name))
                state->devices[state->count++] = gpu;
    }
    if (tg_profile_apply(NULL, state->devices, state->count) != TG_OK)
        state->fault = last_error_text();
}

void warn_of_damaged_profile(void)
{
    profile_state state;
    examine(&state);
    if (state.fault)
        warn("the profile is ignored: %s", state.fault);
}

typedef struct {
    const char *key, *label;
    double value, unit;
    const char *unit_name;
} figure;

enum { FIGURES = 10 };

/* Returns how many were measured. */
static int list_figures(const tg_hardware *h, figure measured[FIGURES])
{
    const double giga = 1e9, unit = h->is_cpu ? giga : 1e12;
    const char *flops = h->is_cpu ? "GFLOP/s" : "TFLOP/s";
    const tg_rates *rates = &h->measured.rates;
    const figure all[FIGURES] = {{"fp64", "double", rates->fp64, unit, flops},
                                 {"fp32", "float", rates->fp32, unit, flops},
                                 {"tf32", "TF32", rates->tf32, unit, flops},
                                 {"fp16", "bfloat16", rates->fp16, unit, flops},
                                 {"fp8", "FP8", rates->fp8, unit, flops},
                                 {"fp4", "FP4", rates->fp4, unit, flops},
                                 {"int8", "int8", rates->int8, unit, flops},
                                 {"memory_bandwidth", "memory", h->measured.memory_bandwidth, giga, "GB/s"},
                                 {"bus_bandwidth", "bus", h->measured.bus_bandwidth, giga, "GB/s"},
                                 {"task_seconds", "a task", h->measured.task_seconds, 1e-6, "us"}};
    int count = 0;
    for (int i = 0; i < FIGURES; i++)
        if (all[i].value > 0)
            measured[count++] = all[i];
    return count;
}

void report_measured(const tg_hardware *hardware)
{
    figure figures[FIGURES];
    const int count = list_figures(hardware, figures);
    say("  %s, %d %s%s%s\n", hardware->name, hardware->multiprocessors, hardware->is_cpu ? "core" : "multiprocessor",
        plural(hardware->multiprocessors), count > 0 ? "" : ": not measured");
    json_open_object(NULL);
    json_text("name", hardware->name);
    json_truth("is_gpu", !hardware->is_cpu);
    json_integer("multiprocessors", hardware->multiprocessors);
    for (int i = 0; i < count; i++) {
        say("    %-9s %9.2f %s\n", figures[i].label, figures[i].value / figures[i].unit, figures[i].unit_name);
        json_number(figures[i].key, figures[i].value);
    }
    json_close();
}

void report_profile(void)
{
    profile_state state;
    examine(&state);
    const char *path = tg_profile_path();
    const char *status = !path ? "off" : state.fault ? "ignored" : state.is_absent ? "absent" : "in use";
    say("\nProfile\n");
    if (!path)
        say("  off\n");
    else if (state.fault)
        say("  ignored: %s\n", as_line(state.fault));
    else
        say(state.is_absent ? "  none; 'tegula tune' would write %s\n" : "  %s\n", as_line(path));
    json_open_object("profile");
    json_text("path", path);
    json_text("state", status);
    json_text("fault", state.fault);
    json_open_list("hardware");
    for (int i = 0; i < state.count && !state.fault; i++)
        report_measured(&state.devices[i]);
    json_close();
    json_close();
}
