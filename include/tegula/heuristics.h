/* An analytic model of matrix products, which ranks kernel configurations and estimates what they take. It needs no
 * GPU, starts no workers, and may be called from many threads. Units are seconds, bytes, hertz, watts and joules. */
#ifndef TEGULA_HEURISTICS_H
#define TEGULA_HEURISTICS_H

#include <tegula.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* ---- Hardware: a GPU, or CPU cores. Fill one with these functions, by hand, or both. ---- */

/* Operations a second on dense matrices, of which a multiply-add is two, or 0 where the hardware has no unit. */
typedef struct {
    double fp64; /* on the matrix units, where they are faster */
    double fp32; /* without them */
    double tf32;
    double fp16; /* and bfloat16, summed in float */
    double fp8, fp4, int8;
    double reserved[5];
} tg_rates;

/* One GPU, or some cores together. A profile finds it by its name. */
typedef struct {
    char name[64];
    bool is_cpu;
    bool is_checked;     /* the model has been compared with measurements on this kind of card */
    int major, minor;    /* the compute capability */
    int multiprocessors; /* or cores */
    double clock;        /* at which the peak rates hold */
    tg_rates peak;       /* of all multiprocessors together */
    double memory_bandwidth;
    int64_t memory;
    int64_t l2_cache;      /* for cores, the cache that they share */
    int64_t shared_memory; /* of a multiprocessor; for a core, its own largest cache */
    double power;
    /* From a profile. Each corrects the model, unless it is 0. */
    struct {
        tg_rates rates;          /* of large products */
        double memory_bandwidth; /* read and written */
        double bus_bandwidth;    /* from pinned host memory */
        double task_seconds;     /* from the start of a tiny task to that of its successor */
        double reserved[5];
    } measured;
    int64_t reserved[8];
} tg_hardware;

/* In place of a device, the calling thread's current one; and of a number of cores, those of the CPU mask. */
enum { TG_CURRENT_GPU = -1, TG_ALL_CORES = 0 };

/* Detects a GPU by CUDA's number, and applies this machine's profile, if it has a sound one. Without a GPU that is
 * TG_UNSUPPORTED. */
tg_status tg_hardware_of_gpu(int device, tg_hardware *hardware);
/* The same for so many cores like this machine's, which need not all be here. */
tg_status tg_hardware_of_cores(int cores, tg_hardware *hardware);
/* From its data sheet, by a name such as "H100_SXM", in any letter case. */
tg_status tg_hardware_named(const char *name, tg_hardware *hardware);
/* The cards that have a name. NULL past the last. */
const tg_hardware *tg_known_gpu(int index);

/* A profile is a file of measured figures by the name of their hardware, which `tegula tune` writes. This is the one of
 * the option profile, whether it exists or not; NULL for none. It lasts until this thread asks again. */
const char *tg_profile_path(void);
/* Sets `measured` in each of the hardware that the profile has. A NULL path stands for the option's, where none is no
 * error. One that is damaged is TG_FILE_ERROR, and changes nothing. */
tg_status tg_profile_apply(const char *path, tg_hardware *hardware, int count);
/* Stores `measured` of each, and keeps what the profile has of other hardware. The file changes whole or not at all. */
tg_status tg_profile_write(const char *path, const tg_hardware *hardware, int count);

/* ---- Problems and configurations ---- */

/* Whether A and B are transposed, and the order of all the arrays. */
typedef enum {
    TG_NN_COL_MAJOR,
    TG_NT_COL_MAJOR,
    TG_TN_COL_MAJOR,
    TG_TT_COL_MAJOR,
    TG_NN_ROW_MAJOR,
    TG_NT_ROW_MAJOR,
    TG_TN_ROW_MAJOR,
    TG_TT_ROW_MAJOR
} tg_matmul_layout;

/* Whether C is not read, is added as it is, or is scaled first. */
typedef enum { TG_BETA_ZERO, TG_BETA_ONE, TG_BETA_ANY } tg_beta_kind;

