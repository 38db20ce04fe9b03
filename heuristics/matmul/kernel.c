#include "heuristics/matmul/kernel.h"

#include "heuristics/matmul/backends.h"
#include "heuristics/matmul/cover.h"
#include "heuristics/matmul/vendor.h"

enum {
    WARP = 32,
    REGISTERS = 65536,
    REGISTERS_OF_A_THREAD = 255,
    REGISTERS_BESIDE_SUMS = 56,
    MOST_THREADS = 2048,
    MOST_WARPS = 32,
    MOST_RESIDENT = 16,
    LARGEST_SIDE = 4096,
    LARGEST_CLUSTER = 16,
    /* The driver's part of a block's shared memory, and a warpgroup kernel's room for results on their way out. */
    RESERVED_SHARED = 1024,
    STAGING = 17408
};

static const double SHARED_BYTES_A_CYCLE = 128, EPILOGUE_BYTES_A_MICROSECOND = 1e5;

bool is_tile(tg_extents e)
{
    return e.m >= 1 && e.n >= 1 && e.k >= 1 && e.m <= LARGEST_SIDE && e.n <= LARGEST_SIDE && e.k <= LARGEST_SIDE;
}

static bool divides(tg_extents part, tg_extents whole)
{
    return whole.m % part.m == 0 && whole.n % part.n == 0 && whole.k % part.k == 0;
}

tg_extents warp_instruction(const product *p)
{
    const tg_hardware *h = p->hardware;
    const bool has_fp64_matrices = h->major >= 8 && h->peak.fp64 > 0.4 * h->peak.fp32;
    if (p->precision.unit == UNIT_FP32 || (p->precision.unit == UNIT_FP64 && !has_fp64_matrices))
        return (tg_extents){1, 1, 1};
    if (p->precision.unit == UNIT_FP64)
        return h->major == 9 ? (tg_extents){16, 8, 8} : (tg_extents){8, 8, 4};
    if (p->precision.unit == UNIT_TF32)
        return (tg_extents){16, 8, 8};
    return (tg_extents){16, 8, elements_in(p, h->major >= 8 ? INSTRUCTION_BYTES : INSTRUCTION_BYTES / 2)};
}

static bool is_scalar(tg_extents instruction)
{
    return instruction.m == 1 && instruction.n == 1 && instruction.k == 1;
}

static bool has_warp_instruction(const product *p, tg_extents wanted)
{
    const tg_extents best = warp_instruction(p);
    const bool has_sides = (wanted.m == 8 || wanted.m == 16) && (wanted.n == 8 || wanted.n == 16);
    const int deepest = p->precision.unit == UNIT_FP64 && p->hardware->major == 9 ? 2 * best.k : best.k;
    return is_scalar(wanted) ||
           (!is_scalar(best) && has_sides && is_power_of_two(wanted.k) && wanted.k >= 4 && wanted.k <= deepest);
}

static bool has_warpgroup_instruction(const product *p, tg_extents wanted)
{
    const int free_side = wanted.m == WARPGROUP_SIDE ? wanted.n : wanted.n == WARPGROUP_SIDE ? wanted.m : 0;
    return free_side > 0 && free_side % 8 == 0 && free_side <= WIDEST_INSTRUCTION &&
           wanted.k == elements_in(p, INSTRUCTION_BYTES);
}

/* Of the precision's peak, which is that of the matrix units where it has some. */
static double scalar_share(const product *p)
{
    const double scalar_rate = peak_rate(p->hardware, UNIT_FP32) / (p->precision.unit == UNIT_FP64 ? 2 : 1);
    return is_scalar(warp_instruction(p)) ? 1 : smaller(1, scalar_rate / peak_rate(p->hardware, p->precision.unit));
}

