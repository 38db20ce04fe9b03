/* Our time runs from wrapping the arrays until tg_free has handed the result back on every rank. */
#include "tools/bench/grid.h"

#include <malloc.h>
#include <math.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void Cblacs_get(int context, int what, int *value);
void Cblacs_gridinit(int *context, const char *order, int rows, int cols);
void pdpotrf_(const char *triangle, const int *n, double *A, const int *row, const int *col, const int *descriptor,
              int *info, size_t triangle_length);
void pdgemm_(const char *op_a, const char *op_b, const int *m, const int *n, const int *k, const double *alpha,
             const double *A, const int *a_row, const int *a_col, const int *a_descriptor, const double *B,
             const int *b_row, const int *b_col, const int *b_descriptor, const double *beta, double *C,
             const int *c_row, const int *c_col, const int *c_descriptor);

enum { ROUNDS = 5, PANEL_WIDTH = 512, DESCRIPTOR_LENGTH = 9 };

/* gemm adds A B to C, and potrf factors C. Each side has a C of its own, which starts as A. */
typedef struct {
    grid_contest what;
    const tg_grid_info *place;
    int descriptor[DESCRIPTOR_LENGTH];
    int64_t rows, cols; /* of this rank's arrays */
    double *A, *B, *ours, *theirs;
} arrays;

int blacs_grid_like(const tg_grid *grid)
{
    int context = 0;
    Cblacs_get(0, 0, &context);
    Cblacs_gridinit(&context, "Row", tg_grid_describe(grid)->rows, tg_grid_describe(grid)->cols);
    return context;
}

static double combined(double own, MPI_Op how)
{
    MPI_Allreduce(MPI_IN_PLACE, &own, 1, MPI_DOUBLE, how, MPI_COMM_WORLD);
    return own;
}

/* Uniform on (0, 1), with n on the diagonal, whatever the layout. */
static double *generated(const arrays *a, uint64_t seed)
{
    double *data = host_peer.allocate(a->rows * a->cols + 1);
    for (int64_t j = 0; j < a->cols; j++) {
        const int64_t col = tg_cyclic_global_index(j, a->what.block, a->place->col, 0, a->place->cols);
        for (int64_t i = 0; i < a->rows; i++) {
            const int64_t row = tg_cyclic_global_index(i, a->what.block, a->place->row, 0, a->place->rows);
            uint64_t bits = ((uint64_t)row << 32 | (uint64_t)col) * 0x9E3779B97F4A7C15 + seed;
            bits = (bits ^ bits >> 29) * 0xBF58476D1CE4E5B9;
            data[j * a->rows + i] = row == col ? a->what.n : ((double)((bits ^ bits >> 32) >> 12) + 0.5) * 0x1p-52;
        }
    }
    return data;
}

static arrays lay_out(grid_contest what)
{
    arrays a = {.what = what, .place = tg_grid_describe(what.grid)};
    a.rows = tg_cyclic_local_size(what.n, what.block, a.place->row, 0, a.place->rows);
    a.cols = tg_cyclic_local_size(what.n, what.block, a.place->col, 0, a.place->cols);
    const int descriptor[] = {1, what.blacs, what.n, what.n, what.block, what.block, 0, 0, a.rows ? (int)a.rows : 1};
    memcpy(a.descriptor, descriptor, sizeof descriptor);
    a.A = generated(&a, 1);
    a.B = what.routine == GEMM ? generated(&a, 2) : NULL;
    a.ours = host_peer.allocate(a.rows * a.cols + 1);
    a.theirs = host_peer.allocate(a.rows * a.cols + 1);
    return a;
}

static void release(const arrays *a)
{
    free(a->A);
    free(a->B);
    free(a->ours);
    free(a->theirs);
}

static void run_theirs(const arrays *a, double *C)
{
    const int *d = a->descriptor, *n = &a->what.n, first = 1;
    const double one = 1;
    int info = 0;
    if (a->what.routine == GEMM)
        pdgemm_("N", "N", n, n, n, &one, a->A, &first, &first, d, a->B, &first, &first, d, &one, C, &first, &first, d);
    else
        pdpotrf_("L", n, C, &first, &first, d, &info, 1);
    if (info)
        give_up("ScaLAPACK failed");
}

static tg_matrix wrapped(const arrays *a, double *data)
{
    tg_matrix A = {0};
    if (data)
        must(tg_wrap_scalapack(NULL, &A, a->what.grid, TG_DOUBLE, data, a->descriptor));
    return A;
}

