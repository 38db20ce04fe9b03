/* The public face of the matmul heuristics: it checks the arguments and reports the errors. */
#include "heuristics/hardware/hardware.h"
#include "heuristics/matmul/backends.h"
#include "heuristics/matmul/estimate.h"
#include "runtime/cutoff.h"
#include "runtime/error.h"
#include "runtime/matmul/answers.h"
#include "runtime/types.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    ALL_FLAGS = TG_SEARCH_QUICK | TG_SEARCH_THOROUGH | TG_SEARCH_FEW_KERNELS,
    ALL_FIELDS = 2 * TG_FIX_VARIANT - 1,
    MOST_RESULTS = 4096
};

struct tg_heuristics {
    tg_hardware hardware;
    tg_backend backend;
    answers *answers;
    tg_swizzling swizzlings[];
};

static bool is_given(const char *routine, int position, const char *name, const void *pointer)
{
    if (!pointer)
        report(TG_INVALID_ARGUMENT, -position, routine, "argument %d (%s) is NULL", position, name);
    return pointer;
}

static tg_status check_fault(const char *routine, int position, const char *name, const char *fault)
{
    return fault ? report(TG_INVALID_ARGUMENT, -position, routine, "argument %d (%s) is not valid: %s", position, name,
                          fault)
                 : TG_OK;
}

const char *tg_target_name(tg_target target)
{
    return (unsigned)target < TARGETS ? row_of_target(target)->name : NULL;
}

tg_status tg_backend_of(tg_target target, tg_backend *backend)
{
    if (refuse_if_cut_off(__func__))
        return TG_UNSUPPORTED;
    if (!tg_target_name(target))
        return report_argument(TG_INVALID_ARGUMENT, __func__, 1, target, "is %d, which is no tg_target", (int)target);
    if (!is_given(__func__, 2, "backend", backend))
        return TG_INVALID_ARGUMENT;
    *backend = row_of_target(target)->backend;
    return TG_OK;
}

tg_status tg_heuristics_create(tg_heuristics **engine, const tg_hardware *hardware, const tg_backend *backend)
{
    if (refuse_if_cut_off(__func__))
        return TG_UNSUPPORTED;
    if (!is_given(__func__, 1, "engine", engine))
        return TG_INVALID_ARGUMENT;
    tg_hardware current;
    const tg_status status = hardware ? TG_OK : tg_hardware_of_gpu(TG_CURRENT_GPU, &current);
    if (status)
        return status;
    hardware = hardware ? hardware : &current;
    backend = backend ? backend : &row_of_target(TG_TARGET_GENERIC)->backend;
    if (check_fault(__func__, 2, "hardware", hardware_fault(hardware)) ||
        check_fault(__func__, 3, "backend", backend_fault(backend)))
        return TG_INVALID_ARGUMENT;
    if (hardware->is_cpu && backend->target != TG_TARGET_GENERIC)
        return report(TG_UNSUPPORTED, -3, __func__, "the target %s runs on GPUs; cores take the target generic",
                      tg_target_name(backend->target));

    const size_t list_bytes = (size_t)backend->swizzling_count * sizeof(tg_swizzling);
    tg_heuristics *made = malloc(sizeof *made + list_bytes);
    answers *cache = made ? answers_create() : NULL;
    if (!cache) {
        free(made);
        return report_no_memory(__func__);
    }
    *made = (tg_heuristics){*hardware, *backend, cache};
    made->backend.swizzlings = list_bytes ? memcpy(made->swizzlings, backend->swizzlings, list_bytes) : NULL;
    *engine = made;
    return TG_OK;
}

void tg_heuristics_free(tg_heuristics *engine)
{
    if (engine && !process_is_cut_off())
        answers_free(engine->answers);
    free(engine);
}

