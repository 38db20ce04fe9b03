/* Sparse matrices through tg_read and tg_write, alone and on grids. test_reading.c has what they share with dense ones.
 */
#include "tests/support/files.h"
#include "tests/support/model.h"
#include "tests/support/ranks.h"
#include "tests/support/shell.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char *new_path(const char *extension)
{
    return scratch_text("%s/x.%s", scratch_folder(), extension);
}

static tg_matrix read_text(const char *text)
{
    return read_as(TG_SPARSE, save(text_bytes(text)));
}

static int64_t all_entries(tg_matrix S)
{
    ck_assert_int_eq(tg_format_of(S), TG_SPARSE);
    return sum_over_ranks(tg_entries(S));
}

static dense elements_of(tg_matrix A)
{
    const view copy = new_matrix(TG_COMPLEX_DOUBLE, A.rows, A.cols);
    assert_ok(tg_copy(context, A, use(copy)));
    return result_of(copy);
}

static void assert_written_as(tg_matrix S, const char *text)
{
    const char *path = new_path("mtx");
    assert_ok(tg_write(context, S, path));
    if (own_rank == 0)
        ck_assert_str_eq(text_of_file(path), text);
    else
        ck_assert_int_ne(access(path, F_OK), 0);
}

#define COMPLEX_COORDINATE BANNER "coordinate complex general\n"

/* A file, and how its entries are written. */
static const char *const kept[][2] = {
    {COORDINATE "2 3 3\n2 3 0\n1 3 -0\n1 1 0.1\n", COORDINATE "2 3 3\n1 1 0.10000000000000001\n1 3 -0\n2 3 0\n"},
    {COORDINATE "1 2 4\n1 2 5\n1 1 1\n1 2 -5\n1 1 2\n", COORDINATE "1 2 2\n1 1 3\n1 2 0\n"},
    {COORDINATE "1 2 4\n1 2 1e17\n1 2 -1e17\n1 1 nan\n1 2 1\n", COORDINATE "1 2 2\n1 1 nan\n1 2 1\n"},
    {BANNER "coordinate real symmetric\n3 3 3\n3 1 4\n2 2 7\n2 3 0\n",
     COORDINATE "3 3 5\n1 3 4\n2 2 7\n2 3 0\n3 1 4\n3 2 0\n"},
    {BANNER "coordinate complex hermitian\n2 2 1\n2 1 1 2\n", COMPLEX_COORDINATE "2 2 2\n1 2 1 -2\n2 1 1 2\n"},
    {BANNER "coordinate pattern general\n9 2 2\n9 1\n9 1\n", COORDINATE "9 2 1\n9 1 2\n"},
    {COORDINATE "3 2 0\n", COORDINATE "3 2 0\n"},
    {COORDINATE "0 0 0\n", COORDINATE "0 0 0\n"},
    {ARRAY "2 2\n0\n3\n-inf\n-0\n", COORDINATE "2 2 2\n1 2 -inf\n2 1 3\n"},
    {BANNER "array complex general\n1 3\n0 0\n0 1\n2 0\n", COMPLEX_COORDINATE "1 3 2\n1 2 0 1\n1 3 2 0\n"},
    {BANNER "coordinate real symmetric\n2000000 2000000 1\n2000000 1 5\n",
     COORDINATE "2000000 2000000 2\n1 2000000 5\n2000000 1 5\n"},
    {COORDINATE "2 2147483647 1\n2 2147483647 5\n", COORDINATE "2 2147483647 1\n2 2147483647 5\n"},
};

START_TEST(entries_are_kept_as_listed)
{
    describe("%s", kept[_i][0]);
    assert_written_as(read_text(kept[_i][0]), kept[_i][1]);
}
END_TEST

START_TEST(as_stored_only_a_coordinate_file_is_sparse)
{
    const tg_matrix S = read_as(TG_AS_STORED, save(text_bytes(TIDY)));
    ck_assert_int_eq(all_entries(S), 4);
    ck_assert_int_eq(tg_format_of(read_as(TG_AS_STORED, save(text_bytes(ARRAY "1 1\n0\n")))), TG_DENSE);
    const char *path = new_path("npy");
    assert_ok(tg_write(context, S, path));
    const tg_matrix A = read_as(TG_AS_STORED, path);
    ck_assert_int_eq(tg_format_of(A), TG_DENSE);
    assert_equal(elements_of(A), elements_of(S));
}
END_TEST

