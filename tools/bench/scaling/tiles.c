/* The time to submit a call and to free its matrices, with some tiles and with ten times as many. */
#include "tools/bench/scaling/scaling.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { TILE = 4, ROUNDS = 3 };

static const double ALLOWANCE = 1.5;

/* A is 4 times the identity, B the identity and x its first column. */
typedef struct {
    tg_matrix A, B, x, S;
} squares;

static tg_matrix corner(tg_matrix A)
{
    return tg_block(A, 0, 0, 1, 1);
}

static tg_status add(squares m)
{
    return tg_add(NULL, 1, tg_transpose(m.B), 1, m.A);
}

static tg_status norm(squares m)
{
    return tg_norm(NULL, TG_NORM_ONE, m.B, corner(m.A));
}

static tg_status add_each_tile(squares m)
{
    for (int64_t col = 0; col < m.A.cols; col += TILE)
        for (int64_t row = 0; row < m.A.rows; row += TILE)
            must(tg_add(NULL, 1, tg_block(m.B, row, col, TILE, TILE), 1, tg_block(m.A, row, col, TILE, TILE)));
    return TG_OK;
}

/* Its one column of tiles needs both matrices in another size. */
static tg_status cut_anew(squares m)
{
    must(tg_set(NULL, "tile", "5"));
    return tg_gemm(NULL, 1, m.B, m.x, 1, tg_block(m.A, 0, 0, m.A.rows, 1));
}

static tg_status multiply_sparse(squares m)
{
    const tg_matrix y = tg_block(m.A, 0, 0, m.A.rows, 1);
    return tg_spmv(NULL, 1, m.S, m.x, 1, y, y);
}

static tg_status gemm(squares m)
{
    return tg_gemm(NULL, 1, m.B, m.B, 1, m.A);
}

static tg_status potrf(squares m)
{
    return tg_potrf(NULL, tg_lower(m.A));
}

static tg_status getrf(squares m)
{
    tg_factor *F = NULL;
    must(tg_factorize(NULL, TG_LU, TG_IN_PLACE, m.A, &F));
    tg_factor_free(F);
    return TG_OK;
}

static tg_status geqrf(squares m)
{
    return tg_geqrf(NULL, m.A, m.x);
}

static tg_status syevd(squares m)
{
    return tg_syevd(NULL, tg_lower(m.B), 0, tg_block(m.A, 0, 0, m.A.rows, 1), TG_NONE);
}

/* Operations on tiles grow as a power of their number. */
static const struct {
    const char *name;
    tg_status (*call)(squares m);
    int tiles_down;
    double power, first_element;
    bool is_column;
} kinds[] = {{"add", add, 40, 1, 5, false},
             {"norm", norm, 40, 1, 1, false},
             {"each-tile", add_each_tile, 70, 1, 5, false},
             {"cut-anew", cut_anew, 40, 1, 5, false},
             {"spmv", multiply_sparse, 100, 1, 5, true},
             {"gemm", gemm, 15, 1.5, 5, false},
             {"potrf", potrf, 30, 1.5, 2, false},
             {"getrf", getrf, 30, 1.5, 4, false},
             {"geqrf", geqrf, 20, 1.5, 4, false},
             {"syevd", syevd, 15, 1.5, 1, false}};

typedef struct {
    int64_t tiles, tasks;
    double seconds;
} submission;

static submission submit(size_t kind, int tiles_down, bool *is_right)
{
    const int n = TILE * tiles_down, cols = kinds[kind].is_column ? 1 : n;
    char tile[16];
    snprintf(tile, sizeof tile, "%d", TILE);
    must(tg_set(NULL, "tile", tile));
    squares m = {diagonal_matrix(n, cols, 4), diagonal_matrix(n, cols, 1), diagonal_matrix(n, 1, 1),
                 sparse_identity(n)};
    must(tg_wait(NULL));
    const int64_t tasks_before = tasks_so_far();
    double start = thread_seconds();
    must(kinds[kind].call(m));
    submission s = {(int64_t)tiles_down * (kinds[kind].is_column ? 1 : tiles_down), 0, thread_seconds() - start};
    must(tg_wait(NULL));
    s.tasks = tasks_so_far() - tasks_before;
    *is_right &= starts_with(m.A, kinds[kind].first_element);
    start = thread_seconds();
    tg_matrix all[] = {m.A, m.B, m.x, m.S};
    for (size_t i = 0; i < sizeof all / sizeof *all; i++)
        must(tg_free(&all[i]));
    s.seconds += thread_seconds() - start;
    must(tg_set(NULL, "tile", NULL));
    return s;
}

static void run_row(size_t kind)
{
    const int few = kinds[kind].tiles_down, rounds = rounds_within_cap(ROUNDS);
    const int many = kinds[kind].is_column ? 10 * few : (int)lround(sqrt(10) * few);
    bool is_right = true;
    submission small = submit(kind, few, &is_right), large = small;
    double of_small[ROUNDS], of_large[ROUNDS];
    for (int round = 0; round < rounds; round++) {
        of_small[round] = (small = submit(kind, few, &is_right)).seconds;
        of_large[round] = (large = submit(kind, many, &is_right)).seconds;
    }
    small.seconds = median(of_small, rounds);
    large.seconds = median(of_large, rounds);
    printf("| %-9s | %5" PRId64 " | %6" PRId64 " | %7.1f | %6" PRId64 " | %7" PRId64 " | %7.1f |", kinds[kind].name,
           small.tiles, small.tasks, 1e3 * small.seconds, large.tiles, large.tasks, 1e3 * large.seconds);
    print_against(large.seconds / small.seconds, ALLOWANCE * pow(10, kinds[kind].power), "x");
    end_row(is_right);
}

int run_many_tiles(const char *name)
{
    int rows = 0;
    for (size_t kind = 0; kind < sizeof kinds / sizeof *kinds; kind++) {
        if (name && strcmp(name, kinds[kind].name) != 0)
            continue;
        if (rows++ == 0)
            puts("\n| Work | Tiles | Tasks | ms | Tiles | Tasks | ms | Growth |\n|---|--:|--:|--:|--:|--:|--:|--:|");
        run_row(kind);
    }
    return rows;
}
