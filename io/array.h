/* A matrix in plain host memory: what the file formats read into and write from. */
#ifndef IO_ARRAY_H
#define IO_ARRAY_H

#include "runtime/types.h"

typedef struct {
    tg_type type; /* one of the four floating types */
    int64_t rows, cols;
    bool row_major;
    void *data;
} host_array;

/* The bytes of a real element, or of half a complex one. */
size_t array_part_size(const host_array *array);
size_t array_element_size(const host_array *array);
size_t array_length(const host_array *array);
/* A complex element counts as two parts. */
double array_part(const host_array *array, size_t index);

/* Each reports a failure as routine's, at `place`. */
tg_status array_check_shape(const host_array *array, const char *routine, const char *place);
/* The shape too. */
tg_status array_check_room(const host_array *array, const char *routine, const char *place);
/* Fills data with zeros, which the caller frees. */
tg_status array_allocate(host_array *array, const char *routine, const char *place);
/* Gives data room for its first `length` elements, and keeps those that it has. */
tg_status array_grow(host_array *array, size_t length, const char *routine, const char *place);

#endif
