/* Work that goes on for as long as it is not refused, where any call may fail. All ranks must see the same. */
#ifndef TESTS_PROMISES_STEPS_H
#define TESTS_PROMISES_STEPS_H

#include "tests/support/support.h"

/* The first failure since the last time, or TG_OK. */
tg_status take_first_failure(void);
/* Its message. */
const char *message_of_first_failure(void);
/* Asserts that all ranks have this status, and returns whether it is TG_OK. */
bool step(tg_status status);

/* Solves a system on `context` and its grid, waits for it all, and asserts that the solution is right unless a step has
 * failed. */
void solve_in_steps(tg_method method, tg_type type, int64_t order, int64_t right_hand_sides);

#endif