static void run_ours(const arrays *a, double *result)
{
    tg_matrix A = wrapped(a, a->B ? a->A : NULL), B = wrapped(a, a->B), C = wrapped(a, result);
    must(a->what.routine == GEMM ? tg_gemm(NULL, 1, A, B, 1, C) : tg_potrf(NULL, tg_lower(C)));
    must(tg_free(&C));
    must(tg_free(&B));
    must(tg_free(&A));
}

static double time_run(const arrays *a, void (*run)(const arrays *a, double *C), double *C)
{
    host_peer.copy(C, a->A, a->rows * a->cols);
    let_threads_settle();
    MPI_Barrier(MPI_COMM_WORLD);
    const double start = seconds();
    run(a, C);
    return combined(seconds() - start, MPI_MAX);
}

double time_scalapack(grid_contest what)
{
    const arrays a = lay_out(what);
    const double time = time_run(&a, run_theirs, a.theirs);
    release(&a);
    return time;
}

static double resident_bytes(void)
{
    char text[64] = "", *resident = text;
    FILE *file = fopen("/proc/self/statm", "re");
    if (!file || !fgets(text, sizeof text, file))
        give_up("cannot read /proc/self/statm");
    fclose(file);
    strtod(text, &resident);
    return strtod(resident, NULL) * getpagesize();
}

typedef struct {
    atomic_bool ends;
    double peak;
} watch;

static void *watch_memory(void *arg)
{
    watch *w = arg;
    for (; !w->ends; usleep(1000))
        w->peak = fmax(w->peak, resident_bytes());
    return NULL;
}

static double counted(tg_counter first, tg_counter second)
{
    return combined((double)(tg_count(NULL, first) + tg_count(NULL, second)), MPI_SUM);
}

/* In a run of its own, after the warm-up. */
static void measure_costs(const arrays *a, grid_outcome *result)
{
    const double tasks = counted(TG_TASKS_ON_CPU, TG_TASKS_ON_GPU);
    const double sent = counted(TG_BYTES_SENT_BY_MPI, TG_BYTES_SENT_BY_NCCL);
    malloc_trim(0);
    const double before = resident_bytes();
    watch w = {.peak = before};
    pthread_t watcher;
    if (pthread_create(&watcher, NULL, watch_memory, &w))
        give_up("cannot start a thread");
    time_run(a, run_ours, a->ours);
    w.ends = true;
    pthread_join(watcher, NULL);

    const double n = a->what.n, whole = n * n * sizeof(double), rows = a->place->rows, cols = a->place->cols;
    const double share = whole / (rows * cols) * (a->what.routine == GEMM ? 3 : 1);
    result->times.tasks = llround(counted(TG_TASKS_ON_CPU, TG_TASKS_ON_GPU) - tasks);
    result->memory = 1 + combined(w.peak - before, MPI_MAX) / share;
    result->panel = (n / rows + n / cols) * PANEL_WIDTH * sizeof(double) / share;
    /* Each element of a panel reaches the other ranks of a row and of a column of the grid. */
    const double needed = whole * (rows + cols - 2) / (a->what.routine == GEMM ? 1 : 2);
    result->bytes_over_2d = (counted(TG_BYTES_SENT_BY_MPI, TG_BYTES_SENT_BY_NCCL) - sent) / needed;
}

grid_outcome run_grid_contest(grid_contest what)
{
    const arrays a = lay_out(what);
    grid_outcome result = {.times.first = time_run(&a, run_ours, a.ours)};
    time_run(&a, run_theirs, a.theirs);
    measure_costs(&a, &result);
    double ours[ROUNDS], theirs[ROUNDS];
    for (int round = 0; round < ROUNDS; round++) {
        ours[round] = time_run(&a, run_ours, a.ours);
        theirs[round] = time_run(&a, run_theirs, a.theirs);
        const double apart = a.rows * a.cols > 0 ? host_peer.difference(a.ours, a.theirs, a.rows * a.cols) : 0;
        result.times.difference = fmax(result.times.difference, combined(isnan(apart) ? HUGE_VAL : apart, MPI_MAX));
    }
    result.times.ours = median(ours, ROUNDS);
    result.times.theirs = median(theirs, ROUNDS);
    release(&a);
    return result;
}
