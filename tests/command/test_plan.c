/* tegula plan */
#include "tests/support/json.h"
#include "tests/support/shell.h"
#include "tests/support/suite_parts.h"

#include "tegula/dry_run.h"

#include <string.h>

static const json *plan_of(const char *words)
{
    return parse_json(output_of(scratch_text(CPU_ONLY "tegula plan %s --json", words)));
}

static const json *dry_run_of(const char *words)
{
    return member(plan_of(words), "dry_run");
}

typedef struct {
    const char *words;
    double flops;
} counted_call;

/* By the textbook, for M = 600, N = 400 and K = 200. */
static const counted_call routines[] = {
    {"gemm 600 400 200", 2. * 600 * 400 * 200},
    {"gemm 600 400 200 --type z --layout tn-row", 8. * 600 * 400 * 200},
    {"gemm 600 400 200 --precision TTSSS --layout nt", 2. * 600 * 400 * 200},
    {"symm 600 400", 2. * 600 * 600 * 400},
    {"hemm 600 400 --side right", 2. * 600 * 400 * 400},
    {"syrk 400 200", 400. * 400 * 200},
    {"herk 400 200 --type c --beta 1", 4. * 400 * 400 * 200},
    {"syr2k 400 200", 2. * 400 * 400 * 200},
    {"her2k 400", 2. * 400 * 400 * 400},
    {"trmm 600 400", 600. * 600 * 400},
    {"trsm 600 400 --side right", 600. * 400 * 400},
    {"potrf 600", 600. * 600 * 600 / 3},
    {"potrs 600", 2. * 600 * 600},
    {"getrf 600 400", 600. * 400 * 400 - 400. * 400 * 400 / 3},
    {"getrs 600 200 --type s", 2. * 600 * 600 * 200},
    {"copy 600 --type half", 0},
    {"add 600 400", 0},
    {"laset 600 400 --type bfloat16", 0},
    {"generate 600 400", 0},
    {"shift 600", 0},
    {"scale 600 400", 0},
    {"divide 600 400", 0},
    {"norm 600 400 --type c", 0},
    {"dot 600 400 --type z", 0},
};

START_TEST(every_routine_is_planned)
{
    REQUIRE_VARIABLE("TEGULA_TEST_COMMAND");
    const json *run = dry_run_of(scratch_text("%s --gpu A100_SXM_80GB --tile 100", routines[_i].words));
    ck_assert_double_eq_tol(number_in(run, "flops"), routines[_i].flops, 1 + 0.02 * routines[_i].flops);
    ck_assert_int_ge(integer_in(run, "tasks"), 6);
    ck_assert_double_gt(number_in(run, "seconds"), 0);
}
END_TEST

/* These do more than the textbook, by an amount that is proportional to the tile size. */
static const counted_call blocked_routines[] = {
    {"geqrf 600 400", 2. * 600 * 400 * 400 - 2. * 400 * 400 * 400 / 3},
    {"ormqr 600 400 200", 4. * 600 * 400 * 200 - 2. * 400 * 200 * 200},
    {"ormqr 600 400 --side right", 2. * 600 * 400 * 400},
    {"orgqr 600 400", 2. * 600 * 400 * 400 - 2. * 400 * 400 * 400 / 3},
    {"gels 400 600", 2. * 600 * 400 * 400 - 2. * 400 * 400 * 400 / 3},
    {"sygst 600", 600. * 600 * 600},
    {"trtri 600", 600. * 600 * 600 / 3},
    {"potri 600", 2. * 600 * 600 * 600 / 3},
    {"getri 600", 4. * 600 * 600 * 600 / 3},
};

static double flops_in_tiles_of(int tile, const char *words)
{
    return number_in(dry_run_of(scratch_text("%s --gpu A100_SXM_80GB --tile %d", words, tile)), "flops");
}

