#include "heuristics/matmul/vendor.h"

#include "heuristics/matmul/cover.h"
#include "heuristics/matmul/vendor_table.h"

#include <string.h>

/* The custom options of nvjet are bits. */
enum { M_IN_WARPGROUPS = 1, ALONG_ROWS = 2, COOPERATES = 4 };

static const char NO_SUCH_KERNEL[] = "cuBLASLt has no such kernel for this card, precision, layout and alignment";

static int algorithm_of(int variant)
{
    return variant % VENDOR_ALGORITHMS;
}

static int option_of(int variant)
{
    return variant / VENDOR_ALGORITHMS;
}

static bool is_listed(const product *p)
{
    return p->backend->target == TG_TARGET_CUBLASLT && capability(p) == 90;
}

static tg_extents as_cublaslt_has_it(const product *p, tg_extents e)
{
    return p->is_row_major ? (tg_extents){e.n, e.m, e.k} : e;
}

static int layout_of(const product *p)
{
    return p->is_row_major ? 2 * p->b_runs_along_k + !p->a_runs_along_k : 2 * p->a_runs_along_k + !p->b_runs_along_k;
}

static bool can_run(const product *p, const vendor_row *row)
{
    const bool needs_alignment = row->algorithm == XMMA_DOUBLE || row->algorithm == CUTLASS_TF32;
    return row->resident[layout_of(p)] > 0 && (!needs_alignment || (input_alignment(p) >= 16 && p->alignment_c >= 16));
}

static tg_matmul_config config_of(const product *p, const vendor_row *row)
{
    const tg_extents block = row->block;
    const tg_extents warp = {block.m / row->warps.m, block.n / row->warps.n, block.k / row->warps.k};
    const tg_extents instruction = row->instruction_k == 1      ? (tg_extents){1, 1, 1}
                                   : row->instruction_k == 4    ? (tg_extents){8, 8, 4}
                                   : is_cutlass(row->algorithm) ? (tg_extents){16, 8, row->instruction_k}
                                                                : (tg_extents){8, 16, row->instruction_k};
    return (tg_matmul_config){.block = as_cublaslt_has_it(p, block),
                              .warp = as_cublaslt_has_it(p, warp),
                              .instruction = as_cublaslt_has_it(p, instruction),
                              .stages = row->stages,
                              .variant = row->algorithm};
}

static bool has_tf32_warpgroups(const product *p)
{
    return is_listed(p) && p->precision.unit == UNIT_TF32 && can_use_warpgroups(p);
}

static tg_matmul_config tf32_warpgroups(const product *p, int m, int n)
{
    const bool exists =
        is_power_of_two((int64_t)m * n) && m >= 64 && n >= 64 && m <= 256 && n <= 256 && m * n <= 256 * 128;
    tg_matmul_config c =
        exists ? warpgroup_candidate(p, m, n, p->is_row_major, m * n > 128 * 128 ? 2 : 1) : (tg_matmul_config){0};
    c.variant = XMMA_TF32;
    return c;
}

bool offer_vendor_kernels(const product *p, candidate_sink *sink)
{
    const vendor_rows all = is_listed(p) ? vendor_rows_for(p->precision) : (vendor_rows){0};
    bool has_any = false;
    for (int i = 0; i < all.count; i++) {
        const tg_matmul_config c = config_of(p, &all.rows[i]);
        if (can_run(p, &all.rows[i])) {
            sink->offer(sink, &c);
            has_any = true;
        }
    }
    for (int m = 64; m <= 256 && has_tf32_warpgroups(p); m *= 2) {
        for (int n = 64; n <= 256; n *= 2) {
            const tg_matmul_config c = tf32_warpgroups(p, m, n);
            sink->offer(sink, &c);
        }
    }
    return has_any;
}

int vendor_variant_of_warpgroups(const product *p, bool has_m_in_warpgroups, int groups)
{
    if (!is_listed(p) || p->precision.unit != UNIT_FP16 || p->precision.sum_bytes != 4)
        return 0;
    return NVJET + VENDOR_ALGORITHMS * ((has_m_in_warpgroups != p->is_row_major ? M_IN_WARPGROUPS : 0) |
                                        (groups == 2 ? COOPERATES : 0));
}

bool vendor_has_m_in_warpgroups(const product *p, int variant)
{
    return (algorithm_of(variant) == NVJET && option_of(variant) & M_IN_WARPGROUPS) != p->is_row_major;
}

bool vendor_sums_in_last_block(int variant)
{
    return option_of(variant) == XMMA_IN_LAST_BLOCK;
}

static bool goes_along_rows(const product *p, const tg_matmul_config *c)
{
    return (c->order == TG_ALONG_ROWS) != p->is_row_major;
}

