/* Which call last wrote each element of a storage, kept while that call is pending or has failed. */
#ifndef RUNTIME_MARKS_H
#define RUNTIME_MARKS_H

#include "runtime/record.h"
#include "runtime/view.h"

typedef struct {
    region region;
    record *writer;
} mark;

/* The regions are disjoint. */
typedef struct {
    mark *items;
    int64_t count, capacity;
} mark_list;

/* Makes r end after A's writers, and inherit their failures. */
void marks_follow(record *r, view A);
bool marks_have_ended(view A);
/* Whether A carries no failure, and no pending writer can meet a numerical one. */
bool marks_cannot_fail(view A);
/* For a call that is to write A. False when memory runs out. */
bool marks_make_room(view A);
/* Makes `writer`, which has made room, or with NULL nobody, the last writer of A. */
void marks_replace(view A, record *writer);
void marks_free(mark_list *marks);

#endif
