/* Random numbers that depend only on a seed and on their place, so on no tiling and no device. */
#ifndef CODELETS_ELEMENTS_NOISE_H
#define CODELETS_ELEMENTS_NOISE_H

#include <stdint.h>

/* Each element x gets a number added that is uniform within spread + relative_spread |x|. Without the latter, that
 * number replaces x. */
typedef struct {
    int64_t seed;
    double spread, relative_spread;
    int64_t row, col; /* of a tile's first element */
} noise;

#endif
