#include "runtime/library.h"

#include "runtime/error.h"
#include "runtime/gpu_loss.h"
#include "runtime/grid/grid.h"
#include "runtime/idle.h"
#include "runtime/options.h"
#include "runtime/sparse/values.h"
#include "runtime/storage.h"
#include "runtime/trace/trace.h"
#include "runtime/workers.h"

#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static bool running;
static _Atomic pid_t owner;

void library_lock(void)
{
    pthread_mutex_lock(&lock);
}

void library_unlock(void)
{
    pthread_mutex_unlock(&lock);
}

static bool no_records(void *unused)
{
    (void)unused;
    return !records_are_pending();
}

static bool nothing_pending(void *unused)
{
    return no_records(unused) && !callbacks_are_pending();
}

/* BLAS and CUDA are about to be unloaded, and a task that still ran in them would crash the process. A rank that
 * exits with a grid open is failing, and the others may never make the calls that it would wait for. */
static void finish_before_exit(void)
{
    if (getpid() != owner)
        return;
    if (!on_worker_thread() && !grids_are_open()) {
        progress_wait(on_callback_thread() ? no_records : nothing_pending, NULL);
        workers_rest();
    }
    trace_flush();
    trace_check_files("exit");
}

tg_status library_start(const char *routine)
{
    if (running)
        return TG_OK;
    tg_status status = options_freeze(routine);
    if (status)
        return status;
    status = trace_open(routine);
    if (!status)
        status = workers_start(routine);
    if (status) {
        options_thaw();
        return status;
    }
    trace_start();
    running = true;
    if (!owner) {
        owner = getpid();
        atexit(finish_before_exit);
    }
    return TG_OK;
}

static tg_status stop(const char *routine)
{
    sparse_values_drop_all_copies();
    if (!storage_reserve_homes())
        return report(TG_OUT_OF_MEMORY, 0, routine, "the matrices that are still alive do not fit in host memory");
    idle_stop();
    storage_bring_all_home();
    transfers_stop();
    trace_stop();
    workers_stop();
    gpu_note_loss(NULL);
    options_thaw();
    running = false;
    return TG_OK;
}

static void lock_when(bool (*is_idle)(void *unused))
{
    library_lock();
    while (!is_idle(NULL)) {
        library_unlock();
        progress_wait(is_idle, NULL);
        library_lock();
    }
}

void library_lock_when_idle(void)
{
    lock_when(no_records);
}

tg_status library_finalize(const char *routine)
{
    if (on_callback_thread())
        return report(TG_UNSUPPORTED, 0, routine, "it waits for callbacks, so a callback cannot call it");
    lock_when(nothing_pending);
    /* Other ranks may have sent the next tile already. */
    const tg_status status = running && !grids_are_open() ? stop(routine) : TG_OK;
    trace_flush();
    library_unlock();
    return status;
}

tg_status tg_finalize(void)
{
    const tg_status status = library_finalize(__func__);
    return status ? status : trace_check_files(__func__);
}

tg_status tg_device(int index, const tg_device_info **device)
{
    if (!device)
        return report(TG_INVALID_ARGUMENT, -2, __func__, "argument 2 (device) is NULL");
    library_lock();
    const tg_status status = library_start(__func__);
    *device = status ? NULL : workers_device(index);
    library_unlock();
    return status;
}

bool tg_is_callable(void)
{
    return (!owner || owner == getpid()) && !on_worker_thread();
}
