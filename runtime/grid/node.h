/* Finds the ranks that share this node, and what they compete for. */
#ifndef RUNTIME_GRID_NODE_H
#define RUNTIME_GRID_NODE_H

#include "runtime/share.h"

#include <mpi.h>

typedef struct {
    node_share share;
    int ranks;
} neighbourhood;

/* Collective. */
neighbourhood survey_node(MPI_Comm comm);

#endif
