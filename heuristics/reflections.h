/* How QR cuts its work within a tiling: into panels of reflectors, and a column into runs of tiles. */
#ifndef HEURISTICS_REFLECTIONS_H
#define HEURISTICS_REFLECTIONS_H

#include "heuristics/model.h"

/* A wider panel makes the products deeper, but the work on its triangle is extra. */
enum { WIDEST_PANEL = 1024 };

/* A large tile holds several panels. */
int64_t widest_panel(int64_t tile, int64_t reflectors);
/* The panels of one tile cannot look ahead, so only a thin or very tall matrix gains by larger tiles. */
int64_t largest_useful_tile(work w);

enum { MOST_IN_A_BUNDLE = 12 };
/* How many of a rank's `columns` of tiles a task updates at once. */
int columns_in_bundle(const machine *m, int64_t rows, int64_t columns, int64_t tile);

/* Both are for the rows that one rank holds. */
/* The runs that are factored side by side, before their triangles are factored together. */
int64_t runs_in_panel(const processor *p, int64_t rows, int64_t width);
/* The runs that are updated side by side, in each of so many columns of tiles. */
int64_t runs_in_update(const processor *p, int64_t rows, int64_t columns);
/* The least that a GPU must allow a task, for the panels of that factorization to fit whole or in runs. */
double bytes_for_panels(work w, int64_t tile);
/* The fewest with which a task on a strip of so many bytes fits a GPU. */
int64_t runs_to_fit_gpu(const machine *m, double bytes);

#endif
