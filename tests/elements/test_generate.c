#include "tests/support/problems.h"
#include "tests/support/sweep.h"

static void check_generate(trial *t)
{
    view A = operand(t, t->size.m, t->size.n);
    A = part_of(A, (part)choose(t, OUTPUT_PART_COUNT));
    dense values = rounded_to(t->type, random_dense(t->type, A.rows, A.cols));
    tg_generator generator = generator_of(t->type, values);
    assert_ok(tg_generate(context, &generator, use(A)));
    assert_equal(result_of(A), masked_like(A, values));
}

START_TEST(generate_over_views)
{
    sweep((tg_type)_i, ORIENTATION_COUNT * OUTPUT_PART_COUNT, check_generate);
}
END_TEST

/* Even columns come from by_row, and odd ones from the transpose of by_col. */
static void interleave_inputs(const tg_tile *tile, const void *element_size)
{
    size_t size = *(const size_t *)element_size, rows = (size_t)tile->rows;
    for (int64_t j = 0; j < tile->cols; j++) {
        char *column = (char *)tile->data + (size_t)(j * tile->ld) * size;
        const char *x = (const char *)tile->by_row + (size_t)((tile->col + j) * tile->ld_by_row) * size;
        const char *y = (const char *)tile->by_col + (size_t)(j + tile->row * tile->ld_by_col) * size;
        if ((tile->col + j) % 2 == 0)
            copy_for_tile(tile, column, size, x, size, size, rows);
        else
            copy_for_tile(tile, column, size, y, (size_t)tile->ld_by_col * size, size, rows);
    }
}

static void check_generate_from_inputs(trial *t)
{
    int64_t m = t->size.m, n = t->size.n;
    view X = operand(t, m, n), Y = operand(t, n, m), A = operand(t, m, n);
    A = part_of(A, (part)random_below(OUTPUT_PART_COUNT));
    dense expected = fill_randomly(X), y = fill_randomly(Y);
    FOR_EACH_ELEMENT (A, i, j)
        if (j % 2)
            AT(expected, i, j) = AT(y, j, i);
    size_t size = size_of(t->type);
    tg_matrix by_row = use(X), by_col = use(Y);
    tg_generator generator = {interleave_inputs, interleave_inputs, &size, sizeof size, &by_row, &by_col};
    assert_ok(tg_generate(context, &generator, use(A)));
    assert_equal(result_of(A), masked_like(A, expected));
}

START_TEST(generate_from_inputs)
{
    sweep(_i ? TG_COMPLEX_FLOAT : TG_DOUBLE, ORIENTATION_COUNT * ORIENTATION_COUNT * ORIENTATION_COUNT,
          check_generate_from_inputs);
}
END_TEST

static void add_first_columns(const tg_tile *tile, const void *unused)
{
    (void)unused;
    const double *x = tile->by_row, *y = tile->by_col;
    FOR_EACH_ELEMENT (*tile, i, j)
        ((double *)tile->data)[i + j * tile->ld] = tile->stream ? NAN : x[i] + y[j];
}

START_TEST(cpu_generator_works_in_every_placement)
{
    use_tile(SMALL_TILE);
    view points = new_matrix(TG_DOUBLE, 13, 2), K = part_of(new_matrix(TG_DOUBLE, 13, 13), (part)_i);
    dense x = fill_randomly(points), expected = constant(13, 13, 0);
    FOR_EACH_ELEMENT (K, i, j)
        AT(expected, i, j) = AT(x, i, 0) + AT(x, j, 0);
    tg_matrix input = use(points);
    tg_generator generator = {.cpu = add_first_columns, .by_row = &input, .by_col = &input};
    assert_ok(tg_generate(context, &generator, use(K)));
    assert_equal(result_of(K), masked_like(K, expected));
}
END_TEST

START_TEST(gpu_generator_runs_on_the_gpu)
{
    use_tile(SMALL_TILE);
    view A = new_matrix(TG_DOUBLE, 13, 10);
    dense values = random_dense(TG_DOUBLE, 13, 10);
    tg_generator generator = generator_of(TG_DOUBLE, values);
    generator.cpu = NULL;
    if (current_placement()->workers == CORES_ONLY) {
        assert_error(tg_generate(context, &generator, use(A)), TG_UNSUPPORTED, -1);
        assert_untouched(A);
        return;
    }
    assert_ok(tg_generate(context, &generator, use(A)));
    assert_equal(result_of(A), values);
    assert_ok(tg_wait(context));
    ck_assert_int_gt(tg_count(context, TG_TASKS_ON_GPU), 0);
}
END_TEST

Suite *generate_suite(void)
{
    Suite *suite = suite_create("generate");
    add_loop_test(suite, generate_over_views, FLOATING_TYPE_COUNT);
    add_loop_test(suite, generate_from_inputs, 2);
    add_loop_test(suite, cpu_generator_works_in_every_placement, OUTPUT_PART_COUNT);
    add_test(suite, gpu_generator_runs_on_the_gpu);
    return suite;
}
