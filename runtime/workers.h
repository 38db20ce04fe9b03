/* Starts StarPU, or joins the application's, and describes the workers that it has. */
#ifndef RUNTIME_WORKERS_H
#define RUNTIME_WORKERS_H

#include "heuristics/model.h"
#include "tegula.h"

enum { NO_NODE = -1, DEFAULT_STREAMS = 6 };

tg_status workers_start(const char *routine);
void workers_stop(void);

const machine *workers_machine(void);
/* By CUDA's number, with the profile applied; NULL when no worker runs there. It holds from the moment that the GPU's
 * workers are opened. Ranks may differ, so a plan must not use it. */
const tg_hardware *workers_gpu_hardware(int device);
const tg_device_info *workers_device(int index);
/* StarPU's memory node for a CUDA device, or NO_NODE when no worker runs there. */
int gpu_node(int device);
/* NO_GPU when none is in use. */
int first_gpu(void);
/* Brings the machine's gpu_memory up to date with what others have allocated, unless that was done a moment ago. */
void refresh_gpu_memory(void);
/* How many tasks can be pending before submitting waits; 0 where the application decides that. */
int workers_window(void);
bool on_worker_thread(void);

#endif
