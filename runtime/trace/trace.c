#include "runtime/trace/trace.h"

#include "runtime/lane.h"
#include "runtime/options.h"
#include "runtime/trace/graph.h"
#include "runtime/trace/label.h"
#include "runtime/trace/nvtx.h"
#include "runtime/trace/places.h"
#include "runtime/trace/stats.h"
#include "runtime/trace/timeline.h"

#include <starpu.h>
#include <string.h>

enum { TIMELINE = 1, STATS = 2, GRAPH = 4, PROFILER = 8 };

static unsigned wanted;
static atomic_uint watchers; /* while the workers run */
static turn own_rank;
static int64_t last_call, last_node;
static atomic_int timeline_error, graph_error;

static tg_status open_file(const char *routine, option_id id, unsigned watcher,
                           const char *(*open)(const char *path, turn rank))
{
    const char *path = option_text(id), *reason = *path ? open(path, own_rank) : NULL;
    if (reason)
        return report(TG_FILE_ERROR, 0, routine, "cannot write the %s to \"%s\": %s", tg_option((int)id)->name, path,
                      reason);
    wanted |= *path ? watcher : 0;
    return TG_OK;
}

tg_status trace_open(const char *routine)
{
    wanted = (option_number(NULL, OPTION_STATS) ? STATS : 0U) | (nvtx_open() ? PROFILER : 0U);
    own_rank = rank_in_job();
    const tg_status status = open_file(routine, OPTION_TRACE, TIMELINE, timeline_open);
    return status ? status : open_file(routine, OPTION_GRAPH, GRAPH, graph_open);
}

void trace_start(void)
{
    if (trace_needs_times())
        places_survey();
    if (wanted & TIMELINE)
        timeline_name_rows();
    if (wanted & STATS)
        stats_start();
    watchers = wanted;
}

bool trace_needs_times(void)
{
    return wanted & (TIMELINE | STATS);
}

static void keep_error(atomic_int *kept, int error)
{
    if (error)
        *kept = error;
}

void trace_flush(void)
{
    if (watchers & TIMELINE)
        keep_error(&timeline_error, timeline_flush());
    if (watchers & GRAPH)
        keep_error(&graph_error, graph_flush());
    if (watchers & STATS)
        stats_print(own_rank);
}

void trace_stop(void)
{
    trace_flush();
    watchers = 0;
}

tg_status trace_check_files(const char *routine)
{
    const int of_timeline = atomic_exchange(&timeline_error, 0), of_graph = atomic_exchange(&graph_error, 0);
    if (!of_timeline && !of_graph)
        return TG_OK;
    return report(TG_FILE_ERROR, 0, routine, "some of the %s could not be written: %s", of_timeline ? "trace" : "graph",
                  strerror(of_timeline ? of_timeline : of_graph));
}

static call_label label_of(const call *c)
{
    return (call_label){c->routine, c->traced_as};
}

void trace_begin_call(call *c)
{
    if (!watchers)
        return;
    c->traced_as = ++last_call;
    c->began = seconds_now();
    if (watchers & PROFILER)
        nvtx_begin_call(label_of(c));
}

void trace_end_call(const call *c)
{
    if (watchers & PROFILER)
        nvtx_end();
    if (watchers & TIMELINE)
        timeline_add_call(&(call_event){label_of(c), c->began, seconds_now()});
}

void trace_add_task(const call *c, const task *t, struct starpu_task *made, task_event *event)
{
    *event = (task_event){.codelet = t->codelet->name,
                          .call = label_of(c),
                          .number = ++last_node,
                          .work = t->work,
                          .priority = made->priority};
    if (watchers & (TIMELINE | GRAPH))
        event->output = label_output(c, t);
    if (watchers & GRAPH)
        graph_add_task(event, made);
    if (watchers & STATS)
        stats_expect_task();
}

void trace_begin_job(task_event *event, const job *j)
{
    if (watchers & PROFILER)
        nvtx_begin_task(event);
    event->worker = j->worker;
    event->is_on_gpu = j->stream;
    event->launched = event->start = seconds_now();
    if (j->stream && trace_needs_times())
        lane_mark_start(j);
}

void trace_end_job(task_event *event, const job *j)
{
    if (j->stream && trace_needs_times())
        lane_mark_end(j);
    event->end = seconds_now();
    if (watchers & PROFILER)
        nvtx_end();
}

void trace_finish_task(task_event *event, const job *j)
{
    if (event->is_on_gpu && trace_needs_times())
        lane_read_marks(j, &event->start, &event->end);
    if ((watchers & TIMELINE) && event->end > 0)
        timeline_add_task(event);
    if (watchers & STATS)
        stats_add_task(event);
}

void trace_add_retiling(tile_handle made, const tile_handle *old, int count)
{
    if (watchers & GRAPH)
        graph_add_retiling(++last_node, made, old, count);
}

void trace_add_transfer(const char *action, const char *message, tile_handle tile, access_mode mode)
{
    if (watchers & GRAPH)
        graph_add_transfer(++last_node, action, message, tile, mode & READS, mode & OVERWRITES);
}

void trace_finish_transfer(transfer_event event)
{
    event.end = seconds_now();
    if (watchers & TIMELINE)
        timeline_add_transfer(&event);
    if (watchers & STATS)
        stats_add_transfer(&event);
}
