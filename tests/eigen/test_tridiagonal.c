/* tg_sytrd, also in place, tg_stedc and tg_ormtr. */
#include "tests/eigen/spectra.h"
#include "tests/support/ranks.h"
#include "tests/support/suite_parts.h"
#include "tests/support/sweep.h"

#include <lapacke.h>

enum { SIDES = 2, OPS = TG_ADJOINT + 1 };

typedef struct {
    view d, e;
    tg_reflectors **Q;
} reduced;

static void free_reflectors(void *Q)
{
    tg_reflectors_free(*(tg_reflectors **)Q);
}

static reduced room_for(tg_type type, int64_t n)
{
    const reduced r = {new_real_column(type, n), new_real_column(type, n > 0 ? n - 1 : 0),
                       (tg_reflectors **)scratch(sizeof(tg_reflectors *))};
    at_test_end(free_reflectors, (void *)r.Q);
    return r;
}

static dense tridiagonal_of(dense d, dense e)
{
    const dense T = times_values(identity(d.rows), d);
    for (int64_t i = 0; i < e.rows; i++)
        AT(T, i + 1, i) = AT(T, i, i + 1) = e.values[i];
    return T;
}

static dense written_out(const tg_reflectors *Q, tg_type type, int64_t n)
{
    const view C = new_holding(type, identity(n));
    assert_ok(tg_ormtr(context, TG_LEFT, TG_PLAIN, Q, use(C)));
    return result_of(C);
}

static void check_sytrd_and_ormtr(trial *t)
{
    const tg_side side = (tg_side)choose(t, SIDES);
    const tg_op op = (tg_op)choose(t, OPS);
    const int64_t n = t->size.m;
    dense a;
    const view A = fill_hermitian(operand(t, n, n), with_spectrum(RANDOM_SPECTRUM, t->type, n), &a);
    const view C = side == TG_LEFT ? operand(t, n, t->size.n) : operand(t, t->size.n, n);
    const dense c = fill_randomly(C);
    const reduced r = room_for(t->type, n);
    assert_ok(tg_sytrd(context, use(A), use(r.d), use(r.e), r.Q));
    assert_ok(tg_ormtr(context, side, op, *r.Q, use(C)));
    const dense Q = written_out(*r.Q, t->type, n), T = tridiagonal_of(result_of(r.d), result_of(r.e));
    assert_close(product(adjoint_of(Q), Q), identity(n), 1, n, t->type);
    assert_close(product(a, Q), product(Q, T), one_norm(a), n, t->type);
    assert_close(result_of(C), side == TG_LEFT ? product(under_op(op, Q), c) : product(c, under_op(op, Q)), one_norm(c),
                 n, t->type);
}

START_TEST(sytrd_and_ormtr_over_views)
{
    sweep((tg_type)_i, SIDES * OPS * ORIENTATION_COUNT * 2, check_sytrd_and_ormtr);
}
END_TEST

/* With several steps in a sweep and several batches, for both Q and its adjoint, and a ragged last warp. */
START_TEST(sytrd_and_ormtr_at_larger_sizes)
{
    static const layout layouts[] = {{128, 1, .tile = 64}, {193, 150, .tile = 48}, {450, 37, .tile = 128}, {321, 70}};
    for (int turn = 0; turn < 2 * COUNT(layouts); turn++)
        if (current_placement()->memory == DEVICE_MEMORY ||
            (is_our_share(_i + turn) && (!this_launch || turn / 2 == _i)))
            run_trial((tg_type)_i, layouts[turn / 2], turn % 2 + SIDES * random_below((int64_t)OPS * ORIENTATION_COUNT),
                      check_sytrd_and_ormtr);
}
END_TEST

static dense lapack_q_of_sytrd(dense packed, dense tau)
{
    const dense Q = scaled(1, packed);
    if (Q.rows > 0)
        ck_assert_int_eq(LAPACKE_zungtr(LAPACK_COL_MAJOR, 'L', (int)Q.rows, Q.values, (int)Q.rows, tau.values), 0);
    return Q;
}

/* Returns Q. A is a lower triangle of a. */
static dense assert_reduced_in_place(view A, dense a, view tau)
{
    const tg_type type = A.of->type;
    const int64_t n = A.rows;
    const reduced r = room_for(type, n);
    assert_ok(tg_sytrd_in_place(context, use(A), use(r.d), use(r.e), use(tau)));
    if (tau.of == A.of)
        accept_changes(tau, TG_OK);
    const dense packed = result_of(A), T = tridiagonal_of(result_of(r.d), result_of(r.e));
    const dense Q = lapack_q_of_sytrd(packed, result_of(tau));
    FOR_EACH_ELEMENT (T, i, j)
        if (i == j || i == j + 1)
            ck_assert(AT(packed, i, j) == AT(T, i, j));
    assert_close(product(adjoint_of(Q), Q), identity(n), 1, n, type);
    assert_close(product(a, Q), product(Q, T), one_norm(a), n, type);
    return Q;
}

