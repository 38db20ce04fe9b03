/* How the elements that one rank holds of a rectangle lie within it. */
#ifndef RUNTIME_SPACING_H
#define RUNTIME_SPACING_H

#include "runtime/look.h"

/* Blocks with gaps between them. The first index lies at `start`, `phase` into its block. */
typedef struct {
    int64_t start, phase, block, gap;
} spacing;

HOST_AND_GPU int64_t spaced_index(spacing s, int64_t packed_index)
{
    return s.start + packed_index + (s.phase + packed_index) / s.block * s.gap;
}

typedef struct {
    spacing rows, cols;
    look source, target; /* of the whole rectangle; a packed side is not transposed */
    bool source_is_packed, target_is_packed;
} regrouping;

#endif
