/* Each of StarPU's handles carries the number of its last writer, so the graph takes no memory. */
#include "runtime/trace/graph.h"

#include "runtime/trace/shared_file.h"

#include <pthread.h>
#include <starpu.h>

enum { NO_HUE = -1 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static shared_file *file;
static turn own_rank;

const char *graph_open(const char *path, turn rank)
{
    own_rank = rank;
    return shared_file_open(&file, path,
                            "strict digraph tegula {\n"
                            "node [shape=box, style=\"filled,rounded\", fontname=Helvetica];\n",
                            "}\n", rank.count > 1);
}

static int64_t writer_of(tile_handle tile)
{
    return (intptr_t)starpu_data_get_user_data(tile);
}

static void set_writer(tile_handle tile, int64_t node)
{
    starpu_data_set_user_data(tile, (void *)(intptr_t)node);
}

static void put_node(const char *before, int64_t node)
{
    put_text(file, before);
    put_number(file, "r", own_rank.index);
    put_number(file, "t", node);
}

static void put_edge(int64_t from, int64_t to)
{
    if (from == 0)
        return;
    put_node("", from);
    put_node(" -> ", to);
    put_text(file, ";\n");
    end_entry(file);
}

static void begin_label(int64_t node, const char *name)
{
    put_node("", node);
    put_text(file, " [label=\"");
    put_text(file, name);
}

/* The hue is in thousandths. Without one, it is a step of the runtime's own. */
static void end_label(int hue)
{
    if (own_rank.count > 1)
        put_number(file, "\\nrank ", own_rank.index);
    if (hue != NO_HUE)
        put_number(file, hue < 100 ? "\", fillcolor=\"0.0" : "\", fillcolor=\"0.", hue);
    put_text(file, hue != NO_HUE ? " 0.3 1\"];\n" : "\", style=dashed];\n");
    end_entry(file);
}

/* The same on every rank, and in every run. */
static int hue_of(const char *codelet)
{
    unsigned hash = 0;
    while (*codelet)
        hash = hash * 27 + (unsigned char)*codelet++;
    return (int)(hash % 997);
}

void graph_add_task(const task_event *task, struct starpu_task *made)
{
    const tile_handle *handles = STARPU_TASK_GET_HANDLES(made);
    const enum starpu_data_access_mode *modes = made->dyn_modes ? made->dyn_modes : made->modes;
    pthread_mutex_lock(&lock);
    begin_label(task->number, task->codelet);
    put_text(file, " ");
    put_text(file, task->output.relation);
    put_text(file, task->output.matrix);
    put_number(file, "(", task->output.i);
    put_number(file, ",", task->output.j);
    put_text(file, ")\\n");
    put_text(file, task->call.routine);
    put_number(file, " #", task->call.number);
    end_label(hue_of(task->codelet));
    int64_t previous = 0;
    for (int i = 0; i < made->nbuffers; i++) {
        if ((modes[i] & STARPU_R) && writer_of(handles[i]) != previous)
            put_edge(previous = writer_of(handles[i]), task->number);
        if (modes[i] & STARPU_W)
            set_writer(handles[i], task->number);
    }
    pthread_mutex_unlock(&lock);
}

void graph_add_retiling(int64_t node, tile_handle made, const tile_handle *old, int count)
{
    pthread_mutex_lock(&lock);
    for (int i = 0; i < count; i++) {
        if (writer_of(old[i]) == 0)
            continue;
        if (writer_of(made) != node) {
            begin_label(node, "retile");
            end_label(NO_HUE);
            set_writer(made, node);
        }
        put_edge(writer_of(old[i]), node);
    }
    pthread_mutex_unlock(&lock);
}

void graph_add_transfer(int64_t node, const char *action, const char *message, tile_handle tile, bool gives, bool takes)
{
    pthread_mutex_lock(&lock);
    begin_label(node, action);
    end_label(NO_HUE);
    if (gives)
        put_edge(writer_of(tile), node);
    put_text(file, message);
    put_text(file, " [shape=point];\n");
    if (takes) {
        put_text(file, message);
        put_node(" -> ", node);
        set_writer(tile, node);
    } else {
        put_node("", node);
        put_text(file, " -> ");
        put_text(file, message);
    }
    put_text(file, " [style=dashed];\n");
    end_entry(file);
    pthread_mutex_unlock(&lock);
}

int graph_flush(void)
{
    pthread_mutex_lock(&lock);
    const int error = shared_file_flush(file);
    pthread_mutex_unlock(&lock);
    return error;
}
