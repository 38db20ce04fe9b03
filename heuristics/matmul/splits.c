#include "heuristics/matmul/splits.h"

#include "heuristics/matmul/cover.h"

enum { MOST_COUNTS = 30, MOST_PARTS = 4096 };

typedef struct {
    int count, values[MOST_COUNTS];
    double most;
} part_counts;

static void add_count(part_counts *counts, double wanted)
{
    const int parts = (int)smaller(wanted, counts->most);
    for (int i = 0; i < counts->count; i++)
        if (counts->values[i] == parts)
            return;
    if (parts > 1 && counts->count < MOST_COUNTS)
        counts->values[counts->count++] = parts;
}

/* Those that just fill the multiprocessors some number of times, and small ones that even out a last wave. */
static part_counts counts_for(const kernel *k, const cover *t, unsigned flags)
{
    static const double fillings[] = {1, 2, 0.5, 4, 3, 0.75, 0.25, 6, 8, 12};
    const bool is_quick = flags & TG_SEARCH_QUICK, is_thorough = flags & TG_SEARCH_THOROUGH;
    part_counts counts = {.most = smaller(t->steps / 2, MOST_PARTS)};
    for (int i = 0; i < (is_quick ? 3 : LENGTH(fillings)); i++)
        if (fillings[i] <= 2 * k->resident)
            add_count(&counts, fillings[i] * t->multiprocessors / t->tiles);
    const double waves = t->tiles / t->slots;
    const int most = is_thorough ? 16 : is_quick || waves > 6 || waves < 0.1 ? 0 : k->pipeline == IN_WAVES ? 6 : 3;
    for (int parts = 2; parts <= most && waves < 16; parts++)
        add_count(&counts, parts);
    return counts;
}

static bool allows(const product *p, const candidate_sink *wanted, tg_split_kind kind)
{
    return (kind == TG_SPLIT_NONE || p->backend->split_kinds >> kind & 1) &&
           (!(wanted->fixed & TG_FIX_SPLIT_KIND) || wanted->given.split_kind == kind);
}

int list_splits(const product *p, const kernel *k, const candidate_sink *wanted, split splits[MOST_SPLITS])
{
    const cover t = cover_of(p, k);
    const bool has_count = wanted->fixed & TG_FIX_SPLIT_K;
    part_counts counts = has_count ? (part_counts){.most = INT32_MAX} : counts_for(k, &t, wanted->flags);
    if (has_count)
        add_count(&counts, wanted->given.split_k);
    else if (wanted->fixed & TG_FIX_SPLIT_KIND)
        add_count(&counts, 2);

    int count = 0;
    for (tg_split_kind kind = TG_SPLIT_NONE; kind <= TG_SPLIT_SEGMENT_K; kind++) {
        if (!allows(p, wanted, kind))
            continue;
        if (kind == TG_SPLIT_NONE || kind == TG_SPLIT_STREAM_K) {
            if (!has_count || wanted->given.split_k == 1)
                splits[count++] = (split){1, kind, false};
        } else if (kind == TG_SPLIT_SEGMENT_K && !has_count) {
            const double left = t.tiles - rounded_down(t.tiles / t.slots) * t.slots;
            if (left > 0 || wanted->fixed & TG_FIX_SPLIT_KIND)
                splits[count++] = (split){(int)larger(2, smaller(t.slots / larger(1, left), counts.most)), kind, false};
        } else {
            const int ways = kind == TG_SPLIT_OUT_OF_PLACE && k->sums_by_tiles ? 2 : 1;
            for (int i = 0; i < ways * counts.count; i++)
                splits[count++] = (split){counts.values[i / ways], kind, i % ways == 1};
        }
    }
    return count;
}
