/* tg_copy, tg_clone, tg_resize and tg_laset, and through them tg_create and the algebra of views. */
#include "tests/support/files.h"
#include "tests/support/problems.h"
#include "tests/support/ranks.h"
#include "tests/support/sweep.h"

#include <string.h>

static void assert_copies(view A, view B)
{
    dense a = fill_randomly(A);
    assert_ok(tg_copy(context, use(A), use(B)));
    assert_equal(result_of(B), masked_like(B, a));
}

static void check_copy(trial *t)
{
    view A = operand(t, t->size.m, t->size.n), B = operand(t, t->size.m, t->size.n);
    A = part_of(A, (part)choose(t, PART_COUNT));
    assert_copies(A, part_of(B, (part)random_below(OUTPUT_PART_COUNT)));
}

START_TEST(copy_over_views)
{
    sweep((tg_type)_i, ORIENTATION_COUNT * ORIENTATION_COUNT * PART_COUNT, check_copy);
}
END_TEST

/* Off the diagonal, these tiles are whole rectangles, for which a GPU has kernels of their own. */
START_TEST(copy_in_large_tiles)
{
    for (int variant = 0; variant < ORIENTATION_COUNT * ORIENTATION_COUNT * PART_COUNT; variant++)
        if (is_our_share(variant / ORIENTATION_COUNT) && one_in(3))
            run_trial((tg_type)_i, (layout){.m = 280, .n = 270, .tile = 139}, variant, check_copy);
}
END_TEST

/* The diagonal crosses it anywhere, or misses it. */
static view block_of_triangle(tg_type type, part which, int64_t rows, int64_t cols)
{
    enum { ORDER = 22 };
    view parent = part_of(new_matrix(type, ORDER, ORDER), which);
    parent = oriented(parent, (orientation)random_below(ORIENTATION_COUNT));
    int64_t row = random_below(ORDER - rows + 1), col = random_below(ORDER - cols + 1);
    return block_of(parent, row, col, rows, cols);
}

START_TEST(copy_between_blocks_of_triangles)
{
    use_tile(4);
    for (int number = 0; number < 60; number++) {
        if (!is_our_share(number))
            continue;
        describe("case %d", number);
        tg_type type = (tg_type)(number % TYPE_COUNT);
        view A = block_of_triangle(type, (part)random_below(PART_COUNT), 9, 10);
        assert_copies(A, block_of_triangle(type, (part)random_below(OUTPUT_PART_COUNT), 9, 10));
        clean_up();
    }
}
END_TEST

START_TEST(triangles_intersect)
{
    use_tile(4);
    view diagonal = part_of(part_of(new_matrix(TG_DOUBLE, 11, 11), LOWER), UPPER);
    assert_copies(diagonal, new_matrix(TG_DOUBLE, 11, 11));
    view band = part_of(block_of(part_of(new_matrix(TG_DOUBLE, 14, 14), LOWER), 3, 0, 11, 11), UPPER);
    assert_copies(new_matrix(TG_DOUBLE, 11, 11), band);
}
END_TEST

START_TEST(copy_across_types)
{
    tg_type from = (tg_type)_i;
    use_tile(4);
    for (tg_type to = TG_FLOAT; to <= TG_INT64; to++)
        for (orientation how = PLAIN; how < ORIENTATION_COUNT && (is_complex(to) || !is_complex(from)); how++) {
            describe("%s to %s, orientation %d", name_of(from), name_of(to), (int)how);
            view A = part_of(oriented(new_matrix(from, 10, 10), how), (part)random_below(PART_COUNT));
            view B = new_matrix(to, 10, 10);
            dense rounded = rounded_to(to, fill_randomly(A));
            assert_ok(tg_copy(context, use(A), use(B)));
            assert_equal(result_of(B), rounded);
            clean_up();
        }
}
END_TEST

