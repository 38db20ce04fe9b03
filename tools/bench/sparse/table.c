#include "tools/bench/sparse/sparse.h"

#include <math.h>
#include <omp.h>
#include <stdlib.h>
#include <string.h>

static const char usage[] =
    "Usage: tegula-bench sparse [WORD...]\n"
    "Families: stencil5, stencil7, stencil27, rmat, uniform, banded, block. All of them, unless some are named.\n"
    "Works with a target, or `targets`: spmv, spmm:K, sddmm:K, sddmm-half:K and spsv, where K is 32 or 128.\n"
    "Works without, or `extras`: spmm-columns:K, spsm:32 and, on the family block, sddmm-bsr16:128, sddmm-bsr32:128.\n"
    "A work without :K stands for all its rows. `small` is SpMV and conjugate gradients on small stencils.\n"
    "If no work is named, `targets` and, on a GPU, `small` are run.\n"
    "  cpu         no GPU, and OpenMP as the peer; `targets` is then spmm, sddmm and, on the stencils, spmv\n"
    "  brief       the same as rounds=1 seconds=0.03 peer=default\n"
    "  scale=N     matrices with about an Nth of the rows (1)\n"
    "  calls=N     chained calls in a sample, at most 500 (100)\n"
    "  seconds=S   fewer calls where a sample would take longer, but at least one (0.15)\n"
    "  rounds=N    samples, whose median counts, at most 31 (5, and 15 for `small`)\n"
    "  peer=WHICH  best of its algorithms and layouts, default or none (best)\n"
    "Any other NAME=VALUE, such as analysis=quick, is an option of Tegula's. All hold for the whole run.\n";

static const char *const families[FAMILIES] = {"stencil5", "stencil7", "stencil27", "rmat",
                                               "uniform",  "banded",   "block"};

typedef struct {
    double mean, least;
} target;

/* Those of one use are neighbours, and share an analysis. */
static const struct work {
    const char *name;
    tg_sparse_use use;
    tg_type type;
    int width;
    target on_gpu, on_host;
    bool by_columns;
    int block;
} works[] = {
    {"spmv", TG_FOR_SPMV, TG_DOUBLE, 1, {0.95, 0}, .on_host = {0.75, 0}},
    {"spmm:32", TG_FOR_SPMM, TG_FLOAT, 32, {1.3, 0.9}, .on_host = {1.5, 0}},
    {"spmm:128", TG_FOR_SPMM, TG_FLOAT, 128, {1.3, 0.9}, .on_host = {1.5, 0}},
    {"spmm-columns:32", TG_FOR_SPMM, TG_FLOAT, 32, .by_columns = true},
    {"spmm-columns:128", TG_FOR_SPMM, TG_FLOAT, 128, .by_columns = true},
    {"sddmm:32", TG_FOR_SDDMM, TG_FLOAT, 32, {1.5, 0.9}, .on_host = {1.5, 0}},
    {"sddmm:128", TG_FOR_SDDMM, TG_FLOAT, 128, {1.5, 0.9}, .on_host = {1.5, 0}},
    {"sddmm-half:32", TG_FOR_SDDMM, TG_HALF, 32, .on_gpu = {1.5, 0.9}},
    {"sddmm-half:128", TG_FOR_SDDMM, TG_HALF, 128, .on_gpu = {1.5, 0.9}},
    {"spsv", TG_FOR_SPSM, TG_DOUBLE, 1, .on_gpu = {0.95, 0}},
    {"spsm:32", TG_FOR_SPSM, TG_DOUBLE, .width = 32},
    {"sddmm-bsr16:128", TG_FOR_SDDMM, TG_HALF, 128, .block = 16},
    {"sddmm-bsr32:128", TG_FOR_SDDMM, TG_HALF, 128, .block = 32},
};

enum { WORKS = sizeof works / sizeof *works, MOST_CALLS = 500, USUAL_ROUNDS = 5, SMALL_ROUNDS = 15 };
enum { REHEARSAL_SCALE = 1000 };

typedef struct {
    rules by;
    int scale;
    bool has_family[FAMILIES], has_work[WORKS];
    bool names_families, names_works, has_targets, has_extras, has_small, is_on_host;
} request;

typedef struct {
    double sum_of_logs, least;
    int count;
} tally;

static bool any_wrong;

_Noreturn static void refuse(const char *word)
{
    fputs(usage, stderr);
    fprintf(stderr, "tegula-bench: cannot use %s\n", word);
    exit(2);
}

static int number_up_to(int most, const char *word, const char *value)
{
    const int number = parse_number(&value);
    if (number == 0 || number > most || *value)
        refuse(word);
    return number;
}

