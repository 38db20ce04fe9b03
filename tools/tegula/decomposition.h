/* What svd and polar share: one matrix of any shape, which is taken apart. All that returns bool tells its own failure.
 */
#ifndef TOOLS_TEGULA_DECOMPOSITION_H
#define TOOLS_TEGULA_DECOMPOSITION_H

#include "tools/tegula/checks.h"
#include "tools/tegula/measure.h"

typedef struct {
    const char *path;
    const number_type *type;
    tg_matrix A; /* as read, and then in the working type */
    dense original;
    measurement measured;
} decomposition;

/* A NULL type is that of the file. */
bool read_input(decomposition *d, const number_type *asked);
/* Checks the values, and that the host has room for them and for results of so many elements. */
bool prepare_input(decomposition *d, double elements_of_results);
/* Of the measured call. */
bool check_status(const decomposition *d, tg_status status, const char *what_overflows);
void report_input(const decomposition *d, const char *problem);
/* A residual of NULL is not known. */
void report_factors(const double *residual, double orthogonality);
void free_input(decomposition *d);

#endif
