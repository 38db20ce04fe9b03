/* tegula plan */
#include "tools/tegula/commands.h"
#include "tools/tegula/failure.h"
#include "tools/tegula/measure.h"
#include "tools/tegula/plan_call.h"
#include "tools/tegula/plan_kernels.h"
#include "tools/tegula/ranks.h"
#include "tools/tegula/report.h"

#include <inttypes.h>
#include <string.h>

enum {
    FLAG_TYPE,
    FLAG_GPU,
    FLAG_GPUS,
    FLAG_CORES,
    FLAG_GRID,
    FLAG_TILE,
    FLAG_SPLIT_K,
    FLAG_MATH,
    FLAG_BETA,
    FLAG_SIDE,
    FLAG_PRECISION, /* from here on, gemm's alone */
    FLAG_LAYOUT,
    FLAG_BATCH,
    FLAG_TARGET,
    FLAG_SEARCH,
    FLAG_TOP,
    FLAG_COUNT
};

enum { DEFAULT_TOP = 8, MOST_GPUS = 64, MOST_CORES = 65536 };

/* Another machine's host is not limited by this one's memory. */
static const int64_t AMPLE_MEMORY = (int64_t)1 << 59;

#define COUNT(array) ((int)(sizeof(array) / sizeof *(array)))
#define DEFINE_CHOICES(function, ...)                      \
    static const char *function(int index)                 \
    {                                                      \
        static const char *const names[] = {__VA_ARGS__};  \
        return index < COUNT(names) ? names[index] : NULL; \
    }

/* In the order of their enums. */
DEFINE_CHOICES(type_choice, "s", "d", "c", "z", "half", "bfloat16")
DEFINE_CHOICES(type_title, "float", "double", "complex float", "complex double", "half", "bfloat16")
DEFINE_CHOICES(side_choice, "left", "right")
DEFINE_CHOICES(beta_choice, "0", "1", "any")
DEFINE_CHOICES(layout_choice, "nn", "nt", "tn", "tt", "nn-row", "nt-row", "tn-row", "tt-row")
DEFINE_CHOICES(search_choice, "default", "quick", "thorough", "few-kernels")

static const unsigned search_flags[] = {0, TG_SEARCH_QUICK, TG_SEARCH_THOROUGH, TG_SEARCH_FEW_KERNELS};

static const char *target_choice(int index)
{
    return tg_target_name((tg_target)index);
}

/* Those that tg_gemm takes. The first are those of the types, in their order. */
static const struct {
    const char *three_letters, *five_letters;
    tg_type type, result_type;
    bool is_tf32;
} precisions[] = {
    {"SSS", "SSSSS", TG_FLOAT, TG_FLOAT, false},
    {"DDD", "DDDDD", TG_DOUBLE, TG_DOUBLE, false},
    {"CCC", "CCCCC", TG_COMPLEX_FLOAT, TG_COMPLEX_FLOAT, false},
    {"ZZZ", "ZZZZZ", TG_COMPLEX_DOUBLE, TG_COMPLEX_DOUBLE, false},
    {"HSH", "HHHSH", TG_HALF, TG_HALF, false},
    {"TST", "TTTST", TG_BFLOAT16, TG_BFLOAT16, false},
    {"HSS", "HHSSS", TG_HALF, TG_FLOAT, false},
    {"TSS", "TTSSS", TG_BFLOAT16, TG_FLOAT, false},
    {"SFS", "SSSFS", TG_FLOAT, TG_FLOAT, true},
    {"CFC", "CCCFC", TG_COMPLEX_FLOAT, TG_COMPLEX_FLOAT, true},
};

typedef struct {
    tg_hardware cpu, gpu;
    tg_machine machine;
    int cores;
    bool is_this_one;
} site;

static bool read_flag(const arguments *given, int index, int64_t least, int64_t most, int64_t *number)
{
    return !given->values[index] ||
           read_count(given->values[index], plan_command.flags[index].name, least, most, number);
}