static void parse_option(request *r, const char *word, const char *name, const char *value)
{
    static const char *const peers[] = {[BEST_PEER] = "best", [DEFAULT_PEER] = "default", [NO_PEER] = "none"};
    if (strcmp(name, "scale") == 0) {
        r->scale = number_up_to(1000000, word, value);
    } else if (strcmp(name, "calls") == 0) {
        r->by.calls = number_up_to(MOST_CALLS, word, value);
    } else if (strcmp(name, "rounds") == 0) {
        r->by.rounds = number_up_to(MOST_CONTEST_ROUNDS, word, value);
    } else if (strcmp(name, "seconds") == 0) {
        char *end = NULL;
        r->by.budget = strtod(value, &end);
        if (*end || !(r->by.budget > 0))
            refuse(word);
    } else if (strcmp(name, "peer") == 0) {
        for (r->by.peer = BEST_PEER; strcmp(value, peers[r->by.peer]) != 0; r->by.peer++)
            if (r->by.peer == NO_PEER)
                refuse(word);
    } else {
        set_option(name, value);
    }
}

static bool parse_name(request *r, const char *word)
{
    bool is_family = false, is_work = false;
    for (int i = 0; i < FAMILIES; i++)
        if (strcmp(word, families[i]) == 0)
            is_family = r->has_family[i] = true;
    for (int i = 0; i < WORKS; i++)
        if (strcmp(word, works[i].name) == 0 || selects(word, works[i].name))
            is_work = r->has_work[i] = true;
    if (strcmp(word, "targets") == 0)
        is_work = r->has_targets = true;
    if (strcmp(word, "extras") == 0)
        is_work = r->has_extras = true;
    if (strcmp(word, "small") == 0)
        is_work = r->has_small = true;
    r->names_families |= is_family;
    r->names_works |= is_work;
    return is_family || is_work;
}

static target target_of(const request *r, const struct work *w)
{
    return r->by.at->is_gpu ? w->on_gpu : w->on_host;
}

static const place *chosen_place(bool is_on_host)
{
    if (is_on_host)
        set_option("gpus", "0");
    const bool has_gpu = uses_gpu();
#ifdef HAVE_CUDA
    if (has_gpu)
        return &on_gpu;
#endif
    (void)has_gpu;
    return &on_host;
}

static request parse_request(char **words)
{
    request r = {.by = {.calls = 100, .budget = 0.15}, .scale = 1};
    for (; *words; words++) {
        char name[OPTION_NAME_SIZE];
        const char *value = split_option(*words, name);
        if (value)
            parse_option(&r, *words, name, value);
        else if (strcmp(*words, "cpu") == 0)
            r.is_on_host = true;
        else if (strcmp(*words, "brief") == 0)
            r.by =
                (rules){.peer = r.by.peer ? r.by.peer : DEFAULT_PEER, .calls = r.by.calls, .rounds = 1, .budget = 0.03};
        else if (!parse_name(&r, *words))
            refuse(*words);
    }
    r.by.at = chosen_place(r.is_on_host);
    r.has_small |= !r.names_works && r.by.at->is_gpu;
    for (int i = 0; i < WORKS; i++) {
        r.has_work[i] |= (r.has_targets || !r.names_works) && target_of(&r, &works[i]).mean > 0;
        r.has_work[i] |= r.has_extras && works[i].on_gpu.mean == 0;
    }
    return r;
}

static bool has_row(const request *r, family_id family, int work)
{
    if (!r->has_work[work] || (r->names_families && !r->has_family[family]))
        return false;
    if (works[work].block)
        return family == BLOCKS;
    return works[work].use != TG_FOR_SPMV || r->by.at->is_gpu || r->names_families || family <= STENCIL_27;
}

/* Leaves the cell empty for what was not measured. */
static void print_cell(double value, int decimals, const char *unit)
{
    if (value != 0)
        printf(" %.*f%s |", decimals, value, unit);
    else
        fputs(" |", stdout);
}

static void print_verdict(sparse_score s)
{
    any_wrong |= s.is_wrong || s.has_failed;
    printf(" %d | %.3g | %.0e%s |\n", s.calls, s.tasks, s.error, s.has_failed ? " FAILED" : s.is_wrong ? " WRONG" : "");
    fflush(stdout);
}

static void print_row(family_id family, const struct work *w, structure S, sparse_score s)
{
    printf("| %s | %s | %.1f | %s |", w->name, families[family], 1e-6 * (double)S.entries,
           s.theirs > 0 ? s.peer.name : "none");
    print_cell(1e3 * s.theirs, 3, "");
    print_cell(1e3 * s.ours, 3, "");
    print_cell(s.has_failed ? 0 : s.theirs / s.ours, 2, "x");
    print_cell(s.theirs > 0 ? 1e3 * s.peer.analysis : 0, 2, "");
    if (s.analysis > 0)
        printf(" %.1f + %.1f |", 1e3 * s.wrap, 1e3 * s.analysis);
    else
        fputs(" |", stdout);
    print_cell(1e3 * s.first, 2, "");
    print_verdict(s);
}

static void count_in(tally *t, sparse_score s)
{
    if (s.theirs == 0 || s.is_wrong || s.has_failed)
        return;
    t->sum_of_logs += log(s.theirs / s.ours);
    t->least = t->count++ ? fmin(t->least, s.theirs / s.ours) : s.theirs / s.ours;
}