static const char *tile_fault(const product *p, const tg_matmul_config *c)
{
    const target_row *target = row_of_target(p->backend->target);
    if (!is_tile(c->block) || !is_tile(c->warp) || !is_tile(c->instruction))
        return "the sides of its tiles must be from 1 to 4096";
    if (!divides(c->instruction, c->warp) || !divides(c->warp, c->block))
        return "its instruction must divide its warp tile, and that its block";
    if (c->stages < 1 || c->stages > target->most_stages)
        return "the target does not have that many stages";
    if (c->block.m % p->backend->block_m_multiple || c->block.n % p->backend->block_n_multiple)
        return "its block is no multiple of what the backend requires";
    if (target->needs_powers_of_two && !is_power_of_two((int64_t)c->block.m * c->block.n * c->block.k))
        return "the target takes only blocks whose sides are powers of two";
    return c->warp.k != c->block.k && !p->backend->has_slice_k ? "the backend has no slice-k" : NULL;
}

static int64_t padded_bytes(const product *p, double elements)
{
    const int64_t alignment = p->backend->shared_alignment;
    return ((int64_t)rounded_up(elements * p->precision.input_bytes) + alignment - 1) & -alignment;
}

static int64_t stage_bytes(const product *p, tg_extents block)
{
    return padded_bytes(p, block.m * block.k) + padded_bytes(p, block.n * block.k);
}

static int64_t bytes_beside_stages(const product *p, tg_extents block, pipeline_kind pipeline)
{
    const int64_t epilogue = (int64_t)(block.m * block.n * p->precision.d_bytes);
    return p->backend->shared_carveout + (p->backend->has_shared_epilogue ? epilogue
                                          : pipeline == IN_WAVES          ? 0
                                                                          : STAGING);
}

int most_warpgroup_stages(const product *p, tg_extents block)
{
    const int64_t room = p->hardware->shared_memory - RESERVED_SHARED - bytes_beside_stages(p, block, PING_PONG);
    return (int)smaller(row_of_target(p->backend->target)->most_stages,
                        larger(0, (double)room / (double)stage_bytes(p, block)));
}

static int warps_of(const tg_matmul_config *c)
{
    return (int)smaller(INT32_MAX, (double)c->block.m / c->warp.m * c->block.n / c->warp.n * c->block.k / c->warp.k);
}

static double sum_bytes_of_a_warp(const product *p, const tg_matmul_config *c)
{
    /* Exact sums of FP8 keep a second set of registers. */
    const bool is_doubled = p->precision.unit == UNIT_FP8 && p->backend->has_exact_fp8_sums;
    return c->warp.m * c->warp.n * p->precision.sum_bytes * (is_doubled ? 2 : 1);
}

static const char *describe_warpgroups(const product *p, kernel *k)
{
    const tg_matmul_config *c = &k->config;
    if (!row_of_target(p->backend->target)->has_warpgroups || !can_use_warpgroups(p))
        return "its instruction needs warpgroups, which this target, card, precision or alignment lacks";
    if (!has_warpgroup_instruction(p, c->instruction))
        return "an instruction of warpgroups is 64 by a multiple of 8 up to 256, and 32 bytes deep";
    const int groups = warps_of(c);
    if (groups > 2 || c->warp.k != c->block.k || c->stages < 2)
        return "one or two warpgroups must share its m and n, with at least two stages";
    k->pipeline = groups == 1 ? PING_PONG : COOPERATIVE;
    k->has_m_in_warpgroups =
        c->variant ? vendor_has_m_in_warpgroups(p, c->variant) : c->instruction.m == WARPGROUP_SIDE;
    k->resident = 1;
    const double epilogue_bytes = 4.0 * 4 * WARP * p->backend->epilogue_registers;
    return sum_bytes_of_a_warp(p, c) + epilogue_bytes > WARPGROUP_SUM_BYTES ? "its sums do not fit in registers" : NULL;
}

