/* Gives a storage tiles of another size, and keeps its elements. */
#ifndef RUNTIME_RETILE_H
#define RUNTIME_RETILE_H

#include "runtime/call.h"

void retile(call *c, storage *s, int64_t nb);
/* The same, for storage on which no task has worked. */
void cut_unused(call *c, storage *s, int64_t nb);

#endif