/* Without tallies it prints nothing. */
static void run_family(const request *r, family_id family, tally tallies[WORKS])
{
    const place *at = r->by.at;
    const struct work *last = NULL;
    structure S = {0};
    tg_matrix analyzed = {0};
    for (int i = 0; i < WORKS; i++) {
        const struct work *w = &works[i];
        if (!has_row(r, family, i))
            continue;
        if (last && (w->use != last->use || w->block))
            must(tg_free(&analyzed));
        if (!last || w->block) {
            release_structure(at, &S);
            S = placed_structure(at, w->block ? generate_bsr(w->block, r->scale) : generate_family(family, r->scale));
        }
        last = w;
        const problem p = {w->use, w->type, S, w->width, .by_columns = w->by_columns};
        const sparse_score s = run_sparse_contest(&r->by, p, &analyzed);
        if (tallies) {
            print_row(family, w, S, s);
            count_in(&tallies[i], s);
        }
    }
    must(tg_free(&analyzed));
    release_structure(at, &S);
}

/* Or the first family's analyses would include the loading of both sides' kernels. */
static void rehearse(request r)
{
    r.scale = REHEARSAL_SCALE;
    r.by.calls = r.by.rounds = 1;
    r.names_families = r.has_family[BLOCKS] = true;
    run_family(&r, BLOCKS, NULL);
}

static void print_summary(const request *r, const tally tallies[WORKS])
{
    puts("\n| Work | Families | Geometric mean | Target | Least | Target |\n|---|--:|--:|---|--:|---|");
    for (int i = 0; i < WORKS; i++) {
        if (tallies[i].count == 0)
            continue;
        const target wanted = target_of(r, &works[i]);
        const double figures[][2] = {{exp(tallies[i].sum_of_logs / tallies[i].count), wanted.mean},
                                     {tallies[i].least, wanted.least}};
        printf("| %s | %d |", works[i].name, tallies[i].count);
        for (int j = 0; j < 2; j++) {
            print_cell(figures[j][0], 2, "x");
            print_cell(figures[j][1], 2, figures[j][0] >= figures[j][1] ? "x met" : "x MISSED");
        }
        putchar('\n');
    }
}

static void run_large(request r)
{
    tally tallies[WORKS] = {0};
    r.by.rounds = r.by.rounds ? r.by.rounds : USUAL_ROUNDS;
    if (r.by.at->is_gpu)
        rehearse(r);
    puts("| Work | Family | Entries, M | Peer | Peer, ms | Ours, ms | Ratio | Peer's analysis, ms "
         "| Our wrap + analysis, ms | First call, ms | Calls | Tasks a call | Error |\n"
         "|---|---|--:|---|--:|--:|--:|--:|--:|--:|--:|--:|--:|");
    for (family_id family = 0; family < FAMILIES; family++)
        run_family(&r, family, tallies);
    if (r.by.peer != NO_PEER)
        print_summary(&r, tallies);
    putchar('\n');
}

static void print_small_row(const char *work, int side, sparse_score s)
{
    printf("| %s | %d x %d | %s |", work, side, side, s.theirs > 0 ? s.peer.name : "none");
    print_cell(1e6 * s.theirs, 1, "");
    print_cell(1e6 * s.ours, 1, "");
    print_cell(s.theirs > 0 ? 1e6 * (s.ours - s.theirs) : 0, 1, "");
    print_verdict(s);
}

static void run_small(rules by)
{
    static const int sides[] = {32, 100, 316, 1000};
    by.rounds = by.rounds ? by.rounds : SMALL_ROUNDS;
    by.budget = HUGE_VAL;
    by.peer = by.at->is_gpu ? by.peer : NO_PEER;
    puts("| Work | Stencil | Peer | Peer, us | Ours, us | Added, us | Calls | Tasks a call | Error |\n"
         "|---|---|---|--:|--:|--:|--:|--:|--:|");
    for (size_t i = 0; i < sizeof sides / sizeof *sides; i++) {
        problem p = {TG_FOR_SPMV, TG_DOUBLE, placed_structure(by.at, generate_square_stencil(sides[i])), .width = 1};
        tg_matrix analyzed = {0};
        print_small_row("spmv", sides[i], run_sparse_contest(&by, p, &analyzed));
        must(tg_free(&analyzed));
        release_structure(by.at, &p.S);
    }
    for (size_t i = 0; i < sizeof sides / sizeof *sides; i++)
        print_small_row("iteration of CG", sides[i], run_gradients_contest(&by, sides[i]));
    putchar('\n');
}

int run_sparse(char **arguments)
{
    if (*arguments && strcmp(*arguments, "--help") == 0)
        return fputs(usage, stdout) < 0;
    if (omp_get_proc_bind() != omp_proc_bind_false)
        give_up("OpenMP has bound this thread, and Tegula's workers would share its core: set OMP_PROC_BIND=false");
    const request r = parse_request(arguments);
    if (memchr(r.has_work, true, sizeof r.has_work))
        run_large(r);
    if (r.has_small)
        run_small(r.by);
    release_operands(r.by.at);
    const tg_device_info *device = NULL;
    must(tg_device(r.by.at->is_gpu, &device));
    if (r.by.at->is_gpu)
        puts(device->name);
    else
        printf("%s: %d cores for tasks, %d threads for OpenMP\n", device->name, device->workers, omp_get_max_threads());
    return any_wrong;
}