/* For a kernel that was never measured. Its warps read their operands from shared memory at every step. */
static wave_traits likely_traits(const product *p, const tg_matmul_config *c)
{
    const double operand_bytes = (1.0 / c->warp.m + 1.0 / c->warp.n) * p->precision.input_bytes;
    const double shared_load = operand_bytes * p->multiply_adds / (SHARED_BYTES_A_CYCLE * p->hardware->clock);
    const double issue_load = 1 + (c->instruction.m == 1 ? 5 : 2) * (1.0 / c->warp.m + 1.0 / c->warp.n);
    /* Hopper's older instructions reach two thirds of its peak. */
    const bool is_older = p->hardware->major >= 9 && p->hardware->major < 12 && p->precision.unit >= UNIT_TF32;
    const double reach = is_scalar(c->instruction) ? 0.97 * scalar_share(p) : is_older ? 0.66 : 0.97;
    const double epilogue = c->block.m * c->block.n * p->precision.sum_bytes / EPILOGUE_BYTES_A_MICROSECOND;
    return (wave_traits){.efficiency = (float)(1 / tight_overlap(issue_load / reach, shared_load)),
                         .saturation = 4.4F / (float)warps_of(c),
                         .latency = 0.8F + 0.1F * (float)c->stages,
                         .write_time = (float)(epilogue * c->block.k / c->warp.k),
                         .add_time = (float)epilogue,
                         .bunching = 0.2F};
}

static const char *describe_warps(const product *p, kernel *k)
{
    const tg_matmul_config *c = &k->config;
    const double registers =
        sum_bytes_of_a_warp(p, c) / (4 * WARP) + REGISTERS_BESIDE_SUMS + p->backend->epilogue_registers;
    const int warps = warps_of(c);
    if (!has_warp_instruction(p, c->instruction))
        return "the card has no such instruction for this precision";
    if (warps > MOST_WARPS)
        return "its block has more than 32 warps";
    k->resident = (int)smaller(MOST_RESIDENT, smaller(REGISTERS / registers, MOST_THREADS) / (WARP * warps));
    k->traits = likely_traits(p, c);
    return registers > REGISTERS_OF_A_THREAD || k->resident == 0 ? "its sums do not fit in registers" : NULL;
}

/* A core packs a block's operands, and passes over the result once for each step. */
static void describe_core(kernel *k)
{
    const tg_extents block = k->config.block, registers = k->config.warp;
    const double overhead = 10.0 / block.m + 10.0 / block.n + 12.0 / block.k + 0.5 / registers.m + 0.5 / registers.n;
    k->resident = 1;
    k->traits = (wave_traits){.efficiency = (float)(0.97 / (1 + overhead)), .latency = 1};
}

static const char *fit_shared_memory(const product *p, kernel *k)
{
    const tg_backend *b = p->backend;
    const tg_matmul_config *c = &k->config;
    k->shared_memory = b->shared_memory
                           ? b->shared_memory(p->asked, c, b->arg)
                           : c->stages * stage_bytes(p, c->block) + bytes_beside_stages(p, c->block, k->pipeline);
    const double fitting = (double)p->hardware->shared_memory / (larger(0, (double)k->shared_memory) + RESERVED_SHARED);
    if (fitting < 1)
        return "its stages do not fit in shared memory";
    k->resident = b->concurrent_blocks ? b->concurrent_blocks(p->asked, c, b->arg) : (int)smaller(k->resident, fitting);
    return k->resident < 1 ? "the backend runs none of its blocks" : NULL;
}

const char *describe_kernel(const product *p, const tg_matmul_config *config, kernel *described)
{
    *described = (kernel){.config = *config, .pipeline = IN_WAVES};
    const char *fault = tile_fault(p, config);
    if (fault)
        return fault;
    if (p->hardware->is_cpu)
        describe_core(described);
    else if (config->instruction.m >= WARPGROUP_SIDE || config->instruction.n >= WARPGROUP_SIDE)
        fault = describe_warpgroups(p, described);
    else if (!config->variant)
        fault = describe_warps(p, described);
    if (!fault && config->variant)
        fault = describe_vendor_kernel(p, described);
    return fault ? fault : fit_shared_memory(p, described);
}

