/* Every candidate gets a rough time. The best of them then get their splits and clusters, and the winners their order.
 */
#include "heuristics/matmul/search.h"

#include "heuristics/matmul/backends.h"
#include "heuristics/matmul/estimate.h"
#include "heuristics/matmul/splits.h"
#include "heuristics/matmul/vendor.h"
#include "heuristics/reserved.h"

enum { SHORTLIST = 24, QUICK_SHORTLIST = 8, MOST_LAUNCHES = 32, USUAL_SWIZZLE = 8 };

typedef struct {
    ranked *entries; /* the fastest first */
    int count, room;
} ranking;

typedef struct {
    candidate_sink sink;
    const product *p;
    tg_swizzling swizzlings[MOST_SWIZZLINGS]; /* the likeliest first */
    int swizzling_count;
    ranking shortlist, results;
    int launches_of_a_kernel;
} search;

static bool would_enter(const ranking *r, double seconds)
{
    return r->count < r->room ? seconds < HUGE_VAL : seconds < r->entries[r->count - 1].seconds;
}

/* Of two that are equally fast, the earlier stays ahead. */
static void enter(ranking *r, const kernel *k, double seconds)
{
    if (!would_enter(r, seconds))
        return;
    int place = r->count < r->room ? r->count++ : r->count - 1;
    for (; place > 0 && seconds < r->entries[place - 1].seconds; place--)
        r->entries[place] = r->entries[place - 1];
    r->entries[place] = (ranked){*k, seconds};
}

static bool is_fixed(const search *s, unsigned field)
{
    return s->sink.fixed & field;
}

/* What is_valid says of one launch tells nothing of the others. */
static bool tries_every_launch(const search *s)
{
    return s->sink.flags & TG_SEARCH_THOROUGH || s->p->backend->is_valid;
}

/* ---- Swizzles and orders ---- */

static void add_swizzling(search *s, int swizzle, tg_block_order order)
{
    const tg_swizzling wanted = {is_fixed(s, TG_FIX_SWIZZLE) ? s->sink.given.swizzle : swizzle,
                                 is_fixed(s, TG_FIX_ORDER) ? s->sink.given.order : order};
    for (int i = 0; i < s->swizzling_count; i++)
        if (s->swizzlings[i].swizzle == wanted.swizzle && s->swizzlings[i].order == wanted.order)
            return;
    s->swizzlings[s->swizzling_count++] = wanted;
}

static void list_swizzlings(search *s)
{
    const tg_backend *b = s->p->backend;
    for (int i = 0; i < b->swizzling_count; i++)
        add_swizzling(s, b->swizzlings[i].swizzle, b->swizzlings[i].order);
    if (b->swizzling_count > 0)
        return;
    /* Along the shorter side, the operand that comes again is the smaller one. */
    const bool rows_first = b->has_both_orders && s->p->n <= s->p->m;
    const int widths[] = {USUAL_SWIZZLE, 4, 2, 1, 16, 32};
    for (int i = 0; i < LENGTH(widths); i++)
        for (int other = 0; other <= b->has_both_orders && widths[i] <= b->largest_swizzle; other++)
            add_swizzling(s, widths[i], rows_first != other ? TG_ALONG_ROWS : TG_DOWN_COLUMNS);
}

/* HUGE_VAL when it cannot run so. */
static double time_in_order(const search *s, kernel *k, tg_swizzling swizzling, bool sums_in_last_block)
{
    k->config.swizzle = swizzling.swizzle;
    k->config.order = swizzling.order;
    if (k->config.variant)
        vendor_complete(s->p, k, sums_in_last_block);
    if ((is_fixed(s, TG_FIX_VARIANT) && k->config.variant != s->sink.given.variant) || launch_fault(s->p, k))
        return HUGE_VAL;
    return time_kernel(s->p, k).total;
}

static ranked in_best_order(const search *s, const kernel *k, bool sums_in_last_block)
{
    ranked best = {*k, HUGE_VAL};
    kernel trial = *k;
    for (int i = 0; i < s->swizzling_count; i++) {
        const double seconds = time_in_order(s, &trial, s->swizzlings[i], sums_in_last_block);
        if (seconds < best.seconds)
            best = (ranked){trial, seconds};
        if (seconds < HUGE_VAL && !depends_on_order(s->p, k))
            break;
    }
    return best;
}

/* ---- Splits and clusters ---- */

/* Unless every launch is tried, the kernel comes with the order in which it is to be timed. */
static void try_split(const search *s, kernel *k, split how, ranking *launches)
{
    k->config.split_k = how.parts;
    k->config.split_kind = how.kind;
    if (tries_every_launch(s)) {
        const ranked best = in_best_order(s, k, how.sums_in_last_block);
        enter(launches, &best.kernel, best.seconds);
    } else {
        const double seconds =
            time_in_order(s, k, (tg_swizzling){k->config.swizzle, k->config.order}, how.sums_in_last_block);
        enter(launches, k, seconds);
    }
}

