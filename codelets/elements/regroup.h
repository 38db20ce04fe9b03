/* A copy in which either side may be packed: it holds, side by side, elements that lie in blocks with gaps between. */
#ifndef CODELETS_ELEMENTS_REGROUP_H
#define CODELETS_ELEMENTS_REGROUP_H

#include "codelets/elements/element.h"
#include "runtime/spacing.h"

/* The operands have the looks of the regrouping, which count rows and columns with the gaps. */
typedef struct {
    regrouping how;
    operand source, target;
    int rows, cols; /* without the gaps */
    element_format source_format, target_format;
    number one; /* in the source's format */
    bool conjugates;
} regrouping_job;

HOST_AND_GPU void regroup_element(const regrouping_job *r, int64_t packed_i, int64_t packed_j, int64_t i, int64_t j)
{
    if (!in_band(&r->target.seen, i, j))
        return;
    const int64_t from =
        r->how.source_is_packed ? offset_in(&r->source, packed_i, packed_j) : offset_in(&r->source, i, j);
    const int64_t to =
        r->how.target_is_packed ? offset_in(&r->target, packed_i, packed_j) : offset_in(&r->target, i, j);
    number value = make_number(0, 0);
    if (on_unit_diagonal(&r->source.seen, i, j))
        value = r->one;
    else if (in_band(&r->source.seen, i, j))
        value = load_as(r->source_format, r->source.data, from);
    if (r->conjugates)
        value.im = -value.im;
    store_as(r->target_format, r->target.data, to, value);
}

C_LINKAGE void launch_regrouping(const regrouping_job *r, void *stream);

#endif
