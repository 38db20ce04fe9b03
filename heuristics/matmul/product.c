#include "heuristics/matmul/product.h"

#include "heuristics/matmul/arithmetic.h"
#include "heuristics/reserved.h"

/* The shares of the peaks that a profile finds on a card like those that the model was fitted to. */
static const double USUAL_RATE[] = {[UNIT_FP64] = 0.88, [UNIT_FP32] = 0.78, [UNIT_TF32] = 0.7, [UNIT_FP16] = 0.75,
                                    [UNIT_FP8] = 0.75,  [UNIT_FP4] = 0.75,  [UNIT_INT8] = 0.75};
static const double USUAL_BANDWIDTH = 0.85;

enum { GPU_PORT_BYTES = 64, CORE_PORT_BYTES = 12 };

static bool is_size(int64_t size)
{
    return size >= 1 && size <= INT32_MAX;
}

static bool is_alignment(int bytes)
{
    return bytes == 0 || is_power_of_two(bytes);
}

const char *problem_fault(const tg_matmul_problem *asked)
{
    if (!is_size(asked->m) || !is_size(asked->n) || !is_size(asked->k))
        return "its m, n and k must be from 1 to 2147483647";
    if (asked->batch != 0 && !is_size(asked->batch))
        return "its batch must be from 0 to 2147483647";
    if ((unsigned)asked->layout > TG_TT_ROW_MAJOR)
        return "its layout must be a tg_matmul_layout";
    if ((unsigned)asked->beta > TG_BETA_ANY)
        return "its beta must be TG_BETA_ZERO, TG_BETA_ONE or TG_BETA_ANY";
    if (!is_alignment(asked->alignment_a) || !is_alignment(asked->alignment_b) || !is_alignment(asked->alignment_c))
        return "its alignments must be powers of two, or 0";
    return IS_UNUSED(asked->reserved) ? NULL : "its reserved members must be 0";
}

bool has_addressable_arrays(const tg_matmul_problem *asked, precision p)
{
    const double m = (double)asked->m, n = (double)asked->n, k = (double)asked->k;
    const double result = m * n * larger(1, larger(p.c_bytes, p.d_bytes));
    return larger(larger(m, n) * k * p.input_bytes, result) * larger(1, (double)asked->batch) < 0x1p62;
}

static int alignment_of(int given, int64_t run, double element_bytes)
{
    const int64_t bytes = given ? given : (int64_t)rounded_up((double)run * element_bytes);
    return (int)((bytes | CACHE_LINE) & -(bytes | CACHE_LINE));
}

double peak_rate(const tg_hardware *h, unit u)
{
    /* Cores widen what they have no instruction for. */
    if (h->is_cpu && u == UNIT_FP16 && h->peak.fp16 == 0)
        u = UNIT_FP32;
    const double peak = unit_rate(&h->peak, u), measured = unit_rate(&h->measured.rates, u);
    return peak > 0 && measured > 0 ? measured / USUAL_RATE[u] : peak;
}

product product_of(const tg_matmul_problem *asked, precision p, const tg_hardware *hardware, const tg_backend *backend)
{
    const bool is_row_major = asked->layout >= TG_NN_ROW_MAJOR;
    const bool a_along_k = (asked->layout / 2 % 2 == 1) != is_row_major;
    const bool b_along_k = (asked->layout % 2 == 0) != is_row_major;
    const double measured_bandwidth = hardware->measured.memory_bandwidth;
    return (product){.asked = asked,
                     .hardware = hardware,
                     .backend = backend,
                     .precision = p,
                     .m = (double)asked->m,
                     .n = (double)asked->n,
                     .k = (double)asked->k,
                     .batch = larger(1, (double)asked->batch),
                     .is_row_major = is_row_major,
                     .reads_c = asked->beta != TG_BETA_ZERO,
                     .a_runs_along_k = a_along_k,
                     .b_runs_along_k = b_along_k,
                     .alignment_a = alignment_of(asked->alignment_a, a_along_k ? asked->k : asked->m, p.input_bytes),
                     .alignment_b = alignment_of(asked->alignment_b, b_along_k ? asked->k : asked->n, p.input_bytes),
                     .alignment_c = alignment_of(asked->alignment_c, is_row_major ? asked->n : asked->m, p.d_bytes),
                     .multiprocessors = hardware->multiprocessors,
                     .multiply_adds = peak_rate(hardware, p.unit) / hardware->multiprocessors / (p.is_complex ? 8 : 2),
                     .memory_bandwidth =
                         measured_bandwidth > 0 ? measured_bandwidth / USUAL_BANDWIDTH : hardware->memory_bandwidth,
                     .port_bandwidth = hardware->clock * (hardware->is_cpu ? CORE_PORT_BYTES : GPU_PORT_BYTES)};
}
