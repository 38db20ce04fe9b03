#include "runtime/future.h"

#include "runtime/cutoff.h"
#include "runtime/grid/grid.h"
#include "runtime/lane.h"
#include "runtime/pause.h"
#include "runtime/require.h"
#include "runtime/storage.h"
#include "runtime/workers.h"

static view held_here(view A)
{
    if (!A.storage->layout.grid)
        return A;
    return A.storage->sparse ? whole(A.storage->local) : grid_held_here(A);
}

/* Calls visit for each trip home under A that has not ended, and returns whether there was none. */
static bool for_pending_homecomings(call *c, view A, void (*visit)(record *r, record *earlier, bool inherit))
{
    const tiling *t = &A.storage->tiling;
    const tile_range under = tiles_under(t, A);
    const record *last = NULL;
    for (int64_t j = under.first_j; j <= under.last_j; j++) {
        for (int64_t i = under.first_i; i <= under.last_i; i++) {
            record *trip = slot_at(t, i, j)->homecoming;
            if (!trip || trip == last || trip->ended || !views_overlap(A, stored_tile(A.storage, i, j)))
                continue;
            if (visit && trip != c->record)
                visit(c->record, trip, false);
            last = trip;
        }
    }
    return !last;
}

static void start_peek(call *c, view A)
{
    A = held_here(A);
    if (A.storage->data)
        send_home(c, A, WAS_READ);
}

static bool for_pending_peek(call *c, view A, void (*visit)(record *r, record *earlier, bool inherit))
{
    A = held_here(A);
    return !A.storage->data || for_pending_homecomings(c, A, visit);
}

static void peek(call *c, view A)
{
    start_peek(c, A);
    for_pending_peek(c, A, record_follow);
    marks_follow(c->record, A);
}

static void bring_to_rest(call *c, storage *s)
{
    /* A finished tile can cross the bus while tasks still read it, rather than after the last of them. */
    if (first_gpu() != NO_GPU && takes_gpu_memory(s))
        start_peek(c, whole(s));
    send_home(c, whole(s), AT_REST);
    for_pending_homecomings(c, whole(s), record_follow);
}

void hand_back(call *c, view A)
{
    storage *s = A.storage;
    if (s->local || !s->layout.grid)
        bring_to_rest(c, s->local ? s->local : s);
    marks_follow(c->record, A);
    marks_replace(A, NULL);
    s->in_use = s->may_have_left = false;
    s->version++;
}

tg_status call_end_and_wait(call *c)
{
    if (c->dry)
        call_stop(c, TG_UNSUPPORTED, 0, "it waits for a result, but its context is in a dry run, which computes none");
    record *r = record_retain(c->record);
    tg_status status = call_end(c);
    if (!status) {
        record_wait(r);
        status = record_report(r);
    }
    record_release(r);
    return status;
}

tg_status tg_check(tg_matrix A)
{
    call *c = call_begin_internal(__func__);
    if (require_view(c, 1, "A", A))
        marks_follow(c->record, view_of(A));
    return call_end_and_wait(c);
}

tg_status tg_peek(tg_matrix A)
{
    call *c = call_begin_internal(__func__);
    if (require_view(c, 1, "A", A))
        peek(c, view_of(A));
    return call_end_and_wait(c);
}

tg_status tg_sync(tg_matrix A)
{
    call *c = call_begin_internal(__func__);
    if (require_on_all_ranks(c, 1, "A", A))
        hand_back(c, view_of(A));
    return call_end_and_wait(c);
}

bool tg_ready(tg_matrix A)
{
    /* Two calls, since the first is itself what brings the tiles home. Neither follows a record, so that polling
     * takes no memory. */
    call *c = call_begin_internal(__func__);
    const bool may_start = !is_held(A) && require_view(c, 1, "A", A), would_wait = record_is_spare(c->record);
    if (may_start && !would_wait)
        start_peek(c, view_of(A));
    if (call_end(c))
        return true;
    if (would_wait)
        return false;
    c = call_begin_internal(__func__);
    const bool ready = !is_held(A) && (!require_view(c, 1, "A", A) ||
                                       (marks_have_ended(view_of(A)) && for_pending_peek(c, view_of(A), NULL)));
    call_end(c);
    return ready;
}

tg_status tg_then(tg_matrix A, void (*done)(tg_status status, void *arg), void *arg)
{
    callbacks_wait_for_room();
    call *c = call_begin_internal(__func__);
    /* Callbacks that add callbacks would keep the exit waiting for ever. */
    if (process_is_exiting() && on_callback_thread())
        call_stop(c, TG_UNSUPPORTED, 0, "the process is exiting");
    if (require_view(c, 1, "A", A) && require_that(c, 2, done, done, "is NULL")) {
        c->record->callback = record_is_spare(c->record) ? NULL : callback_create(done, NULL, arg);
        if (c->record->callback)
            peek(c, view_of(A));
        else
            call_out_of_memory(c);
    }
    return call_end(c);
}

static bool is_launched(void *s)
{
    return ((storage *)s)->unlaunched == 0;
}

/* A stream that waits for kernels not yet launched can deadlock with whatever synchronizes the device, such as
 * cudaFree or loading a kernel. So the host waits for the launches, and the stream for the kernels. */
tg_status tg_sync_stream(tg_matrix A, void *stream)
{
    call *c = call_begin_internal(__func__);
    if (!require_on_all_ranks(c, 1, "A", A) || !require_stream(c, 2, stream))
        return call_end(c);
    storage *s = A.storage;
    if (s->layout.grid || !storage_is_on_gpu(s) || s->may_have_left || !for_pending_homecomings(c, whole(s), NULL) ||
        !marks_cannot_fail(view_of(A))) {
        hand_back(c, view_of(A));
        return call_end_and_wait(c);
    }
    s->in_use = false;
    s->version++;
    call_end(c);
    progress_wait(is_launched, s);

    c = call_begin_internal(__func__);
    const char *fault = lanes_precede(stream);
    if (fault)
        call_stop(c, TG_DEVICE_ERROR, 0, "the stream cannot be made to wait: %s", fault);
    return call_end(c);
}
