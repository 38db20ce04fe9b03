/* A warp slides a window of 2 BAND rows along its columns of the slab, in registers and in double. It holds them
 * transposed, so that the results of the matrix units are also their next left factors, with only the order of the
 * terms changed. A fragment has 16 real columns, or 8 complex ones with their imaginary parts below. */
#include "codelets/eigen/sweeps.h"
#include "codelets/matrix_units.cuh"
#include "codelets/qr/wide.cuh"
#include "codelets/sums.cuh"

/* NOLINTBEGIN(bugprone-implicit-widening-of-multiplication-result): these offsets lie within a packet or a column. */
namespace
{
constexpr int SIDE = IN_A_PACKET, PACKETS = BAND / SIDE, TRIANGLE_AT = SIDE * PACKET_ROWS, STAGE_SIZE = 4 * PACKET_SIZE;

/* The swap of rows keeps both ways of loading free of bank conflicts. */
__device__ __forceinline__ int place_in_packet(int row, int reflector)
{
    return reflector * PACKET_ROWS + (row ^ (reflector & 2) * 2);
}

template <typename W> __device__ __forceinline__ void put_parts(double *packet, int at, W value)
{
    packet[at] = real_part(value);
    if constexpr (traits<W>::PARTS == 2)
        packet[PACKET_SIZE + at] = imaginary_part(value);
}

/* A complex packet is one of real parts and one of imaginary parts. */
template <typename T>
__global__ void __launch_bounds__(SIDE *SIDE) write_packets(const sweep_product p, double *packets)
{
    using W = typename traits<T>::wide;
    __shared__ W V[SIDE][PACKET_ROWS + 1], products[SIDE][SIDE], triangle[SIDE][SIDE], tau[SIDE];
    double *packet = packets + int64_t{own_block()} * traits<T>::PARTS * PACKET_SIZE;
    const int i = own_thread() / SIDE, k = own_thread() % SIDE;
    const T *stored = static_cast<const T *>(p.reflectors.data) +
                      reflector_at(&p.reflectors, own_block() / PACKETS, own_block() % PACKETS * SIDE + i);
    for (int row = k; row < PACKET_ROWS; row += SIDE) {
        V[i][row] = row > i && row < i + BAND ? traits<T>::widened(stored[row - i]) : from_real<W>(row == i);
        put_parts(packet, place_in_packet(row, i), V[i][row]);
    }
    if (k == 0)
        tau[i] = traits<T>::widened(stored[0]);
    __syncthreads();
    W sum{};
    for (int row = 0; row < PACKET_ROWS; row++)
        sum = sum + conjugate(V[i][row]) * V[k][row];
    products[i][k] = sum;
    __syncthreads();
    for (int col = 0; col < SIDE && i == 0; col++) {
        W element = from_real<W>(col == k);
        for (int before = 0; before < col; before++)
            element = element - triangle[k][before] * products[before][col];
        triangle[k][col] = element * tau[col];
    }
    __syncthreads();
    /* In the order of the lanes, and so that lane 4 g + t gets the results for the reflectors t and t + 4. */
    const int result = i / 2 + i % 2 * 4;
    put_parts(packet, TRIANGLE_AT + own_thread(),
              (p.adjoint ? conjugate(triangle[k][result]) : triangle[result][k]) * -1.0);
}

struct fragment {
    double at[4];

