/* Converts the application's pattern, in any of its formats. */
#ifndef RUNTIME_SPARSE_FORMATS_H
#define RUNTIME_SPARSE_FORMATS_H

#include "runtime/sparse/csr.h"
#include "runtime/sparse/indices.h"

/* Needs no lock. Returns whether the call may go on. *A is to be freed either way. */
bool convert_pattern(pattern_argument p, int64_t rows, int64_t cols, csr *A);

#endif
