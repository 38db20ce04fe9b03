#include "io/npy.h"

#include <inttypes.h>

/* The data must start at a multiple of 64 bytes, and the longest sizes fit in two. */
enum { PREAMBLE_SIZE = 10, HEADER_SIZE = 128 - PREAMBLE_SIZE };

bool npy_write(FILE *stream, const void *contents)
{
    const host_array *array = contents;
    char header[HEADER_SIZE];
    size_t size = array_element_size(array), length = array_length(array);
    snprintf(header, sizeof header, "{'descr': '%c%c%d', 'fortran_order': True, 'shape': (%" PRId64 ", %" PRId64 "), }",
             NPY_NATIVE_ORDER, is_complex(array->type) ? 'c' : 'f', (int)size, array->rows, array->cols);
    const unsigned char version_and_size[] = {1, 0, HEADER_SIZE, 0};
    return fputs(NPY_MAGIC, stream) >= 0 && fwrite(version_and_size, sizeof version_and_size, 1, stream) == 1 &&
           fprintf(stream, "%-*s\n", HEADER_SIZE - 1, header) >= 0 &&
           fwrite(array->data, size, length, stream) == length;
}
