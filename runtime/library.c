#include "runtime/library.h"

#include "runtime/cutoff.h"
#include "runtime/error.h"
#include "runtime/gpu_loss.h"
#include "runtime/grid/grid.h"
#include "runtime/hold.h"
#include "runtime/idle.h"
#include "runtime/options.h"
#include "runtime/sparse/values.h"
#include "runtime/storage.h"
#include "runtime/trace/trace.h"
#include "runtime/workers.h"

#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

static const double LONGEST_WAIT_FOR_A_TASK = 10;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
WATCH_AT_FORK(lock)
static bool running, has_used_gpu;
static _Atomic pid_t owner;
static _Thread_local bool holds_lock, is_in_call;

void library_lock(void)
{
    /* Its holder may be waiting for tasks that will never run, and calls that are refused need no lock. */
    if (process_is_cut_off())
        return;
    pthread_mutex_lock(&lock);
    holds_lock = true;
}

void library_unlock(void)
{
    if (holds_lock)
        pthread_mutex_unlock(&lock);
    holds_lock = false;
}

tg_status library_begin_call(const char *routine)
{
    library_lock();
    is_in_call = true;
    if (!thread_is_cut_off())
        return TG_OK;
    library_unlock();
    const tg_status refusal = refuse_if_cut_off(routine);
    library_lock();
    return refusal;
}

void library_end_call(void)
{
    is_in_call = false;
    library_unlock();
}

static bool nothing_pending(void *unused)
{
    return no_record_is_pending(unused) && !callbacks_are_pending();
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

static void finish_pending_work(void)
{
    cut_off_other_threads();
    lock_when(on_callback_thread() ? no_record_is_pending : nothing_pending);
    workers_rest();
    /* CUDA may shut down before the next handler runs, and StarPU would abort at its next task. */
    if (has_used_gpu)
        cut_off_all_threads();
    library_unlock();
}

/* exit was called by a task, a log's callback or a signal's handler, from within work that can now never end. */
static void abandon_pending_work(void)
{
    cut_off_other_threads();
    cut_off_process("the process is exiting from within one of Tegula's calls or tasks");
    library_unlock();
    hold_tasks(LONGEST_WAIT_FOR_A_TASK);
    workers_halt();
}

/* BLAS and CUDA are about to be unloaded, and a task that still ran in them would crash the process. A rank that
 * exits with a grid open is failing, and the others may never make the calls that it would wait for. */
static void finish_before_exit(void)
{
    if (getpid() != owner)
        return;
    if (holds_lock || is_in_call || progress_wait_is_interrupted() || on_worker_thread())
        abandon_pending_work();
    else if (!grids_are_open())
        finish_pending_work();
    trace_flush();
    trace_check_files("exit");
}

tg_status library_start(const char *routine)
{
    if (running)
        return TG_OK;
    cut_off_children();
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
    has_used_gpu |= first_gpu() != NO_GPU;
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

void library_lock_when_idle(void)
{
    lock_when(no_record_is_pending);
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
    if (refuse_if_cut_off(__func__))
        return TG_UNSUPPORTED;
    const tg_status status = library_finalize(__func__);
    return status ? status : trace_check_files(__func__);
}

tg_status tg_device(int index, const tg_device_info **device)
{
    if (!device)
        return report_argument(TG_INVALID_ARGUMENT, __func__, 2, device, "is NULL");
    tg_status status = library_begin_call(__func__);
    status = status ? status : library_start(__func__);
    *device = status ? NULL : workers_device(index);
    library_end_call();
    return status;
}

bool tg_is_callable(void)
{
    return !thread_is_cut_off() && !on_worker_thread();
}
