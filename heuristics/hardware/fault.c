/* The bounds are far beyond any real hardware. They catch wrong units, and keep every estimate finite. */
#include "heuristics/hardware/hardware.h"
#include "heuristics/reserved.h"

#include <string.h>

static bool is_within(double value, double least, double most)
{
    return value >= least && value <= most;
}

static bool is_zero_or_within(double value, double least, double most)
{
    return value == 0 || is_within(value, least, most);
}

static bool are_rates(const tg_rates *rates)
{
    const double all[] = {rates->fp64, rates->fp32, rates->tf32, rates->fp16, rates->fp8, rates->fp4, rates->int8};
    for (size_t i = 0; i < sizeof all / sizeof *all; i++)
        if (!is_zero_or_within(all[i], 1e6, 1e21))
            return false;
    return true;
}

const char *hardware_fault(const tg_hardware *hardware)
{
    const tg_hardware *h = hardware;
    const struct {
        bool holds;
        const char *rule;
    } checks[] = {
        {memchr(h->name, 0, sizeof h->name) != NULL, "its name must end within 64 bytes"},
        {IS_UNUSED(h->reserved) && IS_UNUSED(h->peak.reserved) && IS_UNUSED(h->measured.reserved) &&
             IS_UNUSED(h->measured.rates.reserved),
         "its reserved members must be zero"},
        {is_within(h->multiprocessors, 1, MOST_MULTIPROCESSORS), "its multiprocessors must be from 1 to 65536"},
        {is_within(h->major, h->is_cpu ? 0 : 1, 99) && is_within(h->minor, 0, 9),
         "its compute capability must be from 1.0 to 99.9"},
        {is_within(h->clock, 1e6, 1e12), "its clock must be from 1e6 to 1e12 hertz"},
        {are_rates(&h->peak), "its peak rates must be 0, or from 1e6 to 1e21 operations a second"},
        {h->peak.fp64 > 0 && h->peak.fp32 > 0, "its peak rates fp64 and fp32 must not be 0"},
        {is_within(h->memory_bandwidth, 1e6, 1e18), "its memory_bandwidth must be from 1e6 to 1e18 bytes a second"},
        {is_within((double)h->memory, 1e6, 1e18), "its memory must be from 1e6 to 1e18 bytes"},
        {is_within((double)h->l2_cache, 0, 1e12), "its l2_cache must be from 0 to 1e12 bytes"},
        {is_within((double)h->shared_memory, h->is_cpu ? 0 : 1024, 1e9),
         "its shared_memory must be from 1024 to 1e9 bytes"},
        {is_within(h->power, 0, 1e9), "its power must be from 0 to 1e9 watts"},
        {are_rates(&h->measured.rates), "its measured rates must be 0, or from 1e6 to 1e21 operations a second"},
        {is_zero_or_within(h->measured.memory_bandwidth, 1e6, 1e18) &&
             is_zero_or_within(h->measured.bus_bandwidth, 1e6, 1e18),
         "its measured bandwidths must be 0, or from 1e6 to 1e18 bytes a second"},
        {is_zero_or_within(h->measured.task_seconds, 1e-9, 1),
         "its measured task_seconds must be 0, or from 1e-9 to 1"},
    };
    for (size_t i = 0; i < sizeof checks / sizeof *checks; i++)
        if (!checks[i].holds)
            return checks[i].rule;
    return NULL;
}
