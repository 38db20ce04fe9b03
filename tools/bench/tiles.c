/* How good the planner is: its choice against a sweep of tile sizes and splits, its prediction against the clock, and
 * products with a long k against the vendor's. */
#include "tools/bench/sweep.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const double LEAST_SHARE = 0.95, LARGEST_ERROR = 0.2;

enum { PRODUCTS_OF_A_TYPE = 40, LABEL_SIZE = 64 };

/* None of these is a size that the model was fitted to. */
static const char *const groups[][13] = {
    {"potrf:3500", "potrf:7500", "potrf:11264", "potrf:15000", "potrf:21000"},
    {"getrf:3000", "getrf:7680", "getrf:11000", "getrf:15000"},
    {"host-gemm:1500", "host-gemm:2600x1800x2200", "host-gemm:6000x400x1200", "host-gemm:900", "host-gemm:2100",
     "host-gemm:3000", "host-gemm:3200x3200x400", "host-gemm:500x5000x2500", "host-gemm:1200x1000x2000",
     "host-gemm:4800x1100x700", "host-gemm:1700x2900x1300", "host-gemm:700x1300x1100"},
    {"host-potrf:1500", "host-potrf:2800", "host-potrf:4400"},
    {"host-getrf:1400", "host-getrf:2600", "host-getrf:3600"},
};
static const char *const long_products[] = {
    "gemm:64x64x1048576",      "gemm:256x256x1000000",      "herk:64x1048576",      "herk:256x1000000",
    "host-gemm:64x64x1048576", "host-gemm:256x256x1000000", "host-herk:64x1048576", "host-herk:256x1000000",
};

/* Of the rows since the last summary. */
typedef struct {
    double log_shares, least_share, errors[PRODUCTS_OF_A_TYPE];
    int count;
} tally;

static bool any_wrong;

/* The workers start anew only when the placement changes. */
static trial open_where_it_runs(shape s)
{
    static placement current = DEVICE;
    if (s.placement != current)
        set_option("gpus", s.placement == HOST ? "0" : NULL);
    current = s.placement;
    return open_trial(s);
}

static const char *verdict_on(trial *t)
{
    any_wrong |= went_wrong(t);
    return went_wrong(t) ? " WRONG" : "";
}

static void print_contestants(const trial *t, const contestant list[], int count)
{
    for (int i = 1; i < count; i++) {
        char label[LABEL_SIZE];
        snprintf(label, sizeof label, "  tile=%" PRId64 " split_k=%d", list[i].tile, list[i].split);
        const tg_plan plan = dry_run(t, list[i].ctx);
        printf("| %-34s | %7" PRId64 " | %5" PRId64 " | %9.3f | %7s | %9s | %5s | %9.3f | %+4.0f%% | |\n", label,
               plan.tile, plan.tasks, 1e3 * list[i].median, "", "", "", 1e3 * plan.seconds,
               100 * (plan.seconds / list[i].median - 1));
    }
}

static void run_sweep(const char *row, tally *so_far, bool lists_all)
{
    trial t = open_where_it_runs(parse_shape(row));
    const tg_plan plan = dry_run(&t, NULL);
    contestant list[MOST_CONTESTANTS];
    const int count = list_contestants(t.shape, plan.tile, list);
    const contestant *best = compete(&t, list, count);
    const double share = best->median / list[0].median, error = plan.seconds / list[0].median - 1;
    printf("| %-34s | %7" PRId64 " | %5" PRId64 " | %9.3f | %7" PRId64
           " | %9.3f | %4.0f%% | %9.3f | %+4.0f%% | %.0e%s |\n",
           row, plan.tile, plan.tasks, 1e3 * list[0].median, best->tile ? best->tile : plan.tile, 1e3 * best->median,
           100 * share, 1e3 * plan.seconds, 100 * error, t.difference, verdict_on(&t));
    if (lists_all)
        print_contestants(&t, list, count);
    fflush(stdout);
    so_far->least_share = so_far->count ? fmin(so_far->least_share, share) : share;
    so_far->log_shares += log(share);
    so_far->errors[so_far->count++] = fabs(error);
    for (int i = 0; i < count; i++)
        tg_context_free(list[i].ctx);
    close_trial(&t);
}

static void summarize(FILE *to, const char *row, tally *group)
{
    const double share = exp(group->log_shares / group->count), error = median(group->errors, group->count);
    fprintf(to, "| %-13.*s | %6d | %5.1f%% %-6s | %5.1f%% | %5.1f%% %-6s |\n", (int)strcspn(row, ":"), row,
            group->count, 100 * share, share >= LEAST_SHARE ? "met" : "MISSED", 100 * group->least_share, 100 * error,
            error < LARGEST_ERROR ? "met" : "MISSED");
}

/* From 128 to 16384, evenly in the logarithm. Three in four are multiples of 64, and the others of 8. */
static int random_extent(unsigned short state[3])
{
    const int extent = (int)exp2(7 + 7 * erand48(state)), unit = erand48(state) < 0.75 ? 64 : 8;
    return extent / unit * unit;
}

