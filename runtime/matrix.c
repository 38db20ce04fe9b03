/* Making and freeing matrices. */
#include "runtime/future.h"
#include "runtime/memory.h"
#include "runtime/require.h"
#include "runtime/storage.h"

#include <complex.h>
#include <inttypes.h>
#include <stdlib.h>

/* BLAS and StarPU take sizes as 32-bit numbers. */
static bool require_extent(call *c, int position, const char *name, int64_t value, int64_t least)
{
    return (value >= least && value <= INT32_MAX) ||
           refuse(c, TG_INVALID_ARGUMENT, position, name, "is %" PRId64 ", but must be from %" PRId64 " to %d", value,
                  least, INT32_MAX);
}

static bool require_span(call *c, int position, const char *name, tg_type type, int64_t column, int64_t cols)
{
    return column * cols <= PTRDIFF_MAX / type_size(type) ||
           refuse(c, TG_INVALID_ARGUMENT, position, name, "makes the matrix's size in bytes overflow");
}

/* The three arguments stand together, from `position`. */
static bool require_type_and_size(call *c, int position, tg_type type, int64_t rows, int64_t cols)
{
    return require_that(c, position, type, is_type(type), "is %d, which is no tg_type", (int)type) &&
           require_extent(c, position + 1, "rows", rows, 0) && require_extent(c, position + 2, "cols", cols, 0) &&
           require_span(c, position + 2, "cols", type, rows, cols);
}

static storage *make(call *c, tg_matrix *A, tg_type type, int64_t rows, int64_t cols)
{
    storage *s = storage_create(type, rows, cols);
    if (s)
        *A = matrix_of(whole(s));
    else
        call_out_of_memory(c);
    return s;
}

static void create(call *c, tg_matrix *A, tg_type type, int64_t rows, int64_t cols, int64_t preferred_tile)
{
    const int64_t bytes = rows * cols * type_size(type);
    if (bytes > host_memory_left()) {
        call_stop(c, TG_OUT_OF_MEMORY, 0,
                  "%" PRId64 " x %" PRId64 " %s takes %.3g GB, and %.3g GB of host memory are left", rows, cols,
                  type_name(type), (double)bytes / 1e9, (double)host_memory_left() / 1e9);
        return;
    }
    storage *s = make(c, A, type, rows, cols);
    if (s) {
        s->tiling.size = preferred_tile;
        storage_claim_memory(s);
    }
}

tg_status tg_create(tg_context *ctx, tg_matrix *A, tg_type type, int64_t rows, int64_t cols)
{
    (void)ctx;
    call *c = call_begin_internal(__func__);
    if (require_that(c, 1, A, A, "is NULL") && require_type_and_size(c, 2, type, rows, cols))
        create(c, A, type, rows, cols, 0);
    return call_end(c);
}

/* A matrix in one tile says nothing about how to cut a larger one. */
static int64_t cut_size(const storage *s)
{
    return s->tiling.size < max64(s->rows, s->cols) ? s->tiling.size : 0;
}

tg_status tg_create_like(tg_context *ctx, tg_matrix *A, tg_matrix like, tg_type type, int64_t rows, int64_t cols)
{
    (void)ctx;
    call *c = call_begin_internal(__func__);
    if (require_that(c, 1, A, A, "is NULL") && require_view(c, 2, "like", like) &&
        require_type_and_size(c, 3, type, rows, cols))
        create(c, A, type, rows, cols, cut_size(like.storage));
    return call_end(c);
}

tg_status tg_wrap(tg_context *ctx, tg_matrix *A, tg_type type, int64_t rows, int64_t cols, void *data, int64_t ld)
{
    (void)ctx;
    call *c = call_begin_internal(__func__);
    if (!require_that(c, 1, A, A, "is NULL") || !require_type_and_size(c, 2, type, rows, cols))
        return call_end(c);
    const memory_place place = gpu_locate(data);
    /* Kernels load a complex number whole, while C aligns it like its parts. */
    const int64_t alignment = type_size(type) / (is_complex(type) && place.gpu == NO_GPU ? 2 : 1);
    const bool valid = require_that(c, 5, data, data || rows == 0 || cols == 0, "is NULL") &&
                       require_that(c, 5, data, (uintptr_t)data % (uintptr_t)alignment == 0,
                                    "is not aligned to %" PRId64 " bytes", alignment) &&
                       require_extent(c, 6, "ld", ld, max64(rows, 1)) && require_span(c, 6, "ld", type, ld, cols);
    storage *s = valid ? make(c, A, type, rows, cols) : NULL;
    if (s) {
        s->is_wrapped = true;
        s->data = data;
        s->ld = ld;
        s->place = place;
    }
    return call_end(c);
}

tg_status tg_adopt(tg_matrix A, void (*release)(void *arg), void *arg)
{
    call *c = call_begin_internal(__func__);
    if (require_view(c, 1, "A", A) && require_that(c, 1, A, A.storage->is_wrapped, "is not wrapped memory") &&
        require_that(c, 1, A, !A.storage->release, "was handed over already") &&
        require_that(c, 2, release, release, "is NULL")) {
        A.storage->release = callback_create(NULL, release, arg);
        if (!A.storage->release)
            call_out_of_memory(c);
        else if (A.storage->place.gpu == NO_GPU)
            storage_claim_memory(A.storage);
    }
    return call_end(c);
}

tg_status tg_free(tg_matrix *A)
{
    call *c = call_begin_internal(__func__);
    if (!require_that(c, 1, A, A, "is NULL") || is_zeroed(*A) || !require_view(c, 1, "A", *A))
        return call_end(c);
    storage *s = A->storage;
    /* Memory that is not the application's and has an address is the home that tg_finalize gave it. */
    if (s->data && !s->is_wrapped && !(s->release = callback_create(NULL, free, s->data))) {
        call_out_of_memory(c);
        return call_end(c);
    }
    const bool waits = s->is_wrapped && !s->release;
    c->record->callback = s->release;
    hand_back(c, whole(s));
    if (s->tiling.registered > 0)
        record_hold_memory(c->record, s->claimed_bytes);
    storage_destroy(s);
    *A = (tg_matrix){0};
    return waits ? call_end_and_wait(c) : call_end(c);
}

tg_scalar tg_complex(double real, double imaginary)
{
    return CMPLX(real, imaginary);
}