static void try_splits(const search *s, kernel *k, ranking *launches)
{
    split splits[MOST_SPLITS];
    const int count = list_splits(s->p, k, &s->sink, splits);
    for (int i = 0; i < count; i++)
        try_split(s, k, splits[i], launches);
}

/* With the split that was best without a cluster, and no more blocks than that had waves for. */
static void try_cluster(const search *s, kernel *k, const kernel *plain, ranking *launches)
{
    const cover before = cover_of(s->p, plain), now = cover_of(s->p, k);
    const int parts = plain->config.split_k;
    const double room = rounded_up(before.tiles * parts / before.slots) * now.slots;
    const int fitting = (int)smaller(parts, rounded_down(room / now.tiles));
    if (fitting > 1)
        try_split(s, k, (split){fitting, plain->config.split_kind, false}, launches);
    else
        try_split(s, k, (split){1, parts == 1 ? plain->config.split_kind : TG_SPLIT_NONE, false}, launches);
}

static void try_clusters(const search *s, kernel *k, ranking *launches)
{
    static const int clusters[][2] = {{2, 1}, {1, 2}, {2, 2}, {4, 1}, {1, 4}, {4, 2}, {2, 4}, {3, 1}, {1, 3}};
    const int count = tries_every_launch(s) ? LENGTH(clusters) : s->sink.flags & TG_SEARCH_QUICK ? 2 : 7;
    const kernel plain = launches->count > 0 ? launches->entries[0].kernel : *k;
    for (int i = 0; i < count; i++) {
        k->config.cluster_m = clusters[i][0];
        k->config.cluster_n = clusters[i][1];
        if (tries_every_launch(s))
            try_splits(s, k, launches);
        else if (s->p->m > k->config.block.m * (clusters[i][0] - 1) &&
                 s->p->n > k->config.block.n * (clusters[i][1] - 1))
            try_cluster(s, k, &plain, launches);
    }
}

static bool find_an_order(const search *s, kernel *k)
{
    k->config.split_k = 1;
    k->config.split_kind = TG_SPLIT_NONE;
    for (int i = 0; i < s->swizzling_count; i++)
        if (time_in_order(s, k, s->swizzlings[i], false) < HUGE_VAL)
            return true;
    return false;
}

static void try_launches(search *s, kernel k)
{
    ranked entries[MOST_LAUNCHES];
    ranking launches = {entries, 0, s->launches_of_a_kernel};
    k.config.cluster_m = is_fixed(s, TG_FIX_CLUSTER) ? s->sink.given.cluster_m : 1;
    k.config.cluster_n = is_fixed(s, TG_FIX_CLUSTER) ? s->sink.given.cluster_n : 1;
    if (cluster_fault(s->p, &k) || (!tries_every_launch(s) && !find_an_order(s, &k)))
        return;
    try_splits(s, &k, &launches);
    if (k.pipeline != IN_WAVES && s->p->backend->has_clusters && !is_fixed(s, TG_FIX_CLUSTER))
        try_clusters(s, &k, &launches);
    for (int i = 0; i < launches.count; i++)
        enter(&s->results, &entries[i].kernel, entries[i].seconds);
}

/* ---- Candidates ---- */

static bool differ(tg_extents a, tg_extents b)
{
    return a.m != b.m || a.n != b.n || a.k != b.k;
}

static bool is_wanted(const search *s, const tg_matmul_config *c)
{
    const tg_matmul_config *given = &s->sink.given;
    if (s->sink.flags & TG_SEARCH_FEW_KERNELS && !is_fixed(s, TG_FIX_BLOCK) &&
        !is_power_of_two((int64_t)c->block.m * c->block.n))
        return false;
    return !(is_fixed(s, TG_FIX_BLOCK) && differ(c->block, given->block)) &&
           !(is_fixed(s, TG_FIX_WARP) && differ(c->warp, given->warp)) &&
           !(is_fixed(s, TG_FIX_INSTRUCTION) && differ(c->instruction, given->instruction)) &&
           !(is_fixed(s, TG_FIX_STAGES) && c->stages != given->stages);
}

static void take_candidate(candidate_sink *sink, const tg_matmul_config *candidate)
{
    search *s = (search *)sink;
    tg_matmul_config plain = *candidate;
    plain.split_k = plain.swizzle = plain.cluster_m = plain.cluster_n = 1;
    kernel k;
    if (!is_wanted(s, &plain) || describe_kernel(s->p, &plain, &k))
        return;
    /* The rough time knows nothing of what the backend refuses or times itself. */
    if (tries_every_launch(s) || s->p->backend->seconds)
        try_launches(s, k);
    else
        enter(&s->shortlist, &k, rough_seconds(s->p, &k));
}

