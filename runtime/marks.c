#include "runtime/marks.h"

#include "runtime/call.h"
#include "runtime/storage.h"

#include <stdlib.h>

enum { MOST_OF_A_CALL = MOST_ARGUMENTS * MOST_VIEW_REGIONS };
/* With that, a call that cuts one mark need not make more. */
enum { USUAL_ROOM = MOST_OF_A_CALL + MOST_REMAINDERS };

static bool resize(mark_list *marks, int64_t capacity)
{
    mark *items = realloc(marks->items, (size_t)capacity * sizeof *items);
    if (!items)
        return false;
    marks->items = items;
    marks->capacity = capacity;
    return true;
}

static bool reserve(mark_list *marks, int64_t more)
{
    return marks->count + more <= marks->capacity || resize(marks, 2 * marks->count + more);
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

/* Also drops the marks of calls that ended well. A mark that there is no memory to cut stays whole. */
static void erase(mark_list *marks, region erased)
{
    for (int64_t i = marks->count; i-- > 0;) {
        const record *writer = marks->items[i].writer;
        if (!writer->ended || writer->culprit) {
            if (!regions_meet(&marks->items[i].region, &erased))
                continue;
            const mark old = marks->items[i];
            region remainders[MOST_REMAINDERS];
            const int count = region_subtract(old.region, erased, remainders);
            if (count > 0 && !reserve(marks, count + MOST_OF_A_CALL))
                continue;
            for (int k = 0; k < count; k++)
                append(marks, remainders[k], old.writer);
        }
        remove_at(marks, i);
    }
}

/* ---- A failure that has spread from block to block would make every later call search them all. ---- */

static bool has_failed(const mark *m)
{
    return m->writer->ended && m->writer->culprit;
}

static bool is_rectangle(region r)
{
    return r.begin[DIAGONALS] <= r.begin[COLS] - (r.end[ROWS] - 1) && r.end[DIAGONALS] >= r.end[COLS] - r.begin[ROWS];
}

static axis across(axis along)
{
    return along == ROWS ? COLS : ROWS;
}

static int in_lines(const void *first, const void *second, void *axis_along)
{
    const mark *a = first, *b = second;
    const axis along = *(const axis *)axis_along;
    const int64_t differences[] = {a->writer->serial - b->writer->serial,
                                   a->region.begin[across(along)] - b->region.begin[across(along)],
                                   a->region.begin[along] - b->region.begin[along]};
    for (int i = 0; i < COUNT_OF(differences); i++)
        if (differences[i] != 0)
            return differences[i] < 0 ? -1 : 1;
    return 0;
}

static bool extend(mark *m, const mark *next, axis along)
{
    region *a = &m->region;
    const region *b = &next->region;
    if (m->writer != next->writer || a->end[along] != b->begin[along] ||
        a->begin[across(along)] != b->begin[across(along)] || a->end[across(along)] != b->end[across(along)] ||
        !is_rectangle(*a) || !is_rectangle(*b))
        return false;
    a->end[along] = b->end[along];
    a->begin[DIAGONALS] = min64(a->begin[DIAGONALS], b->begin[DIAGONALS]);
    a->end[DIAGONALS] = max64(a->end[DIAGONALS], b->end[DIAGONALS]);
    return true;
}

static void join_along(mark_list *marks, axis along)
{
    qsort_r(marks->items, (size_t)marks->count, sizeof *marks->items, in_lines, &along);
    int64_t kept = 1;
    for (int64_t i = 1; i < marks->count; i++) {
        if (extend(&marks->items[kept - 1], &marks->items[i], along))
            record_release(marks->items[i].writer);
        else
            marks->items[kept++] = marks->items[i];
    }
    marks->count = kept;
}

static void join_failures(mark_list *marks)
{
    for (mark *m = marks->items; m < marks->items + marks->count; m++) {
        record *writer = m->writer;
        if (has_failed(m)) {
            m->writer = record_retain(writer->culprit);
            record_release(writer);
        }
    }
    join_along(marks, ROWS);
    join_along(marks, COLS);
}

/* A full list is joined, and then has room for as many again, so that this is seldom. */
bool marks_make_room(view A)
{
    mark_list *marks = &A.storage->marks;
    if (marks->count + USUAL_ROOM <= marks->capacity)
        return true;
    if (marks->count > MOST_OF_A_CALL)
        join_failures(marks);
    return resize(marks, 2 * marks->count + USUAL_ROOM + MOST_REMAINDERS);
}

void marks_replace(view A, record *writer)
{
    mark_list *marks = &A.storage->marks;
    region regions[MOST_VIEW_REGIONS];
    for (int i = view_regions(A, regions); i-- > 0;) {
        erase(marks, regions[i]);
        if (writer && !reserve(marks, 1))
            return;
        if (writer)
            append(marks, regions[i], writer);
    }
}

void marks_free(mark_list *marks)
{
    while (marks->count > 0)
        remove_at(marks, marks->count - 1);
    free(marks->items);
    *marks = (mark_list){0};
}
