/* A child of a process that uses the library gets errors and can exit, while its parent goes on. */
#include "promises.h"
#include "tegula/dry_run.h"
#include "tests/support/files.h"
#include "tests/support/problems.h"
#include "tests/support/ranks.h"

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { CHILD_SECONDS = 20, REPORT_SIZE = 4096 };

/* Shared with the child. */
static char *child_report;

static void unmap_report(void *unused)
{
    (void)unused;
    munmap(child_report, REPORT_SIZE);
}

/* The body says nothing unless something is wrong. The exit status is a leak checker's, whose threads are gone too. */
static void assert_child_is_content(void (*body)(const void *arg), const void *arg)
{
    child_report = mmap(NULL, REPORT_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    ck_assert(child_report != MAP_FAILED && fflush(NULL) == 0);
    const pid_t child = fork();
    if (child == 0) {
        (void)signal(SIGALRM, SIG_DFL);
        alarm(CHILD_SECONDS);
        body(arg);
        close(STDERR_FILENO);
        exit(EXIT_SUCCESS);
    }
    int ending = 0;
    ck_assert(child > 0 && waitpid(child, &ending, 0) == child);
    const char *report = scratch_text("%s", child_report);
    unmap_report(NULL);
    ck_assert_msg(WIFEXITED(ending) && !*report, "the child ended with %#x, and says: %s", ending, report);
}

static void expect(bool holds, const char *what)
{
    if (!holds && !*child_report)
        (void)snprintf(child_report, REPORT_SIZE, "%s (%s)", what, tg_last_error()->message);
}

#define EXPECT(condition) expect(condition, #condition)
#define REFUSED(call) expect((call) == TG_UNSUPPORTED && strstr(tg_last_error()->message, "forked"), #call)

typedef struct {
    tg_matrix A, B, C, x, y, z, number, pivots, S;
    tg_factor *F;
    tg_reflectors *Q;
    tg_heuristics *engine;
    tg_hardware card;
} belongings;

enum { N = 4 };
static const int32_t offsets[N + 1] = {0, 1, 2, 3, 4};
static const tg_pattern diagonal = {TG_CSR, TG_INT32, .entries = N, .offsets = offsets, .col_indices = offsets};
static double memory[N * N];

static void ignore_status(tg_status status, void *arg)
{
    (void)status, (void)arg;
}

static void leave_tile(const tg_tile *tile, const void *arg)
{
    (void)tile, (void)arg;
}

static void try_the_runtime(belongings b)
{
    tg_context *ctx = NULL;
    const tg_device_info *device = NULL;
    tg_matrix made = {0};
    tg_scalar value = 0;
    tg_plan plan;
    REFUSED(tg_context_create(&ctx));
    REFUSED(tg_set(context, "tile", "2"));
    REFUSED(tg_after_stream(context, NULL));
    REFUSED(tg_wait(context));
    REFUSED(tg_device(0, &device));
    REFUSED(tg_dry_run_begin(context, NULL));
    REFUSED(tg_dry_run_end(context, &plan));
    REFUSED(tg_create(context, &made, TG_DOUBLE, N, N));
    REFUSED(tg_create_like(context, &made, b.A, TG_DOUBLE, N, N));
    REFUSED(tg_clone(context, &made, b.A));
    REFUSED(tg_resize(context, &b.C, 1, 1));
    REFUSED(tg_wrap(context, &made, TG_DOUBLE, N, N, memory, N));
    REFUSED(tg_adopt(b.A, free, NULL));
    REFUSED(tg_read(context, &made, TG_DENSE, "absent.mtx"));
    REFUSED(tg_write(context, b.A, "absent/absent.mtx"));
    REFUSED(tg_check(b.A));
    REFUSED(tg_peek(b.A));
    REFUSED(tg_sync(b.A));
    REFUSED(tg_sync_stream(b.A, NULL));
    REFUSED(tg_then(b.A, ignore_status, NULL));
    REFUSED(tg_element(b.A, 0, 0, &value));
    REFUSED(tg_free(&b.A));
    REFUSED(tg_finalize());
    EXPECT(!made.storage && !ctx && !device && !tg_is_callable() && !tg_get(context, "tile") && tg_ready(b.A));
    EXPECT(tg_progress(context) >= 0 && !tg_log_is_on(TG_LOG_CALLS));
    tg_log_message(TG_LOG_CALLS, "nobody hears this");
    tg_log_to_file(NULL);
    tg_log_disable();
}

static void try_dense_routines(belongings b)
{
    const tg_matrix A = b.A, B = b.B, C = b.C, L = tg_lower(b.A), e = tg_block(b.y, 0, 0, N - 1, 1);
    REFUSED(tg_copy(context, A, B));
    REFUSED(tg_add(context, 1, A, 1, B));
    REFUSED(tg_laset(context, 0, 1, A));
    REFUSED(tg_fill(context, b.x, B));
    REFUSED(tg_generate(context, &(tg_generator){.cpu = leave_tile}, A));
    REFUSED(tg_shift(context, 1, A));
    REFUSED(tg_scale(context, 1, b.x, A, 0, B));
    REFUSED(tg_divide(context, A, b.x, B));
    REFUSED(tg_norm(context, TG_NORM_ONE, A, b.number));
    REFUSED(tg_dot(context, b.x, b.y, b.number));
    REFUSED(tg_gemm(context, 1, A, B, 0, C));
    REFUSED(tg_symm(context, TG_LEFT, 1, L, B, 0, C));
    REFUSED(tg_hemm(context, TG_LEFT, 1, L, B, 0, C));
    REFUSED(tg_syrk(context, 1, B, 0, L));
    REFUSED(tg_herk(context, 1, B, 0, L));
    REFUSED(tg_syr2k(context, 1, B, C, 0, L));
    REFUSED(tg_her2k(context, 1, B, C, 0, L));
    REFUSED(tg_trmm(context, TG_LEFT, 1, L, B));
    REFUSED(tg_trsm(context, TG_LEFT, 1, L, B));
    REFUSED(tg_potrf(context, L));
    REFUSED(tg_potrs(context, L, B));
    REFUSED(tg_getrf(context, A, b.pivots));
    REFUSED(tg_getrs(context, TG_PLAIN, A, b.pivots, B));
    REFUSED(tg_geqrf(context, A, b.x));
    REFUSED(tg_ormqr(context, TG_LEFT, TG_PLAIN, A, b.x, C));
    REFUSED(tg_orgqr(context, A, b.x, C));
    REFUSED(tg_gels(context, A, B, C));
    REFUSED(tg_trtri(context, L));
    REFUSED(tg_potri(context, L));
    REFUSED(tg_getri(context, A, b.pivots));
    REFUSED(tg_syevd(context, L, 0, b.x, C));
    REFUSED(tg_sytrd(context, L, b.x, e, &(tg_reflectors *){NULL}));
    REFUSED(tg_sytrd_in_place(context, L, b.x, e, tg_block(b.z, 0, 0, N - 1, 1)));
    REFUSED(tg_stedc(context, b.x, e, 0, b.z, C));
    REFUSED(tg_ormtr(context, TG_LEFT, TG_PLAIN, b.Q, C));
    REFUSED(tg_sygvd(context, TG_AX_BX, 0, L, tg_lower(B), 0, b.x, C));
    REFUSED(tg_sygst(context, TG_AX_BX, L, tg_lower(B)));
    REFUSED(tg_polar(context, 0, A, B, TG_NONE, TG_NONE));
    REFUSED(tg_newton_schulz(context, 0, 1, NULL, A, B));
    REFUSED(tg_gesvd(context, A, b.x, B, C, TG_NONE));
}

static void try_factors(belongings b)
{
    REFUSED(tg_factorize(context, TG_LU, 0, b.A, &(tg_factor *){NULL}));
    REFUSED(tg_factor_check(b.F));
    REFUSED(tg_solve(context, b.F, TG_PLAIN, b.B, b.C));
    REFUSED(tg_solve_truncated(context, b.F, TG_PLAIN, 1, b.B, b.C));
    REFUSED(tg_solve_tikhonov(context, b.F, TG_PLAIN, 1, b.B, b.C));
    REFUSED(tg_rank(context, b.F, 0, tg_block(b.pivots, 0, 0, 1, 1)));
    REFUSED(tg_factor_part(b.F, TG_PART_VALUES, &(tg_matrix){0}));
    REFUSED(tg_logdet(context, b.F, b.number, TG_NONE));
    REFUSED(tg_rcond(context, b.F, b.number));
    REFUSED(tg_inverse(context, b.F, b.C));
}

static void try_sparse_routines(belongings b)
{
    tg_matrix made = {0};
    int64_t rows[N], cols[N];
    REFUSED(tg_wrap_sparse(context, &made, TG_DOUBLE, N, N, &diagonal, memory));
    REFUSED(tg_wrap_sparse_like(context, &made, b.S, TG_DOUBLE, N, memory));
    REFUSED(tg_create_sparse_like(context, &made, b.S, TG_DOUBLE, N));
    REFUSED(tg_coordinates(b.S, rows, cols));
    REFUSED(tg_analyze(context, TG_FOR_SPSM, tg_lower(b.S)));
    REFUSED(tg_spmv(context, 1, b.S, b.x, 0, b.y, b.y));
    REFUSED(tg_spmm(context, 1, b.S, b.A, 0, b.B, b.B));
    REFUSED(tg_spsm(context, 1, tg_lower(b.S), b.A, b.B));
    REFUSED(tg_sddmm(context, 1, b.A, b.B, 0, b.S));
    REFUSED(tg_softmax(context, b.S));
    REFUSED(tg_copy(context, b.S, b.A));
    REFUSED(tg_free(&b.S));
}

static void try_heuristics(belongings b)
{
    const tg_matmul_problem problem = {.m = N, .n = N, .k = N, .precision = "DDD"};
    tg_matmul_config config = {0};
    tg_matmul_estimates estimates;
    tg_backend backend;
    int count = 1, index = 0;
    REFUSED(tg_hardware_of_gpu(0, &b.card));
    REFUSED(tg_hardware_of_cores(1, &b.card));
    REFUSED(tg_hardware_named(b.card.name, &b.card));
    REFUSED(tg_profile_apply(NULL, &b.card, 1));
    REFUSED(tg_profile_write("absent/profile", &b.card, 1));
    REFUSED(tg_backend_of((tg_target)0, &backend));
    REFUSED(tg_heuristics_create(&(tg_heuristics *){NULL}, &b.card, NULL));
    REFUSED(tg_matmul_best(b.engine, &problem, 0, &config, &count));
    REFUSED(tg_matmul_choose(b.engine, &problem, &config, 1, &index, &count));
    REFUSED(tg_matmul_improve(b.engine, &problem, 0, 0, &config));
    REFUSED(tg_matmul_estimate(b.engine, &problem, &config, &estimates));
}

static void try_the_grid(void)
{
#ifdef HAVE_MPI
    const int descriptor[] = {1, 0, N, N, 2, 2, 0, 0, N};
    tg_grid *grid = NULL;
    tg_matrix made = {0};
    void *buffer = NULL;
    REFUSED(tg_grid_create(context, &grid, MPI_COMM_WORLD, 0, 0, TG_ROW_ORDER));
    REFUSED(tg_grid_create_with_nccl(context, &grid, MPI_COMM_WORLD, 0, 0, TG_ROW_ORDER, memory));
    REFUSED(tg_set_grid(context, test_grid));
    REFUSED(tg_create_distributed(context, &made, test_grid, TG_DOUBLE, N, N));
    REFUSED(tg_create_replicated(context, &made, test_grid, TG_DOUBLE, N, N));
    REFUSED(tg_wrap_distributed(context, &made, test_grid, TG_DOUBLE, N, N, memory, N, (tg_block_cyclic){2, 2, 0, 0}));
    REFUSED(tg_wrap_scalapack(context, &made, test_grid, TG_DOUBLE, memory, descriptor));
    REFUSED(tg_wrap_on_rank(context, &made, test_grid, TG_DOUBLE, N, N, memory, N, 0));
    REFUSED(tg_wrap_replicated(context, &made, test_grid, TG_DOUBLE, N, N, memory, N));
    REFUSED(tg_wrap_sparse_distributed(context, &made, test_grid, TG_DOUBLE, N, N, N, &diagonal, memory));
    REFUSED(tg_grid_buffer_allocate(test_grid, &buffer, 1));
    REFUSED(tg_grid_buffer_register(test_grid, memory, sizeof memory));
    REFUSED(tg_grid_buffer_deregister(test_grid, memory));
    REFUSED(tg_grid_buffer_free(test_grid, NULL));
    REFUSED(tg_grid_free(&test_grid));
#endif
}

static void try_everything(const void *arg)
{
    const belongings *b = arg;
    try_dense_routines(*b);
    try_factors(*b);
    try_sparse_routines(*b);
    try_heuristics(*b);
    try_the_grid();
    try_the_runtime(*b);
    tg_factor_free(b->F);
    tg_reflectors_free(b->Q);
    tg_heuristics_free(b->engine);
    tg_context_free(context);
}

static tg_matrix new_identity(tg_type type, int64_t rows, int64_t cols)
{
    tg_matrix *A = scratch_matrix();
    assert_ok(tg_create(context, A, type, rows, cols));
    if (type == TG_DOUBLE)
        assert_ok(tg_laset(context, 0, 1, *A));
    return *A;
}

static belongings acquire_belongings(void)
{
    belongings b = {new_identity(TG_DOUBLE, N, N), new_identity(TG_DOUBLE, N, N), new_identity(TG_DOUBLE, N, N),
                    new_identity(TG_DOUBLE, N, 1), new_identity(TG_DOUBLE, N, 1), new_identity(TG_DOUBLE, N, 1),
                    new_identity(TG_DOUBLE, 1, 1), new_identity(TG_INT32, N, 1),  .card = *tg_known_gpu(0)};
    tg_matrix *S = scratch_matrix();
    assert_ok(tg_wrap_sparse(context, S, TG_DOUBLE, N, N, &diagonal, memory));
    b.S = *S;
    b.F = factor_by(TG_SVD, 0, b.A);
    assert_ok(tg_sytrd(context, tg_lower(b.B), b.x, tg_block(b.y, 0, 0, N - 1, 1), &b.Q));
    assert_ok(tg_heuristics_create(&b.engine, &b.card, NULL));
    return b;
}

static _Atomic int threads_in_the_log;

static void stay_in_the_log(tg_log_kind kind, const char *message, void *unused)
{
    (void)kind, (void)message;
    threads_in_the_log++;
    wait_at_gate(unused);
}

static void *make_refused_call(void *unused)
{
    (void)tg_check((tg_matrix){0});
    return unused;
}

/* A thread stays in the middle of a call, with the locks of the library and of its log. */
static void fork_beside_a_thread_in_a_call(void (*body)(const void *arg), const void *arg)
{
    pthread_t thread;
    threads_in_the_log = 0;
    close_gate();
    listen_to_log("errors", stay_in_the_log, NULL);
    ck_assert_int_eq(pthread_create(&thread, NULL, make_refused_call, NULL), 0);
    ck_assert(reaches(&threads_in_the_log, 1));
    assert_child_is_content(body, arg);
    open_gate();
    pthread_join(thread, NULL);
}

START_TEST(a_child_is_refused_by_every_function)
{
    const belongings b = acquire_belongings();
    fill_behind_gate(context, b.A, 3);
    fork_beside_a_thread_in_a_call(try_everything, &b);
    tg_scalar value = 0;
    assert_ok(tg_element(b.A, N - 1, 0, &value));
    ck_assert(value == 3);
    tg_reflectors_free(b.Q);
    tg_heuristics_free(b.engine);
    assert_solver_works();
}
END_TEST

static void try_to_start(const void *unused)
{
    (void)unused;
    REFUSED(tg_device(0, &(const tg_device_info *){NULL}));
}

START_TEST(a_child_is_refused_if_a_call_was_under_way_before_the_start)
{
    CONTINUE_IN_FRESH_PROCESS(STRINGS("TEGULA_GPUS=0"));
    fork_beside_a_thread_in_a_call(try_to_start, NULL);
    assert_solver_works();
    assert_ok(tg_finalize());
    assert_child_is_content(try_to_start, NULL);
}
END_TEST

static void compute(const void *A)
{
    tg_scalar value = 0;
    EXPECT(tg_is_callable() && !tg_laset(context, 0, 2, *(const tg_matrix *)A));
    EXPECT(!tg_element(*(const tg_matrix *)A, 1, 1, &value) && value == 2);
}

START_TEST(a_child_that_was_forked_before_the_start_has_workers_of_its_own)
{
    CONTINUE_IN_FRESH_PROCESS(STRINGS("TEGULA_GPUS=0"));
    tg_matrix *A = scratch_matrix();
    use_tile(2);
    assert_ok(tg_create(context, A, TG_DOUBLE, N, N));
    assert_child_is_content(compute, A);
    assert_solver_works();
}
END_TEST

static void use_blas(const void *unused)
{
    try_to_start(unused);
    const dense square = identity(200);
    EXPECT(AT(product(square, square), 1, 1) == 1);
}

/* Small tiles keep the workers going in and out of BLAS, and so of its locks. */
START_TEST(children_can_use_blas_and_exit_while_the_workers_are_busy)
{
    use_tile(SMALL_TILE);
    for (int round = 0; round < 20; round++) {
        const linear_system system = new_system(HOST_MEMORY, 80);
        assert_ok(tg_potrf(context, use(system.A)));
        assert_ok(tg_potrs(context, use(system.A), use(system.B)));
        assert_child_is_content(use_blas, NULL);
        assert_solution(TG_DOUBLE, system.a, result_of(system.B), system.b);
    }
}
END_TEST

Suite *fork_suite(void)
{
    Suite *suite = suite_create("fork");
    add_test(suite, a_child_is_refused_by_every_function);
    if (this_launch)
        return suite;
    add_test(suite, a_child_is_refused_if_a_call_was_under_way_before_the_start);
    add_test(suite, a_child_that_was_forked_before_the_start_has_workers_of_its_own);
    add_test(suite, children_can_use_blas_and_exit_while_the_workers_are_busy);
    return suite;
}
