/* tegula-bench kernels: a row for each shape, and the means beside their targets. */
#include "runtime/types.h"
#include "tools/bench/bench.h"
#include "tools/bench/kernels/kernels.h"

#include <math.h>
#include <string.h>

static const char usage[] =
    "Usage: tegula-bench kernels [double] [float] [bfloat16] [shapes=N] [seed=N] [search=off] [samples=FILE]\n"
    "By default 40 shapes of seed 1 in each type, with the search. Seed 1 is never used to fit the model.\n";

enum { MOST_SHAPES = 1000, REPEATS = 1000 };

static const struct {
    tg_type type;
    double least_mean, most_difference;
} types[] = {{TG_DOUBLE, 1, 1e-13}, {TG_FLOAT, 1.05, 1e-4}, {TG_BFLOAT16, 1, 1e-2}};

typedef struct {
    int shapes;
    unsigned seed, types;
    kernel_rules rules;
} request;

typedef struct {
    double logs;
    int count;
} mean;

static void add_ratio(mean *m, double ratio)
{
    m->logs += ratio > 0 ? log(ratio) : 0;
    m->count += ratio > 0;
}

static double mean_of(mean m)
{
    return m.count > 0 ? exp(m.logs / m.count) : NAN;
}

typedef struct {
    mean first, best, nvidia_first, nvidia_best, headroom, codelet, by_class[SHAPE_CLASSES];
    double slowest, errors[MOST_SHAPES], queries[MOST_SHAPES], cached[MOST_SHAPES];
    int count, picked, searched;
    bool is_wrong;
} tally;

static void time_queries(const request *r, const lt_shape *shape, tally *t)
{
    const tg_matmul_problem matmul = lt_matmul(shape);
    tg_matmul_config configs[PICKS];
    tg_backend backend;
    tg_heuristics *fresh = NULL;
    must(tg_backend_of(TG_TARGET_CUBLASLT, &backend));
    must(tg_heuristics_create(&fresh, r->rules.gpu, &backend));
    const double began = seconds();
    must(tg_matmul_best(fresh, &matmul, 0, configs, &(int){PICKS}));
    const double answered = seconds();
    for (int i = 0; i < REPEATS; i++)
        must(tg_matmul_best(fresh, &matmul, 0, configs, &(int){PICKS}));
    t->cached[t->count] = (seconds() - answered) / REPEATS;
    t->queries[t->count] = answered - began;
    tg_heuristics_free(fresh);
}

static void run_shape(const request *r, int type, tally *t)
{
    const lt_shape s = draw_shape(types[type].type, r->seed, t->count);
    time_queries(r, &s, t);
    const kernel_outcome o = run_kernel_contest(&r->rules, s);
    const bool is_wrong = !(o.difference <= types[type].most_difference);
    const double ratio = o.by_default / o.codelet;
    printf("| %s | %s | %d x %d x %d %c%c | %.1f | %.1f | %.1f | %.1f | %.2fx%s | %d | %.0e%s |\n",
           type_name(s.input_type), class_names[t->count % SHAPE_CLASSES], s.m, s.n, s.k, "NT"[s.op_a], "NT"[s.op_b],
           1e6 * o.by_default, 1e6 * o.best, 1e6 * o.ours.first, 1e6 * o.predicted, ratio, o.is_picked ? " picked" : "",
           o.searched, o.difference, is_wrong ? " WRONG" : "");
    fflush(stdout);
    add_ratio(&t->first, o.best / o.ours.first);
    add_ratio(&t->best, o.best / o.ours.best);
    add_ratio(&t->nvidia_first, o.best / o.nvidia.first);
    add_ratio(&t->nvidia_best, o.best / o.nvidia.best);
    add_ratio(&t->headroom, o.by_default / o.best);
    add_ratio(&t->codelet, ratio);
    add_ratio(&t->by_class[t->count % SHAPE_CLASSES], ratio);
    t->slowest = t->count == 0 ? ratio : fmin(t->slowest, ratio);
    t->errors[t->count++] = fabs(o.predicted / o.ours.first - 1);
    t->picked += o.is_picked;
    t->searched += o.searched;
    t->is_wrong |= is_wrong;
}

static const char *verdict(bool is_met)
{
    return is_met ? "met" : "MISSED";
}

