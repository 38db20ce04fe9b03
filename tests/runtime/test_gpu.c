/* What only a machine with a GPU can show. Those that restart the workers come last. */
#include "tests/pipelines/pipeline.h"
#include "tests/support/problems.h"

#ifdef HAVE_CUDA
#include <cuda_runtime.h>
#endif

static const tg_device_info *first_gpu(void)
{
    const tg_device_info *gpu = NULL;
    assert_ok(tg_device(1, &gpu));
    ck_assert_ptr_nonnull(gpu);
    return gpu;
}

static void assert_ran_on_gpu(void)
{
    assert_ok(tg_wait(context));
    ck_assert_int_gt(tg_count(context, TG_TASKS_ON_GPU), 0);
}

static double shifted_hilbert(int64_t i, int64_t j)
{
    return 1 / (double)(1 + i + j) + (i == j ? 1 : 0);
}

/* The Hilbert matrix plus the identity, whose eigenvalues lie between 1 and 1 + pi. Being a formula, it needs no
 * second copy, and its residual costs no more than filling it. */
static void assert_large_system_is_solved(int64_t n)
{
    double *a = scratch(sizeof *a * (size_t)(n * n));
    for (int64_t j = 0; j < n; j++)
        for (int64_t i = j; i < n; i++)
            a[i + j * n] = shifted_hilbert(i, j);
    view B = new_in(HOST_MEMORY, TG_DOUBLE, n, 1);
    dense b = fill_randomly(B);
    tg_matrix A;
    assert_ok(tg_wrap(context, &A, TG_DOUBLE, n, n, a, n));
    assert_ok(tg_potrf(context, tg_lower(A)));
    assert_ok(tg_potrs(context, tg_lower(A), use(B)));
    assert_ok(tg_free(&A));

    dense x = result_of(B), ax = constant(n, 1, 0);
    double first_column_sum = 0;
    for (int64_t i = 0; i < n; i++) {
        double sum = 0;
        for (int64_t j = 0; j < n; j++)
            sum += shifted_hilbert(i, j) * creal(x.values[j]);
        ax.values[i] = sum;
        first_column_sum += shifted_hilbert(i, 0);
    }
    assert_close(ax, b, first_column_sum * one_norm(x), n, TG_DOUBLE);
}

START_TEST(large_problems_run_on_the_gpu_by_default)
{
    SKIP_WITHOUT_GPU();
    const tg_device_info *gpu = first_gpu();
    ck_assert(*gpu->name && gpu->is_gpu && gpu->workers >= 1 && gpu->memory > 0);
    assert_large_system_is_solved(6001);
    assert_ran_on_gpu();
}
END_TEST

START_TEST(device_data_is_factored_on_the_gpu)
{
    SKIP_WITHOUT_GPU();
    assert_solved(new_system(DEVICE_MEMORY, 1100));
    assert_ran_on_gpu();
}
END_TEST

/* Tiles of less than a slot of pinned memory, of several, and a column that is longer than one. */
START_TEST(ordinary_memory_reaches_the_gpu_and_comes_back)
{
    static const struct {
        int64_t rows, cols, tile;
    } sizes[] = {{401, 350, 401}, {1900, 1003, 1001}, {700001, 1, 0}};
    SKIP_WITHOUT_GPU();
    use_tile(sizes[_i].tile);
    const view A = new_in(DEVICE_MEMORY, TG_DOUBLE, sizes[_i].rows, sizes[_i].cols);
    const view B = new_in(HOST_MEMORY, TG_DOUBLE, A.rows, A.cols);
    const dense sum = scaled(1, fill_randomly(A)), b = fill_randomly(B);
    FOR_EACH_ELEMENT (b, i, j)
        AT(sum, i, j) += AT(b, i, j);
    assert_ok(tg_add(context, 1, use(A), 1, use(B)));
    assert_equal(result_of(B), sum);
    assert_ran_on_gpu();
    ck_assert_int_eq(tg_count(context, TG_TASKS_ON_CPU), 0);
}
END_TEST

