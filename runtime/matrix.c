/* Making and freeing matrices. */
#include "runtime/matrix.h"

#include "runtime/context.h"
#include "runtime/dry/run.h"
#include "runtime/future.h"
#include "runtime/grid/grid.h"
#include "runtime/library.h"
#include "runtime/memory.h"
#include "runtime/require.h"
#include "runtime/sparse/values.h"
#include "runtime/storage.h"

#include <complex.h>
#include <inttypes.h>
#include <stdlib.h>

/* BLAS and StarPU take sizes as 32-bit numbers. */
bool require_extent(call *c, int position, const char *name, int64_t value, int64_t least)
{
    return (value >= least && value <= INT32_MAX) ||
           refuse(c, TG_INVALID_ARGUMENT, position, name, "is %" PRId64 ", but must be from %" PRId64 " to %d", value,
                  least, INT32_MAX);
}

bool require_span(call *c, int position, const char *name, tg_type type, int64_t column, int64_t cols)
{
    return column * cols <= PTRDIFF_MAX / type_size(type) ||
           refuse(c, TG_INVALID_ARGUMENT, position, name,
                  "makes the matrix's size overflow; it must take less than 2^63 bytes");
}

bool require_size(call *c, int position, tg_type type, int64_t rows, int64_t cols)
{
    return require_extent(c, position, "rows", rows, 0) && require_extent(c, position + 1, "cols", cols, 0) &&
           require_span(c, position + 1, "cols", type, rows, cols);
}

bool require_type_and_size(call *c, int position, tg_type type, int64_t rows, int64_t cols)
{
    return require_that(c, position, type, is_type(type), "is %d, which is no tg_type", (int)type) &&
           require_size(c, position + 1, type, rows, cols);
}

static bool require_not_lent(call *c, int position, const char *name, tg_matrix A)
{
    if (!view_fault(A) && A.storage->sparse && !is_sparse(A))
        return refuse(c, TG_INVALID_ARGUMENT, position, name,
                      "is the tg_values of a sparse matrix, and ends with that");
    return view_fault(A) || !is_lent(A) ||
           refuse(c, TG_INVALID_ARGUMENT, position, name, "is a part of a factor, and ends with tg_factor_free");
}

bool require_whole_created(call *c, int position, const char *name, tg_matrix A)
{
    if (!require_not_lent(c, position, name, A))
        return false;
    if (A.storage->is_wrapped)
        return refuse(c, TG_INVALID_ARGUMENT, position, name,
                      "is wrapped memory, or was read from a file; tg_clone gives a created matrix");
    if (c->dry && !A.storage->is_hollow)
        return refuse(c, TG_UNSUPPORTED, position, name, "is a real matrix, which a dry run cannot replace");
    return are_one_view(view_of(A), whole(storage_as_seen(A.storage))) ||
           refuse(c, TG_INVALID_ARGUMENT, position, name, "is a view, but must be the whole matrix as it was created");
}

bool require_room(call *c, const storage *s)
{
    const int64_t bytes = storage_bytes_here(s), left = host_memory_left_for((double)bytes);
    return bytes <= left ||
           call_stop(c, TG_OUT_OF_MEMORY, 0,
                     "%" PRId64 " x %" PRId64 " %s takes %.3g GB%s, and %.3g GB of host memory are left", s->rows,
                     s->cols, type_name(s->type), (double)bytes / 1e9, s->layout.grid ? " a rank" : "",
                     (double)left / 1e9);
}

bool require_home(call *c, storage *s, int position, const char *name, void *data)
{
    const memory_place place = gpu_locate(data);
    /* Kernels load a complex number whole, while C aligns it like its parts. */
    const int64_t alignment = type_size(s->type) / (is_complex(s->type) && place.gpu == NO_GPU ? 2 : 1);
    if (!data && s->rows > 0 && s->cols > 0)
        return refuse(c, TG_INVALID_ARGUMENT, position, name, "is NULL");
    if (place.gpu == NO_GPU && !place.on_host)
        return refuse(c, TG_DEVICE_ERROR, position, name, "cannot be located: CUDA has returned an error");
    if ((uintptr_t)data % (uintptr_t)alignment != 0)
        return refuse(c, TG_INVALID_ARGUMENT, position, name, "is not aligned to %" PRId64 " bytes", alignment);
    s->is_wrapped = true;
    s->data = data;
    s->place = place;
    return !c->stopped;
}

