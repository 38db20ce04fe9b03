/* The reference: host matrices in complex double, computed by plain loops, BLAS and LAPACK. All are scratch memory. */
#ifndef TESTS_SUPPORT_DENSE_H
#define TESTS_SUPPORT_DENSE_H

#include "tests/support/support.h"

#include <complex.h>
#include <math.h>

/* The first types are those of BLAS. */
enum { TYPE_COUNT = TG_COMPLEX_DOUBLE + 1, FLOATING_TYPE_COUNT = TG_BFLOAT16 + 1, EVERY_TYPE_COUNT = TG_INT64 + 1 };
enum { RESIDUAL_LIMIT = 30 };

typedef struct {
    int64_t rows, cols;
    tg_scalar *values;
} dense;

#define AT(A, i, j) ((A).values[(i) + (j) * (A).rows])
#define FOR_EACH_ELEMENT(A, i, j)               \
    for (int64_t(j) = 0; (j) < (A).cols; (j)++) \
        for (int64_t(i) = 0; (i) < (A).rows; (i)++)

bool is_complex(tg_type type);
bool is_integer(tg_type type);
size_t size_of(tg_type type);
double unit_roundoff(tg_type type);
const char *name_of(tg_type type);
/* Drops the imaginary part for a real type. */
tg_scalar scalar_for(tg_type type, tg_scalar value);
tg_scalar load(tg_type type, const void *array, int64_t index);
/* An integer is cut toward zero and saturates, and NaN becomes the least one. */
void store(tg_type type, void *array, int64_t index, tg_scalar value);

/* One sequence, for the main thread. Each test starts it anew. */
void seed_random(uint64_t seed);
int64_t random_below(int64_t limit);
bool one_in(int64_t count);
/* Each part is within (-1, 1), or an integer within (-100, 100). */
tg_scalar random_scalar(tg_type type);

dense constant(int64_t rows, int64_t cols, tg_scalar value);
dense identity(int64_t n);
dense random_dense(tg_type type, int64_t rows, int64_t cols);
/* Hermitian, with a diagonal from 2 to 3 and the rest random times `coupling`. */
dense random_hermitian(tg_type type, int64_t n, double coupling);
/* Positive definite. Its triangles are well conditioned too, with a unit diagonal or without. */
dense well_conditioned(tg_type type, int64_t n);
/* Positive definite, with eigenvalues spread geometrically and random eigenvectors. */
dense ill_conditioned(tg_type type, int64_t n, double condition);
/* R of A = Q R, which has A's condition. */
dense triangular_factor(dense A);

/* As in BLAS, an operand whose factor is 0 is not read. */
dense scaled(tg_scalar alpha, dense A);
dense product_plus(tg_scalar alpha, dense A, dense B, tg_scalar beta, dense C);
dense product(dense A, dense B);
dense adjoint_of(dense A);
dense under_op(tg_op op, dense A);
dense rounded_to(tg_type type, dense A);
dense with_real_diagonal(dense A);
/* The Hermitian matrix of which T holds one triangle, and zeros in the other. */
dense hermitian_from(dense T);
double norm_of(tg_norm_kind kind, dense A);
double one_norm(dense A);
double largest(dense A);

void assert_close_at(const char *file, int line, dense actual, dense expected, double unit);
/* LAPACK's test: |actual - expected| / (scale n eps) is below 30, in the 1-norm. */
#define assert_close(actual, expected, scale, n, type) \
    assert_close_at(__FILE__, __LINE__, actual, expected, fmax((double)(n), 1) * unit_roundoff(type) * (scale))
#define assert_equal(actual, expected) assert_close_at(__FILE__, __LINE__, actual, expected, 0)

#endif
