#include "tools/bench/bench.h"

#include "tools/launcher.h"

#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char usage[] =
    "Usage: tegula-bench [NAME=VALUE...]  the whole table\n"
    "       tegula-bench STEP...          these steps, in order\n"
    "       tegula-bench demo             solve one generated system\n"
    "       tegula-bench tiles [WORD...]  the planner's tiles against a sweep, its predictions, and long products\n"
    "       tegula-bench kernels          the kernels that the heuristics pick, against a search and cuBLAS's default\n"
    "       tegula-bench math             products of floats under the option math\n"
    "       tegula-bench svd [STEP...]    gesvd, gesvd-values, polar and newton-schulz, as tall as wide or taller\n"
    "       tegula-bench sparse [WORD...] sparse products and solves; sparse --help lists the words\n"
    "       tegula-bench scaling [WORD]   memory over a million calls, and submission with ten times the tiles\n"
    "A step is a row, [traced-][pinned-|streamed-|host-]ROUTINE:[Mby]N[xCOUNT], or NAME=VALUE for the rows after it.\n"
    "Without :N it stands for the table's rows of that name. The option rounds=N times each row at most N times.\n"
    "Rows have their data on the GPU; host- rows use no GPU; pinned- rows set pinned host memory against the GPU's;\n"
    "streamed- rows do so with the option gpu_memory at a quarter of one matrix;\n"
    "traced- rows set Tegula with the option trace against Tegula without.\n"
    "Routines: potrf, potrs, getrf, getrs, gemm, hemm, herk, her2k, trmm, trsm, add, copy, laset, norm,\n"
    "copy+potrf, a pipeline of the two, and cholesky-solve and lu-solve, for one right-hand side from a kept factor.\n"
    "Eigenproblems: syevd, syevd-values, syevd-tenth for the lowest tenth with vectors, heevd and sygvd.\n"
    "Only geqrf, ormqr, orgqr and gels take M rows, and only geqrf fewer than N. M and N are at least 16.\n"
    "Example: tegula-bench rounds=3 getrf:8192 tile=1024 getrf:8192 tile=auto potrf:512x256 gels:65536by64 host-getrf\n"
    "After tiles, the words gpu or host, and sweeps or long, select a part. A row lists a whole sweep: [host-] and\n"
    "then [float-|bfloat16-]gemm:MxNxK, herk:NxK, potrf:N or getrf:N.\n"
    "After scaling, the words calls or tiles select a table, and any other a row. calls=N makes N calls.\n"
    "Under mpirun the peer is ScaLAPACK, no GPU is used, and the routines are potrf, getrf, geqrf, syevd and gemm.\n"
    "There are two more options: grid=PxQ, and block=NB or block=best, the size with which ScaLAPACK is fastest.\n";

static const char *const prefixes[] = {[DEVICE] = "", [PINNED] = "pinned-", [STREAMED] = "streamed-", [HOST] = "host-"};
static const char traced[] = "traced-";

typedef struct {
    const char *step;
    double least_ratio, most_behind; /* the row's target, if it has one */
    bool reports_memory;
} entry;

