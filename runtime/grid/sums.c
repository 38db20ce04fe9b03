#include "runtime/grid/sums.h"

#include "runtime/books.h"
#include "runtime/codelet_hooks.h"
#include "runtime/grid/shipping.h"

#include <stdlib.h>

typedef struct pending_sum {
    view target, partial;
    addition kind;
    struct pending_sum *next;
    int count, ranks[]; /* the target's owner first, or EVERY_RANK; none once it is settled */
} pending_sum;

static bool is_same_view(view A, view B)
{
    return A.row == B.row && A.col == B.col && A.rows == B.rows && A.cols == B.cols && A.look.lowest == B.look.lowest &&
           A.look.highest == B.look.highest;
}

static void add_up(call *c, pending_sum *s)
{
    const placed target = place_tile(c, s->target);
    const bool is_hermitian = s->kind == ADDS_HERMITIAN;
    const bool is_owner = is_here(c, target.rank);
    if (s->count == c->grid->size && c->grid->nccl) {
        if (is_owner)
            s->partial = new_kept_parcel(c, s->target, target.rank);
        if (add_up_by_nccl(c, s->partial, target.rank)) {
            if (is_owner)
                task_add(c, s->partial, target.here, is_hermitian);
            return;
        }
    }
    for (int child = s->count - 1; child > 0; child--) {
        const int parent = s->ranks[parent_in_tree(child)];
        const view addend = carry(c, s->partial, s->ranks[child], parent);
        if (is_here(c, parent))
            task_add(c, addend, is_owner ? target.here : s->partial, is_hermitian);
    }
}

static bool has_added(const pending_sum *s, int rank)
{
    for (int i = 0; i < s->count; i++)
        if (s->ranks[i] == rank)
            return true;
    return false;
}

static view all_reduce(call *c, view own)
{
    if (add_up_by_nccl(c, own, EVERY_RANK))
        return own;
    for (int child = c->grid->size - 1; child > 0; child--) {
        const view addend = carry(c, own, child, parent_in_tree(child));
        if (is_here(c, parent_in_tree(child)))
            task_add(c, addend, own, false);
    }
    return bring(c, (placed){0, own, NULL}, EVERY_RANK);
}

static void add_up_everywhere(call *c, const pending_sum *s)
{
    view own = s->target;
    own.type = c->sums_in_half ? TG_HALF : own.type;
    for (int rank = 0; rank < c->grid->size; rank++) {
        if (!is_here(c, rank))
            continue;
        own = new_parcel(c, own, rank);
        if (has_added(s, rank))
            task_copy(c, s->partial, own);
        else
            task_laset(c, 0, 0, own);
    }
    task_add(c, all_reduce(c, own), place_tile(c, s->target).here, s->kind == ADDS_HERMITIAN);
}

static void settle(call *c, pending_sum *s)
{
    if (s->count == 0)
        return;
    if (!c->stopped && s->ranks[0] == EVERY_RANK)
        add_up_everywhere(c, s);
    else if (!c->stopped)
        add_up(c, s);
    discard_parcel(c, s->partial);
    slot_of(s->target)->sum = NULL;
    s->count = 0;
}

void settle_sum(call *c, view A, bool is_spared)
{
    pending_sum *s = slot_of(A)->sum;
    if (s && !(is_spared && is_same_view(s->target, A)))
        settle(c, s);
}

void settle_all_sums(call *c)
{
    while (c->sums) {
        pending_sum *s = c->sums;
        c->sums = s->next;
        settle(c, s);
        free(s);
        grid_end_round_if_large(c);
    }
}

static pending_sum *begin_sum(call *c, view A, addition kind)
{
    pending_sum *s = call_allocate(c, 1, sizeof *s + (size_t)(c->grid->size + 1) * sizeof *s->ranks);
    if (!s) {
        grid_abandon(c);
        return NULL;
    }
    *s = (pending_sum){A, A, kind, c->sums, 1};
    s->partial.storage = NULL;
    s->ranks[0] = place_tile(c, A).rank;
    return c->sums = slot_of(A)->sum = s;
}

view partial_sum(call *c, view A, addition kind, int rank)
{
    pending_sum *s = slot_of(A)->sum ? slot_of(A)->sum : begin_sum(c, A, kind);
    if (!s)
        return A;
    if (has_added(s, rank))
        return s->partial;
    s->ranks[s->count++] = rank;
    if (is_here(c, rank))
        s->partial = new_kept_parcel(c, A, rank);
    return s->partial;
}