/* D = alpha A B + beta C, where D is m x n. */
typedef struct {
    int64_t m, n, k;
    /* A letter for each of A and B together, the sums, and C and D together, such as "DDD" or "TSS"; or for each of A,
     * B, C, the sums and D, such as "QQTST". D double, S float, Z and C complex, H half, T bfloat16, Q and R FP8 (E4M3
     * and E5M2), O FP4, B int8, I int32; and for the sums, F float from products in TF32. */
    const char *precision;
    tg_matmul_layout layout;
    tg_beta_kind beta;
    int64_t batch; /* 0 stands for 1 */
    /* The largest power of two of bytes that divides an array's address and leading dimension. 0 takes the array as
     * packed. C and D share the third. */
    int alignment_a, alignment_b, alignment_c;
    int64_t reserved[4];
} tg_matmul_problem;

/* Sizes or places along the three dimensions of a product. It gets no more members. */
typedef struct {
    int m, n, k;
} tg_extents;

/* How blocks share the sum over k. */
typedef enum {
    TG_SPLIT_NONE,
    TG_SPLIT_IN_PLACE,     /* the parts of k take turns at adding to D */
    TG_SPLIT_OUT_OF_PLACE, /* each has its own result in a workspace, and a second kernel adds them up */
    TG_SPLIT_STREAM_K,     /* the steps of all tiles are shared out evenly over one wave of blocks */
    TG_SPLIT_SEGMENT_K     /* the same for the last, partial wave alone */
} tg_split_kind;

/* The order in which blocks go through the tiles of D. */
typedef enum { TG_DOWN_COLUMNS, TG_ALONG_ROWS } tg_block_order;

/* A kernel, and how it is launched. */
typedef struct {
    tg_extents block, warp, instruction; /* tiles */
    int stages;                          /* of loads in flight */
    int split_k;                         /* the parts of k, from 1 */
    tg_split_kind split_kind;
    int swizzle; /* the width of the bands of tiles that the blocks go through, from 1 */
    tg_block_order order;
    int cluster_m, cluster_n; /* blocks, from 1 */
    int variant;              /* tells the target's own kernels apart, in a way that may change; else 0 */
    int reserved[7];
} tg_matmul_config;

/* ---- Backends: what the code that runs a configuration can do. Start from a target's row, and change any. ---- */

/* The libraries and compilers that have a row. The generic one has every feature, and is the only one for cores. */
typedef enum {
    TG_TARGET_GENERIC,
    TG_TARGET_CUBLASLT,
    TG_TARGET_CUTLASS2,
    TG_TARGET_CUTLASS3,
    TG_TARGET_TRITON,
    TG_TARGET_NVFUSER
} tg_target;

/* Those two members of a configuration. It gets no more. */
typedef struct {
    int swizzle;
    tg_block_order order;
} tg_swizzling;

/* The limits on configurations, and functions that replace parts of the model. */
typedef struct {
    tg_target target;          /* which gives the tiles, instructions and stages to choose from */
    unsigned split_kinds;      /* a bit, 1 << tg_split_kind, for each that it has */
    int64_t workspace;         /* the most that splitting k may take */
    bool has_slice_k;          /* a block's warps can share its k; otherwise warp.k is block.k */
    bool has_both_orders;      /* otherwise only TG_DOWN_COLUMNS */
    bool takes_warp_tile;      /* otherwise only the number of warps */
    bool has_clusters;         /* from compute capability 9.0 */
    bool has_odd_cluster_n;    /* above 1 */
    bool has_fallback_cluster; /* multiprocessors that no whole cluster covers still get blocks */
    bool has_shared_epilogue;  /* the result passes through shared memory of its own */
    bool has_exact_fp8_sums;   /* no fast accumulation */
    int shared_alignment;      /* of each tile in shared memory */
    int shared_carveout;       /* shared memory that a block takes for other things */
    int epilogue_registers;    /* of each thread */
    int block_m_multiple, block_n_multiple;
    int largest_swizzle;

    /* Each may be NULL. They get `arg`, and must give the same answer to the same question, on any thread. */
    bool (*is_valid)(const tg_matmul_problem *problem, const tg_matmul_config *config, void *arg);
    int64_t (*shared_memory)(const tg_matmul_problem *problem, const tg_matmul_config *config, void *arg);
    int (*concurrent_blocks)(const tg_matmul_problem *problem, const tg_matmul_config *config, void *arg);
    /* The blocks that are launched, with m counted fastest. */
    tg_extents (*launch_grid)(const tg_matmul_problem *problem, const tg_matmul_config *config, void *arg);
    /* The tile of D that a block of that grid works on, and its part of k. A negative m leaves the block idle. */
    tg_extents (*swizzler)(const tg_matmul_problem *problem, const tg_matmul_config *config, tg_extents block,
                           void *arg);
    /* Replaces the model's time, which it is given. One that is not positive and finite rules the configuration out. */
    double (*seconds)(const tg_matmul_problem *problem, const tg_matmul_config *config, double modelled, void *arg);
    void *arg;
    /* The only ones to choose from, unless there are none. */
    const tg_swizzling *swizzlings;
    int swizzling_count;
    int64_t reserved[8];
} tg_backend;

