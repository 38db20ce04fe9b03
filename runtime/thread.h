/* The library's own threads, and its clock. */
#ifndef RUNTIME_THREAD_H
#define RUNTIME_THREAD_H

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Unless *started, starts a thread that lasts as long as the process and takes no signals. Returns *started. */
bool start_thread_once(bool *started, const char *name, void *(*run)(void *));

typedef struct queue_link {
    struct queue_link *next;
} queue_link;

#define OWNER_OF(link, type, member) ((type *)(void *)((char *)(link)-offsetof(type, member)))

/* A thread that takes items one at a time, in order. */
typedef struct {
    pthread_mutex_t lock;
    pthread_cond_t arrival;
    queue_link *first, *last;
    void (*work)(void *arg, queue_link *item);
    void *arg;
    pthread_t thread;
    bool is_running;
} work_queue;

/* Of a zeroed queue; does nothing to one that runs. Returns whether it does. */
bool work_queue_start(work_queue *q, const char *name, void (*work)(void *arg, queue_link *item), void *arg);
void work_queue_add(work_queue *q, queue_link *item);
/* After the items in it, if it runs. */
void work_queue_stop(work_queue *q);

typedef void range_body(void *arg, int64_t first, int64_t end);

/* Calls body on ranges of `share` that make up 0 to count, on this thread and on up to threads - 1 more. */
void run_on_threads(int threads, range_body *body, void *arg, int64_t count, int64_t share);

double seconds_now(void);
void sleep_microseconds(long microseconds);
/* Between two polls for something that has kept us waiting so many seconds: a short sleep, which grows with the wait.
 */
void nap_after(double waited);
/* The same, but at first it only yields. */
void pause_after(double waited);
/* For a thread that does a little at a time, beside workers that fill every core. From Linux 6.12 on, it then takes a
 * core as soon as it wakes, and not once a worker's turn is over. Its share of the time stays the same. */
void ask_for_short_turns(void);

#endif
