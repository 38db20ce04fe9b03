/* One step of a sweep on a core. BLAS would take a lock for its buffers, twice in these few microseconds. */
#include "codelets/eigen/chase.h"
#include "codelets/widest_vectors.h"

#include <string.h>

/* Lengths are multiples of it. A column of the triangle may so run on into rows that no other sweep is in, where the
 * zeros behind each vector leave it as it is. */
enum { CHUNK = 8, PADDED = 2 * (BAND + CHUNK) };

ALWAYS_INLINE number get(const double *x, int64_t i, bool has_im)
{
    return has_im ? make_number(x[2 * i], x[2 * i + 1]) : make_number(x[i], 0);
}

ALWAYS_INLINE void put(double *x, int64_t i, number value, bool has_im)
{
    x[has_im ? 2 * i : i] = value.re;
    if (has_im)
        x[2 * i + 1] = value.im;
}

ALWAYS_INLINE double *from(double *x, int64_t i, bool has_im)
{
    return x + (has_im ? 2 * i : i);
}

ALWAYS_INLINE number product(number a, number b, bool has_im)
{
    return has_im ? make_number(a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re) : make_number(a.re * b.re, 0);
}

ALWAYS_INLINE number conjugate(number a)
{
    return make_number(a.re, -a.im);
}

ALWAYS_INLINE number negative(number a)
{
    return make_number(-a.re, -a.im);
}

/* y += a x */
ALWAYS_INLINE void add_multiple(double *restrict y, number a, const double *restrict x, int length, bool has_im)
{
    for (int first = 0; first < length; first += CHUNK)
#pragma GCC unroll 4
        for (int64_t i = 0; i < CHUNK; i++)
            put(y, first + i, plus(get(y, first + i, has_im), product(a, get(x, first + i, has_im), has_im)), has_im);
}

/* y += a x + b z */
ALWAYS_INLINE void add_two_multiples(double *restrict y, number a, const double *restrict x, number b,
                                     const double *restrict z, int length, bool has_im)
{
    for (int first = 0; first < length; first += CHUNK) {
#pragma GCC unroll 4
        for (int64_t i = 0; i < CHUNK; i++) {
            const number partly = plus(get(y, first + i, has_im), product(a, get(x, first + i, has_im), has_im));
            put(y, first + i, plus(partly, product(b, get(z, first + i, has_im), has_im)), has_im);
        }
    }
}

/* x^H y */
ALWAYS_INLINE number dot(const double *x, const double *y, int length, bool has_im)
{
    double re[CHUNK] = {0}, im[CHUNK] = {0};
    for (int first = 0; first < length; first += CHUNK) {
#pragma GCC unroll 4
        for (int64_t i = 0; i < CHUNK; i++) {
            const number term = product(conjugate(get(x, first + i, has_im)), get(y, first + i, has_im), has_im);
            re[i] += term.re;
            im[i] += term.im;
        }
    }
    return make_number(((re[0] + re[4]) + (re[1] + re[5])) + ((re[2] + re[6]) + (re[3] + re[7])),
                       has_im ? ((im[0] + im[4]) + (im[1] + im[5])) + ((im[2] + im[6]) + (im[3] + im[7])) : 0);
}

/* Returns tau. v holds zeros. */
ALWAYS_INLINE number clear_column(double *x, double *v, bool has_im)
{
    const number first = get(x, 0, has_im);
    put(x, 0, make_number(0, 0), has_im);
    const reflector h = reflector_for(first, dot(x, x, BAND, has_im).re);
    add_multiple(v, h.factor, x, BAND, has_im);
    v[0] = 1;
    memset(x, 0, (has_im ? 2 : 1) * sizeof *x * BAND);
    x[0] = h.beta;
    return h.tau;
}

