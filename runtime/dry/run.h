/* A context's dry run. Its calls take the path of real ones, but on shadows of their matrices, and their tasks and
 * transfers go to a tally in place of StarPU. On a grid, this process plays every rank. */
#ifndef RUNTIME_DRY_RUN_H
#define RUNTIME_DRY_RUN_H

#include "runtime/dry/shadow.h"
#include "runtime/dry/tally.h"

typedef struct dry_run {
    bool is_described;
    machine machine;     /* with the grid of the latest call */
    int64_t host_memory; /* of a rank */
    tg_grid *grid;       /* NULL unless the machine is described, and has several ranks */
    shadow_link *shadows;
    tally tally;
} dry_run;

/* Needs no lock. */
void dry_run_free(dry_run *run);
/* NULL unless the call is a dry one on a described machine. */
const machine *dry_machine(const call *c);

#endif
