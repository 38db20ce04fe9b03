/* Events are kept as they are in one of two pages, while a thread turns the other into text. */
#include "runtime/trace/timeline.h"

#include "runtime/gpu.h"
#include "runtime/thread.h"
#include "runtime/trace/places.h"
#include "runtime/trace/shared_file.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define ORIGIN_KEY "\"unix_microseconds\":"

enum { EVENTS_OF_A_PAGE = 8192 };
/* A worker keeps its row when the workers start again in other numbers. */
enum { CALLS_ROW = 1, TRANSFERS_ROW, FIRST_CORE_ROW = 1000, FIRST_GPU_ROW = 100000, ROWS_OF_A_GPU = 1000 };

typedef struct {
    enum { OF_TASK, OF_CALL, OF_TRANSFER } kind;
    union {
        task_event task;
        call_event call;
        transfer_event transfer;
    };
} event;

typedef struct {
    queue_link link;
    int count;
    event events[EVENTS_OF_A_PAGE];
} page;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t written = PTHREAD_COND_INITIALIZER;
static work_queue writer;
static page *pages, *filling;
static bool is_writing;

/* These belong to the writer while it writes, and otherwise to whoever holds the lock. */
static shared_file *file;
static int own_rank;
static double origin;

static void begin_entry(const char *phase, const char *name, int row)
{
    put_text(file, ",\n{\"ph\":\"");
    put_text(file, phase);
    put_text(file, "\",\"name\":\"");
    put_text(file, name);
    put_number(file, "\",\"pid\":", own_rank);
    put_number(file, ",\"tid\":", row);
}

static void finish_entry(const char *text)
{
    put_text(file, text);
    end_entry(file);
}

static void put_name(const char *what, int row, const char *name, const char *suffix)
{
    begin_entry("M", what, row);
    put_text(file, ",\"args\":{\"name\":\"");
    put_text(file, name);
    put_text(file, suffix);
    finish_entry("\"}}");
}

static int64_t nanoseconds_at(double time)
{
    return llround(1e9 * fmax(time - origin, 0));
}

static void put_microseconds(const char *before, int64_t nanoseconds)
{
    const char fraction[] = {'.', (char)('0' + nanoseconds / 100 % 10), (char)('0' + nanoseconds / 10 % 10),
                             (char)('0' + nanoseconds % 10), '\0'};
    put_number(file, before, nanoseconds / 1000);
    put_text(file, fraction);
}

static void put_span(double start, double end)
{
    put_microseconds(",\"ts\":", nanoseconds_at(start));
    put_microseconds(",\"dur\":", nanoseconds_at(fmax(start, end)) - nanoseconds_at(start));
}

static void begin_arguments(const char *category, call_label call)
{
    put_text(file, ",\"cat\":\"");
    put_text(file, category);
    put_text(file, "\",\"args\":{\"routine\":\"");
    put_text(file, call.routine);
    put_number(file, "\",\"call\":", call.number);
}

/* What the thread of a stream runs by itself may overlap the stream's kernels, so it has the next row. */
static int row_of(int worker, bool is_on_gpu)
{
    const worker_place *p = place_of(worker);
    return p->gpu == NO_GPU ? FIRST_CORE_ROW + p->index
                            : FIRST_GPU_ROW + p->gpu * ROWS_OF_A_GPU + 2 * p->index + !is_on_gpu;
}

static void put_task(const task_event *t)
{
    const int row = row_of(t->worker, t->is_on_gpu);
    if (!t->is_on_gpu && place_of(t->worker)->gpu != NO_GPU)
        put_name("thread_name", row, place_of(t->worker)->name, " on the host");
    begin_entry("X", t->codelet, row);
    put_span(t->start, t->end);
    begin_arguments("task", t->call);
    put_number(file, ",\"task\":", t->number);
    put_text(file, ",\"matrix\":\"");
    put_text(file, t->output.relation);
    put_text(file, t->output.matrix);
    put_number(file, "\",\"tile\":[", t->output.i);
    put_number(file, ",", t->output.j);
    put_number(file, "],\"size\":[", t->work.m);
    put_number(file, ",", t->work.n);
    put_number(file, ",", t->work.k);
    put_number(file, "],\"priority\":", t->priority);
    if (t->is_on_gpu)
        put_microseconds(",\"launched\":", nanoseconds_at(t->launched));
    finish_entry("}}");
}

static void put_call(const call_event *c)
{
    begin_entry("X", c->call.routine, CALLS_ROW);
    put_span(c->start, c->end);
    begin_arguments("call", c->call);
    finish_entry("}}");
}

