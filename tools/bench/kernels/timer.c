#include "tools/bench/bench.h"
#include "tools/bench/kernels/device.h"
#include "tools/bench/kernels/kernels.h"

#include <cublas_v2.h>
#include <math.h>

/* Launches go round the start of each array, which is several times any cache. */
static const int64_t ARRAY_BYTES = (int64_t)1 << 30, ROUND_BYTES = 256 << 20, PAGE = 4096;
static const double SECONDS_TO_QUEUE = 10e-6, LONGEST_DELAY = 5e-3, SECONDS_OF_A_RUN = 200e-6;

enum { A, B, C, ARRAYS, MOST_IN_A_ROW = 8 };

static cublasHandle_t blas;
static cudaStream_t stream;
static cudaEvent_t start, end;
static char *arrays[ARRAYS], *second_result;
static int64_t offsets[ARRAYS];
static void *workspace;
static double *squares;

static void must_cuda(cudaError_t error)
{
    if (error)
        give_up(cudaGetErrorString(error));
}

void timer_open(void)
{
    must_cuda(cudaStreamCreate(&stream));
    must_cuda(cudaEventCreate(&start));
    must_cuda(cudaEventCreate(&end));
    for (int i = 0; i < ARRAYS; i++)
        must_cuda(cudaMalloc((void **)&arrays[i], (size_t)ARRAY_BYTES));
    must_cuda(cudaMalloc((void **)&second_result, (size_t)ARRAY_BYTES));
    must_cuda(cudaMalloc(&workspace, SPLIT_WORKSPACE));
    must_cuda(cudaMalloc((void **)&squares, 2 * sizeof *squares));
    if (cublasCreate(&blas) || cublasSetStream(blas, stream))
        give_up("cuBLAS did not start");
}

cublasLtHandle_t timer_library(void)
{
    return (cublasLtHandle_t)blas;
}

void timer_fill(tg_type type)
{
    for (int i = 0; i < ARRAYS; i++)
        launch_fill(type, arrays[i], ARRAY_BYTES / type_size(type), (uint64_t)i, stream);
}

static void *next_place(const trial *t, int array, int64_t elements)
{
    void *place = arrays[array] + offsets[array];
    offsets[array] += divide_up(elements * type_size(t->shape.input_type), PAGE) * PAGE;
    if (offsets[array] > ROUND_BYTES)
        offsets[array] = 0;
    return place;
}

static bool launch_on(trial *t, const lt_kernel *k, const void *a, const void *b, void *c)
{
    /* Alpha, and then a beta of each kind. */
    static const double doubles[] = {0x1p-6, 0, 1, 0.5};
    static const float floats[] = {0x1p-6F, 0, 1, 0.5F};
    const int beta = 1 + t->shape.beta;
    const lt_operands on = t->shape.input_type == TG_DOUBLE ? (lt_operands){doubles, a, b, doubles + beta, .C = c}
                                                            : (lt_operands){floats, a, b, floats + beta, .C = c};
    return !(k ? lt_run(timer_library(), &t->described, &k->algorithm, on, workspace, SPLIT_WORKSPACE, stream)
               : lt_run_default(blas, &t->shape, on));
}

static bool launch(trial *t, const lt_kernel *k)
{
    const int64_t m = t->shape.m, n = t->shape.n, depth = t->shape.k;
    return launch_on(t, k, next_place(t, A, m * depth), next_place(t, B, depth * n), next_place(t, C, m * n));
}

void load_kernel(trial *t, const lt_kernel *k)
{
    launch(t, k);
}

/* False if the delay ended before all were queued: the GPU may then have waited for the host. */
static bool queue_in_a_row(trial *t, const lt_kernel *k, int count, double delay, bool *ran)
{
    launch_delay(delay, stream);
    cudaEventRecord(start, stream);
    for (int i = 0; i < count; i++)
        *ran &= launch(t, k);
    cudaEventRecord(end, stream);
    const bool was_in_time = cudaEventQuery(start) == cudaErrorNotReady;
    (void)cudaGetLastError();
    must_cuda(cudaEventSynchronize(end));
    return was_in_time;
}

static double time_in_a_row(trial *t, const lt_kernel *k, int count)
{
    bool ran = true;
    double delay = (count + 2) * SECONDS_TO_QUEUE;
    while (!queue_in_a_row(t, k, count, delay, &ran) && ran && delay < LONGEST_DELAY)
        delay *= 3;
    float milliseconds = 0;
    cudaEventElapsedTime(&milliseconds, start, end);
    return ran ? 1e-3 * milliseconds / count : HUGE_VAL;
}

double time_launches(trial *t, const lt_kernel *k, double hopeless)
{
    const double once = time_in_a_row(t, k, 1);
    const int count = (int)fmin(MOST_IN_A_ROW, SECONDS_OF_A_RUN / once);
    return once > hopeless || count < 2 ? once : time_in_a_row(t, k, count);
}

double difference_from_default(trial *t, const lt_kernel *k)
{
    const tg_type type = t->shape.result_type;
    const int64_t count = (int64_t)t->shape.m * t->shape.n;
    double sums[2] = {0, 0};
    launch_fill(type, arrays[C], count, C, stream);
    launch_fill(type, second_result, count, C, stream);
    if (!launch_on(t, NULL, arrays[A], arrays[B], arrays[C]) || !launch_on(t, k, arrays[A], arrays[B], second_result))
        return HUGE_VAL;
    must_cuda(cudaMemsetAsync(squares, 0, sizeof sums, stream));
    launch_compare(type, second_result, arrays[C], count, squares, stream);
    must_cuda(cudaMemcpyAsync(sums, squares, sizeof sums, cudaMemcpyDeviceToHost, stream));
    must_cuda(cudaStreamSynchronize(stream));
    return sqrt(sums[0] / sums[1]);
}
