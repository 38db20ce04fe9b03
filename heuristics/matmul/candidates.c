#include "heuristics/matmul/candidates.h"

#include "heuristics/matmul/backends.h"
#include "heuristics/matmul/cover.h"
#include "heuristics/matmul/vendor.h"

enum { DEEP_PIPELINE = 8, MOST_WARPS_ALONG = 8, MOST_CHOICES = 96 };

typedef struct {
    int count, values[MOST_CHOICES];
} choices;

#define CHOICES(...) ((choices){LENGTH(((int[]){__VA_ARGS__})), {__VA_ARGS__}})

static choices multiples_of(int step, int most)
{
    choices all = {0};
    for (int value = step; value <= most; value += step)
        all.values[all.count++] = value;
    return all;
}

static bool is_thorough(const candidate_sink *sink)
{
    return sink->flags & TG_SEARCH_THOROUGH;
}

static choices unless_fixed(const candidate_sink *sink, unsigned field, int given, choices otherwise)
{
    return sink->fixed & field ? CHOICES(given) : otherwise;
}

/* The sides, in rising order, that are worth trying for a problem of this extent. */
static choices sides_for(const candidate_sink *sink, double extent, int given, int multiple, choices all)
{
    choices useful = {0};
    for (int i = 0; i < all.count; i++) {
        const int side = all.values[i];
        const bool is_spare = !is_thorough(sink) && useful.count >= 2 && useful.values[useful.count - 2] >= extent;
        const bool is_odd = sink->flags & (TG_SEARCH_QUICK | TG_SEARCH_FEW_KERNELS) && !is_power_of_two(side);
        if (!is_spare && !is_odd && side % multiple == 0)
            useful.values[useful.count++] = side;
    }
    return unless_fixed(sink, TG_FIX_BLOCK, given, useful.count > 0 ? useful : CHOICES(multiple));
}

static choices sides_of_m(const product *p, const candidate_sink *sink, choices all)
{
    return sides_for(sink, p->m, sink->given.block.m, p->backend->block_m_multiple, all);
}

static choices sides_of_n(const product *p, const candidate_sink *sink, choices all)
{
    return sides_for(sink, p->n, sink->given.block.n, p->backend->block_n_multiple, all);
}

/* ---- Warps ---- */

static void offer_stages(const product *p, candidate_sink *sink, tg_matmul_config *c)
{
    /* Loads that bypass the registers come with compute capability 8.0, and need aligned words. */
    const bool has_pipeline = p->hardware->major >= 8 && input_alignment(p) >= 4;
    const int first = sink->fixed & TG_FIX_STAGES ? sink->given.stages : has_pipeline && !is_thorough(sink) ? 3 : 2;
    const int further = sink->fixed & TG_FIX_STAGES || !has_pipeline ? 0 : is_thorough(sink) ? DEEP_PIPELINE - 2 : 1;
    for (int more = 0; more <= further; more++) {
        c->stages = first + more;
        sink->offer(sink, c);
    }
    /* A small block that is alone on its multiprocessor has nothing else to hide its loads behind. */
    const double area = c->block.m * c->block.n;
    c->stages = (int)smaller(DEEP_PIPELINE, row_of_target(p->backend->target)->most_stages);
    if (further == 1 && area <= 64 * 64 && p->m * p->n * p->batch <= area * p->multiprocessors)
        sink->offer(sink, c);
}

static void offer_warp_layouts(const product *p, candidate_sink *sink, tg_matmul_config *c)
{
    const tg_extents block = c->block;
    const bool tries_all = is_thorough(sink) && p->backend->takes_warp_tile;
    const int area = block.m * block.n, most = area >= 128 * 64 || is_thorough(sink) ? 8 : area >= 32 * 32 ? 4 : 2;
    for (int warps = is_thorough(sink) ? 1 : most / 2; warps <= most; warps *= 2) {
        int squarest = 1;
        while (squarest < warps && block.m * (warps / squarest) > 2 * block.n * squarest)
            squarest *= 2;
        for (int down = tries_all ? 1 : squarest; down <= (tries_all ? warps : squarest); down *= 2) {
            c->warp = (tg_extents){block.m / down, block.n / (warps / down), block.k};
            offer_stages(p, sink, c);
            c->warp.k /= 2;
            if (p->backend->has_slice_k && warps <= 2 && c->warp.k >= c->instruction.k)
                offer_stages(p, sink, c);
        }
    }
}