static void put_transfer(const transfer_event *t)
{
    begin_entry("i", t->action, TRANSFERS_ROW);
    put_microseconds(",\"s\":\"t\",\"ts\":", nanoseconds_at(t->end));
    begin_arguments("transfer", t->call);
    put_number(file, ",\"peer\":", t->peer);
    put_number(file, ",\"bytes_sent\":", t->bytes_sent);
    finish_entry(t->is_by_nccl ? ",\"by\":\"NCCL\"}}" : ",\"by\":\"MPI\"}}");
}

static void put_page(page *p)
{
    for (const event *e = p->events; e < p->events + p->count; e++) {
        if (e->kind == OF_TASK)
            put_task(&e->task);
        else if (e->kind == OF_CALL)
            put_call(&e->call);
        else
            put_transfer(&e->transfer);
    }
    p->count = 0;
}

static void write_page(void *unused, queue_link *link)
{
    (void)unused;
    put_page(OWNER_OF(link, page, link));
    pthread_mutex_lock(&lock);
    is_writing = false;
    pthread_cond_broadcast(&written);
    pthread_mutex_unlock(&lock);
}

static void add(const event *e)
{
    pthread_mutex_lock(&lock);
    while (filling->count == EVENTS_OF_A_PAGE && is_writing)
        pthread_cond_wait(&written, &lock);
    if (filling->count == EVENTS_OF_A_PAGE) {
        is_writing = true;
        work_queue_add(&writer, &filling->link);
        filling = filling == pages ? pages + 1 : pages;
    }
    filling->events[filling->count++] = *e;
    pthread_mutex_unlock(&lock);
}

void timeline_add_task(const task_event *task)
{
    add(&(event){OF_TASK, .task = *task});
}

void timeline_add_call(const call_event *call)
{
    add(&(event){OF_CALL, .call = *call});
}

void timeline_add_transfer(const transfer_event *transfer)
{
    add(&(event){OF_TRANSFER, .transfer = *transfer});
}

int timeline_flush(void)
{
    pthread_mutex_lock(&lock);
    while (is_writing)
        pthread_cond_wait(&written, &lock);
    put_page(filling);
    const int error = shared_file_flush(file);
    pthread_mutex_unlock(&lock);
    return error;
}

/* The time of day, which is all that the nodes of a job have in common, ties it to seconds_now. */
static int64_t unix_microseconds(double *now)
{
    struct timespec day;
    double before = 0;
    int tries = 0;
    do {
        before = seconds_now();
        clock_gettime(CLOCK_REALTIME, &day);
        *now = seconds_now();
    } while (*now - before > 1e-6 && ++tries < 8);
    return (int64_t)day.tv_sec * 1000000 + day.tv_nsec / 1000;
}

const char *timeline_open(const char *path, turn rank)
{
    if (!pages)
        pages = filling = calloc(2, sizeof *pages);
    if (!pages || !work_queue_start(&writer, "tegula-trace", write_page, NULL))
        return strerror(ENOMEM);
    double now = 0;
    const int64_t time_of_day = unix_microseconds(&now);
    char head[160];
    snprintf(head, sizeof head,
             "{\"traceEvents\":[\n{\"ph\":\"M\",\"name\":\"origin\",\"pid\":%d,\"args\":{" ORIGIN_KEY "%" PRId64 "}}",
             rank.index, time_of_day);
    const char *reason = shared_file_open(&file, path, head, "\n]}\n", rank.count > 1);
    if (reason)
        return reason;
    shared_file_read_head(file, head, sizeof head);
    const char *key = strstr(head, ORIGIN_KEY);
    if (!key)
        return "it is in use for something else";
    origin = now - 1e-6 * (double)(time_of_day - strtoll(key + strlen(ORIGIN_KEY), NULL, 10));
    own_rank = rank.index;
    return NULL;
}

void timeline_name_rows(void)
{
    char name[32];
    snprintf(name, sizeof name, "rank %d", own_rank);
    pthread_mutex_lock(&lock);
    put_name("process_name", CALLS_ROW, name, "");
    put_name("thread_name", CALLS_ROW, "calls", "");
    put_name("thread_name", TRANSFERS_ROW, "transfers", "");
    for (int worker = 0; worker < worker_count(); worker++)
        if (place_of(worker)->index >= 0)
            put_name("thread_name", row_of(worker, true), place_of(worker)->name, "");
    pthread_mutex_unlock(&lock);
}