static void print_means(const request *r, int type, tally *t)
{
    printf("\n%s, %d shapes, geometric means:\n", type_name(types[type].type), t->count);
    if (r->rules.searches) {
        printf("  of the best of %d kernels a shape, the first pick reaches %.1f%% (93%% %s), the best of %d picks "
               "%.1f%% (98%% %s), on %d shapes\n",
               t->searched / t->count, 100 * mean_of(t->first), verdict(mean_of(t->first) >= 0.93), PICKS,
               100 * mean_of(t->best), verdict(mean_of(t->best) >= 0.98), t->first.count);
        printf("  cuBLAS's default reaches %.1f%%\n", 100 / mean_of(t->headroom));
    }
    if (t->nvidia_first.count > 0)
        printf("  nvMatmulHeuristics' first pick reaches %.1f%%, its best of %d %.1f%%, on %d shapes\n",
               100 * mean_of(t->nvidia_first), PICKS, 100 * mean_of(t->nvidia_best), t->nvidia_first.count);
    printf("  the codelet against the default: %.3fx (%.2fx %s), at worst %.2fx (0.93x %s); %d are our picks\n  ",
           mean_of(t->codelet), types[type].least_mean, verdict(mean_of(t->codelet) >= types[type].least_mean),
           t->slowest, verdict(t->slowest >= 0.93), t->picked);
    for (int kind = 0; kind < SHAPE_CLASSES; kind++)
        printf("%s %.2fx%s", class_names[kind], mean_of(t->by_class[kind]), kind + 1 < SHAPE_CLASSES ? ", " : "\n");
    const double error = median(t->errors, t->count), query = median(t->queries, t->count),
                 cached = median(t->cached, t->count);
    printf("  medians: the predicted time errs by %.1f%% (20%% %s); a query takes %.0f us (200 %s; at most %.0f), a "
           "cached one %.2f us (1 %s)\n",
           100 * error, verdict(error < 0.2), 1e6 * query, verdict(query < 200e-6), 1e6 * t->queries[t->count - 1],
           1e6 * cached, verdict(cached < 1e-6));
}

static bool parse_argument(const char *argument, request *r)
{
    for (int i = 0; i < COUNT_OF(types); i++) {
        if (strcmp(argument, type_name(types[i].type)) == 0) {
            r->types |= 1U << i;
            return true;
        }
    }
    char name[OPTION_NAME_SIZE];
    const char *value = split_option(argument, name);
    if (!value)
        return false;
    if (strcmp(name, "samples") == 0)
        return (r->rules.samples = fopen(value, "we")) != NULL;
    if (strcmp(name, "search") == 0)
        return (r->rules.searches = strcmp(value, "on") == 0) || strcmp(value, "off") == 0;
    const int number = parse_number(&value);
    if (strcmp(name, "seed") == 0)
        r->seed = (unsigned)number;
    else if (strcmp(name, "shapes") == 0 && number <= MOST_SHAPES)
        r->shapes = number;
    else
        return false;
    return number > 0 && !*value;
}

int run_kernels(char **arguments)
{
    tg_hardware gpu;
    request r = {.shapes = 40, .seed = 1, .rules = {.gpu = &gpu, .searches = true}};
    for (; *arguments; arguments++) {
        if (parse_argument(*arguments, &r))
            continue;
        fputs(usage, stderr);
        give_up("that is no argument of kernels, or its file cannot be written");
    }
    tg_backend backend;
    must(tg_hardware_of_gpu(TG_CURRENT_GPU, &gpu));
    must(tg_backend_of(TG_TARGET_CUBLASLT, &backend));
    must(tg_heuristics_create(&r.rules.engine, &gpu, &backend));
    timer_open();
    r.rules.has_nvidia = nvidia_open();

    static tally tallies[COUNT_OF(types)];
    puts("| Type | Class | Shape | Default, us | Best, us | First pick, us | Predicted, us | Codelet | Searched | "
         "Apart |");
    puts("|---|---|---|--:|--:|--:|--:|---|--:|--:|");
    for (int i = 0; i < COUNT_OF(types); i++) {
        timer_fill(types[i].type);
        while ((r.types == 0 || r.types >> i & 1) && tallies[i].count < r.shapes)
            run_shape(&r, i, &tallies[i]);
    }
    bool is_wrong = false;
    for (int i = 0; i < COUNT_OF(types); i++) {
        if (tallies[i].count > 0)
            print_means(&r, i, &tallies[i]);
        is_wrong |= tallies[i].is_wrong;
    }
    printf("\n%s, cuBLASLt %zu%s\n", gpu.name, cublasLtGetVersion(),
           r.rules.has_nvidia ? "" : "; libnvMatmulHeuristics.so.0 was not found");
    tg_heuristics_free(r.rules.engine);
    if (r.rules.samples && fclose(r.rules.samples))
        give_up("the samples could not be written");
    return is_wrong;
}
