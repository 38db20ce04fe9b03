/* The calls that random pipelines are made of, by topic. Each routine of the manual's support table must have a step:
 * scripts/check-manual sees to that. */
#ifndef TESTS_STEPS_STEPS_H
#define TESTS_STEPS_STEPS_H

#include "tests/pipelines/pipeline.h"

enum { LONGEST_SIDE = POOL_ORDER - 4 };

/* Each ends with a row that has no name. */
extern const routine copy_routines[], element_routines[], product_routines[], solver_routines[], qr_routines[],
    eigen_routines[], svd_routines[], factor_routines[], wait_routines[];

/* ---- Choosing operands ---- */

int64_t random_side(void);
view random_view(pipeline *p, int64_t rows, int64_t cols);
view any_view(pipeline *p);
view random_part(view A, int part_count);
/* Sets s->side, and gives a matrix that a square of that order can multiply from there. */
view random_beside(pipeline *p, step *s, int64_t order);
bool recall_square(pipeline *p, view *recalled);
bool recall_triangle(pipeline *p, view *triangle);
void add_input(step *s, view A);
/* Each adds an input. */
bool recall_square_input(pipeline *p, step *s);
bool recall_triangle_input(pipeline *p, step *s);
/* For a call that works in place. */
bool propose_in_square(pipeline *p, step *s);
bool propose_in_triangle(pipeline *p, step *s);
void choose_factors(step *s, tg_type type, int64_t inner);
/* Then they may be a mirror or in place by chance, and the model would expect a refusal. */
bool start_together(view A, view B);
tg_matrix input(const step *s, int index);

/* ---- Judging them ---- */

/* Then a solve amplifies errors little, and the sign of each pivot is that of the diagonal. */
bool is_dominant(dense T);
bool is_dominant_and_positive(dense T);
/* L, of a view that holds L or its adjoint. */
dense as_lower_factor(view T);
dense inverse_of(dense A);
/* alpha A B + beta C, or from the right, for the step's alpha, side and output C. */
dense sided_product_plus(const step *s, dense A, dense B, tg_scalar beta);

/* ---- Steps of several calls, whose matrices are freed while the calls are in flight ---- */

typedef struct {
    tg_context *ctx;
    tg_type type;
    tg_status status; /* of the first call that was refused. The later ones then refuse its zeroed matrix */
    tg_matrix made[8];
    int made_count;
    tg_factor *factor;
} chain;

chain begin_chain(tg_context *ctx, const step *s);
void link_call(chain *c, tg_status status);
tg_matrix chain_create(chain *c, tg_type type, int64_t rows, int64_t cols);
/* A triangle stays one. */
tg_matrix chain_clone(chain *c, view A);
/* Once in a chain. */
const tg_factor *chain_factorize(chain *c, tg_method method, unsigned flags, view A);
/* The step's output becomes alpha U diag(values) VH, which no choice of the vectors' signs changes. */
void chain_multiply_back(chain *c, const step *s, tg_matrix U, tg_matrix values, tg_matrix VH);
/* With its last call. */
tg_status end_chain(chain *c, tg_status status);

#endif
