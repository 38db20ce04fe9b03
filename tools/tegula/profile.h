/* What the command says about the profile. */
#ifndef TOOLS_TEGULA_PROFILE_H
#define TOOLS_TEGULA_PROFILE_H

#include "tegula/heuristics.h"

/* On stderr, when the library is going to ignore it. */
void warn_of_damaged_profile(void);
/* Which is in use, and what it holds of this machine. */
void report_profile(void);
/* As an element of a list. */
void report_measured(const tg_hardware *hardware);

#endif
