/* The Q of a reduction that is kept. */
#ifndef ALGORITHMS_EIGEN_REFLECTORS_H
#define ALGORITHMS_EIGEN_REFLECTORS_H

#include "algorithms/eigen/stages.h"

/* Nothing in it changes once it is made. No view of its matrices gets out, so they keep their failure. */
struct tg_reflectors {
    tg_matrix packed, tau, sweeps;
    int64_t tile, width, sweep_tile;
};

#endif
