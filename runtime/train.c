#include "runtime/train.h"

#include "runtime/workers.h"

#include <starpu.h>
#include <string.h>

/* A lane has few places for the info of jobs that are in flight. */
enum { MOST_CARS = 64, MOST_TILES = 32, MOST_CARS_WITH_INFO = 4 };
/* The result of its first car waits for the last. */
static const double LONGEST_SECONDS = 4e-3;
/* In units of what starting a task takes. */
static const double SHORT_ON_A_CORE = 1.25;

typedef struct {
    int count;
    starpu_data_handle_t handles[MOST_TILES];
    enum starpu_data_access_mode modes[MOST_TILES];
} tile_set;

typedef struct {
    int count, with_info;
    struct starpu_task *cars[MOST_CARS];
    tile_set used;
    double seconds[PROCESSOR_KINDS], gpu_bytes;
} train;

/* A task's callback may not wait for it, since submitting may wait for callbacks. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static train waiting;
static tile_set of_latest; /* that has left. Its handles may be gone, and are only compared */
static atomic_bool is_waiting;
static payload *_Atomic latest; /* NULL once it has ended */
static atomic_long heavy_tasks;

static int place_in(const tile_set *used, starpu_data_handle_t handle)
{
    int place = 0;
    while (place < used->count && used->handles[place] != handle)
        place++;
    return place;
}

static bool depends_on(struct starpu_task *t, const tile_set *used)
{
    for (int i = 0; i < t->nbuffers; i++) {
        const int place = place_in(used, STARPU_TASK_GET_HANDLE(t, i));
        if (place < used->count && ((used->modes[place] | STARPU_TASK_GET_MODE(t, i)) & STARPU_W))
            return true;
    }
    return false;
}

/* A tile that the first car overwrites need not be fetched for a later one. */
static void add_tiles(tile_set *used, struct starpu_task *t)
{
    for (int i = 0; i < t->nbuffers; i++) {
        const int place = place_in(used, STARPU_TASK_GET_HANDLE(t, i));
        if (place == MOST_TILES)
            continue;
        if (place == used->count)
            used->modes[used->count++] = STARPU_NONE;
        used->handles[place] = STARPU_TASK_GET_HANDLE(t, i);
        if (used->modes[place] != STARPU_W)
            used->modes[place] |= STARPU_TASK_GET_MODE(t, i);
    }
}

static void depart_if_due(void);

static void finish(void *arg)
{
    /* The next one leaves first: once no call is pending, the workers may stop. */
    if (atomic_compare_exchange_strong(&latest, &(payload *){arg}, NULL))
        depart_if_due();
    for (payload *p = arg, *next = NULL; p; p = next) {
        next = p->next_car;
        payload_finish(p);
        if (p != arg)
            free(p);
    }
}

static void discard(struct starpu_task *t)
{
    t->destroy = 0;
    starpu_task_destroy(t);
}

static void send(struct starpu_task *t)
{
    t->callback_func = finish;
    latest = t->cl_arg;
    if (starpu_task_submit(t) == 0)
        return;
    for (const payload *p = t->cl_arg; p; p = p->next_car)
        job_fail(&p->job, TG_DEVICE_ERROR, NO_WORKER_FOR_TASK);
    finish(t->cl_arg);
    discard(t);
}

/* The first car's task becomes that of all. False, with nothing changed, when memory runs out. */
static bool couple(const train *cars)
{
    const size_t count = (size_t)cars->used.count;
    starpu_data_handle_t *handles = (starpu_data_handle_t *)malloc(count * sizeof(starpu_data_handle_t));
    enum starpu_data_access_mode *modes = malloc(count * sizeof *modes);
    if (!handles || !modes) {
        free((void *)handles);
        free(modes);
        return false;
    }
    struct starpu_task *first = cars->cars[0];
    payload *next = NULL;
    for (int k = cars->count; k-- > 0;) {
        struct starpu_task *t = cars->cars[k];
        payload *p = t->cl_arg;
        for (int i = 0; i < p->job.operand_count; i++)
            p->bindings[i].buffer = place_in(&cars->used, STARPU_TASK_GET_HANDLE(t, p->bindings[i].buffer));
        p->next_car = next;
        p->job.needs_no_info = p->codelet->failure == TG_OK;
        next = p;
        t->cl_arg_free = t == first;
        if (t != first)
            discard(t);
    }
    memcpy(next->seconds, cars->seconds, sizeof cars->seconds);
    free((void *)first->dyn_handles);
    free(first->dyn_modes);
    first->dyn_handles =
        memcpy((void *)handles, (const void *)cars->used.handles, count * sizeof(starpu_data_handle_t));
    first->dyn_modes = memcpy(modes, cars->used.modes, count * sizeof *modes);
    first->nbuffers = cars->used.count;
    return true;
}

