/* The two products with which reflectors are applied, within a running job. */
#ifndef CODELETS_QR_PRODUCTS_H
#define CODELETS_QR_PRODUCTS_H

#include "codelets/leaf.h"

/* Blocks of V and of C, with the same rows in each pair. C is not conjugated, and W is stored as C is. */
typedef struct {
    const operand *V, *C;
    int length;
} paired_strips;

/* W = V^H C + beta W */
void project(job *j, paired_strips s, tg_scalar beta, operand W);
/* C = C - V W */
void subtract_products(job *j, paired_strips s, operand W);

#endif
