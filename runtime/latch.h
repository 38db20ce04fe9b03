/* A latch holds tasks back until its count falls to zero. */
#ifndef RUNTIME_LATCH_H
#define RUNTIME_LATCH_H

#include <stdbool.h>

typedef struct latch latch;
struct starpu_task;

/* With a count of one. NULL when memory runs out. Every function takes NULL as a latch that is open. */
latch *latch_create(void);
/* The latch lasts until its count is zero too. */
void latch_release(latch *l);

/* Only while it is closed. Returns l. */
latch *latch_raise(latch *l);
/* On any thread. */
void latch_lower(latch *l);
bool latch_is_closed(const latch *l);
/* Needs the library's lock. */
void latch_hold(latch *l, struct starpu_task *task);

#endif
