/* LAPACK's side of QR, for judging ours. */
#ifndef TESTS_QR_REFLECTORS_H
#define TESTS_QR_REFLECTORS_H

#include "tests/support/model.h"

typedef struct {
    dense packed, tau;
} reflectors;

reflectors lapack_qr(dense A);
/* Its first columns. */
dense lapack_q(reflectors H, int64_t cols);
/* As LAPACK's gels. */
dense lapack_solution(dense A, dense B);

/* Its singular values fall geometrically from 1. */
dense tall_with_condition(tg_type type, int64_t rows, int64_t cols, double condition);
/* Upper triangular and numerically singular, though no element of its diagonal is small. */
dense deceptive_triangle(int64_t rows, int64_t cols);

/* Q is orthogonal, and each column of Q R is that of A, to working precision. */
void assert_qr_of(tg_type type, reflectors H, dense A);

#endif
