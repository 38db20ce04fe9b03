/* The first phases of a merge. A node is diag(d) + rho z z^T in its children's eigenvectors, where z is of length 1
 * and comes from their rows beside the cut. */
#ifndef CODELETS_TRIDIAGONAL_DEFLATION_H
#define CODELETS_TRIDIAGONAL_DEFLATION_H

#include "codelets/tridiagonal/table.h"

HOST_AND_GPU void rank_row(const merge_job *m, int row)
{
    const node_rows node = node_around(m->level, row);
    const double *values = cell(m->children, EIGENVALUE, 0), own = tamed(values[row]);
    int before = 0;
    for (int i = node.start + OWN_LANE; i < node.end; i += LANES)
        before += i < row ? tamed(values[i]) <= own : tamed(values[i]) < own;
    *cell(m->result, RANK, row) = lanes_sum(before);
}

HOST_AND_GPU void sort_row(const merge_job *m, int row)
{
    const int place = node_around(m->level, row).start + (int)*cell(m->own, RANK, row);
    *cell(m->result, SORTED_VALUE, place) = tamed(*cell(m->children, EIGENVALUE, row));
    *cell(m->result, SORTED_ROW, place) = row;
    *cell(m->result, SORTED_FIRST, place) = *cell(m->children, FIRST_ELEMENT, row);
    *cell(m->result, SORTED_LAST, place) = *cell(m->children, LAST_ELEMENT, row);
}

/* An eigenpair of a child, or what is left of a chain. `first` and `last` are in the node's own outer rows. */
typedef struct {
    double value, component, first, last;
} direction_in_node;

HOST_AND_GPU void fill_slot(table t, int slot, direction_in_node x)
{
    *cell(t, POLE, slot) = x.value;
    *cell(t, ROTATED_FIRST, slot) = x.first;
    *cell(t, ROTATED_LAST, slot) = x.last;
}

HOST_AND_GPU void describe_deflated(table t, int slot, int chain, int rank, double multiple, double at_rank)
{
    *cell(t, JOINED_CHAIN, slot) = chain;
    *cell(t, JOINED_RANK, slot) = rank;
    *cell(t, MULTIPLE, slot) = multiple;
    *cell(t, AT_JOINED_RANK, slot) = at_rank;
}

/* Whether the rotation that joins x to the chain leaves a negligible element between them. */
HOST_AND_GPU bool may_join(direction_in_node chain, direction_in_node x, double tolerance)
{
    return fabs((x.value - chain.value) * chain.component * x.component) <=
           tolerance * (chain.component * chain.component + x.component * x.component);
}

/* Returns the longer chain. */
HOST_AND_GPU direction_in_node join(table t, int slot, int chain_slot, int rank, direction_in_node chain,
                                    direction_in_node x)
{
    const double length = sqrt(chain.component * chain.component + x.component * x.component);
    const double of_x = x.component / length, of_chain = chain.component / length;
    const double moved = of_x * of_x * (x.value - chain.value);
    const direction_in_node deflated = {x.value - moved, 0, of_x * chain.first - of_chain * x.first,
                                        of_x * chain.last - of_chain * x.last};
    const direction_in_node longer = {chain.value + moved, length, of_chain * chain.first + of_x * x.first,
                                      of_chain * chain.last + of_x * x.last};
    fill_slot(t, slot, deflated);
    describe_deflated(t, slot, chain_slot, rank, of_x / chain.component, -of_chain);
    return longer;
}

HOST_AND_GPU direction_in_node chain_from(direction_in_node x)
{
    const double sign = copysign(1.0, x.component);
    const direction_in_node chain = {x.value, sign * x.component, sign * x.first, sign * x.last};
    return chain;
}

HOST_AND_GPU void deflate_node(const merge_job *m, int index)
{
    const node_rows node = rows_of_node(m->level, index);
    const table t = m->result;
    const double coupling = coupling_above(m->T, m->level, node.middle), rho = 2 * fabs(coupling);
    const double *values = cell(m->own, SORTED_VALUE, 0), root_of_half = 0.70710678118654752;
    const double largest = fmax(rho, fmax(fabs(values[node.start]), fabs(values[node.end - 1])));
    const double tolerance = fmax(4 * ROUNDOFF * largest, NEGLIGIBLE);
    direction_in_node chain = {0, 0, 0, 0};
    int last_root = node.start - 1, first_deflated = node.end;
    for (int place = node.start; place < node.end; place++) {
        const int row = (int)*cell(m->own, SORTED_ROW, place), rank = place - node.start;
        const double first = *cell(m->own, SORTED_FIRST, place), last = *cell(m->own, SORTED_LAST, place);
        const bool is_upper = row < node.middle;
        const direction_in_node x = {values[place],
                                     is_upper ? root_of_half * last : copysign(root_of_half, coupling) * first,
                                     is_upper ? first : 0, is_upper ? 0 : last};
        const bool matters = rho * fabs(x.component) > tolerance;
        if (!matters) {
            fill_slot(t, --first_deflated, x);
            describe_deflated(t, first_deflated, OWN_CHAIN, rank, 0, 1);
        } else if (last_root >= node.start && may_join(chain, x, tolerance)) {
            chain = join(t, --first_deflated, last_root, rank, chain, x);
        } else {
            chain = chain_from(x);
            last_root++;
        }
        *cell(t, COMPONENT, row) = x.component;
        *cell(t, CHAIN, row) = matters ? last_root : (int)NO_CHAIN;
        if (matters) {
            fill_slot(t, last_root, chain);
            *cell(t, LENGTH, last_root) = chain.component;
            *cell(t, WEIGHT, last_root) = rho * chain.component * chain.component;
        }
    }
    *cell(t, ROOT_COUNT, node.start) = first_deflated - node.start;
}

#endif
