/* What tegula/mpi.h does without MPI running. */
#include "tests/support/ranks.h"

START_TEST(indices_follow_the_definition)
{
    enum { SIZE = 41, COUNT = 3 };
    const int64_t block = 1 + 2 * _i;
    for (int first = 0; first < COUNT; first++) {
        int64_t held[COUNT] = {0};
        for (int64_t index = 0; index < SIZE; index++) {
            const int owner = (int)((first + index / block) % COUNT);
            ck_assert_int_eq(tg_cyclic_owner(index, block, first, COUNT), owner);
            ck_assert_int_eq(tg_cyclic_local_index(index, block, COUNT), held[owner]);
            ck_assert_int_eq(tg_cyclic_global_index(held[owner]++, block, owner, first, COUNT), index);
            for (int coordinate = 0; coordinate < COUNT; coordinate++)
                ck_assert_int_eq(tg_cyclic_local_size(index + 1, block, coordinate, first, COUNT), held[coordinate]);
        }
    }
}
END_TEST

START_TEST(indices_out_of_range_give_minus_one)
{
    ck_assert_int_eq(tg_cyclic_local_size(-1, 2, 0, 0, 2), -1);
    ck_assert_int_eq(tg_cyclic_local_size(9, 0, 0, 0, 2), -1);
    ck_assert_int_eq(tg_cyclic_local_size(9, 2, 2, 0, 2), -1);
    ck_assert_int_eq(tg_cyclic_owner(9, 2, 2, 2), -1);
    ck_assert_int_eq(tg_cyclic_local_index(9, 2, 0), -1);
    ck_assert_int_eq(tg_cyclic_global_index(INT64_MAX, 2, 0, 0, 2), -1);
    ck_assert_int_eq(tg_cyclic_local_size(9, INT64_MAX, 1, 1, 2), 9);
}
END_TEST

START_TEST(a_grid_needs_mpi)
{
    tg_grid *grid = NULL;
    tg_matrix A = {0};
    assert_status(tg_grid_create(context, &grid, MPI_COMM_WORLD, 1, 1, TG_ROW_ORDER), TG_UNSUPPORTED);
    assert_contains(tg_last_error()->message, "MPI has not been started");
    assert_error(tg_create_distributed(context, &A, grid, TG_DOUBLE, 2, 2), TG_INVALID_ARGUMENT, -2);
    assert_error(tg_grid_buffer_free(grid, NULL), TG_INVALID_ARGUMENT, -1);
    assert_error(tg_grid_free(NULL), TG_INVALID_ARGUMENT, -1);
    assert_ok(tg_grid_free(&grid));
    ck_assert(!tg_grid_describe(grid) && !tg_get_grid(context) && !tg_grid_of(A));
}
END_TEST

Suite *layouts_suite(void)
{
    Suite *suite = suite_create("layouts");
    add_loop_test(suite, indices_follow_the_definition, 4);
    add_test(suite, indices_out_of_range_give_minus_one);
    add_test(suite, a_grid_needs_mpi);
    return suite;
}
