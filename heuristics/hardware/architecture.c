/* The rates of any card, from its architecture and, where it is one of the catalog, from its data sheet. */
#include "heuristics/hardware/hardware.h"

#include <string.h>

/* For what a card does not tell. Integrated ones may give no clocks. The last two are of one multiprocessor. */
static const double TYPICAL_CLOCK = 1.5e9, TYPICAL_BANDWIDTH = 6e9, TYPICAL_WATTS = 3;

static const struct {
    int capability;
    tg_rates rates;
} architectures[] = {
    {50, {8, 256, 0, 0, 0, 0, 0, {0}}},
    {60, {64, 128, 0, 0, 0, 0, 0, {0}}},
    {61, {8, 256, 0, 0, 0, 0, 0, {0}}},
    {70, {64, 128, 0, 1024, 0, 0, 0, {0}}},
    {72, {4, 128, 0, 1024, 0, 0, 2048, {0}}},
    {80, {128, 128, 1024, 2048, 0, 0, 4096, {0}}},
    {86, {4, 256, 512, 1024, 0, 0, 2048, {0}}},
    {89, {4, 256, 512, 1024, 2048, 0, 2048, {0}}},
    {90, {256, 256, 2048, 4096, 8192, 0, 8192, {0}}},
    {100, {128, 256, 4096, 8192, 16384, 32768, 16384, {0}}},
    {103, {4, 256, 4096, 8192, 16384, 49152, 512, {0}}},
    {120, {4, 256, 512, 1024, 2048, 4096, 2048, {0}}},
};

tg_rates rates_per_cycle(int major, int minor)
{
    size_t i = sizeof architectures / sizeof *architectures - 1;
    while (i > 0 && architectures[i].capability > 10 * major + minor)
        i--;
    return architectures[i].rates;
}

tg_rates scaled_rates(tg_rates rates, double factor)
{
    return (tg_rates){.fp64 = factor * rates.fp64,
                      .fp32 = factor * rates.fp32,
                      .tf32 = factor * rates.tf32,
                      .fp16 = factor * rates.fp16,
                      .fp8 = factor * rates.fp8,
                      .fp4 = factor * rates.fp4,
                      .int8 = factor * rates.int8};
}

static double cycles_a_second(const tg_hardware *gpu)
{
    return gpu->clock * gpu->multiprocessors;
}

void complete_gpu(tg_hardware *gpu)
{
    if (gpu->clock <= 0)
        gpu->clock = TYPICAL_CLOCK;
    if (gpu->memory_bandwidth <= 0)
        gpu->memory_bandwidth = TYPICAL_BANDWIDTH * gpu->multiprocessors;
    bool is_that_very_card = false;
    const tg_hardware *card = recognise_gpu(gpu->name, &is_that_very_card);
    if (card && card->major == gpu->major && card->minor == gpu->minor) {
        gpu->peak = scaled_rates(card->peak, cycles_a_second(gpu) / cycles_a_second(card));
        gpu->power = card->power * gpu->multiprocessors / card->multiprocessors;
        gpu->is_checked = card->is_checked && is_that_very_card && gpu->multiprocessors == card->multiprocessors;
        return;
    }
    gpu->peak = scaled_rates(rates_per_cycle(gpu->major, gpu->minor), cycles_a_second(gpu));
    gpu->power = TYPICAL_WATTS * gpu->multiprocessors;
    gpu->is_checked = false;
    /* Their matrix units sum in float at half the speed. */
    if (strstr(gpu->name, "GeForce")) {
        gpu->peak.tf32 /= 2;
        gpu->peak.fp16 /= 2;
        gpu->peak.fp8 /= 2;
    }
}
