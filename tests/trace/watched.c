#include "tests/trace/watched.h"
#include "tests/support/files.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* ---- The timeline ---- */

static bool is_a_name(const json *entry, const char *kind, int rank)
{
    return strcmp(text_in(entry, "name"), kind) == 0 && integer_in(entry, "pid") == rank;
}

static const char *name_given(const json *entries, const char *kind, int rank, const json *row)
{
    for (const json *entry = entries; entry; entry = entry->next)
        if (is_a_name(entry, kind, rank) && (!row || number_in(entry, "tid") == row->number))
            return text_in(member(entry, "args"), "name");
    ck_abort_msg("an event of rank %d has no %s", rank, kind);
    return NULL;
}

static event event_from(const json *entries, const json *entry)
{
    const int rank = (int)integer_in(entry, "pid");
    const double start = number_in(entry, "ts");
    const double duration = strcmp(text_in(entry, "ph"), "i") == 0 ? 0 : number_in(entry, "dur");
    if (start < 0 || duration < 0 ||
        strcmp(name_given(entries, "process_name", rank, NULL), scratch_text("rank %d", rank)) != 0)
        ck_abort_msg("the event of rank %d at %g us is malformed", rank, start);
    return (event){.name = text_in(entry, "name"),
                   .category = text_in(entry, "cat"),
                   .row = name_given(entries, "thread_name", rank, member(entry, "tid")),
                   .rank = rank,
                   .start = start,
                   .end = start + duration,
                   .args = member(entry, "args")};
}

static int compare(double first, double second)
{
    return (first > second) - (first < second);
}

static int by_row(const event *a, const event *b)
{
    return a->rank != b->rank ? a->rank - b->rank : strcmp(a->row, b->row);
}

static int by_row_and_time(const void *first, const void *second)
{
    const event *a = first, *b = second;
    return by_row(a, b) ? by_row(a, b) : compare(a->start + a->end, b->start + b->end);
}

timeline read_timeline(const char *path)
{
    const double half_a_nanosecond = 5e-4;
    timeline all = {.entries = member(parse_json(text_of_file(path)), "traceEvents")->first};
    size_t entry_count = 0;
    for (const json *entry = all.entries; entry; entry = entry->next)
        entry_count++;
    all.events = scratch(entry_count * sizeof *all.events);
    for (const json *entry = all.entries; entry; entry = entry->next)
        if (strcmp(text_in(entry, "ph"), "M") != 0)
            all.events[all.count++] = event_from(all.entries, entry);
    qsort(all.events, (size_t)all.count, sizeof *all.events, by_row_and_time);
    for (const event *e = all.events + 1; e < all.events + all.count; e++)
        if (by_row(e - 1, e) == 0 && e[-1].end > e->start + half_a_nanosecond)
            ck_abort_msg("%s and %s overlap on %s at %.3f us", e[-1].name, e->name, e->row, e->start);
    return all;
}

int count_rows(timeline all, int rank, const char *start_of_name)
{
    int count = 0;
    for (const json *entry = all.entries; entry; entry = entry->next) {
        if (is_a_name(entry, "thread_name", rank)) {
            const char *name = text_in(member(entry, "args"), "name");
            const bool is_new = name == name_given(all.entries, "thread_name", rank, member(entry, "tid"));
            count += is_new && strstr(name, start_of_name) == name && !strstr(name, "on the host");
        }
    }
    return count;
}

static double serial_of(const event *e)
{
    return number_in(e->args, find_member(e->args, "task") ? "task" : "call");
}

static int by_submission(const void *first, const void *second)
{
    return compare(serial_of(first), serial_of(second));
}

timeline events_of(timeline all, const char *category, const char *routine)
{
    timeline some = {scratch((size_t)all.count * sizeof *all.events), 0, all.entries};
    for (const event *e = all.events; e < all.events + all.count; e++)
        if (strcmp(e->category, category) == 0 && (!routine || strcmp(text_in(e->args, "routine"), routine) == 0))
            some.events[some.count++] = *e;
    qsort(some.events, (size_t)some.count, sizeof *some.events, by_submission);
    return some;
}

