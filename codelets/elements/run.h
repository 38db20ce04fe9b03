/* Work by element goes in runs: a few elements of one column, which one thread loads together. So types and views are
 * looked at once a run, a GPU has several loads in flight, and a core uses its vector instructions. */
#ifndef CODELETS_ELEMENTS_RUN_H
#define CODELETS_ELEMENTS_RUN_H

#include "codelets/elements/element.h"

#ifdef __CUDACC__
enum { RUN_LENGTH = 8, HAS_VECTORS = 0 };
#else
enum { RUN_LENGTH = 32, HAS_VECTORS = 1 };
#endif

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#ifdef __CUDA_ARCH__
#define FOR_EACH_IN_RUN(k) _Pragma("unroll") for (int k = 0; k < RUN_LENGTH; k++)
#else
#define FOR_EACH_IN_RUN(k) for (int k = 0; k < RUN_LENGTH; k++)
#endif
/* NOLINTEND(bugprone-macro-parentheses) */

/* Element (i, j), as seen, is at i down + j across. A step of 0 repeats a row or a column. */
typedef struct {
    void *data;
    int64_t down, across;
    element_format format;
    look seen;
    number outside, unit; /* what it holds outside its band, and on a unit diagonal */
} strided;

/* The rows i, i + step, ... of column j, up to i + last. */
typedef struct {
    int64_t i, j;
    int step, last;
} run;

/* Rows, counted from a run's first. */
typedef struct {
    int first, last;
} stretch;

/* Where a function is told that there are no imaginary parts, it neither sets nor reads them. */
typedef struct {
    double re[RUN_LENGTH], im[RUN_LENGTH];
} run_values;

/* Without its memory. */
static inline strided strided_like(tg_type type, look seen)
{
    const strided made = {NULL, 1, 1, (element_format)type, seen, {0, 0}, {1, 0}};
    return made;
}

static inline strided placed_in(strided A, operand memory)
{
    A.data = memory.data;
    A.down *= A.seen.transposed ? memory.ld : 1;
    A.across *= A.seen.transposed ? 1 : memory.ld;
    return A;
}

static inline strided strided_of(operand A)
{
    return placed_in(strided_like(A.type, A.seen), A);
}

ALWAYS_INLINE run run_from(int64_t i, int64_t j, int step, int64_t rows)
{
    const run made = {i, j, step, (int)min64(rows - 1 - i, (int64_t)(RUN_LENGTH - 1) * step)};
    return made;
}

ALWAYS_INLINE stretch stretch_in_band(run r, const look *seen)
{
    const stretch made = {(int)min64(max64(r.j - r.i - seen->highest, 0), r.last + 1),
                          (int)min64(max64(r.j - r.i - seen->lowest, -1), r.last)};
    return made;
}

ALWAYS_INLINE bool is_whole_run(run r, stretch s)
{
    return s.first == 0 && s.last == (RUN_LENGTH - 1) * r.step;
}

/* Negative when the main diagonal misses the run. */
ALWAYS_INLINE int row_on_diagonal(run r, const look *seen)
{
    const int64_t row = r.j - r.i - seen->diagonal;
    return row >= 0 && row <= r.last ? (int)row : -1;
}

ALWAYS_INLINE number value_in(const run_values *x, int k, bool has_im)
{
    return make_number(x->re[k], has_im ? x->im[k] : 0);
}

ALWAYS_INLINE void set_value(run_values *x, int k, number value, bool has_im)
{
    x->re[k] = value.re;
    if (has_im)
        x->im[k] = value.im;
}

ALWAYS_INLINE void move_run_as(element_format format, bool stores, const strided *A, run r, stretch s, run_values *x,
                               bool has_im)
{
    void *data = A->data;
    const int64_t down = A->down, start = r.i * down + r.j * A->across;
    const bool is_vector = HAS_VECTORS && down == 1 && r.step == 1 && is_whole_run(r, s);
    if (is_vector && stores) {
        FOR_EACH_IN_RUN (k)
            store_as(format, data, start + k, value_in(x, k, has_im));
    } else if (is_vector) {
        FOR_EACH_IN_RUN (k)
            set_value(x, k, load_as(format, data, start + k), has_im);
    } else if (stores) {
        FOR_EACH_IN_RUN (k)
            if (k * r.step >= s.first && k * r.step <= s.last)
                store_as(format, data, start + (int64_t)(k * r.step) * down, value_in(x, k, has_im));
    } else {
        /* A row outside the stretch loads one inside: behind a branch, each load would wait for the one before. */
        FOR_EACH_IN_RUN (k)
            set_value(x, k, load_as(format, data, start + clamped(k * r.step, s.first, s.last) * down), has_im);
    }
}

ALWAYS_INLINE void move_run(bool stores, const strided *A, run r, stretch s, run_values *x, bool has_im)
{
#define MOVE_AS(constant, can_be)                              \
    case constant:                                             \
        if (can_be)                                            \
            move_run_as(constant, stores, A, r, s, x, has_im); \
        else                                                   \
            __builtin_unreachable();                           \
        break
    switch (A->format) {
        MOVE_AS(BITS_16, !has_im);
        MOVE_AS(BITS_32, !has_im);
        MOVE_AS(BITS_64, !has_im);
        MOVE_AS(TG_FLOAT, true);
        MOVE_AS(TG_DOUBLE, true);
        MOVE_AS(TG_COMPLEX_FLOAT, has_im);
        MOVE_AS(TG_COMPLEX_DOUBLE, has_im);
        MOVE_AS(TG_HALF, true);
        MOVE_AS(TG_BFLOAT16, true);
        MOVE_AS(TG_INT32, true);
    default:
        move_run_as(TG_INT64, stores, A, r, s, x, has_im);
    }
#undef MOVE_AS
}

ALWAYS_INLINE void conjugate_if_seen_so(const strided *A, run_values *x, bool has_im)
{
    if (has_im && A->seen.conjugated) {
        FOR_EACH_IN_RUN (k)
            x->im[k] = -x->im[k];
    }
}

/* Rows past the run's last count as outside the band. */
ALWAYS_INLINE void load_run(const strided *A, run r, run_values *x, bool has_im)
{
    const stretch s = stretch_in_band(r, &A->seen);
    const number outside = A->outside, unit = A->unit;
    if (s.first > s.last) {
        FOR_EACH_IN_RUN (k)
            set_value(x, k, outside, has_im);
    } else {
        move_run(false, A, r, s, x, has_im);
        conjugate_if_seen_so(A, x, has_im);
        if (!is_whole_run(r, s)) {
            FOR_EACH_IN_RUN (k)
                if (k * r.step < s.first || k * r.step > s.last)
                    set_value(x, k, outside, has_im);
        }
    }
    const int unit_row = A->seen.unit ? row_on_diagonal(r, &A->seen) : -1;
    if (unit_row >= 0) {
        FOR_EACH_IN_RUN (k)
            set_value(x, k, k * r.step == unit_row ? unit : value_in(x, k, has_im), has_im);
    }
}

/* Only what lies in the band. It spoils x. */
ALWAYS_INLINE void store_run(const strided *A, run r, run_values *x, bool has_im)
{
    conjugate_if_seen_so(A, x, has_im);
    move_run(true, A, r, stretch_in_band(r, &A->seen), x, has_im);
}

#endif
