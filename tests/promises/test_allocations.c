/* Fails each of the library's allocations in turn. */
#include "promises.h"
#include "tests/promises/requests.h"
#include "tests/promises/shortage.h"
#include "tests/sparse/sparse_patterns.h"
#include "tests/support/files.h"
#include "tests/support/problems.h"

#include <stdlib.h>
#include <string.h>

enum { ORDER = 10, LATCHES_THAT_A_GRID_KEEPS = 4 };

static void drain(void)
{
    while (tg_wait(context) != TG_OK)
        continue;
}

/* A file that cannot be opened for that reason is a TG_FILE_ERROR, as for any other. */
static void assert_lack_of_memory(tg_status status)
{
    if (status == TG_FILE_ERROR)
        assert_contains(tg_last_error()->message, " memory");
    else
        assert_status(status, TG_OUT_OF_MEMORY);
}

/* ---- Leaks ---- */

/* The library keeps the struct of a freed matrix for the next. While the test holds all those, a call has to allocate
 * its own, and one that it leaks is missed here. */
static struct {
    tg_matrix *items;
    int64_t count, capacity;
} hoard;

static void free_hoard(void *unused)
{
    (void)unused;
    while (hoard.count > 0)
        (void)tg_free(&hoard.items[--hoard.count]);
}

static void hoard_spare_matrices(void)
{
    for (const int64_t before = blocks_alive(); blocks_alive() <= before; hoard.count++) {
        if (hoard.count == hoard.capacity)
            hoard.items = reallocarray(hoard.items, (size_t)(hoard.capacity += 1 << 16), sizeof *hoard.items);
        assert_ok(tg_wrap(context, &hoard.items[hoard.count], TG_DOUBLE, 0, 0, NULL, 1));
    }
}

static int64_t blocks_beside_hoard(void)
{
    if (!tries_every_allocation())
        hoard_spare_matrices();
    return blocks_alive() - hoard.count;
}

/* Workers and callbacks free their part a moment after the call has ended. */
static void assert_no_more_blocks_than(int64_t usual)
{
    const double deadline = seconds_now() + 10;
    while (blocks_beside_hoard() > usual && seconds_now() < deadline)
        sleep_seconds(1e-3);
    ck_assert_msg(blocks_beside_hoard() <= usual, "%lld blocks have leaked",
                  (long long)(blocks_beside_hoard() - usual));
}

/* ---- Requests ---- */

typedef struct {
    void *before[MOST_OPERANDS], *after[MOST_OPERANDS];
    bool is_written[MOST_OPERANDS];
} reference;

static reference run_undisturbed(const plot *p)
{
    reference r = {0};
    operands o = open_operands(p);
    for (int i = 0; i < o.count; i++)
        assert_ok(look_at(p, &o, i, r.before[i] = array_for(p, i)));
    assert_ok(p->request->run(CALL, &o));
    assert_ok(p->request->run(COMPLETION, &o));
    for (int i = 0; i < o.count; i++) {
        assert_ok(look_at(p, &o, i, r.after[i] = array_for(p, i)));
        r.is_written[i] = p->request->kinds[i] == 'D' || !are_alike(p, i, r.before[i], r.after[i]);
    }
    close_operands(&o);
    return r;
}

/* Each operand is right, or is an output that says why not. Returns whether all are right. */
static bool judge(const plot *p, const operands *o, const reference *r)
{
    bool are_right = true;
    for (int i = 0; i < o->count; i++) {
        const tg_status status = look_at(p, o, i, p->seen[i]);
        if (status)
            assert_status(status, r->is_written[i] ? TG_OUT_OF_MEMORY : TG_OK);
        else if (p->request->kinds[i] != 'D' && !are_alike(p, i, p->seen[i], r->after[i]))
            ck_abort_msg("operand %d is wrong, and carries no failure", i + 1);
        are_right &= !status;
    }
    return are_right;
}

static void assert_unchanged(const plot *p, const operands *o, const reference *r)
{
    for (int i = 0; i < o->count; i++) {
        assert_ok(look_at(p, o, i, p->seen[i]));
        if (!are_alike(p, i, p->seen[i], r->before[i]))
            ck_abort_msg("the call was refused, but has changed operand %d", i + 1);
    }
}

static void assert_works_again(const plot *p, operands *o, const reference *r, bool was_refused)
{
    for (int i = 0; i < o->count && !was_refused; i++)
        if (r->is_written[i])
            overwrite(p, o, i, r->before[i]);
    assert_ok(p->request->run(CALL, o));
    assert_ok(p->request->run(COMPLETION, o));
    ck_assert(judge(p, o, r));
}

/* Whether an allocation has failed. */
static bool try_once(const plot *p, const reference *r, bool hoards)
{
    operands o = open_operands(p);
    const operands prepared = o;
    if (hoards)
        hoard_spare_matrices();
    begin_trial();
    const tg_status refusal = p->request->run(CALL, &o);
    drain();
    const bool has_failed = sum_over_ranks(end_trial()) > 0;
    if (refusal) {
        assert_lack_of_memory(refusal);
        assert_unchanged(p, &o, r);
    } else {
        assert_ok(p->request->run(COMPLETION, &o));
    }
    if (refusal || !judge(p, &o, r)) {
        ck_assert(has_failed);
        if (!prepared.F && !prepared.Q)
            free_what_was_made(&o);
        assert_works_again(p, &o, r, refusal);
    }
    close_operands(&o);
    return has_failed;
}

