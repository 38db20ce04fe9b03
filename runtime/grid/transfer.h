/* This rank's part in moving one whole tile, ordered with the tasks on that tile. */
#ifndef RUNTIME_GRID_TRANSFER_H
#define RUNTIME_GRID_TRANSFER_H

#include "runtime/grid/members.h"

typedef enum { BY_MPI, BY_NCCL, CARRIER_COUNT } carrier;
typedef enum { SEND, RECEIVE, BROADCAST, SUM_UP, ALL_REDUCE } transfer_kind;

/* Those are NCCL's alone, and take every rank. */
static inline bool is_collective(transfer_kind kind)
{
    return kind >= BROADCAST;
}

typedef struct {
    transfer_kind kind;
    carrier by;
    view tile; /* local and contiguous */
    access_mode mode;
    int peer; /* or the root */
    int64_t tag, bytes_sent;
    bool is_partial; /* the tile starts with an int32, the number of its columns that are worth sending */
} transfer;

typedef struct {
    transfer what; /* its storage may be gone */
    tile_handle handle;
    record *record;
    latch *batch;
    int64_t traced_as; /* of its call */
    int peer_process;
} pending_transfer;

/* Starts StarPU-MPI, or joins the application's, unless that is done. Needs the workers and the library's lock. */
void transfers_start(struct communicators *comms);
void transfer_submit(call *c, transfer t);
/* Of a partial tile that starts with that number. */
int64_t transfer_used_bytes(const transfer *t, int32_t columns);
/* Takes a pending_transfer, and frees it. */
void transfer_finish(void *pending);

#endif
