#include "io/entries.h"
#include "io/formats.h"
#include "io/market.h"
#include "io/npy.h"
#include "io/output.h"
#include "tests/fuzz/fuzz.h"

#include <math.h>
#include <sanitizer/allocator_interface.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* The bound of docs/files.md. */
enum { FIXED_BYTES = 16 << 10, BYTES_OF_A_BYTE = 200 };
enum { MOST_ELEMENTS_TO_WRITE = 256 };

typedef struct {
    tg_status status;
    host_array dense;
    sparse_array sparse;
} outcome;

static _Thread_local int64_t held, peak;

static void note_allocation(const volatile void *memory, size_t size)
{
    (void)memory;
    held += (int64_t)size;
    peak = max64(peak, held);
}

static void note_release(const volatile void *memory)
{
    held -= (int64_t)__sanitizer_get_allocated_size(memory);
}

static const char *path_with(const void *data, size_t size)
{
    static int descriptor;
    static char path[32];
    if (!*path) {
        descriptor = memfd_create("input", 0);
        snprintf(path, sizeof path, "/proc/self/fd/%d", descriptor);
        EXPECT(__sanitizer_install_malloc_and_free_hooks(note_allocation, note_release));
    }
    EXPECT(pwrite(descriptor, data, size, 0) == (ssize_t)size && ftruncate(descriptor, (off_t)size) == 0);
    return path;
}

/* Entries that clash show only in the matrix, once the file has proved whole. */
static bool was_whole(tg_status status)
{
    const char *message = tg_last_error()->message;
    return !status || strstr(message, "its repeats") || strstr(message, "its mirror image");
}

/* A dense one has a bit beside each element. */
static int64_t bytes_of_zeros(const host_array *shape, tg_format format)
{
    if (format == TG_SPARSE)
        return shape->rows * (int64_t)sizeof(int64_t);
    return (int64_t)(array_length(shape) * array_element_size(shape) + array_length(shape) / 8);
}

static outcome read_within_bounds(const char *path, size_t size, tg_format format)
{
    outcome o = {0};
    held = peak = 0;
    o.status = read_file(path, format, &o.dense, &o.sparse);
    const int64_t zeros = was_whole(o.status) ? bytes_of_zeros(&o.dense, format) : 0;
    EXPECT(peak <= FIXED_BYTES + BYTES_OF_A_BYTE * (int64_t)size + zeros);
    if (o.status) {
        EXPECT(o.status == TG_FILE_ERROR || o.status == TG_OUT_OF_MEMORY || o.status == TG_UNSUPPORTED);
        expect_refusal(o.status, "tg_read");
        EXPECT(strstr(tg_last_error()->message, path) && is_one_line(tg_last_error()->message));
    }
    return o;
}

static void outcome_free(outcome *o)
{
    free(o->dense.data);
    sparse_free(&o->sparse);
}

static outcome read_back(file_writer *writer, const void *contents, tg_format format)
{
    char *text = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&text, &size);
    EXPECT(stream && writer(stream, contents) && fclose(stream) == 0);
    const outcome o = read_within_bounds(path_with(text, size), size, format);
    free(text);
    EXPECT(o.status == TG_OK);
    return o;
}

static bool are_equal(const host_array *a, size_t in_a, const host_array *b, size_t in_b)
{
    const size_t parts = is_complex(a->type) ? 2 : 1;
    for (size_t part = 0; part < parts; part++) {
        const double x = array_part(a, parts * in_a + part), y = array_part(b, parts * in_b + part);
        if (x != y && !(isnan(x) && isnan(y)))
            return false;
    }
    return is_complex(a->type) == is_complex(b->type);
}

static host_array values_of(const sparse_array *S)
{
    return (host_array){.type = S->type, .data = S->values};
}

