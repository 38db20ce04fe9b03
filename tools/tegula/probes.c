#include "tools/tegula/probes.h"

#include "tools/tegula/failure.h"
#include "tools/tegula/measure.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#ifdef HAVE_CUDA
#include <cuda_runtime.h>
#endif

enum { BATCHES = 5, MOST_STEPS = 1000, TINY_TILE = 8, CHAIN_LENGTH = 1000, SMALL_TILE = 128 };

static const double BATCH_SECONDS = 0.1;
/* A product that takes this long has reached its rate, and the next larger one would take eight times as long. */
static const double LONG_ENOUGH_SECONDS = 0.02;

typedef struct probe {
    tg_context *ctx;
    tg_matrix A, B, C;
    tg_status (*step)(const struct probe *p);
} probe;

static bool open_probe(probe *p, int64_t tile, const char *math)
{
    char text[24];
    snprintf(text, sizeof text, "%" PRId64, tile);
    return succeeded(tg_context_create(&p->ctx)) && succeeded(tg_set(p->ctx, "tile", text)) &&
           succeeded(tg_set(p->ctx, "split_k", "1")) && succeeded(tg_set(p->ctx, "math", math));
}

static void close_probe(probe *p)
{
    tg_free(&p->A);
    tg_free(&p->B);
    tg_free(&p->C);
    tg_context_free(p->ctx);
}

static void fill_with_noise(const tg_tile *tile, const void *unused)
{
    (void)unused;
    uint64_t state = (uint64_t)(tile->row + 65536 * tile->col);
    for (int64_t j = 0; j < tile->cols; j++) {
        for (int64_t i = 0; i < tile->rows; i++) {
            state = 6364136223846793005U * state + 1442695040888963407U;
            ((double *)tile->data)[i + j * tile->ld] = 0x1p-53 * (double)(state >> 11) - 0.5;
        }
    }
}

/* On zeros a GPU draws less power, and keeps a clock that real data would not let it. One tile is repeated. */
static bool create_noisy(tg_context *ctx, tg_matrix *A, tg_type type, int64_t tile, int64_t tiles)
{
    tg_matrix noise = {0};
    bool made = succeeded(tg_create(ctx, A, type, tile, tile * tiles)) &&
                succeeded(tg_create(ctx, &noise, TG_DOUBLE, tile, tile)) &&
                succeeded(tg_generate(ctx, &(tg_generator){.cpu = fill_with_noise}, noise));
    for (int64_t t = 0; made && t < tiles; t++)
        made = succeeded(tg_copy(ctx, noise, tg_block(*A, 0, t * tile, tile, tile)));
    tg_free(&noise);
    return made;
}

static bool time_steps(const probe *p, int steps, double *each)
{
    if (!succeeded(tg_wait(p->ctx)))
        return false;
    const double start = seconds_now();
    tg_status status = TG_OK;
    for (int i = 0; i < steps && !status; i++)
        status = p->step(p);
    const bool done = succeeded(status) && succeeded(tg_wait(p->ctx));
    *each = (seconds_now() - start) / steps;
    return done;
}

/* The first step loads kernels and allocates, so the second is timed. */
static bool time_once_warm(const probe *p, double *seconds)
{
    return succeeded(p->step(p)) && time_steps(p, 1, seconds);
}

