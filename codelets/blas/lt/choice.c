#include "codelets/blas/lt/choice.h"

#include "heuristics/matmul/cover.h"
#include "heuristics/matmul/vendor.h"
#include "heuristics/matmul/vendor_table.h"

enum { TRIES = 8 };

/* cuBLASLt's choice is seldom far from the best, so a pick must win by more than the model is likely to err. That is
 * about 3% between two kernels, and more where blocks wait for each other or doubles straddle sectors. */
static double least_gain(const product *p, const kernel *k)
{
    if (!p->hardware->is_checked || p->precision.unit == UNIT_TF32)
        return 1.3;
    if (k->pipeline != IN_WAVES)
        return 1.06;
    const cover t = cover_of(p, k);
    const bool sums_meanwhile = k->config.split_kind == TG_SPLIT_IN_PLACE ||
                                vendor_sums_in_last_block(k->config.variant) ||
                                (k->config.split_k > 1 && t.tiles * k->config.split_k > t.slots);
    const bool straddles = p->precision.unit == UNIT_FP64 && input_alignment(p) < 32;
    return 1.035 + 0.05 * sums_meanwhile + 0.12 * straddles;
}

/* Of a suggestion that the model does not know, or 0. The kernel for a few columns of floats reads the other operand
 * once for each eight of them. */
static double least_seconds_of(const product *p, lt_settings suggested)
{
    const double bytes = larger(p->m, p->n) * p->k * p->precision.input_bytes;
    const bool is_known = suggested.id == FEW_COLUMNS && p->precision.unit == UNIT_FP32 && !p->precision.is_complex;
    return is_known ? rounded_up(smaller(p->m, p->n) / 8) * bytes / p->memory_bandwidth : 0;
}

static void pick(cublasLtHandle_t lt, const product *p, const lt_shape *shape, lt_problem *problem, double to_beat,
                 lt_choice *choice)
{
    ranked best[USUAL_RESULTS];
    const int count = search_kernels(p, 0, 0, NULL, best, USUAL_RESULTS);
    for (int i = 0; i < count && i < TRIES; i++) {
        const kernel *k = &best[i].kernel;
        lt_kernel prepared;
        if (k->config.variant && best[i].seconds * least_gain(p, k) < to_beat &&
            lt_prepare(lt, shape, problem, lt_settings_for(&k->config), &prepared)) {
            *choice = (lt_choice){PICKED, prepared};
            return;
        }
    }
}

lt_choice lt_choose(cublasLtHandle_t lt, const tg_hardware *gpu, const lt_shape *shape, lt_problem *problem)
{
    lt_choice choice = {.origin = NO_KERNEL};
    if (lt_suggest(lt, shape, problem, &choice.kernel, 1) == 0)
        return choice;
    choice.origin = SUGGESTED;
    const tg_matmul_problem matmul = lt_matmul(shape);
    const product p = lt_product(&matmul, gpu);
    if (p.multiply_adds == 0 || shape->multiprocessors > 0)
        return choice;
    const lt_settings settings = lt_settings_in(&choice.kernel.algorithm);
    ranked suggested;
    const double to_beat = lt_recognise(&p, settings, &suggested) ? suggested.seconds : least_seconds_of(&p, settings);
    if (to_beat > 0)
        pick(lt, &p, shape, problem, to_beat, &choice);
    return choice;
}
