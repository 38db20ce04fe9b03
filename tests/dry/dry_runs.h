/* Matrices and machines for dry runs, and what the real calls count. */
#ifndef TESTS_DRY_DRY_RUNS_H
#define TESTS_DRY_DRY_RUNS_H

#include "tegula/dry_run.h"
#include "tests/support/files.h"
#include "tests/support/spread.h"

enum { TILE = 8, TILES = 6, N = TILE * TILES };
static const int64_t TILE_BYTES = sizeof(double[TILE][TILE]), SQUARE_BYTES = sizeof(double[N][N]);

static inline tg_plan ended(void)
{
    tg_plan plan;
    assert_ok(tg_dry_run_end(context, &plan));
    return plan;
}

static inline tg_matrix created(tg_type type, int64_t rows, int64_t cols)
{
    tg_matrix *A = scratch_matrix();
    assert_ok(tg_create(context, A, type, rows, cols));
    return *A;
}

static inline tg_matrix square(int64_t n)
{
    return created(TG_DOUBLE, n, n);
}

static inline tg_matrix wrapped(tg_type type, int64_t n)
{
    return use(new_in(HOST_MEMORY, type, n, n));
}

static inline const tg_hardware *h100(void)
{
    tg_hardware *gpu = scratch(sizeof *gpu);
    assert_ok(tg_hardware_named("H100_SXM", gpu));
    return gpu;
}

static inline const tg_hardware *cores(int count)
{
    tg_hardware *cpu = scratch(sizeof *cpu);
    assert_ok(tg_hardware_of_cores(count, cpu));
    return cpu;
}

/* So that the counts do not depend on the machine's rates. */
static inline void cut_plainly(int64_t tile)
{
    use_tile(tile);
    assert_ok(tg_set(context, "split_k", "1"));
}

static inline void run_a_program(void)
{
    const tg_matrix A = square(N), B = square(N), X = created(TG_DOUBLE, N, 2), G = created(TG_DOUBLE, 2, 2);
    cut_plainly(TILE);
    assert_ok(tg_laset(context, 0, 4, A));
    assert_ok(tg_gemm(context, 1, A, tg_transpose(A), 0, B));
    assert_ok(tg_potrf(context, tg_lower(B)));
    assert_ok(tg_potrs(context, tg_lower(B), X));
    assert_ok(tg_gemm(context, 1, tg_transpose(X), X, 1, G));
    cut_plainly(TILE + 3);
    assert_ok(tg_getrf(context, tg_block(A, 1, 1, N - 1, N - 1), TG_NONE));
    assert_ok(tg_herk(context, 1, A, 1, tg_upper(B)));
    assert_ok(tg_norm(context, TG_NORM_ONE, B, tg_block(G, 0, 0, 1, 1)));
}

#endif
