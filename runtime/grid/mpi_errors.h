/* The errors that MPI returns. The other ranks wait for this one's part, so the call is made once more, and the thread
 * keeps the error until it can tell them. Where that does not help, the job ends. */
#ifndef RUNTIME_GRID_MPI_ERRORS_H
#define RUNTIME_GRID_MPI_ERRORS_H

#include <mpi.h>
#include <stdbool.h>

struct record;

/* For a call that starts a request. Completing that ends the second attempt. */
#define INSIST_ON_START(call) (mpi_needs_second_attempt(call) ? mpi_require_success(call) : (void)0)
#define INSIST(call) (INSIST_ON_START(call), mpi_end_second_attempt())

/* Keeps the error, if code is one. The job then ends unless mpi_end_second_attempt follows in time. */
bool mpi_needs_second_attempt(int code);
void mpi_require_success(int code);
void mpi_end_second_attempt(void);

/* Alone, for a call that frees something, which cannot be repeated and which nobody waits for. */
void mpi_keep_error(int code);
/* The class of the thread's first error since it last asked, or MPI_SUCCESS. */
int mpi_take_error(void);
/* Takes it, and fails a call on a grid with it. The call's verdict must be yet to come. */
void mpi_pass_error_to(struct record *r);
void mpi_describe_error(int code, char text[MPI_MAX_ERROR_STRING]);

/* Says why on stderr. */
_Noreturn void end_job(const char *what_happened, const char *detail);

#endif
