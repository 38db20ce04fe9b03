#include "runtime/grid/transfer.h"

#include "runtime/books.h"
#include "runtime/context.h"
#include "runtime/environment.h"
#include "runtime/grid/nccl_queue.h"
#include "runtime/idle.h"
#include "runtime/thread.h"
#include "runtime/trace/trace.h"
#include "runtime/workers.h"

#include <inttypes.h>
#include <sched.h>
#include <starpu_mpi.h>

/* From scripts/build-starpu. StarPU-MPI's thread calls it in each turn of its loop. */
extern void (*starpu_mpi_progress_hook)(int moving, unsigned events) __attribute__((weak, visibility("default")));

static enum { STOPPED, OURS, JOINED } state;
static MPI_Comm first_comm;
static int64_t starts;

static const char *const actions[] = {[SEND] = "send",
                                      [RECEIVE] = "receive",
                                      [BROADCAST] = "broadcast",
                                      [SUM_UP] = "sum up",
                                      [ALL_REDUCE] = "all-reduce"};

static void rest_between_messages(int moving, unsigned events)
{
    static unsigned last_events;
    static double last_event_time;
    static _Thread_local bool has_asked;
    if (!has_asked)
        ask_for_short_turns();
    has_asked = true;
    const double now = seconds_now();
    if (events != last_events) {
        last_events = events;
        last_event_time = now;
    }
    /* Idle workers need no core. Some of MPI's protocols move a message only while both ends poll. */
    if (starpu_task_nready() == 0)
        sched_yield();
    else if (now - last_event_time > (moving ? 3e-4 : 2e-5))
        nap_after(now - last_event_time);
}

static void start_starpu_mpi(MPI_Comm comm)
{
    /* StarPU-MPI's thread has a core, in name at least, from its first start on. */
    const bool joins = starts++ == 0 && starpu_mpi_get_thread_cpuid() >= 0;
    if (joins) {
        state = JOINED;
        first_comm = MPI_COMM_WORLD;
        return;
    }
    if (&starpu_mpi_progress_hook)
        starpu_mpi_progress_hook = rest_between_messages;
    /* Its cache is not used, and both that and its statistics are sized for the first communicator. */
    environment_override("STARPU_MPI_CACHE", "0");
    environment_override("STARPU_MPI_STATS", "0");
    environment_override("STARPU_SILENT", "1");
    if (!getenv("STARPU_MPI_THREAD_CPUID") && !getenv("STARPU_MPI_THREAD_COREID"))
        environment_suggest("STARPU_MPI_NOBIND", "1");
    starpu_mpi_init_comm(NULL, NULL, 0, comm);
    environment_restore();
    state = OURS;
    first_comm = comm;
}

static void count_arrival(void *arrivals)
{
    ++*(atomic_int *)arrivals;
}

static void message_self(MPI_Comm comm, starpu_data_handle_t ends[2], atomic_int *arrivals)
{
    int rank = 0;
    INSIST(MPI_Comm_rank(comm, &rank));
    starpu_mpi_irecv_detached(ends[0], rank, INT64_MAX, comm, count_arrival, arrivals);
    starpu_mpi_isend_detached(ends[1], rank, INT64_MAX, comm, count_arrival, arrivals);
}

/* StarPU-MPI starts to listen on a new communicator only when a message next arrives on one that it knows. */
static void introduce(MPI_Comm comm)
{
    enum { ENDS = 4 };
    char bytes[ENDS] = "";
    starpu_data_handle_t handles[ENDS];
    atomic_int arrivals = 0;
    for (int i = 0; i < ENDS; i++)
        starpu_variable_data_register(&handles[i], STARPU_MAIN_RAM, (uintptr_t)&bytes[i], 1);
    starpu_mpi_comm_register(comm);
    workers_wake();
    message_self(comm, handles, &arrivals);
    message_self(first_comm, handles + 2, &arrivals);
    while (arrivals < ENDS)
        sched_yield();
    for (int i = 0; i < ENDS; i++)
        starpu_data_unregister(handles[i]);
}

/* StarPU-MPI may have stopped with a receive posted here, into memory that it has freed. That would take the next
 * start's first message. An empty one ends it, or else comes back before the one that follows it. Errors on this
 * communicator are fatal. */
static void end_stale_receive(MPI_Comm comm)
{
    enum { MESSAGES = 2 };
    const int bait = starpu_mpi_get_communication_tag(), last = bait + 1;
    MPI_Request sends[MESSAGES] = {MPI_REQUEST_NULL, MPI_REQUEST_NULL};
    MPI_Status received = {.MPI_TAG = bait};
    int rank = 0;
    MPI_Comm_rank(comm, &rank);
    for (int tag = bait; tag <= last; tag++)
        MPI_Isend(NULL, 0, MPI_BYTE, rank, tag, comm, &sends[tag - bait]);
    while (received.MPI_TAG != last)
        MPI_Recv(NULL, 0, MPI_BYTE, rank, MPI_ANY_TAG, comm, &received);
    MPI_Waitall(MESSAGES, sends, MPI_STATUSES_IGNORE);
}

