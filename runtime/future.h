/* Waiting for a matrix. */
#ifndef RUNTIME_FUTURE_H
#define RUNTIME_FUTURE_H

#include "runtime/call.h"

/* Makes the call end once the application may write the storage under A, with the failure that A carries. */
void hand_back(call *c, view A);
/* Ends the call, waits for its record, and reports the outcome. */
tg_status call_end_and_wait(call *c);

#endif
