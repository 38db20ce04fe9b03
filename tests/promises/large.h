/* Problems in double that are too large for the model. Each is judged by its product with one random vector. */
#ifndef TESTS_PROMISES_LARGE_H
#define TESTS_PROMISES_LARGE_H

#include "tests/support/support.h"

/* All are in the placement's memory, and square. The product's inner size is `depth`. */
void assert_large_product(int64_t n, int64_t depth);
void assert_large_cholesky(int64_t n);
void assert_large_lu(int64_t n);
void assert_large_qr(int64_t n);
void assert_large_eigenproblem(int64_t n);
void assert_large_svd(int64_t n);

#endif
