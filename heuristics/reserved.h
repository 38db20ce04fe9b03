/* The members that public structs keep for later versions. */
#ifndef HEURISTICS_RESERVED_H
#define HEURISTICS_RESERVED_H

#include <stdbool.h>
#include <stddef.h>

static inline bool is_all_zero(const void *data, size_t bytes)
{
    const unsigned char *byte = data;
    unsigned char bits = 0;
    for (size_t i = 0; i < bytes; i++)
        bits |= byte[i];
    return bits == 0;
}

#define IS_UNUSED(reserved) is_all_zero(reserved, sizeof(reserved))

#endif
