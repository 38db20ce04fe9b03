/* Our time runs from wrapping the arrays until tg_free has handed the result back on every rank. */
#include "tools/bench/grid_arrays.h"

#include <malloc.h>
#include <math.h>
#include <string.h>

void Cblacs_get(int context, int what, int *value);
void Cblacs_gridinit(int *context, const char *order, int rows, int cols);
void pdpotrf_(const char *triangle, const int *n, double *A, const int *row, const int *col, const int *descriptor,
              int *info, size_t triangle_length);
void pdgetrf_(const int *m, const int *n, double *A, const int *row, const int *col, const int *descriptor, int *pivots,
              int *info);
void pdgeqrf_(const int *m, const int *n, double *A, const int *row, const int *col, const int *descriptor, double *tau,
              double *work, const int *work_length, int *info);
void pdgemm_(const char *op_a, const char *op_b, const int *m, const int *n, const int *k, const double *alpha,
             const double *A, const int *a_row, const int *a_col, const int *a_descriptor, const double *B,
             const int *b_row, const int *b_col, const int *b_descriptor, const double *beta, double *C,
             const int *c_row, const int *c_col, const int *c_descriptor);

enum { ROUNDS = 5, PANEL_WIDTH = 512 };

int blacs_grid_like(const tg_grid *grid)
{
    int context = 0;
    Cblacs_get(0, 0, &context);
    Cblacs_gridinit(&context, "Row", tg_grid_describe(grid)->rows, tg_grid_describe(grid)->cols);
    return context;
}

static void run_theirs(const arrays *a, double *C)
{
    const int *d = a->descriptor, *n = &a->what.n, first = 1;
    const double one = 1;
    int info = 0;
    if (a->what.routine == GEMM)
        pdgemm_("N", "N", n, n, n, &one, a->A, &first, &first, d, a->B, &first, &first, d, &one, C, &first, &first, d);
    else if (a->what.routine == SYEVD)
        run_pdsyevd(a, C);
    else if (a->what.routine == GETRF)
        pdgetrf_(n, n, C, &first, &first, d, a->pivots, &info);
    else if (a->what.routine == GEQRF)
        pdgeqrf_(n, n, C, &first, &first, d, a->tau, a->work, &a->work_length, &info);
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
    tg_matrix pivots = {0}, tau = {0};
    if (a->what.routine == GETRF)
        must(tg_wrap_replicated(NULL, &pivots, a->what.grid, TG_INT32, a->what.n, 1, a->pivots, a->what.n));
    if (a->what.routine == GEQRF || a->what.routine == SYEVD)
        must(tg_wrap_replicated(NULL, &tau, a->what.grid, TG_DOUBLE, a->what.n, 1, a->tau, a->what.n));
    must(a->what.routine == GEMM ? tg_gemm(NULL, 1, A, B, 1, C)
                                 : routines[a->what.routine].submit((operands){A, C, pivots, .tau = tau}));
    must(tg_free(&C));
    must(tg_free(&pivots));
    must(tg_free(&tau));
    must(tg_free(&B));
    must(tg_free(&A));
}

static double time_run(const arrays *a, void (*run)(const arrays *a, double *C), double *C)
{
    host_peer.copy(C, a->A, a->rows * a->cols);
    memset(a->pivots, 0, (size_t)a->what.n * sizeof *a->pivots);
    memset(a->tau, 0, (size_t)a->what.n * sizeof *a->tau);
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
    release_arrays(&a);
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
    const double swaps = a->what.routine == GETRF ? 2 * whole * (rows - 1) / rows : 0;
    /* Products with reflectors are summed along a column of the grid before they are spread along it. */
    const double needed = panels + swaps + (a->what.routine == GEQRF ? whole * (rows - 1) / 2 : 0);
    result->bytes_over_2d = (counted(TG_BYTES_SENT_BY_MPI, TG_BYTES_SENT_BY_NCCL) - sent) / needed;
}

/* Ours is compared with their latest result, so they go first. */
static double time_and_check(const arrays *a, bool is_ours, outcome *result)
{
    double *C = is_ours ? a->ours : a->theirs, apart = 0;
    const double time = time_run(a, is_ours ? run_ours : run_theirs, C);
    if (a->what.routine == SYEVD)
        apart = grid_eigen_error(a);
    else if (is_judged_by_residual(a->what.routine))
        apart = grid_residual(a, C);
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
    release_arrays(&a);
    return result;
}
