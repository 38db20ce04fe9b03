/* The tree of divide and conquer, and the table that each of its levels keeps. */
#ifndef CODELETS_TRIDIAGONAL_TREE_H
#define CODELETS_TRIDIAGONAL_TREE_H

#include "runtime/types.h"

enum { LARGEST_LEAF = 64 };

/* It cuts the rows of a tridiagonal matrix into 2^depth nodes. */
typedef struct {
    int order, depth;
} level;

HOST_AND_GPU int node_start(level l, int node)
{
    return (int)(((int64_t)l.order * node) >> l.depth);
}

HOST_AND_GPU int node_with(level l, int row)
{
    return (int)(((((int64_t)row + 1) << l.depth) - 1) / l.order);
}

HOST_AND_GPU level level_below(level l)
{
    l.depth++;
    return l;
}

/* A node's eigenvectors are those of its two children times a square, U. A table describes U in these columns of
 * doubles. Its rows stand for the children's eigenpairs, or for the node's own, its slots. The roots of the secular
 * equation take the first slots, and what is deflated takes the rest.
 *
 * Eigenvalues of the children that are too close together form a chain. Rotations leave one pole of each chain, and
 * deflate one vector for each of its other members. */
typedef enum {
    RANK, /* of a child's eigenvalue, within the node */

    SORTED_VALUE, /* the children's eigenpairs by rank */
    SORTED_ROW,
    SORTED_FIRST,
    SORTED_LAST,

    COMPONENT,  /* of z, for a child's eigenpair */
    CHAIN,      /* the slot of its pole, or NO_CHAIN where the component is negligible */
    ROOT_COUNT, /* in the node's first row */
    POLE,       /* or the eigenvalue, if the slot is deflated */
    LENGTH,     /* of the chain's part of z */
    WEIGHT,
    ROTATED_FIRST,
    ROTATED_LAST,
    JOINED_CHAIN, /* a deflated vector is a multiple of z in that chain, up to the member of this rank */
    JOINED_RANK,
    MULTIPLE,
    AT_JOINED_RANK,

    ORIGIN, /* a root is the nearer pole plus an offset, so that its distance to any pole is accurate */
    OFFSET,

    EXACT_LENGTH, /* with which the computed roots are the exact ones */

    ROW_WEIGHT, /* under a root, U is SCALE ROW_WEIGHT / (ROW_POLE - root) */
    ROW_POLE,
    SCALE,
    EIGENVALUE, /* with the first and the last element of its vector, which is all that the parent needs */
    FIRST_ELEMENT,
    LAST_ELEMENT,

    FIELD_COUNT
} field;

enum { NO_CHAIN = -1, OWN_CHAIN = -2 };

/* Each fills one of the groups of fields above. */
typedef enum { RANKING, SORTING, DEFLATING, FINDING_ROOTS, CORRECTING, NORMALIZING, MERGE_PHASES } merge_phase;

static inline field first_field_of(merge_phase phase)
{
    static const field firsts[] = {RANK, SORTED_VALUE, COMPONENT, ORIGIN, EXACT_LENGTH, ROW_WEIGHT, FIELD_COUNT};
    return firsts[phase];
}

static inline int fields_of(merge_phase phase)
{
    return (int)first_field_of((merge_phase)(phase + 1)) - (int)first_field_of(phase);
}

/* Whether a row's fields take a pass over its node, and no other row's. */
static inline bool is_done_by_rows(merge_phase phase)
{
    return phase != SORTING && phase != DEFLATING;
}

#endif