/* Fills in the target's row. */
tg_status tg_backend_of(tg_target target, tg_backend *backend);
/* "generic", "cublaslt", "cutlass2", "cutlass3", "triton" or "nvfuser". NULL past the last. */
const char *tg_target_name(tg_target target);

/* ---- Engines: one backend on one kind of hardware, with a cache of answers. ---- */

/* Any number of threads may use an engine at once. */
typedef struct tg_heuristics tg_heuristics;

/* Copies both. NULL stands for the current GPU, and for the generic target. */
tg_status tg_heuristics_create(tg_heuristics **engine, const tg_hardware *hardware, const tg_backend *backend);
/* NULL does nothing. */
void tg_heuristics_free(tg_heuristics *engine);

/* The flags of a search. */
enum {
    TG_SEARCH_QUICK = 1,      /* fewer tiles and splits are tried */
    TG_SEARCH_THOROUGH = 2,   /* all are tried */
    TG_SEARCH_FEW_KERNELS = 4 /* only tiles whose sides are powers of two, so that many problems share a kernel */
};

/* The best configurations, the fastest first. *count comes in as the room in configs, and leaves as the number found.
 * When the hardware or the backend has none for the problem, that is TG_UNSUPPORTED. */
tg_status tg_matmul_best(tg_heuristics *engine, const tg_matmul_problem *problem, unsigned flags,
                         tg_matmul_config *configs, int *count);
/* The same from an allow-list, as indices into it. Those that cannot run the problem are left out. */
tg_status tg_matmul_choose(tg_heuristics *engine, const tg_matmul_problem *problem, const tg_matmul_config *allowed,
                           int allowed_count, int *indices, int *count);

/* The members of tg_matmul_config that tg_matmul_improve keeps. TG_FIX_CLUSTER stands for two. */
enum {
    TG_FIX_BLOCK = 1,
    TG_FIX_WARP = 2,
    TG_FIX_INSTRUCTION = 4,
    TG_FIX_STAGES = 8,
    TG_FIX_SPLIT_K = 16,
    TG_FIX_SPLIT_KIND = 32,
    TG_FIX_SWIZZLE = 64,
    TG_FIX_ORDER = 128,
    TG_FIX_CLUSTER = 256,
    TG_FIX_VARIANT = 512
};

/* Replaces *config with the best that agrees with it in the fixed fields. It never gets slower. */
tg_status tg_matmul_improve(tg_heuristics *engine, const tg_matmul_problem *problem, unsigned flags, unsigned fixed,
                            tg_matmul_config *config);

/* What one run of a configuration takes. Reads, writes, shared memory and workspace are in bytes. */
typedef struct {
    double seconds;
    /* Each as if it were alone. They overlap, so their sum is `seconds` or more. */
    double compute_seconds, load_seconds, store_seconds, launch_seconds;
    double memory_read, memory_written;
    double l2_read, l2_far_read; /* the second from the other half of a cache that has two */
    double shared_read, shared_written;
    double l2_hit_rate; /* from 0 to 1 */
    double energy, energy_delay;
    int64_t blocks, shared_memory, workspace;
    int concurrent_blocks; /* on a multiprocessor */
    int64_t reserved[8];
} tg_matmul_estimates;

/* For any configuration. One that cannot run the problem is refused, and the message says why. */
tg_status tg_matmul_estimate(tg_heuristics *engine, const tg_matmul_problem *problem, const tg_matmul_config *config,
                             tg_matmul_estimates *estimates);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
#endif
