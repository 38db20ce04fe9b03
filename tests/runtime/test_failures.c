/* Failure follows the data. */
#include "tests/support/problems.h"

enum { N = SMALL_ORDER };

#define assert_failed_at(call, column) assert_error(call, TG_NOT_POSITIVE_DEFINITE, column)

static tg_matrix healthy(int64_t rows, int64_t cols)
{
    return use(new_holding(TG_DOUBLE, random_dense(TG_DOUBLE, rows, cols)));
}

static tg_matrix failed_triangle(int64_t column)
{
    return tg_lower(failing_at(context, column).handle);
}

static tg_matrix failed_square(int64_t column)
{
    tg_matrix L = failed_triangle(column), A = healthy(N, N);
    assert_ok(tg_copy(context, L, A));
    return A;
}

static tg_matrix strictly_upper(tg_matrix A)
{
    return tg_upper(tg_block(A, 0, 1, N - 1, N - 1));
}

START_TEST(failure_marks_what_the_call_writes)
{
    view A = failing_at(context, 7);
    FOR_EACH_ELEMENT (A, i, j) {
        describe("element (%d, %d)", (int)i, (int)j);
        assert_status(tg_check(tg_block(A.handle, i, j, 1, 1)), i >= j ? TG_NOT_POSITIVE_DEFINITE : TG_OK);
    }
    assert_ok(tg_check(strictly_upper(A.handle)));
    assert_ok(tg_check(tg_block(A.handle, 5, 0, 0, 3)));
    assert_failed_at(tg_check(tg_upper(A.handle)), 7);
    assert_failed_at(tg_peek(tg_transpose(A.handle)), 7);
    outcome_of(part_of(A, LOWER), TG_NOT_POSITIVE_DEFINITE);
}
END_TEST

static void assert_inherits(tg_status submitted, tg_matrix output)
{
    assert_ok(submitted);
    assert_failed_at(tg_check(output), 5);
    ck_assert_str_eq(tg_last_error()->routine, "tg_potrf");
    assert_ok(tg_laset(context, 0, 1, output));
    assert_ok(tg_check(output));
}

START_TEST(readers_inherit)
{
    tg_matrix bad = failed_square(5), good = healthy(N, N), C = healthy(N, N), number = healthy(1, 1);
    tg_generator generator = generator_of(TG_DOUBLE, constant(N, N, 1));
    assert_inherits(tg_copy(context, bad, C), C);
    assert_inherits(tg_norm(context, TG_NORM_MAX, bad, number), number);
    assert_inherits(tg_gemm(context, 1, bad, good, 0, C), C);
    assert_inherits(tg_gemm(context, 1, good, bad, 1, C), C);
    assert_inherits(tg_herk(context, 1, bad, 0, tg_upper(C)), C);
    assert_inherits(tg_trsm(context, TG_RIGHT, 1, tg_lower(bad), C), C);
    assert_inherits(tg_potrs(context, tg_upper(bad), C), C);
    generator.by_row = &bad;
    assert_inherits(tg_generate(context, &generator, C), C);
    generator.by_row = NULL;
    generator.by_col = &bad;
    assert_inherits(tg_generate(context, &generator, C), C);
    assert_ok(tg_check(good));
}
END_TEST

START_TEST(one_marked_element_spreads_over_all_that_is_written)
{
    tg_matrix bad = failed_square(5), good = healthy(N, N), C = healthy(N, N);
    assert_ok(tg_copy(context, tg_block(bad, 0, 0, 1, 1), tg_block(C, N - 1, N - 1, 1, 1)));
    assert_ok(tg_check(tg_block(C, 0, 0, N - 1, N)));
    assert_ok(tg_herk(context, 1, good, 1, tg_lower(C)));
    assert_failed_at(tg_check(tg_block(C, 0, 0, 1, 1)), 5);
    assert_ok(tg_check(strictly_upper(C)));
}
END_TEST

START_TEST(what_is_not_read_is_not_inherited)
{
    tg_matrix L = failed_triangle(5), bad = failed_square(5), C = healthy(N, N);
    tg_matrix half_bad = healthy(N, N);
    assert_ok(tg_copy(context, L, tg_lower(half_bad)));
    assert_ok(tg_gemm(context, 0, bad, bad, 2, C));
    assert_ok(tg_herk(context, 0, bad, 2, tg_lower(C)));
    assert_ok(tg_copy(context, strictly_upper(half_bad), tg_block(C, 0, 0, N - 1, N - 1)));
    assert_ok(tg_trsm(context, TG_LEFT, 1, tg_unit(tg_upper(half_bad)), C));
    assert_ok(tg_potrs(context, L, tg_block(C, 0, 3, N, 0)));
    assert_ok(tg_check(C));
}
END_TEST

static void assert_clears(tg_status submitted, tg_matrix output, tg_matrix bad)
{
    assert_ok(submitted);
    assert_ok(tg_check(output));
    assert_ok(tg_copy(context, tg_block(bad, 0, 0, output.rows, output.cols), output));
    assert_failed_at(tg_check(output), 5);
}

START_TEST(overwriting_clears)
{
    tg_matrix bad = failed_square(5), C = failed_square(5), good = healthy(N, N), number = tg_block(C, 2, 9, 1, 1);
    tg_generator generator = generator_of(TG_DOUBLE, constant(N, N, 1));
    assert_clears(tg_laset(context, 0, 1, C), C, bad);
    assert_clears(tg_copy(context, good, C), C, bad);
    assert_clears(tg_generate(context, &generator, C), C, bad);
    assert_clears(tg_norm(context, TG_NORM_ONE, good, number), number, bad);
    assert_clears(tg_gemm(context, 1, good, good, 0, C), C, bad);
    assert_clears(tg_herk(context, 1, good, 0, tg_lower(C)), tg_lower(C), bad);
    assert_clears(tg_trsm(context, TG_LEFT, 0, tg_lower(bad), C), C, bad);
}
END_TEST

