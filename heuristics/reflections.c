#include "heuristics/reflections.h"

#include "heuristics/streaming.h"

#include <math.h>

enum { TILES_OF_A_LONG_COLUMN = 64 };
/* Below this height for its width, idle cores do more for a panel by sharing its products. */
enum { LEAST_STEEPNESS = 64, STEEPNESS_OF_A_RUN = 16 };
enum { LEAST_ROWS_OF_A_RUN = 1024, TASKS_FOR_A_PROCESSOR = 3 };
enum { LARGEST_BUNDLED_TILE = 160, LEAST_BUNDLED_COLUMNS = 4, BUNDLE_WIDTH = 768, MOST_TILES_DOWN_A_BUNDLE = 2048 };

static int64_t from_one_to(int64_t most, int64_t wanted)
{
    return (int64_t)fmax(1, fmin((double)most, (double)wanted));
}

int64_t widest_panel(int64_t tile, int64_t reflectors)
{
    return from_one_to(reflectors, from_one_to(WIDEST_PANEL, tile));
}

int64_t largest_useful_tile(work w)
{
    return w.n <= WIDEST_PANEL ? INT64_MAX
                               : WIDEST_PANEL * pieces_in(w.m, (int64_t)TILES_OF_A_LONG_COLUMN * WIDEST_PANEL);
}

/* The reflectors of a bundle are copied into one tile, and all of its tiles are one task's operands. */
int columns_in_bundle(const machine *m, int64_t rows, int64_t columns, int64_t tile)
{
    const bool is_grid_of_cores = grid_ranks(m) > 1 && m->processors[ON_GPU].count == 0;
    const bool pays = tile <= LARGEST_BUNDLED_TILE && columns >= LEAST_BUNDLED_COLUMNS;
    const bool fits = rows <= LARGEST_TILE && pieces_in(rows, tile) <= MOST_TILES_DOWN_A_BUNDLE;
    return is_grid_of_cores && pays && fits ? (int)from_one_to(MOST_IN_A_BUNDLE, BUNDLE_WIDTH / tile) : 1;
}

int64_t runs_in_panel(const processor *p, int64_t rows, int64_t width)
{
    if (rows < LEAST_STEEPNESS * width)
        return 1;
    return from_one_to(p->count, from_one_to(rows / LEAST_ROWS_OF_A_RUN, rows / (STEEPNESS_OF_A_RUN * width)));
}

int64_t runs_in_update(const processor *p, int64_t rows, int64_t columns)
{
    const int64_t tasks = p->count > 1 ? (int64_t)TASKS_FOR_A_PROCESSOR * p->count : 1;
    return from_one_to(rows / LEAST_ROWS_OF_A_RUN, pieces_in(tasks, columns > 0 ? columns : 1));
}

int64_t runs_to_fit_gpu(const machine *m, double bytes)
{
    /* Runs are whole tiles, so some are longer than their share. */
    return fits_on_gpu(m, bytes) ? 1 : (int64_t)ceil(2 * bytes / fmax(largest_gpu_task(m), 1));
}

/* A column of up to eight squares is never cut. The runs of a longer one each add a triangle to the top's task. */
double bytes_for_panels(work w, int64_t tile)
{
    const double width = (double)widest_panel(tile, w.n), row = element_bytes(w) * fmin((double)w.n, (double)tile);
    const double column = row * (double)w.m, first_tile = row * fmin((double)w.m, (double)tile);
    const double triangle = element_bytes(w) * width * width;
    return triangle + fmin(column, first_tile + fmax(8 * width * row, sqrt(2 * column * triangle) + triangle));
}
