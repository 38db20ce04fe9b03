/* gpu.h and lane.h in a build without CUDA: there are no GPUs, and all memory is the host's. */
#include "runtime/codelet_hooks.h"
#include "runtime/gpu.h"
#include "runtime/lane.h"
#include "runtime/relay.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"
/* NOLINTBEGIN(misc-unused-parameters,readability-non-const-parameter) */

static const char *const no_cuda = "Tegula was built without CUDA";

int gpu_count(void)
{
    return 0;
}

const char *gpu_why_none(void)
{
    return no_cuda;
}

int gpu_select(int device)
{
    return CURRENT_GPU;
}

const char *gpu_detect(int device, tg_hardware *gpu)
{
    return no_cuda;
}

int64_t gpu_free_memory(int device)
{
    return 0;
}

uint32_t gpu_address(int device)
{
    return 0;
}

void *gpu_allocate(int device, size_t bytes)
{
    return NULL;
}

void gpu_free(void *memory)
{
}

memory_place gpu_locate(const void *data)
{
    return (memory_place){.gpu = NO_GPU, .on_host = true};
}

const char *gpu_download(int device, void *to, const void *from, size_t bytes)
{
    return no_cuda;
}

bool gpu_stream_is_captured(void *stream, int device)
{
    return false;
}

const char *gpu_mark_stream(void *stream, int device, void **event)
{
    return no_cuda;
}

bool gpu_event_has_passed(void *event)
{
    return true;
}

const char *lane_open(int worker, bool is_timed)
{
    return no_cuda;
}

void lane_close(int worker)
{
}

void lane_begin(job *j, bool urgent)
{
}

const char *lane_end(const job *j)
{
    return no_cuda;
}

void lane_mark_start(const job *j)
{
}

void lane_mark_end(const job *j)
{
}

void lane_read_marks(const job *j, double *start, double *end)
{
}

void *lane_allocate(const job *j, size_t bytes, bool is_needed)
{
    return NULL;
}

void lane_free(const job *j, void *memory)
{
}

void lane_keep_for_each(const job *j, size_t bytes)
{
}

const char *lanes_precede(void *stream)
{
    return no_cuda;
}

struct starpu_data_interface_ops *relayed_matrix_ops(void)
{
    return NULL;
}

void relay_open(int worker)
{
}

void relay_close(int worker)
{
}

const char *codelets_open_worker(int worker)
{
    return no_cuda;
}

void codelets_close_worker(int worker)
{
}

/* NOLINTEND(misc-unused-parameters,readability-non-const-parameter) */
