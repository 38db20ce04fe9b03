#ifndef COMPAT_MEMORY_H
#define COMPAT_MEMORY_H

#include "compat/request.h"

/* Whether this process can spare the call's workspace. A program that fills its memory must go on working, and a call
 * that Tegula has begun cannot be passed on. */
bool has_room_for(const request *r);

#endif
