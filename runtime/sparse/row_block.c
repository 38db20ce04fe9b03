#include "runtime/sparse/row_block.h"

#include "runtime/future.h"
#include "runtime/plan.h"
#include "runtime/retile.h"
#include "runtime/storage.h"

#include <stdlib.h>
#include <string.h>

/* So that a table is one tile. */
enum { MOST_ROWS = 1 << 28 };

/* At least one. */
static int64_t rows_within(const int64_t *offsets, int64_t most_rows, int64_t most_work, int work_of_a_row)
{
    int64_t least = 1;
    for (int64_t most = most_rows; least < most;) {
        const int64_t rows = (least + most + 1) / 2;
        if (offsets[rows] - offsets[0] + rows * work_of_a_row <= most_work)
            least = rows;
        else
            most = rows - 1;
    }
    return least;
}

static int32_t rows_of_chunk(const int64_t *offsets, int64_t rows_left)
{
    return (int32_t)rows_within(offsets, min64(rows_left, CHUNK_ROWS), CHUNK_ENTRIES, 0);
}

int64_t rows_of_block(const csr *A, int64_t first, int64_t most_work, bool in_whole_chunks)
{
    const int64_t left = A->rows - first,
                  fitting = rows_within(A->offsets + first, min64(left, MOST_ROWS), most_work, 1);
    if (fitting == left || !in_whole_chunks)
        return fitting;
    for (int64_t rows = 0;;) {
        const int64_t more = rows_of_chunk(A->offsets + first + rows, left - rows);
        if (rows + more > fitting)
            return rows > 0 ? rows : more;
        rows += more;
    }
}

/* ---- Tables. Each is cut twice: once to count, with nowhere to write. ---- */

static void add_pieces(table_sizes *sizes, chunk row, chunk *chunks, split_row *split_rows)
{
    if (split_rows)
        split_rows[sizes->split_rows] =
            (split_row){row.row, sizes->pieces, (int32_t)divide_up(row.entries, CHUNK_ENTRIES)};
    sizes->split_rows++;
    for (int32_t done = 0; done < row.entries; done += CHUNK_ENTRIES, sizes->chunks++, sizes->pieces++)
        if (chunks)
            chunks[sizes->chunks] =
                (chunk){row.row, row.entry + done, (int32_t)min64(CHUNK_ENTRIES, row.entries - done), -sizes->pieces};
}

static table_sizes cut_chunks(const int64_t *offsets, int32_t rows, chunk *chunks, split_row *split_rows)
{
    table_sizes sizes = {.rows = rows, .entries = (int32_t)(offsets[rows] - offsets[0])};
    for (int32_t row = 0; row < rows;) {
        const int32_t count = rows_of_chunk(offsets + row, rows - row);
        const chunk next = {row, (int32_t)(offsets[row] - offsets[0]), (int32_t)(offsets[row + count] - offsets[row]),
                            count};
        if (next.entries > CHUNK_ENTRIES)
            add_pieces(&sizes, next, chunks, split_rows);
        else if (chunks)
            chunks[sizes.chunks++] = next;
        else
            sizes.chunks++;
        row += count;
    }
    return sizes;
}

static table_sizes cut_slices(const int64_t *offsets, const int32_t *levels, int32_t rows, level_slice *slices)
{
    table_sizes sizes = {.rows = rows, .entries = (int32_t)(offsets[rows] - offsets[0])};
    int64_t in_level = 0, sum_of_squares = 0;
    for (int32_t row = 0; row < rows; sizes.slices++) {
        level_slice next = {row, 1, lanes_for_row(offsets[row + 1] - offsets[row]), levels[row]};
        while (row + next.rows < rows && next.rows * next.lanes < SLICE_LANES &&
               levels[row + next.rows] == next.level &&
               lanes_for_row(offsets[row + next.rows + 1] - offsets[row + next.rows]) == next.lanes)
            next.rows++;
        if (slices)
            slices[sizes.slices] = next;
        in_level = row > 0 && levels[row - 1] == next.level ? in_level + 1 : 1;
        sum_of_squares += 2 * in_level - 1;
        row += next.rows;
    }
    sizes.usual_slices = (int32_t)(sum_of_squares / max64(sizes.slices, 1));
    return sizes;
}

typedef struct {
    const int64_t *offsets;
    const int32_t *columns;
    int32_t *in_table;
    _Atomic int32_t least, most; /* of the columns */
} row_survey;

static void survey_rows(void *arg, int64_t first, int64_t end)
{
    row_survey *s = arg;
    int32_t least = INT32_MAX, most = -1;
    for (int64_t i = first; i < end; i++)
        s->in_table[i + 1] = (int32_t)(s->offsets[i + 1] - s->offsets[0]);
    for (const int32_t *col = s->columns + s->offsets[first], *past = s->columns + s->offsets[end]; col < past; col++) {
        least = *col < least ? *col : least;
        most = *col > most ? *col : most;
    }
    for (int32_t known = s->least; least < known;)
        atomic_compare_exchange_weak(&s->least, &known, least);
    for (int32_t known = s->most; most > known;)
        atomic_compare_exchange_weak(&s->most, &known, most);
}

