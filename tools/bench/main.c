#include "tools/bench/bench.h"

#include "tools/launcher.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char usage[] =
    "Usage: tegula-bench                 the whole table\n"
    "       tegula-bench STEP...         these steps, in order\n"
    "       tegula-bench demo            solve one generated system\n"
    "A step is a row, [pinned-|host-]ROUTINE:N[xCOUNT], or an option for the rows after it, NAME=VALUE.\n"
    "Rows have their data on the GPU; host- rows use no GPU; pinned- rows set pinned host memory against the GPU's.\n"
    "Routines: potrf, potrs, gemm, herk, trsm, copy, laset, norm. N is at least 16.\n"
    "Example: tegula-bench potrf:8192 tile=1024 potrf:8192 tile=auto potrf:512x256\n"
    "Under mpirun the peer is ScaLAPACK, no GPU is used, and the rows are potrf:N and gemm:N. Two more options:\n"
    "grid=PxQ, and block=NB or block=best, the block size with which ScaLAPACK is fastest.\n";

static const char *const prefixes[] = {[DEVICE] = "", [PINNED] = "pinned-", [HOST] = "host-"};

static const struct {
    const char *step;
    double least_ratio, most_behind; /* the row's target, if it has one */
} gpu_table[] = {{"potrf:32768", 1.03, 0},  {"potrf:24576", 0.95, 0}, {"potrf:16384", 0.95, 0},
                 {"potrf:12288", 0.95, 0},  {"potrf:10000", 0.95, 0}, {"potrf:8192", 0.95, 0},
                 {"potrf:6000", 0.95, 0},   {"potrf:4096", 0.95, 0},  {"potrf:2048", 0, 2e-4},
                 {"potrf:1024", 0, 2e-4},   {"potrf:256", 0, 2e-4},   {"potrf:512x256", 4, 0},
                 {"potrf:2048x64", 1.6, 0}, {"gemm:16384", 0.97, 0},  {"herk:16384", 0, 0},
                 {"trsm:16384", 0, 0},      {"potrs:16384", 0, 0},    {"copy:16384", 0, 0},
                 {"laset:16384", 0, 0},     {"norm:16384", 0, 0},     {"pinned-potrf:32768", 1 / 1.2, 0}};

static bool any_wrong;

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
    if (strcmp(name, "tile") != 0)
        must(tg_finalize());
    must(tg_set(NULL, name, value));
}

int parse_number(const char **text)
{
    char *end = NULL;
    const long number = strtol(*text, &end, 10);
    *text = end;
    return number > 0 && number < 1 << 20 ? (int)number : 0;
}

bool parse_row(const char *text, contest *row)
{
    *row = (contest){.count = 1};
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
    row->n = parse_number(&text);
    if (*text == 'x') {
        text++;
        row->count = parse_number(&text);
    }
    return !*text && row->n >= POTRS_COLUMNS && row->count > 0;
}

const char *split_option(const char *step, char name[OPTION_NAME_SIZE])
{
    const char *equals = strchr(step, '=');
    snprintf(name, OPTION_NAME_SIZE, "%.*s", (int)strcspn(step, "="), step);
    return equals ? equals + 1 : NULL;
}

static const char *peer_name(contest row)
{
#ifdef HAVE_CUDA
    if (row.placement == DEVICE)
        return gpu_peer.name(row.routine);
#endif
    return row.placement == PINNED ? "Tegula, GPU" : host_peer.name(row.routine);
}

static void print_row(const char *label, contest row, outcome result, double least_ratio, double most_behind)
{
    const double ratio = result.theirs / result.ours;
    const double flops = routines[row.routine].flops_over_n_cubed * pow(row.n, 3) * row.count;
    char rate[16] = "", target[32] = "";
    if (flops > 0)
        snprintf(rate, sizeof rate, "%.3g", flops / result.ours / 1e12);
    if (least_ratio > 0)
        snprintf(target, sizeof target, "%.2fx %s", least_ratio, ratio >= least_ratio ? "met" : "MISSED");
    if (most_behind > 0)
        snprintf(target, sizeof target, "+%g ms %s", 1e3 * most_behind,
                 result.ours - result.theirs <= most_behind ? "met" : "MISSED");
    const bool wrong = !(result.difference <= LARGEST_DIFFERENCE);
    any_wrong |= wrong;
    printf("| %-24s | %-11s | %9.3f | %9.3f | %5.2fx | %-14s | %7s | %9.2f | %5" PRId64 " | %.0e%s |\n", label,
           peer_name(row), 1e3 * result.theirs, 1e3 * result.ours, ratio, target, rate, 1e3 * result.first,
           result.tasks, result.difference, wrong ? " WRONG" : "");
    fflush(stdout);
}

static outcome run_row(const char *step, const char *note, double least_ratio, double most_behind)
{
    contest row;
    if (!parse_row(step, &row)) {
        fputs(usage, stderr);
        give_up("that is no step");
    }
    if (row.placement == HOST)
        set_option("gpus", "0");
    const outcome result = run_contest(row);
    if (row.placement == HOST)
        set_option("gpus", NULL);
    char label[128];
    snprintf(label, sizeof label, "%s%s%s", step, *note ? " " : "", note);
    print_row(label, row, result, least_ratio, most_behind);
    return result;
}

static double scheduler_spread(const char *step)
{
    static const char *const schedulers[] = {"dmda", "dmdas", "lws", "prio", "eager"};
    double fastest = INFINITY, slowest = 0;
    for (size_t i = 0; i < sizeof schedulers / sizeof *schedulers; i++) {
        set_option("scheduler", schedulers[i]);
        const double time = run_row(step, schedulers[i], 0, 0).ours;
        fastest = fmin(fastest, time);
        slowest = fmax(slowest, time);
    }
    set_option("scheduler", NULL);
    return slowest / fastest;
}

static void run_table(void)
{
    const bool with_gpu = uses_gpu();
    must(tg_finalize());
    outcome largest = {0};
    for (size_t i = 0; with_gpu && i < sizeof gpu_table / sizeof *gpu_table; i++) {
        const outcome result = run_row(gpu_table[i].step, "", gpu_table[i].least_ratio, gpu_table[i].most_behind);
        largest = i == 0 ? result : largest;
    }
    const double spread = scheduler_spread(with_gpu ? "potrf:32768" : "host-potrf:4096");
    run_row("host-potrf:8192", "", 0.95, 0);
    run_row("host-gemm:4096", "", 0, 0);
    printf("\nThe slowest scheduler takes %.2fx the time of the fastest (target: 1.5x).\n", spread);
    if (with_gpu)
        printf("%s takes %.1f%% more GPU memory than its matrix, the workers' included (target: 15%%).\n",
               gpu_table[0].step, 100 * largest.extra_gpu_bytes / (8 * pow(32768, 2)));
}

static void run_steps(char **steps)
{
    const char *last_option = "";
    for (; *steps; steps++) {
        char name[OPTION_NAME_SIZE];
        const char *value = split_option(*steps, name);
        if (value) {
            set_option(name, value);
            last_option = *steps;
        } else {
            run_row(*steps, last_option, 0, 0);
        }
    }
}

int main(int argc, char **argv)
{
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
    if (argc == 1)
        run_table();
    else
        run_steps(argv + 1);
    printf("\n%s and %d cores for tasks\n", uses_gpu() ? device(1)->name : "No GPU", device(0)->workers);
    return any_wrong;
}