START_TEST(every_blocked_routine_is_planned)
{
    REQUIRE_VARIABLE("TEGULA_TEST_COMMAND");
    const counted_call *call = &blocked_routines[_i];
    const double fine = flops_in_tiles_of(20, call->words), coarse = flops_in_tiles_of(40, call->words);
    ck_assert_double_eq_tol(2 * fine - coarse, call->flops, 0.02 * call->flops);
}
END_TEST

static const json *eigenproblem(const char *words)
{
    return dry_run_of(scratch_text("%s --gpu H100_SXM", words));
}

START_TEST(eigenproblems_are_planned)
{
    REQUIRE_VARIABLE("TEGULA_TEST_COMMAND");
    const double n = 16384, cube = n * n * n;
    const json *all = eigenproblem("syevd 16384"), *tenth = eigenproblem("syevd 16384 1638");
    ck_assert_double_eq_tol(number_in(eigenproblem("sytrd 16384"), "flops"), 4 * cube / 3, 0.1 * cube);
    ck_assert_double_eq_tol(number_in(eigenproblem("stedc 16384 --type z"), "flops"), 4 * cube / 3, 0.1 * cube);
    ck_assert_double_lt(number_in(tenth, "flops"), number_in(all, "flops") / 3);
    ck_assert_double_lt(number_in(tenth, "seconds"), number_in(all, "seconds"));
    ck_assert_double_gt(number_in(eigenproblem("sygvd 16384 --type c"), "seconds"), number_in(all, "seconds"));
    ck_assert_double_lt(number_in(all, "gpu_workspace"), 3 * 8 * n * n);
    /* Each core adds its scratch to the bound, so their number must not be this machine's. */
    ck_assert_double_lt(number_in(eigenproblem("syevd 16384 0 --cores 2"), "host_workspace"), 8 * n * n / 4);
    ck_assert_int_le(integer_in(eigenproblem("syevd 1000 --type s"), "tasks"), 3);
    /* There one task is slower than the stages, and in float slower than cuSOLVER. */
    ck_assert_int_gt(integer_in(dry_run_of("syevd 4096 --gpu H200_SXM"), "tasks"), 3);
    ck_assert_int_gt(integer_in(dry_run_of("syevd 4096 --gpu H200_SXM --type s"), "tasks"), 3);
}
END_TEST

/* The figure for a GPU would add a task's largest scratch for every stream. */
START_TEST(thin_results_take_at_most_six_matrices_of_workspace)
{
    REQUIRE_VARIABLE("TEGULA_TEST_COMMAND");
    static const int sizes[][2] = {{16384, 16384}, {8192, 8192}, {9001, 9000}, {4096, 16384}, {1048576, 256}};
    const int m = sizes[_i][0], n = sizes[_i][1];
    for (const char *const *routine = STRINGS("gesvd", "newton_schulz", m >= n ? "polar" : NULL); *routine; routine++) {
        const json *run = eigenproblem(scratch_text("%s %d %d --cores 1", *routine, m, n));
        ck_assert_double_le(number_in(run, "host_workspace"), 6. * m * n * sizeof(double));
        ck_assert_double_gt(number_in(run, "flops"), 4. * m * n * fmin(m, n));
    }
}
END_TEST

/* A's own share is not counted, and is 1/16. */
START_TEST(no_rank_holds_a_whole_eigenproblem)
{
    REQUIRE_VARIABLE("TEGULA_TEST_COMMAND");
    const double matrix_bytes = 8. * 16384 * 16384;
    const json *run = dry_run_of("syevd 16384 --grid 4x4 --gpus 0 --cores 1");
    ck_assert_double_lt(number_in(run, "host_workspace"), matrix_bytes / 4);
    ck_assert_double_lt(number_in(eigenproblem("syevd 16384 --grid 4x4"), "gpu_workspace"), matrix_bytes);
}
END_TEST