static bool find_gpu(const arguments *given, site *s)
{
    const char *name = given->values[FLAG_GPU];
    const bool is_asked_for = name || given->values[FLAG_GPUS];
    int64_t gpus = !is_asked_for && option_is("gpus", "0") ? 0 : 1;
    if (!read_flag(given, FLAG_GPUS, name ? 1 : 0, MOST_GPUS, &gpus) ||
        (name && !succeeded(tg_hardware_named(name, &s->gpu))))
        return false;
    if (name || (gpus > 0 && tg_hardware_of_gpu(TG_CURRENT_GPU, &s->gpu) == TG_OK)) {
        s->machine.gpu = &s->gpu;
        s->machine.gpus = (int)gpus;
    }
    return s->machine.gpu || !is_asked_for || gpus == 0 ||
           refuse("there is no GPU here, so --gpus needs --gpu to name one, such as H100_SXM");
}

/* The options and the streams may leave the workers less than the machine has. */
static bool count_workers(site *s)
{
    const tg_device_info *device = NULL;
    if (!succeeded(tg_device(0, &device)))
        return false;
    s->cores = device->workers;
    for (s->machine.gpus = 0; tg_device(1 + s->machine.gpus, &device) == TG_OK && device;)
        s->machine.gpus++;
    s->machine.gpu = s->machine.gpus > 0 ? s->machine.gpu : NULL;
    return succeeded(tg_hardware_of_cores(s->cores > 0 ? s->cores : 1, &s->cpu));
}

static bool find_site(const arguments *given, site *s)
{
    const char *const *values = given->values;
    *s = (site){.machine = {.cpu = &s->cpu, .grid_rows = 1, .grid_cols = 1},
                .is_this_one = !values[FLAG_GPU] && !values[FLAG_GPUS] && !values[FLAG_CORES] && !values[FLAG_GRID]};
    int64_t cores = TG_ALL_CORES;
    if (!read_flag(given, FLAG_CORES, 1, MOST_CORES, &cores) || !succeeded(tg_hardware_of_cores((int)cores, &s->cpu)))
        return false;
    s->cpu.memory = AMPLE_MEMORY;
    s->cores = s->cpu.multiprocessors;
    return find_gpu(given, s) && read_grid_shape(values[FLAG_GRID], &s->machine.grid_rows, &s->machine.grid_cols) &&
           (!s->is_this_one || count_workers(s));
}

static bool pass_options(const arguments *given)
{
    static const char *const options[FLAG_COUNT] = {
        [FLAG_TILE] = "tile", [FLAG_SPLIT_K] = "split_k", [FLAG_MATH] = "math"};
    for (int i = 0; i < FLAG_COUNT; i++)
        if (options[i] && given->values[i] && !succeeded(tg_set(NULL, options[i], given->values[i])))
            return false;
    return true;
}

static bool check_flags(const arguments *given, int routine, bool is_gemm)
{
    for (int i = FLAG_PRECISION; i < FLAG_COUNT && !is_gemm; i++)
        if (given->values[i])
            return refuse("%s is for gemm alone%s", plan_command.flags[i].name,
                          i == FLAG_PRECISION ? "; use --type" : "");
    for (int i = FLAG_BETA; i <= FLAG_SIDE; i++) {
        const char *argument = plan_command.flags[i].name + strlen("--");
        if (given->values[i] && !routine_takes(routine, argument))
            return refuse("%s has no %s", routine_name(routine), argument);
    }
    return !given->values[FLAG_PRECISION] || (!given->values[FLAG_TYPE] && !given->values[FLAG_MATH]) ||
           refuse("--precision says what --type and --math would: give it or them");
}

static void report_machine(const site *s)
{
    const tg_machine *m = &s->machine;
    const int cores = s->cores;
    say("machine:        ");
    if (m->grid_rows > 1 || m->grid_cols > 1)
        say("%d x %d ranks, each with ", m->grid_rows, m->grid_cols);
    if (m->gpu)
        say("%d %s and ", m->gpus, m->gpu->name);
    say("%d core%s of %s\n", cores, plural(cores), s->cpu.name);
    json_open_object("machine");
    json_text("cpu", s->cpu.name);
    json_integer("cores", cores);
    json_text("gpu", m->gpu ? m->gpu->name : NULL);
    json_integer("gpus", m->gpus);
    json_integer("grid_rows", m->grid_rows);
    json_integer("grid_cols", m->grid_cols);
    json_truth("is_checked", m->gpu && m->gpu->is_checked);
    json_close();
    if (m->gpu && !m->gpu->is_checked)
        say("                the model has not been compared with measurements on this card\n");
}

