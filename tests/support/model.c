#include "tests/support/model.h"
#include "tests/support/spread.h"

#include <string.h>

static const int64_t UNBOUNDED = INT32_MAX;

static size_t bytes_of(const specimen *matrix)
{
    return (size_t)matrix->length * size_of(matrix->type);
}

static void *element_in(const specimen *matrix, void *array, int64_t index)
{
    return (char *)array + (size_t)index * size_of(matrix->type);
}

/* ---- New matrices ---- */

static void free_specimen(void *arg)
{
    specimen *matrix = arg;
    (void)tg_free(&matrix->handle);
    (void)tg_free(&matrix->staging);
#ifdef HAVE_CUDA
    if (matrix->device)
        (void)cudaFree(matrix->device);
#endif
}

static void create_locally(specimen *matrix, int64_t rows, int64_t cols)
{
    const memory_kind memory = matrix->memory;
#ifdef HAVE_CUDA
    if (memory == DEVICE_MEMORY)
        assert_cuda(cudaMalloc(&matrix->device, bytes_of(matrix)));
#endif
    void *data = element_in(matrix, memory == DEVICE_MEMORY ? matrix->device : matrix->host, matrix->offset);
    tg_matrix *wrap = memory == CREATED_MEMORY ? &matrix->staging : &matrix->handle;
    assert_ok(tg_wrap(context, wrap, matrix->type, rows, cols, data, matrix->ld));
    if (memory == CREATED_MEMORY)
        assert_ok(tg_create(context, &matrix->handle, matrix->type, rows, cols));
}

view new_padded(tg_type type, int64_t rows, int64_t cols, memory_kind memory, int64_t offset, int64_t ld)
{
    specimen *matrix = scratch(sizeof *matrix);
    *matrix = (specimen){.type = type, .memory = memory, .offset = offset, .ld = ld, .length = offset + ld * cols + 2};
    matrix->image = scratch(bytes_of(matrix));
    matrix->host = scratch(bytes_of(matrix));
    at_test_end(free_specimen, matrix);
    for (int64_t e = 0; e < matrix->length; e++)
        store(type, matrix->image, e, one_in(2) ? NAN : random_scalar(type) - 100);
    (test_grid ? spread_create : create_locally)(matrix, rows, cols);
    return (view){.of = matrix,
                  .handle = matrix->handle,
                  .rows = rows,
                  .cols = cols,
                  .origin = offset,
                  .row_step = 1,
                  .col_step = ld,
                  .lowest = -UNBOUNDED,
                  .highest = UNBOUNDED};
}

view new_in(memory_kind memory, tg_type type, int64_t rows, int64_t cols)
{
    if (memory == ANY_MEMORY)
        memory = (memory_kind)random_below(may_use_gpu() ? DEVICE_MEMORY + 1 : DEVICE_MEMORY);
    int64_t offset = random_below(3);
    return new_padded(type, rows, cols, memory, offset, (rows ? rows : 1) + random_below(3));
}

view new_matrix(tg_type type, int64_t rows, int64_t cols)
{
    return new_in(current_placement()->memory, type, rows, cols);
}

view new_holding(tg_type type, dense values)
{
    view A = new_matrix(type, values.rows, values.cols);
    fill(A, values);
    return A;
}

/* ---- Views ---- */

static bool is_triangle(view A)
{
    return A.lowest > -UNBOUNDED / 2 || A.highest < UNBOUNDED / 2;
}

view block_of(view A, int64_t row, int64_t col, int64_t rows, int64_t cols)
{
    view block = A;
    block.handle = tg_block(A.handle, row, col, rows, cols);
    block.rows = rows;
    block.cols = cols;
    block.origin = index_of(A, row, col);
    if (is_triangle(A)) {
        block.lowest += col - row;
        block.highest += col - row;
        block.diagonal += col - row;
    }
    return block;
}

static view flipped(view A, bool conjugates)
{
    return (view){.of = A.of,
                  .handle = conjugates ? tg_adjoint(A.handle) : tg_transpose(A.handle),
                  .rows = A.cols,
                  .cols = A.rows,
                  .origin = A.origin,
                  .row_step = A.col_step,
                  .col_step = A.row_step,
                  .lowest = -A.highest,
                  .highest = -A.lowest,
                  .diagonal = -A.diagonal,
                  .is_conjugated = A.is_conjugated != conjugates,
                  .is_unit = A.is_unit,
                  .is_all_ones = A.is_all_ones};
}