START_TEST(idle_gpu_workers_use_no_cpu_time)
{
    SKIP_WITHOUT_GPU();
    assert_idle_workers_rest();
}
END_TEST

START_TEST(first_start_leaves_device_memory_intact)
{
    SKIP_WITHOUT_GPU();
    CONTINUE_IN_FRESH_PROCESS(first_run_with(NULL));
    linear_system system = new_system(DEVICE_MEMORY, 200);
    view bystander = new_in(DEVICE_MEMORY, TG_DOUBLE, 100, 100);
    use(system.A);
    use(system.B);
    use(bystander);
    assert_solved(system);
    assert_ok(tg_finalize());
    assert_untouched(bystander);
}
END_TEST

static void assert_device_data_is_solved_in_tiles(void)
{
    int64_t before = tg_count(context, TG_TASKS_ON_GPU);
    use_tile(200);
    assert_solved(new_system(DEVICE_MEMORY, 700));
    ck_assert_int_gt(tg_count(context, TG_TASKS_ON_GPU), before);
}

START_TEST(schedulers_are_right_on_the_gpu)
{
    SKIP_WITHOUT_GPU();
    assert_every_scheduler_works(assert_device_data_is_solved_in_tiles);
}
END_TEST

static void leave_as_it_is(const tg_tile *tile, const void *arg)
{
    (void)tile;
    (void)arg;
}

START_TEST(memory_limit_below_one_tile)
{
    SKIP_WITHOUT_GPU();
    stop_workers();
    assert_ok(tg_set(NULL, "gpu_memory", "1M"));
    use_tile(512);
    assert_large_system_is_solved(1500);
    view A = new_in(HOST_MEMORY, TG_DOUBLE, 600, 600);
    assert_status(tg_generate(context, &(tg_generator){.gpu = leave_as_it_is}, use(A)), TG_OUT_OF_MEMORY);
    assert_untouched(A);
}
END_TEST

START_TEST(memory_limit_below_the_problem)
{
    SKIP_WITHOUT_GPU();
    stop_workers();
    assert_ok(tg_set(NULL, "gpu_memory", "256M"));
    assert_ok(tg_set(NULL, "streams", "2"));
    ck_assert_int_le(first_gpu()->memory, 256 << 20);
    ck_assert_int_eq(first_gpu()->workers, 2);
    assert_large_system_is_solved(9000);
    assert_ran_on_gpu();
}
END_TEST

#ifdef HAVE_CUDA
START_TEST(a_gpu_that_the_application_has_filled_is_left_alone)
{
    SKIP_WITHOUT_GPU();
    enum { MOST_BLOCKS = 256 };
    stop_workers();
    first_gpu();
    void *blocks[MOST_BLOCKS];
    int count = 0;
    for (size_t size = (size_t)1 << 36; size >= 8 << 20 && count < MOST_BLOCKS;) {
        if (cudaMalloc(&blocks[count], size) == cudaSuccess)
            count++;
        else
            size /= 2;
    }
    cudaGetLastError();
    assert_large_system_is_solved(1500);
    while (count > 0)
        cudaFree(blocks[--count]);
}
END_TEST
#endif

Suite *gpu_suite(void)
{
    Suite *suite = suite_create("gpu");
    add_test(suite, large_problems_run_on_the_gpu_by_default);
    add_test(suite, device_data_is_factored_on_the_gpu);
    add_loop_test(suite, ordinary_memory_reaches_the_gpu_and_comes_back, 3);
    add_test(suite, idle_gpu_workers_use_no_cpu_time);
    add_test(suite, first_start_leaves_device_memory_intact);
    add_test(suite, schedulers_are_right_on_the_gpu);
    add_test(suite, memory_limit_below_one_tile);
    add_test(suite, memory_limit_below_the_problem);
#ifdef HAVE_CUDA
    add_test(suite, a_gpu_that_the_application_has_filled_is_left_alone);
#endif
    return suite;
}