static void sweep_products(tg_type type, FILE *summary)
{
    unsigned short state[3] = {(unsigned short)type, 5, 2026};
    char row[LABEL_SIZE];
    tally group = {0};
    while (group.count < PRODUCTS_OF_A_TYPE) {
        const int m = random_extent(state), n = random_extent(state), k = random_extent(state);
        snprintf(row, sizeof row, "%sgemm:%dx%dx%d", type_prefix(type), m, n, k);
        run_sweep(row, &group, false);
    }
    summarize(summary, row, &group);
}

static void sweep_group(const char *const rows[], FILE *summary)
{
    tally group = {0};
    while (rows[group.count])
        run_sweep(rows[group.count], &group, false);
    summarize(summary, rows[0], &group);
}

static void run_against_peer(const char *row)
{
    trial t = open_where_it_runs(parse_shape(row));
    const bool on_host = t.shape.placement == HOST;
    const int rounds = rounds_within_cap(on_host ? LEAST_ROUNDS : MOST_ROUNDS);
    const tg_plan plan = dry_run(&t, NULL);
    double ours[MOST_ROUNDS], theirs[MOST_ROUNDS];
    time_tegula(&t, NULL);
    for (int round = 0; round < rounds; round++) {
        if (on_host)
            let_threads_settle();
        theirs[round] = time_peer(&t);
        if (on_host)
            let_threads_settle();
        ours[round] = time_tegula(&t, NULL);
    }
    const double our_time = median(ours, rounds), their_time = median(theirs, rounds);
    printf("| %-26s | %-6s | %9.3f | %9.3f | %5.2fx | %9.3f | %7" PRId64 " | %5" PRId64 " | %.0e%s |\n", row,
           t.peer->name(GEMM), 1e3 * their_time, 1e3 * our_time, their_time / our_time, 1e3 * plan.seconds, plan.tile,
           plan.tasks, t.difference, verdict_on(&t));
    fflush(stdout);
    close_trial(&t);
}

static void begin_sweeps(void)
{
    printf("| %-34s | %7s | %5s | %9s | %7s | %9s | %5s | %9s | %5s | Apart |\n", "Work", "Tile", "Tasks", "Ours, ms",
           "Best", "Best, ms", "Share", "Predicted", "Error");
    puts("|---|--:|--:|--:|--:|--:|--:|--:|--:|--:|");
}

static bool is_wanted(const char *row, bool with_gpu, bool with_host)
{
    return parse_shape(row).placement == HOST ? with_host : with_gpu;
}

static void run_all_sweeps(bool with_gpu, bool with_host)
{
    char *text = NULL;
    size_t length = 0;
    FILE *summary = open_memstream(&text, &length);
    if (!summary)
        give_up("the host is out of memory");
    begin_sweeps();
    const tg_type types[] = {TG_DOUBLE, TG_FLOAT, TG_BFLOAT16};
    for (size_t i = 0; with_gpu && i < sizeof types / sizeof *types; i++)
        sweep_products(types[i], summary);
    for (size_t i = 0; i < sizeof groups / sizeof *groups; i++)
        if (is_wanted(groups[i][0], with_gpu, with_host))
            sweep_group(groups[i], summary);
    fclose(summary);
    printf(
        "\n| Work | Shapes | Share, geometric mean (target: %.0f%%) | Least share | Median error (target: %.0f%%) |\n"
        "|---|--:|---|--:|---|\n%s\n",
        100 * LEAST_SHARE, 100 * LARGEST_ERROR, text);
    free(text);
}

static void run_long_products(bool with_gpu, bool with_host)
{
    printf("| %-26s | %-6s | %9s | %9s | %6s | %9s | %7s | %5s | Apart |\n", "Work", "Peer", "Peer, ms", "Ours, ms",
           "Ratio", "Predicted", "Tile", "Tasks");
    puts("|---|---|--:|--:|--:|--:|--:|--:|--:|");
    for (size_t i = 0; i < sizeof long_products / sizeof *long_products; i++)
        if (is_wanted(long_products[i], with_gpu, with_host))
            run_against_peer(long_products[i]);
}

int run_tiles(char **arguments)
{
    bool with_gpu = true, with_host = true, with_sweeps = true, with_long = true, has_rows = false;
    for (; *arguments; arguments++) {
        char name[OPTION_NAME_SIZE];
        const char *value = split_option(*arguments, name);
        if (value) {
            set_option(name, value);
        } else if (strcmp(name, "gpu") == 0 || strcmp(name, "host") == 0) {
            *(*name == 'g' ? &with_host : &with_gpu) = false;
        } else if (strcmp(name, "sweeps") == 0 || strcmp(name, "long") == 0) {
            *(*name == 's' ? &with_long : &with_sweeps) = false;
        } else {
            if (!has_rows)
                begin_sweeps();
            has_rows = true;
            run_sweep(*arguments, &(tally){0}, true);
        }
    }
    with_gpu = with_gpu && !has_rows && uses_gpu();
    if (!has_rows && !with_host)
        require_gpu();
    if (!has_rows && with_sweeps)
        run_all_sweeps(with_gpu, with_host);
    if (!has_rows && with_long)
        run_long_products(with_gpu, with_host);
    return any_wrong;
}
