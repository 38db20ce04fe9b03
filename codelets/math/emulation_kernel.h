/* The kernels before and after the products of parts. They see a complex product as a real one: B and C have two rows
 * for each of their own, and A has a 2 x 2 block for each element. */
#ifndef CODELETS_MATH_EMULATION_KERNEL_H
#define CODELETS_MATH_EMULATION_KERNEL_H

#include "heuristics/emulation.h"
#include "runtime/job.h"

typedef struct {
    float re, im;
} float_factor;

/* Of the current GPU. */
C_LINKAGE bool has_bfloat16_units(void);

/* The parts are the high, middle and low one. Each is stored like the source, and is padded with zeros. */
C_LINKAGE void launch_split(const operand *source, bool is_left, const operand parts[], void *stream);

/* C = alpha sums + beta C. Where the sums are out of the range that parts serve, it takes A B in plain float. */
C_LINKAGE void launch_delivery(const operand *sums, float_factor alpha, const operand *A, const operand *B,
                               float_factor beta, const operand *C, void *stream);

#endif
