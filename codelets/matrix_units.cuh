/* Products in double on a warp's matrix units, and the copies that feed them. Before compute capability 8.0 there are
 * neither, and plain instructions stand in. */
#ifndef CODELETS_MATRIX_UNITS_CUH
#define CODELETS_MATRIX_UNITS_CUH

/* sum (16 x 8) += a (16 x 4) b (4 x 8). Lane 4 g + t has a(g, t), a(g + 8, t) and b(t, g), and of the sum the columns
 * 2 t and 2 t + 1, first in row g and then in row g + 8. */
__device__ __forceinline__ void multiply_add(double (&sum)[4], double a_top, double a_bottom, double b)
{
#if __CUDA_ARCH__ >= 900
    asm("mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 {%0,%1,%2,%3}, {%4,%5}, {%6}, {%0,%1,%2,%3};"
        : "+d"(sum[0]), "+d"(sum[1]), "+d"(sum[2]), "+d"(sum[3])
        : "d"(a_top), "d"(a_bottom), "d"(b));
#elif __CUDA_ARCH__ >= 800
    asm("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0,%1}, {%4}, {%6}, {%0,%1};"
        "mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%2,%3}, {%5}, {%6}, {%2,%3};"
        : "+&d"(sum[0]), "+&d"(sum[1]), "+d"(sum[2]), "+d"(sum[3])
        : "d"(a_top), "d"(a_bottom), "d"(b));
#else
    const int lane = static_cast<int>(threadIdx.x % 32);
#pragma unroll 1
    for (int k = 0; k < 4; k++) {
        const double top = __shfl_sync(~0U, a_top, k, 4), bottom = __shfl_sync(~0U, a_bottom, k, 4);
        const double left = __shfl_sync(~0U, b, 8 * (lane % 4) + k),
                     right = __shfl_sync(~0U, b, 8 * (lane % 4) + 4 + k);
        sum[0] += top * left;
        sum[1] += top * right;
        sum[2] += bottom * left;
        sum[3] += bottom * right;
    }
#endif
}

/* Copies `present` of COUNT doubles into shared memory, and zeros for the rest. */
template <int COUNT> __device__ __forceinline__ void copy_async(double *to, const double *from, int present)
{
#if __CUDA_ARCH__ >= 800
    const auto address = static_cast<unsigned>(__cvta_generic_to_shared(to));
    if constexpr (COUNT == 2)
        asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(address), "l"(from), "r"(8 * present)
                     : "memory");
    else
        asm volatile("cp.async.ca.shared.global [%0], [%1], 8, %2;" ::"r"(address), "l"(from), "r"(8 * present)
                     : "memory");
#else
    for (int i = 0; i < COUNT; i++)
        to[i] = i < present ? from[i] : 0;
#endif
}

/* For those of this thread. */
__device__ __forceinline__ void await_copies()
{
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.wait_all;" ::: "memory");
#endif
}

#endif
