#include "runtime/grid/mpi_errors.h"

#include "runtime/log.h"
#include "runtime/record.h"

#include <stdlib.h>
#include <unistd.h>

enum { PATIENCE_SECONDS = 30 };

static _Thread_local int kept_error = MPI_SUCCESS;
static _Thread_local bool is_in_second_attempt;
static atomic_int second_attempts, latest_error;
static _Atomic double deadline;

void end_job(const char *what_happened, const char *detail)
{
    int rank = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    fprintf(stderr, "tegula: process %d cannot keep in step with its grid, and ends the job: %s: %s\n", rank,
            what_happened, detail);
    MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    _exit(EXIT_FAILURE);
}

void mpi_describe_error(int code, char text[MPI_MAX_ERROR_STRING])
{
    int length = 0;
    if (MPI_Error_string(code, text, &length))
        snprintf(text, MPI_MAX_ERROR_STRING, "error %d", code);
}

static void end_job_for(int code, const char *what_happened)
{
    char text[MPI_MAX_ERROR_STRING];
    mpi_describe_error(code, text);
    end_job(what_happened, text);
}

void mpi_keep_error(int code)
{
    if (code == MPI_SUCCESS)
        return;
    char text[MPI_MAX_ERROR_STRING];
    mpi_describe_error(code, text);
    log_line(TG_LOG_ERRORS, "MPI has returned an error: %s", text);
    if (kept_error == MPI_SUCCESS && MPI_Error_class(code, &kept_error))
        kept_error = MPI_ERR_UNKNOWN;
}

int mpi_take_error(void)
{
    const int taken = kept_error;
    kept_error = MPI_SUCCESS;
    return taken;
}

void mpi_pass_error_to(record *r)
{
    if (mpi_take_error() != MPI_SUCCESS)
        record_fail(r, TG_COMMUNICATION_ERROR, 0, "MPI has returned an error");
}

/* The first attempt may have done a part of its work, and then the second never meets the other ranks. */
static void *watch_second_attempts(void *unused)
{
    while (second_attempts == 0 || seconds_now() < deadline)
        sleep(1);
    end_job_for(latest_error, "the other ranks have not answered since MPI returned an error");
    return unused;
}

static bool start_watching(void)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static bool started;
    pthread_mutex_lock(&lock);
    const bool watches = start_thread_once(&started, "tegula-patience", watch_second_attempts);
    pthread_mutex_unlock(&lock);
    return watches;
}

bool mpi_needs_second_attempt(int code)
{
    if (code == MPI_SUCCESS)
        return false;
    mpi_keep_error(code);
    latest_error = code;
    deadline = seconds_now() + PATIENCE_SECONDS;
    second_attempts += !is_in_second_attempt;
    is_in_second_attempt = true;
    if (!start_watching())
        mpi_require_success(code);
    return true;
}

void mpi_require_success(int code)
{
    if (code != MPI_SUCCESS)
        end_job_for(code, "MPI has failed for good");
}

void mpi_end_second_attempt(void)
{
    if (is_in_second_attempt)
        second_attempts--;
    is_in_second_attempt = false;
}