double workspace_bytes(const product *p, const kernel *k)
{
    const tg_matmul_config *c = &k->config;
    if (c->split_kind == TG_SPLIT_NONE)
        return 0;
    const cover t = cover_of(p, k);
    const double tile_bytes = c->block.m * c->block.n * p->precision.sum_bytes;
    switch (c->split_kind) {
    case TG_SPLIT_IN_PLACE:
        return t.tiles * (k->sums_by_tiles ? tile_bytes : (double)sizeof(int32_t));
    case TG_SPLIT_OUT_OF_PLACE:
        if (k->sums_by_tiles)
            return (c->split_k - vendor_sums_in_last_block(c->variant)) * t.tiles * tile_bytes;
        return c->split_k * p->m * p->n * p->batch * p->precision.sum_bytes;
    default:
        return t.slots * tile_bytes;
    }
}

static const char *split_fault(const product *p, const kernel *k)
{
    const tg_matmul_config *c = &k->config;
    if ((unsigned)c->split_kind > TG_SPLIT_SEGMENT_K ||
        (c->split_kind != TG_SPLIT_NONE && !(p->backend->split_kinds >> c->split_kind & 1)))
        return "the backend does not have its split_kind";
    if (c->split_k < 1 || (c->split_k == 1) != (c->split_kind == TG_SPLIT_NONE || c->split_kind == TG_SPLIT_STREAM_K))
        return "its split_k must be 1 with TG_SPLIT_NONE and TG_SPLIT_STREAM_K, and more with the other kinds";
    if ((double)(c->split_k - 1) * c->block.k >= p->k)
        return "it splits k into more parts than k has steps";
    if (c->split_kind == TG_SPLIT_IN_PLACE && p->precision.d_bytes < p->precision.sum_bytes)
        return "partial sums in place would be rounded to the type of D";
    return workspace_bytes(p, k) > (double)p->backend->workspace ? "it needs more workspace than the backend has"
                                                                 : NULL;
}

const char *cluster_fault(const product *p, const kernel *k)
{
    const int m = k->config.cluster_m, n = k->config.cluster_n;
    if (m == 1 && n == 1)
        return NULL;
    if (m < 1 || n < 1 || (double)m * n > smaller(LARGEST_CLUSTER, p->multiprocessors / 2))
        return "its cluster must have from 1 to 16 blocks, on at most half of the multiprocessors";
    if (k->pipeline == IN_WAVES || !p->backend->has_clusters)
        return "only warpgroup kernels of a backend with clusters have them";
    return n > 1 && n % 2 && !p->backend->has_odd_cluster_n ? "the backend has no odd cluster_n" : NULL;
}

static bool has_swizzling(const tg_backend *b, int swizzle, tg_block_order order)
{
    for (int i = 0; i < b->swizzling_count; i++)
        if (b->swizzlings[i].swizzle == swizzle && b->swizzlings[i].order == order)
            return true;
    return b->swizzling_count == 0 && swizzle >= 1 && swizzle <= b->largest_swizzle &&
           (order == TG_DOWN_COLUMNS || (order == TG_ALONG_ROWS && b->has_both_orders));
}

const char *launch_fault(const product *p, const kernel *k)
{
    const tg_backend *b = p->backend;
    const char *fault = cluster_fault(p, k);
    if (!fault)
        fault = split_fault(p, k);
    if (!fault && !has_swizzling(b, k->config.swizzle, k->config.order))
        fault = "the backend does not have its swizzle and order";
    if (!fault && k->config.variant)
        fault = vendor_launch_fault(p, k);
    return !fault && b->is_valid && !b->is_valid(p->asked, &k->config, b->arg) ? "the backend's is_valid refuses it"
                                                                               : fault;
}
