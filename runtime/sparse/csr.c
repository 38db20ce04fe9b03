#include "runtime/sparse/csr.h"

#include "runtime/cores.h"
#include "runtime/memory.h"
#include "runtime/options.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { HUGE_PAGE = 2 << 20, WORK_OF_A_RANGE = 1 << 18 };

void *allocate_indices(int64_t count, size_t size)
{
    if (count >= host_memory_left_for((double)count * (double)size) / (int64_t)size)
        return NULL;
    const size_t bytes = (size_t)(count + 1) * size;
    char *memory = malloc(bytes);
    /* Faults of small pages would take longer than filling them. */
    if (memory && bytes >= (size_t)4 * HUGE_PAGE)
        madvise(memory + (-(uintptr_t)memory & (HUGE_PAGE - 1)), (bytes / HUGE_PAGE - 1) * HUGE_PAGE, MADV_HUGEPAGE);
    return memory;
}

static int analysis_threads(void)
{
    const int64_t asked = option_number(NULL, OPTION_CORES);
    return asked > 0 ? (int)min64(asked, cores_in_mask()) : cores_in_mask();
}

void analyze_in_parallel(range_body *body, void *arg, int64_t count, int64_t work_in_all)
{
    const int64_t ranges = max64(1, work_in_all / WORK_OF_A_RANGE);
    run_on_threads(ranges > 1 ? analysis_threads() : 1, body, arg, count, max64(1, count / ranges));
}

bool csr_begin(csr *A, int64_t rows, int64_t cols)
{
    *A = (csr){rows, cols, allocate_indices(rows, sizeof *A->offsets), NULL, NULL};
    return A->offsets && memset(A->offsets, 0, (size_t)(rows + 1) * sizeof *A->offsets);
}

bool csr_make_room(csr *A)
{
    for (int64_t i = 0; i < A->rows; i++)
        A->offsets[i + 1] += A->offsets[i];
    A->columns = allocate_indices(csr_entries(A), sizeof *A->columns);
    A->sources = allocate_indices(csr_entries(A), sizeof *A->sources);
    return A->columns && A->sources;
}

/* Each thread reads all the entries, and takes those of its own columns. */
typedef struct {
    const csr *from;
    csr *to;
} transposition;

static void count_columns(void *arg, int64_t first, int64_t end)
{
    const transposition *t = arg;
    const int32_t *columns = t->from->columns;
    int64_t *counts = t->to->offsets + 1;
    for (int64_t e = 0, entries = csr_entries(t->from); e < entries; e++)
        if ((uint64_t)(columns[e] - first) < (uint64_t)(end - first))
            counts[columns[e]]++;
}

/* It leaves each offset where the next row starts. */
static void place_columns(void *arg, int64_t first, int64_t end)
{
    const csr from = *((const transposition *)arg)->from, to = *((const transposition *)arg)->to;
    for (int64_t i = 0; i < from.rows; i++) {
        for (int64_t e = from.offsets[i], past = from.offsets[i + 1]; e < past; e++) {
            if ((uint64_t)(from.columns[e] - first) >= (uint64_t)(end - first))
                continue;
            const int64_t place = to.offsets[from.columns[e]]++;
            to.columns[place] = (int32_t)i;
            to.sources[place] = source_of(&from, e);
        }
    }
}

bool csr_transpose(const csr *A, csr *transposed)
{
    transposition t = {A, transposed};
    const int threads = csr_entries(A) > WORK_OF_A_RANGE ? analysis_threads() : 1;
    const int64_t share = max64(1, divide_up(A->cols, threads));
    if (!csr_begin(transposed, A->cols, A->rows))
        return false;
    run_on_threads(threads, count_columns, &t, A->cols, share);
    if (!csr_make_room(transposed))
        return false;
    run_on_threads(threads, place_columns, &t, A->cols, share);
    memmove(transposed->offsets + 1, transposed->offsets, (size_t)A->cols * sizeof *transposed->offsets);
    transposed->offsets[0] = 0;
    return true;
}

int64_t csr_bytes(const csr *A)
{
    return (A->rows + 1) * (int64_t)sizeof *A->offsets +
           csr_entries(A) * (int64_t)(sizeof *A->columns + (A->sources ? sizeof *A->sources : 0));
}

void csr_free(csr *A)
{
    free(A->offsets);
    free(A->columns);
    free(A->sources);
    *A = (csr){0};
}
