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

static record *next_writer(view A, int64_t *index)
{
    const mark_list *marks = &A.storage->marks;
    region regions[MOST_VIEW_REGIONS];
    const int count = view_regions(A, regions);
    while (*index < marks->count) {
        const mark *m = &marks->items[(*index)++];
        for (int i = 0; i < count; i++)
            if (regions_meet(&regions[i], &m->region))
                return m->writer;
    }
    return NULL;
}

void marks_follow(record *r, view A)
{
    record *writer = NULL;
    for (int64_t index = 0; (writer = next_writer(A, &index));)
        record_follow(r, writer, true);
}

bool marks_have_ended(view A)
{
    const record *writer = NULL;
    for (int64_t index = 0; (writer = next_writer(A, &index));)
        if (!writer->ended)
            return false;
    return true;
}

bool marks_cannot_fail(view A)
{
    const record *writer = NULL;
    for (int64_t index = 0; (writer = next_writer(A, &index));)
        if (writer->ended ? writer->culprit != NULL : writer->can_fail)
            return false;
    return true;
}

/* Also drops the marks of calls that ended well. */
static bool erase(mark_list *marks, region erased)
{
    for (int64_t i = marks->count; i-- > 0;) {
        const record *writer = marks->items[i].writer;
        if (!writer->ended || writer->culprit) {
            if (!regions_meet(&marks->items[i].region, &erased))
                continue;
            const mark old = marks->items[i];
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
