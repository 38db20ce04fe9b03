#include "tests/support/sweep.h"

enum { KIND_COUNT = TG_NORM_FROBENIUS + 1 };

static dense computed_norm(tg_norm_kind kind, view A, tg_type type)
{
    view norm = one_in(2) ? new_matrix(type, 1, 1) : block_of(new_matrix(type, 3, 3), 1, 2, 1, 1);
    assert_ok(tg_norm(context, kind, use(A), use(norm)));
    return result_of(norm);
}

static void assert_norm(tg_norm_kind kind, view A, tg_type type)
{
    double expected = norm_of(kind, seen(A));
    /* It is summed in double, and rounded once. */
    double terms = kind == TG_NORM_MAX ? 1 : (double)(A.rows + A.cols);
    double error = RESIDUAL_LIMIT * fmax(terms, 1) * unit_roundoff(TG_DOUBLE) + unit_roundoff(type);
    /* Compared as a ratio, since the tolerance of a tiny norm would underflow. */
    double scale = expected > 0 ? expected : 1;
    double allowed = error * (expected / scale) + (type == TG_HALF && expected > 0 ? 0x1p-25 / scale : 0);
    ck_assert_double_le(cabs(computed_norm(kind, A, type).values[0] / scale - expected / scale), allowed);
}

static void check_norm(trial *t)
{
    view A = operand(t, t->size.m, t->size.n);
    A = part_of(A, (part)choose(t, PART_COUNT));
    fill_randomly(A);
    assert_norm((tg_norm_kind)choose(t, KIND_COUNT), A, (tg_type)random_below(FLOATING_TYPE_COUNT));
}

START_TEST(norm_over_views)
{
    sweep((tg_type)_i, ORIENTATION_COUNT * PART_COUNT * KIND_COUNT, check_norm);
}
END_TEST

START_TEST(norm_of_a_block_of_a_triangle)
{
    use_tile(4);
    for (part which = LOWER; which < PART_COUNT; which++) {
        describe("kind %d, part %d", _i, (int)which);
        view A = block_of(part_of(new_matrix(TG_DOUBLE, 16, 16), which), 2, 5, 13, 10);
        fill_randomly(A);
        assert_norm((tg_norm_kind)_i, A, TG_DOUBLE);
    }
}
END_TEST

START_TEST(norm_of_a_large_tile)
{
    use_tile(0);
    view A = new_holding(TG_DOUBLE, random_dense(TG_DOUBLE, 523, 301));
    assert_norm((tg_norm_kind)_i, A, TG_DOUBLE);
    assert_norm((tg_norm_kind)_i, oriented(part_of(A, UNIT_LOWER), TRANSPOSED), TG_DOUBLE);
}
END_TEST

START_TEST(norm_neither_overflows_nor_underflows)
{
    tg_type type = (tg_type)_i;
    double huge = type == TG_DOUBLE || type == TG_COMPLEX_DOUBLE ? 1e300 : 1e30;
    const double scales[] = {huge, 1 / huge, 0};
    use_tile(4);
    for (int s = 0; s < COUNT(scales); s++) {
        view A = new_holding(type, scaled(scales[s], random_dense(type, 11, 10)));
        for (int kind = 0; kind < KIND_COUNT; kind++) {
            describe("%s, scale %g, kind %d", name_of(type), scales[s], kind);
            assert_norm((tg_norm_kind)kind, A, type);
        }
    }
    describe("%s, both scales in one matrix", name_of(type));
    dense mixed = scaled(1 / huge, random_dense(type, 11, 10));
    AT(mixed, 5, 6) = AT(mixed, 10, 0) = huge;
    assert_norm(TG_NORM_FROBENIUS, new_holding(type, mixed), type);
}
END_TEST

START_TEST(norm_propagates_nan_and_infinity)
{
    tg_type type = (tg_type)_i;
    const int64_t places[] = {0, 5, 10};
    use_tile(4);
    for (int p = 0; p < COUNT(places); p++) {
        dense a = random_dense(type, 11, 11);
        AT(a, 1, 2) = AT(a, 2, 2) = AT(a, 9, 8) = INFINITY;
        view infinite = new_holding(type, a);
        AT(a, places[p], places[p]) = NAN;
        view undefined = new_holding(type, a);
        for (int kind = 0; kind < KIND_COUNT; kind++) {
            describe("%s, kind %d, NaN in column %d", name_of(type), kind, (int)places[p]);
            ck_assert(isnan(creal(computed_norm((tg_norm_kind)kind, undefined, type).values[0])));
            if (p == 0)
                ck_assert(creal(computed_norm((tg_norm_kind)kind, infinite, type).values[0]) == INFINITY);
        }
    }
}
END_TEST

Suite *norm_suite(void)
{
    Suite *suite = suite_create("norm");
    add_loop_test(suite, norm_over_views, FLOATING_TYPE_COUNT);
    add_loop_test(suite, norm_of_a_block_of_a_triangle, KIND_COUNT);
    add_loop_test(suite, norm_of_a_large_tile, KIND_COUNT);
    add_loop_test(suite, norm_neither_overflows_nor_underflows, TYPE_COUNT);
    add_loop_test(suite, norm_propagates_nan_and_infinity, TYPE_COUNT);
    return suite;
}