/* Tiles of 161 are too large for bundles. */
START_TEST(a_thin_qr_copies_no_panels_for_bundles)
{
    REQUIRE_VARIABLE("TEGULA_TEST_COMMAND");
    const char *words = "geqrf 60000 480 --grid 4x1 --gpus 0 --cores 1 --tile";
    const double panel_bytes = 60000. / 4 * 160 * sizeof(double);
    ck_assert_double_lt(number_in(dry_run_of(scratch_text("%s 160", words)), "host_workspace"),
                        number_in(dry_run_of(scratch_text("%s 161", words)), "host_workspace") + panel_bytes / 2);
}
END_TEST

START_TEST(the_dry_run_is_the_librarys)
{
    REQUIRE_VARIABLE("TEGULA_TEST_COMMAND");
    const json *report = plan_of("potrf 100000 --gpu h200_sxm --gpus 2 --cores 12 --grid 2x3 --type s");
    const json *run = member(report, "dry_run"), *machine = member(report, "machine");
    ck_assert_str_eq(text_in(machine, "gpu"), "H200_SXM");
    ck_assert(integer_in(machine, "gpus") == 2 && integer_in(machine, "cores") == 12);
    ck_assert(integer_in(machine, "grid_rows") == 2 && integer_in(machine, "grid_cols") == 3);

    tg_hardware cpu, gpu;
    tg_matrix *A = scratch_matrix();
    tg_plan plan;
    assert_ok(tg_hardware_of_cores(12, &cpu));
    cpu.memory = (int64_t)1 << 50;
    assert_ok(tg_hardware_named("H200_SXM", &gpu));
    assert_ok(tg_dry_run_begin(context, &(tg_machine){&cpu, &gpu, 2, 2, 3}));
    assert_ok(tg_create(context, A, TG_FLOAT, 100000, 100000));
    assert_ok(tg_potrf(context, tg_lower(*A)));
    assert_ok(tg_dry_run_end(context, &plan));
    ck_assert_int_gt(plan.bytes_sent, 0);
    ck_assert(integer_in(run, "tasks") == plan.tasks && integer_in(run, "tile") == plan.tile);
    ck_assert_int_eq(integer_in(run, "bytes_sent"), plan.bytes_sent);
    ck_assert_int_eq(integer_in(run, "host_workspace"), plan.host_workspace);
    ck_assert_int_eq(integer_in(run, "gpu_workspace"), plan.gpu_workspace);
    ck_assert_double_eq_tol(number_in(run, "seconds") / plan.seconds, 1, 1e-8);
}
END_TEST

START_TEST(this_machine_is_what_its_workers_have)
{
    REQUIRE_VARIABLE("TEGULA_TEST_COMMAND");
    const json *report = parse_json(output_of(CPU_ONLY "TEGULA_CORES=1 tegula plan potrf 4000 --json"));
    ck_assert_int_eq(integer_in(member(report, "machine"), "cores"), 1);
}
END_TEST

static void free_engine(void *engine)
{
    tg_heuristics_free(engine);
}

START_TEST(the_kernels_are_the_engines)
{
    REQUIRE_VARIABLE("TEGULA_TEST_COMMAND");
    const json *report = plan_of("gemm 1000 3000 520 --precision TST --gpu H100_PCIE --target cutlass3 --layout tn "
                                 "--batch 3 --beta 1 --search quick --top 5");
    ck_assert_int_eq(member(report, "dry_run")->kind, JSON_NULL);
    const tg_matmul_problem problem = {1000, 3000, 520, "TST", TG_TN_COL_MAJOR, TG_BETA_ONE, .batch = 3};
    tg_hardware gpu;
    tg_backend backend;
    tg_heuristics *engine = NULL;
    tg_matmul_config configs[5];
    int count = COUNT(configs);
    assert_ok(tg_hardware_named("H100_PCIE", &gpu));
    assert_ok(tg_backend_of(TG_TARGET_CUTLASS3, &backend));
    assert_ok(tg_heuristics_create(&engine, &gpu, &backend));
    at_test_end(free_engine, engine);
    assert_ok(tg_matmul_best(engine, &problem, TG_SEARCH_QUICK, configs, &count));
    ck_assert_int_eq(count, COUNT(configs));
    const json *row = member(report, "kernels")->first;
    for (int i = 0; i < count; i++, row = row->next) {
        tg_matmul_estimates estimates;
        assert_ok(tg_matmul_estimate(engine, &problem, &configs[i], &estimates));
        ck_assert_ptr_nonnull(row);
        const json *block = member(row, "block")->first;
        ck_assert(block->number == configs[i].block.m && block->next->number == configs[i].block.n);
        ck_assert(integer_in(row, "stages") == configs[i].stages && integer_in(row, "split_k") == configs[i].split_k);
        ck_assert_double_eq_tol(number_in(row, "seconds") / estimates.seconds, 1, 1e-8);
    }
    ck_assert_ptr_null(row);
}
END_TEST

