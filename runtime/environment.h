/* Many of StarPU's settings exist only as variables. These are set while it starts, and then put back. */
#ifndef RUNTIME_ENVIRONMENT_H
#define RUNTIME_ENVIRONMENT_H

#include <stdbool.h>
#include <stdint.h>

void environment_override(const char *name, const char *value);
void environment_override_number(const char *name, int64_t value);
/* Unless the user has set it. */
void environment_suggest(const char *name, const char *value);
/* False if memory has run out for one of those. */
bool environment_is_as_asked(void);
void environment_restore(void);

#endif
