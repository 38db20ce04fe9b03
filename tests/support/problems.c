#include "tests/support/problems.h"

#include <time.h>

void assert_solution(tg_type type, dense A, dense X, dense B)
{
    assert_close(product(A, X), B, one_norm(A) * one_norm(X), A.rows, type);
}

linear_system new_system(memory_kind memory, int64_t n)
{
    linear_system system;
    system.A = part_of(new_in(memory, TG_DOUBLE, n, n), LOWER);
    system.B = new_in(memory, TG_DOUBLE, n, 3);
    system.a = hermitian_from(fill(system.A, well_conditioned(TG_DOUBLE, n)));
    system.b = fill_randomly(system.B);
    return system;
}

void assert_solved(linear_system system)
{
    assert_ok(tg_potrf(context, use(system.A)));
    assert_ok(tg_potrs(context, use(system.A), use(system.B)));
    assert_solution(TG_DOUBLE, system.a, result_of(system.B), system.b);
}

void assert_solver_works(void)
{
    use_tile(SMALL_TILE);
    assert_solved(new_system(HOST_MEMORY, SMALL_ORDER));
}

tg_factor *factor_by(tg_method method, unsigned flags, tg_matrix A)
{
    tg_factor **F = scratch_factor();
    assert_ok(tg_factorize(context, method, flags, A, F));
    return *F;
}

dense part_as(tg_type type, const tg_factor *F, tg_part which)
{
    tg_matrix piece;
    assert_ok(tg_factor_part(F, which, &piece));
    ck_assert_int_eq(tg_type_of(piece), type);
    const view copy = new_matrix(type, piece.rows, piece.cols);
    assert_ok(tg_copy(context, piece, use(copy)));
    return result_of(copy);
}

view failing_at(tg_context *ctx, int64_t column)
{
    use_tile(SMALL_TILE);
    dense a = well_conditioned(TG_DOUBLE, SMALL_ORDER);
    AT(a, column - 1, column - 1) = -1;
    view A = new_holding(TG_DOUBLE, a);
    assert_ok(tg_potrf(ctx, tg_lower(use(A))));
    return A;
}

static void wait_then_fill(const tg_tile *tile, const void *value)
{
    wait_at_gate(NULL);
    FOR_EACH_ELEMENT (*tile, i, j)
        ((double *)tile->data)[i + j * tile->ld] = *(const double *)value;
}

void fill_behind_gate(tg_context *ctx, tg_matrix A, double value)
{
    close_gate();
    assert_ok(tg_generate(ctx, &(tg_generator){.cpu = wait_then_fill, .arg = &value, .arg_size = sizeof value}, A));
}

static void count_slowly(tg_status status, void *count)
{
    sleep_seconds(0.03);
    *(_Atomic int *)count += status == TG_OK;
}

void assert_everything_outlives_a_restart(const char *next_scheduler)
{
    use_tile(SMALL_TILE);
    linear_system created = new_system(CREATED_MEMORY, SMALL_ORDER), wrapped = new_system(ANY_MEMORY, SMALL_ORDER);
    tg_matrix failed = failing_at(context, 7).handle;
    _Atomic int *callbacks = scratch(sizeof *callbacks);
    assert_ok(tg_potrf(context, use(created.A)));
    assert_ok(tg_potrf(context, use(wrapped.A)));
    assert_ok(tg_then(created.A.handle, count_slowly, (void *)callbacks));

    stop_workers();
    ck_assert_int_eq(*callbacks, 1);
    assert_ok(tg_set(NULL, "scheduler", next_scheduler));
    assert_error(tg_check(failed), TG_NOT_POSITIVE_DEFINITE, 7);

    const linear_system systems[] = {created, wrapped};
    for (int s = 0; s < COUNT(systems); s++) {
        assert_ok(tg_potrs(context, systems[s].A.handle, use(systems[s].B)));
        assert_solution(TG_DOUBLE, systems[s].a, result_of(systems[s].B), systems[s].b);
    }
    assert_error(tg_sync(failed), TG_NOT_POSITIVE_DEFINITE, 7);
}

void assert_idle_workers_rest(void)
{
    const double interval = 0.25, most_busy = 0.02 * interval;
    assert_solver_works();
    assert_ok(tg_wait(context));
    /* OpenBLAS's own threads spin for a while after the reference has used them. */
    double busy = interval;
    for (int attempt = 0; attempt < 8 && busy >= most_busy; attempt++) {
        clock_t before = clock();
        sleep_seconds(interval);
        busy = (double)(clock() - before) / CLOCKS_PER_SEC;
    }
    ck_assert_msg(busy < most_busy, "the process used %g s of CPU time in %g s", busy, interval);
    assert_solver_works();
}

static void free_factor(void *F)
{
    tg_factor_free(*(tg_factor **)F);
}

tg_factor **scratch_factor(void)
{
    tg_factor **F = (tg_factor **)scratch(sizeof(tg_factor *));
    at_test_end(free_factor, (void *)F);
    return F;
}