START_TEST(a_precision_brings_its_math_mode)
{
    REQUIRE_VARIABLE("TEGULA_TEST_COMMAND");
    const json *by_flags = plan_of("gemm 16384 16384 16384 --gpu H100_SXM --type s --math tf32");
    const double in_tf32 = number_in(dry_run_of("gemm 16384 16384 16384 --gpu H100_SXM --precision SFS"), "seconds");
    const double in_float = number_in(dry_run_of("gemm 16384 16384 16384 --gpu H100_SXM --precision SSS"), "seconds");
    ck_assert_str_eq(text_in(by_flags, "precision"), "SFS");
    ck_assert_double_eq(number_in(member(by_flags, "dry_run"), "seconds"), in_tf32);
    ck_assert_double_lt(in_tf32, in_float / 2);
}
END_TEST

START_TEST(this_machines_gpu_is_the_default)
{
    REQUIRE_VARIABLE("TEGULA_TEST_COMMAND");
    SKIP_WITHOUT_GPU();
    tg_hardware gpu;
    assert_ok(tg_hardware_of_gpu(0, &gpu));
    const json *report = parse_json(output_of("tegula plan gemm 4096 4096 4096 --json"));
    ck_assert_str_eq(text_in(member(report, "machine"), "gpu"), gpu.name);
    ck_assert_str_eq(text_in(report, "target"), "cublaslt");
    ck_assert_double_gt(number_in(member(report, "dry_run"), "seconds"), 2. * 4096 * 4096 * 4096 / gpu.peak.fp64);
}
END_TEST

static const char *const reports[][2] = {
    {"potrf 1000 --tile 250", "call:           potrf with N = 1000, in double\nmachine:  "},
    {"potrf 1000 --tile 250", "\ntile:           250\nflops:          3.333e+08\nsent:           0 bytes\n"},
    {"getrs 1000 --grid 2x4 --cores 3",
     "N = 1000, R = 1, in double\nmachine:        2 x 4 ranks, each with 3 cores of "},
    {"potrf 2000000 --gpu B200 --grid 16x16 --tile 20000", "has not been compared with measurements on this card"},
    {"gemm 512 512 512", "Kernels for the target generic"},
    {"gemm 512 512 512 --gpus 0 --cores 2", "The whole call of tg_gemm\ntasks:"},
    {"gemm 512 512 512 --gpu H100_SXM", "Kernels for the target cublaslt"},
    {"gemm 512 512 512 --gpu H100_SXM --top 3", "\n   3 "},
    {"gemm 512 512 512 --gpu H100_SXM --precision QQTST --layout tn", "tg_gemm takes no such precision"},
    {"--help", "potrs N [R]"},
};

START_TEST(the_text_says_it)
{
    REQUIRE_VARIABLE("TEGULA_TEST_COMMAND");
    assert_contains(output_of(scratch_text(CPU_ONLY "tegula plan %s", reports[_i][0])), reports[_i][1]);
}
END_TEST