void transfers_start(communicators *comms)
{
    if (comms->known_since > 0 && (state == STOPPED || comms->known_since != starts))
        end_stale_receive(comms->of[FOR_TILES]);
    if (state == STOPPED)
        start_starpu_mpi(comms->of[FOR_TILES]);
    /* StarPU-MPI has errors returned to it, and then waits for ever after those that it does not check. */
    INSIST(MPI_Comm_set_errhandler(comms->of[FOR_TILES], MPI_ERRORS_ARE_FATAL));
    if (comms->known_since != starts && comms->of[FOR_TILES] != first_comm)
        introduce(comms->of[FOR_TILES]);
    comms->known_since = starts;
    comms->grids_served++;
    comms->collectives_traced = 0;
}

void transfers_stop(void)
{
    if (state != OURS)
        return;
    workers_wake();
    starpu_mpi_shutdown_comm(first_comm);
    workers_may_rest();
    state = STOPPED;
}

void transfer_finish(void *pending)
{
    pending_transfer *t = pending;
    t->record->ctx->counts[t->what.by == BY_MPI ? TG_BYTES_SENT_BY_MPI : TG_BYTES_SENT_BY_NCCL] += t->what.bytes_sent;
    if (t->traced_as)
        trace_finish_transfer((transfer_event){.action = actions[t->what.kind],
                                               .is_by_nccl = t->what.by == BY_NCCL,
                                               .call = {t->record->own.routine, t->traced_as},
                                               .peer = t->peer_process,
                                               .bytes_sent = t->what.bytes_sent});
    latch_lower(t->batch);
    record_step(t->record);
    free(t);
}

int64_t transfer_used_bytes(const transfer *t, int32_t columns)
{
    return min64(max64(columns, 1), t->tile.cols) * t->tile.rows * type_size(t->tile.type);
}

static struct starpu_matrix_interface *on_host(tile_handle handle)
{
    return starpu_data_get_interface_on_node(handle, STARPU_MAIN_RAM);
}

/* StarPU-MPI sends as many columns as the tile has at that moment, and MPI takes a message that is too short. */
static void shorten(void *pending)
{
    pending_transfer *t = pending;
    struct starpu_matrix_interface *tile = on_host(t->handle);
    t->what.bytes_sent = transfer_used_bytes(&t->what, *(const int32_t *)(const void *)tile_memory(tile));
    tile->ny = (uint32_t)((size_t)t->what.bytes_sent / tile->elemsize / tile->nx);
    starpu_data_release_on_node(t->handle, STARPU_MAIN_RAM);
}

static void lengthen_and_finish(void *pending)
{
    pending_transfer *t = pending;
    on_host(t->handle)->ny = (uint32_t)t->what.tile.cols;
    starpu_data_release_on_node(t->handle, STARPU_MAIN_RAM);
    transfer_finish(t);
}

/* A synchronous send leaves a tile with its owner until there is room for it, where StarPU-MPI would buffer others. */
static void submit_to_mpi(const call *c, pending_transfer *t)
{
    MPI_Comm comm = c->grid->comms->of[FOR_TILES];
    const transfer what = t->what;
    if (what.kind == RECEIVE) {
        starpu_mpi_irecv_detached(t->handle, what.peer, what.tag, comm, transfer_finish, t);
    } else if (!what.is_partial) {
        starpu_mpi_issend_detached_prio(t->handle, what.peer, what.tag, c->precedence.priority, comm, transfer_finish,
                                        t);
    } else {
        starpu_data_acquire_on_node_cb(t->handle, STARPU_MAIN_RAM, STARPU_RW, shorten, t);
        starpu_mpi_issend_detached_prio(t->handle, what.peer, what.tag, c->precedence.priority, comm, NULL, NULL);
        starpu_data_acquire_on_node_cb(t->handle, STARPU_MAIN_RAM, STARPU_RW, lengthen_and_finish, t);
    }
}

/* Grids reuse communicators and count their tags anew, and a collective has no tag. */
static void trace_transfer(const call *c, pending_transfer *t)
{
    const tg_grid *grid = c->grid;
    const bool takes_all = is_collective(t->what.kind);
    char message[96];
    snprintf(message, sizeof message, "g%d_%" PRId64 "_%" PRId64 "%c%" PRId64, grid->process_of_rank[0] & INT32_MAX,
             grid->comms->id, grid->comms->grids_served, takes_all ? 'c' : 'm',
             takes_all ? ++grid->comms->collectives_traced : t->what.tag);
    t->peer_process = grid->process_of_rank[t->what.peer];
    trace_add_transfer(actions[t->what.kind], message, t->handle, t->what.mode);
}

void transfer_submit(call *c, transfer t)
{
    pending_transfer *pending = call_allocate(c, 1, sizeof *pending);
    tile_handle handle = task_claim_tile(c, t.tile, t.mode);
    bool submitted = pending && !c->stopped_alone;
    if (submitted) {
        *pending = (pending_transfer){t, handle, c->record, latch_raise(c->batch), c->traced_as, 0};
        if (c->traced_as)
            trace_transfer(c, pending);
        c->record->outstanding++;
        workers_wake();
        if (t.by == BY_MPI)
            submit_to_mpi(c, pending);
        else
            TRY_FOR_MEMORY(c, submitted = nccl_queue_add(c->grid->nccl, pending));
    }
    if (!submitted) {
        free(pending);
        grid_abandon(c);
    }
}
