#include "runtime/grid/communicators.h"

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
    return has_ended;
}

int wait_politely(MPI_Request *request)
{
    int done = 0, code = MPI_SUCCESS;
    for (const double start = seconds_now(); !(code = MPI_Test(request, &done, MPI_STATUS_IGNORE)) && !done;)
        pause_after(seconds_now() - start);
    return code;
}

int take_least(MPI_Comm comm, int64_t values[], int count)
{
    MPI_Request request = MPI_REQUEST_NULL;
    const int code = MPI_Iallreduce(MPI_IN_PLACE, values, count, MPI_INT64_T, MPI_MIN, comm, &request);
    return code ? code : wait_politely(&request);
}

/* MPI_Finalize deletes the attributes of MPI_COMM_SELF first, while MPI still works. */
static int end_with_mpi(MPI_Comm comm, int key, void *value, void *extra)
{
    (void)comm, (void)key, (void)value, (void)extra;
    library_lock_when_idle();
    transfers_stop();
    trace_flush();
    has_ended = true;
    library_unlock();
    for (communicators *comms = pool; comms; comms = comms->next)
        for (int p = 0; p < COMMUNICATOR_COUNT; p++)
            MPI_Comm_free(&comms->of[p]);
    return MPI_SUCCESS;
}

static void watch_for_the_end(void)
{
    int key = MPI_KEYVAL_INVALID;
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, end_with_mpi, &key, NULL);
    MPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
    MPI_Comm_free_keyval(&key);
}

static communicators *take_spare(MPI_Comm comm)
{
    pthread_mutex_lock(&lock);
    communicators *spare = pool;
    for (int likeness = MPI_UNEQUAL; spare; spare = spare->next)
        if (!spare->is_taken && !MPI_Comm_compare(comm, spare->of[FOR_CALLS], &likeness) && likeness == MPI_CONGRUENT)
            break;
    if (spare)
        spare->is_taken = true;
    pthread_mutex_unlock(&lock);
    return spare;
}

/* Unlike MPI_Comm_dup, a split leaves the application's attributes behind. */
static void duplicate(communicators *comms, MPI_Comm comm, int64_t id)
{
    *comms = (communicators){.id = id, .is_taken = true, .is_new = true};
    for (int p = 0; p < COMMUNICATOR_COUNT; p++)
        MPI_Comm_split(comm, 0, 0, &comms->of[p]);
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
    const bool heard = !take_least(comm, votes, COUNT);
    if (heard && spare && votes[LEAST_SPARE] == -votes[LARGEST_SPARE]) {
        free(fresh);
        return spare;
    }
    communicators_give_back(spare);
    if (!heard || !fresh || !votes[HAS_MEMORY]) {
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
