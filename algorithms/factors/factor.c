/* The life of a factor. */
#include "algorithms/factors/factor.h"

#include "runtime/future.h"
#include "runtime/matrix.h"

#include <stdlib.h>

enum { LAST_METHOD = TG_EIGEN };

static const factoring *const methods[LAST_METHOD + 1] = {
    [TG_CHOLESKY] = &BY_CHOLESKY, [TG_LU] = &BY_LU, [TG_QR] = &BY_QR, [TG_EIGEN] = &BY_EIGEN, [TG_SVD] = &BY_SVD};

static void release(const char *routine, tg_factor *F)
{
    for (int i = 0; i < MOST_OWNED; i++)
        free_lent(routine, &F->owned[i]);
    record_release(F->outcome);
}

/* Of the shape and band of A. Without storage once the call has stopped. */
static view create_copy(call *c, tg_factor *F, tg_matrix like, view A)
{
    return create_to_lend(c, &F->owned[COPY], like, A.type, A.rows, A.cols) ? within_band_of(view_of(F->owned[COPY]), A)
                                                                            : (view){0};
}

static void factorize_in_place_or_copy(call *c, tg_factor *F, unsigned flags, tg_matrix A)
{
    const bool in_place = flags & TG_IN_PLACE;
    const view source = F->method->arranged(view_of(A));
    F->tile = F->method->plan(c, source);
    view target = in_place ? source : create_copy(c, F, A, source);
    if (F->method->create && !c->stopped)
        F->method->create(c, F, A, cut(target, F->tile));
    if (c->stopped)
        return;

    const tiles packed = conform(c, target, in_place ? UPDATES : OVERWRITES, F->tile);
    if (!in_place)
        copy_pieces(c, as_it_lies(c, source, READS), packed.whole);
    F->method->factor(c, F, packed, use_owned(c, F, NORM, OVERWRITES));
    /* In a dry call the view is of a shadow. */
    target.storage = in_place ? A.storage : F->owned[COPY].storage;
    F->packed = matrix_of(target);
}

static void factorize(call *c, tg_factor *F, unsigned flags, tg_matrix A)
{
    F->stays_on_gpu = c->stays_on_gpu;
    (F->method->factorize ? F->method->factorize : factorize_in_place_or_copy)(c, F, flags, A);
    F->outcome = c->dry ? NULL : record_retain(c->record);
}

static bool require_flags(call *c, const factoring *method, unsigned flags)
{
    const unsigned contrary = TG_VALUES_ONLY | TG_FULL_VECTORS;
    return require_that(c, 2, flags, (flags & ~(TG_IN_PLACE | method->flags)) == 0 && (flags & contrary) != contrary,
                        "is %u, but must be 0%s", flags,
                        method->flags & TG_FULL_VECTORS
                            ? " or TG_IN_PLACE, with TG_VALUES_ONLY, TG_FULL_VECTORS or neither"
                        : method->flags ? ", TG_IN_PLACE, TG_VALUES_ONLY or both"
                                        : " or TG_IN_PLACE");
}

tg_status tg_factorize(tg_context *ctx, tg_method method, unsigned flags, tg_matrix A, tg_factor **F)
{
    call *c = call_begin(ctx, __func__);
    tg_factor made = {.rows = A.rows, .cols = A.cols};
    call_note(c, "flags", flags);
    if (require_choice(c, 1, method, LAST_METHOD, "tg_method") && require_flags(c, methods[method], flags) &&
        require(c, 3, A, methods[method]->needs | STORED_DIAGONAL) && require_that(c, 4, F, F, "is NULL"))
        made.method = methods[method];
    tg_factor *kept = call_allocate(c, 1, sizeof *kept);
    if (create_to_lend(c, &made.owned[NORM], A, TG_DOUBLE, 1, 1) && made.method)
        factorize(c, &made, flags, A);
    const tg_status status = call_end(c);
    if (status || !kept || !F) {
        release(__func__, &made);
        free(kept);
    } else {
        *kept = made;
        *F = kept;
    }
    return status;
}

tg_status tg_factor_check(const tg_factor *F)
{
    call *c = call_begin_internal(__func__);
    if (require_that(c, 1, F, F, "is NULL") && require_view(c, 1, "F", F->owned[NORM]))
        record_follow(c->record, F->outcome, true);
    return call_end_and_wait(c);
}

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored \
    "-Wshadow" /* the public names of the arguments are those of an inner function and type */
tg_status tg_factor_part(const tg_factor *F, tg_part part, tg_matrix *view)
{
    static const char *const names[] = {"L", "U", "R", "pivots", "reflectors", "tau", "values", "vectors", "VH"};
    call *c = call_begin_internal(__func__);
    if (require_factor(c, F) && require_choice(c, 2, part, COUNT_OF(names) - 1, "tg_part") &&
        require_that(c, 2, part, F->method->part(F, part).storage, "asks for %s, which %s does not have%s", names[part],
                     F->method->name, F->method->flags && !has_vectors(F) ? " with TG_VALUES_ONLY" : "") &&
        require_that(c, 3, view, view, "is NULL"))
        *view = lent(matrix_of(F->method->part(F, part)));
    return call_end(c);
}
#pragma GCC diagnostic pop

void tg_factor_free(tg_factor *F)
{
    if (F)
        release(__func__, F);
    free(F);
}
