#include "codelets/solvers/row_pairs.h"

#include <string.h>

enum { LARGEST_ELEMENT = 16 };

ALWAYS_INLINE void move_element(char *in_tile, char *in_strip, traffic_kind kind, size_t size)
{
    char held[LARGEST_ELEMENT];
    memcpy(held, kind == TO_TILE ? in_strip : in_tile, size);
    if (kind == BOTH_WAYS)
        memcpy(in_tile, in_strip, size);
    memcpy(kind == TO_TILE ? in_tile : in_strip, held, size);
}

/* In a column-major matrix each element misses the cache, so the next column's are asked for ahead of time. */
ALWAYS_INLINE void move_elements(const pair_list *l, int first, int end, size_t size)
{
    const row_pair *pairs = l->pairs, *past = pairs + l->count;
    const int64_t tile_step = l->tile_step;
    const traffic_kind kind = l->kind;
    if (pairs->strip_step == (int64_t)size) {
        for (const row_pair *p = pairs; p < past; p++)
            for (int64_t col = first; col < end; col++)
                move_element(p->in_tile + col * tile_step, p->in_strip + col * p->strip_step, kind, size);
        return;
    }
    for (int64_t col = first; col < end; col++) {
        for (const row_pair *p = pairs; p < past; p++) {
            char *in_strip = p->in_strip + col * p->strip_step;
            if (col + 1 < end)
                __builtin_prefetch(in_strip + p->strip_step, 0, 2);
            move_element(p->in_tile + col * tile_step, in_strip, kind, size);
        }
    }
}

void move_pairs(const pair_list *l, int first_col, int end_col)
{
    if (l->count == 0)
        return;
    if (l->element_size == sizeof(float))
        move_elements(l, first_col, end_col, sizeof(float));
    else if (l->element_size == sizeof(double))
        move_elements(l, first_col, end_col, sizeof(double));
    else
        move_elements(l, first_col, end_col, LARGEST_ELEMENT);
}
