/* Checked copies of the application's index arrays, counted from 0. Each refuses the call, naming the entry at fault,
 * and then gives NULL. The caller frees the copy. */
#ifndef RUNTIME_SPARSE_INDICES_H
#define RUNTIME_SPARSE_INDICES_H

#include "runtime/call.h"

typedef struct {
    call *call;
    int position; /* of the pattern, among the call's arguments */
    const tg_pattern *given;
} pattern_argument;

enum { PADDING = -1 };

/* count + 1 of them, which rise from 0 to `last`. */
int64_t *checked_offsets(pattern_argument p, int64_t count, int64_t last);
/* Each is below `extent` or, in sliced ELL, is PADDING. */
int32_t *checked_indices(pattern_argument p, const char *name, const void *array, int64_t count, int64_t extent);
/* Returns false. */
bool refuse_pattern(pattern_argument p, const char *reason, ...) PRINTF_LIKE(2);

#endif
