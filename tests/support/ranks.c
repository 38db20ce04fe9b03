#include "tests/support/ranks.h"

#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

const launch *this_launch;
tg_grid *test_grid, *other_grid;
int own_rank, rank_count = 1;

#ifdef HAVE_MPI

#include <starpu_mpi.h>

#define ROUTINES                                                                                               \
    "copy generate norm elements blas split symmetric cholesky lu qr least_squares inverse factors failures "  \
    "eigen svd newton_schulz pipelines dry_run coordinate_files sparse_products sparse_solves sparse_sampled " \
    "sparse_values sparse_analysis sparse_pipelines sparse_refusals sparse_traffic"
#define SUMMARY "ranks passed and skipped: "

static const launch launches[] = {
    {{"1x2", CORES_ONLY, ANY_MEMORY}, 1, 2, ROUTINES " tiny grids agreement traffic allocations endurance", 1},
    {{"2x1", CORES_ONLY, ANY_MEMORY}, 2, 1, ROUTINES " extremes tiny grids agreement traffic", 1},
    {{"2x2", CORES_ONLY, ANY_MEMORY}, 2, 2, ROUTINES " math tiny grids agreement traffic schedulers determinism", 1},
    {{"2x3", CORES_ONLY, ANY_MEMORY}, 2, 3, ROUTINES " tiny grids agreement traffic", 1},
    {{"1x1", CORES_ONLY, ANY_MEMORY}, 1, 1, "cholesky pipelines sparse_pipelines tiny", 4},
    {{"4x2", CORES_ONLY, ANY_MEMORY}, 4, 2, "tiny", 1},
    {{"4x4", CORES_ONLY, ANY_MEMORY}, 4, 4, "tiny", 1},
    {{"2x2-narrow", CORES_ONLY, ANY_MEMORY}, 2, 2, "pipelines sparse_pipelines tiny traffic", 2, NULL, NARROW_WINDOW},
    {{"1x3-errors", CORES_ONLY, ANY_MEMORY}, 1, 3, "fork mpi_errors", 1},
    {{"2x1-streamed", CORES_ONLY, ANY_MEMORY}, 2, 1, "streaming sparse_streaming", 1, NULL, LEAST_GPU_MEMORY},
    {{"1x2-joined", CORES_ONLY, ANY_MEMORY}, 1, 2, "tiny", 1, NULL, OWN_STARPU_MPI},
    {{"1x2-funneled", CORES_ONLY, ANY_MEMORY}, 1, 2, "threads", 1, NULL, LOW_THREAD_LEVEL},
    {{"2x3-blacs", CORES_ONLY, ANY_MEMORY}, 2, 3, "scalapack", 1, NULL, DROP_IN},
    {{"1x2-nccl", GPUS_ONLY, ANY_MEMORY}, 1, 2, ROUTINES " math tiny grids agreement traffic", 8, "on"},
    {{"2x2-nccl", CORES_AND_GPUS, ANY_MEMORY}, 2, 2, ROUTINES " tiny grids agreement traffic", 8, "on"},
    {{"1x2-nccl-errors", GPUS_ONLY, ANY_MEMORY}, 1, 2, "gpu_errors nccl_errors", 1, "on"},
    {{"1x2-nccl-small", GPUS_ONLY, ANY_MEMORY}, 1, 2, "overflow sparse_streaming", 1, "on", LITTLE_GPU_MEMORY},
    {{"1x2-nccl-streamed", GPUS_ONLY, HOST_MEMORY}, 1, 2, "streaming", 1, "on", LEAST_GPU_MEMORY},
    {{"2x1-gpu-mpi", CORES_AND_GPUS, ANY_MEMORY}, 2, 1, ROUTINES " tiny grids agreement traffic", 4, "off"},
    {{"2x2-gpu-mpi", GPUS_ONLY, ANY_MEMORY}, 2, 2, ROUTINES " tiny grids agreement traffic", 4, "off"},
    {{"2x2-gpu-blacs", GPUS_ONLY, ANY_MEMORY}, 2, 2, "scalapack", 1, "off", DROP_IN},
};

