/* Counts the calls that were taken and passed on, and logs them when the program ends. */
#ifndef COMPAT_TALLY_H
#define COMPAT_TALLY_H

#include "compat/entry.h"

void tally_start(void);
void tally(entry *e, outcome result);

#endif