/* Shuffled, with repeats, and with values whose sums round. */
static const char *random_file(int64_t rows, int64_t cols, int64_t count)
{
    enum { LINE = 80 };
    char *text = scratch((size_t)(count + 2) * LINE), *end = text;
    end += sprintf(end, "%s%d %d %d\n", COMPLEX_COORDINATE, (int)rows, (int)cols, (int)count);
    for (int64_t i = 0; i < count; i++) {
        const int row = (int)random_below(rows) + 1, col = (int)random_below(cols) + 1;
        const tg_scalar value = random_scalar(TG_COMPLEX_DOUBLE);
        end += sprintf(end, "%d %d %.17g %.17g\n", row, col, creal(value), cimag(value));
    }
    return save(text_bytes(text));
}

START_TEST(sums_are_those_of_the_dense_reader)
{
    const char *path = random_file(37, 23, 3000);
    assert_equal(elements_of(read_as(TG_SPARSE, path)), elements_of(read_matrix(path)));
}
END_TEST

static tg_matrix view_number(int number, tg_matrix A)
{
    const tg_matrix turned[] = {A, tg_transpose(A), tg_adjoint(A), tg_transpose(tg_adjoint(A))};
    const tg_matrix B = turned[number % ORIENTATION_COUNT];
    const tg_matrix parts[] = {B, tg_lower(B), tg_upper(B), tg_unit(tg_lower(B)), tg_diagonal(B)};
    return parts[number / ORIENTATION_COUNT];
}

enum { VIEWS = 5 * ORIENTATION_COUNT, FIRST_DIAGONAL = VIEWS - ORIENTATION_COUNT };

START_TEST(every_view_is_written_as_its_dense_twin)
{
    const char *source = random_file(11, 14, 60);
    const tg_matrix S = view_number(_i, read_as(TG_SPARSE, source));
    const dense expected = elements_of(view_number(_i, read_matrix(source)));
    for (int as_numpy = 0; as_numpy < 2; as_numpy++) {
        describe("view %d, %s", _i, as_numpy ? "npy" : "mtx");
        const char *path = new_path(as_numpy ? "npy" : "mtx");
        assert_ok(tg_write(context, S, path));
        const tg_matrix back = read_as(TG_AS_STORED, path);
        ck_assert_int_eq(tg_format_of(back), as_numpy || _i >= FIRST_DIAGONAL ? TG_DENSE : TG_SPARSE);
        ck_assert(back.rows == expected.rows && back.cols == expected.cols);
        assert_equal(elements_of(back), expected);
    }
}
END_TEST

START_TEST(every_floating_type_is_written)
{
    const tg_matrix S = read_text(TIDY);
    tg_matrix *T = scratch_matrix();
    assert_ok(tg_create_sparse_like(context, T, S, (tg_type)_i, tg_entries(S) + 3));
    assert_ok(tg_copy(context, S, *T));
    assert_written_as(*T, is_complex((tg_type)_i) ? COMPLEX_COORDINATE
                              "2 2 4\n1 1 2 0\n1 2 -1.5 0\n2 1 -1.5 0\n2 2 30 0\n"
                                                  : COORDINATE "2 2 4\n1 1 2\n1 2 -1.5\n2 1 -1.5\n2 2 30\n");
}
END_TEST

START_TEST(numpy_files_give_their_nonzeros_in_their_type)
{
    const dense a = random_dense((tg_type)_i, 9, 7);
    FOR_EACH_ELEMENT (a, i, j)
        AT(a, i, j) *= (i + j) % 3 == 0;
    const tg_matrix S = read_as(TG_SPARSE, saved((tg_type)_i, a));
    ck_assert_int_eq(tg_type_of(S), _i);
    ck_assert_int_eq(all_entries(S), 21);
    assert_equal(elements_of(S), rounded_to((tg_type)_i, a));
}
END_TEST

START_TEST(padding_of_a_wrapped_matrix_is_not_written)
{
    const int32_t offsets[] = {0, 4}, columns[] = {2, 1, 0, -1};
    const tg_pattern pattern = {.format = TG_SLICED_ELL,
                                .index_type = TG_INT32,
                                .entries = 4,
                                .offsets = offsets,
                                .col_indices = columns,
                                .block = 2};
    float *values = memcpy(scratch(4 * sizeof *values), (float[]){5, 6, 7, NAN}, 4 * sizeof *values);
    tg_matrix *S = scratch_matrix();
    assert_ok(tg_wrap_sparse(context, S, TG_FLOAT, 2, 3, &pattern, values));
    assert_written_as(*S, COORDINATE "2 3 3\n1 3 5\n2 2 6\n1 1 7\n");
}
END_TEST

START_TEST(a_batch_is_not_written)
{
    assert_error(tg_write(context, tg_batch(read_text(TIDY), 2, 0), new_path("mtx")), TG_INVALID_ARGUMENT, -1);
    assert_contains(tg_last_error()->message, "tg_write: argument 1 (A) is a tg_batch");
}
END_TEST