static void report_bytes(const char *label, const char *name, int64_t bytes)
{
    static const char *const units[] = {"bytes", "kB", "MB", "GB", "TB", "PB", "EB"};
    double amount = (double)bytes;
    int unit = 0;
    for (; amount >= 999.5; unit++)
        amount /= 1000;
    say("%-15s %.3g %s\n", label, amount, units[unit]);
    json_integer(name, bytes);
}

static bool report_dry_run(const planned_call *call, const site *s)
{
    tg_plan plan;
    if (!dry_run(call, s->is_this_one ? NULL : &s->machine, &plan))
        return false;
    json_open_object("dry_run");
    say("tasks:          %" PRId64 "\ntile:           %" PRId64 "\nflops:          %.4g\n", plan.tasks, plan.tile,
        plan.flops);
    json_integer("tasks", plan.tasks);
    json_integer("tile", plan.tile);
    json_number("flops", plan.flops);
    report_bytes("sent:", "bytes_sent", plan.bytes_sent);
    report_bytes("host workspace:", "host_workspace", plan.host_workspace);
    report_bytes("GPU workspace:", "gpu_workspace", plan.gpu_workspace);
    say("predicted time: %.4g s", plan.seconds);
    if (plan.flops > 0 && plan.seconds > 0)
        say(", %.4g TFLOP/s", 1e-12 * plan.flops / plan.seconds);
    say("\n");
    json_number("seconds", plan.seconds);
    json_close();
    return true;
}

static void report_heading(const planned_call *call, const char *label, const char *type, const site *s)
{
    say("call:           ");
    report_call(call);
    say(", in %s\n", type);
    json_text(label, type);
    report_machine(s);
}

/* -1 when tg_gemm does not take it. */
static int find_precision(const char *letters)
{
    for (int i = 0; i < COUNT(precisions); i++)
        if (strcmp(letters, precisions[i].three_letters) == 0 || strcmp(letters, precisions[i].five_letters) == 0)
            return i;
    return -1;
}

static const char *precision_of(tg_type type, const site *s)
{
    const bool may_use_tf32 = s->machine.gpu && s->gpu.peak.tf32 > 0 && option_is("math", "tf32");
    for (int i = 0; i < COUNT(precisions) && may_use_tf32; i++)
        if (precisions[i].type == type && precisions[i].is_tf32)
            return precisions[i].three_letters;
    return precisions[type].three_letters;
}

static bool plan_whole_product(const arguments *given, const tg_matmul_problem *problem, planned_call *call,
                               const site *s)
{
    const int row = find_precision(problem->precision);
    if (row < 0 || problem->batch > 1) {
        say("\nThere is no dry run, since tg_gemm takes no %s.\n", row < 0 ? "such precision" : "batch");
        json_text("dry_run", NULL);
        return true;
    }
    call->type = precisions[row].type;
    call->result_type = precisions[row].result_type;
    say("\nThe whole call of tg_gemm\n");
    return (!given->values[FLAG_PRECISION] ||
            succeeded(tg_set(NULL, "math", precisions[row].is_tf32 ? "tf32" : "default"))) &&
           report_dry_run(call, s);
}

static bool plan_product(const arguments *given, planned_call *call, const site *s)
{
    static ranking ranked;
    const char *of_type = precision_of(call->type, s);
    tg_matmul_problem problem = {.m = call->sizes[0],
                                 .n = call->sizes[1],
                                 .k = call->sizes[2],
                                 .precision = given->values[FLAG_PRECISION] ? given->values[FLAG_PRECISION] : of_type,
                                 .layout = call->layout,
                                 .beta = (tg_beta_kind)given->choices[FLAG_BETA],
                                 .batch = 1};
    const tg_hardware *hardware = s->machine.gpu ? s->machine.gpu : &s->cpu;
    const tg_target usual = hardware->is_cpu ? TG_TARGET_GENERIC : TG_TARGET_CUBLASLT;
    const tg_target target = given->values[FLAG_TARGET] ? (tg_target)given->choices[FLAG_TARGET] : usual;
    int64_t top = DEFAULT_TOP;
    if (!read_flag(given, FLAG_BATCH, 1, INT32_MAX, &problem.batch) ||
        !read_flag(given, FLAG_TOP, 1, MOST_RANKED, &top))
        return false;
    ranked.count = (int)top;
    if (!rank_kernels(hardware, target, &problem, search_flags[given->choices[FLAG_SEARCH]], &ranked))
        return false;
    report_heading(call, "precision", problem.precision, s);
    say("\nKernels for the target %s, with the layout %s and a batch of %" PRId64 "\n", tg_target_name(target),
        layout_choice((int)problem.layout), problem.batch);
    json_text("target", tg_target_name(target));
    report_kernels(&problem, &ranked);
    return plan_whole_product(given, &problem, call, s);
}