    __device__ __forceinline__ void add(const fragment &a, double2 b)
    {
        multiply_add(at, a.at[0], a.at[2], b.x);
        multiply_add(at, a.at[1], a.at[3], b.y);
    }
    __device__ __forceinline__ fragment times_i() const
    {
        return {{-at[2], -at[3], at[0], at[1]}};
    }
};

__device__ __forceinline__ double2 pair_at(const double *at)
{
    return *reinterpret_cast<const double2 *>(at);
}

/* To the fragments from FIRST on. */
template <bool IS_COMPLEX>
__device__ __forceinline__ void apply_packet(const double *packet, fragment (&window)[2 * PACKETS], int first)
{
    const int lane = own_thread() % WARP, g = lane / 4, t = lane % 4;
    const double *down = packet + place_in_packet(2 * t, g), *across = packet + place_in_packet(g, t);
    fragment one{}, other{}, weights{};
#pragma unroll
    for (int i = 0; i <= PACKETS; i++) {
        (IS_COMPLEX || i % 2 == 0 ? one : other).add(window[first + i], pair_at(down + i * SIDE));
        if (IS_COMPLEX)
            other.add(window[first + i], pair_at(down + PACKET_SIZE + i * SIDE));
    }
    const fragment turned = other.times_i();
#pragma unroll
    for (int e = 0; e < 4; e++)
        one.at[e] += IS_COMPLEX ? -turned.at[e] : other.at[e];
    weights.add(one, pair_at(packet + TRIANGLE_AT + 2 * lane));
    if (IS_COMPLEX)
        weights.add(one.times_i(), pair_at(packet + PACKET_SIZE + TRIANGLE_AT + 2 * lane));
    const fragment turned_weights = weights.times_i();
#pragma unroll
    for (int i = 0; i <= PACKETS; i++) {
        const double *v = across + i * SIDE;
        window[first + i].add(weights, {v[0], v[4 * PACKET_ROWS]});
        if (IS_COMPLEX)
            window[first + i].add(turned_weights, {v[PACKET_SIZE], v[PACKET_SIZE + 4 * PACKET_ROWS]});
    }
}

/* A lane's elements of the slab: two rows in each fragment, of one complex column or of two real ones. The next BAND
 * rows come through shared memory, where each lane has places of its own. */
template <typename T> struct own_columns {
    struct alignas(sizeof(T) < 8 ? 8 : 16) two_rows {
        T at[2];
    };
    static constexpr int COUNT = 2 / traits<T>::PARTS, DOUBLES = sizeof(two_rows) / sizeof(double);
    static constexpr int BYTES_OF_A_WARP = WARP * COUNT * PACKETS * sizeof(two_rows);
    two_rows *top[COUNT], *coming;
    bool is_there[COUNT];

    __device__ __forceinline__ own_columns(const operand &slab, double *shared)
    {
        const int warp = static_cast<int>((blockIdx.x * blockDim.x + threadIdx.x) / WARP), lane = own_thread() % WARP;
        coming = reinterpret_cast<two_rows *>(shared) + own_thread() / WARP * (WARP * COUNT * PACKETS) + lane;
#pragma unroll
        for (int c = 0; c < COUNT; c++) {
            const int col = (warp * COUNT + c) * SIDE + lane / 4;
            is_there[c] = col < slab.cols;
            top[c] =
                reinterpret_cast<two_rows *>(static_cast<T *>(slab.data) + int64_t{is_there[c] ? col : 0} * slab.ld) +
                lane % 4;
        }
    }
    __device__ __forceinline__ void fetch(int block, bool exists) const
    {
#pragma unroll
        for (int c = 0; c < COUNT; c++) {
            const two_rows *from = top[c] + (exists ? block * BAND / 2 : 0);
#pragma unroll
            for (int i = 0; i < PACKETS; i++)
#pragma unroll
                for (int d = 0; d < DOUBLES; d += 2)
                    copy_async<DOUBLES == 1 ? 1 : 2>(reinterpret_cast<double *>(coming + (c * PACKETS + i) * WARP) + d,
                                                     reinterpret_cast<const double *>(from + i * SIDE / 2) + d,
                                                     exists ? min(DOUBLES, 2) : 0);
        }
    }
    /* Once the copies have been awaited. */
    __device__ __forceinline__ void take(fragment *half) const
    {
#pragma unroll
        for (int i = 0; i < PACKETS; i++) {
            const two_rows first = coming[i * WARP], last = coming[((COUNT - 1) * PACKETS + i) * WARP];
#pragma unroll
            for (int r = 0; r < 2; r++) {
                const auto top_half = traits<T>::widened(first.at[r]), bottom_half = traits<T>::widened(last.at[r]);
                half[i].at[r] = real_part(top_half);
                half[i].at[2 + r] = COUNT == 2 ? real_part(bottom_half) : imaginary_part(top_half);
            }
        }
    }
    __device__ __forceinline__ void store(int block, bool exists, const fragment *half) const
    {
#pragma unroll
        for (int c = 0; c < COUNT; c++) {
#pragma unroll
            for (int i = 0; i < PACKETS; i++) {
                const double *at = half[i].at;
                if (exists && is_there[c])
                    top[c][(block * BAND + i * SIDE) / 2] = {
                        {traits<T>::narrowed(traits<T>::from_parts(at[2 * c], at[2])),
                         traits<T>::narrowed(traits<T>::from_parts(at[2 * c + 1], at[3]))}};
            }
        }
    }
};

/* The packets come through shared memory in the order of their use, a stage ahead. */
template <bool ADJOINT> struct packet_stream {
    const double *next;
    int left;

    __device__ __forceinline__ void fetch(double *stage)
    {
        for (int at = 2 * own_thread(); at < STAGE_SIZE && left > 0; at += 2 * static_cast<int>(blockDim.x))
            copy_async<2>(stage + at, next + at, 2);
        next += ADJOINT ? STAGE_SIZE : -STAGE_SIZE;
        left--;
    }
};

template <typename T, bool ADJOINT>
__global__ void __launch_bounds__(THREADS, 1) apply_packets(const sweep_product p, const double *packets)
{
    constexpr int PARTS = traits<T>::PARTS, IN_A_STAGE = STAGE_SIZE / PACKET_SIZE / PARTS, WAY = ADJOINT ? -1 : 1;
    extern __shared__ __align__(16) double stages[];
    const sweep_batch b = p.batch;
    const int stage_count = blocks_before(b, b.end) * (PACKETS / IN_A_STAGE);
    packet_stream<ADJOINT> stream = {packets + (ADJOINT ? 0 : int64_t{stage_count - 1} * STAGE_SIZE), stage_count};
    const own_columns<T> slab(p.slab, stages + 2 * STAGE_SIZE);
    fragment window[2 * PACKETS];
    fragment *const leaving = window + (ADJOINT ? PACKETS : 0), *const entering = window + (ADJOINT ? 0 : PACKETS);
    stream.fetch(stages);
#pragma unroll 1
    for (int turn = 0; turn < b.end - b.first; turn++) {
        const int group = ADJOINT ? b.first + turn : b.end - 1 - turn;
        const auto exists = [&](int block) { return block >= group && block < b.groups; };
        int block = ADJOINT ? b.groups : group;
        await_copies();
        slab.fetch(block, exists(block));
        await_copies();
        slab.take(leaving);
        __syncwarp();
        slab.fetch(block + WAY, exists(block + WAY));
#pragma unroll 1
        for (int steps = b.groups - group; steps > 0; steps--, block += WAY) {
#pragma unroll
            for (int done = 0; done < PACKETS; done++) {
                const int packet = ADJOINT ? done : PACKETS - 1 - done, stage = done / IN_A_STAGE % 2;
                if (done % IN_A_STAGE == 0) {
                    await_copies();
                    if (done == 0)
                        slab.take(entering);
                    __syncthreads();
                    stream.fetch(stages + (1 - stage) * STAGE_SIZE);
                    if (done == 0)
                        slab.fetch(block + 2 * WAY, exists(block + 2 * WAY));
                }
                apply_packet<PARTS == 2>(stages + stage * STAGE_SIZE + packet % IN_A_STAGE * PARTS * PACKET_SIZE,
                                         window, packet);
            }
            slab.store(block, exists(block), leaving);
#pragma unroll
            for (int i = 0; i < PACKETS; i++)
                leaving[i] = entering[i];
        }
        slab.store(block, exists(block), leaving);
    }
    await_copies();
}

int device_attribute(cudaDeviceAttr which)
{
    int device = 0, value = 1;
    cudaGetDevice(&device);
    cudaDeviceGetAttribute(&value, which, device);
    return value;
}

/* As few as give each multiprocessor the same number of blocks. */
int warps_in_a_block(int64_t warps, int most)
{
    const int multiprocessors = device_attribute(cudaDevAttrMultiProcessorCount);
    const int64_t waves = divide_up(warps, int64_t{most} * multiprocessors);
    return clamped(static_cast<int>(divide_up(warps, waves * multiprocessors)), WARPS / 2, most);
}

template <typename T> void launch(const sweep_product &p, double *packets, cudaStream_t stream)
{
    constexpr int OF_STAGES = 2 * STAGE_SIZE * sizeof(double), OF_A_WARP = own_columns<T>::BYTES_OF_A_WARP;
    const int most =
        clamped((device_attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin) - OF_STAGES) / OF_A_WARP, 1, WARPS);
    const int64_t warps = divide_up(p.slab.cols, SIDE * own_columns<T>::COUNT);
    const int in_a_block = warps_in_a_block(warps, most);
    const auto kernel = p.adjoint ? apply_packets<T, true> : apply_packets<T, false>;
    cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, OF_STAGES + most * OF_A_WARP);
    write_packets<T><<<blocks_before(p.batch, p.batch.end) * PACKETS, SIDE * SIDE, 0, stream>>>(p, packets);
    kernel<<<static_cast<unsigned>(divide_up(warps, in_a_block)), in_a_block * WARP, OF_STAGES + in_a_block * OF_A_WARP,
             stream>>>(p, packets);
}
} // namespace
/* NOLINTEND(bugprone-implicit-widening-of-multiplication-result) */

void launch_sweep_product(job *j, const sweep_product *p)
{
    auto *packets = static_cast<double *>(job_scratch(j, bytes_of_packets(p->batch, p->slab.type)));
    if (packets)
        by_type(p->slab.type,
                [&](auto element) { launch<decltype(element)>(*p, packets, static_cast<cudaStream_t>(j->stream)); });
}
