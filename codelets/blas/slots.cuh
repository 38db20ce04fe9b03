/* Passes numbers between thread blocks. A slot starts with all its bits set, which no number is sent as. So each is its
 * own flag, and needs no fence. */
#ifndef CODELETS_BLAS_SLOTS_CUH
#define CODELETS_BLAS_SLOTS_CUH

#include "codelets/solvers/arithmetic.cuh"

#include <cuda/atomic>

template <typename Real>
using bits_of = cuda::std::conditional_t<sizeof(Real) == sizeof(unsigned), unsigned, unsigned long long>;

template <typename Real> __device__ __forceinline__ auto shared_bits(Real *slot)
{
    return cuda::atomic_ref<bits_of<Real>, cuda::thread_scope_device>(*reinterpret_cast<bits_of<Real> *>(slot));
}

template <typename Real> __device__ __forceinline__ void send(Real *slot, Real a)
{
    bits_of<Real> bits;
    memcpy(&bits, &a, sizeof a);
    /* Without its sign that NaN is still one. */
    shared_bits(slot).store(~bits ? bits : bits >> 1, cuda::memory_order_relaxed);
}

template <typename Real> __device__ __forceinline__ void send(complex_of<Real> *slot, complex_of<Real> a)
{
    send(&slot->re, a.re);
    send(&slot->im, a.im);
}

/* Returns whether it has been sent. */
template <typename Real> __device__ __forceinline__ bool receive(Real *slot, Real &a)
{
    const bits_of<Real> bits = shared_bits(slot).load(cuda::memory_order_relaxed);
    memcpy(&a, &bits, sizeof a);
    return ~bits != 0;
}

template <typename Real> __device__ __forceinline__ bool receive(complex_of<Real> *slot, complex_of<Real> &a)
{
    const bool has_re = receive(&slot->re, a.re), has_im = receive(&slot->im, a.im);
    return has_re && has_im;
}

#endif
