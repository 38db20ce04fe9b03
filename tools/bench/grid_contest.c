/* Our time runs from wrapping the arrays until tg_free has handed the result back on every rank. */
#include "tools/bench/grid.h"

#include <malloc.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

void Cblacs_get(int context, int what, int *value);
void Cblacs_gridinit(int *context, const char *order, int rows, int cols);
void pdpotrf_(const char *triangle, const int *n, double *A, const int *row, const int *col, const int *descriptor,
              int *info, size_t triangle_length);
void pdgetrf_(const int *m, const int *n, double *A, const int *row, const int *col, const int *descriptor, int *pivots,
              int *info);
void pdgemm_(const char *op_a, const char *op_b, const int *m, const int *n, const int *k, const double *alpha,
             const double *A, const int *a_row, const int *a_col, const int *a_descriptor, const double *B,
             const int *b_row, const int *b_col, const int *b_descriptor, const double *beta, double *C,
             const int *c_row, const int *c_col, const int *c_descriptor);

enum { ROUNDS = 5, PANEL_WIDTH = 512, DESCRIPTOR_LENGTH = 9 };

/* gemm adds A B to C, and the others factor C. Each side has a C of its own, which starts as A. */
typedef struct {
    grid_contest what;
    const tg_grid_info *place;
    int descriptor[DESCRIPTOR_LENGTH];
    int64_t rows, cols; /* of this rank's arrays */
    double *A, *B, *ours, *theirs;
    int *pivots; /* of the latest run. We have all, and ScaLAPACK those of the rank's rows */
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

static int64_t global_row(const arrays *a, int64_t i)
{
    return tg_cyclic_global_index(i, a->what.block, a->place->row, 0, a->place->rows);
}

static int64_t global_col(const arrays *a, int64_t j)
{
    return tg_cyclic_global_index(j, a->what.block, a->place->col, 0, a->place->cols);
}

/* On (0, 1). */
static double uniform_at(int64_t row, int64_t col, uint64_t seed)
{
    uint64_t bits = ((uint64_t)row << 32 | (uint64_t)col) * 0x9E3779B97F4A7C15 + seed;
    bits = (bits ^ bits >> 29) * 0xBF58476D1CE4E5B9;
    bits = (bits ^ bits >> 32) * 0x94D049BB133111EB;
    return ((double)(bits >> 12) + 0.5) * 0x1p-52;
}

/* The same matrix whatever the layout. Unless it is to need pivoting, it has n on the diagonal. */
static double *generated(const arrays *a, uint64_t seed)
{
    double *data = host_peer.allocate(a->rows * a->cols + 1);
    for (int64_t j = 0; j < a->cols; j++) {
        const int64_t col = global_col(a, j);
        for (int64_t i = 0; i < a->rows; i++) {
            const int64_t row = global_row(a, i);
            data[j * a->rows + i] = row == col && !is_lu(a->what.routine) ? a->what.n : uniform_at(row, col, seed);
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
    a.pivots = (void *)host_peer.allocate(what.n + what.block);
    return a;
}

static void release(const arrays *a)
{
    free(a->A);
    free(a->B);
    free(a->ours);
    free(a->theirs);
    free(a->pivots);
}

static void run_theirs(const arrays *a, double *C)
{
    const int *d = a->descriptor, *n = &a->what.n, first = 1;
    const double one = 1;
    int info = 0;
    if (a->what.routine == GEMM)
        pdgemm_("N", "N", n, n, n, &one, a->A, &first, &first, d, a->B, &first, &first, d, &one, C, &first, &first, d);
    else if (a->what.routine == GETRF)
        pdgetrf_(n, n, C, &first, &first, d, a->pivots, &info);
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
    tg_matrix pivots = {0};
    if (a->what.routine == GETRF)
        must(tg_wrap_replicated(NULL, &pivots, a->what.grid, TG_INT32, a->what.n, 1, a->pivots, a->what.n));
    must(a->what.routine == GEMM ? tg_gemm(NULL, 1, A, B, 1, C)
                                 : routines[a->what.routine].submit((operands){A, C, pivots}));
    must(tg_free(&C));
    must(tg_free(&pivots));
    must(tg_free(&B));
    must(tg_free(&A));
}

static double time_run(const arrays *a, void (*run)(const arrays *a, double *C), double *C)
{
    host_peer.copy(C, a->A, a->rows * a->cols);
    memset(a->pivots, 0, (size_t)a->what.n * sizeof *a->pivots);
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
    const double before = host_peer.bytes_in_use();
    begin_watching(host_peer.bytes_in_use);
    time_run(a, run_ours, a->ours);
    const double peak = end_watching();

    const double n = a->what.n, whole = n * n * sizeof(double), rows = a->place->rows, cols = a->place->cols;
    const double share = whole / (rows * cols) * (a->what.routine == GEMM ? 3 : 1);
    result->times.tasks = llround(counted(TG_TASKS_ON_CPU, TG_TASKS_ON_GPU) - tasks);
    result->memory = 1 + combined(peak - before, MPI_MAX) / share;
    result->panel = (n / rows + n / cols) * PANEL_WIDTH * sizeof(double) / share;
    /* Each element of a panel reaches the other ranks of a row and of a column of the grid. */
    const double panels = whole * (rows + cols - 2) / (a->what.routine == GEMM ? 1 : 2);
    /* Each pivot swaps two whole rows, which seldom lie in the same row of the grid. */
    const double needed = panels + (a->what.routine == GETRF ? 2 * whole * (rows - 1) / rows : 0);
    result->bytes_over_2d = (counted(TG_BYTES_SENT_BY_MPI, TG_BYTES_SENT_BY_NCCL) - sent) / needed;
}

typedef enum { WHOLE, UPPER, UNIT_LOWER } part;

/* x = M x on every rank, for a part of the matrix whose array is `data`. */
static void multiply(const arrays *a, const double *data, part which, double *x)
{
    const int n = a->what.n;
    double *y = host_peer.allocate(n);
    for (int i = 0; i < n; i++)
        y[i] = which == UNIT_LOWER && a->place->rank == 0 ? x[i] : 0;
    for (int64_t first = 0; first < a->rows; first += a->what.block) {
        const int64_t shift = global_row(a, first) - first;
        for (int64_t j = 0; j < a->cols; j++) {
            const int64_t col = global_col(a, j);
            for (int64_t i = first; i < a->rows && i < first + a->what.block; i++)
                if (which == WHOLE || (which == UPPER) == (i + shift <= col))
                    y[i + shift] += data[j * a->rows + i] * x[col];
        }
    }
    MPI_Allreduce(y, x, n, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    free(y);
}

static int64_t *all_pivots(const arrays *a, bool are_scalapacks)
{
    const int n = a->what.n;
    int64_t *pivots = (void *)host_peer.allocate(n);
    for (int i = 0; i < n; i++)
        pivots[i] = are_scalapacks ? 0 : a->pivots[i];
    if (are_scalapacks) {
        for (int64_t i = 0; i < a->rows; i++)
            pivots[global_row(a, i)] = a->pivots[i];
        MPI_Allreduce(MPI_IN_PLACE, pivots, n, MPI_INT64_T, MPI_MAX, MPI_COMM_WORLD);
    }
    return pivots;
}

/* |P A x - L U x| / (|A| |x|), for the factors of the latest run. */
static double residual_of(const arrays *a, const double *factors)
{
    const int n = a->what.n;
    double *b = host_peer.allocate(n), *y = host_peer.allocate(n);
    int64_t *pivots = all_pivots(a, factors == a->theirs);
    for (int i = 0; i < n; i++)
        b[i] = y[i] = uniform_at(i, 0, 3);
    const double length_of_A = sqrt(combined(pow(host_peer.length(a->A, a->rows * a->cols), 2), MPI_SUM));
    const double scale = length_of_A * host_peer.length(b, n);
    multiply(a, a->A, WHOLE, b);
    multiply(a, factors, UPPER, y);
    multiply(a, factors, UNIT_LOWER, y);
    const double residual = distance_after_swaps(n, pivots, b, y) / scale;
    free(b);
    free(y);
    free(pivots);
    return residual;
}

/* Ours is compared with their latest result, so they go first. */
static double time_and_check(const arrays *a, bool is_ours, outcome *result)
{
    double *C = is_ours ? a->ours : a->theirs, apart = 0;
    const double time = time_run(a, is_ours ? run_ours : run_theirs, C);
    if (is_lu(a->what.routine))
        apart = residual_of(a, C);
    else if (is_ours && a->rows * a->cols > 0)
        apart = host_peer.difference(C, a->theirs, a->rows * a->cols);
    result->difference = fmax(result->difference, combined(isnan(apart) ? HUGE_VAL : apart, MPI_MAX));
    return time;
}

grid_outcome run_grid_contest(grid_contest what)
{
    const arrays a = lay_out(what);
    grid_outcome result = {.times.first = time_run(&a, run_ours, a.ours)};
    time_run(&a, run_theirs, a.theirs);
    measure_costs(&a, &result);
    double ours[ROUNDS], theirs[ROUNDS];
    const int rounds = rounds_within_cap(ROUNDS);
    for (int round = 0; round < rounds; round++) {
        theirs[round] = time_and_check(&a, false, &result.times);
        ours[round] = time_and_check(&a, true, &result.times);
    }
    result.times.ours = median(ours, rounds);
    result.times.theirs = median(theirs, rounds);
    release(&a);
    return result;
}
