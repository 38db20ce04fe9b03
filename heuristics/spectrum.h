/* How a Hermitian eigenproblem is cut into tasks, and how long it takes. */
#ifndef HEURISTICS_SPECTRUM_H
#define HEURISTICS_SPECTRUM_H

#include "heuristics/model.h"

/* The diagonals below the main one that the first stage may leave. Fewer would bind its products by memory, and more
 * would not let a step of the chase stay in a multiprocessor's registers. */
enum { BAND = 64 };

typedef struct {
    int64_t tile;
    bool is_one_task; /* by LAPACK or cuSOLVER */
    double seconds;
} spectrum_plan;

/* The problem's work is m x m. `vectors` is how many are wanted. */
spectrum_plan best_spectrum_plan(const machine *m, const problem *p, int64_t vectors, bool may_be_one_task);
/* The same times, apart from the reduction. */
double stedc_time(const machine *m, work w, int64_t vectors);
double ormtr_time(const machine *m, work w, int64_t vectors);

/* No panel crosses a tile's edge. */
int64_t band_for(int64_t order, int64_t tile);
/* Of the tiles that each hold the reflectors of a batch of sweeps. It is a multiple of BAND. */
int64_t sweep_tile_for(const machine *m, int64_t order, int64_t element_bytes);
/* Eigenvectors are made in slabs of whole columns, so many in each. */
int64_t slab_width_for(const machine *m, int64_t rows, int64_t columns, int64_t element_bytes);
/* Whether the vectors of a tridiagonal matrix are made from the leaves of its tree up, or else from the top down. */
bool builds_from_leaves(const machine *m, int64_t order, int64_t vectors);
/* The first stage's reflectors that are applied to a slab at once. */
int64_t reflectors_at_once(const machine *m, int64_t order, int64_t tile, int64_t element_bytes);

#endif
