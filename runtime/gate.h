/* A gate holds tasks back until the work that was in one of the application's streams has finished. */
#ifndef RUNTIME_GATE_H
#define RUNTIME_GATE_H

#include "tegula.h"

typedef struct gate gate;
struct starpu_task;

/* Replaces *g by a gate that opens after both it and the stream's work, and leaves it when the stream is idle.
 * Needs the library's lock. On failure *reason says why. */
tg_status gate_extend(gate **g, void *stream, int device, const char **reason);
bool gate_is_closed(const gate *g);
void gate_hold(gate *g, struct starpu_task *task);
void gate_release(gate *g);

#endif
