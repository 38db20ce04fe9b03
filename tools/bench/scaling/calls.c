/* Calls without a wait. The first task is slow, so that all that may be pending at once is. */
#include "tools/bench/scaling/scaling.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#ifdef __GLIBC__
#include <malloc.h>
#endif

enum { ORDER = 8, WIDTH = 1 << 16, DELAY_MICROSECONDS = 500000 };

static const double MOST_MB_AT_PEAK = 128, MOST_MB_KEPT = 8, MOST_SLOWDOWN = 2;

/* Each call adds 1 to the first element of `sum`, or to `counted`. */
typedef struct {
    tg_matrix sum, identity, indefinite, wide, S;
    _Atomic int64_t counted;
} running_sum;

static tg_matrix first_column(tg_matrix A)
{
    return tg_block(A, 0, 0, ORDER, 1);
}

static tg_status shift(running_sum *r, int64_t call)
{
    (void)call;
    return tg_shift(NULL, 1, r->sum);
}

static tg_status multiply(running_sum *r, int64_t call)
{
    (void)call;
    return tg_gemm(NULL, 1, r->identity, r->identity, 1, r->sum);
}

static tg_status multiply_sparse(running_sum *r, int64_t call)
{
    (void)call;
    return tg_spmv(NULL, 1, r->S, first_column(r->identity), 1, first_column(r->sum), first_column(r->sum));
}

/* A diagonal goes through a temporary. */
static tg_status add_diagonals(running_sum *r, int64_t call)
{
    (void)call;
    return tg_add(NULL, 1, tg_diagonal(r->identity), 1, first_column(r->sum));
}

static tg_status fail(running_sum *r, int64_t call)
{
    r->counted++;
    return call % 2 ? tg_potrf(NULL, tg_lower(r->indefinite)) : tg_laset(NULL, 0, -1, r->indefinite);
}

/* The failure spreads to one column after another. */
static tg_status inherit(running_sum *r, int64_t call)
{
    r->counted++;
    if (call < 2)
        return tg_potrf(NULL, tg_lower(r->indefinite));
    return tg_copy(NULL, tg_block(r->indefinite, 0, 0, 1, 1), tg_block(r->wide, 0, call % WIDTH, 1, 1));
}

static tg_status use_new_matrix(running_sum *r, int64_t call)
{
    (void)call;
    tg_matrix fresh;
    must(tg_create(NULL, &fresh, TG_DOUBLE, ORDER, ORDER));
    must(tg_add(NULL, 1, r->sum, 0, fresh));
    r->counted++;
    return tg_free(&fresh);
}

static void count_slowly(tg_status status, void *arg)
{
    running_sum *r = arg;
    if (r->counted == 0)
        usleep(4 * DELAY_MICROSECONDS);
    r->counted += status == TG_OK;
}

static tg_status call_back(running_sum *r, int64_t call)
{
    (void)call;
    return tg_then(r->sum, count_slowly, r);
}

static const struct {
    const char *name;
    tg_status (*call)(running_sum *r, int64_t call);
    tg_status status;
} kinds[] = {{"shift", shift, TG_OK},
             {"gemm", multiply, TG_OK},
             {"spmv", multiply_sparse, TG_OK},
             {"temporary", add_diagonals, TG_OK},
             {"failing", fail, TG_NOT_POSITIVE_DEFINITE},
             {"inheriting", inherit, TG_NOT_POSITIVE_DEFINITE},
             {"create+free", use_new_matrix, TG_OK},
             {"then", call_back, TG_OK}};

static void clear_slowly(const tg_tile *tile, const void *unused)
{
    (void)unused;
    usleep(DELAY_MICROSECONDS);
    for (int64_t j = 0; j < tile->cols; j++)
        memset((double *)tile->data + j * tile->ld, 0, (size_t)tile->rows * sizeof(double));
}

static double settled_bytes(void)
{
#ifdef __GLIBC__
    malloc_trim(0);
#endif
    return host_peer.bytes_in_use();
}

static void open_sum(running_sum *r)
{
    must(tg_set(NULL, "tile", "1024"));
    *r = (running_sum){
        diagonal_matrix(ORDER, ORDER, 0), diagonal_matrix(ORDER, ORDER, 1), diagonal_matrix(ORDER, ORDER, -1),
        diagonal_matrix(1, WIDTH, 0),     sparse_identity(ORDER),           0};
    must(tg_set(NULL, "tile", NULL));
    must(tg_wait(NULL));
}

static void close_sum(const running_sum *r)
{
    tg_matrix all[] = {r->sum, r->identity, r->indefinite, r->wide, r->S};
    for (size_t i = 0; i < sizeof all / sizeof *all; i++)
        must(tg_free(&all[i]));
}

/* Returns the seconds of a call. */
static double make_calls(size_t kind, running_sum *r, int64_t first, int64_t end)
{
    const double start = thread_seconds();
    for (int64_t call = first; call < end; call++)
        must(kinds[kind].call(r, call));
    return (thread_seconds() - start) / (double)(end - first);
}

static tg_status finish(running_sum *r, int64_t calls, size_t kind)
{
    const tg_status status = tg_wait(NULL);
    while (tg_wait(NULL))
        continue;
    for (const double since = seconds(); kinds[kind].call == call_back && r->counted < calls && seconds() < since + 60;)
        usleep(1000);
    return status;
}

static void run_row(size_t kind, int64_t calls)
{
    running_sum r;
    open_sum(&r);
    const double before = settled_bytes();
    begin_watching(host_peer.bytes_in_use);
    must(tg_generate(NULL, &(tg_generator){.cpu = clear_slowly}, r.sum));
    const double first = make_calls(kind, &r, 0, calls / 10), rest = make_calls(kind, &r, calls / 10, calls);
    const bool ends_as_due = finish(&r, calls, kind) == kinds[kind].status;
    const double peak = end_watching(), after = settled_bytes();
    printf("| %-11s | %7" PRId64 " | %6.1f |", kinds[kind].name, calls, 1e6 * rest);
    print_against(rest / first, MOST_SLOWDOWN, "x");
    print_against((peak - before) / 1e6, MOST_MB_AT_PEAK, "");
    print_against((after - before) / 1e6, MOST_MB_KEPT, "");
    end_row(ends_as_due && (r.counted == calls || starts_with(r.sum, (double)calls)));
    close_sum(&r);
}

int run_many_calls(const char *name, int64_t calls)
{
    int rows = 0;
    for (size_t kind = 0; kind < sizeof kinds / sizeof *kinds; kind++) {
        if (name && strcmp(name, kinds[kind].name) != 0)
            continue;
        if (rows++ == 0)
            puts("\n| Work | Calls | µs a call | Over the first tenth's | Peak, MB | Kept, MB |\n"
                 "|---|--:|--:|--:|--:|--:|");
        run_row(kind, calls);
    }
    return rows;
}
