/* A sparse task reads a dense operand at random, so it takes all of its tiles. Where those do not make one array of the
 * kind that a kernel wants, the job works on a copy. */
#ifndef CODELETS_SPARSE_STAGING_H
#define CODELETS_SPARSE_STAGING_H

#include "codelets/sparse/operands.h"
#include "runtime/sparse/values.h"
#include "runtime/task.h"

/* ---- At submission ---- */

/* Start from a zeroed one. */
typedef struct {
    task_operand *items;
    int count, capacity;
} operand_list;

/* A batch among a job's operands, which are the pieces of its span. */
typedef struct {
    int first, count;
    tg_type type;
    int64_t span_rows, rows, cols, members, down, across;
} listed_batch;

typedef struct {
    table_sizes sizes;
    int table, columns; /* operands */
    bool has_short_columns;
    listed_batch values;
} listed_block;

listed_batch list_batch(call *c, operand_list *list, view_batch A, access_mode mode);
typedef enum { NO_COLUMNS, LONG_COLUMNS, SHORTEST_COLUMNS } column_need;
listed_block list_block(call *c, operand_list *list, row_block *b, column_need need, view_batch values,
                        access_mode mode);
/* Frees the list. */
void task_submit_on_list(call *c, task t, operand_list *list);

/* ---- In the job ---- */

/* BY_ROWS on a GPU also pads each row with zeros, to whole bundles that are aligned. */
typedef enum { AS_IT_LIES, AS_COLUMN, BY_ROWS } arrangement;

/* A core widens narrow types first. */
static inline tg_type type_in_job(const job *j, tg_type type)
{
    return j->stream ? type : widened_type(type);
}

/* A copy gets the elements only if it `loads`. These return false, with the call failed, when memory runs out. */
bool stage(job *j, const listed_batch *A, arrangement wanted, tg_type type, bool loads, dense_array *staged);
bool stage_block(job *j, const listed_block *b, tg_type type, bool loads, sparse_block *staged);
/* Stores a copy. */
void unstage(const job *j, const listed_batch *A, const dense_array *staged);
/* So that row `first` is the one that it starts with. */
dense_array starting_at_row(dense_array A, int64_t first);

/* Of a block's chunks, for share_loop, where an entry meets so many columns. */
int chunks_of_a_share(table_sizes sizes, int64_t width);

#endif