static bool run_plan(const arguments *given)
{
    static const double betas[] = {[TG_BETA_ZERO] = 0, [TG_BETA_ONE] = 1, [TG_BETA_ANY] = 0.5};
    const tg_type type = given->values[FLAG_TYPE] ? (tg_type)given->choices[FLAG_TYPE] : TG_DOUBLE;
    planned_call call = {.type = type,
                         .result_type = type,
                         .side = (tg_side)given->choices[FLAG_SIDE],
                         .layout = (tg_matmul_layout)given->choices[FLAG_LAYOUT],
                         .beta = betas[given->choices[FLAG_BETA]]};
    const bool is_gemm = strcmp(given->operands[0], "gemm") == 0;
    site s;
    if (!read_call(given->operands, &call) || !check_flags(given, call.routine, is_gemm) || !pass_options(given) ||
        !find_site(given, &s))
        return false;
    if (is_gemm)
        return plan_product(given, &call, &s);
    report_heading(&call, "type", type_title((int)type), &s);
    return report_dry_run(&call, &s);
}

const subcommand plan_command = {
    .name = "plan",
    .purpose = "Prints what a call would take, here or on another machine, and for gemm the best kernels.",
    .details = "Nothing is computed. A size that is left out equals the first, but R, the right-hand sides, is 1.\n"
               "V counts the eigenvectors, and may be 0.",
    .print_details = print_routines,
    .operands = {"ROUTINE", "SIZE", "SIZE", "SIZE"},
    .required_operands = 1,
    .needs_no_grid = true,
    .flags = {[FLAG_TYPE] = {"--type", NULL, NULL, type_choice, "of the matrices; by default d"},
              [FLAG_GPU] = {"--gpu", NULL, "NAME", NULL, "a card such as H100_SXM; by default this machine's, if any"},
              [FLAG_GPUS] = {"--gpus", NULL, "N", NULL, "of each rank; 0 leaves the cores alone"},
              [FLAG_CORES] = {"--cores", NULL, "N", NULL, "of each rank, like this machine's"},
              [FLAG_GRID] = {"--grid", NULL, "PxQ", NULL, "the rows and columns of ranks, which need not be running"},
              [FLAG_TILE] = {"--tile", NULL, "N", NULL, "the option tile"},
              [FLAG_SPLIT_K] = {"--split-k", NULL, "N", NULL, "the option split_k"},
              [FLAG_MATH] = {"--math", NULL, "MODE", NULL, "the option math"},
              [FLAG_BETA] = {"--beta", NULL, NULL, beta_choice, "the factor of the result's old value; by default 0"},
              [FLAG_SIDE] = {"--side", NULL, NULL, side_choice, "of symm, hemm, trmm, trsm and ormqr; by default left"},
              [FLAG_PRECISION] = {"--precision", NULL, "LETTERS", NULL,
                                  "gemm: of the factors, the sums and the result, such as DDD, TSS or QQTST"},
              [FLAG_LAYOUT] = {"--layout", NULL, NULL, layout_choice,
                               "gemm: which factors are transposed, and whether arrays are row-major"},
              [FLAG_BATCH] = {"--batch", NULL, "N", NULL, "gemm: products in one kernel"},
              [FLAG_TARGET] = {"--target", NULL, NULL, target_choice,
                               "gemm: whose kernels; by default cublaslt on a GPU"},
              [FLAG_SEARCH] = {"--search", NULL, NULL, search_choice, "gemm: how many kernels are tried"},
              [FLAG_TOP] = {"--top", NULL, "N", NULL, "gemm: how many are printed; by default 8"}},
    .run = run_plan,
};
