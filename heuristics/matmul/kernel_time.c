/* The time of a kernel: its launch, then the busiest multiprocessor beside the memory, then the sum of the parts of k.
 * The constants are fitted to cuBLASLt's kernels, as docs/heuristics.md tells. */
#include "heuristics/matmul/backends.h"
#include "heuristics/matmul/estimate.h"
#include "heuristics/matmul/vendor.h"

static const double MICROSECOND = 1e-6;
/* No kernel gets more of the memory's bandwidth. */
static const double REACHABLE_BANDWIDTH = 0.93;

typedef struct {
    double launch;
    double load_latency;                        /* which the stages in flight share */
    double input_share, result_share, l2_share; /* of the bandwidths, as they count in an overlap */
    double reread_weight; /* of bytes that the cache has lost, since blocks that drift apart lose fewer */
    double exposed_waves; /* how much of the result's traffic nothing hides */
} pipeline_costs;

static const pipeline_costs OF_WAVES = {3.59e-6, 0.55e-6, 1.13, 0.78, 1.09, 0.84, 0.4};
static const pipeline_costs OF_WARPGROUPS = {4.05e-6, 0.99e-6, 0.88, 0.81, 0.73, 0.135, 0.55};

typedef struct {
    double launch, for_a_part;
    double tile_bandwidth; /* at which one block adds up the parts of its tile; 0 where all share that */
    double bandwidth_share;
    double block_bandwidth; /* at which each block hands its part on */
    double slowdown;        /* of later waves */
    bool takes_turns;       /* so the parts of a tile wait for each other, if they run at once */
} sum_costs;

static const sum_costs SECOND_KERNEL = {2.45e-6, 0.028e-6, 0, 0.77, 860e9, 0.008, false};
static const sum_costs SECOND_KERNEL_OF_WARPGROUPS = {1.56e-6, 0.031e-6, 0, 0.7, HUGE_VAL, 0, false};
static const sum_costs SECOND_KERNEL_BY_TILES = {2.38e-6, 0.34e-6, 480e9, 0.96, 455e9, 0.016, false};
static const sum_costs LAST_BLOCK = {3.71e-6, 0.097e-6, 150e9, 1.62, 166e9, 0.003, false};
static const sum_costs TURNS_AT_A_BUFFER = {1.97e-6, 1e-6, 59e9, 2.69, 72e9, 0.002, true};
static const sum_costs TURNS_AT_THE_RESULT = {1.86e-6, 2.15e-6, 122e9, 1.76, 224e9, 0.038, true};

/* The work of a launch: whole tiles first, then parts of tiles. */
typedef struct {
    double whole_tiles, split_tiles;
    double parts, part_steps; /* blocks, and the steps of each */
    double parts_of_a_tile;
    const sum_costs *sums; /* NULL without parts */
} schedule;

static const sum_costs *sum_costs_of(const product *p, const kernel *k)
{
    switch (k->config.split_kind) {
    case TG_SPLIT_IN_PLACE:
        if (row_of_target(p->backend->target)->adds_atomically)
            return &SECOND_KERNEL;
        return k->sums_by_tiles ? &TURNS_AT_A_BUFFER : &TURNS_AT_THE_RESULT;
    case TG_SPLIT_OUT_OF_PLACE:
        if (k->sums_by_tiles)
            return vendor_sums_in_last_block(k->config.variant) ? &LAST_BLOCK : &SECOND_KERNEL_BY_TILES;
        return k->pipeline == IN_WAVES ? &SECOND_KERNEL : &SECOND_KERNEL_OF_WARPGROUPS;
    default:
        return &LAST_BLOCK;
    }
}

static schedule schedule_of(const product *p, const kernel *k, const cover *t)
{
    const tg_split_kind kind = k->config.split_kind;
    const double whole = kind == TG_SPLIT_NONE        ? t->tiles
                         : kind == TG_SPLIT_SEGMENT_K ? rounded_down(t->tiles / t->slots) * t->slots
                                                      : 0;
    const double split = t->tiles - whole;
    if (split == 0)
        return (schedule){.whole_tiles = whole};
    if (kind != TG_SPLIT_STREAM_K)
        return (schedule){whole,
                          split,
                          split * k->config.split_k,
                          rounded_up(t->steps / k->config.split_k),
                          k->config.split_k,
                          sum_costs_of(p, k)};
    const double parts = smaller(t->slots, split * t->steps);
    return (schedule){0,
                      smaller(split, parts),
                      parts,
                      rounded_up(split * t->steps / parts),
                      1 + parts / smaller(split, parts),
                      sum_costs_of(p, k)};
}

static double tile_elements(const kernel *k)
{
    return k->config.block.m * k->config.block.n;
}

