/* How a call takes a factor as an operand. */
#include "algorithms/factors/factor.h"

#include "heuristics/reflections.h"
#include "runtime/log.h"

#include <inttypes.h>

bool require_factor(call *c, const tg_factor *F)
{
    static const char *const names[MOST_OWNED] = {"F", NULL, "F's pivots", "F's tau", "F's T", "F's values", "F's VH"};
    if (!require_that(c, 1, F, F, "is NULL") ||
        !require_that(c, 1, F, live_storage_of(F->packed), "was made in place, in a matrix that has been freed"))
        return false;
    if (c->ctx && require_matrix(c, 1, "F", F->packed, 0))
        for (int i = 0; i < MOST_OWNED; i++)
            if (names[i] && !is_zeroed(F->owned[i]))
                require_matrix(c, 1, names[i], F->owned[i], EVERY_TYPE);
    return !c->stopped;
}

bool require_apart_from_factor(call *c, int position, const char *name, tg_matrix output)
{
    for (int i = 0; i < c->argument_count && c->arguments[i].position == 1; i++)
        if (views_overlap(c->arguments[i].view, view_of(output)))
            return refuse(c, TG_INVALID_ARGUMENT, position, name, "is written, and overlaps %s", c->arguments[i].name);
    return true;
}

/* To cut it anew would copy a created factor, and make a wrapped one wait for all who read it. */
tiles use_factor(call *c, const tg_factor *F, int64_t planned_tile)
{
    const bool is_one_tile = F->tile >= max64(F->rows, F->cols);
    const int64_t kept = is_one_tile ? max64(F->tile, planned_tile) : F->tile, largest = largest_common_tile(c);
    /* A thin factor's tiles may be too long for a wide B. Shorter ones must hold the same panels of QR. */
    c->tile = kept <= largest ? kept : largest / WIDEST_PANEL * WIDEST_PANEL;
    c->stays_on_gpu |= F->stays_on_gpu;
    if (planned_tile > 0 && c->tile != planned_tile)
        log_line(TG_LOG_DECISIONS, "%s: the factor keeps its tiles of %" PRId64 " instead", c->routine, c->tile);
    const tiles packed = conform(c, view_of(F->packed), READS, c->tile);
    if (!c->stopped && !c->dry)
        record_follow(c->record, F->outcome, true);
    return packed;
}

view use_owned(call *c, const tg_factor *F, int which, access_mode mode)
{
    return as_it_lies(c, view_of(F->owned[which]), mode);
}
