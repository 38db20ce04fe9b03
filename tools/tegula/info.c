/* tegula info */
#include "tools/tegula/commands.h"
#include "tools/tegula/failure.h"
#include "tools/tegula/measure.h"
#include "tools/tegula/ranks.h"

static bool print_devices(void)
{
    const tg_device_info *device;
    for (int i = 0; succeeded(tg_device(i, &device)); i++) {
        if (!device)
            return true;
        if (i == 0)
            puts("Devices");
        printf("  %s: %d %s%s, %.1f GB\n", device->name, device->workers, device->is_gpu ? "stream" : "core",
               plural(device->workers), (double)device->memory / 1e9);
    }
    return false;
}

static void print_versions(void)
{
    puts("\nVersions");
    for (int i = 0; tg_component(i); i++)
        printf("  %-12s %s\n", tg_component(i)->name, tg_component(i)->version);
}

static bool print_options(void)
{
    puts("\nOptions");
    for (int i = 0; tg_option(i); i++) {
        const tg_option_info *option = tg_option(i);
        const char *value = tg_get(NULL, option->name);
        if (!value)
            return succeeded(tg_last_error()->status);
        printf("  %s = %s  (%s: %s)\n      %s\n", option->name, value, option->variable, option->values,
               option->purpose);
    }
    return true;
}

static bool run_info(const arguments *given)
{
    (void)given;
    if (!print_devices())
        return false;
    print_grid("  Those are rank 0's, of ");
    print_versions();
    return print_options();
}

const subcommand info_command = {
    .name = "info",
    .purpose = "Shows the devices in use, the versions of the libraries, and the options.",
    .details = "Set an option through the environment variable beside it.",
    .run = run_info,
};
