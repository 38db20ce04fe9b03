/* What elimination needs of the four types, under one name each. */
#ifndef CODELETS_SOLVERS_ARITHMETIC_CUH
#define CODELETS_SOLVERS_ARITHMETIC_CUH

#include "tegula.h"

template <typename Real> struct alignas(2 * sizeof(Real)) complex_of {
    Real re, im;
};

/* Calls `visit` with an element of the type. */
template <typename Visit> auto by_type(tg_type type, Visit visit)
{
    return type == TG_FLOAT           ? visit(float{})
           : type == TG_DOUBLE        ? visit(double{})
           : type == TG_COMPLEX_FLOAT ? visit(complex_of<float>{})
                                      : visit(complex_of<double>{});
}

/* a - b c */
template <typename Real> __device__ __forceinline__ Real minus_product(Real a, Real b, Real c)
{
    return fma(-b, c, a);
}

template <typename Real>
__device__ __forceinline__ complex_of<Real> minus_product(complex_of<Real> a, complex_of<Real> b, complex_of<Real> c)
{
    return {fma(b.im, c.im, fma(-b.re, c.re, a.re)), fma(-b.im, c.re, fma(-b.re, c.im, a.im))};
}

template <typename Real> __device__ __forceinline__ Real quotient(Real a, Real b)
{
    return a / b;
}

/* Scaled by the divisor's larger part, so that no square overflows or underflows. */
template <typename Real> __device__ __forceinline__ complex_of<Real> quotient(complex_of<Real> a, complex_of<Real> b)
{
    const Real scale = fmax(fabs(b.re), fabs(b.im));
    a = {a.re / scale, a.im / scale};
    b = {b.re / scale, b.im / scale};
    const Real square = fma(b.re, b.re, b.im * b.im);
    return {fma(a.re, b.re, a.im * b.im) / square, fma(a.im, b.re, -a.re * b.im) / square};
}

/* LAPACK's measure of a pivot. */
template <typename Real> __device__ __forceinline__ double size_of(Real a)
{
    return static_cast<double>(fabs(a));
}

template <typename Real> __device__ __forceinline__ double size_of(complex_of<Real> a)
{
    return size_of(a.re) + size_of(a.im);
}

template <typename Real> __device__ __forceinline__ bool is_finite(Real a)
{
    return isfinite(a);
}

template <typename Real> __device__ __forceinline__ bool is_finite(complex_of<Real> a)
{
    return isfinite(a.re) && isfinite(a.im);
}

template <typename Real> __device__ __forceinline__ Real from_lane(Real a, int lane)
{
    return __shfl_sync(~0U, a, lane);
}

template <typename Real> __device__ __forceinline__ complex_of<Real> from_lane(complex_of<Real> a, int lane)
{
    return {from_lane(a.re, lane), from_lane(a.im, lane)};
}

#endif
