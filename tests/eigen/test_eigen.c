/* tg_syevd. */
#include "tests/eigen/spectra.h"
#include "tests/support/problems.h"
#include "tests/support/ranks.h"
#include "tests/support/suite_parts.h"
#include "tests/support/sweep.h"

typedef enum { NO_VECTORS, VECTORS_APART, VECTORS_IN_A, VECTOR_PLACES } vector_place;

/* Z is without a matrix for the values alone. */
static void assert_solves(view square, dense values, range wanted, view Z)
{
    const tg_type type = square.of->type;
    dense a;
    const view A = fill_hermitian(square, values, &a), w = new_real_column(type, wanted.count);
    assert_ok(tg_syevd(context, use(A), wanted.first, use(w), Z.of ? use(Z) : TG_NONE));
    accept_changes(A, TG_OK);
    assert_eigenpairs(type, a, wanted.first, result_of(w), Z.of ? result_of(Z) : (dense){0});
    assert_untouched(A);
}

static void check_syevd(trial *t)
{
    const vector_place place = (vector_place)choose(t, VECTOR_PLACES);
    const int64_t n = t->size.m;
    const range wanted = random_range(n);
    const view A = operand(t, n, n);
    const view Z = place == VECTORS_APART  ? operand(t, n, wanted.count)
                   : place == VECTORS_IN_A ? block_of(A, 0, 0, n, wanted.count)
                                           : (view){0};
    assert_solves(A, with_spectrum(RANDOM_SPECTRUM, t->type, n), wanted, Z);
}

START_TEST(syevd_over_views)
{
    sweep((tg_type)_i, VECTOR_PLACES * ORIENTATION_COUNT * ORIENTATION_COUNT, check_syevd);
}
END_TEST

/* Around the width of the band and of a leaf, with bands that are narrower, and with tiles that no band divides. */
START_TEST(syevd_at_larger_sizes)
{
    static const layout layouts[] = {
        {.m = 63, .tile = 16},  {.m = 64, .tile = 32},   {.m = 65, .tile = 64},
        {.m = 128, .tile = 70}, {.m = 129, .tile = 64},  {200, .tile = 97, .arrangement = UNALIGNED_BLOCKS},
        {.m = 257, .tile = 96}, {.m = 390, .tile = 128}, {.m = 300},
        {.m = 770, .tile = 256}};
    for (int l = 0; l < COUNT(layouts); l++)
        if (current_placement()->memory == DEVICE_MEMORY || (is_our_share(_i + l) && (!this_launch || (l + _i) % 2)))
            run_trial((tg_type)_i, layouts[l], VECTORS_APART + VECTOR_PLACES * random_below(2) * random_below(16),
                      check_syevd);
}
END_TEST

START_TEST(hard_spectra)
{
    static const layout layouts[] = {{.m = 210, .tile = 64}, {.m = 43, .tile = 8}, {.m = 90}};
    const tg_type type = (tg_type)_i;
    for (spectrum_kind kind = 0; kind < SPECTRUM_COUNT; kind++) {
        for (int l = 0; l < COUNT(layouts); l++) {
            if (current_placement()->memory != DEVICE_MEMORY && !is_our_share(_i + kind + l))
                continue;
            if (this_launch && (_i + kind) % (2 * COUNT(layouts)) != (unsigned)l)
                continue;
            const int64_t n = layouts[l].m;
            describe("%s, spectrum %d, order %d", name_of(type), kind, (int)n);
            use_tile(layouts[l].tile);
            assert_solves(new_matrix(type, n, n), with_spectrum(kind, type, n), (range){0, n}, new_matrix(type, n, n));
            clean_up();
        }
    }
}
END_TEST

/* cuSOLVER alone fails on graded and on tiny elements, and leaves repeated values out of order. */
START_TEST(hard_spectra_in_one_task)
{
    static const int64_t orders[] = {7, 33, 90, 300};
    const spectrum_kind kind = (spectrum_kind)_i;
    for (int turn = 0; turn < 2 * COUNT(orders); turn++) {
        const tg_type type = turn % 2 ? TG_COMPLEX_DOUBLE : TG_DOUBLE;
        const int64_t n = orders[turn / 2];
        const dense a = with_spectrum(kind, type, n);
        describe("%s, spectrum %d, order %d", name_of(type), kind, (int)n);
        assert_solves(new_matrix(type, n, n), a, (range){0, n}, new_matrix(type, n, n));
        assert_solves(new_matrix(type, n, n), a, random_range(n), (view){0});
        clean_up();
    }
}
END_TEST

