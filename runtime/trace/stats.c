#include "runtime/trace/stats.h"

#include "runtime/gpu.h"
#include "runtime/thread.h"
#include "runtime/trace/places.h"

#include <inttypes.h>
#include <math.h>
#include <starpu.h>
#include <string.h>

enum { MOST_ROWS = 1024 };

typedef enum { TO_GPU, FROM_GPU, BETWEEN_GPUS, SENT_BY_MPI, SENT_BY_NCCL, ROAD_COUNT } road;

typedef struct {
    const char *codelet;
    int gpu;
    int64_t count;
    double seconds, flops, bytes;
} row;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct {
    row rows[MOST_ROWS];
    int row_count;
    double busy[STARPU_NMAXWORKERS];
    int64_t tasks, moved[ROAD_COUNT];
    double pending_seconds;
} totals;
static int64_t pending;
static double pending_since;

/* Reading one of StarPU's counters clears it. */
static void add_bus_traffic(void)
{
    for (int bus = 0; bus < starpu_bus_get_count(); bus++) {
        struct starpu_profiling_bus_info traffic = {0};
        starpu_bus_get_profiling_info(bus, &traffic);
        const bool from_gpu = starpu_node_get_kind((unsigned)starpu_bus_get_src(bus)) == STARPU_CUDA_RAM;
        const bool to_gpu = starpu_node_get_kind((unsigned)starpu_bus_get_dst(bus)) == STARPU_CUDA_RAM;
        if (from_gpu || to_gpu)
            totals.moved[!from_gpu ? TO_GPU : to_gpu ? BETWEEN_GPUS : FROM_GPU] += traffic.transferred_bytes;
    }
}

void stats_start(void)
{
    pthread_mutex_lock(&lock);
    add_bus_traffic();
    memset(&totals, 0, sizeof totals);
    pthread_mutex_unlock(&lock);
}

void stats_expect_task(void)
{
    pthread_mutex_lock(&lock);
    if (pending++ == 0)
        pending_since = seconds_now();
    pthread_mutex_unlock(&lock);
}

static row *row_for(const char *codelet, int gpu)
{
    row *r = totals.rows;
    while (r < totals.rows + totals.row_count && (r->gpu != gpu || strcmp(r->codelet, codelet) != 0))
        r++;
    if (r == totals.rows + MOST_ROWS)
        return NULL;
    if (r == totals.rows + totals.row_count)
        totals.rows[totals.row_count++] = (row){.codelet = codelet, .gpu = gpu};
    return r;
}

void stats_add_task(const task_event *task)
{
    const double seconds = task->end - task->start, flops = work_flops(task->work), bytes = work_bytes(task->work);
    pthread_mutex_lock(&lock);
    row *r = task->end > 0 ? row_for(task->codelet, task->is_on_gpu ? place_of(task->worker)->gpu : NO_GPU) : NULL;
    if (r) {
        r->count++;
        r->seconds += seconds;
        r->flops += flops;
        r->bytes += bytes;
        totals.tasks++;
        totals.busy[task->worker] += seconds;
    }
    if (--pending == 0)
        totals.pending_seconds += seconds_now() - pending_since;
    pthread_mutex_unlock(&lock);
}

void stats_add_transfer(const transfer_event *transfer)
{
    pthread_mutex_lock(&lock);
    totals.moved[transfer->is_by_nccl ? SENT_BY_NCCL : SENT_BY_MPI] += transfer->bytes_sent;
    pthread_mutex_unlock(&lock);
}

static int longest_first(const void *a, const void *b)
{
    const double first = ((const row *)a)->seconds, second = ((const row *)b)->seconds;
    return (first < second) - (first > second);
}

static void print_codelets(FILE *out)
{
    qsort(totals.rows, (size_t)totals.row_count, sizeof *totals.rows, longest_first);
    fprintf(out, "  %-18s %-6s %10s %13s %13s %10s\n", "codelet", "place", "tasks", "total ms", "each us", "rate");
    for (const row *r = totals.rows; r < totals.rows + totals.row_count; r++) {
        char place[16] = "CPU";
        if (r->gpu != NO_GPU)
            snprintf(place, sizeof place, "GPU %d", r->gpu);
        fprintf(out, "  %-18s %-6s %10" PRId64 " %13.3f %13.1f %10.1f %s\n", r->codelet, place, r->count,
                1e3 * r->seconds, 1e6 * r->seconds / (double)r->count,
                (r->flops > 0 ? r->flops : r->bytes) / fmax(1e9 * r->seconds, 1), r->flops > 0 ? "GFlop/s" : "GB/s");
    }
}

static void print_traffic(FILE *out)
{
    static const char *const names[ROAD_COUNT] = {"host to GPU", "GPU to host", "between GPUs", "sent by MPI",
                                                  "sent by NCCL"};
    fprintf(out, "  %-18s %17s\n", "moved", "bytes");
    for (int i = 0; i < ROAD_COUNT; i++)
        fprintf(out, "  %-18s %17" PRId64 "\n", names[i], totals.moved[i]);
}

static void print_workers(FILE *out)
{
    fprintf(out, "  %-18s %17s %13s %13s\n", "worker", "busy ms", "idle ms", "idle");
    for (int worker = 0; worker < worker_count(); worker++) {
        const double idle = fmax(totals.pending_seconds - totals.busy[worker], 0);
        if (place_of(worker)->index >= 0)
            fprintf(out, "  %-18s %17.3f %13.3f %12.1f%%\n", place_of(worker)->name, 1e3 * totals.busy[worker],
                    1e3 * idle, 100 * idle / fmax(totals.pending_seconds, 1e-9));
    }
}

/* In one piece, so that the ranks' tables do not mingle. */
static void print_all(turn rank)
{
    char *text = NULL;
    size_t length = 0;
    FILE *memory = open_memstream(&text, &length), *out = memory ? memory : stderr;
    fputs("[tegula stats] ", out);
    if (rank.count > 1)
        fprintf(out, "rank %d: ", rank.index);
    fprintf(out, "%" PRId64 " task%s in %.3f ms\n", totals.tasks, totals.tasks == 1 ? "" : "s",
            1e3 * totals.pending_seconds);
    print_codelets(out);
    print_traffic(out);
    print_workers(out);
    if (memory && fclose(memory) == 0)
        fputs(text, stderr);
    fflush(stderr);
    free(text);
}

void stats_print(turn rank)
{
    pthread_mutex_lock(&lock);
    add_bus_traffic();
    if (pending > 0) {
        const double now = seconds_now();
        totals.pending_seconds += now - pending_since;
        pending_since = now;
    }
    bool has_news = totals.tasks > 0;
    for (int i = 0; i < ROAD_COUNT; i++)
        has_news |= totals.moved[i] > 0;
    if (has_news)
        print_all(rank);
    memset(&totals, 0, sizeof totals);
    pthread_mutex_unlock(&lock);
}
