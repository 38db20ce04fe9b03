/* What the sparse routines should give, by plain loops in double, and how far rounding may take each element from it.
 */
#ifndef TESTS_SPARSE_SPARSE_REFERENCE_H
#define TESTS_SPARSE_SPARSE_REFERENCE_H

#include "tests/sparse/sparse_model.h"

typedef struct {
    dense value, slack;
} estimate;

/* alpha S X + beta Y, with one member of S. An operand whose factor is 0 is not read. */
estimate product_estimate(tg_scalar alpha, sparse_view S, int64_t member, dense X, tg_scalar beta, dense Y);
/* These two have the shape of the image. A and B have an element for each member. */
estimate sampled_estimate(tg_scalar alpha, const dense *A, const dense *B, tg_scalar beta, sparse_view S);
estimate softmax_estimate(sparse_view S);
estimate exactly(dense value);

void assert_within_at(const char *file, int line, dense actual, estimate expected);
#define assert_within(actual, expected) assert_within_at(__FILE__, __LINE__, actual, expected)
/* S Y = alpha X, with the backward error of substitution in each row. */
void assert_solves(tg_scalar alpha, sparse_view S, dense X, dense Y);

#endif
