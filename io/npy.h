/* NumPy's .npy files. */
#ifndef IO_NPY_H
#define IO_NPY_H

#include "io/input.h"

#define NPY_MAGIC "\x93NUMPY"
#define NPY_NATIVE_ORDER (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? '>' : '<')

/* The caller frees array->data, after a failure too. */
bool npy_read(input_file *in, host_array *array);
/* Takes a column-major host_array. Gives false, with errno, if the stream fails. */
bool npy_write(FILE *stream, const void *contents);

#endif
