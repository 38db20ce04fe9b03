#include "io/listing.h"

#include "runtime/memory.h"

#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>

static const char routine[] = "tg_read";

typedef struct listed_entry {
    int32_t row, col;
    int64_t line; /* negative for a mirror image */
    double parts[2];
} listed_entry;

typedef struct {
    int64_t line; /* 0 while there is none */
    clash_kind kind;
    market_entry entry;
} clash;

bool add_entry(double *element, const market_entry *entry, int parts)
{
    for (int i = 0; i < parts; i++) {
        /* Adding to zero would lose the sign of -0. */
        double sum = element[i] == 0 ? entry->parts[i] : element[i] + entry->parts[i];
        if (isinf(sum) && isfinite(element[i]) && isfinite(entry->parts[i]))
            return false;
        element[i] = sum;
    }
    return true;
}

bool refuse_clash(input_file *in, clash_kind kind, const market_entry *entry)
{
    if (kind == SUM_OVERFLOWS)
        return input_fail(in, "the sum of this entry and its repeats is too large for double precision");
    return input_fail(in,
                      "both (%" PRId64 ", %" PRId64 ") and its mirror image are listed: keep one triangle, "
                      "or make the banner's symmetry general",
                      entry->row + 1, entry->col + 1);
}

static bool lacks_memory(const listing *list, input_file *in)
{
    in->status =
        report(TG_OUT_OF_MEMORY, 0, routine, "%s: out of memory after %" PRId64 " entries", in->path, list->count);
    return false;
}

static bool grow(listing *list, input_file *in)
{
    enum { FIRST_ROOM = 64 };
    /* Sorting takes as much again. */
    const int64_t most = node_memory_left() / (2 * (int64_t)sizeof *list->entries);
    const int64_t room = min64(max64(2 * list->room, FIRST_ROOM), most);
    listed_entry *entries = room > list->room ? realloc(list->entries, (size_t)room * sizeof *entries) : NULL;
    if (!entries)
        return lacks_memory(list, in);
    list->entries = entries;
    list->room = room;
    return true;
}

bool listing_append(listing *list, input_file *in, const market_entry *entry)
{
    if (list->count == list->room && !grow(list, in))
        return false;
    list->entries[list->count++] = (listed_entry){(int32_t)entry->row,
                                                  (int32_t)entry->col,
                                                  entry->is_mirror ? -in->line : in->line,
                                                  {entry->parts[0], entry->parts[1]}};
    return true;
}

static market_entry unpacked(const listed_entry *entry)
{
    return (market_entry){entry->row, entry->col, {entry->parts[0], entry->parts[1]}, entry->line < 0};
}

market_entry listing_entry(const listing *list, int64_t index, int64_t *line)
{
    *line = imaxabs(list->entries[index].line);
    return unpacked(&list->entries[index]);
}

static bool sort_into_rows(listing *list, input_file *in, int64_t *offsets, int64_t rows)
{
    listed_entry *sorted = calloc((size_t)max64(list->count, 1), sizeof *sorted);
    if (!sorted)
        return lacks_memory(list, in);
    for (int64_t i = 0; i < list->count; i++)
        offsets[list->entries[i].row + 1]++;
    counts_to_starts(offsets, rows);
    for (int64_t i = 0; i < list->count; i++)
        sorted[offsets[list->entries[i].row + 1]++] = list->entries[i];
    free(list->entries);
    list->entries = sorted;
    list->room = list->count;
    return true;
}

/* Both sorts keep repeats in the order of the file, so that their sum is the dense reader's to the bit. */
static void sort_by_insertion(listed_entry *entries, int64_t count)
{
    for (int64_t i = 1; i < count; i++) {
        const listed_entry next = entries[i];
        int64_t place = i;
        for (; place > 0 && entries[place - 1].col > next.col; place--)
            entries[place] = entries[place - 1];
        entries[place] = next;
    }
}

static void sort_by_byte(const listed_entry *from, listed_entry *to, int64_t count, int byte)
{
    int64_t offsets[UCHAR_MAX + 2] = {0};
    for (int64_t i = 0; i < count; i++)
        offsets[(from[i].col >> CHAR_BIT * byte & UCHAR_MAX) + 1]++;
    counts_to_starts(offsets, UCHAR_MAX + 1);
    for (int64_t i = 0; i < count; i++)
        to[offsets[(from[i].col >> CHAR_BIT * byte & UCHAR_MAX) + 1]++] = from[i];
}

/* In linear time, whatever the order. False when memory runs out. */
static bool sort_row(listed_entry *entries, int64_t count)
{
    enum { SHORT_ROW = 128 };
    /* Files are nearly always in the order of the rows or of the columns, and either leaves nothing to do. */
    int64_t sorted = 1;
    while (sorted < count && entries[sorted - 1].col <= entries[sorted].col)
        sorted++;
    if (sorted >= count)
        return true;
    if (count <= SHORT_ROW) {
        sort_by_insertion(entries, count);
        return true;
    }
    listed_entry *spare = calloc((size_t)count, sizeof *spare);
    if (!spare)
        return false;
    for (int byte = 0; byte < (int)sizeof entries->col; byte += 2) {
        sort_by_byte(entries, spare, count, byte);
        sort_by_byte(spare, entries, count, byte + 1);
    }
    free(spare);
    return true;
}

static void keep_earliest(clash *earliest, clash found)
{
    /* What a mirror image meets, its original meets too. */
    if (!found.entry.is_mirror && (earliest->line == 0 || found.line < earliest->line))
        *earliest = found;
}

/* Adds a sorted row to the `filled` entries of the array, and gives their new number. */
static int64_t merge_row(const listed_entry *entries, int64_t count, sparse_array *array, int64_t filled,
                         clash *earliest)
{
    const int parts = is_complex(array->type) ? 2 : 1;
    for (int64_t i = 0; i < count; i++) {
        const listed_entry *next = &entries[i];
        const market_entry entry = unpacked(next);
        if (i == 0 || next->col != next[-1].col)
            array->columns[filled++] = next->col;
        else if (next[-1].line < 0)
            keep_earliest(earliest, (clash){next->line, MIRROR_IS_LISTED, entry});
        if (!add_entry((double *)array->values + parts * (filled - 1), &entry, parts))
            keep_earliest(earliest, (clash){next->line, SUM_OVERFLOWS, entry});
    }
    return filled;
}

bool listing_compress(listing *list, input_file *in, sparse_array *array)
{
    in->status = sparse_allocate(array, list->count, routine, in->path);
    if (in->status || !sort_into_rows(list, in, array->offsets, array->rows))
        return false;
    clash earliest = {0};
    for (int64_t row = 0, start = 0; row < array->rows; row++) {
        const int64_t count = array->offsets[row + 1] - start;
        if (!sort_row(list->entries + start, count))
            return lacks_memory(list, in);
        array->offsets[row + 1] = merge_row(list->entries + start, count, array, array->offsets[row], &earliest);
        start += count;
    }
    if (earliest.line == 0)
        return true;
    in->line = earliest.line;
    return refuse_clash(in, earliest.kind, &earliest.entry);
}

void listing_free(listing *list)
{
    free(list->entries);
    *list = (listing){0};
}