static int64_t sweep(const request *asked, allocating_threads threads)
{
    int64_t trials = 0;
    count_blocks();
    at_test_end(free_hoard, NULL);
    begin_sweep(threads);
    for (arrangement how = 0; how < ARRANGEMENT_COUNT; how++) {
        describe("%s in arrangement %d", asked->name, how);
        const plot p = plot_for(asked, how, ORDER);
        const reference r = run_undisturbed(&p);
        const int64_t usual = blocks_beside_hoard() + (test_grid ? LATCHES_THAT_A_GRID_KEEPS : 0);
        if (tries_every_allocation())
            begin_sweep(threads);
        for (bool has_failed = true; has_failed; trials += has_failed) {
            describe("%s in arrangement %d, trial %lld", asked->name, how, (long long)trials);
            has_failed = try_once(&p, &r, !tries_every_allocation());
            assert_no_more_blocks_than(usual);
        }
    }
    return trials;
}

START_TEST(any_allocation_of_any_routine_may_fail)
{
    ck_assert_int_gt(sweep(&requests[_i], ON_ANY_THREAD), 0);
}
END_TEST

/* ---- Waiting and freeing ---- */

START_TEST(waiting_and_freeing_need_no_memory)
{
    count_blocks();
    at_test_end(free_hoard, NULL);
    int64_t usual = 0;
    for (int is_short = 0; is_short < 2; is_short++) {
        double *values = scratch(sizeof(double[ORDER][ORDER]));
        tg_matrix A, rehomed, failed, S;
        tg_factor *F = NULL;
        const tg_pattern entry = {TG_COO, TG_INT32, .entries = 1, .row_indices = &(int){0}, .col_indices = &(int){0}};
        use_tile(SMALL_TILE);
        assert_ok(tg_wrap(context, &A, TG_DOUBLE, ORDER, ORDER, values, ORDER));
        assert_ok(tg_laset(context, 0, 4, A));
        assert_ok(tg_clone(context, &rehomed, A));
        assert_ok(tg_finalize());
        assert_ok(tg_wrap_sparse(context, &S, TG_DOUBLE, 1, 1, &entry, scratch(sizeof(double))));
        assert_ok(tg_analyze(context, TG_FOR_SPMV, S));
        assert_ok(tg_create(context, &failed, TG_DOUBLE, ORDER, ORDER));
        assert_ok(tg_potrf(context, tg_lower(failed)));
        assert_ok(tg_factorize(context, TG_LU, 0, rehomed, &F));
        assert_ok(tg_potrf(context, tg_lower(A)));
        if (is_short)
            fail_allocations_here();
        assert_ok(tg_check(A));
        assert_ok(tg_peek(A));
        ck_assert(values[0] == 2 && tg_ready(A) == !is_short);
        assert_ok(tg_sync(A));
        assert_ok(tg_factor_check(F));
        assert_error(tg_sync(failed), TG_NOT_POSITIVE_DEFINITE, 1);
        assert_ok(tg_check(failed));
        tg_factor_free(F);
        assert_ok(tg_free(&A) ?: tg_free(&rehomed) ?: tg_free(&failed) ?: tg_free(&S));
        ck_assert(end_trial() == is_short);
        assert_ok(tg_wait(context));
        assert_ok(tg_finalize());
        if (is_short)
            assert_no_more_blocks_than(usual);
        usual = blocks_beside_hoard();
    }
}
END_TEST

START_TEST(a_failure_that_cannot_be_cleared_in_part_stays)
{
    const tg_matrix A = failing_at(context, 7).handle, inner = tg_block(A, 2, 1, 1, 1);
    assert_error(tg_check(A), TG_NOT_POSITIVE_DEFINITE, 7);
    fail_allocations_here();
    for (int64_t k = 1; k + 1 < SMALL_ORDER; k++)
        assert_error(tg_sync(tg_block(A, k + 1, k, 1, 1)), TG_NOT_POSITIVE_DEFINITE, 7);
    end_trial();
    assert_error(tg_check(tg_block(A, SMALL_ORDER - 1, 0, 1, 1)), TG_NOT_POSITIVE_DEFINITE, 7);
    assert_error(tg_sync(A), TG_NOT_POSITIVE_DEFINITE, 7);
    assert_ok(tg_check(inner));
}
END_TEST

/* ---- Starting and stopping ---- */

static tg_status start_and_stop(tg_matrix A)
{
    const tg_device_info *host = NULL;
    const tg_status status = tg_device(0, &host);
    if (!status)
        ck_assert_int_eq(host->workers, 1);
    return status ?: tg_laset(context, 0, 1, A) ?: tg_check(A) ?: tg_finalize();
}

