/* One shape: the search, and then its winners against the engine's picks, the codelet's kernel and cuBLAS's default. */
#include "runtime/types.h"
#include "tools/bench/bench.h"
#include "tools/bench/kernels/kernels.h"

#include <math.h>
#include <string.h>

enum { FINALISTS = 6, ROUNDS = 5, DEFAULT = 0, MOST_CONTESTANTS = 2 + 2 * PICKS + FINALISTS };

typedef struct {
    lt_kernel kernels[MOST_CONTESTANTS];
    double seconds[MOST_CONTESTANTS];
    int count;
} field;

static int add(field *f, const lt_kernel *k)
{
    const lt_settings settings = lt_settings_in(&k->algorithm);
    for (int i = DEFAULT + 1; i < f->count; i++) {
        const lt_settings other = lt_settings_in(&f->kernels[i].algorithm);
        if (memcmp(&settings, &other, sizeof other) == 0)
            return i;
    }
    f->kernels[f->count] = *k;
    return f->count++;
}

static void time_in_turns(trial *t, field *f)
{
    double times[MOST_CONTESTANTS][ROUNDS];
    for (int i = 0; i < f->count; i++)
        load_kernel(t, i == DEFAULT ? NULL : &f->kernels[i]);
    for (int round = 0; round < ROUNDS; round++)
        for (int i = 0; i < f->count; i++)
            times[i][round] = time_launches(t, i == DEFAULT ? NULL : &f->kernels[i], HUGE_VAL);
    for (int i = 0; i < f->count; i++)
        f->seconds[i] = median(times[i], ROUNDS);
}

typedef struct {
    int places[PICKS], count; /* in the field */
} pick_list;

static pick_list add_our_picks(field *f, trial *t, tg_heuristics *engine, double *predicted)
{
    const tg_matmul_problem matmul = lt_matmul(&t->shape);
    tg_matmul_config configs[PICKS];
    int count = PICKS;
    must(tg_matmul_best(engine, &matmul, 0, configs, &count));
    pick_list picks = {0};
    for (int i = 0; i < count; i++) {
        lt_kernel prepared;
        if (!configs[i].variant ||
            !lt_prepare(timer_library(), &t->shape, &t->described, lt_settings_for(&configs[i]), &prepared))
            continue;
        tg_matmul_estimates estimates;
        must(tg_matmul_estimate(engine, &matmul, &configs[i], &estimates));
        *predicted = picks.count == 0 ? estimates.seconds : *predicted;
        picks.places[picks.count++] = add(f, &prepared);
    }
    return picks;
}

/* Of the kernels that the search ran and our model knows. */
static pick_list add_nvidia_picks(field *f, const product *p, const timed_kernels *all)
{
    struct {
        double estimate;
        const lt_kernel *prepared;
    } best[PICKS + 1];
    int count = 0;
    for (int step = 0; step < all->count; step++) {
        /* Out of order, lest ties go to the fastest. */
        const timed_kernel *k = &all->kernels[(step + 1) * (int64_t)1000003 % all->count];
        ranked known;
        const double estimate =
            lt_recognise(p, k->settings, &known) ? nvidia_estimate(p->asked, &known.kernel.config) : HUGE_VAL;
        if (estimate == HUGE_VAL)
            continue;
        int place = count;
        for (; place > 0 && estimate < best[place - 1].estimate; place--)
            best[place] = best[place - 1];
        best[place].estimate = estimate;
        best[place].prepared = &k->prepared;
        count += count < PICKS;
    }
    pick_list picks = {.count = count};
    for (int i = 0; i < count; i++)
        picks.places[i] = add(f, best[i].prepared);
    return picks;
}

static pick_times times_of(const field *f, pick_list picks)
{
    pick_times times = {picks.count > 0 ? f->seconds[picks.places[0]] : HUGE_VAL, HUGE_VAL};
    for (int i = 0; i < picks.count; i++)
        times.best = fmin(times.best, f->seconds[picks.places[i]]);
    return times;
}

static void write_sample(FILE *file, const lt_shape *s, const char *role, lt_settings k, double time)
{
    const tg_extents block = lt_block(k), cluster = lt_cluster(k);
    fprintf(file, "%s %d %d %d %d %d %d %s %d %d %d %d %d %d %d %d %d %d %d %.2f\n", lt_matmul(s).precision, s->m, s->n,
            s->k, s->op_a, s->op_b, s->beta, role, k.id, block.m, block.n, k.stages, k.option, k.inner_shape, cluster.m,
            cluster.n, k.swizzle, k.split_k, k.reduction, 1e6 * time);
}

static void write_samples(FILE *file, trial *t, const timed_kernels *all, const field *f)
{
    lt_kernel suggested;
    if (lt_suggest(timer_library(), &t->shape, &t->described, &suggested, 1))
        write_sample(file, &t->shape, "default", lt_settings_in(&suggested.algorithm), f->seconds[DEFAULT]);
    for (int i = DEFAULT + 1; i < f->count; i++)
        write_sample(file, &t->shape, "final", lt_settings_in(&f->kernels[i].algorithm), f->seconds[i]);
    for (int i = 0; i < all->count; i++)
        write_sample(file, &t->shape, "search", all->kernels[i].settings, all->kernels[i].seconds);
}

kernel_outcome run_kernel_contest(const kernel_rules *rules, lt_shape shape)
{
    static const timed_kernels none;
    trial t = {.shape = shape};
    lt_describe(&shape, &t.described);
    const timed_kernels *all = rules->searches ? search_exhaustively(&t, rules->gpu) : &none;
    const lt_choice chosen = lt_choose(timer_library(), rules->gpu, &shape, &t.described);
    kernel_outcome result = {.searched = all->count, .is_picked = chosen.origin == PICKED};

    field f = {.count = DEFAULT + 1};
    const int codelet = chosen.origin == NO_KERNEL ? DEFAULT : add(&f, &chosen.kernel);
    const pick_list ours = add_our_picks(&f, &t, rules->engine, &result.predicted);
    const tg_matmul_problem matmul = lt_matmul(&shape);
    const product p = lt_product(&matmul, rules->gpu);
    const pick_list theirs = add_nvidia_picks(&f, &p, rules->has_nvidia ? all : &none);
    for (int i = 0; i < min64(FINALISTS, all->count); i++)
        add(&f, &all->kernels[i].prepared);
    time_in_turns(&t, &f);

    result.by_default = result.best = f.seconds[DEFAULT];
    for (int i = DEFAULT + 1; i < f.count; i++) {
        result.best = fmin(result.best, f.seconds[i]);
        result.difference = worse(result.difference, difference_from_default(&t, &f.kernels[i]));
    }
    result.codelet = f.seconds[codelet];
    result.ours = times_of(&f, ours);
    result.nvidia = times_of(&f, theirs);
    if (rules->samples)
        write_samples(rules->samples, &t, all, &f);
    return result;
}
