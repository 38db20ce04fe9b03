#include "tools/bench/sweep.h"

#include <inttypes.h>
#include <math.h>

/* A contestant whose fastest run is this far behind drops out. A first run may also load kernels. */
static const double HOPELESS = 1.25, LOADING_SECONDS = 0.02;
/* For rounds beyond the least. Cores vary more from run to run than good tile sizes differ. */
static const double ENOUGH_SECONDS = 0.04, ENOUGH_SECONDS_ON_CORES = 3;

static void set_number(tg_context *ctx, const char *option, int64_t number)
{
    char text[24];
    snprintf(text, sizeof text, "%" PRId64, number);
    must(tg_set(ctx, option, number ? text : "auto"));
}

static contestant new_contestant(int64_t tile, int split)
{
    contestant c = {tile, split, .fastest = HUGE_VAL};
    must(tg_context_create(&c.ctx));
    set_number(c.ctx, "tile", tile);
    set_number(c.ctx, "split_k", split);
    return c;
}

static double tiles_in(int size, int64_t tile)
{
    return ceil(size / (double)tile);
}

/* Leaves out what plainly cannot win: tasks too many for their overhead, or too few for the cores. */
static bool is_worth_trying(shape s, int64_t tile, int split)
{
    const double results = tiles_in(s.m, tile) * tiles_in(s.n, tile), steps = tiles_in(s.k, tile);
    const tg_device_info *workers = NULL;
    must(tg_device(s.placement == HOST ? 0 : 1, &workers));
    if (split > 1 && (!is_product(s) || split > steps || results * split > 2 * workers->workers))
        return false;
    if (s.placement == HOST)
        return results * steps <= 40000 && 2 * results * split >= workers->workers && (is_product(s) || tile <= 1024);
    return is_product(s) ? results * steps <= 130 : tile >= 512 && steps <= 20 && (steps == 1 || steps >= 3);
}

int list_contestants(shape s, int64_t chosen, contestant list[MOST_CONTESTANTS])
{
    static const int tiles[] = {128,  192,  256,  320,  384,  448,  512,  640,   768,   1024, 1280,
                                1536, 1792, 2048, 2560, 3072, 4096, 8192, 16384, 32768, 65472};
    const int longest = (int)fmax(s.k, fmax(s.m, s.n));
    const bool may_split = s.k > 2 * fmax(s.m, s.n);
    int count = 0;
    list[count++] = new_contestant(0, 0);
    for (size_t i = 0; i < sizeof tiles / sizeof *tiles && (i == 0 || tiles[i - 1] < longest); i++) {
        const int tile = tiles[i] < longest ? tiles[i] : longest;
        const bool is_regular = (tile & (tile - 1)) == 0 || tiles[i] >= longest || tile > 32768;
        if (!is_regular && (may_split || (s.routine == GEMM && s.placement != HOST)))
            continue;
        for (int split = 1; split <= (may_split ? 16 : 1); split *= 4)
            if (is_worth_trying(s, tile, split) && (tile != chosen || may_split))
                list[count++] = new_contestant(tile, split);
    }
    return count;
}

/* Round 0 warms up. */
static void run_round(trial *t, contestant list[], int count, int round)
{
    double leader = HUGE_VAL;
    for (int i = 0; i < count; i++) {
        contestant *c = &list[(i + round) % count];
        if (c->has_dropped_out)
            continue;
        const double time = c->times[round > 0 ? round - 1 : 0] = time_tegula(t, c->ctx);
        c->rounds = round > 0 ? round : 1;
        c->fastest = fmin(c->fastest, time);
        leader = fmin(leader, c->fastest);
    }
    for (int i = 1; i < count; i++)
        list[i].has_dropped_out |= list[i].fastest > HOPELESS * leader + (round == 0 ? LOADING_SECONDS : 0);
}

static bool needs_round(int round, double deadline)
{
    return round <= rounds_within_cap(LEAST_ROUNDS) ||
           (round <= rounds_within_cap(MOST_ROUNDS) && (round % 2 == 1 || seconds() < deadline));
}

const contestant *compete(trial *t, contestant list[], int count)
{
    run_round(t, list, count, 0);
    const double deadline = seconds() + (t->shape.placement == HOST ? ENOUGH_SECONDS_ON_CORES : ENOUGH_SECONDS);
    for (int round = 1; needs_round(round, deadline); round++)
        run_round(t, list, count, round);
    const contestant *best = list;
    for (int i = 0; i < count; i++) {
        list[i].median = median(list[i].times, list[i].rounds);
        if (!list[i].has_dropped_out && list[i].median < best->median)
            best = &list[i];
    }
    return best;
}
