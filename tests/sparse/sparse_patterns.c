#include "tests/sparse/sparse_patterns.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

static char notes[512];

static void forget_notes(void *unused)
{
    (void)unused;
    notes[0] = '\0';
}

void note(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char added[sizeof notes];
    (void)vsnprintf(added, sizeof added, format, arguments);
    va_end(arguments);
    const size_t used = strlen(notes);
    if (!used)
        at_test_end(forget_notes, NULL);
    (void)snprintf(notes + used, sizeof notes - used, "%s%.200s", used ? "; " : "", added);
    describe("%s", notes);
}

/* ---- Outlines ---- */

void add_position(outline *o, int64_t row, int64_t col)
{
    if (o->count == o->capacity) {
        o->capacity = 2 * o->capacity + 64;
        position *larger = scratch((size_t)o->capacity * sizeof *larger);
        o->at = o->count ? memcpy(larger, o->at, (size_t)o->count * sizeof *larger) : larger;
    }
    o->at[o->count++] = (position){row, col};
}

void add_row(outline *o, int64_t row, int64_t length, int64_t end)
{
    for (int64_t k = 0; k < length; k++) {
        const int64_t first = k * end / length;
        add_position(o, row, first + random_below((k + 1) * end / length - first));
    }
}

outline scattered(int64_t rows, int64_t cols, int64_t longest)
{
    outline o = {rows, cols};
    longest = longest < cols ? longest : cols;
    for (int64_t i = 0; i < rows && longest > 0; i++)
        add_row(&o, i, rows > 2 && one_in(6) ? 0 : 1 + random_below(longest), cols);
    return o;
}

outline banded(int64_t n, int64_t half_width)
{
    outline o = {n, n};
    for (int64_t i = 0; i < n; i++)
        for (int64_t j = i > half_width ? i - half_width : 0; j <= i + half_width && j < n; j++)
            add_position(&o, i, j);
    return o;
}

outline with_diagonal(outline o)
{
    for (int64_t i = 0; i < o.rows && i < o.cols; i++)
        add_position(&o, i, i);
    return o;
}

outline mirrored(outline o)
{
    outline turned = {o.cols, o.rows};
    for (int64_t e = 0; e < o.count; e++)
        add_position(&turned, o.at[e].col, o.at[e].row);
    return turned;
}

/* ---- Encodings ---- */

encoding encoding_of(tg_sparse_format format, int64_t indexing, int64_t disorder)
{
    static const int64_t slices[] = {2, 3, 4, 7, 32, 128};
    tg_pattern form = {.format = format, .base = (int)(indexing % 2)};
    form.index_type = indexing / 2 == 1 ? TG_INT64 : TG_INT32;
    form.offset_type = indexing / 2 == 2 ? TG_INT64 : one_in(2) ? form.index_type : (tg_type)0;
    form.block = format == TG_BSR ? 2 + random_below(3) : format == TG_SLICED_ELL ? slices[random_below(6)] : 0;
    form.blocks_by_columns = one_in(2);
    return (encoding){form, .is_unsorted = disorder & 1, .has_duplicates = disorder & 2};
}

encoding random_encoding_of(tg_sparse_format format)
{
    const int64_t indexing = random_below(INDEXING_COUNT);
    return encoding_of(format, indexing, random_below(DISORDER_COUNT));
}

encoding random_encoding(void)
{
    return random_encoding_of((tg_sparse_format)random_below(FORMAT_COUNT));
}

encoding random_scalar_encoding(void)
{
    encoding how = random_encoding_of((tg_sparse_format)random_below(TG_BSR));
    /* One long row would pad a tall slice too much. */
    how.form.block = how.form.block > 7 ? 5 : how.form.block;
    return how;
}

int64_t grain_of(encoding how)
{
    return how.form.format == TG_BSR ? how.form.block : 1;
}

/* ---- One rank's arrays ---- */

static int by_rows(const void *left, const void *right)
{
    const position *a = left, *b = right;
    return a->row != b->row ? (a->row > b->row) - (a->row < b->row) : (a->col > b->col) - (a->col < b->col);
}

static void shuffle(position *at, int64_t count)
{
    for (int64_t e = count - 1; e > 0; e--) {
        const int64_t other = random_below(e + 1);
        const position kept = at[e];
        at[e] = at[other];
        at[other] = kept;
    }
}

/* Sorted, and with only those duplicates that are asked for. */
static outline tidied(outline o, bool has_duplicates)
{
    outline tidy = {o.rows, o.cols};
    if (o.count)
        qsort(o.at, (size_t)o.count, sizeof *o.at, by_rows);
    for (int64_t e = 0; e < o.count; e++)
        if (e == 0 || by_rows(&o.at[e - 1], &o.at[e]))
            for (int64_t copies = has_duplicates && one_in(5) ? 2 + random_below(2) : 1; copies > 0; copies--)
                add_position(&tidy, o.at[e].row, o.at[e].col);
    return tidy;
}

static int64_t *starts_of_rows(outline sorted)
{
    int64_t *starts = scratch((size_t)(sorted.rows + 1) * sizeof *starts);
    for (int64_t e = 0; e < sorted.count; e++)
        starts[sorted.at[e].row + 1]++;
    for (int64_t i = 0; i < sorted.rows; i++)
        starts[i + 1] += starts[i];
    return starts;
}

