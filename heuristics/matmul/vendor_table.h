/* cuBLASLt's kernels that run in waves, as measured. */
#ifndef HEURISTICS_MATMUL_VENDOR_TABLE_H
#define HEURISTICS_MATMUL_VENDOR_TABLE_H

#include "heuristics/matmul/kernel.h"

/* cuBLASLt's numbers for its algorithms. */
enum {
    FEW_COLUMNS = 11,
    CUTLASS_FLOAT = 20,
    CUTLASS_TF32 = 21,
    CUTLASS_DOUBLE = 22,
    XMMA_DOUBLE = 35,
    XMMA_UNALIGNED = 36,
    XMMA_TF32 = 43,
    XMMA_COMPLEX_FLOAT = 54,
    XMMA_FLOAT = 55,
    NVJET = 66
};

/* The custom options of xmma say where the parts of k are added up. */
enum { XMMA_IN_SECOND_KERNEL, XMMA_IN_LAST_BLOCK, XMMA_IN_TURNS };

/* A variant counts its custom option in the first, and the second is the width of a swizzle. */
enum { VENDOR_ALGORITHMS = 256, VENDOR_BAND = 8 };

static inline bool is_cutlass(int algorithm)
{
    return algorithm == CUTLASS_FLOAT || algorithm == CUTLASS_TF32 || algorithm == CUTLASS_DOUBLE;
}

enum { LAYOUTS = 4 };

typedef struct {
    int algorithm;
    tg_extents block, warps; /* how many warps lie along each side */
    int instruction_k, stages;
    /* For NN, NT, TN and TT. A layout that the kernel lacks has no blocks. */
    int resident[LAYOUTS];
    float efficiency[LAYOUTS];
    float saturation, latency, write_time, add_time, bunching, sum_factor; /* as in wave_traits */
} vendor_row;

typedef struct {
    const vendor_row *rows;
    int count;
} vendor_rows;

vendor_rows vendor_rows_for(precision p);

#endif
