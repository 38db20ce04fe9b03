#include "heuristics/matmul/backends.h"

#include "heuristics/matmul/arithmetic.h"
#include "heuristics/reserved.h"

enum {
    IN_PLACE = 1 << TG_SPLIT_IN_PLACE,
    OUT_OF_PLACE = 1 << TG_SPLIT_OUT_OF_PLACE,
    STREAM_K = 1 << TG_SPLIT_STREAM_K,
    SEGMENT_K = 1 << TG_SPLIT_SEGMENT_K,
    ALL_KINDS = 1 << TG_SPLIT_NONE | IN_PLACE | OUT_OF_PLACE | STREAM_K | SEGMENT_K,
};

enum { WIDEST_SWIZZLE = 1024 };

#define BACKEND(which, kinds, swizzle, ...)                                                           \
    {                                                                                                 \
        .target = (which), .split_kinds = 1 << TG_SPLIT_NONE | (kinds), .workspace = SPLIT_WORKSPACE, \
        .block_m_multiple = 1, .block_n_multiple = 1, .largest_swizzle = (swizzle), __VA_ARGS__       \
    }

static const target_row rows[TARGETS] = {
    {"generic", true, false, false, 16,
     BACKEND(TG_TARGET_GENERIC, ALL_KINDS, 16, .shared_alignment = 128, .has_slice_k = true, .has_both_orders = true,
             .takes_warp_tile = true, .has_clusters = true, .has_odd_cluster_n = true)},
    {"cublaslt", true, false, false, 16,
     BACKEND(TG_TARGET_CUBLASLT, IN_PLACE | OUT_OF_PLACE, 8, .shared_alignment = 128, .has_slice_k = true,
             .has_both_orders = true, .takes_warp_tile = true, .has_clusters = true)},
    {"cutlass2", false, false, false, 10,
     BACKEND(TG_TARGET_CUTLASS2, IN_PLACE | OUT_OF_PLACE | STREAM_K, 8, .shared_alignment = 16, .has_slice_k = true,
             .takes_warp_tile = true)},
    {"cutlass3", true, false, false, 16,
     BACKEND(TG_TARGET_CUTLASS3, OUT_OF_PLACE | STREAM_K | SEGMENT_K, 8, .shared_alignment = 1024,
             .has_both_orders = true, .takes_warp_tile = true, .has_clusters = true)},
    {"triton", true, true, true, 6, BACKEND(TG_TARGET_TRITON, IN_PLACE, 16, .shared_alignment = 1024)},
    {"nvfuser", true, false, false, 8,
     BACKEND(TG_TARGET_NVFUSER, IN_PLACE, 16, .shared_alignment = 1024, .has_both_orders = true,
             .takes_warp_tile = true, .has_clusters = true, .has_shared_epilogue = true)},
};

const target_row *row_of_target(tg_target target)
{
    return &rows[target];
}

static bool are_swizzlings(const tg_swizzling *swizzlings, int count)
{
    if (count < 0 || count > MOST_SWIZZLINGS || (count > 0 && !swizzlings))
        return false;
    for (int i = 0; i < count; i++)
        if (swizzlings[i].swizzle < 1 || swizzlings[i].swizzle > WIDEST_SWIZZLE ||
            (unsigned)swizzlings[i].order > TG_ALONG_ROWS)
            return false;
    return true;
}

const char *backend_fault(const tg_backend *backend)
{
    const tg_backend *b = backend;
    if ((unsigned)b->target >= TARGETS)
        return "its target must be a tg_target";
    if (b->split_kinds & ~(unsigned)ALL_KINDS)
        return "its split_kinds must be bits 1 << tg_split_kind";
    if (b->workspace < 0 || b->shared_carveout < 0 || b->epilogue_registers < 0 || b->epilogue_registers > 255)
        return "its workspace and shared_carveout must be from 0, and its epilogue_registers from 0 to 255";
    if (!is_power_of_two(b->shared_alignment))
        return "its shared_alignment must be a power of two; tg_backend_of gives a backend to start from";
    if (b->block_m_multiple < 1 || b->block_n_multiple < 1)
        return "its block_m_multiple and block_n_multiple must be from 1";
    if (b->largest_swizzle < 1 || b->largest_swizzle > WIDEST_SWIZZLE)
        return "its largest_swizzle must be from 1 to 1024";
    if (!are_swizzlings(b->swizzlings, b->swizzling_count))
        return "it may have up to 64 swizzlings, each with a swizzle from 1 to 1024 and a tg_block_order";
    return IS_UNUSED(b->reserved) ? NULL : "its reserved members must be 0";
}
