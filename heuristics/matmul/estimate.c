/* The bytes at each level, and the energy. */
#include "heuristics/matmul/estimate.h"

/* Of the card's power: what it draws whenever it is busy, and what its units add at their peak. */
static const double BASE_SHARE = 0.25, UNITS_SHARE = 0.65;
/* Joules for a byte. */
static const double MEMORY_ENERGY = 35e-12, L2_ENERGY = 8e-12, SHARED_ENERGY = 1.2e-12;
/* Larger caches have two halves. */
static const int64_t LARGEST_WHOLE_L2 = 24 << 20;

static double shared_bytes_read(const product *p, const kernel *k, double multiply_adds)
{
    const tg_extents tile = k->pipeline == IN_WAVES ? k->config.warp : k->config.instruction;
    return multiply_adds * (1.0 / tile.m + 1.0 / tile.n) * p->precision.input_bytes;
}

static double energy_of(const product *p, const tg_matmul_estimates *e, double multiply_adds)
{
    const double power = p->hardware->power, at_peak = multiply_adds / (p->multiply_adds * p->multiprocessors);
    const double moving = (e->memory_read + e->memory_written) * MEMORY_ENERGY +
                          (e->l2_read + e->l2_far_read) * L2_ENERGY +
                          (e->shared_read + e->shared_written) * SHARED_ENERGY;
    return smaller(power * (BASE_SHARE * e->seconds + UNITS_SHARE * at_peak) + moving, power * e->seconds);
}

tg_matmul_estimates estimate_kernel(const product *p, const kernel *k)
{
    const tg_matmul_config *c = &k->config;
    const timing time = time_kernel(p, k);
    const cover t = cover_of(p, k);
    const double results = p->m * p->n * p->batch, c_bytes = p->reads_c ? results * p->precision.c_bytes : 0;
    const double workspace = workspace_bytes(p, k), spilled = larger(0, workspace - (double)p->hardware->l2_cache / 2);
    const double depth = t.tiles * t.steps * c->block.k, multiply_adds = depth * c->block.m * c->block.n;
    const double partial_sums =
        c->split_kind == TG_SPLIT_IN_PLACE ? (c->split_k - 1) * results * p->precision.sum_bytes : workspace;
    const double launched = p->backend->launch_grid ? time.traffic.launched : 1;
    tg_matmul_estimates e = {.seconds = time.total,
                             .compute_seconds = time.compute,
                             .load_seconds = time.load,
                             .store_seconds = time.store,
                             .launch_seconds = time.launch,
                             .memory_written = results * p->precision.d_bytes + spilled,
                             .l2_read = time.l2_bytes + c_bytes + partial_sums,
                             .shared_read = shared_bytes_read(p, k, multiply_adds),
                             .shared_written = depth * (c->block.m + c->block.n) * p->precision.input_bytes,
                             .blocks = (int64_t)smaller(time.blocks * launched + 0.5, 0x1p62),
                             .shared_memory = k->shared_memory,
                             .workspace = (int64_t)workspace,
                             .concurrent_blocks = k->resident};
    e.memory_read = smaller(time.traffic.inputs + time.traffic.again, time.l2_bytes) + c_bytes + spilled;
    e.l2_hit_rate = larger(0, 1 - e.memory_read / e.l2_read);
    /* Half of the addresses belong to the other half, and each byte that both halves use crosses once. */
    if (!p->hardware->is_cpu && p->hardware->l2_cache > LARGEST_WHOLE_L2)
        e.l2_far_read = smaller(e.l2_read / 2, e.memory_read);
    e.energy = energy_of(p, &e, multiply_adds);
    e.energy_delay = e.energy * e.seconds;
    return e;
}