bool row_block_create(row_block *b, const csr *A, int64_t first, int64_t rows, const level_order *order)
{
    const int64_t *offsets = A->offsets + first;
    const int32_t *levels = order ? order->levels + first : NULL, count = (int32_t)rows;
    const table_sizes sizes = order ? cut_slices(offsets, levels, count, NULL) : cut_chunks(offsets, count, NULL, NULL);
    const int64_t before = words_before_offsets(sizes), words = before + rows + 1 + (order ? rows : 0);
    int32_t *table = allocate_indices(words, sizeof *table);
    *b = (row_block){.first_row = first,
                     .first_entry = offsets[0],
                     .sizes = sizes,
                     .columns = {A->columns + offsets[0], TG_INT32, sizes.entries, NULL},
                     .sources = {A->sources ? A->sources + offsets[0] : NULL, TG_INT64, sizes.entries, NULL},
                     .table = {table, TG_INT32, words, NULL}};
    b->sizes.usual_entries = (int32_t)(csr_entries(A) / A->rows);
    if (!table)
        return false;
    if (order) {
        cut_slices(offsets, levels, count, (level_slice *)table);
        memcpy(table + before + rows + 1, order->rows + first, (size_t)rows * sizeof *table);
    } else {
        cut_chunks(offsets, count, (chunk *)table, (split_row *)((chunk *)table + sizes.chunks));
    }
    row_survey survey = {offsets, A->columns, table + before, INT32_MAX, -1};
    table[before] = 0;
    analyze_in_parallel(survey_rows, &survey, rows, rows + sizes.entries);
    b->first_col = sizes.entries > 0 ? survey.least : 0;
    b->cols = survey.most + 1 - b->first_col;
    return true;
}

/* ---- Short columns ---- */

typedef struct {
    const chunk *chunks;
    const int32_t *columns;
    int32_t *windows;
    uint16_t *short_columns;
    atomic_bool has_failed;
} shortening;

static bool shorten_chunk(const int32_t *columns, int count, int32_t windows[WINDOWS], uint16_t *short_columns)
{
    int32_t numbers[WINDOWS] = {0};
    int used = 0;
    for (int e = 0, w = 0; e < count; e++) {
        const int32_t number = columns[e] >> WINDOW_BITS;
        if (used == 0 || numbers[w] != number)
            for (w = 0; w < used && numbers[w] != number;)
                w++;
        if (w == WINDOWS)
            return false;
        if (w == used)
            numbers[used++] = number;
        short_columns[e] = (uint16_t)(columns[e] - (number - w) * (1 << WINDOW_BITS));
    }
    for (int w = 0; w < WINDOWS; w++)
        windows[w] = (numbers[w] - w) * (1 << WINDOW_BITS);
    return true;
}

static void shorten_chunks(void *arg, int64_t first, int64_t end)
{
    shortening *s = arg;
    for (int64_t k = first; k < end && !s->has_failed; k++) {
        const chunk c = s->chunks[k];
        if (!shorten_chunk(s->columns + c.entry, c.entries, s->windows + k * WINDOWS, s->short_columns + c.entry))
            s->has_failed = true;
    }
}

void shorten_columns(row_block *b)
{
    const int64_t before = (int64_t)b->sizes.chunks * WINDOWS, words = before + divide_up(b->sizes.entries, 2);
    int32_t *windows = allocate_indices(words, sizeof *windows);
    if (!windows)
        return;
    shortening s = {b->table.data, b->columns.data, windows, (uint16_t *)(windows + before), false};
    analyze_in_parallel(shorten_chunks, &s, b->sizes.chunks, b->sizes.entries);
    if (s.has_failed)
        free(windows);
    else
        b->short_columns = (index_array){windows, TG_INT32, words, NULL};
}

/* ---- Its life ---- */

void row_block_free(row_block *b)
{
    free(b->table.data);
    free(b->short_columns.data);
}

int64_t row_block_bytes(const row_block *b)
{
    return (b->table.count + b->short_columns.count) * (int64_t)sizeof(int32_t);
}

view index_view(call *c, index_array *array)
{
    storage *s = array->storage;
    if (!s && !c->stopped && (s = array->storage = call_storage(c, array->type, max64(array->count, 1), 1))) {
        s->data = array->data;
        s->is_wrapped = true;
    }
    if (s && !s->tiling.slots)
        cut_unused(c, s, UNCUT);
    return s ? whole(s) : (view){0};
}

void row_block_retire(call *c, row_block *b)
{
    index_array *const arrays[] = {&b->columns, &b->sources, &b->table, &b->short_columns, NULL};
    for (int i = 0; arrays[i]; i++) {
        if (!arrays[i]->storage)
            continue;
        if (c)
            hand_back(c, whole(arrays[i]->storage));
        storage_destroy(arrays[i]->storage);
        arrays[i]->storage = NULL;
    }
}
