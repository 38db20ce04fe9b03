/* What add, scale, divide and fill share. */
#ifndef ALGORITHMS_ELEMENTS_COMBINE_H
#define ALGORITHMS_ELEMENTS_COMBINE_H

#include "algorithms/algorithms.h"

/* That B can take the result for A, whose very view it may be. */
bool require_result_for(call *c, int position, tg_matrix B, tg_matrix A);
/* That D can weigh the elements of B, which is argument `output`. */
bool require_weights_for(call *c, int position, tg_matrix D, int output, tg_matrix B);

/* task_combine for views of the application's. */
void combine(call *c, combination how, view D, view A, view B);
/* Likewise task_fill. */
void fill(call *c, view D, view B);

#endif