bool require_wrappable(call *c, storage *s, wrapped_memory memory)
{
    s->ld = memory.ld;
    return require_home(c, s, memory.data_position, "data", memory.data) &&
           require_extent(c, memory.ld_position, memory.ld_name, memory.ld, max64(s->rows, 1)) &&
           require_span(c, memory.ld_position, memory.ld_name, s->type, memory.ld, s->cols);
}

distribution replicated_on(tg_grid *grid)
{
    return (distribution){.grid = grid, .rows = {ONE_BLOCK, 0, 1}, .cols = {ONE_BLOCK, 0, 1}, .replicated = true};
}

distribution fresh_layout_like(distribution like)
{
    return !like.grid ? like : like.replicated ? replicated_on(like.grid) : grid_distribution(like.grid);
}

static storage *draft(call *c, tg_type type, int64_t rows, int64_t cols)
{
    storage *s = c->stopped ? NULL : storage_create(type, rows, cols);
    if (!s)
        call_out_of_memory(c);
    return s;
}

static void publish(call *c, tg_matrix *A, storage *s)
{
    if (!c->stopped)
        *A = matrix_of(whole(s));
    else if (s)
        storage_destroy(s);
}

static bool create_hollow(call *c, tg_matrix *A, distribution like, bool follows_machine, tg_type type, int64_t rows,
                          int64_t cols, int64_t preferred_tile)
{
    storage *s = draft(c, type, rows, cols);
    if (s) {
        s->is_hollow = true;
        s->follows_machine = follows_machine;
        s->layout = fresh_layout_like(follows_machine ? (distribution){0} : like);
        s->tiling.size = preferred_tile;
        if (require_shadow(c, 1, "A", s))
            grid_retain(s->layout.grid);
    }
    publish(c, A, s);
    return !c->stopped;
}

/* A call that this rank has refused still has the others to tell. */
bool create_matrix(call *c, tg_matrix *A, distribution like, tg_type type, int64_t rows, int64_t cols,
                   int64_t preferred_tile)
{
    if (c->dry)
        return create_hollow(c, A, like, false, type, rows, cols, preferred_tile);
    if (like.grid) {
        grid_create_matrix(c, A, like, type, rows, cols, preferred_tile);
        return !c->stopped;
    }
    storage *s = draft(c, type, rows, cols);
    if (s && require_room(c, s)) {
        s->tiling.size = preferred_tile;
        storage_claim_memory(s);
    }
    publish(c, A, s);
    return !c->stopped;
}

static call *begin_creation(tg_context *ctx, const char *routine, distribution like)
{
    return like.grid || context_is_dry(ctx) ? call_begin(ctx, routine) : call_begin_internal(routine);
}

tg_status tg_create(tg_context *ctx, tg_matrix *A, tg_type type, int64_t rows, int64_t cols)
{
    const distribution like = {.grid = context_grid(ctx)};
    call *c = begin_creation(ctx, __func__, like);
    if (require_that(c, 1, A, A, "is NULL"))
        require_type_and_size(c, 2, type, rows, cols);
    if (c->dry)
        create_hollow(c, A, like, !like.grid || dry_machine(c), type, rows, cols, 0);
    else
        create_matrix(c, A, like, type, rows, cols, 0);
    return call_end(c);
}

/* A matrix in one tile says nothing about how to cut a larger one. */
static int64_t cut_size(const storage *s)
{
    return !s->sparse && s->tiling.size < max64(s->rows, s->cols) ? s->tiling.size : 0;
}

static distribution layout_under(tg_matrix A)
{
    return live_storage_of(A) && !A.storage->is_hollow ? A.storage->layout : (distribution){0};
}

