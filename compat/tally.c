#include "compat/tally.h"

#include "compat/dialect.h"
#include "compat/policy.h"

#include <inttypes.h>
#include <unistd.h>

enum { LINE_SIZE = 256 };

static pid_t process;
/* Nothing is counted unless it will be logged, since threads that make tiny calls would contend for the counters. */
static tg_log_kind kind;
static _Atomic(entry *) listed;

void tally_start(void)
{
    process = getpid();
    for (unsigned next = TG_LOG_CALLS; next <= TG_LOG_DECISIONS && !kind; next *= 2)
        if (tegula.log_is_on((tg_log_kind)next))
            kind = (tg_log_kind)next;
}

void tally(entry *e, outcome result)
{
    if (!kind)
        return;
    e->counts[result]++;
    if (!e->is_listed && !atomic_exchange(&e->is_listed, true))
        e->listed_after = atomic_exchange(&listed, e);
}

static void log_counts(const char *name, const int64_t counts[OUTCOME_COUNT])
{
    const int64_t others = counts[DECLINED] + counts[REPORTED];
    char line[LINE_SIZE];
    snprintf(line, sizeof line,
             "%s: %s: %" PRId64 " taken, %" PRId64 " passed on (%" PRId64 " too small, %" PRId64 " from tasks, %" PRId64
             " other)",
             dialect.library, name, counts[TAKEN], counts[TOO_SMALL] + counts[NESTED] + others, counts[TOO_SMALL],
             counts[NESTED], others);
    tegula.log_message(kind, line);
}

__attribute__((destructor)) static void log_all_counts(void)
{
    if (!kind || getpid() != process)
        return;
    int64_t totals[OUTCOME_COUNT] = {0}, counts[OUTCOME_COUNT];
    for (const entry *e = listed; e; e = e->listed_after) {
        for (int o = 0; o < OUTCOME_COUNT; o++)
            totals[o] += counts[o] = e->counts[o];
        log_counts(e->symbol, counts);
    }
    log_counts("all calls", totals);
    char line[LINE_SIZE];
    snprintf(line, sizeof line, "%s: tasks: %" PRId64 " on cores, %" PRId64 " on GPUs", dialect.library,
             tegula.count(own_context(), TG_TASKS_ON_CPU), tegula.count(own_context(), TG_TASKS_ON_GPU));
    tegula.log_message(kind, line);
}