static int completed_variant(const product *p, const kernel *k, bool sums_in_last_block)
{
    const tg_matmul_config *c = &k->config;
    const int algorithm = algorithm_of(c->variant);
    if (algorithm == NVJET)
        return NVJET +
               VENDOR_ALGORITHMS * ((option_of(c->variant) & ~ALONG_ROWS) | (goes_along_rows(p, c) ? ALONG_ROWS : 0));
    if (!k->sums_by_tiles || c->split_kind == TG_SPLIT_NONE)
        return algorithm;
    return algorithm + VENDOR_ALGORITHMS * (c->split_kind == TG_SPLIT_IN_PLACE ? XMMA_IN_TURNS
                                            : sums_in_last_block               ? XMMA_IN_LAST_BLOCK
                                                                               : XMMA_IN_SECOND_KERNEL);
}

void vendor_complete(const product *p, kernel *k, bool sums_in_last_block)
{
    k->config.variant = completed_variant(p, k, sums_in_last_block);
}

static bool have_one_shape(const tg_matmul_config *a, const tg_matmul_config *b)
{
    return a->stages == b->stages && memcmp(&a->block, &b->block, sizeof a->block) == 0 &&
           memcmp(&a->warp, &b->warp, sizeof a->warp) == 0 &&
           memcmp(&a->instruction, &b->instruction, sizeof a->instruction) == 0;
}

static bool is_vendor_warpgroups(const product *p, const kernel *k)
{
    const tg_matmul_config *c = &k->config;
    const int groups = k->pipeline == COOPERATIVE ? 2 : 1;
    if (algorithm_of(c->variant) == XMMA_TF32) {
        const tg_matmul_config listed = tf32_warpgroups(p, c->block.m, c->block.n);
        return has_tf32_warpgroups(p) && have_one_shape(c, &listed);
    }
    const tg_matmul_config listed = warpgroup_candidate(p, c->block.m, c->block.n, k->has_m_in_warpgroups, groups);
    return (c->variant & ~(VENDOR_ALGORITHMS * ALONG_ROWS)) ==
               vendor_variant_of_warpgroups(p, k->has_m_in_warpgroups, groups) &&
           have_one_shape(c, &listed);
}

const char *describe_vendor_kernel(const product *p, kernel *k)
{
    if (!is_listed(p))
        return "only cuBLASLt on compute capability 9.0 has variants";
    k->is_xmma = algorithm_of(k->config.variant) == XMMA_TF32;
    if (k->pipeline != IN_WAVES)
        return is_vendor_warpgroups(p, k) ? NULL : NO_SUCH_KERNEL;
    const vendor_rows all = vendor_rows_for(p->precision);
    const tg_extents block = as_cublaslt_has_it(p, k->config.block);
    for (const vendor_row *row = all.rows; row && row < all.rows + all.count; row++) {
        if (row->algorithm != algorithm_of(k->config.variant) || row->block.m != block.m || row->block.n != block.n)
            continue;
        const tg_matmul_config listed = config_of(p, row);
        if (!have_one_shape(&k->config, &listed) || !can_run(p, row))
            continue;
        k->resident = row->resident[layout_of(p)];
        k->pads_bands = is_cutlass(row->algorithm);
        k->sums_by_tiles = !k->pads_bands;
        k->traits = (wave_traits){row->efficiency[layout_of(p)],
                                  row->saturation,
                                  row->latency,
                                  row->write_time,
                                  row->add_time,
                                  row->bunching,
                                  row->sum_factor};
        return NULL;
    }
    return NO_SUCH_KERNEL;
}

const char *vendor_launch_fault(const product *p, const kernel *k)
{
    const tg_matmul_config *c = &k->config;
    const int algorithm = algorithm_of(c->variant);
    const bool has_split = c->split_kind == TG_SPLIT_NONE ||
                           (c->split_kind == TG_SPLIT_OUT_OF_PLACE && algorithm != XMMA_TF32) ||
                           (c->split_kind == TG_SPLIT_IN_PLACE && k->pipeline == IN_WAVES);
    const bool has_order = (c->swizzle == VENDOR_BAND || (c->swizzle == 1 && k->sums_by_tiles)) &&
                           (algorithm == NVJET || goes_along_rows(p, c));
    const bool has_cluster = is_power_of_two((int64_t)c->cluster_m * c->cluster_n) && c->cluster_m <= 4 &&
                             c->cluster_n <= 4 && c->cluster_m * c->cluster_n <= 8;
    const bool agrees = c->variant == completed_variant(p, k, vendor_sums_in_last_block(c->variant));
    return has_split && has_order && has_cluster && agrees
               ? NULL
               : "that kernel of cuBLASLt does not have its split, swizzle, order or cluster";
}
