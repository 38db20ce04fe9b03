#ifndef RUNTIME_HASH_H
#define RUNTIME_HASH_H

#include <stdint.h>
#include <string.h>

/* Of a struct without padding, whose size is a multiple of 8. */
static inline uint32_t hash_of_words(const void *data, size_t bytes)
{
    uint64_t hash = 0;
    for (size_t offset = 0; offset < bytes; offset += sizeof hash) {
        uint64_t word = 0;
        memcpy(&word, (const char *)data + offset, sizeof word);
        hash = (hash ^ word ^ hash >> 29) * 0x9E3779B97F4A7C15U;
    }
    return (uint32_t)(hash >> 32);
}

#endif