static const entry table[] = {
    {"potrf:32768", 1.03, .reports_memory = true},
    {"potrf:24576", .least_ratio = 0.95},
    {"potrf:16384", .least_ratio = 0.95},
    {"potrf:12288", .least_ratio = 0.95},
    {"potrf:11000", .least_ratio = 0.95},
    {"potrf:10000", .least_ratio = 0.95},
    {"potrf:8192", .least_ratio = 0.95},
    {"potrf:6000", .least_ratio = 0.95},
    {"potrf:4096", .least_ratio = 0.95},
    {"potrf:2048", .most_behind = 2e-4},
    {"potrf:1024", .most_behind = 2e-4},
    {"potrf:256", .most_behind = 2e-4},
    {"potrf:512x256", .least_ratio = 4},
    {"potrf:2048x64", .least_ratio = 1.6},
    {"getrf:32768", 1.15, .reports_memory = true},
    {"getrf:24576", .least_ratio = 0.95},
    {"getrf:16384", .least_ratio = 1.05},
    {"getrf:12288", .least_ratio = 0.95},
    {"getrf:10000", .least_ratio = 0.95},
    {"getrf:8192", .least_ratio = 0.95},
    {"getrf:6000", .least_ratio = 0.95},
    {"getrf:4096", .least_ratio = 0.95},
    {.step = "getrf:2048"},
    {.step = "getrf:1024"},
    {"geqrf:32768", 1.3, .reports_memory = true},
    {"geqrf:16384", .least_ratio = 1.3},
    {"geqrf:12288", .least_ratio = 0.95},
    {"geqrf:8192", .least_ratio = 0.95},
    {"geqrf:6000", .least_ratio = 0.95},
    {"geqrf:4096", .least_ratio = 0.95},
    {.step = "geqrf:2048"},
    {.step = "geqrf:1024"},
    {"geqrf:1048576by256", .least_ratio = 3},
    {"gels:1048576by256", .least_ratio = 3},
    {"ormqr:16384", .least_ratio = 0.95},
    {"ormqr:8192", .least_ratio = 0.95},
    {"ormqr:4096", .least_ratio = 0.95},
    {"orgqr:16384", .least_ratio = 0.95},
    {"orgqr:8192", .least_ratio = 0.95},
    {"orgqr:4096", .least_ratio = 0.95},
    {"syevd:32768", .least_ratio = 2},
    {"syevd:16384", 1.5, .reports_memory = true},
    {"syevd-values:16384", 3, .reports_memory = true},
    {"syevd-tenth:16384", .least_ratio = 2.5},
    {"heevd:16384", 1.3, .reports_memory = true},
    {"sygvd:16384", 1.3, .reports_memory = true},
    {"syevd:8192", .least_ratio = 0.95},
    {"syevd:6000", .least_ratio = 0.95},
    {"syevd:4096", .least_ratio = 0.95},
    {"syevd:3000", .least_ratio = 0.95},
    {"syevd:2048", .least_ratio = 0.95},
    {"syevd:1024", .least_ratio = 0.95},
    {"gemm:16384", .least_ratio = 0.97},
    {"hemm:16384", .least_ratio = 0.95},
    {.step = "herk:16384"},
    {"her2k:16384", .least_ratio = 0.95},
    {"trmm:16384", .least_ratio = 0.95},
    {"trsm:16384", .least_ratio = 0.95},
    {.step = "potrs:16384"},
    {.step = "getrs:16384"},
    {"cholesky-solve:16384", .least_ratio = 0.9},
    {"lu-solve:16384", .least_ratio = 0.9},
    {.step = "add:16384"},
    {.step = "copy:16384"},
    {.step = "laset:16384"},
    {.step = "norm:16384"},
    {.step = "copy+potrf:16384"},
    {"pinned-potrf:32768", .least_ratio = 1 / 1.2},
    {"streamed-gemm:49152", .least_ratio = 0.6},
    {"streamed-potrf:49152", .least_ratio = 0.6},
    {"streamed-getrf:49152", .least_ratio = 0.4},
    {"streamed-geqrf:49152", .least_ratio = 0.4},
    {"traced-getrf:16384", .least_ratio = 1 / 1.03},
    {"host-potrf:8192", .least_ratio = 0.95},
    {"host-getrf:8192", .least_ratio = 0.95},
    {"host-geqrf:8192", .least_ratio = 1.2},
    {"host-syevd:8192", .least_ratio = 1.3},
    {.step = "host-geqrf:1048576by256"},
    {.step = "host-gels:1048576by256"},
    {.step = "host-gemm:4096"},
    {"traced-host-potrf:4096", .least_ratio = 1 / 1.03},
};

enum { TABLE_LENGTH = sizeof table / sizeof *table };

static bool any_wrong;
static int round_cap = INT_MAX;
static FILE *notes; /* for under the table */

_Noreturn void give_up(const char *message)
{
    fprintf(stderr, "tegula-bench: %s\n", message);
    exit(2);
}

void must(tg_status status)
{
    if (status)
        give_up(tg_last_error()->message);
}

static const tg_device_info *device(int index)
{
    const tg_device_info *found = NULL;
    must(tg_device(index, &found));
    return found;
}

bool uses_gpu(void)
{
    return device(1) != NULL;
}

void set_option(const char *name, const char *value)
{
    if (strcmp(name, "rounds") == 0) {
        round_cap = parse_number(&value);
        if (round_cap == 0 || *value)
            give_up("rounds is a number from 1");
        return;
    }
    if (strcmp(name, "tile") != 0)
        must(tg_finalize());
    must(tg_set(NULL, name, value));
}

int rounds_within_cap(int usual)
{
    return usual < round_cap ? usual : round_cap;
}

int parse_number(const char **text)
{
    char *end = NULL;
    const long number = strtol(*text, &end, 10);
    *text = end;
    return number > 0 && number <= 1 << 24 ? (int)number : 0;
}

static bool can_run(contest row)
{
    const bool has_shape = row.m == row.n || row.routine == GEQRF || (is_qr(row.routine) && row.m > row.n);
    /* Tegula is its own peer in one way at most, and not with a kept factor, which a restart would end. */
    const int own_peers = row.is_traced + is_pinned(row.placement);
    if (is_eigenproblem(row.routine) && (own_peers > 0 || row.count != 1))
        return false;
    return has_shape && smaller(row.m, row.n) >= SOLVED_COLUMNS && row.count > 0 &&
           own_peers <= !keeps_factor(row.routine);
}

