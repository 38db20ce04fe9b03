/* tg_write, and the paths, arguments and locales that it shares with tg_read. */
#include "tests/support/files.h"

#include <float.h>
#include <locale.h>
#include <math.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *const extensions[] = {"mtx", "npy"};

static const char *names_in(const char *folder)
{
    return run_program(STRINGS("ls", "-A", folder), STRINGS("LC_ALL=C")).out;
}

static tg_matrix wrap_copy(tg_type type, int64_t rows, int64_t cols, const void *values, size_t size)
{
    void *data = memcpy(scratch(size), values, size);
    tg_matrix *A = scratch_matrix();
    assert_ok(tg_wrap(context, A, type, rows, cols, data, rows > 0 ? rows : 1));
    return *A;
}

static tg_matrix tidy_matrix(void)
{
    const double values[] = {2, -1.5, -1.5, 30};
    return wrap_copy(TG_DOUBLE, 2, 2, values, sizeof values);
}

static const char *write_to_scratch(tg_matrix A, const char *extension)
{
    const char *path = scratch_text("%s/x.%s", scratch_folder(), extension);
    assert_ok(tg_write(context, A, path));
    return path;
}

START_TEST(round_trips_are_bit_exact)
{
    const double doubles[] = {0.1,       -0.0, 1.0 / 3, 1 + DBL_EPSILON,     DBL_MAX, -DBL_MIN, 5e-324, 1e23,
                              -INFINITY, NAN,  -2.5e-7, 0x1.fffffffffffffp-3};
    const float floats[] = {0.1F,  -0.0F,     1.0F / 3, 1 + FLT_EPSILON, FLT_MAX,       -FLT_MIN, 1e-45F,
                            1e23F, -INFINITY, NAN,      -2.5e-7F,        0x1.fffffep-3F};
    const tg_type type = (tg_type)(_i / 2);
    const char *extension = extensions[_i % 2];
    const bool is_complex = type >= TG_COMPLEX_FLOAT, is_double = type == TG_DOUBLE || type == TG_COMPLEX_DOUBLE;
    const void *values = is_double ? (const void *)doubles : floats;
    const size_t size = is_double ? sizeof doubles : sizeof floats;
    describe("type %d, .%s", type, extension);
    assert_ok(tg_set(context, "tile", "2"));

    tg_matrix A = wrap_copy(type, 3, is_complex ? 2 : 4, values, size);
    tg_matrix B = read_matrix(write_to_scratch(A, extension));
    const tg_type widened = is_complex ? TG_COMPLEX_DOUBLE : TG_DOUBLE;
    ck_assert_int_eq(tg_type_of(B), strcmp(extension, "npy") == 0 ? type : widened);
    ck_assert(B.rows == A.rows && B.cols == A.cols);
    ck_assert(memcmp(values_as(type, B), values, size) == 0);
}
END_TEST

START_TEST(writes_the_standard_forms)
{
    ck_assert_str_eq(text_of_file(write_to_scratch(tidy_matrix(), "MTX")), ARRAY "2 2\n2\n-1.5\n-1.5\n30\n");
    const char *npy = text_of_file(write_to_scratch(tidy_matrix(), "npy"));
    ck_assert_mem_eq(npy, "\x93NUMPY\1\0\166\0", 10);
    ck_assert_mem_eq(npy + 10, scratch_text("%-117s\n", HEADER("<f8", "True", "(2, 2)")), 118);
}
END_TEST

START_TEST(writes_views)
{
    const double complex values[] = {1, 2 * I, 3, 4, 5 + I, 6};
    tg_matrix *A = scratch_matrix();
    assert_ok(tg_set(context, "tile", "2"));
    assert_ok(tg_create(context, A, TG_COMPLEX_DOUBLE, 3, 2));
    assert_ok(tg_copy(context, wrap_copy(TG_COMPLEX_DOUBLE, 3, 2, values, sizeof values), *A));
    const struct {
        tg_matrix view;
        small_matrix matrix;
    } views[] = {
        {tg_adjoint(*A), {TG_COMPLEX_DOUBLE, 2, 3, {1, 4, -2 * I, 5 - I, 3, 6}}},
        {tg_block(*A, 1, 1, 2, 1), {TG_COMPLEX_DOUBLE, 2, 1, {5 + I, 6}}},
        {tg_upper(*A), {TG_COMPLEX_DOUBLE, 3, 2, {1, 0, 0, 4, 5 + I, 0}}},
        {tg_unit(tg_lower(*A)), {TG_COMPLEX_DOUBLE, 3, 2, {1, 2 * I, 3, 0, 1, 6}}},
        {tg_block(*A, 3, 0, 0, 2), {TG_COMPLEX_DOUBLE, 0, 2, {0}}},
    };
    for (int v = 0; v < COUNT(views); v++) {
        describe("view %d, .%s", v, extensions[_i]);
        assert_reads_as(write_to_scratch(views[v].view, extensions[_i]), &views[v].matrix);
    }
}
END_TEST