static void check_sytrd_in_place(trial *t)
{
    const int64_t n = t->size.m;
    dense a;
    const view triangle = fill_hermitian(operand(t, n, n), with_spectrum(RANDOM_SPECTRUM, t->type, n), &a);
    assert_reduced_in_place(is_lower(triangle) ? triangle : oriented(triangle, ADJOINT), a,
                            operand(t, n > 0 ? n - 1 : 0, 1));
}

START_TEST(sytrd_in_place_over_views)
{
    sweep((tg_type)_i, ORIENTATION_COUNT * ORIENTATION_COUNT, check_sytrd_in_place);
    run_trial((tg_type)_i, (layout){_i % 2 ? 257 : 193, .tile = _i < 2 ? 0 : 48}, 0, check_sytrd_in_place);
}
END_TEST

START_TEST(ormqr_applies_the_q_of_any_reduction_in_place)
{
    const tg_type type = (tg_type)_i;
    const int64_t n = 70;
    for (spectrum_kind kind = RANDOM_SPECTRUM; kind < SPECTRUM_COUNT; kind++) {
        if (!is_our_share(_i + kind))
            continue;
        describe("%s, spectrum %d", name_of(type), kind);
        use_tile(24);
        const view A = new_holding(type, with_spectrum(kind, type, n)), tau = new_matrix(type, n - 1, 1);
        const dense Q = assert_reduced_in_place(part_of(A, LOWER), seen(A), tau);
        const view C = new_holding(type, identity(n));
        assert_ok(tg_ormqr(context, TG_LEFT, TG_PLAIN, tg_block(A.handle, 1, 0, n - 1, n - 1), tau.handle,
                           tg_block(use(C), 1, 0, n - 1, n)));
        assert_close(result_of(C), Q, 1, n, type);
        clean_up();
    }
}
END_TEST

START_TEST(the_stages_make_a_solver)
{
    const tg_type type = (tg_type)_i;
    const int64_t n = 140, first = 30, count = 50;
    use_tile(32);
    const view A = new_holding(type, with_spectrum(NEAR_OVERFLOW, type, n)), Z = block_of(A, 0, 0, n, count);
    const dense a = seen(A);
    const reduced r = room_for(type, n), without_q = room_for(type, n);
    const view w = block_of(r.d, 0, 0, count, 1);
    assert_ok(tg_sytrd(context, tg_upper(use(A)), use(without_q.d), use(without_q.e), NULL));
    assert_ok(tg_sytrd(context, tg_upper(A.handle), use(r.d), use(r.e), r.Q));
    assert_ok(tg_stedc(context, r.d.handle, r.e.handle, first, use(w), use(Z)));
    assert_ok(tg_ormtr(context, TG_LEFT, TG_PLAIN, *r.Q, Z.handle));
    tg_reflectors_free(*r.Q);
    *r.Q = NULL;
    accept_changes(r.d, TG_OK);
    assert_eigenpairs(type, a, first, result_of(w), result_of(Z));
    const dense T = tridiagonal_of(result_of(without_q.d), result_of(without_q.e));
    assert_eigenpairs(type, T, first, seen(w), (dense){0});
}
END_TEST

START_TEST(q_outlives_the_workers_and_another_tile)
{
    const int64_t n = 300;
    use_tile(64);
    const reduced r = room_for(TG_DOUBLE, n);
    assert_ok(tg_sytrd(context, tg_lower(use(new_holding(TG_DOUBLE, random_hermitian(TG_DOUBLE, n, 1)))), use(r.d),
                       use(r.e), r.Q));
    const dense before = written_out(*r.Q, TG_DOUBLE, n);
    assert_ok(tg_finalize());
    use_tile(50);
    assert_close(written_out(*r.Q, TG_DOUBLE, n), before, 1, n, TG_DOUBLE);
}
END_TEST

