#include "runtime/sparse/levels.h"

#include "runtime/sparse/tables.h"

#include <stdlib.h>
#include <string.h>

enum { LANE_CLASSES = 6 };

static int lane_class(int64_t entries)
{
    int doublings = 0;
    while (doublings + 1 < LANE_CLASSES && entries - 1 > TERMS_OF_A_LANE << doublings)
        doublings++;
    return doublings;
}

int lanes_for_row(int64_t entries)
{
    return 1 << lane_class(entries);
}

static int64_t length_of_row(const csr *A, int64_t i)
{
    return A->offsets[i + 1] - A->offsets[i];
}

/* Returns their number. */
static int64_t find_levels(const csr *A, bool is_lower, int32_t *levels)
{
    int64_t count = 0;
    for (int64_t step = 0; step < A->rows; step++) {
        const int64_t i = is_lower ? step : A->rows - 1 - step;
        int32_t highest = levels[i] = -1;
        for (int64_t e = A->offsets[i]; e < A->offsets[i + 1]; e++)
            highest = levels[A->columns[e]] > highest ? levels[A->columns[e]] : highest;
        levels[i] = highest + 1;
        count = max64(count, highest + 2);
    }
    return count;
}

/* Within a level, rows that take equally many lanes lie together, the longest first. */
static int64_t sort_key(const csr *A, const int32_t *levels, int64_t i)
{
    return (int64_t)levels[i] * LANE_CLASSES + LANE_CLASSES - 1 - lane_class(length_of_row(A, i));
}

/* Each row's level is replaced by its place. */
static bool sort_rows(const csr *A, int64_t level_count, int32_t *levels, level_order *order)
{
    const int64_t keys = level_count * LANE_CLASSES;
    int32_t *starts = allocate_indices(keys, sizeof *starts);
    if (!starts)
        return false;
    memset(starts, 0, (size_t)(keys + 1) * sizeof *starts);
    for (int64_t i = 0; i < A->rows; i++)
        starts[sort_key(A, levels, i) + 1]++;
    for (int64_t key = 0; key < keys; key++)
        starts[key + 1] += starts[key];
    for (int64_t i = 0; i < A->rows; i++) {
        const int32_t place = starts[sort_key(A, levels, i)]++;
        order->rows[place] = (int32_t)i;
        order->levels[place] = levels[i];
        levels[i] = place;
    }
    free(starts);
    return true;
}

typedef struct {
    const csr *from;
    const int32_t *places;
    csr *to;
} renumbering;

static void count_rows(void *arg, int64_t first, int64_t end)
{
    const renumbering *r = arg;
    for (int64_t i = first; i < end; i++)
        r->to->offsets[r->places[i] + 1] = length_of_row(r->from, i);
}

static void move_rows_to_places(void *arg, int64_t first, int64_t end)
{
    const renumbering *r = arg;
    const csr from = *r->from, to = *r->to;
    for (int64_t i = first; i < end; i++) {
        int64_t next_pivot = to.offsets[r->places[i]], next_term = next_pivot;
        for (int64_t e = from.offsets[i]; e < from.offsets[i + 1]; e++)
            next_term += from.columns[e] == i;
        for (int64_t e = from.offsets[i]; e < from.offsets[i + 1]; e++) {
            const int64_t place = from.columns[e] == i ? next_pivot++ : next_term++;
            to.columns[place] = r->places[from.columns[e]];
            to.sources[place] = source_of(&from, e);
        }
    }
}

static bool renumber(const csr *A, const int32_t *places, csr *ordered)
{
    renumbering r = {A, places, ordered};
    if (!csr_begin(ordered, A->rows, A->cols))
        return false;
    analyze_in_parallel(count_rows, &r, A->rows, A->rows);
    if (!csr_make_room(ordered))
        return false;
    analyze_in_parallel(move_rows_to_places, &r, A->rows, csr_entries(A));
    return true;
}

bool order_by_levels(const csr *A, bool is_lower, csr *ordered, level_order *order)
{
    int32_t *of_rows = allocate_indices(A->rows, sizeof *of_rows);
    order->rows = allocate_indices(A->rows, sizeof *order->rows);
    order->levels = allocate_indices(A->rows, sizeof *order->levels);
    const bool is_made = of_rows && order->rows && order->levels &&
                         sort_rows(A, find_levels(A, is_lower, of_rows), of_rows, order) &&
                         renumber(A, of_rows, ordered);
    free(of_rows);
    return is_made;
}

void level_order_free(level_order *order)
{
    free(order->rows);
    free(order->levels);
}
