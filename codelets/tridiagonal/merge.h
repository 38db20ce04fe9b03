/* One step of any phase, for a row or a node. */
#ifndef CODELETS_TRIDIAGONAL_MERGE_H
#define CODELETS_TRIDIAGONAL_MERGE_H

#include "codelets/tridiagonal/deflation.h"
#include "codelets/tridiagonal/leaves.h"
#include "codelets/tridiagonal/secular.h"

HOST_AND_GPU void take_merge_step(const merge_job *m, merge_phase phase, int index)
{
    if (phase == RANKING)
        rank_row(m, index);
    else if (phase == SORTING && OWN_LANE == 0)
        sort_row(m, index);
    else if (phase == DEFLATING && OWN_LANE == 0)
        deflate_node(m, index);
    else if (phase == FINDING_ROOTS)
        find_root(m, index);
    else if (phase == CORRECTING)
        correct_length(m, index);
    else if (phase == NORMALIZING)
        normalize_slot(m, index);
}

C_LINKAGE void launch_leaves(const merge_job *m, void *stream);
C_LINKAGE void launch_merge_phase(const merge_job *m, merge_phase phase, int first, int count, void *stream);

#endif
