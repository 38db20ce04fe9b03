/* With the option deterministic, runs under different schedulers and on different numbers of cores give the same bits.
 */
#include "digests.h"
#include "promises.h"
#include "tests/support/files.h"
#include "tests/support/model.h"
#include "tests/support/ranks.h"
#include "tests/support/restart.h"

#include <stdlib.h>
#include <string.h>

enum { RUNS_ON_A_GRID = 2 };

static const struct {
    const char *scheduler, *cores;
    bool waits;
} runs[] = {{"dmdas", "1", true}, {"random", "3", false}, {"lws", "2", false}, {"modular-heft", "5", false}};

static void assert_same_lines(const char *actual, const char *expected)
{
    int differing = 0, count = 0;
    const char *first = NULL;
    for (; *actual || *expected; count++) {
        const size_t length = strcspn(actual, "\n"), expected_length = strcspn(expected, "\n");
        if ((length != expected_length || memcmp(actual, expected, length) != 0) && differing++ == 0)
            first = scratch_text("%.*s", (int)length, actual);
        actual += length + (actual[length] != 0);
        expected += expected_length + (expected[expected_length] != 0);
    }
    ck_assert_int_gt(count, 0);
    ck_assert_msg(differing == 0, "%d of %d results differ from the first run's, beginning with %s", differing, count,
                  first);
}

/* Another program may hold most of a card. */
static void take_gpu_memory(void)
{
#ifdef HAVE_CUDA
    size_t free_bytes = 0, total_bytes = 0;
    void *taken = NULL;
    if (may_use_gpu() && cudaMemGetInfo(&free_bytes, &total_bytes) == cudaSuccess)
        assert_cuda(cudaMalloc(&taken, free_bytes / 2));
#endif
}

static void run_as_fresh_process(const char *path, int index)
{
    if (index % 2)
        take_gpu_memory();
    FILE *file = fopen(path, "w");
    ck_assert_ptr_nonnull(file);
    write_digests(file, runs[index].waits);
    while (tg_wait(context) != TG_OK)
        continue;
    const long long on_cores = tg_count(context, TG_TASKS_ON_CPU), on_gpu = tg_count(context, TG_TASKS_ON_GPU);
    (void)fprintf(file, "the placement: %lld tasks on cores and %lld on a GPU\n", on_cores, on_gpu);
    ck_assert_int_eq(fclose(file), 0);
    ck_assert(may_use_gpu() ? on_gpu > on_cores : on_gpu == 0);
}

START_TEST(fresh_processes_give_the_same_bits)
{
    const char *own_run = getenv("TEGULA_TEST_RUN");
    if (own_run) {
        run_as_fresh_process(getenv("TEGULA_TEST_DIGESTS"), (int)strtol(own_run, NULL, 10));
        return;
    }
    const bool uses_gpu = may_use_gpu();
    const char *path = scratch_text("%s/digests", scratch_folder()), *first = NULL;
    stop_workers();
    for (int r = 0; r < COUNT(runs); r++) {
        /* A GPU can also do without cores. */
        const char *cores = uses_gpu && r == 2 ? "0" : runs[r].cores;
        describe("%s on %s cores", runs[r].scheduler, cores);
        /* glibc then fills what it hands out, so that no run can lean on fresh memory. */
        passed_in_fresh_process(
            STRINGS("TEGULA_DETERMINISTIC=on", scratch_text("TEGULA_SCHEDULER=%s", runs[r].scheduler),
                    scratch_text("TEGULA_CORES=%s", cores), uses_gpu ? "TEGULA_GPUS" : "TEGULA_GPUS=0",
                    scratch_text("MALLOC_PERTURB_=%d", 85 * r), scratch_text("TEGULA_TEST_RUN=%d", r),
                    scratch_text("TEGULA_TEST_DIGESTS=%s", path)));
        first = first ? first : text_of_file(path);
        assert_same_lines(text_of_file(path), first);
    }
}
END_TEST

START_TEST(a_grid_gives_the_same_bits)
{
    static char texts[RUNS_ON_A_GRID][1 << 16];
    for (int r = 0; r < RUNS_ON_A_GRID; r++) {
        /* The ranks need not even be alike. */
        const int own = r == 0 ? 0 : 1 + own_rank % 2;
        describe("run %d", r);
        restart_with(STRINGS("deterministic", "on", "scheduler", runs[own].scheduler, "cores", runs[own].cores));
        FILE *file = fmemopen(texts[r], sizeof texts[r], "w");
        ck_assert_ptr_nonnull(file);
        write_digests(file, runs[own].waits);
        ck_assert_int_eq(fclose(file), 0);
        assert_same_lines(texts[r], texts[0]);
    }
    restart_with(STRINGS(NULL));
}
END_TEST

Suite *determinism_suite(void)
{
    Suite *suite = suite_create("determinism");
    add_test(suite, this_launch ? a_grid_gives_the_same_bits : fresh_processes_give_the_same_bits);
    return suite;
}
