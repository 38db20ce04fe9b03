/* Puts a call's questions to the heuristics: which tile size, and how many partial sums? */
#ifndef RUNTIME_PLAN_H
#define RUNTIME_PLAN_H

#include "heuristics/spectrum.h"
#include "runtime/task.h"
#include "runtime/trace/workload.h"

/* For the work on the arguments that the call has required, which its context then expects. Each also sets the call's
 * tile and seconds. */
int64_t plan(call *c, work w);
/* With two triangles, one after the other. The first may have pivots. */
int64_t plan_solves(call *c, work each, bool has_pivots);
/* For GEQRF and ORMQR. */
int64_t plan_reflections(call *c, work w);
/* C = A B, or a rank update by so many terms of that form. */
cutting plan_product(call *c, work_kind kind, int terms, view A, view B, view C);
/* For the eigenvalues of a triangle, and so many vectors. */
spectrum_plan plan_spectrum(call *c, view A, int64_t vectors, bool may_be_one_task);
spectrum_plan plan_generalized_spectrum(call *c, view A, int64_t vectors, bool is_factored);
/* For Newton-Schulz on a tall X, whose split is that of X^T X. Several ranks may each work alone on their own rows. */
cutting plan_schulz(call *c, work all, view X, int ranks_alone);
/* For work whose cutting and time are known. */
void plan_in_tiles(call *c, work w, int64_t nb, double seconds);
void plan_in_slabs(call *c, work w, int64_t width, double seconds);
/* For the stages of a call that work on its temporaries. The first only asks. */
cutting cutting_for_stage(const call *c, work w);
/* Of a triangle that is in tiles of nb. */
spectrum_plan expect_spectrum(call *c, tg_type type, int64_t order, int64_t vectors, int64_t nb);
void expect_stage(call *c, work w, int64_t nb, int times);
/* Whether one task on a GPU can take all of the call's matrices, and so much scratch memory. */
bool suits_one_gpu_task(const call *c, double scratch_bytes);
/* For a dry call without such work: by the elements that it has used so far, in the tiles that they lie in. */
void plan_elements(call *c);

/* The tile size of a storage that work by element has left whole. Other work cuts it as it needs. */
static const int64_t UNCUT = INT32_MAX;

/* What a factorization of the storage's shape would want or, if it is thin, its Gram matrix. */
int64_t natural_tile(const call *c, storage *s);
/* Whether work by element on A is better done in one task than in natural tiles. */
bool is_best_uncut(const call *c, view A);
/* Within which StarPU can count the elements of the storage's tiles. */
int64_t largest_tile_of(const storage *s);
/* The same for all of the call's arguments. */
int64_t largest_common_tile(const call *c);

/* On a grid, whether every rank has one. */
bool has_gpu(const call *c);

#endif
