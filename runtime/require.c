#include "runtime/require.h"

#include "runtime/dry/run.h"
#include "runtime/grid/grid.h"
#include "runtime/pause.h"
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
    wait_until_released(c, A);
    const char *fault = view_fault(A);
    const storage *s = live_storage_of(A);
    if (s && s->is_hollow && !c->dry)
        return refuse(c, TG_INVALID_ARGUMENT, position, name,
                      "was created in a dry run, so it has no elements and serves only for dry runs");
    if (is_sparse(A) && c->dry)
        return refuse(c, TG_UNSUPPORTED, position, name, "is sparse, and a dry run takes only dense matrices");
    if (s && c->dry && !require_shadow(c, position, name, s))
        return false;
    if (c->argument_count == 0 && s)
        c->grid = storage_as_seen(A.storage)->layout.grid;
    return fault ? refuse(c, TG_INVALID_ARGUMENT, position, name, "%s", fault) : !c->stopped;
}

bool require_on_all_ranks(call *c, int position, const char *name, tg_matrix A)
{
    if (require_view(c, position, name, A))
        c->arguments[c->argument_count++] = (matrix_argument){view_of(A), position, name};
    if (c->grid)
        grid_check_call(c);
    return !c->stopped;
}

bool require_reachable(call *c, int position, const char *name, const storage *s)
{
    if (s->described)
        return storage_is_on_gpu(s) || s->place.on_host ||
               refuse(c, TG_UNSUPPORTED, position, name, "is on a GPU, but the dry run's machine has none");
    return !s->data || storage_home(s) != NO_NODE ||
           refuse(c, TG_UNSUPPORTED, position, name, "is on GPU %d, which is not in use; see the option gpus",
                  s->place.gpu);
}

static bool require_same_ranks(call *c, int position, const char *name, const tg_grid *grid)
{
    if (!grid != !c->grid)
        return refuse(c, TG_INVALID_ARGUMENT, position, name, "is %s, but %s is %s; %s", grid ? "on a grid" : "local",
                      c->arguments[0].name, grid ? "local" : "on a grid",
                      c->dry && c->dry->grid ? "only matrices created in a dry run lie on its machine's grid"
                                             : "wrap local memory with tg_wrap_replicated or tg_wrap_on_rank");
    const char *objection = grid ? grid_objection(c, grid) : NULL;
    return !objection || refuse(c, TG_UNSUPPORTED, position, name, "%s", objection);
}

static bool require_format(call *c, int position, const char *name, tg_matrix A, unsigned needs)
{
    if (is_sparse(A) != ((needs & SPARSE) != 0))
        return refuse(c, TG_INVALID_ARGUMENT, position, name,
                      is_sparse(A) ? "is sparse, but must be dense; tg_copy converts" : "is dense, but must be sparse");
    return !is_batch(A) || (needs & MAY_BE_BATCH) ||
           refuse(c, TG_INVALID_ARGUMENT, position, name, "is a tg_batch, which this routine does not take");
}

static const char *unmet_need(view A, unsigned needs)
{
    if ((needs & TRIANGLE) && !is_triangle(A))
        return "must be a tg_lower or tg_upper view";
    if ((needs & FULL) && !is_full(A))
        return "must be a full matrix, not a triangle or a tg_unit view";
    if ((needs & STORED_DIAGONAL) && (A.look.unit || A.course == DOWN_A_UNIT_DIAGONAL))
        return "cannot be a tg_unit view";
    return NULL;
}

static bool require_type(call *c, int position, const char *name, tg_type type, unsigned needs)
{
    if ((needs & INTEGERS) == INTEGERS)
        return is_integer(type) || refuse(c, TG_INVALID_ARGUMENT, position, name,
                                          "has the type %s, but must have int32 or int64", type_name(type));
    const bool takes_narrow = (needs & FLOATING) == FLOATING;
    if (is_blas_type(type) || (is_integer(type) ? (needs & EVERY_TYPE) == EVERY_TYPE : takes_narrow))
        return true;
    return refuse(c, TG_UNSUPPORTED, position, name,
                  "has the type %s, but this routine takes %sfloat, double and their complex types; tg_copy converts",
                  type_name(type), takes_narrow ? "half, bfloat16, " : "");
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
    if (!require_view(c, position, name, A) || !require_format(c, position, name, A, needs))
        return false;
    const matrix_argument given = {view_of(A), position, name};
    const storage *s = given.view.storage;
    const char *unmet = unmet_need(is_sparse(A) ? outline_of(A) : given.view, needs);
    if (!require_type(c, position, name, s->type, needs) || !require_reachable(c, position, name, s) ||
        !require_same_ranks(c, position, name, s->layout.grid))
        return false;
    if ((needs & SQUARE) && A.rows != A.cols)
        return refuse(c, TG_INVALID_ARGUMENT, position, name, "is %" PRId64 " x %" PRId64 ", but must be square",
                      A.rows, A.cols);
    if (unmet)
        return refuse(c, TG_INVALID_ARGUMENT, position, name, "%s", unmet);
    if (!agrees_with_earlier(c, given, needs))
        return false;

    c->arguments[c->argument_count++] = given;
    c->stays_on_gpu |= storage_is_on_gpu(s);
    c->stays_on_host |= s->is_wrapped && !s->layout.on_gpus;
    if (takes_gpu_memory(s) || c->grid)
        call_measure_gpu_memory(c);
    return true;
}

bool require_matrix_shape(call *c, int position, const char *name, tg_matrix A, int64_t rows, int64_t cols)
{
    return (A.rows == rows && A.cols == cols) ||
           refuse(c, TG_INVALID_ARGUMENT, position, name,
                  "is %" PRId64 " x %" PRId64 ", but must be %" PRId64 " x %" PRId64, A.rows, A.cols, rows, cols);
}

bool require_type_of(call *c, int position, const char *name, tg_matrix A, const char *name_of_model, tg_matrix model,
                     bool may_be_widened)
{
    const tg_type type = tg_type_of(A), wanted = tg_type_of(model),
                  wider = may_be_widened ? widened_type(wanted) : wanted;
    if (type == wanted || type == wider)
        return !c->stopped;
    return refuse(c, TG_INVALID_ARGUMENT, position, name, "has the type %s, but %s has %s%s", type_name(type),
                  name_of_model, type_name(wanted), wider != wanted ? "; it must have that type or float" : "");
}

bool require_scalar_fits(call *c, int position, const char *name, tg_scalar value, tg_matrix A)
{
    call_note(c, name, value);
    return cimag(value) == 0 || is_complex(A.storage->type) ||
           refuse(c, TG_INVALID_ARGUMENT, position, name, "has an imaginary part, but the matrices are real");
}

bool require_in_enum(call *c, int position, const char *name, unsigned value, unsigned last, const char *type)
{
    call_note(c, name, value);
    return value <= last ? !c->stopped
                         : refuse(c, TG_INVALID_ARGUMENT, position, name, "is %d, which is no %s", (int)value, type);
}

bool require_stream(call *c, int position, void *stream)
{
    if (gpu_stream_is_captured(stream, CURRENT_GPU))
        refuse(c, TG_UNSUPPORTED, position, "stream", IS_CAPTURED);
    return !c->stopped;
}