static void assert_stedc_solves(tg_type type, dense T, range wanted, view Z)
{
    const int64_t n = T.rows;
    const view d = new_real_column(type, n), e = new_real_column(type, n > 0 ? n - 1 : 0);
    const view w = new_real_column(type, wanted.count), alone = new_real_column(type, wanted.count);
    const dense diagonal = constant(d.rows, 1, 0), below = constant(e.rows, 1, 0);
    for (int64_t i = 0; i < n; i++) {
        diagonal.values[i] = AT(T, i, i);
        if (i < e.rows)
            below.values[i] = AT(T, i + 1, i);
    }
    T = tridiagonal_of(fill(d, diagonal), fill(e, below));
    assert_ok(tg_stedc(context, use(d), use(e), wanted.first, use(w), use(Z)));
    assert_ok(tg_stedc(context, d.handle, e.handle, wanted.first, use(alone), TG_NONE));
    assert_eigenpairs(type, T, wanted.first, result_of(w), result_of(Z));
    assert_eigenpairs(type, T, wanted.first, result_of(alone), (dense){0});
    assert_untouched(d);
    assert_untouched(e);
}

static void check_stedc(trial *t)
{
    const int64_t n = t->size.m;
    const range wanted = random_range(n);
    assert_stedc_solves(t->type, random_dense(real_type_of(t->type), n, n), wanted, operand(t, n, wanted.count));
}

START_TEST(stedc_over_views)
{
    sweep((tg_type)_i, ORIENTATION_COUNT, check_stedc);
}
END_TEST

/* On a grid, the ranks share the secular equation at the larger order. */
START_TEST(stedc_on_hard_spectra)
{
    const tg_type type = (tg_type)_i;
    for (spectrum_kind kind = NEAR_OVERFLOW; kind < SPECTRUM_COUNT; kind++) {
        const int64_t n = kind == GLUED_WILKINSON + (unsigned)_i ? 777 : 128 + random_below(200);
        if (current_placement()->memory != DEVICE_MEMORY && !is_our_share(_i + kind))
            continue;
        describe("%s, spectrum %d, order %d", name_of(type), kind, (int)n);
        use_tile(n > 500 ? 0 : 70);
        assert_stedc_solves(type, with_spectrum(kind, type, n), (range){0, n}, new_matrix(type, n, n));
        clean_up();
    }
}
END_TEST

START_TEST(a_nan_fails_each_stage)
{
    const int64_t n = 90;
    use_tile(32);
    const dense a = random_hermitian(TG_DOUBLE, n, 1), e = constant(n - 1, 1, 1);
    AT(a, 70, 3) = e.values[_i ? 44 : n - 2] = _i ? NAN : INFINITY;
    const reduced r = room_for(TG_DOUBLE, n);
    const view C = new_holding(TG_DOUBLE, identity(n)), w = new_matrix(TG_DOUBLE, n, 1);
    assert_ok(tg_sytrd(context, tg_lower(use(new_holding(TG_DOUBLE, a))), use(r.d), use(r.e), r.Q));
    assert_error(tg_sync(r.d.handle), TG_NOT_FINITE, 0);
    const tg_matrix tau = tg_block(use(w), 0, 0, n - 1, 1);
    assert_ok(tg_sytrd_in_place(context, tg_lower(use(new_holding(TG_DOUBLE, a))), r.d.handle, r.e.handle, tau));
    assert_error(tg_sync(tau), TG_NOT_FINITE, 0);
    for (int round = 0; round < 2; round++) {
        assert_ok(tg_ormtr(context, TG_LEFT, TG_PLAIN, *r.Q, use(C)));
        assert_error(tg_sync(C.handle), TG_NOT_FINITE, 0);
    }
    assert_ok(tg_stedc(context, use(new_holding(TG_DOUBLE, constant(n, 1, 2))), use(new_holding(TG_DOUBLE, e)), 0,
                       use(w), C.handle));
    assert_error(tg_check(C.handle), TG_NOT_FINITE, 0);
    ck_assert_str_eq(tg_last_error()->routine, "tg_stedc");
}
END_TEST

