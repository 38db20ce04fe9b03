#ifndef BENCH_KERNELS_DEVICE_H
#define BENCH_KERNELS_DEVICE_H

#include "runtime/types.h"

/* Uniform on (-1, 1). The type is float, double or bfloat16. */
C_LINKAGE void launch_fill(tg_type type, void *data, int64_t count, uint64_t seed, void *stream);
/* Holds a stream back, so that the host can queue launches faster than it makes them. */
C_LINKAGE void launch_delay(double seconds, void *stream);
/* Adds the sums of the squares of x - y and of y to two doubles. */
C_LINKAGE void launch_compare(tg_type type, const void *x, const void *y, int64_t count, double *squares, void *stream);

#endif
