/* What substitution needs of the four types beyond what elimination does. */
#ifndef CODELETS_BLAS_THIN_ARITHMETIC_CUH
#define CODELETS_BLAS_THIN_ARITHMETIC_CUH

#include "codelets/solvers/arithmetic.cuh"

#include <cuda/std/type_traits>

template <typename T> __device__ __forceinline__ T one()
{
    if constexpr (cuda::std::is_floating_point_v<T>)
        return 1;
    else
        return {1, 0};
}

template <typename Real> __device__ __forceinline__ Real sum_of(Real a, Real b)
{
    return a + b;
}

template <typename Real> __device__ __forceinline__ complex_of<Real> sum_of(complex_of<Real> a, complex_of<Real> b)
{
    return {a.re + b.re, a.im + b.im};
}

template <typename Real> __device__ __forceinline__ Real product(Real a, Real b)
{
    return a * b;
}

template <typename Real> __device__ __forceinline__ complex_of<Real> product(complex_of<Real> a, complex_of<Real> b)
{
    return {fma(a.re, b.re, -a.im * b.im), fma(a.re, b.im, a.im * b.re)};
}

template <typename Real> __device__ __forceinline__ complex_of<Real> product(complex_of<Real> a, Real b)
{
    return {a.re * b, a.im * b};
}

template <typename Real> __device__ __forceinline__ Real conjugated_if(bool, Real a)
{
    return a;
}

template <typename Real> __device__ __forceinline__ complex_of<Real> conjugated_if(bool conjugates, complex_of<Real> a)
{
    return {a.re, conjugates ? -a.im : a.im};
}

/* A power of two that brings a pivot to where its reciprocal is a normal number. For nearly all it is 1. */
template <typename Real> __device__ __forceinline__ Real scale_for(Real pivot)
{
    constexpr double LARGE = sizeof(Real) == sizeof(float) ? 0x1p120 : 0x1p1000;
    return static_cast<Real>(size_of(pivot) > LARGE ? 0x1p-8 : size_of(pivot) < 1 / LARGE ? 0x1p56 : 1);
}

template <typename Real> __device__ __forceinline__ Real scale_for(complex_of<Real> pivot)
{
    return scale_for(fmax(fabs(pivot.re), fabs(pivot.im)));
}

#endif
