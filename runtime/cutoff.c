#include "runtime/cutoff.h"

#include "runtime/error.h"
#include "runtime/hold.h"
#include "runtime/record.h"

#include <unistd.h>

enum { MOST_LOCKS = 16, GRACE_SECONDS = 2 };

/* A long task is seldom at a lock. */
static const double LONGEST_WAIT_AT_FORK = 0.25;

static _Atomic(const char *) process_reason;
static atomic_bool has_what_children_lack, is_exiting, spares_none;
static _Thread_local bool runs_exit;
static pthread_mutex_t *locks[MOST_LOCKS];
static int lock_count;

bool process_is_cut_off(void)
{
    return process_reason;
}

bool thread_is_cut_off(void)
{
    return process_reason || spares_none || (is_exiting && !runs_exit && !on_callback_thread());
}

/* A refused thread may free what its tasks use, so they end first, if they can. It may also end the process with a
 * status of its own, so it is told only if the exit drags on, as it does when a later handler waits for the thread. */
static void let_exit_go_first(void)
{
    static _Thread_local bool has_waited;
    if (!process_reason)
        progress_wait(no_record_is_pending, NULL);
    if (!has_waited)
        sleep(GRACE_SECONDS);
    has_waited = true;
}

tg_status refuse_if_cut_off(const char *routine)
{
    if (!thread_is_cut_off())
        return TG_OK;
    const char *reason = process_reason;
    if (is_exiting && !runs_exit)
        let_exit_go_first();
    return report(TG_UNSUPPORTED, 0, routine, "%s", reason ? reason : "the process is exiting");
}

void cut_off_process(const char *reason)
{
    process_reason = reason;
}

void cut_off_other_threads(void)
{
    runs_exit = true;
    is_exiting = true;
}

void cut_off_all_threads(void)
{
    spares_none = true;
}

bool process_is_exiting(void)
{
    return is_exiting;
}

void cut_off_children(void)
{
    has_what_children_lack = true;
}

void watch_at_fork(pthread_mutex_t *lock)
{
    if (lock_count < MOST_LOCKS)
        locks[lock_count++] = lock;
}

/* A child would find the locks of BLAS as the workers held them, and needs those even to exit. */
static void prepare_fork(void)
{
    hold_tasks(LONGEST_WAIT_AT_FORK);
}

static void enter_child(void)
{
    bool was_in_use = has_what_children_lack || !no_record_is_pending(NULL);
    for (int i = 0; i < lock_count; i++) {
        if (pthread_mutex_trylock(locks[i]) == 0) {
            pthread_mutex_unlock(locks[i]);
            continue;
        }
        pthread_mutex_init(locks[i], NULL);
        was_in_use = true;
    }
    if (was_in_use)
        cut_off_process("this process was forked from one that was using Tegula, and lacks its threads; "
                        "fork before the first call, or start a new program");
    else
        release_tasks();
}

__attribute__((constructor)) static void watch_forks(void)
{
    pthread_atfork(prepare_fork, release_tasks, enter_child);
}
