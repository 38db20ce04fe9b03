#include "runtime/pause.h"

#include "runtime/grid/grid.h"
#include "runtime/library.h"
#include "runtime/require.h"
#include "runtime/storage.h"

static void hold_arguments(const call *c, bool holds)
{
    for (int i = 0; i < c->argument_count; i++)
        c->arguments[i].view.storage->is_held = holds;
}

void call_pause(call *c, void *numbers, size_t bytes)
{
    if (c->dry || !c->record)
        return;
    hold_arguments(c, true);
    library_unlock();
    record_catch_up(c->record);
    /* Once a transfer or a kernel has failed, the ranks may hold different numbers, and would make different tasks. */
    if (c->grid)
        grid_follow_first_rank(c, numbers, bytes);
    library_lock();
    hold_arguments(c, false);
    progress_announce();
}

bool is_held(tg_matrix A)
{
    return live_storage_of(A) && A.storage->is_held;
}

static storage *first_held(const call *c, tg_matrix A)
{
    for (int i = 0; i < c->argument_count; i++)
        if (c->arguments[i].view.storage->is_held)
            return c->arguments[i].view.storage;
    return is_held(A) ? A.storage : NULL;
}

static bool is_released(void *s)
{
    return !((storage *)s)->is_held;
}

void wait_until_released(call *c, tg_matrix A)
{
    for (storage *s = NULL; !c->dry && !c->stopped && (s = first_held(c, A));) {
        const int count = c->argument_count;
        int64_t serials[MOST_ARGUMENTS];
        for (int i = 0; i < count; i++)
            serials[i] = c->arguments[i].view.storage->serial;
        library_unlock();
        progress_wait(is_released, s);
        library_lock();
        for (int i = 0; i < count; i++)
            if (c->arguments[i].view.storage->serial != serials[i])
                refuse(c, TG_INVALID_ARGUMENT, c->arguments[i].position, c->arguments[i].name,
                       "is a view of a matrix that was freed");
    }
}