static void offer_blocks_of_fixed_warps(const product *p, candidate_sink *sink, tg_matmul_config *c)
{
    c->warp = sink->given.warp;
    for (int down = 1; down <= MOST_WARPS_ALONG; down++) {
        for (int across = 1; across <= MOST_WARPS_ALONG; across++) {
            for (int slices = 1; slices <= 2; slices++) {
                const tg_extents block = {down * c->warp.m, across * c->warp.n, slices * c->warp.k};
                c->block = sink->fixed & TG_FIX_BLOCK ? sink->given.block : block;
                offer_stages(p, sink, c);
                if (sink->fixed & TG_FIX_BLOCK)
                    return;
            }
        }
    }
}

static void offer_warps(const product *p, candidate_sink *sink)
{
    tg_matmul_config c = {.instruction =
                              sink->fixed & TG_FIX_INSTRUCTION ? sink->given.instruction : warp_instruction(p)};
    if (sink->fixed & TG_FIX_WARP) {
        offer_blocks_of_fixed_warps(p, sink, &c);
        return;
    }
    const choices sides = p->backend->target == TG_TARGET_CUBLASLT ? CHOICES(16, 32, 64, 128, 256)
                          : is_thorough(sink)                      ? multiples_of(16, 256)
                                                                   : CHOICES(16, 32, 64, 96, 128, 192, 256);
    const choices down = sides_of_m(p, sink, sides), across = sides_of_n(p, sink, sides);
    const int least = c.instruction.k == 1 ? 8 : 2 * c.instruction.k;
    const choices depths = unless_fixed(sink, TG_FIX_BLOCK, sink->given.block.k, CHOICES(least, 2 * least));
    for (int i = 0; i < down.count; i++) {
        for (int j = 0; j < across.count; j++) {
            for (int d = 0; d < depths.count; d++) {
                c.block = (tg_extents){down.values[i], across.values[j], depths.values[d]};
                offer_warp_layouts(p, sink, &c);
            }
        }
    }
}

/* ---- Warpgroups ---- */

tg_matmul_config warpgroup_candidate(const product *p, int m, int n, bool has_m_in_warpgroups, int groups)
{
    int fixed_side = has_m_in_warpgroups ? m : n, free_side = has_m_in_warpgroups ? n : m;
    if (groups == 2 && fixed_side % (2 * WARPGROUP_SIDE) == 0)
        fixed_side /= 2;
    else if (groups == 2)
        free_side /= 2;
    if (fixed_side % WARPGROUP_SIDE || free_side % 8 || free_side < 8 ||
        fixed_side * free_side * p->precision.sum_bytes > WARPGROUP_SUM_BYTES)
        return (tg_matmul_config){0};
    int width = free_side < WIDEST_INSTRUCTION ? free_side : WIDEST_INSTRUCTION;
    while (width < free_side && free_side % width)
        width -= 8;
    const int depth = elements_in(p, CACHE_LINE), step = elements_in(p, INSTRUCTION_BYTES);
    const tg_extents block = {m, n, depth};
    return (tg_matmul_config){.block = block,
                              .warp = has_m_in_warpgroups ? (tg_extents){fixed_side, free_side, depth}
                                                          : (tg_extents){free_side, fixed_side, depth},
                              .instruction = has_m_in_warpgroups ? (tg_extents){WARPGROUP_SIDE, width, step}
                                                                 : (tg_extents){width, WARPGROUP_SIDE, step},
                              .stages = most_warpgroup_stages(p, block)};
}

