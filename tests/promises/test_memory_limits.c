/* Requests that the machine, or a limit on the process, has no room for. */
#include "promises.h"
#include "tegula/dry_run.h"
#include "tests/promises/endings.h"
#include "tests/promises/requests.h"
#include "tests/promises/shortage.h"
#include "tests/support/files.h"
#include "tests/support/problems.h"
#include "tests/support/ranks.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>

enum { MB = 1 << 20 };

static tg_status create_of(tg_matrix *A, int64_t bytes)
{
    return tg_create(context, A, TG_DOUBLE, 1024, bytes / 1024 / (int64_t)sizeof(double));
}

/* ---- The machine's memory ---- */

START_TEST(what_others_hold_is_not_promised)
{
    tg_matrix *first = scratch_matrix(), *second = scratch_matrix();
    stop_workers();
    pretend_available(100 * (int64_t)MB);
    ck_assert_int_le(tg_host_memory_left(), 100 * (int64_t)MB);
    ck_assert_int_ge(tg_host_memory_left(), 60 * (int64_t)MB);
    assert_status(create_of(first, 101 * (int64_t)MB), TG_OUT_OF_MEMORY);
    assert_ok(create_of(first, 60 * (int64_t)MB));
    ck_assert_int_le(tg_host_memory_left(), 40 * (int64_t)MB);
    assert_status(create_of(second, 60 * (int64_t)MB), TG_OUT_OF_MEMORY);
    assert_ok(tg_free(first));
    assert_ok(create_of(second, 60 * (int64_t)MB));
}
END_TEST

static int64_t workspace_of(const request *asked, operands *o)
{
    tg_plan plan;
    assert_ok(tg_dry_run_begin(context, NULL));
    const tg_status status = asked->run(CALL, o);
    assert_ok(tg_dry_run_end(context, &plan));
    free_what_was_made(o);
    return status ? 0 : plan.host_workspace;
}

/* The operands are never touched. Less workspace might be overdrawn. A dry run also counts each core's scratch memory,
 * which is not asked for beforehand, so there is one core. */
START_TEST(workspace_that_does_not_fit_is_refused_at_once)
{
    enum { ORDER = 6000, LEAST_WORKSPACE = 100 * MB };
    int refused = 0;
    stop_workers();
    assert_ok(tg_set(NULL, "cores", "1"));
    use_tile(1000);
    for (const request *asked = requests; asked < requests + dense_request_count; asked++) {
        describe("%s", asked->name);
        operands o = blank_operands(asked, ORDER);
        const int64_t workspace = strcmp(asked->name, "element") == 0 ? 0 : workspace_of(asked, &o);
        if (workspace >= LEAST_WORKSPACE) {
            leave_only(workspace / 2);
            assert_status(asked->run(CALL, &o), TG_OUT_OF_MEMORY);
            assert_ok(tg_wait(context));
            refused++;
        }
        close_operands(&o);
        clean_up();
    }
    ck_assert_int_ge(refused, 8);
}
END_TEST

/* ---- Limits on the process ---- */

static int64_t bytes_counted_by(int resource)
{
    char line[256];
    const char *label = resource == RLIMIT_AS ? "VmSize:" : "VmData:";
    FILE *status = fopen("/proc/self/status", "re");
    ck_assert_ptr_nonnull(status);
    while (fgets(line, sizeof line, status) && strncmp(line, label, strlen(label)) != 0)
        continue;
    (void)fclose(status);
    return 1024 * strtoll(line + strlen(label), NULL, 10);
}

static void allow_more(int resource, int64_t bytes)
{
    struct rlimit limit;
    ck_assert_int_eq(getrlimit(resource, &limit), 0);
    limit.rlim_cur = (rlim_t)(bytes_counted_by(resource) + bytes);
    ck_assert_int_eq(setrlimit(resource, &limit), 0);
}

static void start_as_soon_as_there_is_room(int resource)
{
    const tg_device_info *host = NULL;
    tg_status status = TG_OUT_OF_MEMORY;
    for (int64_t room = MB; status == TG_OUT_OF_MEMORY; room += room / 4) {
        describe("starting with %d MB", (int)(room / MB));
        allow_more(resource, room);
        status = tg_device(0, &host);
    }
    assert_ok(status);
    assert_contains(tg_last_error()->message, "ulimit");
    assert_solver_works();
    assert_ok(tg_finalize());
}