static void depart(void)
{
    if (waiting.count == 0)
        return;
    of_latest = waiting.used;
    const int tasks = waiting.count > 1 && couple(&waiting) ? 1 : waiting.count;
    for (int k = 0; k < tasks; k++)
        send(waiting.cars[k]);
    waiting.count = waiting.with_info = waiting.used.count = 0;
    waiting.seconds[ON_CORE] = waiting.seconds[ON_GPU] = waiting.gpu_bytes = 0;
    is_waiting = false;
}

/* Whoever holds the lock meanwhile comes here after giving it up. */
static void depart_if_due(void)
{
    while (is_waiting && !latest && pthread_mutex_trylock(&lock) == 0) {
        depart();
        pthread_mutex_unlock(&lock);
        atomic_thread_fence(memory_order_seq_cst);
    }
}

static void unlock(void)
{
    pthread_mutex_unlock(&lock);
    atomic_thread_fence(memory_order_seq_cst);
    depart_if_due();
}

static bool has_room_for(struct starpu_task *t, double gpu_bytes)
{
    const payload *p = t->cl_arg;
    int used = waiting.used.count;
    for (int i = 0; i < t->nbuffers; i++)
        used += place_in(&waiting.used, STARPU_TASK_GET_HANDLE(t, i)) == waiting.used.count;
    const double bytes = waiting.gpu_bytes + gpu_bytes;
    return waiting.count < MOST_CARS && used <= MOST_TILES && waiting.with_info < MOST_CARS_WITH_INFO &&
           waiting.cars[0]->where == t->where && waiting.seconds[ON_GPU] + p->seconds[ON_GPU] <= LONGEST_SECONDS &&
           (!(t->where & STARPU_CUDA) || bytes == 0 || fits_on_gpu(workers_machine(), bytes));
}

/* Cores do better side by side than in a train, unless their tasks are very short. A callback submits the train, and
 * must not be made to wait for room. */
static bool may_wait_for_train(struct starpu_task *t)
{
    const payload *p = t->cl_arg;
    const bool is_short = p->seconds[ON_CORE] < SHORT_ON_A_CORE * workers_machine()->processors[ON_CORE].task_latency;
    return heavy_tasks == 0 && t->nbuffers <= MOST_TILES &&
           (!p->open_to_cores || p->codelet->shares_loops || is_short) &&
           (depends_on(t, &waiting.used) || depends_on(t, &of_latest)) &&
           starpu_task_nsubmitted() + 2 * MOST_CARS < workers_window();
}

void train_board(struct starpu_task *t, double gpu_bytes)
{
    const payload *p = t->cl_arg;
    pthread_mutex_lock(&lock);
    const bool may_wait = may_wait_for_train(t);
    if (waiting.count > 0 && !(may_wait && has_room_for(t, gpu_bytes)))
        depart();
    waiting.cars[waiting.count++] = t;
    waiting.with_info += p->codelet->failure != TG_OK;
    waiting.gpu_bytes += gpu_bytes;
    for (processor_kind kind = ON_CORE; kind < PROCESSOR_KINDS; kind++)
        waiting.seconds[kind] += p->seconds[kind];
    add_tiles(&waiting.used, t);
    is_waiting = true;
    if (!may_wait)
        depart();
    unlock();
}

void train_flush(void)
{
    if (!is_waiting)
        return;
    pthread_mutex_lock(&lock);
    depart();
    unlock();
}

void count_heavy_tasks(int change)
{
    heavy_tasks += change;
}
