/* The eigenvectors of T are the leaves' times the U of each level, multiplied in either order. */
#include "algorithms/eigen/stages.h"

/* A slab needs no other, so a range costs its share, and on a grid only the tables travel. */
static void multiply_from_top(call *c, const spectrum *s, int64_t first, slabs X)
{
    for (int depth = 0; depth <= s->leaves.depth; depth++) {
        schedule_next_in_bulk(c);
        for (int64_t i = 0; i < X.count; i++) {
            const view own = slab(X, i);
            if (depth == 0)
                task_start_vectors(c, s->tables[0], part(s->slots, first + i * X.width, 0, own.cols, 1), own);
            else if (depth < s->leaves.depth)
                task_apply_merges(c, (level){s->leaves.order, depth}, s->tables[depth], own);
            else
                task_apply_leaves(c, s->leaves, s->leaf_vectors, own);
        }
    }
}

static void extend(call *c, const spectrum *s, int depth, view slots, slabs source, slabs target)
{
    for (int64_t k = 0; k < source.count; k++) {
        schedule_next_in_bulk(c);
        for (int64_t i = 0; i < target.count; i++) {
            const stacked_vectors own = {slab(target, i), i * target.width};
            task_extend_vectors(c, (level){s->leaves.order, depth}, s->tables[depth],
                                slots.storage ? part(slots, own.first, 0, own.columns.cols, 1) : slots,
                                (stacked_vectors){slab(source, k), k * source.width}, own);
        }
    }
}

static int64_t longest_node(slabs X, int depth)
{
    return divide_up(X.rows, 1 << depth);
}

/* For all the vectors, this takes two thirds of the arithmetic. The levels lie in X and in a spare half in turn. */
static void multiply_from_leaves(call *c, const spectrum *s, int64_t first, tg_type type, slabs X)
{
    const view half = {.type = type, .rows = X.rows, .cols = longest_node(X, 1)};
    const slabs spare = begin_slabs(c, type, half.rows, half.cols, slab_width(c, half));
    slabs below = {0};
    for (int depth = s->leaves.depth; depth > 0; depth--) {
        const slabs stacked = begin_slabs_within(c, depth % 2 ? spare : X, longest_node(X, depth), LARGEST_LEAF);
        if (depth == s->leaves.depth)
            copy_to_slabs(c, s->leaf_vectors, stacked);
        else
            extend(c, s, depth, (view){0}, below, stacked);
        end_slabs(below);
        below = stacked;
    }
    extend(c, s, 0, part(s->slots, first, 0, X.cols, 1), below, X);
    end_slabs(below);
    end_slabs(spare);
}

slabs tridiagonal_vectors(call *c, const spectrum *s, int64_t first, view Z)
{
    const slabs real = begin_slabs(c, real_type(Z.type), Z.rows, Z.cols, slab_width(c, Z));
    if (builds_from_leaves(call_machine(c), Z.rows, Z.cols))
        multiply_from_leaves(c, s, first, real_type(Z.type), real);
    else
        multiply_from_top(c, s, first, real);
    if (!is_complex(Z.type))
        return real;
    const slabs X = begin_slabs(c, Z.type, Z.rows, Z.cols, real.width);
    for (int64_t i = 0; i < min64(X.count, real.count); i++)
        task_copy(c, real.padded[i], X.padded[i]);
    end_slabs(real);
    return X;
}
