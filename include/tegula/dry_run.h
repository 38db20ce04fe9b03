/* Dry runs: calls are compiled into tasks, which are counted and never run. This is the workspace query. */
#ifndef TEGULA_DRY_RUN_H
#define TEGULA_DRY_RUN_H

#include <tegula/heuristics.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* A machine that need not be this one. */
typedef struct {
    const tg_hardware *cpu;   /* the cores of each rank; NULL for this machine's */
    const tg_hardware *gpu;   /* NULL for none */
    int gpus;                 /* of each rank; 0 stands for 1 */
    int grid_rows, grid_cols; /* 0 stands for 1 */
    int64_t reserved[8];
} tg_machine;

/* What the calls of a dry run would take. Workspace is in bytes. */
typedef struct {
    int64_t calls, tasks; /* the tasks of all ranks */
    int64_t tile;         /* the size that the last call got */
    double flops;
    int64_t bytes_sent;                    /* between ranks, by all of them */
    int64_t host_workspace, gpu_workspace; /* at most, beside the matrices, on the fullest rank and GPU */
    double seconds;                        /* predicted, for one call after another */
    int64_t reserved[8];
} tg_plan;

/* Until tg_dry_run_end, routines on ctx check their arguments and are counted, but change no matrix and send nothing.
 * Matrices that ctx creates meanwhile are hollow: they take no memory, lie on the machine's grid, and serve for dry
 * runs alone. machine is copied. NULL stands for this one, with the grid that ctx carries. */
tg_status tg_dry_run_begin(tg_context *ctx, const tg_machine *machine);
/* What the calls since then would take, but for those that were refused. */
tg_status tg_dry_run_end(tg_context *ctx, tg_plan *plan);

/* The bytes of host memory that new matrices and workspace may take now, beside what the program, Tegula and other
 * programs hold. On a grid, this rank's share. */
int64_t tg_host_memory_left(void);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
#endif