static void assert_converts(tg_type from, tg_type to, dense values)
{
    use_tile(values.rows);
    view A = new_holding(from, values), B = new_matrix(to, values.rows, values.cols);
    dense expected = rounded_to(to, seen(A));
    assert_ok(tg_copy(context, use(A), use(B)));
    dense actual = result_of(B);
    FOR_EACH_ELEMENT (A, i, j) {
        const double is = creal(AT(actual, i, j)), wanted = creal(AT(expected, i, j));
        if (isnan(wanted) ? !isnan(is) : is != wanted || !signbit(is) != !signbit(wanted))
            ck_abort_msg("%a became %a in %s, not %a", creal(AT(values, i, j)), is, name_of(to), wanted);
    }
}

/* Every number of the type, the ties between them, and the doubles on either side of those. */
START_TEST(sixteen_bit_types_round_to_nearest_even)
{
    enum { SIDE = 256 };
    const tg_type type = _i ? TG_BFLOAT16 : TG_HALF;
    dense all = constant(SIDE, SIDE, 0), near_ties = constant(SIDE, 3 * (int64_t)SIDE, 0);
    for (int code = 0; code < SIDE * SIDE; code++) {
        const double value = creal(load(type, &(uint16_t){(uint16_t)code}, 0));
        const double before = creal(load(type, &(uint16_t){(uint16_t)(code - 1)}, 0));
        const double next = creal(load(type, &(uint16_t){(uint16_t)(code + 1)}, 0));
        const double tie = value + (isinf(next) ? value - before : next - value) / 2;
        all.values[code] = value;
        for (int side = 0; side < 3; side++)
            near_ties.values[3 * code + side] = side == 0 ? tie : nextafter(tie, side == 1 ? value : next);
    }
    assert_converts(type, TG_DOUBLE, all);
    assert_converts(TG_DOUBLE, type, all);
    assert_converts(TG_DOUBLE, type, near_ties);
}
END_TEST

START_TEST(conversions_saturate_or_overflow)
{
    tg_scalar values[] = {1e300,  -1e300, 5e-324, -1e-300, 65519.9, 65520,    0x1p31,   -0x1p31 - 1,
                          0x1p63, -2.9,   2.9,    -0.0,    NAN,     INFINITY, -INFINITY};
    for (tg_type to = TG_FLOAT; to <= TG_INT64; to++) {
        describe("to %s", name_of(to));
        assert_converts(TG_DOUBLE, to, (dense){COUNT(values), 1, values});
    }
}
END_TEST

/* Among the bytes are integers beyond 2^53 and signalling NaNs, which a trip through double would change. */
START_TEST(copies_within_a_type_keep_every_bit)
{
    const tg_type type = (tg_type)_i;
    const size_t size = size_of(type);
    for (int number = 0; number < 6; number++) {
        describe("%s, case %d", name_of(type), number);
        /* The last two are large enough for a GPU's kernels for whole rectangles. */
        const bool is_large = number >= 4, is_turned = number < 2 || number == 4;
        const int64_t rows = is_large ? 301 : 37, cols = is_large ? 70 : 37;
        use_tile(is_large ? rows : number % 2 ? 40 : 16);
        view A = is_turned ? oriented(new_matrix(type, cols, rows), TRANSPOSED) : new_matrix(type, rows, cols);
        view B = new_matrix(type, rows, cols);
        for (size_t b = 0; b < (size_t)A.of->length * size; b++)
            ((uint8_t *)A.of->image)[b] = (uint8_t)(b % 2 && one_in(2) ? 0xff : random_below(256));
        if (number == 3) {
            A = diagonal_of(A);
            B = diagonal_of(B);
        }
        assert_ok(tg_copy(context, use(A), use(B)));
        result_of(B);
        FOR_EACH_ELEMENT (A, i, j)
            if (memcmp((char *)A.of->image + (size_t)index_of(A, i, j) * size,
                       (char *)B.of->image + (size_t)index_of(B, i, j) * size, size) != 0)
                ck_abort_msg("element (%d, %d) has other bits", (int)i, (int)j);
        clean_up();
    }
}
END_TEST