/* ---- The graph ---- */

static int find_node(graph dag, const char *name)
{
    for (int n = 0; n < dag.node_count; n++)
        if (strcmp(dag.nodes[n].name, name) == 0)
            return n;
    return -1;
}

bool has_edge(graph dag, int from, int to)
{
    for (int e = 0; e < dag.edge_count; e++)
        if (dag.edges[e][0] == from && dag.edges[e][1] == to)
            return true;
    return false;
}

static void add_statement(graph *dag, const char *line)
{
    enum { WORD_SIZE = 128 };
    char *first = scratch(WORD_SIZE), *second = scratch(WORD_SIZE);
    ck_assert_msg(line[strlen(line) - 1] == ';', "\"%s\" is cut short", line);
    if (sscanf(line, "%127[a-z0-9_] -> %127[a-z0-9_]", first, second) == 2) {
        const int from = find_node(*dag, first), to = find_node(*dag, second);
        ck_assert_msg(from >= 0 && to >= 0, "\"%s\" lacks a node", line);
        if (!has_edge(*dag, from, to))
            memcpy(dag->edges[dag->edge_count++], (int[]){from, to}, sizeof *dag->edges);
    } else if (sscanf(line, "%127[a-z0-9_] [label=\"%127[^\"]", first, second) == 2) {
        ck_assert_msg(find_node(*dag, first) < 0, "%s is there twice", first);
        dag->nodes[dag->node_count++] = (node){first, second};
    } else {
        ck_assert_str_eq(line + strlen(first), " [shape=point];");
        if (find_node(*dag, first) < 0)
            dag->nodes[dag->node_count++] = (node){first, NULL};
    }
}

/* No path is longer than there are nodes, unless it goes round. */
static void assert_acyclic(graph dag)
{
    int *depth = scratch((size_t)dag.node_count * sizeof *depth);
    for (int round = 0, changes = 1; changes > 0; round++) {
        ck_assert_msg(round <= dag.node_count, "the graph has a cycle");
        changes = 0;
        for (int e = 0; e < dag.edge_count; e++) {
            if (depth[dag.edges[e][1]] <= depth[dag.edges[e][0]]) {
                depth[dag.edges[e][1]] = depth[dag.edges[e][0]] + 1;
                changes++;
            }
        }
    }
}

graph read_graph(const char *path)
{
    char *text = scratch_text("%s", text_of_file(path)), *rest = NULL;
    size_t lines = 0;
    for (const char *next = text; *next; next++)
        lines += *next == '\n';
    graph dag = {scratch(lines * sizeof *dag.nodes), scratch(lines * sizeof *dag.edges)};
    ck_assert_pstr_eq(strtok_r(text, "\n", &rest), "strict digraph tegula {");
    assert_contains(strtok_r(NULL, "\n", &rest), "node [");
    const char *line = NULL;
    while ((line = strtok_r(NULL, "\n", &rest)) && strcmp(line, "}") != 0)
        add_statement(&dag, line);
    ck_assert_msg(line && !strtok_r(NULL, "\n", &rest), "the graph does not end with its brace");
    assert_acyclic(dag);
    return dag;
}

/* ---- The stats ---- */

static char *with_single_blanks(const char *text)
{
    char *squeezed = scratch(strlen(text) + 1), *end = squeezed;
    for (; *text; text++)
        if (*text != ' ' || text[1] != ' ')
            *end++ = *text;
    return squeezed;
}

double stats_number(const char *stats, const char *words, int column)
{
    const char *start = scratch_text("\n %s ", words);
    char *next = strstr(with_single_blanks(stats), start);
    if (!next)
        return 0;
    next += strlen(start);
    double number = NAN;
    for (int c = 0; c <= column; c++) {
        const char *before = next;
        number = strtod(before, &next);
        ck_assert_msg(next > before, "\"%s\" has no column %d in:\n%.1500s", words, c, stats);
    }
    return number;
}
