#include "algorithms/algorithms.h"
#include "runtime/future.h"
#include "runtime/marks.h"

#include <inttypes.h>

static bool require_index(call *c, int position, const char *name, int64_t index, int64_t count)
{
    call_note(c, name, (double)index);
    return (index >= 0 && index < count) ||
           refuse(c, TG_INVALID_ARGUMENT, position, name, "is %" PRId64 ", but A has %" PRId64 ", counted from 0",
                  index, count);
}

tg_status tg_element(tg_matrix A, int64_t row, int64_t col, tg_scalar *value)
{
    call *c = call_begin(NULL, __func__);
    if (require(c, 1, A, EVERY_TYPE) && require_index(c, 2, "row", row, A.rows) &&
        require_index(c, 3, "col", col, A.cols) && require_that(c, 4, value, value, "is NULL")) {
        const view element = part(view_of(A), row, col, 1, 1);
        task_deliver(c, gathered_everywhere(c, as_it_lies(c, element, READS), TG_COMPLEX_DOUBLE), value);
        if (!c->stopped)
            marks_follow(c->record, element);
    }
    return call_end_and_wait(c);
}
