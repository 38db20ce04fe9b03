#include "tests/support/files.h"
#include "tests/support/shell.h"

#include <string.h>

const small_matrix tidy = {TG_DOUBLE, 2, 2, {2, -1.5, -1.5, 30}};

bytes text_bytes(const char *text)
{
    return (bytes){text, strlen(text)};
}

const char *save_in(const char *folder, const char *name, bytes contents)
{
    const char *path = scratch_text("%s/%s", folder, name);
    FILE *file = fopen(path, "wb");
    ck_assert_ptr_nonnull(file);
    size_t written = fwrite(contents.data, 1, contents.size, file);
    ck_assert(fclose(file) == 0 && written == contents.size);
    return path;
}

const char *save(bytes contents)
{
    return save_in(scratch_folder(), "input", contents);
}

const char *text_of_file(const char *path)
{
    return run_program(STRINGS("cat", path), NULL).out;
}

static void free_matrix(void *A)
{
    (void)tg_free(A);
}

tg_matrix *scratch_matrix(void)
{
    tg_matrix *A = scratch(sizeof *A);
    at_test_end(free_matrix, A);
    return A;
}

tg_matrix read_as(tg_format format, const char *path)
{
    tg_matrix *A = scratch_matrix();
    assert_ok(tg_read(context, A, format, path));
    return *A;
}

tg_matrix read_matrix(const char *path)
{
    return read_as(TG_DENSE, path);
}

dense dense_in_file(const char *path)
{
    const tg_matrix A = read_matrix(path);
    return (dense){A.rows, A.cols, values_as(TG_COMPLEX_DOUBLE, A)};
}

dense collected_matrix(const char *name)
{
    return dense_in_file(scratch_text("%s/%s.mtx", path_in_variable("TEGULA_TEST_MATRICES"), name));
}

void *values_as(tg_type type, tg_matrix A)
{
    void *values = scratch((size_t)(A.rows * A.cols) * sizeof(double complex));
    tg_matrix *copy = scratch_matrix();
    assert_ok(tg_wrap(context, copy, type, A.rows, A.cols, values, A.rows > 0 ? A.rows : 1));
    assert_ok(tg_copy(context, A, *copy));
    assert_ok(tg_sync(*copy));
    return values;
}

void assert_is_small_matrix(tg_matrix A, const small_matrix *expected)
{
    ck_assert_int_eq(tg_type_of(A), expected->type);
    ck_assert_int_eq(A.rows, expected->rows);
    ck_assert_int_eq(A.cols, expected->cols);
    const double complex *values = values_as(TG_COMPLEX_DOUBLE, A);
    for (int i = 0; i < A.rows * A.cols; i++)
        ck_assert_msg(values[i] == expected->values[i], "element %d is %.17g%+.17gi", i, creal(values[i]),
                      cimag(values[i]));
}

void assert_reads_as(const char *path, const small_matrix *expected)
{
    for (tg_format format = TG_DENSE; format <= TG_AS_STORED; format++)
        assert_is_small_matrix(read_as(format, path), expected);
}

void assert_refused_as(tg_format format, const char *path, tg_status status, int line, const char *cause)
{
    tg_matrix A = {.rows = 7, .cols = 9}, before = A;
    assert_error(tg_read(context, &A, format, path), status, 0);
    const char *message = tg_last_error()->message;
    assert_contains(message, line ? scratch_text("tg_read: %s:%d: ", path, line) : scratch_text("tg_read: %s: ", path));
    assert_contains(message, cause);
    ck_assert_mem_eq(&A, &before, sizeof A);
}

void assert_refused(const char *path, tg_status status, int line, const char *cause)
{
    for (tg_format format = TG_DENSE; format <= TG_AS_STORED; format++)
        assert_refused_as(format, path, status, line, cause);
}
