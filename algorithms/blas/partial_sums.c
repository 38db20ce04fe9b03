#include "algorithms/algorithms.h"

#include <stdlib.h>

static bool rounds_at_end(partial_sums s)
{
    return s.sums && !is_blas_type(s.result.whole.type);
}

partial_sums begin_sums(call *c, int64_t count, int64_t steps, tg_scalar beta, tiles C)
{
    partial_sums s = {C, beta, min64(count, steps), NULL};
    const bool is_narrow = !is_blas_type(C.whole.type);
    if (s.count == 1 && (!is_narrow || steps == 1))
        return s;
    s.sums = call_allocate(c, s.count, sizeof *s.sums);
    const tg_type type = is_narrow ? TG_FLOAT : C.whole.type;
    for (int64_t i = 0; s.sums && i < s.count; i++)
        s.sums[i] = i == 0 && !is_narrow ? C : cut(temporary_like(c, C.whole, type, C.nb), C.nb);
    return s;
}

/* A temporary starts as zeros. On a grid a task that only adds to them can run where its factors lie; elsewhere one
 * that overwrites them saves making them. */
term term_of(const call *c, partial_sums s, int64_t k)
{
    const tg_scalar first_factor = k == 0 && !rounds_at_end(s) ? s.beta : c->grid ? 1 : 0;
    const int64_t at_once = s.count == 1 ? 1 : s.count * longer_side_of_grid(call_machine(c));
    return (term){s.sums ? s.sums[k % s.count] : s.result, k < s.count ? first_factor : 1, k / at_once};
}

void end_sums(call *c, partial_sums s)
{
    for (int64_t apart = 1; s.sums && apart < s.count; apart *= 2)
        for (int64_t i = 0; i + apart < s.count; i += 2 * apart)
            add(c, 1, s.sums[i + apart].whole, 1, s.sums[i].whole);
    if (rounds_at_end(s))
        add(c, 1, s.sums[0].whole, s.beta, s.result.whole);
    free(s.sums);
}
