/* A leaf computes in double, real or complex, whatever it stores. */
#ifndef CODELETS_QR_WIDE_CUH
#define CODELETS_QR_WIDE_CUH

#include "codelets/solvers/arithmetic.cuh"

using wide_complex = complex_of<double>;

template <typename T> struct traits {
    using real = T;
    using wide = double;
    static constexpr int PARTS = 1;

    __device__ static wide widened(T a)
    {
        return static_cast<double>(a);
    }
    __device__ static T narrowed(wide a)
    {
        return static_cast<T>(a);
    }
    __device__ static wide from_parts(double re, double)
    {
        return re;
    }
};

template <typename Real> struct traits<complex_of<Real>> {
    using real = Real;
    using wide = wide_complex;
    static constexpr int PARTS = 2;

    __device__ static wide widened(complex_of<Real> a)
    {
        return {static_cast<double>(a.re), static_cast<double>(a.im)};
    }
    __device__ static complex_of<Real> narrowed(wide a)
    {
        return {static_cast<Real>(a.re), static_cast<Real>(a.im)};
    }
    __device__ static wide from_parts(double re, double im)
    {
        return {re, im};
    }
};

template <typename W> __device__ __forceinline__ W from_real(double re)
{
    return traits<W>::from_parts(re, 0);
}

__device__ __forceinline__ double real_part(double a)
{
    return a;
}

__device__ __forceinline__ double real_part(wide_complex a)
{
    return a.re;
}

__device__ __forceinline__ double imaginary_part(double)
{
    return 0;
}

__device__ __forceinline__ double imaginary_part(wide_complex a)
{
    return a.im;
}

template <typename W> __device__ __forceinline__ W conjugate(W a)
{
    return traits<W>::from_parts(real_part(a), -imaginary_part(a));
}

__device__ __forceinline__ wide_complex operator+(wide_complex a, wide_complex b)
{
    return {a.re + b.re, a.im + b.im};
}

__device__ __forceinline__ wide_complex operator-(wide_complex a, wide_complex b)
{
    return {a.re - b.re, a.im - b.im};
}

__device__ __forceinline__ wide_complex operator*(wide_complex a, wide_complex b)
{
    return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

__device__ __forceinline__ wide_complex operator*(wide_complex a, double b)
{
    return {a.re * b, a.im * b};
}

template <typename W> __device__ __forceinline__ double squared_size(W a)
{
    return real_part(conjugate(a) * a);
}

__device__ __forceinline__ double reciprocal(double a)
{
    return 1 / a;
}

/* For a number whose square is within range. */
__device__ __forceinline__ wide_complex reciprocal(wide_complex a)
{
    return conjugate(a) * (1 / squared_size(a));
}

#endif