/* B = H^H B G, where G is the step before's, and H clears the first column. */
ALWAYS_INLINE number reflect_bulge(double *B, number tau_before, const double *before, double *v, bool has_im)
{
    _Alignas(64) double p[PADDED] = {0};
    for (int64_t col = 0; col < BAND; col += 2)
        add_two_multiples(p, product(negative(tau_before), get(before, col, has_im), has_im),
                          from(B, col * SKEWED, has_im),
                          product(negative(tau_before), get(before, col + 1, has_im), has_im),
                          from(B, (col + 1) * SKEWED, has_im), BAND, has_im);
    add_multiple(B, make_number(1, 0), p, BAND, has_im);
    const number tau = clear_column(B, v, has_im), of_p = dot(v, p, BAND, has_im);
    /* Apart from the updates, the sums need not wait for each other. */
    number along_v[BAND];
    for (int64_t col = 1; col < BAND; col++)
        along_v[col] = dot(v, from(B, col * SKEWED, has_im), BAND, has_im);
    for (int64_t col = 1; col < BAND; col++) {
        const number weight = conjugate(get(before, col, has_im)),
                     along = plus(along_v[col], product(weight, of_p, has_im));
        add_two_multiples(from(B, col * SKEWED, has_im), weight, p, product(negative(conjugate(tau)), along, has_im), v,
                          BAND, has_im);
    }
    return tau;
}

ALWAYS_INLINE int in_chunks(int64_t length)
{
    return (int)divide_up(length, CHUNK) * CHUNK;
}

/* D = H^H D H, in its lower triangle. */
ALWAYS_INLINE void reflect_triangle(double *D, number tau, double *v, bool has_im)
{
    /* A load that straddles two earlier stores waits for both, so each offset within a chunk has a sum of its own. */
    _Alignas(64) double y[CHUNK][PADDED] = {{0}}, w[PADDED] = {0};
    for (int64_t col = 0; col < BAND; col++) {
        double *x = from(D, col * BAND_ROWS, has_im);
        const number own = get(v, col, has_im), mirrored = dot(x, from(v, col, has_im), in_chunks(BAND - col), has_im);
        add_multiple(from(y[col % CHUNK], col, has_im), own, x, in_chunks(BAND - col), has_im);
        put(w, col, product(tau, plus(mirrored, product(make_number(-x[0], 0), own, has_im)), has_im), has_im);
    }
    for (int i = 0; i < CHUNK; i += 2)
        add_two_multiples(w, tau, y[i], tau, y[i + 1], BAND, has_im);
    add_multiple(w, make_number(-product(conjugate(tau), dot(v, w, BAND, has_im), has_im).re / 2, 0), v, BAND, has_im);
    for (int64_t col = 0; col < BAND; col++) {
        double *x = from(D, col * BAND_ROWS, has_im);
        add_two_multiples(x, negative(conjugate(get(w, col, has_im))), from(v, col, has_im),
                          negative(conjugate(get(v, col, has_im))), from(w, col, has_im), in_chunks(BAND - col),
                          has_im);
        put(x, 0, make_number(x[0], 0), has_im);
    }
}

ALWAYS_INLINE number take_step(double *D, bool is_first, number tau_before, double *kept, bool has_im)
{
    _Alignas(64) double v[PADDED] = {0};
    const number tau = is_first ? clear_column(from(D, -SKEWED, has_im), v, has_im)
                                : reflect_bulge(from(D, -(int64_t)BAND * SKEWED, has_im), tau_before, kept, v, has_im);
    reflect_triangle(D, tau, v, has_im);
    memcpy(kept, v, (has_im ? 2 : 1) * sizeof *v * BAND);
    return tau;
}

FOR_WIDEST_VECTORS static number take_real_step(double *D, bool is_first, number tau_before, double *v)
{
    return take_step(D, is_first, tau_before, v, false);
}

FOR_WIDEST_VECTORS static number take_complex_step(double *D, bool is_first, number tau_before, double *v)
{
    return take_step(D, is_first, tau_before, v, true);
}

number take_chase_step(const operand *band, int row, bool is_first, number tau_before, double v[2 * BAND])
{
    double *D = from(band->data, (int64_t)row * BAND_ROWS, is_complex(band->type));
    return is_complex(band->type) ? take_complex_step(D, is_first, tau_before, v)
                                  : take_real_step(D, is_first, tau_before, v);
}