static tg_status report_no_unit(const char *routine, const tg_heuristics *engine, const char *letters, unit lacking)
{
    char valid[MESSAGE_SIZE / 4] = "";
    int used = 0;
    for (unit u = UNIT_FP64; u <= UNIT_INT8; u++)
        if (peak_rate(&engine->hardware, u) > 0)
            used += snprintf(valid + used, sizeof valid - (size_t)used, "%s%s", used ? ", " : "", unit_name(u));
    return report(TG_UNSUPPORTED, -2, routine, "the precision %s needs a unit for %s, and %s has only these: %s",
                  letters, unit_name(lacking), engine->hardware.name, valid);
}

/* The first two arguments of every question. */
static tg_status pose(const char *routine, const tg_heuristics *engine, const tg_matmul_problem *problem,
                      product *posed)
{
    if (refuse_if_cut_off(routine))
        return TG_UNSUPPORTED;
    if (!is_given(routine, 1, "engine", engine) || !is_given(routine, 2, "problem", problem) ||
        check_fault(routine, 2, "problem", problem_fault(problem)))
        return TG_INVALID_ARGUMENT;
    precision parsed;
    if (!parse_precision(problem->precision, &parsed)) {
        report(TG_INVALID_ARGUMENT, -2, routine, "there is no precision \"%s\"; valid ones: %s",
               problem->precision ? problem->precision : "", VALID_PRECISIONS);
        return TG_INVALID_ARGUMENT;
    }
    if (!has_addressable_arrays(problem, parsed)) {
        check_fault(routine, 2, "problem", "the size of an array overflows; each must take less than 2^62 bytes");
        return TG_INVALID_ARGUMENT;
    }
    *posed = product_of(problem, parsed, &engine->hardware, &engine->backend);
    return posed->multiply_adds > 0 ? TG_OK : report_no_unit(routine, engine, problem->precision, parsed.unit);
}

static tg_status check_flags(const char *routine, unsigned flags)
{
    const unsigned both = TG_SEARCH_QUICK | TG_SEARCH_THOROUGH;
    return check_fault(routine, 3, "flags",
                       flags & ~(unsigned)ALL_FLAGS || (flags & both) == both
                           ? "it may have TG_SEARCH_QUICK or TG_SEARCH_THOROUGH, and TG_SEARCH_FEW_KERNELS"
                           : NULL);
}

static tg_status check_room(const char *routine, int position, const char *name, const void *array, const int *count)
{
    if (!is_given(routine, position, name, array) || !is_given(routine, position + 1, "count", count))
        return TG_INVALID_ARGUMENT;
    return check_fault(routine, position + 1, "count", *count < 1 ? "it must give the room for results, from 1" : NULL);
}

static tg_status report_none(const char *routine, const product *p, const char *which)
{
    return report(TG_UNSUPPORTED, 0, routine,
                  "no configuration %s can run %" PRId64 " x %" PRId64 " x %" PRId64
                  " in %s on %s with this %s backend",
                  which, p->asked->m, p->asked->n, p->asked->k, p->asked->precision, p->hardware->name,
                  tg_target_name(p->backend->target));
}

static int search_into(const product *p, unsigned flags, tg_matmul_config *configs, int room, answers *cache)
{
    ranked usual[USUAL_RESULTS];
    ranked *best = cache ? usual : malloc((size_t)room * sizeof *best);
    if (!best)
        return -1;
    const int found = search_kernels(p, flags, 0, NULL, best, cache ? USUAL_RESULTS : room);
    if (cache && found > 0)
        answers_keep(cache, p->asked, flags, best, found);
    for (int i = 0; i < min64(found, room); i++)
        configs[i] = best[i].kernel.config;
    if (!cache)
        free(best);
    return (int)min64(found, room);
}