static void expect_sorted_rows(const sparse_array *S)
{
    EXPECT(S->offsets[0] == 0);
    for (int64_t row = 0; row < S->rows; row++) {
        EXPECT(S->offsets[row] <= S->offsets[row + 1]);
        for (int64_t e = S->offsets[row], last = -1; e < S->offsets[row + 1]; last = S->columns[e++])
            EXPECT(S->columns[e] > last && S->columns[e] < S->cols);
    }
}

/* It takes the entries out of the dense matrix, which must leave only zeros. */
static void expect_same_elements(const sparse_array *S, host_array *A)
{
    const host_array values = values_of(S);
    const size_t size = array_element_size(A), length = array_length(A);
    EXPECT(S->type == A->type && S->rows == A->rows && S->cols == A->cols);
    for (int64_t row = 0; row < S->rows; row++) {
        for (int64_t e = S->offsets[row]; e < S->offsets[row + 1]; e++) {
            const int64_t index = A->row_major ? row * A->cols + S->columns[e] : row + S->columns[e] * A->rows;
            EXPECT(are_equal(&values, (size_t)e, A, (size_t)index));
            memset((char *)A->data + (size_t)index * size, 0, size);
        }
    }
    for (size_t part = 0; part < length * size / array_part_size(A); part++)
        EXPECT(array_part(A, part) == 0);
}

static void expect_dense_round_trip(host_array A, file_writer *writer)
{
    if (A.row_major)
        A = (host_array){A.type, A.cols, A.rows, false, A.data};
    outcome back = read_back(writer, &A, TG_DENSE);
    EXPECT(back.dense.rows == A.rows && back.dense.cols == A.cols && !back.dense.row_major);
    for (size_t i = 0; i < array_length(&A); i++)
        EXPECT(are_equal(&A, i, &back.dense, i));
    outcome_free(&back);
}

static void expect_sparse_round_trip(const sparse_array *S)
{
    int64_t row_of[MOST_ELEMENTS_TO_WRITE], col_of[MOST_ELEMENTS_TO_WRITE], count = 0;
    for (int64_t row = 0; row < S->rows; row++) {
        for (; count < S->offsets[row + 1]; count++) {
            row_of[count] = row;
            col_of[count] = S->columns[count];
        }
    }
    const entry_arrays entries = {S->type, S->rows, S->cols, count, row_of, col_of, S->values, plain_look()};
    outcome back = read_back(market_write_entries, &entries, TG_SPARSE);
    const host_array values = values_of(S), values_back = values_of(&back.sparse);
    EXPECT(back.sparse.rows == S->rows && back.sparse.cols == S->cols);
    EXPECT(memcmp(back.sparse.offsets, S->offsets, (size_t)(S->rows + 1) * sizeof *S->offsets) == 0);
    for (size_t e = 0; e < (size_t)count; e++)
        EXPECT(back.sparse.columns[e] == S->columns[e] && are_equal(&values, e, &values_back, e));
    outcome_free(&back);
}

void check_matrix_file(const uint8_t *data, size_t size)
{
    const char *path = path_with(data, size);
    outcome A = read_within_bounds(path, size, TG_DENSE), S = read_within_bounds(path, size, TG_SPARSE);
    EXPECT(!(A.status == TG_OK && S.status == TG_FILE_ERROR) && !(A.status == TG_FILE_ERROR && S.status == TG_OK));
    if (!A.status && array_length(&A.dense) <= MOST_ELEMENTS_TO_WRITE) {
        expect_dense_round_trip(A.dense, market_write);
        expect_dense_round_trip(A.dense, npy_write);
    }
    if (!S.status) {
        expect_sorted_rows(&S.sparse);
        if (S.sparse.rows + S.sparse.offsets[S.sparse.rows] <= MOST_ELEMENTS_TO_WRITE)
            expect_sparse_round_trip(&S.sparse);
        if (!A.status)
            expect_same_elements(&S.sparse, &A.dense);
    }
    outcome_free(&A);
    outcome_free(&S);
}
