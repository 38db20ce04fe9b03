#include "runtime/require.h"

#include "runtime/storage.h"
#include "runtime/workers.h"

#include <complex.h>
#include <inttypes.h>

bool refuse(call *c, tg_status status, int position, const char *name, const char *reason, ...)
{
    char text[MESSAGE_SIZE / 2];
    va_list arguments;
    va_start(arguments, reason);
    vsnprintf(text, sizeof text, reason, arguments);
    va_end(arguments);
    return call_stop(c, status, -position, "argument %d (%s) %s", position, name, text);
}

bool require_view(call *c, int position, const char *name, tg_matrix A)
{
    const char *fault = view_fault(A);
    return fault ? refuse(c, TG_INVALID_ARGUMENT, position, name, "%s", fault) : !c->stopped;
}

static const char *unmet_need(view A, unsigned needs)
{
    if ((needs & TRIANGLE) && !is_triangle(A))
        return "must be a tg_lower or tg_upper view";
    if ((needs & FULL) && !is_full(A))
        return "must be a full matrix, not a triangle or a tg_unit view";
    if ((needs & STORED_DIAGONAL) && A.look.unit)
        return "cannot be a tg_unit view";
    return NULL;
}

static bool agrees_with_earlier(call *c, matrix_argument given, unsigned needs)
{
    for (int i = 0; i < c->argument_count; i++) {
        const matrix_argument earlier = c->arguments[i];
        if (i == 0 && !(needs & ANY_TYPE) && earlier.view.type != given.view.type)
            return refuse(c, TG_INVALID_ARGUMENT, given.position, given.name, "has the type %s, but %s has %s",
                          type_name(given.view.type), earlier.name, type_name(earlier.view.type));
        if ((needs & OUTPUT) == OUTPUT && views_overlap(earlier.view, given.view))
            return refuse(c, TG_INVALID_ARGUMENT, given.position, given.name, "is written, and overlaps %s",
                          earlier.name);
    }
    return true;
}

bool require_matrix(call *c, int position, const char *name, tg_matrix A, unsigned needs)
{
    if (!require_view(c, position, name, A))
        return false;
    const matrix_argument given = {view_of(A), position, name};
    const storage *s = A.storage;
    const char *unmet = unmet_need(given.view, needs);
    if (!is_blas_type(s->type))
        return refuse(c, TG_UNSUPPORTED, position, name,
                      "has the type %s; routines take float, double and their complex types", type_name(s->type));
    if (s->data && storage_home(s) == NO_NODE)
        return refuse(c, TG_UNSUPPORTED, position, name, "is on GPU %d, which is not in use; see the option gpus",
                      s->place.gpu);
    if ((needs & SQUARE) && A.rows != A.cols)
        return refuse(c, TG_INVALID_ARGUMENT, position, name, "is %" PRId64 " x %" PRId64 ", but must be square",
                      A.rows, A.cols);
    if (unmet)
        return refuse(c, TG_INVALID_ARGUMENT, position, name, "%s", unmet);
    if (!agrees_with_earlier(c, given, needs))
        return false;

    c->arguments[c->argument_count++] = given;
    c->stays_on_gpu |= storage_is_on_gpu(s);
    if (takes_gpu_memory(s))
        call_measure_gpu_memory(c);
    return true;
}

bool require_matrix_shape(call *c, int position, const char *name, tg_matrix A, int64_t rows, int64_t cols)
{
    return (A.rows == rows && A.cols == cols) ||
           refuse(c, TG_INVALID_ARGUMENT, position, name,
                  "is %" PRId64 " x %" PRId64 ", but must be %" PRId64 " x %" PRId64, A.rows, A.cols, rows, cols);
}

bool require_scalar_fits(call *c, int position, const char *name, tg_scalar value, tg_matrix A)
{
    return cimag(value) == 0 || is_complex(A.storage->type) ||
           refuse(c, TG_INVALID_ARGUMENT, position, name, "has an imaginary part, but the matrices are real");
}

bool require_stream(call *c, int position, void *stream)
{
    if (gpu_stream_is_captured(stream))
        refuse(c, TG_UNSUPPORTED, position, "stream", "is being captured, and a CUDA graph cannot hold Tegula's tasks");
    return !c->stopped;
}
