/* A grid's private duplicates of the application's communicator. StarPU-MPI cannot forget one, so they are kept for
 * later grids on the same ranks until MPI ends. */
#ifndef RUNTIME_GRID_COMMUNICATORS_H
#define RUNTIME_GRID_COMMUNICATORS_H

#include "runtime/grid/mpi_errors.h"

#include <stdint.h>

/* One for each thread that communicates. */
typedef enum { FOR_TILES, FOR_CALLS, FOR_VERDICTS, FOR_NCCL, COMMUNICATOR_COUNT } purpose;

typedef struct communicators {
    MPI_Comm of[COMMUNICATOR_COUNT];
    int64_t id; /* the same on all its ranks */
    bool is_taken, is_new;
    int64_t known_since; /* the start of StarPU-MPI that listens on it */
    int64_t grids_served, collectives_traced;
    struct communicators *next;
} communicators;

/* Collective. NULL, on every rank, when one has no memory. */
communicators *communicators_take(MPI_Comm comm);
/* With nothing in flight. */
void communicators_give_back(communicators *comms);
bool mpi_has_ended(void);

/* Sleeps between tests, where MPI_Wait would spin on a core that the workers need. */
void wait_politely(MPI_Request *request);
/* A polite MPI_Bcast. */
void hear_from(MPI_Comm comm, int root, void *data, size_t bytes);
/* Replaces each value by its least over the ranks. */
void take_least(MPI_Comm comm, int64_t values[], int count);

enum { MPI_REASON_SIZE = MPI_MAX_ERROR_STRING + 64 };
/* The same, but the last value is its own, for the errors that the threads keep. Returns whether there was one, and
 * then gives the reason. Both are the same on all ranks. */
bool take_least_or_error(MPI_Comm comm, int64_t values[], int count, char reason[MPI_REASON_SIZE]);

#endif
