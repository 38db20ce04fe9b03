#include "codelets/blas/lt/choice.h"

#include "heuristics/matmul/backends.h"

enum { TRIES = 8 };

/* cuBLASLt's choice is seldom far from the best, and the model errs by about 3% between two kernels. It errs by more in
 * TF32, and may on a card that it was not checked on. */
static double least_gain(const product *p)
{
    return p->hardware->is_checked && p->precision.unit != UNIT_TF32 ? 1.05 : 1.3;
}

/* Returns whether one that takes less than so long can run. */
static bool pick(cublasLtHandle_t lt, const product *p, const lt_shape *shape, lt_problem *problem, double to_beat,
                 lt_choice *choice)
{
    ranked best[USUAL_RESULTS];
    const int count = search_kernels(p, 0, 0, NULL, best, USUAL_RESULTS);
    for (int i = 0; i < count && i < TRIES && best[i].seconds < to_beat; i++) {
        lt_kernel prepared;
        if (best[i].kernel.config.variant &&
            lt_prepare(lt, shape, problem, lt_settings_for(&best[i].kernel.config), &prepared)) {
            *choice = (lt_choice){PICKED, prepared, best[i].seconds};
            return true;
        }
    }
    return false;
}

lt_choice lt_choose(cublasLtHandle_t lt, const tg_hardware *gpu, const lt_shape *shape, lt_problem *problem)
{
    lt_choice choice = {NO_KERNEL};
    if (lt_suggest(lt, shape, problem, &choice.kernel, 1) == 0)
        return choice;
    choice.origin = SUGGESTED;
    const tg_matmul matmul = lt_matmul(shape);
    precision parsed;
    parse_precision(matmul.precision, &parsed);
    const product p = product_of(&matmul, parsed, gpu, &row_of_target(TG_TARGET_CUBLASLT)->backend);
    ranked suggested;
    if (p.multiply_adds == 0 || !lt_recognise(&p, lt_settings_in(&choice.kernel.algorithm), &suggested))
        return choice;
    choice.seconds = suggested.seconds;
    pick(lt, &p, shape, problem, suggested.seconds / least_gain(&p), &choice);
    return choice;
}