static double step_at_peak(const product *p, const kernel *k)
{
    return tile_elements(k) * k->config.block.k / p->multiply_adds;
}

static double stall_of_a_step(const product *p, const kernel *k, const pipeline_costs *costs)
{
    return p->hardware->is_cpu ? 0 : costs->load_latency / larger(0.5, k->config.stages - 1);
}

/* ---- Kernels that run in waves ---- */

typedef struct {
    double step, stall; /* of one block, on a multiprocessor that it need not share or fill */
    double epilogue, latency;
} block_costs;

static double wave_time(const kernel *k, const block_costs *b, double blocks, double steps)
{
    const double unfilled = fourth_power(k->traits.saturation);
    const double busy = (fourth_power(blocks) + unfilled) / (1 + unfilled / fourth_power(k->resident));
    return steps * fourth_root(fourth_power(b->step) * busy + fourth_power(b->stall)) + blocks * b->epilogue +
           b->latency;
}

/* The first wave is dealt out evenly, idle blocks too. A later one goes to the multiprocessors as they get free. */
static double waves_time(const kernel *k, const cover *t, const block_costs *b, double blocks, double steps,
                         double launched)
{
    const double share = blocks / t->multiprocessors, most = rounded_up(share);
    if (most <= k->resident)
        return wave_time(k, b, smaller(k->resident, rounded_up(share * launched)), steps);
    const double full = rounded_down((most - 1) / k->resident), left = share - full * k->resident;
    double last = k->resident == 1 ? 1 : 0.84 * (most - full * k->resident) + 0.16 * left;
    last += (k->resident - last) * k->traits.bunching * smaller(1, 1.15 * left);
    return full * wave_time(k, b, k->resident, steps) + wave_time(k, b, last, steps);
}

static double compute_in_waves(const product *p, const kernel *k, const cover *t, const schedule *s, double launched)
{
    const wave_traits *traits = &k->traits;
    const double ragged = p->alignment_c >= CACHE_LINE ? 1 : k->sums_by_tiles ? 1.54 : 1.3;
    const block_costs plain = {step_at_peak(p, k) / traits->efficiency, stall_of_a_step(p, k, &OF_WAVES),
                               traits->write_time * ragged * MICROSECOND, traits->latency * MICROSECOND};
    double seconds = 0;
    if (s->whole_tiles > 0) {
        block_costs b = plain;
        b.epilogue += p->reads_c * ragged * traits->add_time * MICROSECOND;
        b.latency += p->reads_c * (k->sums_by_tiles ? 0.07 : 0.9) * MICROSECOND;
        seconds += waves_time(k, t, &b, s->whole_tiles, t->steps, launched);
    }
    if (s->sums) {
        block_costs b = plain;
        b.step *= s->parts > t->slots ? 1 + s->sums->slowdown : 1;
        b.epilogue += tile_elements(k) * p->precision.sum_bytes / s->sums->block_bandwidth;
        b.epilogue *= larger(1, s->part_steps / t->steps);
        seconds += waves_time(k, t, &b, s->parts, s->part_steps, launched);
    }
    return seconds;
}

/* ---- Kernels of warpgroups ---- */

/* The instructions read both operands from shared memory, which bounds narrow ones. */
static double warpgroup_step(const product *p, const kernel *k, double busy_share)
{
    const tg_extents instruction = k->config.instruction;
    const double reading = WARPGROUP_SIDE * (1.0 / instruction.m + 1.0 / instruction.n) / 2;
    /* A data sheet's rate holds at a clock that the card exceeds while few multiprocessors draw power. */
    const double slowness = (1 + 0.326 * busy_share) / (k->pipeline == PING_PONG ? 1.257 : 1.204);
    return step_at_peak(p, k) * slowness * larger(1, reading) * transposing_slowdown(p);
}

/* Rows of a tile that start within a cache line, or fill only part of one, take more requests. */
static double load_factor(const product *p, int alignment, int side, bool is_narrowed)
{
    const double misplaced = alignment >= CACHE_LINE ? 1 : input_alignment(p) >= 32 ? 1.2 : 1.44;
    const double piece = smaller(CACHE_LINE, (side & -side) * p->precision.input_bytes);
    return is_narrowed ? misplaced * (1 + 0.54 * (1 - piece / CACHE_LINE)) : misplaced;
}

/* cuBLASLt's kernels whose two warpgroups each have a single row of wide instructions wait long for C. With a beta of 1
 * they do not. */
