/* Reads a file into host memory, and tells its format by its content. */
#ifndef IO_FORMATS_H
#define IO_FORMATS_H

#include "io/sparse_array.h"

/* `array` gets the type and the shape even where the entries go to `sparse`. The caller frees both, after a failure
 * too. */
tg_status read_file(const char *path, tg_format format, host_array *array, sparse_array *sparse);

#endif
