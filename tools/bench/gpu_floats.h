/* Conversions on the default stream, which owe nothing to the library that they help to check. */
#ifndef BENCH_GPU_FLOATS_H
#define BENCH_GPU_FLOATS_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

void launch_narrowing(float *to, const double *from, int64_t count);
void launch_widening(double *to, const float *from, int64_t count);

#ifdef __cplusplus
}
#endif
#endif
