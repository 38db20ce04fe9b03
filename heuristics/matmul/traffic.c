#include "heuristics/matmul/traffic.h"

enum { MARK_WORDS = 64, MOST_SAMPLED_BLOCKS = 8192 };

/* The tiles of one wave lie in so many rows and columns of tiles. */
typedef struct {
    double rows, cols;
} footprint;

/* Each half of the cache serves half of the multiprocessors, and both come to hold what all of them read. */
static double lost_share(const product *p, double bytes_between_uses)
{
    return smaller(1, larger(0, 2 * bytes_between_uses / (double)p->hardware->l2_cache - 0.5));
}

static footprint footprint_of_bands(const kernel *k, const cover *t)
{
    const bool goes_down = k->config.order == TG_DOWN_COLUMNS;
    const double along = goes_down ? t->down : t->across, beside = goes_down ? t->across : t->down;
    const double wave = smaller(t->slots, along * beside),
                 width = smaller(beside, larger(k->config.swizzle, wave / along));
    return goes_down ? (footprint){wave / width, width} : (footprint){width, wave / width};
}

static tg_extents launch_grid(const product *p, const kernel *k, const cover *t)
{
    const tg_backend *b = p->backend;
    const tg_extents grid = b->launch_grid ? b->launch_grid(p->asked, &k->config, b->arg)
                                           : (tg_extents){(int)t->down, (int)t->across, k->config.split_k};
    return (tg_extents){(int)larger(1, grid.m), (int)larger(1, grid.n), (int)larger(1, grid.k)};
}

/* Returns whether it is new. Indices that lie 4096 apart count as one. */
static bool mark(uint64_t marks[MARK_WORDS], int index)
{
    uint64_t *word = &marks[(unsigned)index / 64 % MARK_WORDS];
    const uint64_t bit = (uint64_t)1 << (unsigned)index % 64;
    const bool is_new = !(*word & bit);
    *word |= bit;
    return is_new;
}

/* Follows the backend's swizzler through the first wave. */
static footprint footprint_by_swizzler(const product *p, const kernel *k, const cover *t)
{
    const tg_extents grid = launch_grid(p, k, t);
    const int launched = (int)smaller(MOST_SAMPLED_BLOCKS, (double)grid.m * grid.n * grid.k);
    uint64_t rows[MARK_WORDS] = {0}, cols[MARK_WORDS] = {0};
    footprint seen = {0, 0};
    for (int i = 0, busy = 0; i < launched && busy < t->slots; i++) {
        const tg_extents block = {i % grid.m, i / grid.m % grid.n, i / grid.m / grid.n};
        const tg_extents tile = p->backend->swizzler(p->asked, &k->config, block, p->backend->arg);
        if (tile.m < 0)
            continue;
        busy++;
        seen.rows += mark(rows, tile.m);
        seen.cols += mark(cols, tile.n);
    }
    return (footprint){smaller(t->down, larger(1, seen.rows)), smaller(t->across, larger(1, seen.cols))};
}

static double launched_share(const product *p, const kernel *k, const cover *t)
{
    if (p->backend->launch_grid) {
        const tg_extents grid = launch_grid(p, k, t);
        return larger(1, (double)grid.m * grid.n * grid.k / (t->down * t->across * k->config.split_k));
    }
    if (!k->pads_bands)
        return 1;
    const double beside = k->config.order == TG_DOWN_COLUMNS ? t->across : t->down;
    const double band = beside >= 6 ? 8 : beside >= 3 ? 4 : beside;
    return rounded_up(beside / band) * band / beside;
}

bool depends_on_order(const product *p, const kernel *k)
{
    const double bytes = (p->m + p->n) * p->k * p->precision.input_bytes / k->config.split_k;
    return p->backend->launch_grid || p->backend->seconds || lost_share(p, bytes) > 0;
}

traffic traffic_of(const product *p, const kernel *k, const cover *t)
{
    const double depth = p->k * p->precision.input_bytes / k->config.split_k, a = p->m * depth, b = p->n * depth;
    const double copies = p->batch * k->config.split_k;
    traffic found = {.inputs = (a + b) * copies, .launched = launched_share(p, k, t)};
    if (lost_share(p, a + b) == 0)
        return found;
    const footprint wave = p->backend->swizzler ? footprint_by_swizzler(p, k, t) : footprint_of_bands(k, t);
    const double a_of_wave = a * wave.rows / t->down, b_of_wave = b * wave.cols / t->across;
    /* One operand is needed again by the next wave, and the other only by the next band. */
    const bool goes_down = k->config.order == TG_DOWN_COLUMNS;
    const double a_lost = lost_share(p, a_of_wave + (goes_down ? a - a_of_wave : 0) + b_of_wave);
    const double b_lost = lost_share(p, b_of_wave + (goes_down ? 0 : b - b_of_wave) + a_of_wave);
    found.again = copies * (a * (t->across / wave.cols - 1) * a_lost + b * (t->down / wave.rows - 1) * b_lost);
    return found;
}