/* All that is promised can be used, with BLAS at work on every core. */
static void fill_what_is_left(int64_t tile)
{
    enum { PIECES = 64, ORDER = 1000 };
    tg_matrix pieces[PIECES];
    int count = 0;
    describe("filling in tiles of %d", (int)tile);
    use_tile(tile);
    while (count < PIECES && tg_create(context, &pieces[count], TG_DOUBLE, ORDER, ORDER) == TG_OK)
        count++;
    ck_assert(count > 4 && count < PIECES);
    const tg_matrix thin = tg_block(pieces[0], 0, 0, ORDER, tile);
    int filled = 0;
    while (filled < count && tg_laset(context, 1, 1, pieces[filled]) == TG_OK && tg_check(pieces[filled]) == TG_OK)
        filled++;
    /* The handles of small tiles take more than is kept for them, which may show only after the last piece. */
    const bool may_run_out = tile < 100;
    ck_assert_int_ge(filled, may_run_out ? 1 : count);
    if (filled == count) {
        tg_scalar corner = 0;
        const tg_status status = tg_gemm(context, 1, thin, tg_transpose(thin), 1, pieces[1])
                                     ?: tg_element(pieces[1], ORDER - 1, ORDER - 1, &corner);
        if (!may_run_out || status != TG_OUT_OF_MEMORY) {
            assert_ok(status);
            ck_assert(corner == (double)tile + 1);
        }
    }
    while (count > 0)
        assert_ok(tg_free(&pieces[--count]));
    while (tg_wait(context) != TG_OK)
        continue;
}

enum { MOST_MAPPINGS = 256 };

typedef struct {
    void *start[MOST_MAPPINGS];
    size_t bytes[MOST_MAPPINGS];
    int count;
} mappings;

static void map_all_that_is_left(mappings *taken)
{
    for (size_t bytes = (size_t)1 << 30; bytes >= 4096 && taken->count < MOST_MAPPINGS;) {
        taken->start[taken->count] = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (taken->start[taken->count] == MAP_FAILED)
            bytes /= 2;
        else
            taken->bytes[taken->count++] = bytes;
    }
}

static void unmap(mappings *taken)
{
    for (; taken->count > 0; taken->count--)
        munmap(taken->start[taken->count - 1], taken->bytes[taken->count - 1]);
}

static void let_the_program_take_the_rest(void)
{
    mappings taken = {0};
    describe("with nothing left");
    use_tile(SMALL_TILE);
    const view A = new_holding(TG_DOUBLE, constant(SMALL_ORDER, SMALL_ORDER, 1));
    assert_ok(tg_add(context, 1, use(A), 1, use(A)));
    map_all_that_is_left(&taken);
    const tg_status refusal = tg_laset(context, 0, 0, A.handle), synced = tg_sync(A.handle);
    unmap(&taken);
    assert_status(refusal, TG_OUT_OF_MEMORY);
    assert_ok(synced);
    assert_equal(result_of(A), constant(SMALL_ORDER, SMALL_ORDER, 2));
    assert_solver_works();
}

static void work_under(int resource)
{
#ifdef __SANITIZE_ADDRESS__
    SKIP("AddressSanitizer maps memory of its own");
#endif
    CONTINUE_IN_FRESH_PROCESS(
        STRINGS("TEGULA_GPUS=0", "TEGULA_CORES", "OPENBLAS_NUM_THREADS=1", "CUDA_VISIBLE_DEVICES="));
    start_as_soon_as_there_is_room(resource);
    assert_ok(tg_set(NULL, "cores", "2"));
    allow_more(resource, 600 * (int64_t)MB);
    assert_solver_works();
    allow_more(resource, 300 * (int64_t)MB);
    fill_what_is_left(250);
    let_the_program_take_the_rest();
    fill_what_is_left(20);
    assert_solver_works();
}

START_TEST(calls_fail_in_order_under_a_limit_on_the_address_space)
{
    work_under(RLIMIT_AS);
}
END_TEST

START_TEST(calls_fail_in_order_under_a_limit_on_data)
{
    work_under(RLIMIT_DATA);
}
END_TEST

#ifdef HAVE_MPI
enum { SHORT_RANK = 1, ORDER_ON_GRID = 200 };

static void assert_last_element(tg_matrix A, double expected)
{
    tg_scalar value = 0;
    assert_ok(tg_element(A, A.rows - 1, A.cols - 1, &value));
    ck_assert_double_eq_tol(creal(value), expected, 1e-12);
}

static void leave_as_it_is(const tg_tile *tile, const void *unused)
{
    (void)tile, (void)unused;
}

static void assert_refused_while_short(tg_matrix A, tg_matrix w, int64_t bytes_left, const char *reason)
{
    mappings taken = {0};
    describe("with %d MB left", (int)(bytes_left / MB));
    assert_ok(tg_laset(context, 0, 4, A));
    assert_ok(tg_wait(context));
    if (own_rank == SHORT_RANK) {
        allow_more(RLIMIT_AS, 600 * (int64_t)MB);
        map_all_that_is_left(&taken);
        allow_more(RLIMIT_AS, bytes_left);
    }
    const tg_status refusal = tg_syevd(context, tg_lower(A), 0, w, TG_NONE);
    unmap(&taken);
    assert_status(refusal, TG_OUT_OF_MEMORY);
    assert_contains(tg_last_error()->message, reason);
    assert_last_element(A, 4);
    assert_ok(
        tg_generate(context, &(tg_generator){leave_as_it_is, .arg = &bytes_left, .arg_size = sizeof bytes_left}, w));
    assert_ok(tg_syevd(context, tg_lower(A), 0, w, TG_NONE));
    assert_last_element(w, 4);
}

