/* Copies between a diagonal view and the column that stands in for it. */
#ifndef RUNTIME_DIAGONAL_H
#define RUNTIME_DIAGONAL_H

#include "runtime/call.h"

/* B = A. One of them is a temporary with the type and the look of the other. */
void copy_diagonal(call *c, view A, view B);

#endif
