/* An analytic model of how long tasks and calls take. Units are seconds, bytes and floating-point operations. */
#ifndef HEURISTICS_MODEL_H
#define HEURISTICS_MODEL_H

#include "tegula/heuristics.h"

#include <stdbool.h>
#include <stdint.h>

typedef enum { ON_CORE, ON_GPU, PROCESSOR_KINDS } processor_kind;

/* What products are computed in. The last two are ways to multiply floats. */
typedef enum { IN_DOUBLE, IN_FLOAT, IN_HALF, IN_TF32, IN_BFLOAT16_PARTS, ARITHMETICS } arithmetic;

typedef struct {
    int count;
    double rates[ARITHMETICS]; /* of a large GEMM */
    double bandwidth;
    double bus_bandwidth;  /* from pinned host memory */
    double task_latency;   /* from the moment a task is ready until its successor is, less the work */
    double factor_share;   /* of that rate, which one Cholesky task reaches */
    double half_rate_tile; /* the tile size at which a stream of GEMMs reaches half the rate */
    double column_time;    /* the least that a column of a factorization or a solve takes */
    double panel_share;    /* of the rate, which the products within a panel of LU reach */
    double pivot_time;     /* what a column of such a panel takes beside them */
    double panel_speedup;  /* of those products, when idle cores help */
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

typedef struct {
    int major, minor, multiprocessors;
    double clock, memory_bandwidth;
} gpu_facts;

/* So many GPUs of that kind, or of its cores. */
processor describe_processor(const tg_hardware *hardware, int count);
processor describe_cores(int count);
processor describe_gpus(int count, gpu_facts facts);
grid_facts describe_grid(int rows, int cols, bool has_nccl);
int grid_ranks(const machine *m);
double transfer_time(double bytes, bool pinned);
/* For each rank to copy so many bytes into other tiles. */
double redistribution_time(const machine *m, double bytes);

/* How a GPU multiplies floats. */
typedef enum { MATH_DEFAULT, MATH_TF32, MATH_EMULATED, MATH_EMULATED_EAGER } math_mode;

typedef enum { ELEMENTWISE, GEMM, HERK, TRSM, POTRF, GETRF, ROW_MOVES } work_kind;

/* A task or a whole call. The result is m x n and k is a product's inner size; TRSM's triangle is m x m. */
typedef struct {
    work_kind kind;
    arithmetic arithmetic;
    bool is_complex;
    int64_t m, n, k;
} work;

double work_flops(work w);
double work_bytes(work w);
/* On a processor that has nothing else to do. */
double task_time(const processor *p, work w);
/* The share of a busy processor that the task takes. */
double busy_time(const processor *p, work w);
/* Whether every stream can hold a task of this many bytes at once. With less room they can starve each other. */
bool fits_on_gpu(const machine *m, double task_bytes);

typedef struct {
    work work;
    bool gpu_only;        /* an operand lives on a GPU */
    bool resident;        /* all do, so tiles take no room there */
    double transfer_time; /* to bring the operands from the host */
    int64_t current_tile; /* of the largest operand, or 0 */
    double retiling_time;
    int64_t block; /* of an operand on a grid, which tiles must divide to work in place; or 0 */
    double regrouping_time;
} problem;

/* StarPU counts the elements of a tile in 32 bits. */
enum { LARGEST_TILE = 65535 };

double call_time(const machine *m, const problem *p, int64_t tile);
/* Less than twice `wanted`, and at most LARGEST_TILE. */
int64_t divisor_near(int64_t number, int64_t wanted);
int64_t best_tile(const machine *m, const problem *p);

#endif
