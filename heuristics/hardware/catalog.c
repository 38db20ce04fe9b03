/* Cards by name, from their data sheets. Rates are those without sparsity, with sums in float. From Hopper on, the
 * sheets rate the matrix units at a clock up to 14% below the one given here, which is the card's highest. */
#include "heuristics/hardware/hardware.h"

#include <string.h>

#define CHIP(major_, minor_, count, megahertz) \
    .major = (major_), .minor = (minor_), .multiprocessors = (count), .clock = 1e6 * (megahertz)
#define TERA(fp64, fp32, tf32, fp16, fp8, fp4, int8) \
    .peak = {1e12 * (fp64), 1e12 * (fp32), 1e12 * (tf32), 1e12 * (fp16), 1e12 * (fp8), 1e12 * (fp4), 1e12 * (int8), {0}}
#define BOARD(gb_a_second, memory_gib, l2_mib, shared_kib, watts)                                               \
    .memory_bandwidth = 1e9 * (gb_a_second), .memory = (int64_t)(memory_gib) << 30, .l2_cache = (l2_mib) << 20, \
    .shared_memory = (shared_kib) << 10, .power = (watts)

static const struct {
    const char *device_name; /* after "NVIDIA " */
    tg_hardware hardware;
} cards[] = {
    {"A100-SXM4-80GB",
     {"A100_SXM_80GB", CHIP(8, 0, 108, 1410), TERA(19.5, 19.5, 156, 312, 0, 0, 624), BOARD(2039, 80, 40, 164, 400)}},
    {"A100 80GB PCIe",
     {"A100_PCIE_80GB", CHIP(8, 0, 108, 1410), TERA(19.5, 19.5, 156, 312, 0, 0, 624), BOARD(1935, 80, 40, 164, 300)}},
    {"A30", {"A30_PCIE", CHIP(8, 0, 56, 1440), TERA(10.3, 10.3, 82, 165, 0, 0, 330), BOARD(933, 24, 24, 164, 165)}},
    {"A10", {"A10_PCIE", CHIP(8, 6, 72, 1695), TERA(0.49, 31.2, 62.5, 125, 0, 0, 250), BOARD(600, 24, 6, 100, 150)}},
    {"A40",
     {"A40_PCIE", CHIP(8, 6, 84, 1740), TERA(0.58, 37.4, 74.8, 149.7, 0, 0, 299.3), BOARD(696, 48, 6, 100, 300)}},
    {"GeForce RTX 3090",
     {"RTX_3090", CHIP(8, 6, 82, 1695), TERA(0.56, 35.6, 35.6, 71, 0, 0, 284), BOARD(936, 24, 6, 100, 350)}},
    {"RTX A6000",
     {"RTX_A6000", CHIP(8, 6, 84, 1800), TERA(0.6, 38.7, 77.4, 154.8, 0, 0, 309.7), BOARD(768, 48, 6, 100, 300)}},
    {"L20", {"L20", CHIP(8, 9, 92, 2520), TERA(0.93, 59.8, 59.8, 119.5, 239, 0, 239), BOARD(864, 48, 96, 100, 275)}},
    {"L40", {"L40", CHIP(8, 9, 142, 2490), TERA(1.41, 90.5, 90.5, 181, 362, 0, 362), BOARD(864, 48, 96, 100, 300)}},
    {"L40S", {"L40S", CHIP(8, 9, 142, 2520), TERA(1.43, 91.6, 183, 362, 733, 0, 733), BOARD(864, 48, 96, 100, 350)}},
    {"L4", {"L4", CHIP(8, 9, 58, 2040), TERA(0.47, 30.3, 60, 121, 242, 0, 242), BOARD(300, 24, 48, 100, 72)}},
    {"GeForce RTX 4090",
     {"RTX_4090", CHIP(8, 9, 128, 2520), TERA(1.29, 82.6, 82.6, 165.2, 330.3, 0, 660.6),
      BOARD(1008, 24, 72, 100, 450)}},
    {"RTX 6000 Ada Generation",
     {"RTX_6000_ADA", CHIP(8, 9, 142, 2505), TERA(1.42, 91.1, 182.1, 364.2, 728.5, 0, 728.5),
      BOARD(960, 48, 96, 100, 300)}},
    {"H100 80GB HBM3",
     {"H100_SXM", CHIP(9, 0, 132, 1980), TERA(66.9, 66.9, 494.7, 989.4, 1978.9, 0, 1978.9),
      BOARD(3352, 80, 50, 228, 700), .is_checked = true}},
    {"H100 PCIe",
     {"H100_PCIE", CHIP(9, 0, 114, 1755), TERA(51.2, 51.2, 378, 756, 1513, 0, 1513), BOARD(2039, 80, 50, 228, 350)}},
    {"H100 NVL",
     {"H100_NVL", CHIP(9, 0, 132, 1785), TERA(60, 60, 417.5, 835.5, 1670.5, 0, 1670.5), BOARD(3938, 94, 60, 228, 400)}},
    {"H200",
     {"H200_SXM", CHIP(9, 0, 132, 1980), TERA(66.9, 66.9, 494.7, 989.4, 1978.9, 0, 1978.9),
      BOARD(4800, 141, 60, 228, 700), .is_checked = true}},
    {"H20", {"H20_SXM", CHIP(9, 0, 78, 1980), TERA(1, 39.5, 74, 148, 296, 0, 296), BOARD(4000, 96, 60, 228, 400)}},
    {"B200",
     {"B200", CHIP(10, 0, 148, 1965), TERA(37, 75, 1125, 2250, 4500, 9000, 4500), BOARD(7700, 180, 126, 228, 1000)}},
    {"GB200",
     {"GB200_NVL", CHIP(10, 0, 152, 2062), TERA(40, 80, 1250, 2500, 5000, 10000, 5000),
      BOARD(8000, 186, 126, 228, 1200)}},
    {"GB300",
     {"GB300_NVL", CHIP(10, 3, 152, 2070), TERA(1.25, 80, 1250, 2500, 5000, 15000, 165),
      BOARD(8000, 279, 126, 228, 1400)}},
    {"GeForce RTX 5080",
     {"RTX_5080", CHIP(12, 0, 84, 2617), TERA(0.88, 56.3, 56.3, 112.6, 225.1, 900.4, 450.2),
      BOARD(960, 16, 64, 100, 360)}},
    {"GeForce RTX 5090",
     {"RTX_5090", CHIP(12, 0, 170, 2407), TERA(1.64, 104.8, 104.8, 209.5, 419, 1676, 838),
      BOARD(1792, 32, 96, 100, 575)}},
    {"RTX PRO 6000 Blackwell",
     {"RTX_PRO_6000", CHIP(12, 0, 188, 2617), TERA(1.97, 126, 251.9, 503.8, 1007.6, 2015.2, 1007.6),
      BOARD(1792, 96, 128, 100, 600)}},
};

