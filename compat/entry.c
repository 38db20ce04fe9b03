#include "compat/entry.h"

#include "compat/next.h"
#include "compat/policy.h"
#include "compat/request.h"
#include "compat/tally.h"

#include <fenv.h>

void pass_on(entry *e, void *const words[MOST_WORDS])
{
    if (!e->next)
        e->next = next_definition(e->symbol);
    call_with_words(e->next, (const void *const *)words);
}

/* A program may trap floating-point exceptions, and threads that start here would inherit that. */
static outcome take(entry *e, void *const words[MOST_WORDS], double size)
{
    fenv_t of_caller;
    feholdexcept(&of_caller);
    const outcome result = !own_context() ? DECLINED : !tegula.is_callable() ? NESTED : serve(e, words, size);
    fesetenv(&of_caller);
    return result;
}

void enter(entry *e, void *const words[MOST_WORDS])
{
    const double size = size_of_problem(e, words);
    const outcome result = may_gain(e->routine, size) ? take(e, words, size) : TOO_SMALL;
    tally(e, result);
    if (result != TAKEN && result != REPORTED)
        pass_on(e, words);
}
