#include "runtime/sparse/needs.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_RUNS = 1 << 14, BITS = 64 };

static void set_bit(uint64_t *bits, int64_t index)
{
    bits[index / BITS] |= (uint64_t)1 << index % BITS;
}

/* Returns their number, and writes at most MOST_RUNS. */
static int64_t find_runs(const uint64_t *bits, int64_t cols, int64_t least_gap, row_run *runs)
{
    int64_t count = 0, end = 0;
    for (int64_t word = 0; word * BITS < cols; word++) {
        for (uint64_t left = bits[word]; left; left &= left - 1) {
            const int64_t col = word * BITS + __builtin_ctzll(left);
            if (count == 0 || col - end >= least_gap) {
                if (++count > MOST_RUNS)
                    return count;
                runs[count - 1].first = (int32_t)col;
            }
            end = col + 1;
            runs[count - 1].count = (int32_t)(end - runs[count - 1].first);
        }
    }
    return count;
}

typedef struct {
    row_set set;
    const int32_t *before; /* the columns of the earlier runs */
    int32_t *columns;
} packing;

/* How many needed columns lie to its left. */
static int32_t packed_column(const packing *p, int64_t col)
{
    int least = 0, most = p->set.count - 1;
    if (most < 0 || col < p->set.runs[0].first)
        return 0;
    while (least < most) {
        const int middle = (least + most + 1) / 2;
        if (p->set.runs[middle].first <= col)
            least = middle;
        else
            most = middle - 1;
    }
    return p->before[least] + (int32_t)min64(col - p->set.runs[least].first, p->set.runs[least].count);
}

static void pack_columns(void *arg, int64_t first, int64_t end)
{
    const packing *p = arg;
    for (int64_t e = first; e < end; e++)
        p->columns[e] = packed_column(p, p->columns[e]);
}

static void renumber(sparse_pattern *p, row_set needs, int32_t *before)
{
    before[0] = 0;
    for (int k = 0; k < needs.count; k++)
        before[k + 1] = before[k] + needs.runs[k].count;
    packing how = {needs, before, p->own.columns};
    analyze_in_parallel(pack_columns, &how, csr_entries(&p->own), csr_entries(&p->own));
    p->shift = packed_column(&how, p->first_row);
    p->own.cols = before[needs.count];
}

static int mark_and_find_runs(const sparse_pattern *p, uint64_t *bits, row_run *runs)
{
    memset(bits, 0, (size_t)(p->cols / BITS + 1) * sizeof *bits);
    for (int64_t e = 0, entries = csr_entries(&p->own); e < entries; e++)
        set_bit(bits, p->own.columns[e]);
    for (int64_t col = p->first_row; col < min64(p->first_row + p->own.rows, p->cols); col++)
        set_bit(bits, col);
    int64_t count = 0;
    for (int64_t least_gap = 1; (count = find_runs(bits, p->cols, least_gap, runs)) > MOST_RUNS;)
        least_gap += divide_up(least_gap, 2);
    return (int)count;
}

row_run *find_needs(sparse_pattern *p, int *count)
{
    uint64_t *bits = allocate_indices(p->cols / BITS, sizeof *bits);
    int32_t *before = allocate_indices(MOST_RUNS, sizeof *before);
    row_run *runs = bits && before ? calloc(MOST_RUNS, sizeof *runs) : NULL;
    if (runs) {
        *count = mark_and_find_runs(p, bits, runs);
        renumber(p, (row_set){runs, *count}, before);
    }
    free(bits);
    free(before);
    return runs;
}

int64_t rows_in_set(row_set set)
{
    int64_t count = 0;
    for (int k = 0; k < set.count; k++)
        count += set.runs[k].count;
    return count;
}

int32_t *list_rows(row_set set)
{
    int32_t *rows = allocate_indices(rows_in_set(set), sizeof *rows), *next = rows;
    for (int k = 0; rows && k < set.count; k++)
        for (int32_t i = 0; i < set.runs[k].count; i++)
            *next++ = set.runs[k].first + i;
    return rows;
}