static void offer_warpgroups_on(const product *p, candidate_sink *sink, int m, int n, bool has_m_in_warpgroups)
{
    /* Two warpgroups hide no epilogue, and a tile that one can hold gains little from them. */
    const bool tries_both = is_thorough(sink) || m * n >= 128 * 128;
    for (int groups = 1; groups <= 1 + tries_both; groups++) {
        tg_matmul_config c = warpgroup_candidate(p, m, n, has_m_in_warpgroups, groups);
        c.variant = vendor_variant_of_warpgroups(p, has_m_in_warpgroups, groups);
        if (c.block.k > 0 && sink->fixed & (TG_FIX_BLOCK | TG_FIX_WARP)) {
            c.block.k = c.warp.k = sink->fixed & TG_FIX_BLOCK ? sink->given.block.k : sink->given.warp.k;
            c.stages = most_warpgroup_stages(p, c.block);
        }
        const bool may_want_fewer = p->backend->shared_memory || p->backend->is_valid || p->backend->seconds;
        const int most = c.stages, least = may_want_fewer && !c.variant ? 2 : most;
        for (c.stages = most; c.stages >= least && c.stages >= 2 && !(sink->fixed & TG_FIX_STAGES); c.stages--)
            sink->offer(sink, &c);
        c.stages = sink->given.stages;
        if (most > 0 && sink->fixed & TG_FIX_STAGES)
            sink->offer(sink, &c);
    }
}

static void offer_warpgroups(const product *p, candidate_sink *sink, bool has_m_in_warpgroups)
{
    const bool runs_along_k = has_m_in_warpgroups ? p->b_runs_along_k : p->a_runs_along_k;
    const double free_extent = has_m_in_warpgroups ? p->n : p->m;
    const choices fixed_sides = multiples_of(WARPGROUP_SIDE, is_thorough(sink) ? 768 : 320);
    const choices free_sides =
        is_thorough(sink) ? multiples_of(8, 704) : multiples_of(runs_along_k || free_extent < 64 ? 8 : 16, 256);
    const choices down = sides_of_m(p, sink, has_m_in_warpgroups ? fixed_sides : free_sides);
    const choices across = sides_of_n(p, sink, has_m_in_warpgroups ? free_sides : fixed_sides);
    for (int i = 0; i < down.count; i++)
        for (int j = 0; j < across.count; j++)
            offer_warpgroups_on(p, sink, down.values[i], across.values[j], has_m_in_warpgroups);
}

/* ---- Cores ---- */

/* The block is what stays in a core's cache, the warp tile its registers, and the instruction a vector. */
static void offer_cores(const product *p, candidate_sink *sink)
{
    int lanes = 1;
    while (lanes < 16 && 2 * lanes * 1.5 < p->multiply_adds / p->hardware->clock)
        lanes *= 2;
    const choices sides = CHOICES(32, 64, 96, 128, 192, 256, 384, 512);
    const choices down = sides_of_m(p, sink, sides), across = sides_of_n(p, sink, sides);
    const choices depths = unless_fixed(sink, TG_FIX_BLOCK, sink->given.block.k, CHOICES(16, 64, 128, 256, 384));
    for (int i = 0; i < down.count; i++)
        for (int j = 0; j < across.count; j++)
            for (int d = 0; d < depths.count; d++)
                sink->offer(sink, &(tg_matmul_config){.block = {down.values[i], across.values[j], depths.values[d]},
                                                      .warp = {2 * lanes, lanes >= 8 ? 8 : 4, depths.values[d]},
                                                      .instruction = {lanes, 1, 1},
                                                      .stages = 1});
}

void offer_candidates(const product *p, candidate_sink *sink)
{
    if (p->hardware->is_cpu) {
        offer_cores(p, sink);
        return;
    }
    if (offer_vendor_kernels(p, sink))
        return;
    const bool has_warpgroups = row_of_target(p->backend->target)->has_warpgroups && can_use_warpgroups(p);
    if (has_warpgroups)
        offer_warpgroups(p, sink, true);
    if (has_warpgroups && vendor_variant_of_warpgroups(p, false, 1))
        offer_warpgroups(p, sink, false);
    if (!has_warpgroups || (is_thorough(sink) && !vendor_variant_of_warpgroups(p, true, 1)))
        offer_warps(p, sink);
}
