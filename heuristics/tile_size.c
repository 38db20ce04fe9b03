/* The search for the tile size, and the split of k, with which a call takes least. */
#include "heuristics/sizing.h"

#include <math.h>

/* So that memory is shared out evenly, a large matrix has this many tiles for each row and column of its grid. */
enum { LEAST_TILES_A_RANK = 4, SMALL_TILE = 512 };
/* Long tiles start where vectors and matrix units can load them. */
enum { ALIGNMENT = 64 };

/* The price of the memory for partial sums or regrouped tiles. */
static const double WORKSPACE_MARGIN = 1.1;

typedef struct {
    const machine *machine;
    const problem *problem;
    int64_t largest_tile;
    cutting best;
    double least_cost;
} search;

int64_t divisor_near(int64_t number, int64_t wanted)
{
    int64_t divisor = number / (number > wanted ? number / wanted : 1);
    while (number % divisor != 0 || divisor > LARGEST_TILE)
        divisor--;
    return divisor;
}

static void try_cutting(search *s, cutting cut)
{
    const problem *p = s->problem;
    const bool takes_workspace = cut.split > 1 || cut.fills_square || p->block % cut.tile != 0;
    const double cost =
        call_time(s->machine, p, cut) * (takes_workspace ? WORKSPACE_MARGIN : 1) * retiling_margin(p, cut.tile);
    if (cost < s->least_cost || !s->best.tile) {
        s->best = cut;
        s->least_cost = cost;
    }
    /* A GPU's rank update does not split k within its kernel, as its product does. */
    if (p->work.kind == HERK && !cut.fills_square && cut.tile >= p->work.m && p->most_sums > cut.split &&
        s->machine->processors[ON_GPU].count > 0)
        try_cutting(s, (cutting){cut.tile, cut.split, true});
}

static bool share_a_factor(int64_t a, int64_t b)
{
    return b == 0 ? a > 1 : share_a_factor(b, a % b);
}

/* Tiles are dealt to the sums in turn, as they are to ranks. With a common factor, a rank would miss some sums. */
static void try_split(search *s, int64_t tile, int64_t split)
{
    const problem *p = s->problem;
    const int64_t ranks = p->ranks_along_k > 1 ? p->ranks_along_k : 1;
    split = lesser(split, lesser(pieces_in(p->work.k, tile) / ranks, p->most_sums));
    while (split > 1 && share_a_factor(split, ranks))
        split--;
    if (split > 1)
        try_cutting(s, (cutting){tile, split, false});
}

static int64_t workers_on(const machine *m, processor_kind kind)
{
    return (int64_t)m->processors[kind].count * (kind == ON_GPU ? m->streams : 1);
}

/* With a shorter k there are tasks enough without a workspace. On one GPU, a product's kernel splits k. */
static bool may_split(const problem *p)
{
    const bool is_left_to_kernel = p->work.kind == GEMM && p->gpu_only && p->resident;
    return p->most_sums > 1 && !is_left_to_kernel && p->work.k > 2 * p->work.m && p->work.k > 2 * p->work.n;
}

static processor_kind first_kind(const problem *p)
{
    return p->gpu_only && p->resident ? ON_GPU : ON_CORE;
}

static void try_tile(search *s, int64_t tile)
{
    const problem *p = s->problem;
    if (p->asked.split) {
        try_cutting(s, (cutting){tile, lesser(p->asked.split, pieces_in(p->work.k, tile)), false});
        return;
    }
    try_cutting(s, (cutting){tile, 1, false});
    const int64_t results = pieces_in(p->work.m, tile) * pieces_in(p->work.n, tile);
    for (processor_kind kind = first_kind(p); kind <= ON_GPU && may_split(p) && p->work.k > tile; kind++) {
        const int64_t workers = workers_on(s->machine, kind), processors = s->machine->processors[kind].count;
        if (processors != workers)
            try_split(s, tile, pieces_in(processors, results));
        for (int64_t chains = 2 * workers; chains > results; chains /= 2)
            try_split(s, tile, pieces_in(chains, results));
    }
}

