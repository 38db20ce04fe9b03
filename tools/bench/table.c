/* Runs and prints the rows of the main table. */
#include "tools/bench/bench.h"
#include "tools/bench/targets.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static bool any_wrong;
static FILE *notes; /* for under the table */

static const char *peer_name(contest row)
{
    if (row.is_traced)
        return "untraced";
#ifdef HAVE_CUDA
    if (row.placement == DEVICE || row.placement == PAGEABLE)
        return gpu_peer.name(row.routine);
#endif
    return is_pinned(row.placement) ? "Tegula, GPU" : host_peer.name(row.routine);
}

static void print_row(const char *label, contest row, outcome result, double least_ratio, double most_behind)
{
    const double ratio = result.theirs / result.ours;
    const routine *r = &routines[row.routine];
    const double shorter = smaller(row.m, row.n), extra = abs(row.m - row.n);
    const double flops = (r->flops_over_n_cubed * shorter + r->flops_of_extra_row * extra) *
                         pow(shorter * parts_of(row.arithmetic), 2) * row.count;
    char rate[16] = "", share[16] = "", target[32] = "";
    if (flops > 0) {
        snprintf(rate, sizeof rate, "%.3g", flops / result.ours / 1e12);
        snprintf(share, sizeof share, "%.0f%%", 100 * flops / result.ours / gemm_rate(row.placement, row.arithmetic));
    }
    if (least_ratio > 0)
        snprintf(target, sizeof target, "%.2fx %s", least_ratio, ratio >= least_ratio ? "met" : "MISSED");
    if (most_behind > 0)
        snprintf(target, sizeof target, "+%g ms %s", 1e3 * most_behind,
                 result.ours - result.theirs <= most_behind ? "met" : "MISSED");
    const bool wrong = is_wrong(result, row);
    any_wrong |= wrong;
    printf("| %-24s | %-11s | %9.3f | %9.3f | %5.2fx | %-14s | %7s | %7s | %9.2f | %5" PRId64 " | %.0e%s |\n", label,
           peer_name(row), 1e3 * result.theirs, 1e3 * result.ours, ratio, target, rate, share, 1e3 * result.first,
           result.tasks, result.difference, wrong ? " WRONG" : "");
    fflush(stdout);
}

static contest parsed(const char *step)
{
    contest row;
    if (!parse_row(step, &row))
        give_up_with_usage("that is no step");
    return row;
}

static void note_stages(const char *label, contest row, outcome result)
{
    const double matrix =
        sizeof(double) * pow(row.n, 2) * (row.arithmetic == IN_FLOAT ? 0.5 : parts_of(row.arithmetic));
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
    const entry *listed = main_table;
    while (listed->step && strcmp(listed->step, step) != 0)
        listed++;
    const entry e = listed->step ? *listed : (entry){.step = step};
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
    for (const entry *e = main_table; e->step; e++)
        if (with_gpu || parsed(e->step).placement == HOST)
            run_step(e->step, note);
    const double spread = scheduler_spread(with_gpu ? "potrf:32768" : "host-potrf:4096");
    printf("\nThe slowest scheduler takes %.2fx the time of the fastest (target: 1.5x).\n", spread);
}

static void run_selected(const char *step, const char *note)
{
    int count = 0;
    for (const entry *e = main_table; e->step; e++) {
        if (selects(step, e->step)) {
            run_step(e->step, note);
            count++;
        }
    }
    if (count == 0)
        run_step(step, note);
}

static void take_steps(char **steps)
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

int run_steps(char **steps)
{
    printf("| %-24s | %-11s | %9s | %9s | %6s | %-14s | %7s | %7s | %9s | %5s | %s |\n", "Work", "Peer", "Peer, ms",
           "Ours, ms", "Ratio", "Target", "TFLOP/s", "Of GEMM", "First, ms", "Tasks", "Apart");
    puts("|---|---|--:|--:|--:|---|--:|--:|--:|--:|--:|");
    char *noted = NULL;
    size_t length = 0;
    notes = open_memstream(&noted, &length);
    if (!notes)
        give_up("the host is out of memory");
    take_steps(steps);
    printf("\n%s and %d cores for tasks\n", uses_gpu() ? device(1)->name : "No GPU", device(0)->workers);
    print_gemm_rates();
    fclose(notes);
    fputs(noted, stdout);
    free(noted);
    return any_wrong;
}
