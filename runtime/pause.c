#include "runtime/pause.h"

#include "runtime/library.h"
#include "runtime/storage.h"

static void hold_arguments(const call *c, bool is_held)
{
    for (int i = 0; i < c->argument_count; i++)
        c->arguments[i].view.storage->is_held = is_held;
}

void call_pause(call *c)
{
    if (c->dry || !c->record)
        return;
    hold_arguments(c, true);
    library_unlock();
    record_catch_up(c->record);
    library_lock();
    hold_arguments(c, false);
    progress_announce();
}

static storage *first_held(const call *c, tg_matrix A)
{
    for (int i = 0; i < c->argument_count; i++)
        if (c->arguments[i].view.storage->is_held)
            return c->arguments[i].view.storage;
    return live_storage_of(A) && A.storage->is_held ? A.storage : NULL;
}

static bool is_released(void *s)
{
    return !((storage *)s)->is_held;
}

void wait_until_released(const call *c, tg_matrix A)
{
    for (storage *s = NULL; !c->dry && (s = first_held(c, A));) {
        library_unlock();
        progress_wait(is_released, s);
        library_lock();
    }
}
