#ifndef TESTS_SUPPORT_RESTART_H
#define TESTS_SUPPORT_RESTART_H

#include "tests/support/support.h"

/* Gives the process options that only stopped workers take, in place of those of the last restart: names and values in
 * turn, and then NULL. It begins with a clean_up. A rank makes its grids anew, so a test on grids ends with a restart
 * that has no options. */
void restart_with(const char *const options[]);

#endif
