#include "runtime/sparse/indices.h"

#include "runtime/gpu.h"
#include "runtime/require.h"
#include "runtime/sparse/csr.h"

#include <inttypes.h>
#include <stdlib.h>

bool refuse_pattern(pattern_argument p, const char *reason, ...)
{
    char text[MESSAGE_SIZE / 2];
    va_list arguments;
    va_start(arguments, reason);
    vsnprintf(text, sizeof text, reason, arguments);
    va_end(arguments);
    return refuse(p.call, TG_INVALID_ARGUMENT, p.position, "pattern", "%s", text);
}

typedef struct {
    const void *data;
    tg_type type;
    void *download; /* of an array on a GPU */
} host_indices;

static int64_t index_at(const host_indices *array, int64_t i)
{
    return array->type == TG_INT32 ? ((const int32_t *)array->data)[i] : ((const int64_t *)array->data)[i];
}

static bool bring_to_host(pattern_argument p, const char *name, int64_t count, host_indices *array)
{
    const int64_t size = type_size(array->type);
    if (p.call->stopped || count == 0)
        return !p.call->stopped;
    if (!array->data) {
        refuse_pattern(p, "has NULL for its %s", name);
        return false;
    }
    if ((uintptr_t)array->data % (uintptr_t)size != 0)
        return refuse_pattern(p, "has %s that are not aligned to %" PRId64 " bytes", name, size);
    const memory_place place = gpu_locate(array->data);
    const int gpu = place.gpu;
    if (gpu == NO_GPU)
        return place.on_host || call_stop(p.call, TG_DEVICE_ERROR, 0,
                                          "cannot locate the pattern's %s: CUDA has returned an error", name);
    if (gpu_stream_is_captured(NULL, gpu))
        return refuse(p.call, TG_UNSUPPORTED, p.position, "pattern", "is on a GPU where a stream " IS_CAPTURED);
    array->download = allocate_indices(count, (size_t)size);
    if (!array->download)
        return call_out_of_memory(p.call);
    const char *fault = gpu_download(gpu, array->download, array->data, (size_t)(count * size));
    array->data = array->download;
    return !fault || call_stop(p.call, TG_DEVICE_ERROR, 0, "cannot read the pattern's %s: %s", name, fault);
}

static bool copy_offsets(pattern_argument p, const host_indices *array, int64_t count, int64_t last, int64_t *offsets)
{
    const int base = p.given->base;
    if (index_at(array, 0) != base)
        return refuse_pattern(p, "has offsets[0] = %" PRId64 ", but its base is %d", index_at(array, 0), base);
    offsets[0] = 0;
    for (int64_t i = 1; i <= count; i++) {
        const int64_t offset = index_at(array, i);
        if (offset < offsets[i - 1] + base)
            return refuse_pattern(p, "has offsets[%" PRId64 "] = %" PRId64 ", which is less than the one before", i,
                                  offset);
        if (offset > last + base)
            return refuse_pattern(p,
                                  "has offsets[%" PRId64 "] = %" PRId64 ", but its %" PRId64 " entries end at %" PRId64,
                                  i, offset, p.given->entries, last + base);
        offsets[i] = offset - base;
    }
    return offsets[count] == last ||
           refuse_pattern(p, "has offsets[%" PRId64 "] = %" PRId64 ", but its %" PRId64 " entries end at %" PRId64,
                          count, offsets[count] + base, p.given->entries, last + base);
}

int64_t *checked_offsets(pattern_argument p, int64_t count, int64_t last)
{
    const tg_pattern *given = p.given;
    host_indices array = {given->offsets, given->offset_type ? given->offset_type : given->index_type, NULL};
    const bool is_left_out = !given->offsets && count == 0 && last == 0;
    int64_t *offsets = allocate_indices(count, sizeof *offsets);
    if (!offsets)
        call_out_of_memory(p.call);
    else if (is_left_out)
        offsets[0] = 0;
    else if (bring_to_host(p, "offsets", count + 1, &array) && array.data)
        copy_offsets(p, &array, count, last, offsets);
    free(array.download);
    if (!p.call->stopped)
        return offsets;
    free(offsets);
    return NULL;
}

typedef struct {
    host_indices array;
    int64_t base, extent;
    bool is_padded;
    int32_t *copy;
    _Atomic int64_t first_fault;
} index_check;

/* The copy may be the array itself, so an index at fault is left as it is. */
static void check_range(void *arg, int64_t first, int64_t end)
{
    index_check *check = arg;
    const host_indices array = check->array;
    const uint64_t base = (uint64_t)check->base, extent = (uint64_t)check->extent;
    int32_t *copy = check->copy;
    for (int64_t i = first; i < end; i++) {
        const int64_t index = index_at(&array, i);
        if ((uint64_t)index - base < extent) {
            copy[i] = (int32_t)((uint64_t)index - base);
        } else if (check->is_padded && index == PADDING) {
            copy[i] = PADDING;
        } else {
            for (int64_t known = check->first_fault; i < known;)
                atomic_compare_exchange_weak(&check->first_fault, &known, i);
            return;
        }
    }
}

int32_t *checked_indices(pattern_argument p, const char *name, const void *array, int64_t count, int64_t extent)
{
    index_check check = {{array, p.given->index_type, NULL}, p.given->base, extent,
                         p.given->format == TG_SLICED_ELL,   NULL,          INT64_MAX};
    if (bring_to_host(p, name, count, &check.array)) {
        const bool is_in_place = check.array.download && check.array.type == TG_INT32;
        check.copy = is_in_place ? check.array.download : allocate_indices(count, sizeof *check.copy);
        if (check.copy)
            analyze_in_parallel(check_range, &check, count, count);
        else
            call_out_of_memory(p.call);
    }
    const int64_t fault = check.first_fault;
    if (check.copy && fault < count)
        refuse_pattern(p, "has %s[%" PRId64 "] = %" PRId64 ", which is outside %" PRId64 " to %" PRId64, name, fault,
                       index_at(&check.array, fault), check.base, check.base + extent - 1);
    if (check.array.download != check.copy)
        free(check.array.download);
    if (!p.call->stopped)
        return check.copy;
    free(check.copy);
    return NULL;
}
