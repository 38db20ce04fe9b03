/* The parts of tg_newton_schulz. */
#ifndef ALGORITHMS_POLAR_NEWTON_SCHULZ_H
#define ALGORITHMS_POLAR_NEWTON_SCHULZ_H

#include "algorithms/algorithms.h"

/* For as many steps as it has. */
void choose_coefficients(tg_type type, schulz_steps *steps);
/* A and X are tall views of the application's, and may be the same. `all` is the work of the whole call. */
void newton_schulz_in_tiles(call *c, const schulz_steps *steps, work all, view A, view X);

#endif
