#include "codelets/sparse/staging.h"

#include "codelets/elements/assignment.h"
#include "codelets/sparse/launches.h"
#include "runtime/books.h"
#include "runtime/crew.h"
#include "runtime/workers.h"

#include <stdlib.h>

enum { ELEMENTS_OF_A_SHARE = 1 << 16, LEAST_CHUNKS_OF_A_SHARE = 8, SHARES_OF_A_CORE = 8 };

static int list_tile(call *c, operand_list *list, view tile, access_mode mode)
{
    if (list->count == list->capacity && !c->stopped) {
        task_operand *items = NULL;
        TRY_FOR_MEMORY(c, items = realloc(list->items, (size_t)(2 * list->capacity + 8) * sizeof *items));
        if (items)
            *list = (operand_list){items, list->count, 2 * list->capacity + 8};
    }
    if (list->count < list->capacity)
        list->items[list->count++] = (task_operand){tile, mode};
    return list->count - 1;
}

listed_batch list_batch(call *c, operand_list *list, view_batch A, access_mode mode)
{
    const int first = list->count;
    const int64_t members = A.down == 0 && A.across == 0 ? 1 : A.count;
    for (piece p = {0}; A.rows > 0 && A.cols > 0 && next_piece(c, &p, A.span, A.span);)
        list_tile(c, list, piece_of(A.span, p), mode_for_batch(A, mode));
    return (listed_batch){first,   list->count - first, A.span.type, A.span.rows, A.rows, A.cols, members, A.down,
                          A.across};
}

listed_block list_block(call *c, operand_list *list, row_block *b, column_need need, view_batch values,
                        access_mode mode)
{
    listed_block listed = {.sizes = b->sizes, .has_short_columns = need == SHORTEST_COLUMNS && b->short_columns.data};
    listed.table = listed.columns = list_tile(c, list, index_view(c, &b->table), READS);
    if (need != NO_COLUMNS)
        listed.columns =
            list_tile(c, list, index_view(c, listed.has_short_columns ? &b->short_columns : &b->columns), READS);
    listed.values = list_batch(c, list, values, mode);
    return listed;
}

void task_submit_on_list(call *c, task t, operand_list *list)
{
    t.strip = list->items;
    t.strip_length = list->count;
    if (list->count > 0)
        task_submit(c, &t);
    free(list->items);
}

/* Moves on to where the operand after `o` starts. */
static void step_over(const listed_batch *A, const operand *o, int64_t *row, int64_t *col)
{
    *row += o->rows;
    if (*row == A->span_rows) {
        *row = 0;
        *col += o->cols;
    }
}

/* Its data is NULL unless the pieces lie as those of one array do. */
static dense_array in_place(const job *j, const listed_batch *A)
{
    const operand *first = &j->operands[A->first];
    const strided all = strided_of(*first);
    dense_array found = {first->data, all.down, all.across, A->down * all.down + A->across * all.across,
                         A->type,     false};
    int64_t row = 0, col = 0;
    for (const operand *o = first; o < first + A->count; step_over(A, o++, &row, &col)) {
        const bool has_one_line = (o->seen.transposed ? o->rows : o->cols) == 1;
        const uintptr_t expected =
            (uintptr_t)first->data + (uintptr_t)(offset_in(first, row, col) * type_size(A->type));
        if ((uintptr_t)o->data != expected || (o->ld != first->ld && !has_one_line) || o->seen.conjugated)
            found.data = NULL;
    }
    found.stride = A->members == 1 ? 0 : found.stride;
    found.down = A->rows == 1 ? A->cols : found.down;
    found.across = A->cols == 1 ? 1 : found.across;
    return found;
}

static int64_t elements_of_a_bundle(const job *j, arrangement wanted, tg_type type)
{
    return j->stream && wanted == BY_ROWS ? BUNDLE_BYTES / type_size(type) : 1;
}

static bool suits(const job *j, const listed_batch *A, arrangement wanted, const dense_array *found)
{
    const int64_t bundle = elements_of_a_bundle(j, wanted, found->type);
    const bool is_aligned = !j->stream || ((uintptr_t)found->data % BUNDLE_BYTES == 0 && A->cols % bundle == 0 &&
                                           found->down % bundle == 0 && found->stride % bundle == 0);
    return found->data &&
           (wanted == AS_IT_LIES || (wanted == AS_COLUMN ? found->down == 1 : found->across == 1 && is_aligned));
}

typedef struct {
    const job *job;
    const listed_batch *listed;
    const dense_array *copy;
    bool loads;
    int64_t rows_at_once, runs; /* of each member */
} staging;