typedef struct {
    outline stored; /* one position for each index */
    int64_t *offsets, offset_count;
} listing;

static listing compressed(outline o, encoding how)
{
    o = tidied(o, how.has_duplicates);
    int64_t *starts = starts_of_rows(o);
    for (int64_t i = 0; i < o.rows && how.is_unsorted && o.count; i++)
        shuffle(o.at + starts[i], starts[i + 1] - starts[i]);
    return (listing){o, starts, o.rows + 1};
}

/* A slice lies column by column, and is at times wider than its longest row. */
static listing sliced(listing csr, int64_t height)
{
    const int64_t rows = csr.stored.rows, slices = (rows + height - 1) / height, *starts = csr.offsets;
    listing ell = {{rows, csr.stored.cols}, scratch((size_t)(slices + 1) * sizeof(int64_t)), slices + 1};
    for (int64_t s = 0; s < slices; s++) {
        int64_t width = 0;
        for (int64_t i = s * height; i < (s + 1) * height && i < rows; i++)
            width = starts[i + 1] - starts[i] > width ? starts[i + 1] - starts[i] : width;
        width += one_in(4);
        for (int64_t k = 0; k < width; k++)
            for (int64_t i = s * height; i < (s + 1) * height; i++) {
                const bool is_entry = csr.stored.count && i < rows && starts[i] + k < starts[i + 1];
                add_position(&ell.stored, is_entry ? i : -1, is_entry ? csr.stored.at[starts[i] + k].col : -1);
            }
        ell.offsets[s + 1] = ell.stored.count;
    }
    return ell;
}

static listing listed(outline o, encoding how)
{
    const tg_sparse_format format = how.form.format;
    listing list = compressed(format == TG_CSC ? mirrored(o) : o, how);
    if (format == TG_CSC)
        list.stored = mirrored(list.stored);
    if (format == TG_COO && how.is_unsorted)
        shuffle(list.stored.at, list.stored.count);
    return format == TG_SLICED_ELL ? sliced(list, how.form.block) : list;
}

tg_type offset_type_of(const tg_pattern *form)
{
    return form->offset_type ? form->offset_type : form->index_type;
}

static void keep_arrays(sparse_pattern *p, listing list)
{
    tg_pattern *own = &p->own;
    p->offset_count = list.offset_count;
    p->index_count = list.stored.count;
    void *offsets = scratch((size_t)p->offset_count * size_of(offset_type_of(own)));
    void *rows = scratch((size_t)p->index_count * size_of(own->index_type));
    void *cols = scratch((size_t)p->index_count * size_of(own->index_type));
    for (int64_t i = 0; i < p->offset_count; i++)
        store(offset_type_of(own), offsets, i, (double)(list.offsets[i] + own->base));
    for (int64_t e = 0; e < p->index_count; e++) {
        const position at = list.stored.at[e];
        store(own->index_type, rows, e, (double)(at.row + own->base));
        store(own->index_type, cols, e, at.col < 0 ? -1 : (double)(at.col + own->base));
    }
    own->offsets = own->format == TG_COO ? NULL : offsets;
    own->row_indices = own->format == TG_COO || own->format == TG_CSC ? rows : NULL;
    own->col_indices = own->format == TG_CSC ? NULL : cols;
}

/* ---- Patterns ---- */

static outline rows_of(outline o, int64_t first, int64_t end)
{
    outline share = {end - first, o.cols};
    for (int64_t e = 0; e < o.count; e++)
        if (first <= o.at[e].row && o.at[e].row < end)
            add_position(&share, o.at[e].row - first, o.at[e].col);
    return share;
}

static void add_entries(outline *all, outline stored, int64_t first_row, encoding how)
{
    const int64_t grain = grain_of(how);
    for (int64_t e = 0; e < stored.count; e++)
        for (int64_t k = 0; k < grain * grain; k++) {
            const position at = stored.at[e];
            const int64_t i = how.form.blocks_by_columns ? k % grain : k / grain;
            const int64_t j = how.form.blocks_by_columns ? k / grain : k % grain;
            add_position(all, at.row < 0 ? -1 : (first_row + at.row) * grain + i, at.col * grain + j);
        }
}

static void note_pattern(const sparse_pattern *p, encoding how)
{
    static const char *const formats[] = {"COO", "CSR", "CSC", "sliced ELL", "BSR"};
    const tg_pattern *form = &how.form;
    note("%s(%d%s) %lld x %lld with %lld entries, %s and %s from %d%s%s", formats[form->format], (int)form->block,
         form->format == TG_BSR && form->blocks_by_columns ? " by columns" : "", (long long)p->rows, (long long)p->cols,
         (long long)p->entries, name_of(offset_type_of(form)), name_of(form->index_type), form->base,
         how.is_unsorted ? ", unsorted" : "", how.has_duplicates ? ", duplicates" : "");
    if (p->grid)
        note("rank %d has %lld rows", own_rank, (long long)p->own_rows);
}