START_TEST(a_failed_matrix_is_not_written)
{
    const char *folder = scratch_folder(), *path = save_in(folder, "x.mtx", text_bytes("old"));
    const double ones[] = {1, 1, 1, 1};
    tg_matrix A = wrap_copy(TG_DOUBLE, 2, 2, ones, sizeof ones);
    assert_ok(tg_potrf(context, tg_lower(A)));
    assert_error(tg_write(context, A, path), TG_NOT_POSITIVE_DEFINITE, 2);
    ck_assert_str_eq(text_of_file(path), "old");
    ck_assert_str_eq(names_in(folder), "x.mtx\n");
}
END_TEST

/* The limit on file sizes stands in for a full disk. */
static tg_status write_without_room(tg_matrix A, const char *path)
{
    struct rlimit before;
    ck_assert_int_eq(getrlimit(RLIMIT_FSIZE, &before), 0);
    void (*handler)(int) = signal(SIGXFSZ, SIG_IGN);
    (void)setrlimit(RLIMIT_FSIZE, &(struct rlimit){16, before.rlim_max});
    tg_status status = tg_write(context, A, path);
    (void)setrlimit(RLIMIT_FSIZE, &before);
    (void)signal(SIGXFSZ, handler);
    return status;
}

START_TEST(a_failed_write_changes_nothing)
{
    const char *folder = scratch_folder(), *name = scratch_text("old.%s", extensions[_i]);
    const char *path = save_in(folder, name, text_bytes("old"));
    tg_matrix A = tidy_matrix();
    assert_reads_as(write_to_scratch(A, extensions[_i]), &tidy);
    assert_status(write_without_room(A, path), TG_FILE_ERROR);
    assert_contains(tg_last_error()->message, scratch_text("tg_write: %s: cannot write it: File too large", path));
    assert_status(write_without_room(A, scratch_text("%s/new.%s", folder, extensions[_i])), TG_FILE_ERROR);
    ck_assert_str_eq(text_of_file(path), "old");
    ck_assert_str_eq(names_in(folder), scratch_text("%s\n", name));
}
END_TEST

START_TEST(writing_keeps_links_and_modes)
{
    const char *folder = scratch_folder(), *target = save_in(folder, "target", text_bytes("old"));
    const char *link = scratch_text("%s/link.mtx", folder), *dangling = scratch_text("%s/dangling.npy", folder);
    ck_assert(chmod(target, 0640) == 0 && symlink(target, link) == 0 && symlink("made", dangling) == 0);
    struct stat fresh, status;
    ck_assert_int_eq(stat(save(text_bytes("")), &fresh), 0);

    assert_ok(tg_write(context, tidy_matrix(), link));
    assert_reads_as(target, &tidy);
    ck_assert(stat(target, &status) == 0 && (status.st_mode & 0777) == 0640);
    assert_ok(tg_write(context, tidy_matrix(), dangling));
    assert_reads_as(scratch_text("%s/made", folder), &tidy);
    ck_assert(stat(dangling, &status) == 0 && status.st_mode == fresh.st_mode);
    ck_assert_str_eq(names_in(folder), "dangling.npy\nlink.mtx\nmade\ntarget\n");
}
END_TEST

START_TEST(pipes_are_written_and_read)
{
    int ends[2];
    ck_assert_int_eq(pipe(ends), 0);
    const char *link = scratch_text("%s/pipe.%s", scratch_folder(), extensions[_i]);
    ck_assert_int_eq(symlink(scratch_text("/dev/fd/%d", ends[1]), link), 0);
    assert_ok(tg_write(context, tidy_matrix(), link));
    close(ends[1]);
    assert_is_small_matrix(read_matrix(scratch_text("/dev/fd/%d", ends[0])), &tidy);
    close(ends[0]);
}
END_TEST

/* ---- Paths, arguments and locales ---- */

START_TEST(unusable_paths_are_named)
{
    const char *folder = scratch_folder(), *missing = scratch_text("%s/none/x.mtx", folder);
    const char *subfolder = scratch_text("%s/folder.mtx", folder), *loop = scratch_text("%s/loop.mtx", folder);
    ck_assert(mkdir(subfolder, 0700) == 0 && symlink("loop.mtx", loop) == 0);
    const char *const cases[][2] = {{missing, "No such file"}, {subfolder, "Is a directory"}, {loop, "symbolic links"}};
    for (int c = 0; c < COUNT(cases); c++) {
        assert_refused(cases[c][0], TG_FILE_ERROR, 0, cases[c][1]);
        assert_error(tg_write(context, tidy_matrix(), cases[c][0]), TG_FILE_ERROR, 0);
        assert_contains(tg_last_error()->message, cases[c][1]);
    }
    ck_assert_str_eq(names_in(folder), "folder.mtx\nloop.mtx\n");
}
END_TEST

