/* tg_sygst and tg_sygvd. */
#include "tests/eigen/spectra.h"
#include "tests/support/ranks.h"
#include "tests/support/suite_parts.h"
#include "tests/support/sweep.h"

enum { PENCILS = 3, PAIRS_OF_ORIENTATIONS = ORIENTATION_COUNT * ORIENTATION_COUNT };

/* L of B = L L^H, from the view that holds the factor. */
static dense lower_factor(view B, dense held)
{
    return is_lower(B) ? held : adjoint_of(held);
}

static void check_sygst(trial *t)
{
    const tg_pencil pencil = (tg_pencil)(TG_AX_BX + choose(t, PENCILS));
    const int64_t n = t->size.m;
    dense a;
    const view A = fill_hermitian(operand(t, n, n), with_spectrum(RANDOM_SPECTRUM, t->type, n), &a);
    const view B = part_of(operand(t, n, n), (part)random_below(TRIANGLE_COUNT));
    const dense L = lower_factor(B, fill(B, well_conditioned(t->type, n)));
    assert_ok(tg_sygst(context, pencil, use(A), use(B)));
    const dense triangle = result_of(A), C = hermitian_from(triangle);
    const double square = one_norm(L) * one_norm(adjoint_of(L));
    assert_equal(triangle, masked_like(A, C));
    if (pencil == TG_AX_BX)
        assert_close(product(L, product(C, adjoint_of(L))), a, square * one_norm(C), n, t->type);
    else
        assert_close(C, product(adjoint_of(L), product(a, L)), square * one_norm(a), n, t->type);
}

START_TEST(sygst_over_views)
{
    sweep((tg_type)_i, PENCILS * PAIRS_OF_ORIENTATIONS, check_sygst);
}
END_TEST

/* The second call has another A, and B as the first left it. */
static void check_sygvd(trial *t)
{
    const tg_pencil pencil = (tg_pencil)(TG_AX_BX + choose(t, PENCILS));
    const int64_t n = t->size.m;
    const range wanted = random_range(n), next_wanted = random_range(n);
    const view square = operand(t, n, n), next_square = new_matrix(t->type, n, n);
    dense a, b, next_a;
    const view A = fill_hermitian(square, with_spectrum(RANDOM_SPECTRUM, t->type, n), &a);
    const view B = fill_hermitian(operand(t, n, n), well_conditioned(t->type, n), &b);
    const view next_A = fill_hermitian(next_square, with_spectrum(RANDOM_SPECTRUM, t->type, n), &next_a);
    const view w = new_real_column(t->type, wanted.count), next_w = new_real_column(t->type, next_wanted.count);
    const view Z = one_in(2) ? block_of(square, 0, 0, n, wanted.count) : operand(t, n, wanted.count);
    const view next_Z = one_in(2) ? block_of(next_square, 0, 0, n, next_wanted.count) : (view){0};
    assert_ok(tg_sygvd(context, pencil, 0, use(A), use(B), wanted.first, use(w), use(Z)));
    accept_changes(A, TG_OK);
    accept_changes(Z, TG_OK);
    const dense L = lower_factor(B, result_of(B));
    assert_close(product(L, adjoint_of(L)), b, one_norm(b), n, t->type);
    assert_pencil_solved(t->type, pencil, a, b, 1, wanted.first, result_of(w), result_of(Z));

    assert_ok(tg_sygvd(context, pencil, TG_FACTORED, use(next_A), B.handle, next_wanted.first, use(next_w),
                       next_Z.of ? use(next_Z) : TG_NONE));
    accept_changes(next_A, TG_OK);
    assert_pencil_solved(t->type, pencil, next_a, b, 1, next_wanted.first, result_of(next_w),
                         next_Z.of ? result_of(next_Z) : (dense){0});
}

START_TEST(sygvd_over_views)
{
    sweep((tg_type)_i, PENCILS * ORIENTATION_COUNT * 2, check_sygvd);
}
END_TEST

START_TEST(sygvd_at_a_larger_size)
{
    for (int pencil = 0; pencil < PENCILS; pencil++)
        if (is_our_share(_i + pencil) && (!this_launch || pencil == _i % PENCILS))
            run_trial((tg_type)_i, (layout){.m = 200, .tile = 64}, pencil, check_sygvd);
}
END_TEST

START_TEST(b_may_be_part_of_a_kept_factor)
{
    const int64_t n = 30;
    use_tile(8);
    const dense a = with_spectrum(RANDOM_SPECTRUM, TG_DOUBLE, n), b = ill_conditioned(TG_DOUBLE, n, 1e6);
    const view A = new_holding(TG_DOUBLE, a), B = new_holding(TG_DOUBLE, b), w = new_real_column(TG_DOUBLE, n);
    tg_factor *F = NULL;
    tg_matrix L;
    assert_ok(tg_factorize(context, TG_CHOLESKY, 0, tg_upper(use(B)), &F));
    assert_ok(tg_factor_part(F, TG_PART_L, &L));
    assert_ok(tg_sygvd(context, TG_AX_BX, TG_FACTORED, tg_lower(use(A)), L, 0, use(w), A.handle));
    tg_factor_free(F);
    assert_pencil_solved(TG_DOUBLE, TG_AX_BX, a, b, 1e6, 0, result_of(w), result_of(A));
}
END_TEST