static void put_in_best_orders(search *s)
{
    ranking *results = &s->results;
    const int count = results->count;
    results->count = 0;
    for (int i = 0; i < count; i++) {
        const kernel *k = &results->entries[i].kernel;
        const ranked best = depends_on_order(s->p, k)
                                ? in_best_order(s, k, vendor_sums_in_last_block(k->config.variant))
                                : results->entries[i];
        enter(results, &best.kernel, best.seconds);
    }
}

int search_kernels(const product *p, unsigned flags, unsigned fixed, const tg_matmul_config *given, ranked best[],
                   int room)
{
    if (fixed || room > 2 * SHORTLIST)
        flags |= TG_SEARCH_THOROUGH;
    if (flags & TG_SEARCH_THOROUGH)
        flags &= ~(unsigned)TG_SEARCH_QUICK;
    ranked shortlist[SHORTLIST];
    static const tg_matmul_config nothing;
    search s = {.sink = {flags, fixed, given ? *given : nothing, take_candidate},
                .p = p,
                .shortlist = {shortlist, 0, flags & TG_SEARCH_QUICK ? QUICK_SHORTLIST : SHORTLIST},
                .results = {best, 0, room},
                .launches_of_a_kernel = room <= USUAL_RESULTS ? 2 : (int)smaller(MOST_LAUNCHES, 1 + room / 8.0)};
    list_swizzlings(&s);
    offer_candidates(p, &s.sink);
    if (given)
        take_candidate(&s.sink, &(tg_matmul_config){.block = given->block,
                                                    .warp = given->warp,
                                                    .instruction = given->instruction,
                                                    .stages = given->stages,
                                                    .variant = given->variant});
    for (int i = 0; i < s.shortlist.count; i++)
        try_launches(&s, shortlist[i].kernel);
    if (!tries_every_launch(&s))
        put_in_best_orders(&s);
    return s.results.count > 0 || flags & TG_SEARCH_THOROUGH
               ? s.results.count
               : search_kernels(p, flags | TG_SEARCH_THOROUGH, 0, given, best, room);
}

const char *config_fault(const product *p, const tg_matmul_config *config, kernel *described)
{
    if (!IS_UNUSED(config->reserved))
        return "its reserved members must be 0";
    const char *fault = describe_kernel(p, config, described);
    return fault ? fault : launch_fault(p, described);
}

const char *fixed_fault(unsigned fixed, const tg_matmul_config *c)
{
    const struct {
        unsigned field;
        bool is_sound;
        const char *fault;
    } checks[] = {
        {TG_FIX_BLOCK, is_tile(c->block), "the sides of its block must be from 1 to 4096"},
        {TG_FIX_WARP, is_tile(c->warp), "the sides of its warp tile must be from 1 to 4096"},
        {TG_FIX_INSTRUCTION, is_tile(c->instruction), "the sides of its instruction must be from 1 to 4096"},
        {TG_FIX_STAGES, c->stages >= 1 && c->stages <= 16, "its stages must be from 1 to 16"},
        {TG_FIX_SPLIT_K, c->split_k >= 1, "its split_k must be from 1"},
        {TG_FIX_SPLIT_KIND, (unsigned)c->split_kind <= TG_SPLIT_SEGMENT_K, "its split_kind must be a tg_split_kind"},
        {TG_FIX_SWIZZLE, c->swizzle >= 1, "its swizzle must be from 1"},
        {TG_FIX_ORDER, (unsigned)c->order <= TG_ALONG_ROWS, "its order must be a tg_block_order"},
        {TG_FIX_CLUSTER, c->cluster_m >= 1 && c->cluster_n >= 1, "the sides of its cluster must be from 1"}};
    for (int i = 0; i < LENGTH(checks); i++)
        if (fixed & checks[i].field && !checks[i].is_sound)
            return checks[i].fault;
    return NULL;
}

bool improve_config(const product *p, unsigned flags, unsigned fixed, const tg_matmul_config *given, ranked *best)
{
    ranking winner = {best, 0, 1};
    kernel k;
    if (!config_fault(p, given, &k))
        enter(&winner, &k, time_kernel(p, &k).total);
    ranked found[USUAL_RESULTS];
    if (search_kernels(p, flags, fixed, given, found, fixed ? 1 : USUAL_RESULTS) > 0)
        enter(&winner, &found[0].kernel, found[0].seconds);
    return winner.count > 0;
}
