/* What the options trace, graph and stats put out, read back. All of it is scratch memory. */
#ifndef TESTS_TRACE_WATCHED_H
#define TESTS_TRACE_WATCHED_H

#include "tests/support/json.h"

/* Times are in microseconds. */
typedef struct {
    const char *name, *category, *row;
    int rank;
    double start, end;
    const json *args;
} event;

typedef struct {
    event *events;
    int count;
    const json *entries; /* the first, those that name rows included */
} timeline;

/* Every event has a named row in a named rank, and those of a row do not overlap. */
timeline read_timeline(const char *path);
int count_rows(timeline all, int rank, const char *start_of_name);
/* In the order of their submission, where they are tasks or calls of one rank. A NULL routine stands for any. */
timeline events_of(timeline all, const char *category, const char *routine);

typedef struct {
    const char *name, *label; /* a message has no label */
} node;

typedef struct {
    node *nodes;
    int (*edges)[2];
    int node_count, edge_count;
} graph;

/* Its edges join nodes that it has, and form no cycle. */
graph read_graph(const char *path);
bool has_edge(graph dag, int from, int to);

/* The number in a column, counted from 0, after the words that start a line of the stats. 0 without such a line. */
double stats_number(const char *stats, const char *words, int column);

#endif
