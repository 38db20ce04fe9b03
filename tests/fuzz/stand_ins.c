/* What the parsers call in the rest of the library. No path that a fuzzer makes up is ever opened. */
#include "runtime/context.h"
#include "runtime/cutoff.h"
#include "runtime/grid/grid.h"
#include "runtime/log.h"
#include "runtime/memory.h"

/* Little, so that no input takes long by being valid. */
int64_t node_memory_left(void)
{
    return 1 << 20;
}

tg_context *context_or_own(tg_context *ctx)
{
    static tg_context own;
    return ctx ? ctx : &own;
}

bool grids_are_open(void)
{
    return false;
}

bool process_is_cut_off(void)
{
    return false;
}

tg_status refuse_if_cut_off(const char *routine)
{
    (void)routine;
    return TG_OK;
}

void watch_at_fork(pthread_mutex_t *lock)
{
    (void)lock;
}

int log_to_path(const char *path)
{
    (void)path;
    return 0;
}

void log_set_mask(unsigned mask)
{
    (void)mask;
}

void log_line(tg_log_kind kind, const char *format, ...)
{
    (void)kind, (void)format;
}