START_TEST(copy_across_places_and_tile_sizes)
{
    for (int number = 0; number < 12; number++) {
        describe("case %d", number);
        use_tile(3);
        view A = new_in(ANY_MEMORY, TG_DOUBLE, 17, 13);
        fill_randomly(A);
        use(A);
        use_tile(7);
        view B = new_in(ANY_MEMORY, TG_DOUBLE, 17, 13);
        use(B);
        use_tile(5);
        assert_ok(tg_copy(context, A.handle, B.handle));
        assert_equal(result_of(B), seen(A));
        clean_up();
    }
}
END_TEST

START_TEST(copy_between_strict_triangles_of_one_matrix)
{
    use_tile(4);
    view A = new_matrix(TG_COMPLEX_DOUBLE, 13, 13);
    view below = part_of(block_of(A, 1, 0, 12, 12), LOWER), above = part_of(block_of(A, 0, 1, 12, 12), UPPER);
    assert_copies(oriented(below, ADJOINT), above);
}
END_TEST

static void check_mirror(trial *t)
{
    view A = operand(t, t->size.m, t->size.m);
    const bool fills_upper = choose(t, 2);
    view source = part_of(A, one_in(8) ? FULL : (part)((fills_upper ? LOWER : UPPER) + (one_in(4) ? UNIT_LOWER : 0)));
    assert_copies(oriented(source, choose(t, 2) ? ADJOINT : TRANSPOSED), part_of(A, fills_upper ? UPPER : LOWER));
}

START_TEST(copy_mirrors_a_triangle_in_place)
{
    sweep((tg_type)_i, ORIENTATION_COUNT * 2 * 2, check_mirror);
    run_trial((tg_type)_i, (layout){.m = 290, .tile = 270}, random_below(100), check_mirror);
}
END_TEST

static tg_matrix *clone_of(tg_matrix A)
{
    tg_matrix *clone = scratch_matrix();
    assert_ok(tg_clone(context, clone, A));
    ck_assert(clone->rows == A.rows && clone->cols == A.cols && tg_type_of(*clone) == tg_type_of(A));
    return clone;
}

static void assert_holds(tg_matrix A, dense expected)
{
    view B = new_matrix(tg_type_of(A), expected.rows, expected.cols);
    assert_ok(tg_copy(context, A, use(B)));
    assert_equal(result_of(B), expected);
}

static void check_clone_and_resize(trial *t)
{
    view A = part_of(operand(t, t->size.m, t->size.n), (part)random_below(PART_COUNT));
    dense a = fill_randomly(A), resized = constant(t->size.k, t->size.m, 0);
    tg_matrix *clone = clone_of(use(A)), *second = clone_of(*clone), stale = *clone;
    assert_ok(tg_resize(context, clone, resized.rows, resized.cols));
    assert_status(tg_check(stale), TG_INVALID_ARGUMENT);
    FOR_EACH_ELEMENT (resized, i, j)
        AT(resized, i, j) = i < a.rows && j < a.cols ? AT(a, i, j) : 0;
    assert_holds(*clone, resized);
    assert_holds(*second, a);
}

START_TEST(clone_and_resize_over_views)
{
    sweep((tg_type)_i, ORIENTATION_COUNT, check_clone_and_resize);
}
END_TEST

START_TEST(clone_and_resize_keep_a_failure)
{
    tg_matrix *clone = clone_of(failing_at(context, 7).handle);
    assert_ok(tg_resize(context, clone, SMALL_ORDER + 1, 3));
    assert_error(tg_check(*clone), TG_NOT_POSITIVE_DEFINITE, 7);
    assert_ok(tg_check(tg_block(*clone, SMALL_ORDER, 0, 1, 3)));
}
END_TEST

START_TEST(one_rank_refuses_a_clone_or_a_resize_for_all)
{
    const bool objects = own_rank == rank_count - 1;
    tg_matrix *A = clone_of(use(new_holding(TG_DOUBLE, constant(5, 4, 2)))), B = {0};
    assert_error(tg_clone(context, objects ? NULL : &B, *A), TG_INVALID_ARGUMENT, -1);
    assert_error(tg_resize(context, A, objects ? -1 : 3, 3), TG_INVALID_ARGUMENT, -2);
    ck_assert_ptr_null(B.storage);
    assert_holds(*A, constant(5, 4, 2));
}
END_TEST

