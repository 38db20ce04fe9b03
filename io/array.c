#include "io/array.h"

#include "runtime/error.h"
#include "runtime/memory.h"

#include <inttypes.h>
#include <stdlib.h>

size_t array_part_size(const host_array *array)
{
    return is_single(array->type) ? sizeof(float) : sizeof(double);
}

size_t array_element_size(const host_array *array)
{
    return (size_t)type_size(array->type);
}

size_t array_length(const host_array *array)
{
    return (size_t)array->rows * (size_t)array->cols;
}

double array_part(const host_array *array, size_t index)
{
    if (is_single(array->type))
        return (double)((const float *)array->data)[index];
    return ((const double *)array->data)[index];
}

tg_status array_check_shape(const host_array *array, const char *routine, const char *place)
{
    if (array->rows > INT32_MAX || array->cols > INT32_MAX)
        return report(TG_UNSUPPORTED, 0, routine, "%s: a matrix has at most %d rows and columns", place, INT32_MAX);
    return TG_OK;
}

/* In floating point, because the sizes come from a file and their product may overflow. */
static double array_bytes(const host_array *array)
{
    return (double)array->rows * (double)array->cols * (double)array_element_size(array);
}

tg_status array_check_room(const host_array *array, const char *routine, const char *place)
{
    double bytes = array_bytes(array);
    double left = (double)node_memory_left();
    if (bytes > 0 && bytes > left)
        return report(TG_OUT_OF_MEMORY, 0, routine,
                      "%s: a dense %" PRId64 " x %" PRId64 " matrix needs %.3g GB, but only %.3g GB of memory is left",
                      place, array->rows, array->cols, bytes / 1e9, left / 1e9);
    return array_check_shape(array, routine, place);
}

static tg_status lacks_memory(const host_array *array, const char *routine, const char *place)
{
    return report(TG_OUT_OF_MEMORY, 0, routine,
                  "%s: cannot allocate %.3g GB of memory for a dense %" PRId64 " x %" PRId64 " matrix", place,
                  array_bytes(array) / 1e9, array->rows, array->cols);
}

tg_status array_allocate(host_array *array, const char *routine, const char *place)
{
    const tg_status status = array_check_room(array, routine, place);
    if (status)
        return status;
    size_t length = array_length(array);
    array->data = calloc(length > 0 ? length : 1, array_element_size(array));
    return array->data ? TG_OK : lacks_memory(array, routine, place);
}

tg_status array_grow(host_array *array, size_t length, const char *routine, const char *place)
{
    void *data = realloc(array->data, (length > 0 ? length : 1) * array_element_size(array));
    if (!data)
        return lacks_memory(array, routine, place);
    array->data = data;
    return TG_OK;
}