/* Rank r gets the rows of the outline from cuts[r] to cuts[r + 1]. */
static sparse_pattern *cut_pattern(outline o, encoding how, tg_grid *grid, const int64_t *cuts)
{
    const int64_t grain = grain_of(how);
    sparse_pattern *p = scratch(sizeof *p);
    *p = (sparse_pattern){.rows = o.rows * grain, .cols = o.cols * grain, .grid = grid, .own = how.form};
    outline all = {p->rows, p->cols};
    for (int r = 0; r < rank_count; r++) {
        const listing list = listed(rows_of(o, cuts[r], cuts[r + 1]), how);
        const int64_t entries = list.stored.count * grain * grain;
        p->most_entries = entries > p->most_entries ? entries : p->most_entries;
        if (r == own_rank) {
            p->own_rows = (cuts[r + 1] - cuts[r]) * grain;
            p->first_own = all.count;
            p->own.entries = entries;
            keep_arrays(p, list);
        }
        add_entries(&all, list.stored, cuts[r], how);
    }
    p->entries = all.count;
    p->at = all.at;
    note_pattern(p, how);
    return p;
}

sparse_pattern *new_pattern(outline o, encoding how)
{
    int64_t *cuts = scratch((size_t)(rank_count + 1) * sizeof *cuts);
    for (int r = 1; r < rank_count; r++) {
        const int64_t left = o.rows - cuts[r - 1], fair = left / (rank_count - r + 1);
        cuts[r] = cuts[r - 1] + (one_in(6) ? 0 : one_in(10) ? left : random_below(2 * fair + 1));
    }
    cuts[rank_count] = o.rows;
    return cut_pattern(o, how, one_in(6) ? other_grid : test_grid, cuts);
}

sparse_pattern *new_even_pattern(outline o, encoding how, tg_grid *grid)
{
    int64_t *cuts = scratch((size_t)(rank_count + 1) * sizeof *cuts);
    for (int r = 0; r <= rank_count; r++)
        cuts[r] = r * o.rows / rank_count;
    return cut_pattern(o, how, grid, cuts);
}

/* ---- The library's side ---- */

memory_kind some_memory(void)
{
    const memory_kind memory = current_placement()->memory;
    return memory != ANY_MEMORY ? memory : (memory_kind)random_below(may_use_gpu() ? ANY_MEMORY : DEVICE_MEMORY);
}

#ifdef HAVE_CUDA
static void free_on_device(void *memory)
{
    (void)cudaFree(memory);
}

void *device_scratch(size_t bytes)
{
#ifdef HAVE_MPI
    if (test_grid)
        assert_cuda(cudaSetDevice(tg_grid_describe(test_grid)->gpu));
#endif
    void *memory = NULL;
    assert_cuda(cudaMalloc(&memory, bytes ? bytes : 1));
    at_test_end(free_on_device, memory);
    return memory;
}

void copy_across(void *to, const void *from, size_t bytes)
{
    assert_cuda(cudaMemcpy(to, from, bytes, cudaMemcpyDefault));
}
#else
void *device_scratch(size_t bytes)
{
    return scratch(bytes);
}

void copy_across(void *to, const void *from, size_t bytes)
{
    memcpy(to, from, bytes);
}
#endif

typedef struct {
    void *host, *device;
    size_t bytes;
} loan;

static const void *lend(loan *copy, const void *array, int64_t count, tg_type type)
{
    const bool is_on_device = some_memory() == DEVICE_MEMORY && !one_in(4);
    if (!array || count == 0)
        return NULL;
    copy->bytes = (size_t)count * size_of(type);
    copy->host = memcpy(scratch(copy->bytes), array, copy->bytes);
    if (!is_on_device)
        return copy->host;
    copy->device = device_scratch(copy->bytes);
    copy_across(copy->device, copy->host, copy->bytes);
    return copy->device;
}

static void spoil(const loan *copy)
{
    if (copy->host)
        memset(copy->host, 0x77, copy->bytes);
    if (copy->device)
        copy_across(copy->device, copy->host, copy->bytes);
}

static tg_status wrap_arrays(const sparse_pattern *p, tg_matrix *S, tg_type type, const tg_pattern *lent, void *values)
{
#ifdef HAVE_MPI
    if (p->grid)
        return tg_wrap_sparse_distributed(context, S, p->grid, type, p->rows, p->cols, p->own_rows, lent, values);
#endif
    return tg_wrap_sparse(context, S, type, p->rows, p->cols, lent, values);
}

tg_status wrap_pattern(const sparse_pattern *p, tg_matrix *S, tg_type type, void *values)
{
    loan copies[3] = {0};
    tg_pattern lent = p->own;
    lent.offsets = lend(&copies[0], lent.offsets, p->offset_count, offset_type_of(&lent));
    lent.row_indices = lend(&copies[1], lent.row_indices, p->index_count, lent.index_type);
    lent.col_indices = lend(&copies[2], lent.col_indices, p->index_count, lent.index_type);
    const tg_status status = wrap_arrays(p, S, type, &lent, values);
    for (int c = 0; c < COUNT(copies); c++)
        spoil(&copies[c]);
    return status;
}