view oriented(view A, orientation how)
{
    if (how == CONJUGATED)
        return flipped(flipped(A, true), false);
    return how == PLAIN ? A : flipped(A, how == ADJOINT);
}

bool transposes(orientation how)
{
    return how == TRANSPOSED || how == ADJOINT;
}

view part_of(view A, part which)
{
    if (which != FULL && !A.is_unit)
        A.diagonal = 0;
    if (which == LOWER || which == UNIT_LOWER) {
        A.handle = tg_lower(A.handle);
        A.lowest = A.lowest > 0 ? A.lowest : 0;
    } else if (which != FULL) {
        A.handle = tg_upper(A.handle);
        A.highest = A.highest < 0 ? A.highest : 0;
    }
    if (which == UNIT_LOWER || which == UNIT_UPPER) {
        A.handle = tg_unit(A.handle);
        A.is_unit = true;
    }
    return A;
}

bool is_lower(view A)
{
    return A.lowest == 0;
}

static bool is_in_band(view A, int64_t i, int64_t j)
{
    return A.lowest <= i - j && i - j <= A.highest;
}

static bool is_implied_one(view A, int64_t i, int64_t j)
{
    return (A.is_unit && i - j == A.diagonal) || (A.is_all_ones && is_in_band(A, i, j));
}

view diagonal_of(view A)
{
    const bool is_ones = is_implied_one(A, 0, 0), is_zeros = !is_ones && !is_in_band(A, 0, 0);
    return (view){.of = A.of,
                  .handle = tg_diagonal(A.handle),
                  .rows = A.rows < A.cols ? A.rows : A.cols,
                  .cols = 1,
                  .origin = A.origin,
                  .row_step = A.row_step + A.col_step,
                  .lowest = is_zeros ? 1 : -UNBOUNDED,
                  .highest = is_zeros ? 0 : UNBOUNDED,
                  .is_conjugated = A.is_conjugated,
                  .is_all_ones = is_ones};
}

bool covers(view A, int64_t i, int64_t j)
{
    return is_in_band(A, i, j) && !is_implied_one(A, i, j);
}

int64_t index_of(view A, int64_t i, int64_t j)
{
    return A.origin + i * A.row_step + j * A.col_step;
}

/* ---- The image ---- */

dense fill(view A, dense values)
{
    FOR_EACH_ELEMENT (A, i, j)
        if (covers(A, i, j))
            store(A.of->type, A.of->image, index_of(A, i, j),
                  A.is_conjugated ? conj(AT(values, i, j)) : AT(values, i, j));
    return seen(A);
}

dense fill_randomly(view A)
{
    return fill(A, random_dense(A.of->type, A.rows, A.cols));
}

dense fill_if_read(view A, tg_scalar factor)
{
    return factor == 0 ? constant(A.rows, A.cols, 0) : fill_randomly(A);
}

dense seen(view A)
{
    dense values = constant(A.rows, A.cols, 0);
    FOR_EACH_ELEMENT (A, i, j) {
        tg_scalar stored = load(A.of->type, A.of->image, index_of(A, i, j));
        AT(values, i, j) = A.is_conjugated ? conj(stored) : stored;
    }
    return masked_like(A, values);
}

dense masked_like(view A, dense values)
{
    dense masked = constant(A.rows, A.cols, 0);
    FOR_EACH_ELEMENT (A, i, j)
        AT(masked, i, j) = covers(A, i, j) ? AT(values, i, j) : is_implied_one(A, i, j);
    return masked;
}

/* ---- The library's side ---- */

static void upload(specimen *matrix)
{
    memcpy(matrix->host, matrix->image, bytes_of(matrix));
    if (matrix->spread)
        spread_deal(matrix);
#ifdef HAVE_CUDA
    if (matrix->memory == DEVICE_MEMORY && !matrix->spread)
        assert_cuda(cudaMemcpy(matrix->device, matrix->host, bytes_of(matrix), cudaMemcpyHostToDevice));
#endif
    if (matrix->memory == CREATED_MEMORY)
        assert_ok(tg_copy(context, matrix->staging, matrix->handle));
    matrix->is_uploaded = true;
}

