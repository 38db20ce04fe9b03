/* Precision strings, and the unit that each needs. */
#ifndef HEURISTICS_MATMUL_PRECISION_H
#define HEURISTICS_MATMUL_PRECISION_H

#include "tegula/heuristics.h"

typedef enum { UNIT_FP64, UNIT_FP32, UNIT_TF32, UNIT_FP16, UNIT_FP8, UNIT_FP4, UNIT_INT8 } unit;

typedef struct {
    unit unit;
    bool is_complex;
    double input_bytes, c_bytes, sum_bytes, d_bytes;
} precision;

extern const char VALID_PRECISIONS[];

bool parse_precision(const char *letters, precision *parsed);
const char *unit_name(unit u);
double unit_rate(const tg_rates *rates, unit u);

#endif
