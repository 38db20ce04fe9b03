#include "tools/bench/grid.h"

#include "tools/launcher.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

extern void openblas_set_num_threads(int count) __attribute__((weak));

enum { BEST_BLOCK, SMALL_BLOCK = 32, GOOD_BLOCK = 512, FEW_PANELS = 4 };

typedef struct {
    grid_contest contest; /* its grid is made for the first row after an option */
    int rows, cols;
    bool any_wrong;
} setting;

static void close_grid(setting *s)
{
    must(tg_grid_free(&s->contest.grid));
}

static void open_grid(setting *s)
{
    if (s->contest.grid)
        return;
    must(tg_grid_create(NULL, &s->contest.grid, MPI_COMM_WORLD, s->rows, s->cols, TG_ROW_ORDER));
    s->contest.blacs = blacs_grid_like(s->contest.grid);
    const tg_device_info *host = NULL;
    must(tg_device(0, &host));
    if (openblas_set_num_threads)
        openblas_set_num_threads(host->workers > 0 ? host->workers : 1);
}

/* In two passes, since a machine can be slow for seconds on end. */
static int scalapacks_best_block(grid_contest what)
{
    static const int blocks[] = {32, 64, 96, 128, 192, 256, 384, 512};
    const size_t count = sizeof blocks / sizeof *blocks;
    int best = blocks[0];
    double best_time = INFINITY;
    for (size_t i = 0; i < 2 * count; i++) {
        what.block = blocks[i % count];
        const double time = time_scalapack(what);
        best = time < best_time ? what.block : best;
        best_time = fmin(time, best_time);
    }
    return best;
}

typedef struct {
    char text[40];
} cell;

/* A limit of 0 is none. */
static cell against(double value, double limit, bool is_met)
{
    cell shown;
    snprintf(shown.text, sizeof shown.text, limit > 0 ? "%.2fx (%.2fx %s)" : "%.2fx", value, limit,
             is_met ? "met" : "MISSED");
    return shown;
}

static void run_row(setting *s, const char *step, int block)
{
    contest row;
    if (!parse_row(step, &row) || row.placement != DEVICE || row.count != 1 || row.is_traced ||
        row.arithmetic != IN_DOUBLE || row.m != row.n ||
        (row.routine != POTRF && row.routine != GETRF && row.routine != GEQRF && row.routine != SYEVD &&
         row.routine != GEMM))
        give_up("under mpirun a row is potrf:N, getrf:N, geqrf:N, syevd:N or gemm:N; see --help");
    open_grid(s);
    grid_contest what = s->contest;
    what.routine = row.routine;
    what.n = row.n;
    what.block = block == BEST_BLOCK ? scalapacks_best_block(what) : block;
    const grid_outcome result = run_grid_contest(what);

    const outcome times = result.times;
    const double ratio = times.theirs / times.ours;
    const bool is_eigen = row.routine == SYEVD;
    const double most_memory = is_eigen ? 4 : (what.block < GOOD_BLOCK ? 2.5 : 1.5) + FEW_PANELS * result.panel;
    const double least_ratio = is_eigen ? 1.3 : row.routine == GEQRF ? 1.2 : 1;
    const cell speed = against(ratio, block == BEST_BLOCK ? least_ratio : 0, ratio >= least_ratio);
    const cell memory = against(result.memory, most_memory, result.memory <= most_memory);
    const cell bytes =
        against(result.bytes_over_2d, what.block < GOOD_BLOCK || is_eigen ? 0 : 1.2, result.bytes_over_2d <= 1.2);
    const bool wrong = is_wrong(times, row);
    s->any_wrong |= wrong;
    const tg_grid_info *grid = tg_grid_describe(what.grid);
    if (grid->rank == 0)
        printf("| %-11s | %d x %d | %3d%s | %9.1f | %9.1f | %-17s | %-17s | %-17s | %6" PRId64 " | %.0e%s |\n", step,
               grid->rows, grid->cols, what.block, block == BEST_BLOCK ? ", best" : "      ", 1e3 * times.theirs,
               1e3 * times.ours, speed.text, memory.text, bytes.text, times.tasks, times.difference,
               wrong ? " WRONG" : "");
    fflush(stdout);
}

/* The rows that a step selects, or all for NULL. Returns how many there were. */
static int run_table(setting *s, const char *step)
{
    static const char *const rows[] = {"potrf:8192", "getrf:8192", "geqrf:8192", "syevd:8192", "gemm:8192"};
    static const int blocks[] = {BEST_BLOCK, SMALL_BLOCK, GOOD_BLOCK};
    int count = 0;
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++)
        for (size_t b = 0; b < sizeof blocks / sizeof *blocks && (!step || selects(step, rows[i])); b++, count++)
            run_row(s, rows[i], blocks[b]);
    return count;
}

static void apply(setting *s, const char *name, const char *value)
{
    if (strcmp(name, "block") == 0) {
        s->contest.block = strcmp(value, "best") == 0 ? BEST_BLOCK : parse_number(&value);
        if (s->contest.block == BEST_BLOCK && strcmp(value, "best") != 0)
            give_up("block is a number, or best");
        return;
    }
    if (strcmp(name, "tile") != 0 && strcmp(name, "rounds") != 0)
        close_grid(s);
    if (strcmp(name, "grid") != 0)
        set_option(name, value);
    else if (!parse_grid_shape(value, &s->rows, &s->cols))
        give_up("grid is rows by columns, such as 2x3");
}

int run_on_grid(char **steps)
{
    int level = 0, rank = 0;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    set_option("gpus", "0");
    if (rank == 0)
        puts("| Work | Grid | Block | ScaLAPACK, ms | Ours, ms | Ratio | Memory | Bytes | Tasks | Apart |\n"
             "|---|---|--:|--:|--:|---|---|---|--:|--:|");
    setting s = {0};
    bool has_rows = false;
    for (; *steps; steps++) {
        char name[OPTION_NAME_SIZE];
        const char *value = split_option(*steps, name);
        if (value)
            apply(&s, name, value);
        else if (run_table(&s, *steps) == 0)
            run_row(&s, *steps, s.contest.block);
        has_rows |= !value;
    }
    if (!has_rows)
        run_table(&s, NULL);
    close_grid(&s);
    MPI_Finalize();
    return s.any_wrong;
}