bool parse_row(const char *text, contest *row)
{
    *row = (contest){.count = 1, .is_traced = strncmp(text, traced, strlen(traced)) == 0};
    text += row->is_traced ? strlen(traced) : 0;
    for (placement p = PINNED; p <= HOST; p++)
        if (strncmp(text, prefixes[p], strlen(prefixes[p])) == 0)
            row->placement = p;
    text += strlen(prefixes[row->placement]);
    const size_t length = strcspn(text, ":");
    while (row->routine < ROUTINE_COUNT &&
           (strlen(routines[row->routine].name) != length || strncmp(text, routines[row->routine].name, length) != 0))
        row->routine++;
    if (row->routine == ROUTINE_COUNT || !text[length])
        return false;
    text += length + 1;
    row->m = row->n = parse_number(&text);
    if (strncmp(text, "by", 2) == 0) {
        text += 2;
        row->n = parse_number(&text);
    }
    if (*text == 'x') {
        text++;
        row->count = parse_number(&text);
    }
    return !*text && can_run(*row);
}

bool selects(const char *step, const char *row)
{
    return strncmp(step, row, strlen(step)) == 0 && row[strlen(step)] == ':';
}

const char *split_option(const char *step, char name[OPTION_NAME_SIZE])
{
    const char *equals = strchr(step, '=');
    snprintf(name, OPTION_NAME_SIZE, "%.*s", (int)strcspn(step, "="), step);
    return equals ? equals + 1 : NULL;
}

static const char *peer_name(contest row)
{
    if (row.is_traced)
        return "untraced";
#ifdef HAVE_CUDA
    if (row.placement == DEVICE)
        return gpu_peer.name(row.routine);
#endif
    return is_pinned(row.placement) ? "Tegula, GPU" : host_peer.name(row.routine);
}

static void print_row(const char *label, contest row, outcome result, double least_ratio, double most_behind)
{
    const double ratio = result.theirs / result.ours;
    const routine *r = &routines[row.routine];
    const double shorter = smaller(row.m, row.n), extra = abs(row.m - row.n);
    const double flops =
        (r->flops_over_n_cubed * shorter + r->flops_of_extra_row * extra) * pow(shorter, 2) * row.count;
    char rate[16] = "", target[32] = "";
    if (flops > 0)
        snprintf(rate, sizeof rate, "%.3g", flops / result.ours / 1e12);
    if (least_ratio > 0)
        snprintf(target, sizeof target, "%.2fx %s", least_ratio, ratio >= least_ratio ? "met" : "MISSED");
    if (most_behind > 0)
        snprintf(target, sizeof target, "+%g ms %s", 1e3 * most_behind,
                 result.ours - result.theirs <= most_behind ? "met" : "MISSED");
    const bool wrong = is_wrong(result, row.routine, (int)(shorter + extra));
    any_wrong |= wrong;
    printf("| %-24s | %-11s | %9.3f | %9.3f | %5.2fx | %-14s | %7s | %9.2f | %5" PRId64 " | %.0e%s |\n", label,
           peer_name(row), 1e3 * result.theirs, 1e3 * result.ours, ratio, target, rate, 1e3 * result.first,
           result.tasks, result.difference, wrong ? " WRONG" : "");
    fflush(stdout);
}

static contest parsed(const char *step)
{
    contest row;
    if (!parse_row(step, &row)) {
        fputs(usage, stderr);
        give_up("that is no step");
    }
    return row;
}

static void note_stages(const char *label, contest row, outcome result)
{
    const double matrix = sizeof(double) * pow(row.n, 2) * (row.routine == HEEVD ? 2 : 1);
    fprintf(notes, "%s in stages, in ms:", label);
    for (int i = 0; i < result.stage_count; i++)
        fprintf(notes, "%s %s %.1f", i ? "," : "", result.stages[i].name, 1e3 * result.stages[i].seconds);
    if (row.weighs_memory)
        fprintf(notes, ". Workspace: %.2f n^2 (target: %s; the peer takes %.2f)", result.extra_bytes / matrix,
                row.routine == SYEVD_VALUES ? "a few panels" : "3", result.bytes_of_peer / matrix);
    fputs(".\n", notes);
}

static outcome run_row(entry e, const char *note)
{
    contest row = parsed(e.step);
    row.weighs_memory = e.reports_memory;
    if (row.placement == HOST)
        set_option("gpus", "0");
    const outcome result = (is_eigenproblem(row.routine) ? run_eigen_contest : run_contest)(row);
    if (row.placement == HOST)
        set_option("gpus", NULL);
    char label[128];
    snprintf(label, sizeof label, "%s%s%s", e.step, *note ? " " : "", note);
    print_row(label, row, result, e.least_ratio, e.most_behind);
    if (is_eigenproblem(row.routine))
        note_stages(label, row, result);
    return result;
}