/* The memory is taken after the matrices were made. */
START_TEST(a_rank_at_its_limit_has_a_routine_refused_on_all)
{
#ifdef __SANITIZE_ADDRESS__
    SKIP("AddressSanitizer maps memory of its own");
#endif
    if (!is_fresh_process) {
        const program_result result = run_case(0, 2, "TEGULA_GPUS=0");
        ck_assert_msg(result.status == 0, "%.900s%.900s", result.out, result.err);
        return;
    }
    assert_ok(tg_set(NULL, "cores", "1"));
    const char *rank = getenv("OMPI_COMM_WORLD_RANK");
    if (rank && strtol(rank, NULL, 10) == SHORT_RANK)
        allow_more(RLIMIT_AS, 2048 * (int64_t)MB);
    join_job();
    tg_matrix A = {0}, w = {0};
    use_tile(ORDER_ON_GRID / 4);
    assert_ok(tg_create(context, &A, TG_DOUBLE, ORDER_ON_GRID, ORDER_ON_GRID));
    assert_ok(tg_create(context, &w, TG_DOUBLE, ORDER_ON_GRID, 1));
    assert_refused_while_short(A, w, 0, "out of memory (on rank 1)");
    assert_refused_while_short(A, w, 64 * (int64_t)MB, "0 GB are left");
    /* Only check_calls compares the ranks' arguments. */
    assert_ok(tg_laset(context, 0, nextafter(1, 1 + own_rank), A));
    assert_ok(tg_free(&A) ?: tg_free(&w) ?: tg_grid_free(&test_grid));
    MPI_Finalize();
}
END_TEST
#endif

/* ---- What piles up ---- */

static _Atomic int called_back;

static void call_back_behind_gate(tg_status status, void *unused)
{
    wait_at_gate(unused);
    called_back += status == TG_OK;
}

static void *open_gate_soon(void *unused)
{
    sleep_seconds(0.2);
    open_gate();
    return unused;
}

START_TEST(callbacks_do_not_pile_up)
{
    enum { MOST_QUEUED = 4096, CALLS = 3 * MOST_QUEUED };
    tg_matrix *A = scratch_matrix();
    assert_ok(tg_create(context, A, TG_DOUBLE, 1, 1));
    called_back = 0;
    close_gate();
    pthread_t opener;
    ck_assert_int_eq(pthread_create(&opener, NULL, open_gate_soon, NULL), 0);
    pthread_detach(opener);
    for (int call = 1; call <= CALLS; call++) {
        assert_ok(tg_then(*A, call_back_behind_gate, NULL));
        if (call - called_back > MOST_QUEUED)
            ck_abort_msg("%d callbacks are queued", call - called_back);
    }
    ck_assert(reaches(&called_back, CALLS));
}
END_TEST

/* Enough blocks for their marks to be joined several times. */
START_TEST(failures_that_spread_stay_exact)
{
    enum { SIDE = 24 };
    const tg_matrix sources[] = {use(new_holding(TG_DOUBLE, identity(SMALL_ORDER))), failing_at(context, 3).handle,
                                 failing_at(context, 7).handle};
    const int64_t columns[] = {0, 3, 7};
    const view A = new_holding(TG_DOUBLE, constant(SIDE, SIDE, 0));
    int source_of[SIDE][SIDE];
    FOR_EACH_ELEMENT (A, i, j) {
        source_of[i][j] = one_in(20) ? (int)random_below(3) : 1 + (j > SIDE / 2);
        const tg_matrix element = tg_block(use(A), i, j, 1, 1);
        assert_ok(tg_copy(context, tg_block(sources[source_of[i][j]], 0, 0, 1, 1), element));
        (void)tg_check(element);
    }
    FOR_EACH_ELEMENT (A, i, j) {
        const int64_t column = columns[source_of[i][j]];
        assert_status(tg_check(tg_block(A.handle, i, j, 1, 1)), column ? TG_NOT_POSITIVE_DEFINITE : TG_OK);
        ck_assert(!column || tg_last_error()->info == column);
    }
}
END_TEST

Suite *memory_limits_suite(void)
{
    Suite *suite = suite_create("memory_limits");
    add_test(suite, what_others_hold_is_not_promised);
    add_test(suite, workspace_that_does_not_fit_is_refused_at_once);
    add_test(suite, calls_fail_in_order_under_a_limit_on_the_address_space);
    add_test(suite, calls_fail_in_order_under_a_limit_on_data);
#ifdef HAVE_MPI
    add_test(suite, a_rank_at_its_limit_has_a_routine_refused_on_all);
#endif
    add_test(suite, callbacks_do_not_pile_up);
    add_test(suite, failures_that_spread_stay_exact);
    return suite;
}
