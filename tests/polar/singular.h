/* Matrices whose singular vectors are hard to get right, and how polar factors and SVDs are judged. */
#ifndef TESTS_POLAR_SINGULAR_H
#define TESTS_POLAR_SINGULAR_H

#include "tests/eigen/spectra.h"
#include "tests/support/sweep.h"

typedef enum {
    RANDOM_ELEMENTS,
    ORTHONORMAL,
    CONDITION_1E4,
    CONDITION_1E8,
    CONDITION_1E12,
    CONDITION_1E16,
    ONE_SMALL_VALUE,
    ONE_LARGE_VALUE,
    ZEROS_AND_REPEATS,
    /* These need pivoting in a plain QDWH. */
    GROWING_COLUMNS,
    GROWING_ROWS,
    NEARLY_EQUAL_COLUMNS,
    KAHAN,
    /* These stay exactly singular through a plain QDWH. */
    EQUAL_COLUMNS,
    TWO_EQUAL_ROWS_ALONE,
    ONLY_ONES,
    SHIFT_MATRIX,
    FEW_ON_DIAGONAL,
    ONLY_ZEROS,
    /* Extreme scales. */
    HUGE_ELEMENTS,
    TINY_ELEMENTS,
    SHAPING_COUNT
} shaping;

/* Rounded to the type. */
dense shaped(shaping kind, tg_type type, int64_t m, int64_t n);
/* This run's share of all kinds in all the layouts. */
void for_hard_matrices(tg_type type, const layout layouts[], int count,
                       void (*check)(tg_type type, shaping kind, dense A));
/* With random vectors. s has min(m, n) values. */
dense with_singular_values(tg_type type, int64_t m, int64_t n, dense s);
dense part_of_dense(dense A, int64_t rows, int64_t cols);

typedef struct {
    dense U, s, VH;
} dense_svd;

/* A thin one. */
dense_svd lapack_svd(dense A);

/* Its columns, or if it is wide its rows. */
void assert_orthonormal(tg_type type, dense U);
/* H may be without values. */
void assert_polar(tg_type type, dense A, dense U, dense H);
/* U and VH may each be without values. */
void assert_svd(tg_type type, dense A, dense_svd found);

#endif
