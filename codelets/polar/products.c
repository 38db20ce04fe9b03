/* A run of steps needs X only at its ends. With R = X^T X, a step is Z = a I + b R + c R^2 and R = Z R Z, and X is then
 * multiplied by the product of the Z. */
#include "codelets/polar/products.h"

#include <math.h>

enum { LONGEST_RUN = 3 };

/* Rounding gives R negative eigenvalues, which each step multiplies by a^2. In half, more than this makes them diverge.
 */
static const double LARGEST_GROWTH = 256;

typedef struct {
    int R, Z, Q, spare;
} squares;

static int length_of_run(const schulz_step *steps, int left)
{
    int length = 1;
    double growth = steps[0].a * steps[0].a;
    for (; length < left && length < LONGEST_RUN && growth <= LARGEST_GROWTH; length++)
        growth *= steps[length].a * steps[length].a;
    return length;
}

/* result = left Z, for a Z that lacks so much of its diagonal. */
static void multiply_by_step(schulz_multiplier by, int result, int left, int Z, double lacking)
{
    by.multiply(by.arg, (schulz_product){result, left, Z, left, 1, .beta = lacking});
}

/* Returns the slot of the product of its Z. The later ones leave a I to the products, which saves a kernel each. */
static int run_on_gram(const schulz_step *steps, int length, schulz_multiplier by)
{
    squares s = {TALL_SLOTS, TALL_SLOTS + 2, TALL_SLOTS + 1, TALL_SLOTS + 3};
    for (int i = 0; i < length; i++) {
        const int Z = i == 0 ? s.Q : s.Z;
        const double lacking = i == 0 ? 0 : steps[i].a;
        by.multiply(by.arg, (schulz_product){Z, s.R, s.R, s.R, steps[i].c, steps[i].b, steps[i].a - lacking});
        if (i + 1 < length) {
            multiply_by_step(by, s.spare, s.R, Z, lacking);
            multiply_by_step(by, s.R, s.spare, Z, lacking);
        }
        if (i > 0) {
            multiply_by_step(by, s.spare, s.Q, Z, lacking);
            s = (squares){s.R, s.Z, s.spare, s.Q};
        }
    }
    return s.Q;
}

int multiply_out(const schulz_steps *steps, tg_type type, bool on_gram, schulz_multiplier by)
{
    const double scale = working_scale(type);
    int X = 0;
    for (int done = 0, length = 0; done < steps->count; done += length, X = 1 - X) {
        length = on_gram ? length_of_run(steps->each + done, steps->count - done) : 1;
        by.multiply(by.arg, (schulz_product){TALL_SLOTS, X, X, .alpha = 1 / (scale * scale)});
        const int Q = run_on_gram(steps->each + done, length, by);
        by.multiply(by.arg, (schulz_product){1 - X, X, Q, .alpha = 1});
    }
    return X;
}

typedef struct {
    int64_t rows, cols, depth;
} tally_of_depth;

static void add_depth(void *arg, schulz_product p)
{
    tally_of_depth *t = arg;
    t->depth += p.alpha == 0 ? 0 : p.left < TALL_SLOTS ? t->rows : t->cols;
}

int64_t schulz_depth(const schulz_steps *steps, int64_t rows, int64_t cols)
{
    tally_of_depth t = {rows, cols, 0};
    multiply_out(steps, TG_FLOAT, iterates_on_gram(rows, cols), (schulz_multiplier){add_depth, &t});
    return t.depth;
}