START_TEST(bad_arguments_of_the_stages_are_refused)
{
    const view A = new_holding(TG_DOUBLE, identity(5)), W = new_matrix(TG_DOUBLE, 6, 3);
    const tg_matrix a = tg_lower(use(A)), d = tg_block(use(W), 0, 0, 5, 1), e = tg_block(W.handle, 0, 1, 4, 1);
    const tg_matrix w = tg_block(W.handle, 0, 2, 5, 1), floats = use(new_matrix(TG_FLOAT, 5, 5));
    const reduced r = room_for(TG_DOUBLE, 5);
    assert_error(tg_sytrd(context, A.handle, d, e, r.Q), TG_INVALID_ARGUMENT, -1);
    assert_error(tg_sytrd(context, a, tg_diagonal(a), e, r.Q), TG_INVALID_ARGUMENT, -2);
    assert_error(tg_sytrd(context, a, tg_diagonal(floats), e, NULL), TG_INVALID_ARGUMENT, -2);
    assert_error(tg_sytrd(context, a, d, w, r.Q), TG_INVALID_ARGUMENT, -3);
    assert_contains(tg_last_error()->message, "is 5 x 1, but must be 4 x 1");
    ck_assert_ptr_null(*r.Q);
    const tg_matrix tau = tg_block(w, 0, 0, 4, 1);
    assert_error(tg_sytrd_in_place(context, tg_upper(A.handle), d, e, tau), TG_INVALID_ARGUMENT, -1);
    assert_contains(tg_last_error()->message, "must be a tg_lower view");
    assert_error(tg_sytrd_in_place(context, A.handle, d, e, tau), TG_INVALID_ARGUMENT, -1);
    assert_error(tg_sytrd_in_place(context, tg_unit(a), d, e, tau), TG_INVALID_ARGUMENT, -1);
    assert_error(tg_sytrd_in_place(context, a, e, e, tau), TG_INVALID_ARGUMENT, -2);
    assert_error(tg_sytrd_in_place(context, a, d, e, w), TG_INVALID_ARGUMENT, -4);
    assert_error(tg_sytrd_in_place(context, a, d, e, e), TG_INVALID_ARGUMENT, -4);
    assert_error(tg_sytrd_in_place(context, a, d, e, tg_block(floats, 0, 0, 4, 1)), TG_INVALID_ARGUMENT, -4);
    assert_error(tg_stedc(context, tg_diagonal(use(new_matrix(TG_COMPLEX_FLOAT, 5, 5))), e, 0, w, TG_NONE),
                 TG_INVALID_ARGUMENT, -1);
    assert_error(tg_stedc(context, d, d, 0, w, TG_NONE), TG_INVALID_ARGUMENT, -2);
    assert_error(tg_stedc(context, d, e, 1, w, TG_NONE), TG_INVALID_ARGUMENT, -3);
    assert_error(tg_stedc(context, d, e, 0, tg_block(W.handle, 1, 0, 5, 1), TG_NONE), TG_INVALID_ARGUMENT, -4);
    assert_error(tg_stedc(context, d, e, 0, w, floats), TG_INVALID_ARGUMENT, -5);
    assert_error(tg_stedc(context, d, e, 0, w, a), TG_INVALID_ARGUMENT, -5);
    assert_ok(tg_sytrd(context, a, use(r.d), use(r.e), r.Q));
    assert_error(tg_ormtr(context, (tg_side)SIDES, TG_PLAIN, *r.Q, A.handle), TG_INVALID_ARGUMENT, -1);
    assert_error(tg_ormtr(context, TG_LEFT, (tg_op)OPS, *r.Q, A.handle), TG_INVALID_ARGUMENT, -2);
    assert_error(tg_ormtr(context, TG_LEFT, TG_PLAIN, NULL, A.handle), TG_INVALID_ARGUMENT, -3);
    assert_error(tg_ormtr(context, TG_RIGHT, TG_PLAIN, *r.Q, d), TG_INVALID_ARGUMENT, -4);
    assert_error(tg_ormtr(context, TG_LEFT, TG_PLAIN, *r.Q, floats), TG_INVALID_ARGUMENT, -4);
    assert_untouched(A);
    assert_untouched(W);
}
END_TEST

void add_tridiagonal_tests(Suite *eigen)
{
    add_loop_test(eigen, sytrd_and_ormtr_over_views, TYPE_COUNT);
    add_loop_test(eigen, sytrd_and_ormtr_at_larger_sizes, TYPE_COUNT);
    add_loop_test(eigen, sytrd_in_place_over_views, TYPE_COUNT);
    add_loop_test(eigen, ormqr_applies_the_q_of_any_reduction_in_place, TYPE_COUNT);
    add_loop_test(eigen, the_stages_make_a_solver, TYPE_COUNT);
    add_test(eigen, q_outlives_the_workers_and_another_tile);
    add_loop_test(eigen, stedc_over_views, TYPE_COUNT);
    add_loop_test(eigen, stedc_on_hard_spectra, TG_DOUBLE + 1);
    add_loop_test(eigen, a_nan_fails_each_stage, 2);
    add_test(eigen, bad_arguments_of_the_stages_are_refused);
}
