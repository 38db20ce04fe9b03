/* Hermitian matrices whose eigenvectors are hard to get right, and how eigenpairs are judged. */
#ifndef TESTS_EIGEN_SPECTRA_H
#define TESTS_EIGEN_SPECTRA_H

#include "tests/support/model.h"

typedef enum {
    RANDOM_SPECTRUM,
    CLUSTERED,
    REPEATED,
    GRADED_VALUES,
    GRADED_ELEMENTS,
    NEARLY_DIAGONAL, /* the squares of the other elements are subnormal */
    LOW_RANK,
    ALL_ONES,
    NEAR_OVERFLOW,
    NEAR_UNDERFLOW,
    /* The rest are real and tridiagonal. */
    ZERO_MATRIX,
    SPARSE_DIAGONAL,
    WILKINSON,
    GLUED_WILKINSON,
    BARELY_GLUED,
    LAPLACIAN,
    CLEMENT,
    GRADED_TRIDIAGONAL,
    WEAKLY_COUPLED,
    SPECTRUM_COUNT
} spectrum_kind;

enum { FIRST_TRIDIAGONAL = ZERO_MATRIX };

typedef struct {
    int64_t first, count;
} range;

tg_type real_type_of(tg_type type);
dense with_spectrum(spectrum_kind kind, tg_type type, int64_t n);
/* Often all of them. */
range random_range(int64_t n);
/* Sentinels, at times in a row or on a diagonal. */
view new_real_column(tg_type type, int64_t rows);
/* Of a random triangle of A, whose diagonal gets imaginary parts that must not count. *a is the whole matrix. */
view fill_hermitian(view A, dense values, dense *a);

dense lapack_eigenvalues(dense A);
/* Z diag(w) */
dense times_values(dense Z, dense w);
/* w ascends and is LAPACK's from `first` on. Z, unless it has no values, is orthonormal and has small residuals. */
void assert_eigenpairs(tg_type type, dense A, int64_t first, dense w, dense Z);
/* The same for a pencil, whose B has the condition that is given or less. */
void assert_pencil_solved(tg_type type, tg_pencil pencil, dense A, dense B, double condition, int64_t first, dense w,
                          dense Z);

#endif