typedef enum { INDEFINITE_B, SINGULAR_B, NAN_IN_A, NAN_IN_B, NAN_IN_FACTOR, SINGULAR_FACTOR, FLAW_COUNT } flaw;

/* What is computed from a failed factor need not be finite, and must not hide the cause. */
START_TEST(the_first_cause_is_reported)
{
    const flaw kind = (flaw)(_i % FLAW_COUNT);
    const tg_pencil pencil = (tg_pencil)(TG_AX_BX + _i / FLAW_COUNT % PENCILS);
    const int64_t n = 21, column = 13;
    use_tile(_i % 2 == _i / FLAW_COUNT % 2 ? 4 : 0);
    const dense a = random_hermitian(TG_DOUBLE, n, 1), b = identity(n);
    AT(b, column - 1, column - 1) = kind == INDEFINITE_B ? -1 : kind == SINGULAR_B || kind == SINGULAR_FACTOR ? 0 : 1;
    AT(a, 9, 2) = kind == NAN_IN_A ? NAN : 0;
    AT(b, 9, 2) = kind == NAN_IN_B || kind == NAN_IN_FACTOR ? NAN : 0;
    const tg_status expected = kind <= SINGULAR_B        ? TG_NOT_POSITIVE_DEFINITE
                               : kind == SINGULAR_FACTOR ? TG_SINGULAR
                                                         : TG_NOT_FINITE;
    const int64_t info = expected == TG_NOT_FINITE ? 0 : column;
    const view A = new_holding(TG_DOUBLE, a), w = new_matrix(TG_DOUBLE, n, 1);
    assert_ok(tg_sygvd(context, pencil, kind >= NAN_IN_FACTOR ? TG_FACTORED : 0, tg_lower(use(A)),
                       tg_lower(use(new_holding(TG_DOUBLE, b))), 0, use(w), A.handle));
    assert_error(tg_check(w.handle), expected, info);
    if (kind <= SINGULAR_B || (kind == SINGULAR_FACTOR && pencil != TG_AX_BX))
        return;
    const tg_matrix C = tg_lower(use(new_holding(TG_DOUBLE, a)));
    assert_ok(tg_sygst(context, pencil, C, tg_lower(use(new_holding(TG_DOUBLE, b)))));
    assert_error(tg_check(C), expected, info);
}
END_TEST

START_TEST(bad_pencils_are_refused)
{
    const view M = new_matrix(TG_DOUBLE, 5, 16);
    const tg_matrix a = tg_lower(tg_block(use(M), 0, 0, 5, 5)), square = tg_block(M.handle, 0, 5, 5, 5);
    const tg_matrix b = tg_upper(square), z = tg_block(M.handle, 0, 10, 5, 5), w = tg_block(M.handle, 0, 15, 5, 1);
    assert_error(tg_sygst(context, (tg_pencil)0, a, b), TG_INVALID_ARGUMENT, -1);
    assert_error(tg_sygst(context, TG_ABX, a, a), TG_INVALID_ARGUMENT, -2);
    assert_error(tg_sygst(context, TG_ABX, a, square), TG_INVALID_ARGUMENT, -3);
    assert_error(tg_sygvd(context, (tg_pencil)4, 0, a, b, 0, w, z), TG_INVALID_ARGUMENT, -1);
    assert_error(tg_sygvd(context, TG_AX_BX, TG_IN_PLACE, a, b, 0, w, z), TG_INVALID_ARGUMENT, -2);
    assert_error(tg_sygvd(context, TG_AX_BX, 0, tg_lower(square), b, 0, w, z), TG_INVALID_ARGUMENT, -3);
    assert_error(tg_sygvd(context, TG_AX_BX, 0, a, tg_block(b, 0, 0, 4, 4), 0, w, z), TG_INVALID_ARGUMENT, -4);
    assert_error(tg_sygvd(context, TG_AX_BX, 0, a, b, 1, w, z), TG_INVALID_ARGUMENT, -5);
    assert_error(tg_sygvd(context, TG_AX_BX, 0, a, b, 0, tg_diagonal(square), z), TG_INVALID_ARGUMENT, -6);
    assert_error(tg_sygvd(context, TG_AX_BX, 0, a, b, 0, w, square), TG_INVALID_ARGUMENT, -7);
    assert_untouched(M);
}
END_TEST

void add_pencil_tests(Suite *eigen)
{
    add_loop_test(eigen, sygst_over_views, TYPE_COUNT);
    add_loop_test(eigen, sygvd_over_views, TYPE_COUNT);
    add_loop_test(eigen, sygvd_at_a_larger_size, TYPE_COUNT);
    add_test(eigen, b_may_be_part_of_a_kept_factor);
    add_loop_test(eigen, the_first_cause_is_reported, PENCILS * FLAW_COUNT);
    add_test(eigen, bad_pencils_are_refused);
}