static const char *const mistakes[][2] = {
    {"", "plan needs the ROUTINE"},
    {"dgemm 1 2 3", "unknown routine 'dgemm'; valid: gemm, symm,"},
    {"gemm 8 8", "2 sizes are given, but the form is: tegula plan gemm M N K"},
    {"potrf", "tegula plan potrf N"},
    {"getrf 1 2 3", "tegula plan getrf M [N]"},
    {"gemm 1 2 3 4", "unexpected argument '4'"},
    {"potrf -5", "N is '-5', but must be a whole number from 1 to"},
    {"potrf 0", "N is '0'"},
    {"potrf 1e5", "N is '1e5'"},
    {"potrf ''", "N is ''"},
    {"gemm 8 8 99999999999999999999", "K is '99999999999999999999', but must be a whole number from 1 to"},
    {"potrf 4000000000 --gpu H100_SXM", "N is '4000000000', but must be a whole number from 1 to 2147483647"},
    {"gemm 2000000000 2000000000 2000000000 --gpu H100_SXM", "tegula: problem is not valid"},
    {"potrf 100 --gpu H100", "there is no GPU \"H100\"; valid names: A100_SXM_80GB, "},
    {"gemm 8 8 8 --gpu H100_SXM --precision XYZ", "no precision \"XYZ\"; valid ones: DDD, "},
    {"gemm 8 8 8 --precision DDD --type s", "give it or them"},
    {"gemm 8 8 8 --target cublas", "valid: generic, cublaslt,"},
    {"gemm 8 8 8 --top 0", "--top is '0', but must be a whole number from 1 to 1000"},
    {"gemm 8 8 8 --math fast", "valid values: default"},
    {"potrf 8 --precision DDD", "--precision is for gemm alone; use --type"},
    {"orgqr 4 8", "Q is 4 x 8, but must have 4 rows"},
    {"potrf 8 --side left", "potrf has no side"},
    {"potrf 8 --beta 1", "potrf has no beta"},
    {"potrf 8 --type half", "tegula: A has the type half, but"},
    {"potrf 8 --gpus 2", "--gpus needs --gpu"},
    {"potrf 8 --cores 0", "--cores is '0'"},
    {"potrf 8 --grid 8", "--grid is '8'"},
    {"potrf 8 --grid 1000x1000", "16384"},
    {"potrf 8 --tile 0", "tile cannot be \"0\""},
};

START_TEST(a_mistake_gets_one_line_and_no_report)
{
    REQUIRE_VARIABLE("TEGULA_TEST_COMMAND");
    const program_result result = shell(scratch_text(CPU_ONLY "tegula plan %s", mistakes[_i][0]));
    assert_contains(result.err, mistakes[_i][1]);
    ck_assert_int_eq(result.status, 2);
    ck_assert_str_eq(strchr(result.err, '\n'), "\n");
    ck_assert_ptr_null(strstr(result.out, "tasks:"));
}
END_TEST

void add_plan_tests(Suite *command)
{
    add_loop_test(command, every_routine_is_planned, COUNT(routines));
    add_loop_test(command, every_blocked_routine_is_planned, COUNT(blocked_routines));
    add_test(command, eigenproblems_are_planned);
    add_loop_test(command, thin_results_take_at_most_six_matrices_of_workspace, 5);
    add_test(command, no_rank_holds_a_whole_eigenproblem);
    add_test(command, a_thin_qr_copies_no_panels_for_bundles);
    add_test(command, the_dry_run_is_the_librarys);
    add_test(command, this_machine_is_what_its_workers_have);
    add_test(command, the_kernels_are_the_engines);
    add_test(command, a_precision_brings_its_math_mode);
    add_test(command, this_machines_gpu_is_the_default);
    add_loop_test(command, the_text_says_it, COUNT(reports));
    add_loop_test(command, a_mistake_gets_one_line_and_no_report, COUNT(mistakes));
}