bool create_like(call *c, tg_matrix *A, tg_matrix like, tg_type type, int64_t rows, int64_t cols)
{
    if (!c->dry || c->stopped)
        return create_matrix(c, A, layout_under(like), type, rows, cols, c->stopped ? 0 : cut_size(like.storage));
    const storage *shadow = storage_as_seen(like.storage);
    return create_hollow(c, A, shadow->layout, shadow->follows_machine, type, rows, cols, cut_size(shadow));
}

tg_status tg_create_like(tg_context *ctx, tg_matrix *A, tg_matrix like, tg_type type, int64_t rows, int64_t cols)
{
    library_lock();
    const distribution layout = layout_under(like);
    library_unlock();
    call *c = begin_creation(ctx, __func__, layout);
    if (require_that(c, 1, A, A, "is NULL") && require_view(c, 2, "like", like))
        require_type_and_size(c, 3, type, rows, cols);
    create_like(c, A, like, type, rows, cols);
    return call_end(c);
}

tg_status tg_wrap(tg_context *ctx, tg_matrix *A, tg_type type, int64_t rows, int64_t cols, void *data, int64_t ld)
{
    (void)ctx;
    call *c = call_begin_internal(__func__);
    if (require_that(c, 1, A, A, "is NULL"))
        require_type_and_size(c, 2, type, rows, cols);
    storage *s = draft(c, type, rows, cols);
    if (s)
        require_wrappable(c, s, (wrapped_memory){data, ld, 5, 6, "ld"});
    publish(c, A, s);
    return call_end(c);
}

tg_status tg_adopt(tg_matrix A, void (*release)(void *arg), void *arg)
{
    callbacks_wait_for_room();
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

static bool free_if_hollow(tg_matrix *A)
{
    if (view_fault(*A) || !A->storage->is_hollow)
        return false;
    grid_release(A->storage->layout.grid);
    storage_destroy(A->storage);
    *A = (tg_matrix){0};
    return true;
}

/* Ends the call. */
static tg_status free_matrix(call *c, tg_matrix *A)
{
    if (is_zeroed(*A) || free_if_hollow(A) || !require_on_all_ranks(c, 1, "A", *A))
        return call_end(c);
    storage *s = A->storage;
    /* Memory that is not the application's and has an address is the home that tg_finalize gave it. */
    const storage *own = s->local ? s->local : s;
    void *home = s->is_wrapped ? NULL : own->data;
    const int64_t owned_bytes = home ? storage_bytes_here(own) : s->is_wrapped ? s->claimed_bytes : 0;
    callback *release = c->record->callback = home ? callback_create(NULL, free, home) : s->release;
    const bool waits = s->is_wrapped && !release;
    if (release)
        callback_frees(release, owned_bytes);
    hand_back(c, whole(s));
    if (s->tiling.registered > 0)
        record_hold_memory(c->record, s->claimed_bytes);
    if (s->layout.grid)
        grid_forget_matrix(s);
    sparse_pattern *orphan = sparse_values_detach(s);
    storage_destroy(s);
    *A = (tg_matrix){0};
    record *r = record_retain(c->record);
    const tg_status status = waits ? call_end_and_wait(c) : call_end(c);
    if (home && !release) {
        record_wait(r);
        free(home);
        host_memory_own(-owned_bytes);
    }
    record_release(r);
    pattern_free(orphan);
    return status;
}

tg_status tg_free(tg_matrix *A)
{
    call *c = call_begin_internal(__func__);
    return require_that(c, 1, A, A, "is NULL") && require_not_lent(c, 1, "A", *A) ? free_matrix(c, A) : call_end(c);
}

bool create_to_lend(call *c, tg_matrix *A, tg_matrix like, tg_type type, int64_t rows, int64_t cols)
{
    if (create_like(c, A, like, type, rows, cols))
        A->storage->is_lent = true;
    return !c->stopped;
}

void free_lent(const char *routine, tg_matrix *A)
{
    if (!is_zeroed(*A))
        free_matrix(call_begin_internal(routine), A);
}

tg_scalar tg_complex(double real, double imaginary)
{
    return CMPLX(real, imaginary);
}
