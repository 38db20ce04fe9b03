#include "io/market.h"

#include <inttypes.h>

static double part_at(const host_array *array, size_t index)
{
    if (is_single(array->type))
        return (double)((const float *)array->data)[index];
    return ((const double *)array->data)[index];
}

/* Floats get 17 digits too, since they are read back as doubles. */
bool market_write(FILE *stream, const host_array *array)
{
    bool in_pairs = is_complex(array->type);
    int written = fprintf(stream, "%%%%MatrixMarket matrix array %s general\n%" PRId64 " %" PRId64 "\n",
                          in_pairs ? "complex" : "real", array->rows, array->cols);
    for (size_t i = 0; i < array_length(array) && written >= 0; i++)
        written = in_pairs ? fprintf(stream, "%.17g %.17g\n", part_at(array, 2 * i), part_at(array, 2 * i + 1))
                           : fprintf(stream, "%.17g\n", part_at(array, i));
    return written >= 0;
}