/* `p` is a rectangle of the member, and `o` starts at (row, col) of that. */
static void move_overlap(const staging *s, int64_t index, piece p, const operand *o, int64_t row, int64_t col)
{
    const int64_t top = max64(p.row, row), left = max64(p.col, col);
    const int64_t rows = min64(p.row + p.rows, row + o->rows) - top, cols = min64(p.col + p.cols, col + o->cols) - left;
    if (rows <= 0 || cols <= 0)
        return;
    const dense_array *copy = s->copy;
    strided tile = strided_of(*o), scratch = strided_like(copy->type, plain_look());
    tile.data = (char *)o->data + offset_in(o, top - row, left - col) * type_size(o->type);
    tile.seen = plain_look();
    tile.seen.conjugated = o->seen.conjugated;
    scratch.data = (char *)copy->data + (index * copy->stride + top * copy->down + left) * type_size(copy->type);
    scratch.down = copy->down;
    assign(s->job, (assignment){.source = s->loads ? tile : scratch,
                                .target = s->loads ? scratch : tile,
                                .rows = rows,
                                .cols = cols,
                                .alpha = {1, 0}});
}

static void move_runs(const void *arg, int first, int end)
{
    const staging *s = arg;
    const listed_batch *A = s->listed;
    const operand *pieces = &s->job->operands[A->first];
    for (int64_t k = first; k < end; k++) {
        const int64_t index = k / s->runs, top = k % s->runs * s->rows_at_once;
        const piece rows = {top, 0, min64(s->rows_at_once, A->rows - top), A->cols};
        int64_t row = 0, col = 0;
        for (const operand *o = pieces; o < pieces + A->count; step_over(A, o++, &row, &col))
            move_overlap(s, index, rows, o, row - index * A->down, col - index * A->across);
    }
}

static void move_all(const job *j, const listed_batch *A, const dense_array *copy, bool loads)
{
    const int64_t rows_at_once = j->stream ? A->rows : min64(A->rows, divide_up(ELEMENTS_OF_A_SHARE, A->cols));
    const staging s = {j, A, copy, loads, rows_at_once, divide_up(A->rows, rows_at_once)};
    share_loop(j, move_runs, &s, (int)(s.runs * A->members),
               (int)divide_up(ELEMENTS_OF_A_SHARE, rows_at_once * A->cols));
}

bool stage(job *j, const listed_batch *A, arrangement wanted, tg_type type, bool loads, dense_array *staged)
{
    *staged = A->count > 0 ? in_place(j, A) : (dense_array){.type = type};
    if (A->count == 0 || (type == A->type && suits(j, A, wanted, staged)))
        return true;
    const int64_t bundle = elements_of_a_bundle(j, wanted, type), width = divide_up(A->cols, bundle) * bundle;
    const int64_t bytes = A->members * A->rows * width * type_size(type);
    *staged = (dense_array){job_scratch(j, bytes), width, 1, A->members > 1 ? A->rows * width : 0, type, true};
    if (!staged->data)
        return false;
    if (loads && width > A->cols)
        CPU_OR_GPU(j, (void)0, launch_fill(staged->data, 0, bytes, j->stream));
    if (loads)
        move_all(j, A, staged, true);
    return true;
}

void unstage(const job *j, const listed_batch *A, const dense_array *staged)
{
    if (staged->is_copy)
        move_all(j, A, staged, false);
}

bool stage_block(job *j, const listed_block *b, tg_type type, bool loads, sparse_block *staged)
{
    const int32_t *table = j->operands[b->table].data, *columns = j->operands[b->columns].data;
    const int32_t *offsets = table + words_before_offsets(b->sizes);
    *staged = (sparse_block){.sizes = b->sizes,
                             .chunks = (const chunk *)table,
                             .split_rows = (const split_row *)((const chunk *)table + b->sizes.chunks),
                             .slices = (const level_slice *)table,
                             .offsets = offsets,
                             .row_numbers = offsets + b->sizes.rows + 1,
                             .columns = b->has_short_columns ? NULL : columns};
    if (b->has_short_columns) {
        staged->windows = columns;
        staged->short_columns = (const uint16_t *)(columns + (ptrdiff_t)b->sizes.chunks * WINDOWS);
    }
    return stage(j, &b->values, AS_COLUMN, type, loads, &staged->values);
}

dense_array starting_at_row(dense_array A, int64_t first)
{
    A.data = (void *)((uintptr_t)A.data - (uintptr_t)(first * A.down * type_size(A.type)));
    return A;
}

/* Long shares let a core find in its cache what the rows before have read. */
int chunks_of_a_share(table_sizes sizes, int64_t width)
{
    const int64_t cores = max64(1, workers_machine()->processors[ON_CORE].count);
    return (int)max64(divide_up(LEAST_CHUNKS_OF_A_SHARE, 1 + width / 4), sizes.chunks / (cores * SHARES_OF_A_CORE));
}