static void try_near(search *s, int64_t tile)
{
    const problem *p = s->problem;
    /* With two steps, a factorization has nothing to look ahead to. */
    if (is_factorization(p->work) && p->resident && tile != p->current_tile && 2 * tile >= longest_side(p->work))
        return;
    if (tile >= longest_side(p->work) || tile > s->largest_tile ||
        least_call_time(s->machine, p, tile) >= s->least_cost)
        return;
    try_tile(s, tile);
    if (p->block && divisor_near(p->block, tile) != tile)
        try_tile(s, divisor_near(p->block, tile));
}

/* Each core takes whole tiles of a product's result, so their count matters more than a round size. */
static void try_finer_tiles(search *s)
{
    static const int64_t between_usual[] = {640, 448, 320};
    const machine *m = s->machine;
    if (s->problem->work.kind != GEMM || m->processors[ON_GPU].count > 0 || grid_ranks(m) > 1)
        return;
    for (unsigned i = 0; i < sizeof between_usual / sizeof *between_usual; i++)
        try_near(s, between_usual[i]);
}

/* Those that cut a long k evenly among the workers. */
static void try_long_tiles(search *s)
{
    const problem *p = s->problem;
    const int64_t ranks = p->ranks_along_k > 1 ? p->ranks_along_k : 1;
    for (processor_kind kind = first_kind(p); kind <= ON_GPU; kind++) {
        const int64_t workers = ranks * workers_on(s->machine, kind);
        for (int64_t parts = workers; parts > 0 && parts <= 8 * workers; parts *= 2) {
            const int64_t tile = ALIGNMENT * pieces_in(p->work.k, parts * ALIGNMENT);
            if (tile >= p->work.m && tile >= p->work.n)
                try_near(s, tile);
        }
    }
}

static int64_t largest_tile(const machine *m, const problem *p)
{
    int64_t largest = p->largest_tile ? p->largest_tile : LARGEST_TILE;
    /* A split that is asked for gives way before it cuts a large result into crumbs. */
    const int64_t least = lesser(SMALL_TILE, pieces_in(greater(p->work.m, p->work.n), 8));
    if (p->asked.split > 1 && p->work.k > least)
        largest = lesser(largest, greater(least, (p->work.k - 1) / (p->asked.split - 1)));
    if (grid_ranks(m) == 1)
        return largest;
    const int64_t even = pieces_in(longest_side(p->work), (int64_t)LEAST_TILES_A_RANK * longer_side_of_grid(m));
    return lesser(largest, greater(even, SMALL_TILE));
}

/* The fewest tiles that are allowed. */
static int64_t coarsest_tile(const search *s)
{
    const int64_t whole = longest_side(s->problem->work), current = s->problem->current_tile;
    if (whole <= s->largest_tile)
        return current >= whole && current <= s->largest_tile ? current : whole;
    const int64_t even = pieces_in(whole, pieces_in(whole, s->largest_tile));
    const int64_t aligned = ALIGNMENT * pieces_in(even, ALIGNMENT);
    return aligned <= s->largest_tile ? aligned : even;
}

cutting best_cutting(const machine *m, const problem *p)
{
    static const int64_t usual[] = {32768, 16384, 8192, 4096, 3072, 2048, 1536, 1024, 768, 512, 384, 256, 192, 128, 64};
    search s = {m, p, .largest_tile = largest_tile(m, p)};
    try_tile(&s, p->asked.tile ? p->asked.tile : coarsest_tile(&s));
    if (p->asked.tile)
        return s.best;
    if (p->current_tile)
        try_near(&s, p->current_tile);
    for (unsigned i = 0; i < sizeof usual / sizeof *usual; i++)
        try_near(&s, usual[i]);
    try_finer_tiles(&s);
    if (may_split(p))
        try_long_tiles(&s);
    return s.best;
}
