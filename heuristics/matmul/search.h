/* Finds the fastest configurations for a product. */
#ifndef HEURISTICS_MATMUL_SEARCH_H
#define HEURISTICS_MATMUL_SEARCH_H

#include "heuristics/matmul/kernel.h"

typedef struct {
    kernel kernel;
    double seconds;
} ranked;

/* Among so many results, a kernel is launched in at most two ways. With more room it may come more often. */
enum { USUAL_RESULTS = 16 };

/* Returns how many it found, the fastest first. `given` has the fields that are fixed, and may be NULL if none are. */
int search_kernels(const product *p, unsigned flags, unsigned fixed, const tg_matmul_config *given, ranked best[],
                   int room);

/* Why no product at all could have these fixed fields, as a clause, or NULL. */
const char *fixed_fault(unsigned fixed, const tg_matmul_config *c);
/* The best that agrees with `given` in the fixed fields, which must have no fault. It is itself unless another is
 * faster. */
bool improve_config(const product *p, unsigned flags, unsigned fixed, const tg_matmul_config *given, ranked *best);

/* Why a whole configuration cannot run the product, as a clause, or NULL. */
const char *config_fault(const product *p, const tg_matmul_config *config, kernel *described);

#endif
