/* Small files that announce much, and entries in the worst order. scripts/fuzz tries the rest. */
#include "promises.h"
#include "tests/support/files.h"

#include <fcntl.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#define SYMMETRIC BANNER "coordinate real symmetric\n"

static void close_descriptor(void *descriptor)
{
    close(*(int *)descriptor);
}

/* Its writer stays, so a reader that waits for more will hang. */
static const char *open_pipe_with(const char *text)
{
    int *ends = scratch(2 * sizeof *ends);
    ck_assert_int_eq(pipe2(ends, O_CLOEXEC), 0);
    at_test_end(close_descriptor, &ends[0]);
    at_test_end(close_descriptor, &ends[1]);
    ck_assert_int_eq(write(ends[1], text, strlen(text)), strlen(text));
    return scratch_text("/proc/self/fd/%d", ends[0]);
}

static const struct {
    const char *start;
    tg_format format;
    tg_status status;
    const char *cause;
} too_large[] = {
    {COORDINATE "2147483647 1 0\n", TG_SPARSE, TG_UNSUPPORTED, "2147483647 rows are too many for 0 entries"},
    {SYMMETRIC "1000000000 1000000000 3\n", TG_AS_STORED, TG_UNSUPPORTED, "too many for 3 entries"},
    {COORDINATE "16777249 1 1\n", TG_SPARSE, TG_UNSUPPORTED, "may have 16777216, and 32 more for each entry"},
    {COORDINATE "2147483647 2147483647 0\n", TG_DENSE, TG_OUT_OF_MEMORY, "memory is left"},
    {ARRAY "2147483647 2147483647\n", TG_SPARSE, TG_OUT_OF_MEMORY, "memory is left"},
};

START_TEST(too_large_a_size_is_refused_on_its_line)
{
    describe("%s", too_large[_i].start);
    const char *text = scratch_text("%s1 1 1\n", too_large[_i].start);
    for (const char *const *path = STRINGS(save(text_bytes(text)), open_pipe_with(text)); *path; path++)
        assert_refused_as(too_large[_i].format, *path, too_large[_i].status, 2, too_large[_i].cause);
}
END_TEST

START_TEST(rows_up_to_the_limit_are_read)
{
    const tg_matrix S = read_as(TG_SPARSE, save(text_bytes(COORDINATE "16777248 1 1\n16777248 1 5\n")));
    int64_t row = 0, col = -1;
    assert_ok(tg_coordinates(S, &row, &col));
    ck_assert(S.rows == 16777248 && row == S.rows - 1 && col == 0);
}
END_TEST

START_TEST(rows_without_columns_cost_only_a_sparse_matrix)
{
    const char *path = save(text_bytes(ARRAY "2147483647 0\n"));
    ck_assert_int_eq(read_matrix(path).rows, INT32_MAX);
    assert_refused_as(TG_SPARSE, path, TG_UNSUPPORTED, 0, "rows are too many");
    ck_assert_int_eq(read_as(TG_SPARSE, save(text_bytes(ARRAY "0 2147483647\n"))).cols, INT32_MAX);
}
END_TEST

static long pages_touched(void)
{
    struct rusage usage;
    ck_assert_int_eq(getrusage(RUSAGE_THREAD, &usage), 0);
    return usage.ru_minflt;
}

START_TEST(a_cut_file_does_not_touch_its_matrix)
{
    enum { ORDER = 6000, LINE = 16 };
    const bool is_array = _i;
    char *text = scratch((size_t)(ORDER + 8) * LINE), *end = text;
    end += is_array ? sprintf(end, "%sarray real symmetric\n%d %d\n", BANNER, ORDER, ORDER)
                    : sprintf(end, "%s%d %d %d\n", COORDINATE, ORDER, ORDER, ORDER + 1);
    /* Each entry, or its mirror image, has a column and so a page to itself. */
    for (int col = 1; col <= ORDER; col++)
        end += is_array ? sprintf(end, "1\n") : sprintf(end, "1 %d 1\n", col);
    const char *path = save(text_bytes(text));
    const long before = pages_touched();
    assert_refused_as(TG_DENSE, path, TG_FILE_ERROR, 2 + ORDER, "the file ends after 6000 of its");
    ck_assert_int_lt(pages_touched() - before, ORDER / 2);
}
END_TEST

START_TEST(a_clash_among_waiting_entries_keeps_its_line)
{
    assert_refused(save(text_bytes(SYMMETRIC "99 99 3\n2 1 1\n1 2 1\n3 3 1\n")), TG_FILE_ERROR, 4, "both (1, 2) and");
    assert_refused(save(text_bytes(COORDINATE "99 99 3\n2 1 1e308\n2 1 1e308\n3 3 1\n")), TG_FILE_ERROR, 4, "the sum");
}
END_TEST

START_TEST(a_long_row_is_sorted_and_summed_in_the_order_of_the_file)
{
    enum { COLUMNS = 5000, STEP = 429001, LINE = 32 };
    /* Only this order of a sum gives its last term. The columns differ in each of their bytes. */
    static const char *const terms[] = {"1e17", "-1e17", "1"};
    char *text = scratch((size_t)(COUNT(terms) * COLUMNS + 4) * LINE), *end = text;
    end += sprintf(end, "%s1 %d %d\n", COORDINATE, INT32_MAX, COUNT(terms) * COLUMNS);
    for (int term = 0; term < COUNT(terms); term++)
        for (int k = COLUMNS - 1; k >= 0; k--)
            end += sprintf(end, "1 %d %s\n", 1 + k * STEP, terms[term]);
    const char *path = scratch_text("%s/sorted.mtx", scratch_folder());
    assert_ok(tg_write(context, read_as(TG_SPARSE, save(text_bytes(text))), path));

    end = text + sprintf(text, "%s1 %d %d\n", COORDINATE, INT32_MAX, COLUMNS);
    for (int k = 0; k < COLUMNS; k++)
        end += sprintf(end, "1 %d 1\n", 1 + k * STEP);
    ck_assert_int_eq(strcmp(text_of_file(path), text), 0);
}
END_TEST

START_TEST(endless_zeros_are_refused)
{
    assert_refused("/dev/zero", TG_FILE_ERROR, 1, "a NUL byte");
}
END_TEST

Suite *hostile_files_suite(void)
{
    Suite *suite = suite_create("hostile_files");
    add_loop_test(suite, too_large_a_size_is_refused_on_its_line, COUNT(too_large));
    add_test(suite, rows_up_to_the_limit_are_read);
    add_test(suite, rows_without_columns_cost_only_a_sparse_matrix);
    add_loop_test(suite, a_cut_file_does_not_touch_its_matrix, 2);
    add_test(suite, a_clash_among_waiting_entries_keeps_its_line);
    add_test(suite, a_long_row_is_sorted_and_summed_in_the_order_of_the_file);
    add_test(suite, endless_zeros_are_refused);
    return suite;
}