const launch *launch_at(int index)
{
    return index < COUNT(launches) ? &launches[index] : NULL;
}

const char *const *under_mpirun(int ranks, const char *const program[])
{
    enum { MOST_WORDS = 32 };
    const char *const *launcher =
        STRINGS("mpirun", "--oversubscribe", "--bind-to", "none", "-n", scratch_text("%d", ranks));
    const char **words = (const char **)scratch(MOST_WORDS * sizeof *words), **next = words;
    while (*launcher)
        *next++ = *launcher++;
    while (*program && next < words + MOST_WORDS - 1)
        *next++ = *program++;
    return words;
}

/* All ranks are on this machine, and talk through its memory or its loopback alone. */
const char *const *mpirun_environment(const char *entry)
{
    const char *variables[] = {"OMPI_ALLOW_RUN_AS_ROOT=1",
                               "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1",
                               "OMPI_MCA_pml=ob1",
                               "OMPI_MCA_btl=self,vader",
                               "OMPI_MCA_btl_vader_single_copy_mechanism=none",
                               "OMPI_MCA_oob_tcp_if_include=lo",
                               "OMPI_MCA_plm=isolated",
                               "OMPI_MCA_mpi_yield_when_idle=1",
                               "OPENBLAS_NUM_THREADS=1",
                               "NCCL_SOCKET_IFNAME=lo",
                               "NCCL_IB_DISABLE=1",
                               "NCCL_RAS_ENABLE=0",
                               entry,
                               NULL};
    return (const char *const *)memcpy(scratch(sizeof variables), (const void *)variables, sizeof variables);
}

score run_launch(const launch *chosen, const char *suites)
{
    /* The ranks have watchdogs of their own. */
    alarm(0);
    const program_result result = run_program(
        under_mpirun(chosen->rows * chosen->cols, STRINGS(test_program(), RANK_FLAG, chosen->place.name, suites)),
        mpirun_environment(chosen->start == OWN_STARPU_MPI ? scratch_text("STARPU_HOME=%s", scratch_folder()) : NULL));
    const char *summary = strstr(result.out, SUMMARY);
    printf("%.*s", summary ? (int)(summary - result.out) : (int)strlen(result.out), result.out);
    ck_assert_msg(summary && result.status == 0 && !*result.err, "mpirun gave %d, after printing:\n%.1500s",
                  result.status, result.err);
    char *rest = NULL;
    const int passed = (int)strtol(summary + strlen(SUMMARY), &rest, 10);
    return (score){passed, (int)strtol(rest, NULL, 10)};
}

static void must(tg_status status)
{
    if (status == TG_OK)
        return;
    printf("FAIL %s: %s\n", this_launch->place.name, tg_last_error()->message);
    abort_launch();
}

static unsigned give_way(void *unused)
{
    (void)unused;
    return sched_yield() == 0;
}

static void start_own_starpu_mpi(void)
{
    setenv("STARPU_SILENT", "1", 1);
    setenv("STARPU_WORKERS_NOBIND", "1", 1);
    setenv("STARPU_HOSTNAME", scratch_text("rank-%d", own_rank), 1);
    struct starpu_conf conf;
    starpu_conf_init(&conf);
    conf.ncpus = 1;
    conf.ncuda = conf.nopencl = 0;
    if (starpu_init(&conf) || starpu_mpi_init(NULL, NULL, 0))
        abort_launch();
    starpu_idle_hook_register(give_way, NULL);
}