START_TEST(overwriting_piece_by_piece_clears)
{
    tg_matrix A = failed_square(5);
    assert_ok(tg_laset(context, 0, 0, strictly_upper(A)));
    assert_ok(tg_laset(context, 0, 0, tg_block(A, 5, 0, N - 5, N)));
    assert_ok(tg_laset(context, 0, 0, tg_lower(tg_block(A, 1, 0, 4, 4))));
    for (int64_t d = 0; d < 5; d++) {
        assert_failed_at(tg_check(A), 5);
        assert_ok(tg_laset(context, 0, 0, tg_block(A, d, d, 1, 1)));
    }
    assert_ok(tg_check(A));
}
END_TEST

START_TEST(retry_on_the_same_triangle_starts_clean)
{
    view K = part_of(failing_at(context, 9), LOWER);
    linear_system system = new_system(current_placement()->memory, N);
    assert_ok(tg_copy(context, use(system.A), K.handle));
    system.A = K;
    assert_solved(system);
}
END_TEST

START_TEST(other_data_in_the_pipeline_is_unharmed)
{
    use_tile(SMALL_TILE);
    view both = new_matrix(TG_DOUBLE, N + 1, N);
    view bad = part_of(block_of(both, 0, 0, N, N), UPPER);
    linear_system system = new_system(current_placement()->memory, N);
    system.A = part_of(block_of(both, 1, 0, N, N), LOWER);
    fill(system.A, system.a);
    fill(bad, constant(N, N, NAN));
    assert_ok(tg_potrf(context, use(bad)));
    assert_solved(system);
    assert_failed_at(tg_wait(context), 1);
}
END_TEST

START_TEST(earliest_call_wins)
{
    tg_matrix first = failed_square(11), second = failed_square(2), C = healthy(N, N);
    assert_ok(tg_gemm(context, 1, second, first, 0, C));
    assert_failed_at(tg_check(C), 11);
    assert_ok(tg_copy(context, tg_block(second, 0, 0, 3, N), tg_block(C, 0, 0, 3, N)));
    assert_failed_at(tg_check(C), 11);
    assert_failed_at(tg_check(tg_block(C, 0, 0, 3, N)), 2);

    assert_ok(tg_laset(context, -1, -1, tg_block(C, 0, 0, 3, N)));
    assert_ok(tg_potrf(context, tg_lower(C)));
    assert_failed_at(tg_check(tg_block(C, 0, 0, 1, 1)), 11);
}
END_TEST

START_TEST(sync_clears_its_view_only)
{
    tg_matrix A = failed_square(5), top = tg_block(A, 0, 0, 5, N), bottom = tg_block(A, 5, 0, N - 5, N);
    assert_failed_at(tg_check(A), 5);
    assert_failed_at(tg_peek(A), 5);
    assert_failed_at(tg_sync(top), 5);
    assert_ok(tg_check(top));
    assert_failed_at(tg_sync(bottom), 5);
    assert_ok(tg_sync(A));
}
END_TEST

START_TEST(wait_gives_each_failure_once)
{
    tg_matrix first = failed_square(9);
    failed_square(2);
    assert_ok(tg_wait(scratch_context()));
    assert_failed_at(tg_wait(context), 9);
    assert_failed_at(tg_wait(context), 2);
    assert_ok(tg_wait(context));
    assert_failed_at(tg_check(first), 9);
}
END_TEST

START_TEST(wait_gives_a_failure_that_was_overwritten)
{
    assert_ok(tg_laset(context, 0, 1, failed_triangle(3)));
    assert_failed_at(tg_wait(context), 3);
}
END_TEST

START_TEST(wait_leaves_out_what_was_reported)
{
    tg_status (*const reporters[])(tg_matrix) = {tg_check, tg_peek, tg_sync};
    for (int r = 0; r < COUNT(reporters); r++) {
        assert_failed_at(reporters[r](failed_square(4)), 4);
        assert_ok(tg_wait(context));
    }
    view wrapped = new_in(HOST_MEMORY, TG_DOUBLE, N, N);
    assert_ok(tg_copy(context, failed_triangle(6), use(wrapped)));
    assert_failed_at(tg_free(&wrapped.of->handle), 6);
    assert_ok(tg_wait(context));
}
END_TEST

Suite *failures_suite(void)
{
    Suite *suite = suite_create("failures");
    add_test(suite, failure_marks_what_the_call_writes);
    add_test(suite, readers_inherit);
    add_test(suite, one_marked_element_spreads_over_all_that_is_written);
    add_test(suite, what_is_not_read_is_not_inherited);
    add_test(suite, overwriting_clears);
    add_test(suite, overwriting_piece_by_piece_clears);
    add_test(suite, retry_on_the_same_triangle_starts_clean);
    add_test(suite, other_data_in_the_pipeline_is_unharmed);
    add_test(suite, earliest_call_wins);
    add_test(suite, sync_clears_its_view_only);
    add_test(suite, wait_gives_each_failure_once);
    add_test(suite, wait_gives_a_failure_that_was_overwritten);
    add_test(suite, wait_leaves_out_what_was_reported);
    return suite;
}
