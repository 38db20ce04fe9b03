/* Ordering with the caller's CUDA streams. */
#include "tests/support/problems.h"

#include <string.h>

enum { N = SMALL_ORDER };

START_TEST(null_stream_is_accepted_everywhere)
{
    use_tile(SMALL_TILE);
    view A = new_padded(TG_DOUBLE, N, N, HOST_MEMORY, 0, N);
    assert_ok(tg_after_stream(context, NULL));
    assert_ok(tg_laset(context, 2, 2, use(A)));
    assert_ok(tg_sync_stream(A.handle, NULL));
#ifdef HAVE_CUDA
    if (machine_has_gpu())
        assert_cuda(cudaStreamSynchronize(NULL));
#endif
    ck_assert(load(TG_DOUBLE, A.of->host, N * N - 1) == 2);

    tg_matrix failed = failing_at(context, 5).handle;
    assert_error(tg_sync_stream(failed, NULL), TG_NOT_POSITIVE_DEFINITE, 5);
    assert_ok(tg_check(failed));
}
END_TEST

#ifdef HAVE_CUDA

/* Long enough for work that is not held back to run ahead and be seen. */
static const double DELAY = 0.05;

static void destroy_stream(void *stream)
{
    (void)cudaStreamSynchronize(stream);
    (void)cudaStreamDestroy(stream);
}

