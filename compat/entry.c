#include "compat/entry.h"

#include "compat/next.h"
#include "compat/policy.h"
#include "compat/request.h"
#include "compat/tally.h"

#include <fenv.h>

#define FIVE_WORDS void *, void *, void *, void *, void *
#define FIVE_FROM(w, i) (w)[i], (w)[(i) + 1], (w)[(i) + 2], (w)[(i) + 3], (w)[(i) + 4]

/* The caller removes the arguments on every ABI of Linux, so those past a routine's last do no harm. */
void pass_on(entry *e, void *const words[MOST_WORDS])
{
    if (!e->next)
        e->next = next_definition(e->symbol);
    void (*const next)(FIVE_WORDS, FIVE_WORDS, FIVE_WORDS, FIVE_WORDS, FIVE_WORDS) = AS_FUNCTION(next, e->next);
    next(FIVE_FROM(words, 0), FIVE_FROM(words, 5), FIVE_FROM(words, 10), FIVE_FROM(words, 15), FIVE_FROM(words, 20));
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