static int compare(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* Turns a rough time of one step into the median of several batches. */
static bool refine(const probe *p, double *seconds)
{
    const int steps = (int)fmin(ceil(BATCH_SECONDS / *seconds), MOST_STEPS);
    double times[BATCHES];
    for (int i = 0; i < BATCHES; i++)
        if (!time_steps(p, steps, &times[i]))
            return false;
    qsort(times, BATCHES, sizeof *times, compare);
    *seconds = times[BATCHES / 2];
    return true;
}

/* Of independent tasks: one for each core, or enough that a GPU never waits for the next. */
static int64_t chains_for(const tg_hardware *hardware)
{
    return hardware->is_cpu ? hardware->multiprocessors : 2;
}

/* For matrices, which must fit on the host too. */
static double room(void)
{
    double least = HUGE_VAL;
    const tg_device_info *device = NULL;
    for (int i = 0; tg_device(i, &device) == TG_OK && device; i++)
        least = fmin(least, (double)device->memory);
    return least / 4;
}

static double bytes_in_double(int64_t tile, int64_t tiles)
{
    return (double)(tile * tile * tiles) * sizeof(double);
}

static tg_status multiply(const probe *p)
{
    return tg_gemm(p->ctx, -1, p->A, p->B, 1, p->C);
}

bool probe_products(const tg_hardware *hardware, tg_type type, const char *math, double *rate)
{
    const int64_t chains = chains_for(hardware), largest = hardware->is_cpu ? 1024 : 8192;
    bool is_sound = true, is_last = false;
    for (int64_t tile = largest / 4; is_sound && !is_last; tile *= 2) {
        probe p = {.step = multiply};
        double seconds = 0;
        is_sound = open_probe(&p, tile, math) && create_noisy(p.ctx, &p.A, type, tile, 1) &&
                   create_noisy(p.ctx, &p.B, type, tile, chains) &&
                   succeeded(tg_create(p.ctx, &p.C, type, tile, tile * chains)) && time_once_warm(&p, &seconds);
        is_last =
            tile == largest || seconds > LONG_ENOUGH_SECONDS || bytes_in_double(2 * tile, 2 * chains + 2) > room();
        is_sound = is_sound && (!is_last || refine(&p, &seconds));
        *rate = 2 * pow((double)tile, 3) * (double)chains / seconds;
        close_probe(&p);
    }
    return is_sound;
}

static tg_status copy(const probe *p)
{
    return tg_copy(p->ctx, p->A, p->B);
}

bool probe_memory(const tg_hardware *hardware, double *bandwidth)
{
    const int64_t chains = chains_for(hardware);
    int64_t tile = hardware->is_cpu ? 1024 : 4096;
    while (tile > SMALL_TILE && 2 * bytes_in_double(tile, chains) > room())
        tile /= 2;
    /* Well beyond the caches. */
    const double wanted = fmin(fmax(4 * (double)hardware->l2_cache, hardware->is_cpu ? 0x1p28 : 0x1p31), room());
    const int64_t tiles = chains * (int64_t)fmax(1, wanted / (2 * bytes_in_double(tile, chains)));
    probe p = {.step = copy};
    double seconds = 0;
    const bool is_sound = open_probe(&p, tile, "default") && create_noisy(p.ctx, &p.A, TG_DOUBLE, tile, tiles) &&
                          succeeded(tg_create(p.ctx, &p.B, TG_DOUBLE, tile, tile * tiles)) &&
                          time_once_warm(&p, &seconds) && refine(&p, &seconds);
    *bandwidth = 2 * bytes_in_double(tile, tiles) / seconds;
    close_probe(&p);
    return is_sound;
}

#ifdef HAVE_CUDA

/* tg_sync drops the GPU's copy, so that each step brings the matrix over again. */
static tg_status bring_over(const probe *p)
{
    const tg_status status = copy(p);
    return status ? status : tg_sync(p->A);
}

bool probe_bus(double *bandwidth)
{
    int64_t tile = 8192;
    while (tile > SMALL_TILE && bytes_in_double(tile, 2) > room())
        tile /= 2;
    const size_t bytes = (size_t)bytes_in_double(tile, 1);
    void *pinned = NULL;
    if (cudaHostAlloc(&pinned, bytes, cudaHostAllocPortable) != cudaSuccess)
        return refuse("cannot pin %zu bytes of host memory: %s", bytes, cudaGetErrorString(cudaGetLastError()));
    memset(pinned, 0, bytes);
    probe p = {.step = bring_over};
    double seconds = 0;
    const bool is_sound = open_probe(&p, tile, "default") &&
                          succeeded(tg_wrap(p.ctx, &p.A, TG_DOUBLE, tile, tile, pinned, tile)) &&
                          succeeded(tg_create(p.ctx, &p.B, TG_DOUBLE, tile, tile)) && time_once_warm(&p, &seconds) &&
                          refine(&p, &seconds);
    *bandwidth = (double)bytes / seconds;
    close_probe(&p);
    cudaFreeHost(pinned);
    return is_sound;
}

#else

bool probe_bus(double *bandwidth)
{
    *bandwidth = 0;
    return refuse("this tegula was built without CUDA");
}

#endif

static int64_t tasks_so_far(const probe *p)
{
    return tg_count(p->ctx, TG_TASKS_ON_CPU) + tg_count(p->ctx, TG_TASKS_ON_GPU);
}

/* Every task of this product adds to the one tile of its result. */
bool probe_tasks(double *seconds)
{
    const int64_t k = (int64_t)TINY_TILE * CHAIN_LENGTH;
    probe p = {.step = multiply};
    bool is_sound = open_probe(&p, TINY_TILE, "default") &&
                    succeeded(tg_create(p.ctx, &p.A, TG_DOUBLE, TINY_TILE, k)) &&
                    succeeded(tg_create(p.ctx, &p.B, TG_DOUBLE, k, TINY_TILE)) &&
                    succeeded(tg_create(p.ctx, &p.C, TG_DOUBLE, TINY_TILE, TINY_TILE)) && time_steps(&p, 1, seconds);
    const int64_t before = is_sound ? tasks_so_far(&p) : 0;
    is_sound = is_sound && time_steps(&p, 1, seconds);
    const int64_t tasks = is_sound ? tasks_so_far(&p) - before : 1;
    is_sound = is_sound && refine(&p, seconds);
    *seconds /= (double)tasks;
    close_probe(&p);
    return is_sound;
}