/* In whichever way the model picks, and in two stages. */
START_TEST(large_degenerate_matrices_of_floats_converge)
{
    static const struct {
        spectrum_kind kind;
        int64_t n;
    } cases[] = {{ZERO_MATRIX, 700}, {SPARSE_DIAGONAL, 1024}, {LOW_RANK, 2048}};
    const int64_t n = cases[_i / 2].n;
    use_tile(_i % 2 ? 512 : 0);
    assert_solves(new_matrix(TG_FLOAT, n, n), with_spectrum(cases[_i / 2].kind, TG_FLOAT, n), (range){0, n},
                  new_matrix(TG_FLOAT, n, n));
}
END_TEST

START_TEST(vectors_of_subnormal_numbers_are_orthonormal)
{
    const tg_type type = (tg_type)_i;
    const int64_t n = 70;
    use_tile(16);
    const view A = new_matrix(type, n, n), w = new_real_column(type, n);
    fill(A, scaled(real_type_of(type) == TG_FLOAT ? 0x1p-140 : 0x1p-1060, random_hermitian(type, n, 1)));
    assert_ok(tg_syevd(context, tg_lower(use(A)), 0, use(w), A.handle));
    const dense Z = result_of(A);
    assert_close(product(adjoint_of(Z), Z), identity(n), 1, n, type);
}
END_TEST

START_TEST(a_diagonal_comes_back_sorted_and_exact)
{
    const int64_t n = 150;
    const dense a = constant(n, n, 0), expected = constant(n, 1, 0);
    for (int64_t i = 0; i < n; i++)
        AT(a, i * 7 % n, i * 7 % n) = expected.values[i] = pow(1.5, (double)i - 100);
    use_tile(32);
    const view w = new_real_column(TG_DOUBLE, n);
    assert_ok(tg_syevd(context, tg_upper(use(new_holding(TG_DOUBLE, a))), 0, use(w), TG_NONE));
    assert_equal(result_of(w), expected);
}
END_TEST

START_TEST(nan_or_infinity_anywhere)
{
    static const layout layouts[] = {{.m = 100, .tile = 32}, {.m = 30}, {.m = 1}};
    const tg_type type = (tg_type)_i;
    for (int turn = 0; turn < 4 * COUNT(layouts); turn++) {
        const int64_t n = layouts[turn % COUNT(layouts)].m, i = random_below(n),
                      j = turn % 4 < 2 ? random_below(i + 1) : i;
        if (!is_our_share(turn))
            continue;
        describe("%s, order %d, at (%d, %d)", name_of(type), (int)n, (int)i, (int)j);
        use_tile(layouts[turn % COUNT(layouts)].tile);
        const dense a = random_hermitian(type, n, 1);
        AT(a, i, j) = turn % 2 ? -INFINITY : NAN;
        const view w = new_matrix(real_type_of(type), n, 1), Z = new_matrix(type, n, n);
        assert_ok(tg_syevd(context, tg_lower(use(new_holding(type, a))), 0, use(w), use(Z)));
        assert_error(tg_check(Z.handle), TG_NOT_FINITE, 0);
        ck_assert(isnan(creal(outcome_of(w, TG_NOT_FINITE).values[0])));
        clean_up();
    }
}
END_TEST

START_TEST(only_a_wanted_eigenvalue_overflows)
{
    const int64_t n = 20;
    use_tile(_i ? 8 : 0);
    const dense a = constant(n, n, 1e38);
    const view all = new_matrix(TG_FLOAT, n, 1), lowest = new_matrix(TG_FLOAT, n - 1, 1);
    assert_ok(tg_syevd(context, tg_lower(use(new_holding(TG_FLOAT, a))), 0, use(all), TG_NONE));
    assert_error(tg_sync(all.handle), TG_NOT_FINITE, n + 1);
    assert_contains(tg_last_error()->message, "the eigenvalues overflow");
    assert_ok(tg_syevd(context, tg_lower(use(new_holding(TG_FLOAT, a))), 0, use(lowest), TG_NONE));
    assert_eigenpairs(TG_FLOAT, a, 0, result_of(lowest), (dense){0});
}
END_TEST