static void assert_sets(view A)
{
    tg_scalar off_diagonal = random_factor(A.of->type), diagonal = scalar_for(A.of->type, 3 - 7 * I);
    dense expected = constant(A.rows, A.cols, off_diagonal);
    FOR_EACH_ELEMENT (A, i, j)
        if (i - j == A.diagonal)
            AT(expected, i, j) = diagonal;
    assert_ok(tg_laset(context, off_diagonal, diagonal, use(A)));
    assert_equal(result_of(A), masked_like(A, expected));
}

static void check_laset(trial *t)
{
    view A = operand(t, t->size.m, t->size.n);
    assert_sets(part_of(A, (part)choose(t, OUTPUT_PART_COUNT)));
}

START_TEST(laset_over_views)
{
    sweep((tg_type)_i, ORIENTATION_COUNT * OUTPUT_PART_COUNT, check_laset);
    for (int variant = 0; variant < ORIENTATION_COUNT * OUTPUT_PART_COUNT; variant++)
        if (is_our_share(_i + variant))
            run_trial((tg_type)_i, (layout){.m = 430, .n = 330, .tile = 290}, variant, check_laset);
}
END_TEST

START_TEST(laset_keeps_the_diagonal_of_a_parent_triangle)
{
    use_tile(4);
    for (int number = 0; number < 24; number++) {
        describe("case %d", number);
        assert_sets(block_of_triangle((tg_type)(number % TYPE_COUNT), (part)random_below(TRIANGLE_COUNT), 10, 9));
        clean_up();
    }
}
END_TEST

START_TEST(created_matrices_start_as_zeros)
{
    tg_type type = (tg_type)_i;
    use_tile(4);
    view like = new_matrix(TG_DOUBLE, 9, 9), B = new_matrix(type, 13, 10);
    /* Later rounds may get the memory that earlier ones dirtied. */
    for (int round = 0; round < 4; round++) {
        tg_matrix A;
        assert_ok(round % 2 ? tg_create_like(context, &A, use(like), type, 13, 10)
                            : tg_create(context, &A, type, 13, 10));
        ck_assert(A.rows == 13 && A.cols == 10 && tg_type_of(A) == type);
        assert_ok(tg_laset(context, 5, 5, tg_block(A, 1, 1, 1, 1)));
        assert_ok(tg_copy(context, A, use(B)));
        assert_ok(tg_laset(context, 7, 7, A));
        assert_ok(tg_free(&A));
        dense expected = constant(13, 10, 0);
        AT(expected, 1, 1) = 5;
        assert_equal(result_of(B), expected);
    }
}
END_TEST

Suite *copy_suite(void)
{
    Suite *suite = suite_create("copy");
    add_loop_test(suite, copy_over_views, TYPE_COUNT);
    add_loop_test(suite, copy_in_large_tiles, TYPE_COUNT);
    add_test(suite, copy_between_blocks_of_triangles);
    add_test(suite, triangles_intersect);
    add_loop_test(suite, copy_across_types, EVERY_TYPE_COUNT);
    add_loop_test(suite, sixteen_bit_types_round_to_nearest_even, 2);
    add_test(suite, conversions_saturate_or_overflow);
    add_loop_test(suite, copies_within_a_type_keep_every_bit, EVERY_TYPE_COUNT);
    add_test(suite, copy_across_places_and_tile_sizes);
    add_test(suite, copy_between_strict_triangles_of_one_matrix);
    add_loop_test(suite, copy_mirrors_a_triangle_in_place, TYPE_COUNT);
    add_loop_test(suite, clone_and_resize_over_views, EVERY_TYPE_COUNT);
    add_test(suite, clone_and_resize_keep_a_failure);
    add_test(suite, one_rank_refuses_a_clone_or_a_resize_for_all);
    add_loop_test(suite, laset_over_views, FLOATING_TYPE_COUNT);
    add_test(suite, laset_keeps_the_diagonal_of_a_parent_triangle);
    add_loop_test(suite, created_matrices_start_as_zeros, TYPE_COUNT);
    return suite;
}