tg_status tg_matmul_best(tg_heuristics *engine, const tg_matmul_problem *problem, unsigned flags,
                         tg_matmul_config *configs, int *count)
{
    product p;
    const tg_status status = pose(__func__, engine, problem, &p);
    if (status)
        return status;
    if (check_flags(__func__, flags) || check_room(__func__, 4, "configs", configs, count))
        return TG_INVALID_ARGUMENT;
    const int room = (int)min64(*count, MOST_RESULTS);
    answers *cache = room <= USUAL_RESULTS ? engine->answers : NULL;
    int found = cache ? answers_find(cache, problem, flags, configs, room) : 0;
    if (found == 0)
        found = search_into(&p, flags, configs, room, cache);
    if (found <= 0)
        return found < 0 ? report_no_memory(__func__) : report_none(__func__, &p, "at all");
    *count = found;
    return TG_OK;
}

typedef struct {
    double seconds;
    int index;
} allowed_time;

static int by_time(const void *first, const void *second)
{
    const allowed_time *a = first, *b = second;
    return a->seconds != b->seconds ? (a->seconds > b->seconds) - (a->seconds < b->seconds) : a->index - b->index;
}

tg_status tg_matmul_choose(tg_heuristics *engine, const tg_matmul_problem *problem, const tg_matmul_config *allowed,
                           int allowed_count, int *indices, int *count)
{
    product p;
    const tg_status status = pose(__func__, engine, problem, &p);
    if (status)
        return status;
    if (!is_given(__func__, 3, "allowed", allowed) ||
        check_fault(__func__, 4, "allowed_count", allowed_count < 1 ? "it must be from 1" : NULL) ||
        check_room(__func__, 5, "indices", indices, count))
        return TG_INVALID_ARGUMENT;
    allowed_time *times = malloc((size_t)allowed_count * sizeof *times);
    if (!times)
        return report_no_memory(__func__);
    int found = 0;
    for (int i = 0; i < allowed_count; i++) {
        kernel k;
        times[found] = (allowed_time){config_fault(&p, &allowed[i], &k) ? HUGE_VAL : time_kernel(&p, &k).total, i};
        found += times[found].seconds < HUGE_VAL;
    }
    qsort(times, (size_t)found, sizeof *times, by_time);
    for (int i = 0; i < min64(found, *count); i++)
        indices[i] = times[i].index;
    free(times);
    if (found == 0)
        return report_none(__func__, &p, "of the list");
    *count = (int)min64(found, *count);
    return TG_OK;
}

tg_status tg_matmul_improve(tg_heuristics *engine, const tg_matmul_problem *problem, unsigned flags, unsigned fixed,
                            tg_matmul_config *config)
{
    product p;
    const tg_status status = pose(__func__, engine, problem, &p);
    if (status)
        return status;
    if (check_flags(__func__, flags) ||
        check_fault(__func__, 4, "fixed", fixed & ~(unsigned)ALL_FIELDS ? "it must be a sum of TG_FIX_ bits" : NULL) ||
        !is_given(__func__, 5, "config", config) || check_fault(__func__, 5, "config", fixed_fault(fixed, config)))
        return TG_INVALID_ARGUMENT;
    ranked best;
    if (!improve_config(&p, flags, fixed, config, &best))
        return report_none(__func__, &p, "with the fixed fields");
    *config = best.kernel.config;
    return TG_OK;
}

tg_status tg_matmul_estimate(tg_heuristics *engine, const tg_matmul_problem *problem, const tg_matmul_config *config,
                             tg_matmul_estimates *estimates)
{
    product p;
    const tg_status status = pose(__func__, engine, problem, &p);
    if (status)
        return status;
    if (!is_given(__func__, 3, "config", config) || !is_given(__func__, 4, "estimates", estimates))
        return TG_INVALID_ARGUMENT;
    kernel k;
    if (check_fault(__func__, 3, "config", config_fault(&p, config, &k)))
        return TG_INVALID_ARGUMENT;
    const tg_matmul_estimates found = estimate_kernel(&p, &k);
    if (found.seconds == HUGE_VAL)
        return check_fault(__func__, 3, "config", "the backend's seconds gives it no positive, finite time");
    *estimates = found;
    return TG_OK;
}
