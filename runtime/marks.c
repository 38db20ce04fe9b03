#include "runtime/marks.h"

#include "runtime/storage.h"

#include <stdlib.h>

static bool reserve(mark_list *marks, int64_t more)
{
    if (marks->count + more <= marks->capacity)
        return true;
    const int64_t capacity = 2 * marks->count + more;
    mark *items = realloc(marks->items, (size_t)capacity * sizeof *items);
    if (!items)
        return false;
    marks->items = items;
    marks->capacity = capacity;
    return true;
}

static void append(mark_list *marks, region where, record *writer)
{
    marks->items[marks->count++] = (mark){where, record_retain(writer)};
}

static void remove_at(mark_list *marks, int64_t index)
{
    record_release(marks->items[index].writer);
    marks->items[index] = marks->items[--marks->count];
}

void marks_follow(record *r, view A)
{
    const mark_list *marks = &A.storage->marks;
    for (int64_t i = 0; i < marks->count; i++)
        if (view_meets(A, marks->items[i].region))
            record_follow(r, marks->items[i].writer, true);
}

bool marks_have_ended(view A)
{
    const mark_list *marks = &A.storage->marks;
    for (int64_t i = 0; i < marks->count; i++)
        if (!marks->items[i].writer->ended && view_meets(A, marks->items[i].region))
            return false;
    return true;
}

/* Also drops the marks of calls that ended well. */
static bool erase(mark_list *marks, region erased)
{
    for (int64_t i = marks->count; i-- > 0;) {
        const mark old = marks->items[i];
        if (!old.writer->ended || old.writer->culprit) {
            if (!regions_meet(old.region, erased))
                continue;
            region remainders[MOST_REMAINDERS];
            const int count = region_subtract(old.region, erased, remainders);
            if (!reserve(marks, count))
                return false;
            for (int k = 0; k < count; k++)
                append(marks, remainders[k], old.writer);
        }
        remove_at(marks, i);
    }
    return true;
}

bool marks_replace(view A, record *writer)
{
    mark_list *marks = &A.storage->marks;
    region regions[MOST_VIEW_REGIONS];
    for (int i = view_regions(A, regions); i-- > 0;) {
        if (!erase(marks, regions[i]) || (writer && !reserve(marks, 1)))
            return false;
        if (writer)
            append(marks, regions[i], writer);
    }
    return true;
}

void marks_free(mark_list *marks)
{
    while (marks->count > 0)
        remove_at(marks, marks->count - 1);
    free(marks->items);
    *marks = (mark_list){0};
}
