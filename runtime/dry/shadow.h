/* A dry run's own copy of what calls know about a matrix: all but its elements and failures. It is taken at the
 * matrix's first use there, and from then on only dry calls change it. */
#ifndef RUNTIME_DRY_SHADOW_H
#define RUNTIME_DRY_SHADOW_H

#include "runtime/call.h"

typedef struct shadow_link {
    const storage *real;
    int64_t serial; /* of that, to tell when it is freed */
    storage *storage;
    struct shadow_link *next;
} shadow_link;

/* Gives an argument of a dry call its shadow, unless it has one. */
bool require_shadow(call *c, int position, const char *name, const storage *real);
/* While this thread makes a dry call, the storage's shadow. Otherwise itself. */
storage *storage_as_seen(storage *s);
/* Cuts dry storage like the real one, with the same tiles in use. */
void shadow_tiling(call *c, storage *dry, const storage *real);

void shadows_drop_freed(shadow_link **first);
void shadows_free(shadow_link **first);

#endif