static double stall_for_c(const product *p, const kernel *k)
{
    const tg_extents warp = k->config.warp;
    const int thickness = k->has_m_in_warpgroups ? warp.m : warp.n, width = k->has_m_in_warpgroups ? warp.n : warp.m;
    if (!k->config.variant || k->pipeline != COOPERATIVE || thickness != WARPGROUP_SIDE || width <= 128 ||
        p->asked->beta != TG_BETA_ANY || k->is_xmma)
        return 0;
    return width * (k->has_m_in_warpgroups != p->is_row_major ? 0.026 : 0.017) * MICROSECOND;
}

static double warpgroup_epilogue(const product *p, const kernel *k, bool is_part)
{
    const double bytes = is_part ? p->precision.sum_bytes : p->precision.d_bytes;
    const int run = (int)((p->is_row_major ? k->config.block.n : k->config.block.m) * bytes);
    const bool is_ragged = p->alignment_c < CACHE_LINE || run % CACHE_LINE;
    const double moved = tile_elements(k) * (bytes + (p->reads_c && !is_part ? p->precision.c_bytes : 0));
    return moved / (0.665 * p->port_bandwidth) * (is_ragged ? 1.29 : 1);
}

static double rounds_time(const product *p, const kernel *k, const cover *t, double blocks, double steps, bool is_part)
{
    const tg_matmul_config *c = &k->config;
    /* Blocks that are resident together share the units, and hide only each other's stalls. */
    const double rounds = rounded_up(blocks / t->multiprocessors), busy_share = blocks / (rounds * p->multiprocessors);
    const double stall = stall_of_a_step(p, k, &OF_WARPGROUPS) / smaller(k->resident, rounds);
    const double depth = c->block.k * p->precision.input_bytes;
    const double a = depth * load_factor(p, p->alignment_a, c->block.m, !k->has_m_in_warpgroups && !p->a_runs_along_k);
    const double b = depth * load_factor(p, p->alignment_b, c->block.n, k->has_m_in_warpgroups && !p->b_runs_along_k);
    const double arriving = (a * c->block.m + b * c->block.n) / (1.54 * p->port_bandwidth);
    const double from_l2 = (a * p->m / (t->down * c->cluster_n) + b * p->n / (t->across * c->cluster_m)) * busy_share /
                           (OF_WARPGROUPS.l2_share * p->port_bandwidth);
    const double step = fourth_root(fourth_power(warpgroup_step(p, k, busy_share)) + fourth_power(arriving) +
                                    fourth_power(from_l2) + fourth_power(stall));
    const double epilogues = 1 + (larger(rounds, steps / t->steps) - 1) * (k->pipeline == PING_PONG ? 1.63 : 2);
    if (k->is_xmma)
        return rounds * steps * (step + 0.55 * arriving * transposing_slowdown(p)) +
               2 * epilogues * warpgroup_epilogue(p, k, is_part) + 2.5 * MICROSECOND;
    return rounds * (steps * step + (is_part ? 0 : stall_for_c(p, k))) + epilogues * warpgroup_epilogue(p, k, is_part);
}

static double compute_in_warpgroups(const product *p, const kernel *k, const cover *t, const schedule *s)
{
    return (s->whole_tiles > 0 ? rounds_time(p, k, t, s->whole_tiles, t->steps, false) : 0) +
           (s->sums ? rounds_time(p, k, t, s->parts, s->part_steps, true) : 0);
}

/* ---- All together ---- */

static double summing_time(const product *p, const kernel *k, const cover *t, const schedule *s)
{
    const sum_costs *costs = s->sums;
    const double tile_bytes = tile_elements(k) * p->precision.sum_bytes;
    const bool by_tiles = costs->tile_bandwidth > 0;
    const double a_part = costs->for_a_part + (by_tiles ? tile_bytes / costs->tile_bandwidth : 0);
    const double bytes = by_tiles ? s->split_tiles * tile_bytes : p->m * p->n * p->batch * p->precision.sum_bytes;
    const double in_a_row =
        costs->takes_turns ? smaller(s->parts_of_a_tile, larger(1, t->slots / t->tiles)) - 1 : s->parts_of_a_tile;
    return in_a_row * a_part * (costs == &SECOND_KERNEL_BY_TILES ? k->traits.sum_factor : 1) +
           s->parts_of_a_tile * bytes / (costs->bandwidth_share * p->memory_bandwidth);
}

/* Of A or B. Runs that start within a cache line or a sector spill over into another. */
static double l2_factor(const product *p, int alignment, int run)
{
    const double spilled = (alignment < CACHE_LINE ? 0.34 : 0) + (alignment < 32 ? 1.28 : 0);
    return 1 + spilled * CACHE_LINE / larger(CACHE_LINE, run * p->precision.input_bytes);
}