const tg_hardware *known_gpu(int index)
{
    return (size_t)index < sizeof cards / sizeof *cards ? &cards[index].hardware : NULL;
}

/* Not strcasecmp: in a Turkish locale, i is not the small I. */
static bool is_spelled(const char *capitals, const char *name)
{
    for (; *capitals; capitals++, name++)
        if (*capitals != (*name >= 'a' && *name <= 'z' ? *name - 'a' + 'A' : *name))
            return false;
    return !*name;
}

const tg_hardware *known_gpu_named(const char *name)
{
    for (int i = 0; known_gpu(i); i++)
        if (is_spelled(known_gpu(i)->name, name))
            return known_gpu(i);
    return NULL;
}

const tg_hardware *recognise_gpu(const char *device_name, bool *is_that_very_card)
{
    const char maker[] = "NVIDIA ";
    if (strncmp(device_name, maker, strlen(maker)) == 0)
        device_name += strlen(maker);
    for (int i = 0; known_gpu(i); i++) {
        const size_t length = strlen(cards[i].device_name);
        if (strncmp(device_name, cards[i].device_name, length) != 0)
            continue;
        const char next = device_name[length];
        *is_that_very_card = !next;
        if (!next || next == ' ' || next == '-')
            return known_gpu(i);
    }
    return NULL;
}
