/* tegula info */
#include "tools/tegula/commands.h"
#include "tools/tegula/failure.h"
#include "tools/tegula/measure.h"
#include "tools/tegula/profile.h"
#include "tools/tegula/ranks.h"
#include "tools/tegula/report.h"

static void report_device(const tg_device_info *device)
{
    say("  %s: %d %s%s, %.1f GB\n", device->name, device->workers, device->is_gpu ? "stream" : "core",
        plural(device->workers), (double)device->memory / 1e9);
    json_open_object(NULL);
    json_text("name", device->name);
    json_truth("is_gpu", device->is_gpu);
    json_integer("workers", device->workers);
    json_integer("memory", device->memory);
    json_close();
}

static bool report_devices(void)
{
    const tg_device_info *device;
    if (!succeeded(tg_device(0, &device)))
        return false;
    say("Devices\n");
    json_open_list("devices");
    for (int next = 1; device; next++) {
        report_device(device);
        if (!succeeded(tg_device(next, &device)))
            return false;
    }
    json_close();
    return true;
}

static void report_versions(void)
{
    say("\nVersions\n");
    json_open_object("versions");
    for (int i = 0; tg_component(i); i++) {
        say("  %-12s %s\n", tg_component(i)->name, tg_component(i)->version);
        json_text(tg_component(i)->name, tg_component(i)->version);
    }
    json_close();
}

static bool report_options(void)
{
    say("\nOptions\n");
    json_open_object("options");
    for (int i = 0; tg_option(i); i++) {
        const tg_option_info *option = tg_option(i);
        const char *value = tg_get(NULL, option->name);
        if (!value)
            return succeeded(tg_last_error()->status);
        say("  %s = %s  (%s: %s)\n      %s\n", option->name, as_line(value), option->variable, option->values,
            option->purpose);
        json_open_object(option->name);
        json_text("value", value);
        json_text("variable", option->variable);
        json_text("values", option->values);
        json_text("purpose", option->purpose);
        json_close();
    }
    json_close();
    return true;
}

static bool run_info(const arguments *given)
{
    (void)given;
    if (!report_devices())
        return false;
    report_grid("  Those are rank 0's, of ");
    report_profile();
    report_versions();
    return report_options();
}

const subcommand info_command = {
    .name = "info",
    .purpose = "Shows the devices in use, the profile, the versions of the libraries, and the options.",
    .details = "Set an option through the environment variable beside it.",
    .run = run_info,
};
