/* Matrix Market files. Call both in the C locale. */
#ifndef IO_MARKET_H
#define IO_MARKET_H

#include "io/input.h"

/* The caller frees array->data, after a failure too. */
bool market_read(input_file *in, host_array *array);
/* Takes a column-major array. Gives false, with errno, if the stream fails. */
bool market_write(FILE *stream, const host_array *array);

#endif