/* The library's own threads start once in a process. */
START_TEST(any_allocation_of_a_start_may_fail)
{
    const char *folder = scratch_folder();
    CONTINUE_IN_FRESH_PROCESS(STRINGS("TEGULA_GPUS=0", "TEGULA_CORES=1", "STARPU_SCHED=lws",
                                      scratch_text("TEGULA_TRACE=%s/trace.json", folder),
                                      scratch_text("TEGULA_GRAPH=%s/graph.dot", folder)));
    begin_sweep(ON_ANY_THREAD);
    int trials = 0;
    for (bool has_failed = true; has_failed; trials++) {
        describe("trial %d", trials);
        tg_matrix A = {0};
        assert_ok(tg_create(context, &A, TG_DOUBLE, 2, 2));
        begin_trial();
        const tg_status status = start_and_stop(A);
        has_failed = end_trial();
        ck_assert(has_failed || !status);
        if (status)
            assert_lack_of_memory(status);
        ck_assert_pstr_eq(getenv("STARPU_SCHED"), "lws");
        ck_assert_ptr_null(getenv("STARPU_NCPU"));
        drain();
        assert_ok(tg_free(&A));
        (void)tg_finalize();
    }
    ck_assert_int_gt(trials, 10);
    assert_solver_works();
}
END_TEST

/* ---- On a grid, where the last rank is short ---- */

#ifdef HAVE_MPI
static allocating_threads of_last_rank(allocating_threads threads)
{
    return own_rank == rank_count - 1 ? threads : ON_NO_THREAD;
}

START_TEST(a_task_without_memory_fails_its_call_on_all_ranks)
{
    static const char *const names[] = {"herk", "getrf", "geqrf", "stedc"};
    int64_t trials = 0;
    for (const request *asked = requests; asked < requests + dense_request_count; asked++) {
        for (int i = 0; i < COUNT(names); i++)
            trials += strcmp(asked->name, names[i]) == 0 ? sweep(asked, of_last_rank(ON_OTHER_THREADS)) : 0;
        clean_up();
    }
    ck_assert_int_gt(trials, 0);
}
END_TEST

START_TEST(a_rank_without_memory_for_its_books_keeps_in_step)
{
    ck_assert_int_gt(sweep(&requests[_i], of_last_rank(ON_THIS_THREAD)), 0);
}
END_TEST

static tg_status make_on_new_grid(const sparse_pattern *pattern, double *values)
{
    tg_grid *grid = NULL;
    tg_matrix made[4] = {0};
    void *buffer = NULL;
    tg_status status = tg_grid_create(context, &grid, MPI_COMM_WORLD, 0, 0, TG_ROW_ORDER);
    status = status ?: tg_grid_buffer_allocate(grid, &buffer, 8);
    status = status ?: tg_create_distributed(context, &made[0], grid, TG_DOUBLE, ORDER, ORDER);
    status = status ?: tg_wrap_replicated(context, &made[1], grid, TG_DOUBLE, 1, 1, values, 1);
    status = status ?: wrap_pattern(pattern, &made[2], TG_DOUBLE, values);
    status = status ?: tg_create_sparse_like(context, &made[3], made[2], TG_DOUBLE, tg_entries(made[2]));
    for (int i = 0; i < COUNT(made); i++)
        assert_ok(tg_free(&made[i]));
    assert_ok(tg_grid_free(&grid));
    return status;
}

START_TEST(making_things_fails_on_all_ranks_or_none)
{
    const sparse_pattern *pattern = new_even_pattern(banded(ORDER, 1), encoding_of(TG_CSR, 0, 0), test_grid);
    double *values = scratch(sizeof(double[ORDER][ORDER]));
    count_blocks();
    at_test_end(free_hoard, NULL);
    assert_ok(make_on_new_grid(pattern, values));
    const int64_t usual = blocks_beside_hoard();
    begin_sweep(of_last_rank(ON_THIS_THREAD));
    int trials = 0;
    for (bool has_failed = true; has_failed; trials++) {
        describe("trial %d", trials);
        begin_trial();
        const tg_status status = make_on_new_grid(pattern, values);
        has_failed = sum_over_ranks(end_trial()) > 0;
        ck_assert_int_eq(sum_over_ranks(status), (int64_t)rank_count * status);
        if (status)
            assert_status(status, has_failed ? TG_OUT_OF_MEMORY : TG_OK);
        assert_no_more_blocks_than(usual);
    }
    ck_assert_int_gt(trials, 10);
}
END_TEST
#endif

Suite *allocations_suite(void)
{
    Suite *suite = suite_create("allocations");
#ifdef HAVE_MPI
    if (test_grid) {
        add_test(suite, a_task_without_memory_fails_its_call_on_all_ranks);
        add_loop_test(suite, a_rank_without_memory_for_its_books_keeps_in_step, grid_request_count);
        add_test(suite, making_things_fails_on_all_ranks_or_none);
        return suite;
    }
#endif
    add_loop_test(suite, any_allocation_of_any_routine_may_fail, request_count);
    add_test(suite, waiting_and_freeing_need_no_memory);
    add_test(suite, a_failure_that_cannot_be_cleared_in_part_stays);
    add_test(suite, any_allocation_of_a_start_may_fail);
    return suite;
}