tg_matrix use(view A)
{
    if (!A.of->is_uploaded)
        upload(A.of);
    return A.handle;
}

tg_status download(specimen *matrix)
{
    if (!matrix->is_uploaded)
        upload(matrix);
    tg_status status = matrix->handle.storage ? tg_sync(matrix->handle) : TG_OK;
#ifdef HAVE_CUDA
    if (matrix->memory == DEVICE_MEMORY && !matrix->spread)
        assert_cuda(cudaMemcpy(matrix->host, matrix->device, bytes_of(matrix), cudaMemcpyDeviceToHost));
#endif
    if (matrix->memory == CREATED_MEMORY) {
        assert_ok(tg_copy(context, matrix->handle, matrix->staging));
        assert_ok(tg_sync(matrix->staging));
    }
    if (matrix->spread)
        spread_gather(matrix);
    return status;
}

bool is_unchanged(const specimen *matrix, int64_t index)
{
    return memcmp(element_in(matrix, matrix->host, index), element_in(matrix, matrix->image, index),
                  size_of(matrix->type)) == 0;
}

void accept_changes(view A, tg_status expected)
{
    specimen *matrix = A.of;
    assert_status(download(matrix), expected);
    FOR_EACH_ELEMENT (A, i, j)
        if (covers(A, i, j))
            memcpy(element_in(matrix, matrix->image, index_of(A, i, j)),
                   element_in(matrix, matrix->host, index_of(A, i, j)), size_of(matrix->type));
}

dense outcome_of(view A, tg_status expected)
{
    const specimen *matrix = A.of;
    accept_changes(A, expected);
    for (int64_t e = 0; e < matrix->length; e++)
        if (!is_unchanged(matrix, e))
            ck_abort_msg("element (%lld, %lld) of a %lld x %lld matrix is outside the output, but went from %g to %g",
                         (long long)((e - matrix->offset) % matrix->ld), (long long)((e - matrix->offset) / matrix->ld),
                         (long long)matrix->handle.rows, (long long)matrix->handle.cols,
                         creal(load(matrix->type, matrix->image, e)), creal(load(matrix->type, matrix->host, e)));
    return seen(A);
}

dense result_of(view A)
{
    return outcome_of(A, TG_OK);
}

void assert_untouched(view A)
{
    result_of(block_of(A, 0, 0, 0, 0));
}

void use_tile(int64_t size)
{
    assert_ok(tg_set(context, "tile", size ? scratch_text("%lld", (long long)size) : "auto"));
}

/* ---- Generators ---- */

void copy_for_tile(const tg_tile *tile, void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t width,
                   size_t height)
{
#ifdef HAVE_CUDA
    if (tile->stream)
        (void)cudaMemcpy2DAsync(to, to_pitch, from, from_pitch, width, height, cudaMemcpyDefault, tile->stream);
#endif
    if (!tile->stream)
        for (size_t line = 0; line < height; line++)
            memcpy((char *)to + line * to_pitch, (const char *)from + line * from_pitch, width);
}

typedef struct {
    char *elements;
    size_t element_size, pitch;
} table;

static void fill_from_table(const tg_tile *tile, const void *arg)
{
    const table *source = arg;
    size_t size = source->element_size;
    copy_for_tile(tile, tile->data, (size_t)tile->ld * size,
                  source->elements + (size_t)tile->row * size + (size_t)tile->col * source->pitch, source->pitch,
                  (size_t)tile->rows * size, (size_t)tile->cols);
}

tg_generator generator_of(tg_type type, dense values)
{
    size_t pitch = (size_t)values.rows * size_of(type);
    table *source = scratch(sizeof *source);
    *source = (table){scratch(pitch * (size_t)values.cols), size_of(type), pitch};
    for (int64_t e = 0; e < values.rows * values.cols; e++)
        store(type, source->elements, e, values.values[e]);
    return (tg_generator){.cpu = fill_from_table, .gpu = fill_from_table, .arg = source, .arg_size = sizeof *source};
}
