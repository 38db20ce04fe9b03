/* The products that solvers make, drawn at random. */
#include "tools/bench/kernels/kernels.h"

#include "runtime/types.h"

#include <math.h>

const char *const class_names[SHAPE_CLASSES] = {"square", "update", "thin", "long k", "ragged"};

/* So that a search can time each kernel: the most that a shape takes at the usual rates. */
static const double MOST_SECONDS = 1e-3, MOST_BYTES = 5e8;

static double uniform(uint64_t *state)
{
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (double)((*state ^ *state >> 31) * 0xBF58476D1CE4E5B9U >> 11) * 0x1p-53;
}

static int32_t between(uint64_t *state, double least, double most, int multiple)
{
    const double size = least * pow(most / least, uniform(state));
    return (int32_t)(multiple ? fmax(1, round(size / multiple)) * multiple : exp2(round(log2(size))));
}

static lt_shape sizes_of_class(shape_class kind, tg_type type, uint64_t *state)
{
    /* Half are powers of two. cuBLASLt's fast kernels for 16 bits need rows of 16 bytes. */
    const bool is_round = uniform(state) < 0.5;
    const int tile = is_round ? 0 : 64, few = is_round ? 0 : 8, any = is_round || type == TG_BFLOAT16 ? 8 : 1;
    int32_t m = 0, n = 0, k = 0;
    switch (kind) {
    case SQUARE:
        m = n = k = between(state, 256, 6144, 64);
        break;
    case UPDATE:
        m = between(state, 1024, 16384, tile);
        n = between(state, 1024, 8192, tile);
        k = between(state, 32, 512, few);
        break;
    case THIN:
        m = between(state, 2048, 32768, tile);
        n = between(state, 8, 128, few);
        k = between(state, 512, 8192, tile);
        break;
    case LONG_K:
        m = between(state, 32, 512, few);
        n = is_round ? m : between(state, 32, 512, few);
        k = between(state, 16384, 1048576, tile);
        break;
    default:
        m = between(state, 100, 8000, any);
        n = between(state, 100, 8000, any);
        k = between(state, 100, 8000, any);
    }
    const bool is_turned = kind == THIN && uniform(state) < 0.25;
    return (lt_shape){.m = is_turned ? n : m, .n = is_turned ? m : n, .k = k};
}

static bool is_too_large(lt_shape s, tg_type type)
{
    const double rate = type == TG_BFLOAT16 ? 7e14 : 5e13, m = s.m, n = s.n, k = s.k;
    return 2 * m * n * k / rate > MOST_SECONDS || fmax(m * n, fmax(m, n) * k) * (double)type_size(type) > MOST_BYTES;
}

lt_shape draw_shape(tg_type type, unsigned seed, int index)
{
    uint64_t state = ((uint64_t)seed << 32 | (uint64_t)index << 4 | type) * 0x9E3779B97F4A7C15U;
    lt_shape s;
    do
        s = sizes_of_class((shape_class)(index % SHAPE_CLASSES), type, &state);
    while (is_too_large(s, type));
    /* Each layout keeps to one beta, since cuBLASLt builds a kernel for each that it meets. */
    const int layout = index / SHAPE_CLASSES % 4;
    s.op_a = layout / 2 ? CUBLAS_OP_T : CUBLAS_OP_N;
    s.op_b = layout % 2 ? CUBLAS_OP_T : CUBLAS_OP_N;
    s.beta = layout == 2 ? TG_BETA_ZERO : layout == 1 ? TG_BETA_ONE : TG_BETA_ANY;
    s.lda = layout / 2 ? s.k : s.m;
    s.ldb = layout % 2 ? s.n : s.k;
    s.ldc = s.m;
    s.alignment_a = s.alignment_b = s.alignment_c = lt_alignment(NULL);
    s.input_type = s.result_type = (uint8_t)type;
    return s;
}
