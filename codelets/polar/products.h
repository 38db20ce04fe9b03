/* The Newton-Schulz iteration as a sequence of products, which one task or a graph of tiles can carry out. */
#ifndef CODELETS_POLAR_PRODUCTS_H
#define CODELETS_POLAR_PRODUCTS_H

#include "runtime/types.h"

enum { MOST_SCHULZ_STEPS = 256 };

/* X = X (a I + b X^T X + c (X^T X)^2) */
typedef struct {
    double a, b, c;
} schulz_step;

typedef struct {
    bool normalizes;
    int count;
    schulz_step each[MOST_SCHULZ_STEPS];
} schulz_steps;

/* Bfloat16 is worked on as half, whose three more bits the iteration on X^T X needs. */
static inline tg_type working_type(tg_type type)
{
    return type == TG_BFLOAT16 ? TG_HALF : type;
}

/* By which X is multiplied meanwhile, so that the elements of a large one are not subnormal. */
static inline double working_scale(tg_type type)
{
    return working_type(type) == TG_HALF ? 256 : 1;
}

/* The matrices: two in the shape of X, which starts in the first, and symmetric squares. */
enum { TALL_SLOTS = 2, SLOTS = TALL_SLOTS + 4 };

/* result = alpha left right + beta addend + shift I, where a tall `left` is transposed if the result is a square. The
 * result is none of the others, and what has a factor of 0 is not read. */
typedef struct {
    int result, left, right, addend;
    double alpha, beta, shift;
} schulz_product;

typedef struct {
    void (*multiply)(void *arg, schulz_product p);
    void *arg;
} schulz_multiplier;

/* Whether X is so tall that steps on X^T X alone save work. Otherwise only two of the squares are used. */
static inline bool iterates_on_gram(int64_t rows, int64_t cols)
{
    return 2 * rows > 3 * cols;
}

/* Returns the slot of the result. */
int multiply_out(const schulz_steps *steps, tg_type type, bool on_gram, schulz_multiplier by);
/* As the depth of one product into a square that has as many operations. */
int64_t schulz_depth(const schulz_steps *steps, int64_t rows, int64_t cols);

#endif
