#include "runtime/grid/communicators.h"

#include "runtime/cutoff.h"
#include "runtime/grid/grid.h"
#include "runtime/library.h"
#include "runtime/thread.h"
#include "runtime/trace/trace.h"

#include <pthread.h>
#include <stdlib.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static communicators *pool;
static int64_t last_id;
static atomic_bool has_ended;

bool mpi_has_ended(void)
{
    return has_ended || process_is_cut_off();
}

static bool is_complete(MPI_Request *request)
{
    int done = 0;
    const int code = MPI_Test(request, &done, MPI_STATUS_IGNORE);
    /* A request that has ended in an error is gone, and nothing tells what the other ranks have received. */
    if (mpi_needs_second_attempt(code))
        mpi_require_success(*request == MPI_REQUEST_NULL ? code : MPI_Test(request, &done, MPI_STATUS_IGNORE));
    return done;
}

void wait_politely(MPI_Request *request)
{
    for (const double start = seconds_now(); !is_complete(request);)
        pause_after(seconds_now() - start);
    mpi_end_second_attempt();
}

void hear_from(MPI_Comm comm, int root, void *data, size_t bytes)
{
    MPI_Request request = MPI_REQUEST_NULL;
    INSIST_ON_START(MPI_Ibcast(data, (int)bytes, MPI_BYTE, root, comm, &request));
    wait_politely(&request);
}

static int start_taking_least(MPI_Comm comm, int64_t values[], int count, MPI_Request *request)
{
    return MPI_Iallreduce(MPI_IN_PLACE, values, count, MPI_INT64_T, MPI_MIN, comm, request);
}

void take_least(MPI_Comm comm, int64_t values[], int count)
{
    MPI_Request request = MPI_REQUEST_NULL;
    INSIST_ON_START(start_taking_least(comm, values, count, &request));
    wait_politely(&request);
}

/* Anew for each attempt, so that the second tells of the first. */
static int64_t *with_kept_error(int rank, int64_t values[], int count)
{
    const int error = mpi_take_error();
    if (error != MPI_SUCCESS)
        values[count - 1] = (int64_t)rank << 32 | error;
    return values;
}

bool take_least_or_error(MPI_Comm comm, int64_t values[], int count, char reason[MPI_REASON_SIZE])
{
    int rank = 0;
    INSIST(MPI_Comm_rank(comm, &rank));
    MPI_Request request = MPI_REQUEST_NULL;
    values[count - 1] = INT64_MAX;
    INSIST_ON_START(start_taking_least(comm, with_kept_error(rank, values, count), count, &request));
    wait_politely(&request);
    const int64_t first = values[count - 1];
    if (first == INT64_MAX)
        return false;
    char text[MPI_MAX_ERROR_STRING];
    mpi_describe_error((int)(first & INT32_MAX), text);
    snprintf(reason, MPI_REASON_SIZE, "MPI has returned an error: %s (on rank %d)", text, (int)(first >> 32));
    return true;
}

/* MPI_Finalize deletes the attributes of MPI_COMM_SELF first, while MPI still works. */
static int end_with_mpi(MPI_Comm comm, int key, void *value, void *extra)
{
    (void)comm, (void)key, (void)value, (void)extra;
    if (process_is_cut_off())
        return MPI_SUCCESS;
    library_lock_when_idle();
    transfers_stop();
    trace_flush();
    has_ended = true;
    library_unlock();
    for (communicators *comms = pool; comms; comms = comms->next)
        for (int p = 0; p < COMMUNICATOR_COUNT; p++)
            mpi_keep_error(MPI_Comm_free(&comms->of[p]));
    return MPI_SUCCESS;
}

static void watch_for_the_end(void)
{
    int key = MPI_KEYVAL_INVALID;
    INSIST(MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, end_with_mpi, &key, NULL));
    INSIST(MPI_Comm_set_attr(MPI_COMM_SELF, key, NULL));
    mpi_keep_error(MPI_Comm_free_keyval(&key));
}

static bool is_congruent(MPI_Comm one, MPI_Comm other)
{
    int likeness = MPI_UNEQUAL;
    INSIST(MPI_Comm_compare(one, other, &likeness));
    return likeness == MPI_CONGRUENT;
}

static communicators *take_spare(MPI_Comm comm)
{
    pthread_mutex_lock(&lock);
    communicators *spare = pool;
    while (spare && (spare->is_taken || !is_congruent(comm, spare->of[FOR_CALLS])))
        spare = spare->next;
    if (spare)
        spare->is_taken = true;
    pthread_mutex_unlock(&lock);
    return spare;
}

/* Unlike MPI_Comm_dup, a split leaves the application's attributes behind. */
static void duplicate(communicators *comms, MPI_Comm comm, int64_t id)
{
    *comms = (communicators){.id = id, .is_taken = true, .is_new = true};
    for (int p = 0; p < COMMUNICATOR_COUNT; p++) {
        INSIST(MPI_Comm_split(comm, 0, 0, &comms->of[p]));
        INSIST(MPI_Comm_set_errhandler(comms->of[p], MPI_ERRORS_RETURN));
    }
    pthread_mutex_lock(&lock);
    comms->next = pool;
    pool = comms;
    pthread_mutex_unlock(&lock);
}

static int64_t reserve_id(int64_t least)
{
    pthread_mutex_lock(&lock);
    const int64_t id = last_id = max64(last_id + 1, least);
    pthread_mutex_unlock(&lock);
    return id;
}

communicators *communicators_take(MPI_Comm comm)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_for_the_end);
    communicators *spare = take_spare(comm), *fresh = malloc(sizeof *fresh);
    const int64_t spare_id = spare ? spare->id : 0;
    enum { LEAST_SPARE, LARGEST_SPARE, LARGEST_NEW, HAS_MEMORY, COUNT };
    int64_t votes[COUNT] = {spare_id, -spare_id, -reserve_id(0), fresh != NULL};
    take_least(comm, votes, COUNT);
    if (spare && votes[LEAST_SPARE] == -votes[LARGEST_SPARE]) {
        free(fresh);
        return spare;
    }
    communicators_give_back(spare);
    if (!fresh || !votes[HAS_MEMORY]) {
        free(fresh);
        return NULL;
    }
    reserve_id(-votes[LARGEST_NEW]);
    duplicate(fresh, comm, -votes[LARGEST_NEW]);
    return fresh;
}

void communicators_give_back(communicators *comms)
{
    pthread_mutex_lock(&lock);
    if (comms)
        comms->is_taken = false;
    pthread_mutex_unlock(&lock);
}