START_TEST(ranks_get_about_equal_work)
{
    enum { ORDER = 200 };
    char *text = scratch((size_t)ORDER * ORDER * 8), *end = text;
    end += sprintf(end, "%scoordinate pattern general\n%d %d %d\n", BANNER, ORDER, ORDER, ORDER * (ORDER + 1) / 2);
    for (int col = 1; col <= ORDER; col++)
        for (int row = col; row <= ORDER; row++)
            end += sprintf(end, "%d %d\n", row, col);
    const tg_matrix S = read_text(text);
    ck_assert_int_eq(all_entries(S), ORDER * (ORDER + 1) / 2);
    ck_assert_double_eq_tol((double)tg_entries(S), ORDER * (ORDER + 1) / 2.0 / rank_count, 2 * ORDER);
}
END_TEST

static const struct {
    const char *text;
    tg_status status;
    const char *cause;
} refused[] = {
    {COORDINATE "2 2 4000000000000\n1 1 1\n", TG_FILE_ERROR, ":3: the file ends after 1 of its 4000000000000 entries"},
    {COORDINATE "2147483648 1 0\n", TG_UNSUPPORTED, ":2: a matrix has at most 2147483647 rows and columns"},
    {COORDINATE "1 2147483648 0\n", TG_UNSUPPORTED, ":2: a matrix has at most 2147483647 rows and columns"},
    {BANNER "coordinate real symmetric\n3 3 4\n2 1 1\n2 3 1\n3 2 1\n1 2 1\n", TG_FILE_ERROR, ":5: both (3, 2) and"},
    {BANNER "coordinate real symmetric\n3 3 4\n3 1 1e308\n3 1 1e308\n2 1 1\n1 2 1\n", TG_FILE_ERROR, ":4: the sum of"},
};

START_TEST(all_ranks_are_told_the_first_fault)
{
    describe("%s", refused[_i].text);
    assert_error(tg_read(context, scratch_matrix(), TG_SPARSE, save(text_bytes(refused[_i].text))), refused[_i].status,
                 0);
    assert_contains(tg_last_error()->message, refused[_i].cause);
}
END_TEST

START_TEST(all_ranks_are_told_of_a_failed_write)
{
    assert_error(tg_write(context, read_text(TIDY), scratch_text("%s/absent/x.mtx", scratch_folder())), TG_FILE_ERROR,
                 0);
    assert_contains(tg_last_error()->message, "No such file");
}
END_TEST

/* The counts are those of the files, with both triangles. */
static const struct {
    const char *name;
    int64_t entries;
} collected[] = {{"494_bus", 1666}, {"ash219", 438}, {"karate", 156}, {"lp_afiro", 102}, {"west0067", 294}};

START_TEST(collected_matrices_make_a_round_trip)
{
    REQUIRE_VARIABLE("TEGULA_TEST_MATRICES");
    describe("%s", collected[_i].name);
    const char *source = scratch_text("%s/%s.mtx", path_in_variable("TEGULA_TEST_MATRICES"), collected[_i].name);
    const char *path = new_path("mtx");
    const tg_matrix S = read_as(TG_AS_STORED, source);
    ck_assert_int_eq(all_entries(S), collected[_i].entries);
    assert_ok(tg_write(context, S, path));
    assert_equal(elements_of(read_matrix(path)), elements_of(read_matrix(source)));
}
END_TEST

Suite *coordinate_files_suite(void)
{
    Suite *suite = suite_create("coordinate_files");
    add_loop_test(suite, entries_are_kept_as_listed, COUNT(kept));
    add_test(suite, as_stored_only_a_coordinate_file_is_sparse);
    add_test(suite, sums_are_those_of_the_dense_reader);
    add_loop_test(suite, every_view_is_written_as_its_dense_twin, VIEWS);
    add_loop_test(suite, every_floating_type_is_written, FLOATING_TYPE_COUNT);
    add_loop_test(suite, numpy_files_give_their_nonzeros_in_their_type, TYPE_COUNT);
    if (!this_launch)
        add_test(suite, padding_of_a_wrapped_matrix_is_not_written);
    add_test(suite, a_batch_is_not_written);
    add_test(suite, ranks_get_about_equal_work);
    add_loop_test(suite, all_ranks_are_told_the_first_fault, COUNT(refused));
    add_test(suite, all_ranks_are_told_of_a_failed_write);
    add_loop_test(suite, collected_matrices_make_a_round_trip, COUNT(collected));
    return suite;
}
