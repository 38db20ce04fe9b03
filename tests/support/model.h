/* Matrices under test, each with an image of what its memory should hold, and views that mirror the library's. */
#ifndef TESTS_SUPPORT_MODEL_H
#define TESTS_SUPPORT_MODEL_H

#include "tests/support/dense.h"

#ifdef HAVE_CUDA
#include <cuda_runtime_api.h>
#define assert_cuda(call) ck_assert_int_eq(call, cudaSuccess)
#endif

typedef struct {
    tg_type type;
    memory_kind memory;
    int64_t offset, ld, length; /* in elements; the length includes padding on all sides */
    void *image;
    void *host, *device; /* host also stages the other two kinds of memory */
    tg_matrix handle, staging;
    struct spread *spread; /* on a grid */
    bool is_uploaded;
} specimen;

typedef struct {
    specimen *of;
    tg_matrix handle;
    int64_t rows, cols;
    int64_t origin, row_step, col_step; /* element (i, j) is at origin + i row_step + j col_step */
    int64_t lowest, highest, diagonal;  /* values of i - j */
    bool is_conjugated, is_unit, is_all_ones;
} view;

typedef enum { PLAIN, TRANSPOSED, ADJOINT, CONJUGATED, ORIENTATION_COUNT } orientation;
typedef enum { LOWER, UPPER, FULL, UNIT_LOWER, UNIT_UPPER, PART_COUNT } part;
enum { TRIANGLE_COUNT = FULL, OUTPUT_PART_COUNT = UNIT_LOWER };

/* ---- New matrices hold sentinels: NaN to catch a read, mixed with numbers to catch a write. ---- */

view new_padded(tg_type type, int64_t rows, int64_t cols, memory_kind memory, int64_t offset, int64_t ld);
/* With random padding. ANY_MEMORY is a random kind that the placement can use. */
view new_in(memory_kind memory, tg_type type, int64_t rows, int64_t cols);
/* In the placement's memory. */
view new_matrix(tg_type type, int64_t rows, int64_t cols);
view new_holding(tg_type type, dense values);

/* ---- Views ---- */

view block_of(view A, int64_t row, int64_t col, int64_t rows, int64_t cols);
view oriented(view A, orientation how);
bool transposes(orientation how);
view part_of(view A, part which);
view diagonal_of(view A);
bool is_lower(view A);
/* Whether the view reaches this element's memory. A unit diagonal's is not reached. */
bool covers(view A, int64_t i, int64_t j);
int64_t index_of(view A, int64_t i, int64_t j);

/* ---- The image ---- */

/* Sets what the view covers, and returns seen(A). */
dense fill(view A, dense values);
dense fill_randomly(view A);
/* With a factor of 0 the operand keeps its sentinels, which must not be read. */
dense fill_if_read(view A, tg_scalar factor);
/* Zeros outside the triangle, ones on a unit diagonal. */
dense seen(view A);
dense masked_like(view A, dense values);

/* ---- The library's side ---- */

/* The first use of a matrix gives it the image's values. */
tg_matrix use(view A);
/* Brings the values to matrix->host, and gives tg_sync's status. */
tg_status download(specimen *matrix);
bool is_unchanged(const specimen *matrix, int64_t index);
/* Waits for A's matrix, which must give that status, and takes A's new values into the image. */
void accept_changes(view A, tg_status expected);
/* The same, and nothing outside A may have changed by a bit. */
dense outcome_of(view A, tg_status expected);
dense result_of(view A);
void assert_untouched(view A);

void use_tile(int64_t size); /* for `context`; 0 is auto */

/* ---- Generators, with a CPU and a GPU body ---- */

/* cudaMemcpy2DAsync, or its like on the host, as the tile needs. */
void copy_for_tile(const tg_tile *tile, void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t width,
                   size_t height);
tg_generator generator_of(tg_type type, dense values);

#endif