void join_launch(const launch *chosen)
{
    int level = 0;
    this_launch = chosen;
    MPI_Init_thread(NULL, NULL, chosen->start == LOW_THREAD_LEVEL ? MPI_THREAD_FUNNELED : MPI_THREAD_MULTIPLE, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &own_rank);
    MPI_Comm_size(MPI_COMM_WORLD, &rank_count);
    use_placement(&chosen->place);
    if (chosen->start == LOW_THREAD_LEVEL)
        return;
    if (chosen->start == OWN_STARPU_MPI)
        start_own_starpu_mpi();
    if (chosen->start == NARROW_WINDOW) {
        /* Submission then waits for tasks all the time, at different places on each rank. */
        setenv("STARPU_LIMIT_MAX_SUBMITTED_TASKS", own_rank % 2 ? "20" : "50", 1);
        must(tg_set(NULL, "scheduler", own_rank % 2 ? "lws" : "eager"));
    }
    if (chosen->start == DROP_IN) {
        setenv("TEGULA_COMPAT_MIN_SIZE", "0", 1);
        setenv("TEGULA_TILE", chosen->nccl ? "5" : "6", 1);
    }
    if (chosen->start == LEAST_GPU_MEMORY)
        must(tg_set(NULL, "gpu_memory", chosen->nccl ? "65M" : "1M"));
    if (chosen->start == LITTLE_GPU_MEMORY)
        must(tg_set(NULL, "gpu_memory", "128M"));
    if (chosen->nccl) {
        /* NCCL lets ranks share a GPU only if they pose as different hosts. */
        setenv("NCCL_HOSTID", scratch_text("rank-%d", own_rank), 1);
        must(tg_set(NULL, "streams", "2"));
        must(tg_set(NULL, "nccl", chosen->nccl));
    }
    must(tg_grid_create(NULL, &test_grid, MPI_COMM_WORLD, chosen->rows, chosen->cols, TG_ROW_ORDER));
    must(tg_grid_create(NULL, &other_grid, MPI_COMM_WORLD, chosen->cols, chosen->rows, TG_COLUMN_ORDER));
}

/* As a careless program would: with a call pending, a grid alive and the workers running. */
static void leave_work_behind(tg_matrix *A)
{
    must(tg_grid_free(&other_grid));
    must(tg_set(NULL, "tile", "4"));
    must(tg_create_distributed(NULL, A, test_grid, TG_DOUBLE, 20, 20));
    must(tg_laset(NULL, 0, 1, *A));
    must(tg_potrf(NULL, tg_lower(*A)));
}

void leave_launch(score result)
{
    tg_matrix A = {0};
    if (test_grid)
        leave_work_behind(&A);
    if (this_launch->start == OWN_STARPU_MPI) {
        must(tg_finalize());
        starpu_mpi_shutdown();
        starpu_shutdown();
    }
    MPI_Finalize();
    if (test_grid && (tg_check(A) || tg_potrf(NULL, tg_lower(A)) != TG_UNSUPPORTED || tg_free(&A) ||
                      tg_grid_free(&test_grid) || tg_finalize())) {
        printf("FAIL %s, after MPI_Finalize: %s\n", this_launch->place.name, tg_last_error()->message);
        exit(EXIT_FAILURE);
    }
    if (own_rank == 0)
        printf(SUMMARY "%d %d\n", result.passed, result.skipped);
}

void abort_launch(void)
{
    (void)fflush(stdout);
    MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
}

void carry_test_grid(tg_context *ctx)
{
    (void)tg_set_grid(ctx, test_grid);
}

int64_t sum_over_ranks(int64_t own)
{
    if (this_launch)
        MPI_Allreduce(MPI_IN_PLACE, &own, 1, MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD);
    return own;
}

#else

const launch *launch_at(int index)
{
    (void)index;
    return NULL;
}

score run_launch(const launch *chosen, const char *suites)
{
    (void)chosen, (void)suites;
    return (score){0};
}

void join_launch(const launch *chosen)
{
    (void)chosen;
}

void leave_launch(score result)
{
    (void)result;
}

void abort_launch(void)
{
}

void carry_test_grid(tg_context *ctx)
{
    (void)ctx;
}

int64_t sum_over_ranks(int64_t own)
{
    return own;
}

#endif