static cudaStream_t new_stream(void)
{
    cudaStream_t stream = NULL;
    assert_cuda(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    at_test_end(destroy_stream, stream);
    return stream;
}

static void delay(void *unused)
{
    (void)unused;
    sleep_seconds(DELAY);
}

/* On the device, and already there whatever stream reads it next. */
static view device_constant(double value)
{
    use_tile(SMALL_TILE);
    view A = new_padded(TG_DOUBLE, N, N, DEVICE_MEMORY, 0, N);
    fill(A, constant(N, N, value));
    use(A);
    assert_cuda(cudaStreamSynchronize(NULL));
    return A;
}

static void queue_copy(view from, view to, cudaStream_t stream)
{
    assert_cuda(
        cudaMemcpyAsync(to.of->device, from.of->device, sizeof(double) * N * N, cudaMemcpyDeviceToDevice, stream));
}

/* Loading a kernel synchronizes the device, which would hide a missing order, or wait for a held stream. */
static void load_kernels(void)
{
    view A = device_constant(1), B = device_constant(1);
    assert_ok(tg_gemm(context, 1, A.handle, A.handle, 0, B.handle));
    assert_ok(tg_sync(B.handle));
}

START_TEST(calls_start_after_the_callers_stream)
{
    SKIP_WITHOUT_GPU();
    load_kernels();
    view source = device_constant(3), A = device_constant(1), B = device_constant(0);
    cudaStream_t stream = new_stream();
    close_gate();
    assert_cuda(cudaLaunchHostFunc(stream, wait_at_gate, NULL));
    queue_copy(source, A, stream);
    assert_ok(tg_after_stream(context, stream));
    assert_ok(tg_gemm(context, 1, A.handle, A.handle, 0, B.handle));
    sleep_seconds(DELAY);
    ck_assert_int_eq(cudaStreamQuery(stream), cudaErrorNotReady);
    ck_assert(!tg_ready(B.handle));
    open_gate();
    assert_equal(result_of(B), constant(N, N, 9 * N));
}
END_TEST

START_TEST(calls_on_cores_start_after_the_callers_stream)
{
    SKIP_WITHOUT_GPU();
    view A = new_in(HOST_MEMORY, TG_DOUBLE, N, N);
    dense values = random_dense(TG_DOUBLE, N, N);
    tg_generator generator = generator_of(TG_DOUBLE, values);
    generator.gpu = NULL;
    cudaStream_t stream = new_stream();
    close_gate();
    assert_cuda(cudaLaunchHostFunc(stream, wait_at_gate, NULL));
    assert_ok(tg_after_stream(context, stream));
    assert_ok(tg_generate(context, &generator, use(A)));
    sleep_seconds(DELAY);
    ck_assert(!tg_ready(A.handle));
    open_gate();
    assert_equal(result_of(A), values);
}
END_TEST

START_TEST(first_use_follows_the_default_stream)
{
    SKIP_WITHOUT_GPU();
    load_kernels();
    view A = device_constant(1), B = device_constant(0);
    for (int value = 2; value <= 3; value++) {
        describe(value == 2 ? "the first use" : "the first use after tg_sync");
        view source = device_constant(value);
        assert_cuda(cudaLaunchHostFunc(NULL, delay, NULL));
        queue_copy(source, A, NULL);
        assert_ok(tg_gemm(context, 1, A.handle, A.handle, 0, B.handle));
        assert_equal(result_of(B), constant(N, N, value * value * N));
        assert_ok(tg_sync(A.handle));
    }
}
END_TEST

/* It is no factorization, whose verdict the host would wait for, so a failure comes by tg_wait or a later sync. */
START_TEST(newton_schulz_keeps_in_order_with_the_callers_stream)
{
    SKIP_WITHOUT_GPU();
    view source = device_constant(_i ? NAN : 3), A = device_constant(0), snapshot = device_constant(0);
    use_tile(0);
    cudaStream_t stream = new_stream();
    assert_cuda(cudaLaunchHostFunc(stream, delay, NULL));
    queue_copy(source, A, stream);
    assert_ok(tg_after_stream(context, stream));
    assert_ok(
        tg_newton_schulz(context, 0, 1, (const double[]){2, 3, 4}, tg_transpose(A.handle), tg_transpose(A.handle)));
    assert_ok(tg_sync_stream(A.handle, stream));
    queue_copy(A, snapshot, stream);
    assert_cuda(cudaStreamSynchronize(stream));
    assert_status(tg_wait(context), _i ? TG_NOT_FINITE : TG_OK);
    assert_status(tg_sync_stream(A.handle, stream), _i ? TG_NOT_FINITE : TG_OK);
    if (_i)
        ck_assert(isnan(creal(result_of(snapshot).values[0])));
    else
        assert_close(result_of(snapshot), constant(N, N, 9.0 / N), 9, N, TG_DOUBLE);
}
END_TEST

START_TEST(callers_stream_continues_after_writers_and_readers)
{
    SKIP_WITHOUT_GPU();
    load_kernels();
    view A = device_constant(2), B = device_constant(0), snapshot = device_constant(0), other = device_constant(7);
    cudaStream_t earlier = new_stream(), later = new_stream();
    assert_cuda(cudaLaunchHostFunc(earlier, delay, NULL));
    assert_ok(tg_after_stream(context, earlier));
    assert_ok(tg_gemm(context, 1, A.handle, A.handle, 0, B.handle));
    bool overwrites_input = _i;
    assert_ok(tg_sync_stream(overwrites_input ? A.handle : B.handle, later));
    if (overwrites_input)
        queue_copy(other, A, later);
    else
        queue_copy(B, snapshot, later);
    assert_cuda(cudaStreamSynchronize(later));
    assert_equal(result_of(overwrites_input ? B : snapshot), constant(N, N, 4 * N));
}
END_TEST

START_TEST(calls_and_stream_work_alternate)
{
    SKIP_WITHOUT_GPU();
    enum { ROUNDS = 8 };
    view A = device_constant(1), B = device_constant(0), averaging = device_constant(1.0 / N);
    cudaStream_t stream = new_stream();
    for (int round = 0; round < ROUNDS; round++) {
        assert_ok(tg_after_stream(context, stream));
        assert_ok(tg_gemm(context, 2, averaging.handle, A.handle, 0, B.handle));
        assert_ok(tg_sync_stream(A.handle, stream));
        assert_ok(tg_sync_stream(B.handle, stream));
        queue_copy(B, A, stream);
    }
    assert_cuda(cudaStreamSynchronize(stream));
    dense expected = constant(N, N, 1 << ROUNDS);
    assert_close(result_of(A), expected, one_norm(expected), N, TG_DOUBLE);
}
END_TEST

START_TEST(sync_stream_gives_a_pending_failure)
{
    SKIP_WITHOUT_GPU();
    view A = device_constant(1);
    assert_ok(tg_potrf(context, tg_lower(A.handle)));
    assert_error(tg_sync_stream(A.handle, new_stream()), TG_NOT_POSITIVE_DEFINITE, 2);
}
END_TEST

/* It fails if anything has spoiled the capture. */
static void end_capture(cudaStream_t stream)
{
    cudaGraph_t graph = NULL;
    assert_cuda(cudaStreamEndCapture(stream, &graph));
    assert_cuda(cudaGraphDestroy(graph));
}

static bool is_refused_for_capture(tg_status status)
{
    return status == TG_UNSUPPORTED && strstr(tg_last_error()->message, "a CUDA graph cannot hold");
}

/* In the global mode, starting the workers would spoil the capture. */
START_TEST(stream_under_capture_is_unsupported)
{
    SKIP_WITHOUT_GPU();
    view A = device_constant(1);
    cudaStream_t stream = new_stream();
    if (_i)
        stop_workers();
    assert_cuda(cudaStreamBeginCapture(stream, _i ? cudaStreamCaptureModeGlobal : cudaStreamCaptureModeRelaxed));
    const bool after = is_refused_for_capture(tg_after_stream(context, stream));
    const bool synced = is_refused_for_capture(tg_sync_stream(A.handle, stream));
    end_capture(stream);
    ck_assert(after);
    ck_assert(synced);
}
END_TEST

START_TEST(default_stream_is_not_followed_into_a_capture)
{
    SKIP_WITHOUT_GPU();
    load_kernels();
    view A = device_constant(1), zeros = device_constant(0);
    const tg_pattern corner = {TG_COO, TG_INT32, .entries = 1, .row_indices = zeros.of->device,
                               .col_indices = zeros.of->device};
    double value = 1;
    tg_matrix S = {0};
    cudaStream_t blocking = NULL;
    assert_cuda(cudaStreamCreate(&blocking));
    at_test_end(destroy_stream, blocking);
    assert_cuda(cudaStreamBeginCapture(blocking, cudaStreamCaptureModeRelaxed));
    const bool used = is_refused_for_capture(tg_laset(context, 5, 5, A.handle));
    const bool wrapped = is_refused_for_capture(tg_wrap_sparse(context, &S, TG_DOUBLE, 1, 1, &corner, &value));
    end_capture(blocking);
    ck_assert(used);
    ck_assert(wrapped);
    assert_ok(tg_add(context, 2, A.handle, 0, A.handle));
    assert_equal(result_of(A), constant(N, N, 2));
}
END_TEST

#endif

Suite *streams_suite(void)
{
    Suite *suite = suite_create("streams");
    add_test(suite, null_stream_is_accepted_everywhere);
#ifdef HAVE_CUDA
    add_test(suite, calls_start_after_the_callers_stream);
    add_test(suite, calls_on_cores_start_after_the_callers_stream);
    add_test(suite, first_use_follows_the_default_stream);
    add_loop_test(suite, newton_schulz_keeps_in_order_with_the_callers_stream, 2);
    add_loop_test(suite, callers_stream_continues_after_writers_and_readers, 2);
    add_test(suite, calls_and_stream_work_alternate);
    add_test(suite, sync_stream_gives_a_pending_failure);
    add_loop_test(suite, stream_under_capture_is_unsupported, 2);
    add_test(suite, default_stream_is_not_followed_into_a_capture);
#endif
    return suite;
}
