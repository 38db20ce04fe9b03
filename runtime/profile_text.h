/* The text of a profile, as docs/profiles.md gives it. */
#ifndef RUNTIME_PROFILE_TEXT_H
#define RUNTIME_PROFILE_TEXT_H

#include "runtime/error.h"
#include "tegula/heuristics.h"

enum { PROFILE_VERSION = 1, LARGEST_PROFILE = 1 << 20, MOST_SECTIONS = 256 };

typedef struct {
    tg_hardware hardware; /* its name, multiprocessors and measured figures */
    size_t start, end;    /* in the text */
} profile_section;

typedef struct {
    char text[LARGEST_PROFILE + 1];
    size_t size;
    long version;     /* 0 unless it begins as a profile does */
    size_t last_line; /* where the line "end" starts */
    int count;
    profile_section sections[MOST_SECTIONS];
    char fault[MESSAGE_SIZE / 4];
    bool lacks_memory; /* is that fault */
} profile;

/* Both give false and leave a fault, such as "line 3: ...". */
bool profile_parse(profile *p);
bool profile_fail(profile *p, const char *cause, ...) PRINTF_LIKE(2);
/* NULL when there is none. */
const profile_section *profile_find(const profile *p, const char *name);
/* `old` with a section for each of the hardware in place of its earlier one. old may be NULL. The thread must be in the
 * C locale. */
void profile_print(FILE *stream, const profile *old, const tg_hardware *hardware, int count);

#endif
