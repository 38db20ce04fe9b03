/* Waits for the other ranks, and gives all the same answer: whether one refused a call, and whether all made the same.
 */
#ifndef RUNTIME_GRID_AGREEMENT_H
#define RUNTIME_GRID_AGREEMENT_H

#include "runtime/grid/members.h"

/* Numbers that ride along, and come back as their least over the ranks. */
typedef struct {
    int64_t memory_left, on_gpus, pinned, is_unlimited, of_caller;
} least_facts;

/* Refuses the call if any rank has, or if its arguments and notes are not the same on all. Gives up the library's lock
 * meanwhile. facts may be NULL. Returns whether the call may go on. */
bool agree_over(call *c, MPI_Comm comm, least_facts *facts);
/* The same on the call's grid, which is of no further use once calls have differed under the option check_calls. */
bool agree(call *c, least_facts *facts);

/* Gives each rank the bytes of all, in their order. Gives up the library's lock meanwhile. */
void tell_all(const call *c, const void *own, void *of_all, int bytes);

/* For work that rank 0 did for all: returns its status, with its error, and gives the others its values. */
tg_status grid_share_outcome(tg_grid *grid, const char *routine, tg_status status, int64_t values[], int count);

#endif