/* A row that the table has gets its target. */
static void run_step(const char *step, const char *note)
{
    int i = 0;
    while (i < TABLE_LENGTH && strcmp(table[i].step, step) != 0)
        i++;
    const entry e = i < TABLE_LENGTH ? table[i] : (entry){.step = step};
    const outcome result = run_row(e, note);
    const contest row = parsed(step);
    if (e.reports_memory && !is_eigenproblem(row.routine))
        fprintf(notes, "%s takes %.1f%% more GPU memory than its matrix, the workers' included%s.\n", step,
                100 * result.extra_bytes / (sizeof(double) * pow(row.n, 2)),
                row.routine == POTRF ? " (target: 15%)" : "");
}

static double scheduler_spread(const char *step)
{
    static const char *const schedulers[] = {"dmda", "dmdas", "lws", "prio", "eager"};
    double fastest = INFINITY, slowest = 0;
    for (size_t i = 0; i < sizeof schedulers / sizeof *schedulers; i++) {
        set_option("scheduler", schedulers[i]);
        const double time = run_row((entry){.step = step}, schedulers[i]).ours;
        fastest = fmin(fastest, time);
        slowest = fmax(slowest, time);
    }
    set_option("scheduler", NULL);
    return slowest / fastest;
}

static void run_table(const char *note)
{
    const bool with_gpu = uses_gpu();
    for (int i = 0; i < TABLE_LENGTH; i++)
        if (with_gpu || parsed(table[i].step).placement == HOST)
            run_step(table[i].step, note);
    const double spread = scheduler_spread(with_gpu ? "potrf:32768" : "host-potrf:4096");
    printf("\nThe slowest scheduler takes %.2fx the time of the fastest (target: 1.5x).\n", spread);
}

static void run_selected(const char *step, const char *note)
{
    int count = 0;
    for (int i = 0; i < TABLE_LENGTH; i++) {
        if (selects(step, table[i].step)) {
            run_step(table[i].step, note);
            count++;
        }
    }
    if (count == 0)
        run_step(step, note);
}

static void run_steps(char **steps)
{
    const char *last_option = "";
    bool has_rows = false;
    for (; *steps; steps++) {
        char name[OPTION_NAME_SIZE];
        const char *value = split_option(*steps, name);
        if (value)
            set_option(name, value);
        else
            run_selected(*steps, last_option);
        last_option = value && strcmp(name, "rounds") != 0 ? *steps : last_option;
        has_rows |= !value;
    }
    if (!has_rows)
        run_table(last_option);
}

#ifdef HAVE_CUDA
#define WITH_CUDA(function) function
#else
#define WITH_CUDA(function) NULL
#endif

#ifdef _OPENMP
#define WITH_OPENMP(function) function
#else
#define WITH_OPENMP(function) NULL
#endif

static const struct {
    const char *name;
    int (*run)(char **arguments);
} other_tables[] = {{"tiles", run_tiles},          {"scaling", run_scaling},    {"kernels", WITH_CUDA(run_kernels)},
                    {"math", WITH_CUDA(run_math)}, {"svd", WITH_CUDA(run_svd)}, {"sparse", WITH_OPENMP(run_sparse)}};

int main(int argc, char **argv)
{
    for (size_t i = 0; argc > 1 && i < sizeof other_tables / sizeof *other_tables; i++) {
        if (strcmp(argv[1], other_tables[i].name) != 0)
            continue;
        if (!other_tables[i].run)
            give_up(strcmp(argv[1], "sparse") == 0 ? "that table needs OpenMP, and this build lacks it"
                                                   : "that table needs CUDA, and this build lacks it");
        return other_tables[i].run(argv + 2);
    }
    if (argc == 2 && strcmp(argv[1], "demo") == 0)
        return run_demo();
    if (argc == 2 && strcmp(argv[1], "--help") == 0)
        return fputs(usage, stdout) < 0;
    if (is_one_of_several())
#ifdef HAVE_SCALAPACK
        return run_on_grid(argv + 1);
#else
        give_up("on several ranks it needs MPI and ScaLAPACK, and this build lacks one of them");
#endif
    printf("| %-24s | %-11s | %9s | %9s | %6s | %-14s | %7s | %9s | %5s | %s |\n", "Work", "Peer", "Peer, ms",
           "Ours, ms", "Ratio", "Target", "TFLOP/s", "First, ms", "Tasks", "Apart");
    puts("|---|---|--:|--:|--:|---|--:|--:|--:|--:|");
    char *noted = NULL;
    size_t length = 0;
    notes = open_memstream(&noted, &length);
    if (!notes)
        give_up("the host is out of memory");
    run_steps(argv + 1);
    printf("\n%s and %d cores for tasks\n", uses_gpu() ? device(1)->name : "No GPU", device(0)->workers);
    fclose(notes);
    fputs(noted, stdout);
    free(noted);
    return any_wrong;
}
