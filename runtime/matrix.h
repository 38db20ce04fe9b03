/* The checks of making a matrix, which local ones and those on a grid share. */
#ifndef RUNTIME_MATRIX_H
#define RUNTIME_MATRIX_H

#include "runtime/call.h"

typedef struct {
    void *data;
    int64_t ld;
    int data_position, ld_position;
    const char *ld_name;
} wrapped_memory;

bool require_extent(call *c, int position, const char *name, int64_t value, int64_t least);
/* The arguments stand together, from `position`. */
bool require_type_and_size(call *c, int position, tg_type type, int64_t rows, int64_t cols);
bool require_size(call *c, int position, tg_type type, int64_t rows, int64_t cols);
/* Neither wrapped memory nor a part or a turn of its storage. */
bool require_whole_created(call *c, int position, const char *name, tg_matrix A);
/* That so many columns of that length can be addressed. */
bool require_span(call *c, int position, const char *name, tg_type type, int64_t column, int64_t cols);
/* That the host has memory for this rank's part of the storage. */
bool require_room(call *c, const storage *s);
/* If the memory can hold the storage, makes it its home. */
bool require_home(call *c, storage *s, int position, const char *name, void *data);
/* The same, with a leading dimension. */
bool require_wrappable(call *c, storage *s, wrapped_memory memory);

distribution replicated_on(tg_grid *grid);
/* Of a matrix that is created on that grid or on none, and replicated if `like` is. */
distribution fresh_layout_like(distribution like);
/* In a dry call it is hollow. */
bool create_matrix(call *c, tg_matrix *A, distribution like, tg_type type, int64_t rows, int64_t cols,
                   int64_t preferred_tile);
/* Makes *A within a call that goes on: on the grid of `like`, which may be faulty, or on none, and cut as that is. On a
 * grid, a call that is refused already must come here too, to tell the other ranks. */
bool create_like(call *c, tg_matrix *A, tg_matrix like, tg_type type, int64_t rows, int64_t cols);
/* The same for a matrix that the application may get views of, but that only free_lent frees, outside any call. */
bool create_to_lend(call *c, tg_matrix *A, tg_matrix like, tg_type type, int64_t rows, int64_t cols);
void free_lent(const char *routine, tg_matrix *A);

#endif
