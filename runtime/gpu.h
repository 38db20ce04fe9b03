/* What the runtime asks of CUDA, in plain types. Functions that can fail return the reason, or NULL. */
#ifndef RUNTIME_GPU_H
#define RUNTIME_GPU_H

#include "tegula/heuristics.h"

#include <stddef.h>

enum { NO_GPU = -1, CURRENT_GPU = -2 };

typedef struct {
    int gpu;      /* the CUDA device that holds the memory, or NO_GPU */
    bool on_host; /* the host can reach it; managed memory is in both places */
    bool pinned;
} memory_place;

int gpu_count(void);
/* For a message, when the count is 0. */
const char *gpu_why_none(void);
/* Returns the device that this thread had. CURRENT_GPU changes nothing. */
int gpu_select(int device);
/* Without a profile. It makes no CUDA context. */
const char *gpu_detect(int device, tg_hardware *gpu);
int64_t gpu_free_memory(int device);
/* On the bus, and so the same in every process. */
uint32_t gpu_address(int device);
/* NULL when there is no room. */
void *gpu_allocate(int device, size_t bytes);
void gpu_free(void *memory);
memory_place gpu_locate(const void *data);
/* After the work in that device's default stream. */
const char *gpu_download(int device, void *to, const void *from, size_t bytes);

#define IS_CAPTURED "is being captured, and a CUDA graph cannot hold Tegula's tasks"
/* Into a CUDA graph. The default stream of `device` is, while any stream that it waits for is. */
bool gpu_stream_is_captured(void *stream, int device);
/* An event after the work now in the stream, or NULL when there is none. `device` tells whose default stream. */
const char *gpu_mark_stream(void *stream, int device, void **event);
/* Destroys the event once it has. */
bool gpu_event_has_passed(void *event);

#endif