static double l2_time_of_waves(const product *p, const kernel *k, const cover *t)
{
    const tg_extents block = k->config.block;
    const double a = p->m * t->across * l2_factor(p, p->alignment_a, p->a_runs_along_k ? block.k : block.m);
    const double b = p->n * t->down * l2_factor(p, p->alignment_b, p->b_runs_along_k ? block.k : block.n);
    return (a + b) * p->k * p->batch * p->precision.input_bytes /
           (OF_WAVES.l2_share * p->port_bandwidth * p->multiprocessors);
}

timing time_kernel(const product *p, const kernel *k)
{
    const tg_matmul_config *c = &k->config;
    const bool in_waves = k->pipeline == IN_WAVES;
    const pipeline_costs *costs = in_waves ? &OF_WAVES : &OF_WARPGROUPS;
    const cover t = cover_of(p, k);
    const schedule s = schedule_of(p, k, &t);
    timing time = {.traffic = traffic_of(p, k, &t), .blocks = s.whole_tiles + s.parts};
    time.compute =
        in_waves ? compute_in_waves(p, k, &t, &s, time.traffic.launched) : compute_in_warpgroups(p, k, &t, &s);
    time.l2_bytes = (p->m * rounded_up(t.across / c->cluster_n) + p->n * rounded_up(t.down / c->cluster_m)) * p->k *
                    p->batch * p->precision.input_bytes;

    const double results = p->m * p->n * p->batch, read = p->reads_c * results * p->precision.c_bytes,
                 written = results * p->precision.d_bytes;
    const double for_a_result_byte = 1 / (costs->result_share * p->memory_bandwidth);
    const double for_results = (read + written) * for_a_result_byte;
    const double for_inputs =
        (time.traffic.inputs + costs->reread_weight * time.traffic.again) / (costs->input_share * p->memory_bandwidth);
    const double waves = time.blocks / t.slots;
    const double exposed = for_results * costs->exposed_waves / (in_waves ? larger(1, waves) : rounded_up(waves));
    const double for_memory = for_inputs + for_results - exposed;
    const double for_l2 = in_waves ? l2_time_of_waves(p, k, &t) : 0;
    const double overlapped = in_waves ? loose_overlap(time.compute, loose_overlap(for_memory, for_l2))
                                       : tight_overlap(time.compute, for_memory);
    const double for_a_byte = 1 / (REACHABLE_BANDWIDTH * p->memory_bandwidth);
    const double summing = s.sums ? summing_time(p, k, &t, &s) : 0;

    time.launch = costs->launch + (s.sums ? s.sums->launch : 0);
    time.load = larger(loose_overlap(for_inputs, for_l2), time.traffic.inputs * for_a_byte) + read * for_a_result_byte;
    time.store = written * for_a_result_byte + summing;
    const double at_peak = results * p->k / (p->multiply_adds * p->multiprocessors);
    const double least = larger(at_peak, (time.traffic.inputs + read + written) * for_a_byte);
    time.compute = larger(time.compute, at_peak);
    time.total = time.launch + larger(overlapped + exposed, least) + summing;
    if (p->backend->seconds)
        time.total = p->backend->seconds(p->asked, c, time.total, p->backend->arg);
    time.total = time.total > 0 ? time.total : HUGE_VAL;
    return time;
}

double rough_seconds(const product *p, const kernel *k)
{
    const tg_extents block = k->config.block;
    const double tiles = rounded_up(p->m / block.m) * rounded_up(p->n / block.n) * p->batch;
    const double steps = rounded_up(p->k / block.k), share = tiles / p->multiprocessors;
    const bool in_waves = k->pipeline == IN_WAVES;
    const double loading = (block.m + block.n) * block.k * p->precision.input_bytes / (1.5 * p->port_bandwidth);
    const double step =
        tight_overlap(in_waves ? step_at_peak(p, k) / k->traits.efficiency : warpgroup_step(p, k, smaller(1, share)),
                      larger(loading, stall_of_a_step(p, k, &OF_WARPGROUPS) / k->resident));
    const double epilogue = tile_elements(k) * p->precision.d_bytes * (1 + p->reads_c) / p->port_bandwidth;
    const double unsplit = rounded_up(share) * (steps * step + epilogue);
    if (p->backend->split_kinds >> 1 == 0 || share > 2)
        return unsplit;
    const double parts = larger(2, smaller(rounded_down(1 / share), steps / 2));
    const double summing =
        SECOND_KERNEL_OF_WARPGROUPS.launch + parts * p->m * p->n * p->batch * p->precision.sum_bytes /
                                                 (SECOND_KERNEL_OF_WARPGROUPS.bandwidth_share * p->memory_bandwidth);
    return smaller(unsplit, rounded_up(share * parts) * (rounded_up(steps / parts) * step + epilogue) + summing);
}
