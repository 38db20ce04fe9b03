/* Matrix Market files. Call all of these in the C locale. */
#ifndef IO_MARKET_H
#define IO_MARKET_H

#include "io/input.h"
#include "io/sparse_array.h"

/* The entries of a coordinate file go to `sparse` unless that is NULL, and `array` then gets only the type and the
 * shape. The caller frees both, after a failure too. */
bool market_read(input_file *in, host_array *array, sparse_array *sparse);
/* They take a column-major host_array, and entry_arrays. Each gives false, with errno, if the stream fails. */
bool market_write(FILE *stream, const void *contents);
bool market_write_entries(FILE *stream, const void *contents);

#endif
