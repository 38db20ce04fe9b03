#include "io/market.h"

#include "io/entries.h"

#include <inttypes.h>

static bool write_banner(FILE *stream, const char *layout, tg_type type)
{
    return fprintf(stream, "%%%%MatrixMarket matrix %s %s general\n", layout, is_complex(type) ? "complex" : "real") >=
           0;
}

/* Floats get 17 digits too, since they are read back as doubles. */
static bool write_value(FILE *stream, const host_array *array, size_t index, bool conjugated)
{
    if (!is_complex(array->type))
        return fprintf(stream, "%.17g\n", array_part(array, index)) >= 0;
    const double imaginary = array_part(array, 2 * index + 1);
    return fprintf(stream, "%.17g %.17g\n", array_part(array, 2 * index), conjugated ? -imaginary : imaginary) >= 0;
}

bool market_write(FILE *stream, const void *contents)
{
    const host_array *array = contents;
    bool is_written = write_banner(stream, "array", array->type) &&
                      fprintf(stream, "%" PRId64 " %" PRId64 "\n", array->rows, array->cols) >= 0;
    for (size_t i = 0; i < array_length(array) && is_written; i++)
        is_written = write_value(stream, array, i, false);
    return is_written;
}

static bool write_place(FILE *stream, int64_t row, int64_t col)
{
    return fprintf(stream, "%" PRId64 " %" PRId64 " ", row + 1, col + 1) >= 0;
}

static bool is_shown(const entry_arrays *entries, int64_t index)
{
    const int64_t row = entries->row_of[index], col = entries->col_of[index];
    const look seen = entries->look;
    return row >= 0 && col - row >= seen.lowest && col - row <= seen.highest && !(seen.unit && row == col);
}

bool market_write_entries(FILE *stream, const void *contents)
{
    const entry_arrays *entries = contents;
    const host_array values = {.type = entries->type, .data = entries->values};
    const int64_t ones = entries->look.unit ? min64(entries->rows, entries->cols) : 0;
    int64_t count = ones;
    for (int64_t i = 0; i < entries->count; i++)
        count += is_shown(entries, i);

    bool is_written =
        write_banner(stream, "coordinate", entries->type) &&
        fprintf(stream, "%" PRId64 " %" PRId64 " %" PRId64 "\n", entries->rows, entries->cols, count) >= 0;
    for (int64_t i = 0; i < entries->count && is_written; i++)
        if (is_shown(entries, i))
            is_written = write_place(stream, entries->row_of[i], entries->col_of[i]) &&
                         write_value(stream, &values, (size_t)i, entries->look.conjugated);
    for (int64_t k = 0; k < ones && is_written; k++)
        is_written = write_place(stream, k, k) && fputs(is_complex(entries->type) ? "1 0\n" : "1\n", stream) >= 0;
    return is_written;
}
