#include "tools/bench/gpu_peer.h"
#include "tools/bench/sparse/device.h"
#include "tools/bench/sparse/sparse.h"

static void *allocate(size_t bytes)
{
    return gpu_peer.allocate((int64_t)(bytes / sizeof(double)) + 1);
}

static void release(void *data)
{
    gpu_peer.release(data);
}

/* Also forgets an error that Tegula or cuSPARSE has dealt with, which await_launch would take for its own. */
static void finish(void)
{
    const cudaError_t status = cudaDeviceSynchronize();
    if (status)
        give_up(cudaGetErrorString(status));
    (void)cudaGetLastError();
}

static void await_launch(void)
{
    CHECK(cudaGetLastError());
    finish();
}

static void copy(void *to, const void *from, size_t bytes)
{
    CHECK(cudaMemcpy(to, from, bytes, cudaMemcpyDefault));
    finish();
}

static void randomize(tg_type type, void *data, int64_t count, uint64_t seed)
{
    finish();
    launch_randomize(type, data, count, seed);
    await_launch();
}

static void condition(const problem *p)
{
    finish();
    launch_condition(p);
    await_launch();
}

static void spoil(const problem *p)
{
    finish();
    launch_spoil(p);
    await_launch();
}

static double error(const problem *p)
{
    static double *on_device;
    double largest = 0;
    if (!on_device)
        on_device = allocate(sizeof largest);
    copy(on_device, &largest, sizeof largest);
    launch_check(p, on_device);
    await_launch();
    copy(&largest, on_device, sizeof largest);
    return largest;
}

static void iterate(int order, double *const arrays[CG_ARRAYS], int iterations)
{
    static cublasHandle_t handle;
    static double *one;
    if (!handle) {
        CHECK(cublasCreate(&handle));
        CHECK(cublasSetPointerMode(handle, CUBLAS_POINTER_MODE_DEVICE));
        one = allocate(sizeof *one);
        copy(one, &(double){1}, sizeof *one);
    }
    double *x = arrays[CG_X], *r = arrays[CG_R], *p = arrays[CG_P], *q = arrays[CG_Q];
    for (int i = 0; i < iterations; i++) {
        double *rr = arrays[CG_RR + i % 2], *next_rr = arrays[CG_NEXT_RR - i % 2];
        CHECK(!cusparse_peer.run(1));
        CHECK(cublasDdot(handle, order, p, 1, q, 1, arrays[CG_PQ]));
        launch_quotient(rr, arrays[CG_PQ], arrays[CG_ALPHA]);
        CHECK(cublasDaxpy(handle, order, arrays[CG_ALPHA], p, 1, x, 1));
        CHECK(cublasDaxpy(handle, order, arrays[CG_ALPHA] + 1, q, 1, r, 1));
        CHECK(cublasDdot(handle, order, r, 1, r, 1, next_rr));
        launch_quotient(next_rr, rr, arrays[CG_BETA]);
        CHECK(cublasDscal(handle, order, arrays[CG_BETA], p, 1));
        CHECK(cublasDaxpy(handle, order, one, r, 1, p, 1));
    }
}

const place on_gpu = {true,  allocate, release, copy,           randomize, condition,
                      spoil, error,    finish,  &cusparse_peer, iterate};
