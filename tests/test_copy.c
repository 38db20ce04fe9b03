/* tg_copy and tg_laset, and through them tg_create and the algebra of views. */
#include "sweep.h"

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
    for (tg_type to = is_complex(from) ? TG_COMPLEX_FLOAT : TG_FLOAT; to <= TG_COMPLEX_DOUBLE; to++)
        for (orientation how = PLAIN; how < ORIENTATION_COUNT; how++) {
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
    add_test(suite, copy_between_blocks_of_triangles);
    add_test(suite, triangles_intersect);
    add_loop_test(suite, copy_across_types, TYPE_COUNT);
    add_test(suite, copy_across_places_and_tile_sizes);
    add_test(suite, copy_between_strict_triangles_of_one_matrix);
    add_loop_test(suite, laset_over_views, TYPE_COUNT);
    add_test(suite, laset_keeps_the_diagonal_of_a_parent_triangle);
    add_loop_test(suite, created_matrices_start_as_zeros, TYPE_COUNT);
    return suite;
}
