/* An analytic model of how long tasks and calls take. Units are seconds, bytes and floating-point operations. */
#ifndef HEURISTICS_MODEL_H
#define HEURISTICS_MODEL_H

#include "tegula/heuristics.h"

#include <stdbool.h>
#include <stdint.h>

typedef enum { ON_CORE, ON_GPU, PROCESSOR_KINDS } processor_kind;

/* What products are computed in. The last two are ways to multiply floats. */
typedef enum { IN_DOUBLE, IN_FLOAT, IN_HALF, IN_TF32, IN_BFLOAT16_PARTS } arithmetic;

typedef struct {
    int count;
    double rates[IN_TF32 + 1]; /* of a large GEMM */
    double bandwidth;
    double bus_bandwidth; /* from pinned host memory */
    int multiprocessors;  /* of a GPU */

    double task_latency; /* from the moment a task is ready until its successor is, less the work */
    double task_cost;    /* what handing out a task takes, one at a time */
    double tile_cost;    /* the same, for taking a tile in and giving it back */
    double call_cost;    /* waking one worker, and telling the caller */

    double half_rate_side;  /* of a result, at which a stream of GEMMs in double reaches half the rate */
    double half_rate_depth; /* the same for k */
    double tail_share;      /* of the idle part of a kernel's last wave, which no other task fills */
    double step_time;       /* the least that a rank update takes for each step of k */
    double factor_share;    /* of the rate, which one Cholesky task reaches */
    double column_time;     /* the least that a column of a factorization or a solve takes */
    double panel_share;     /* of the rate, which the products within a panel of LU reach */
    double pivot_time;      /* what a column of such a panel takes beside them */
    double tall_panel;      /* the rows at which that time has doubled */
    double crowding;        /* what it takes more beside an update, for each column of a tile */
    double panel_speedup;   /* of those products, when idle cores help */
    double reflector_time;  /* what a column of a panel of QR takes beside its products */
    double cached_moves;    /* the share of the lines that a move of rows finds in the cache */
    double waiting_share;   /* how far a factorization lies from its lower bound towards a greedy schedule's worst */
    double lu_waiting_share;
} processor;

typedef struct {
    int rows, cols;
    double bandwidth, latency; /* between two ranks */
} grid_facts;

typedef struct {
    processor processors[PROCESSOR_KINDS]; /* of one rank */
    int streams;                           /* on each GPU */
    int64_t gpu_memory;                    /* what each GPU offers for tiles that do not live there */
    grid_facts grid;
} machine;

/* At least one. */
static inline int64_t pieces_in(int64_t size, int64_t piece)
{
    return size > piece ? (size + piece - 1) / piece : 1;
}

/* So many GPUs of that kind, or of its cores. */
processor describe_processor(const tg_hardware *hardware, int count);
grid_facts describe_grid(int rows, int cols, bool has_nccl);
int grid_ranks(const machine *m);
int longer_side_of_grid(const machine *m);
/* From pinned memory, whatever a profile says. */
double transfer_time(double bytes);
double bus_time(const machine *m, double bytes, bool pinned);
/* For each rank to copy so many bytes into other tiles. */
double redistribution_time(const machine *m, double bytes);

/* How a GPU multiplies floats. */
typedef enum { MATH_DEFAULT, MATH_TF32, MATH_EMULATED, MATH_EMULATED_EAGER } math_mode;

typedef enum { ELEMENTWISE, GEMM, HERK, TRSM, POTRF, GETRF, GEQRF, ORMQR, ROW_MOVES, SPARSE_PRODUCT } work_kind;

/* A task or a whole call. The result is m x n and k is a product's inner size; TRSM's triangle is m x m, and
 * ORMQR has k reflectors. A sparse product has m entries and n dense columns. */
typedef struct {
    work_kind kind;
    arithmetic arithmetic;
    bool is_complex;
    int64_t m, n, k;
} work;

static inline bool is_factorization(work w)
{
    return w.kind == POTRF || w.kind == GETRF || w.kind == GEQRF;
}

double element_bytes(work w);
double work_flops(work w);
double work_bytes(work w);
/* On a processor that has nothing else to do. */
double task_time(const processor *p, work w);
/* The share of a busy processor that the task takes. */
double busy_time(const processor *p, work w);
/* Whether every stream can hold a task of this many bytes at once. With less room they can starve each other. */
bool fits_on_gpu(const machine *m, double task_bytes);

/* How a call is cut into tasks: the size of its tiles, and the partial sums among which a product deals those of k. */
typedef struct {
    int64_t tile, split;
    bool fills_square; /* a rank update is done as a whole product, of which one triangle is kept */
} cutting;

/* StarPU counts the elements of a tile in 32 bits. Those of a thin matrix may be longer. */
enum { LARGEST_TILE = 65535 };

typedef struct {
    work work;
    int repeats;          /* how often it is done again */
    double moved_share;   /* for work by element, of the bytes that a copy moves; 0 stands for 1 */
    bool rounds_sums;     /* to a narrower type, after the last tile of k */
    cutting asked;        /* each is held, unless it is 0 */
    int64_t largest_tile; /* 0 stands for LARGEST_TILE */
    int64_t most_sums;    /* that there is room for */

    bool gpu_only;        /* an operand lives on a GPU */
    bool resident;        /* all do, so tiles take no room there */
    double transfer_time; /* to bring the operands from the host */
    int64_t current_tile; /* of the largest operand, or 0 */
    bool is_one_tile;     /* that operand */
    double retiling_time;

    int64_t block; /* of an operand on a grid, which tiles must divide to work in place; or 0 */
    double regrouping_time;
    int ranks_along_k;         /* that hold the larger factor of a product */
    bool factors_lie_together; /* so that a small product sends only its sums */
} problem;

static inline int64_t longest_side(work w)
{
    const int64_t of_result = w.m > w.n ? w.m : w.n, longest = of_result > w.k ? of_result : w.k;
    return longest > 1 ? longest : 1;
}

/* With what it takes to bring the operands into those tiles. */
double call_time(const machine *m, const problem *p, cutting cut);
/* Quick, and no more than call_time. It grows as the tile size falls. */
double least_call_time(const machine *m, const problem *p, int64_t tile);
bool needs_retiling(const problem *p, int64_t tile);
/* Less than twice `wanted`, and at most LARGEST_TILE. */
int64_t divisor_near(int64_t number, int64_t wanted);
cutting best_cutting(const machine *m, const problem *p);

#endif