START_TEST(a_diagonal_of_halves_is_written_as_a_column_of_floats)
{
    const uint16_t halves[] = {0x3e00, 0x7c00, 0x7c00, 0x8001, 0x7c00, 0x7c00};
    const float expected[] = {1.5F, -0x1p-24F};
    tg_matrix B = read_matrix(write_to_scratch(tg_diagonal(wrap_copy(TG_HALF, 2, 3, halves, sizeof halves)), "npy"));
    ck_assert(B.rows == 2 && B.cols == 1 && tg_type_of(B) == TG_FLOAT);
    const float *values = values_as(TG_FLOAT, B);
    ck_assert(values[0] == expected[0] && values[1] == expected[1]);
}
END_TEST

#define assert_bad_argument(call, status, position, start) \
    do {                                                   \
        assert_error(call, status, -(position));           \
        assert_contains(tg_last_error()->message, start);  \
    } while (0)

START_TEST(bad_arguments_are_named)
{
    const char *folder = scratch_folder(), *path = scratch_text("%s/x.mtx", folder);
    tg_matrix A = tidy_matrix(), zeroed = {0}, *integers = scratch_matrix();
    assert_ok(tg_create(context, integers, TG_INT32, 1, 1));
    const tg_status invalid = TG_INVALID_ARGUMENT;
    assert_bad_argument(tg_read(context, NULL, TG_DENSE, path), invalid, 1, "tg_read: argument 1 (A)");
    assert_bad_argument(tg_read(context, &zeroed, (tg_format)9, path), invalid, 2, "tg_read: argument 2 (format)");
    assert_bad_argument(tg_read(context, &zeroed, TG_DENSE, NULL), invalid, 3, "tg_read: argument 3 (path)");
    assert_bad_argument(tg_write(context, zeroed, path), invalid, 1, "tg_write: argument 1 (A)");
    assert_bad_argument(tg_write(context, tg_block(A, 1, 1, 2, 2), path), invalid, 1, "tg_write: argument 1 (A)");
    assert_bad_argument(tg_write(context, *integers, path), TG_UNSUPPORTED, 1, "tg_write: argument 1 (A)");
    assert_bad_argument(tg_write(context, A, NULL), invalid, 2, "tg_write: argument 2 (path)");
    assert_bad_argument(tg_write(context, A, scratch_text("%s.gz", path)), invalid, 2, "must end in .mtx");
    ck_assert_str_eq(names_in(folder), "");
}
END_TEST

static void restore_locale(void *unused)
{
    (void)unused;
    (void)setlocale(LC_ALL, "C");
}

/* Turkish has decimal commas, and its I is not the capital of i. */
START_TEST(the_locale_does_not_matter)
{
    const char *folder = scratch_folder();
    (void)run_program(STRINGS("sh", "-c", "localedef -i tr_TR -f ISO-8859-9 \"$0/built\"", folder), NULL);
    set_variable("LOCPATH", folder);
    at_test_end(restore_locale, NULL);
    if (!setlocale(LC_ALL, "built"))
        SKIP("localedef cannot build tr_TR");
    assert_reads_as(save(text_bytes(MIXED_CASE)), &tidy);
    assert_refused(save(text_bytes(ARRAY "1 1\n1,5\n")), TG_FILE_ERROR, 3, "'1,5' is not a number");
    assert_contains(text_of_file(write_to_scratch(tidy_matrix(), "mtx")), "\n-1.5\n");
    ck_assert_str_eq(scratch_text("%.1f", 1.5), "1,5");
}
END_TEST

Suite *writing_suite(void)
{
    Suite *suite = suite_create("writing");
    add_loop_test(suite, round_trips_are_bit_exact, 4 * COUNT(extensions));
    add_test(suite, writes_the_standard_forms);
    add_loop_test(suite, writes_views, COUNT(extensions));
    add_test(suite, a_failed_matrix_is_not_written);
    add_loop_test(suite, a_failed_write_changes_nothing, COUNT(extensions));
    add_test(suite, writing_keeps_links_and_modes);
    add_loop_test(suite, pipes_are_written_and_read, COUNT(extensions));
    add_test(suite, unusable_paths_are_named);
    add_test(suite, a_diagonal_of_halves_is_written_as_a_column_of_floats);
    add_test(suite, bad_arguments_are_named);
    add_test(suite, the_locale_does_not_matter);
    return suite;
}