START_TEST(bad_arguments_are_refused)
{
    const view M = new_matrix(TG_COMPLEX_DOUBLE, 6, 13), W = new_matrix(TG_DOUBLE, 7, 2);
    const tg_matrix square = tg_block(use(M), 0, 0, 6, 6), a = tg_lower(square), z = tg_block(M.handle, 0, 7, 6, 4);
    const tg_matrix w = tg_block(use(W), 0, 0, 4, 1);
    assert_error(tg_syevd(context, square, 0, w, z), TG_INVALID_ARGUMENT, -1);
    assert_error(tg_syevd(context, tg_unit(a), 0, w, z), TG_INVALID_ARGUMENT, -1);
    assert_error(tg_syevd(context, tg_lower(z), 0, w, TG_NONE), TG_INVALID_ARGUMENT, -1);
    assert_error(tg_syevd(context, tg_lower(use(new_matrix(TG_HALF, 6, 6))), 0, w, TG_NONE), TG_UNSUPPORTED, -1);
    assert_error(tg_syevd(context, a, -1, w, z), TG_INVALID_ARGUMENT, -2);
    assert_error(tg_syevd(context, a, INT64_MAX, w, z), TG_INVALID_ARGUMENT, -2);
    assert_error(tg_syevd(context, a, 3, w, z), TG_INVALID_ARGUMENT, -2);
    assert_contains(tg_last_error()->message, "is 3, but must be from 0 to 2 for 4 of 6 eigenvalues");
    assert_error(tg_syevd(context, a, 0, TG_NONE, z), TG_INVALID_ARGUMENT, -3);
    assert_error(tg_syevd(context, a, 0, tg_block(W.handle, 0, 0, 7, 1), z), TG_INVALID_ARGUMENT, -3);
    assert_error(tg_syevd(context, a, 0, tg_block(W.handle, 0, 0, 4, 2), z), TG_INVALID_ARGUMENT, -3);
    assert_error(tg_syevd(context, a, 0, tg_block(M.handle, 0, 12, 4, 1), z), TG_INVALID_ARGUMENT, -3);
    assert_contains(tg_last_error()->message, "has the type complex double, but must have double");
    assert_error(tg_syevd(context, a, 0, w, (tg_matrix){0}), TG_INVALID_ARGUMENT, -4);
    assert_error(tg_syevd(context, a, 0, w, tg_block(z, 0, 0, 6, 3)), TG_INVALID_ARGUMENT, -4);
    assert_error(tg_syevd(context, a, 0, w, tg_block(M.handle, 0, 1, 6, 4)), TG_INVALID_ARGUMENT, -4);
    assert_contains(tg_last_error()->message, "only if it starts where that does");
    const view R = new_matrix(TG_DOUBLE, 6, 12);
    const tg_matrix real = tg_lower(tg_block(use(R), 0, 0, 6, 6)), beside = tg_block(R.handle, 0, 6, 6, 6);
    assert_error(tg_syevd(context, real, 0, tg_diagonal(real), TG_NONE), TG_INVALID_ARGUMENT, -3);
    assert_error(tg_syevd(context, real, 0, tg_diagonal(beside), beside), TG_INVALID_ARGUMENT, -4);
    assert_untouched(M);
    assert_untouched(W);
    assert_untouched(R);
}
END_TEST

Suite *eigen_suite(void)
{
    Suite *suite = suite_create("eigen");
    add_loop_test(suite, syevd_over_views, TYPE_COUNT);
    add_loop_test(suite, syevd_at_larger_sizes, TYPE_COUNT);
    add_loop_test(suite, hard_spectra, TYPE_COUNT);
    if (!this_launch && current_placement()->memory == DEVICE_MEMORY)
        add_loop_test(suite, hard_spectra_in_one_task, SPECTRUM_COUNT);
    if (takes_large_cases())
        add_loop_test(suite, large_degenerate_matrices_of_floats_converge, 6);
    add_loop_test(suite, vectors_of_subnormal_numbers_are_orthonormal, TYPE_COUNT);
    add_test(suite, a_diagonal_comes_back_sorted_and_exact);
    add_loop_test(suite, nan_or_infinity_anywhere, TYPE_COUNT);
    add_loop_test(suite, only_a_wanted_eigenvalue_overflows, 2);
    add_test(suite, bad_arguments_are_refused);
    add_tridiagonal_tests(suite);
    add_pencil_tests(suite);
    add_eigen_factor_tests(suite);
    return suite;
}
