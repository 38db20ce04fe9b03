/* Where the profile is, and how its figures get into descriptions of hardware. */
#ifndef RUNTIME_PROFILE_H
#define RUNTIME_PROFILE_H

#include "runtime/profile_text.h"

#include <limits.h>

typedef enum { NO_PROFILE, DEFAULT_PROFILE, CHOSEN_PROFILE } profile_origin;

/* Of `given` or, if that is NULL, of the option profile. */
profile_origin profile_locate(const char *given, char path[PATH_MAX]);
/* Reads the text, without parsing it. Gives 0, or an errno and leaves a fault. */
int profile_load(profile *p, const char *path);
/* Gives each that has a section its figures. When one does not suit its hardware, changes none and leaves a fault. */
bool profile_correct(profile *p, tg_hardware *hardware, int count);
/* Of the public functions. */
tg_status profile_check_arguments(const char *routine, const char *path, const tg_hardware *hardware, int count);
/* That of the option. One that cannot be used is only logged. */
void profile_apply_or_warn(tg_hardware *hardware, int count);

#endif
