#include "runtime/grid/buffers.h"

#include "runtime/gpu.h"
#include "runtime/grid/agreement.h"
#include "runtime/grid/nccl_queue.h"
#include "runtime/grid/verdicts.h"
#include "runtime/memory.h"
#include "runtime/require.h"

#include <stdlib.h>

typedef struct buffer {
    void *memory, *registration;
    size_t bytes;
    bool is_allocated;
    struct buffer *next;
} known_buffer;

static void dispose(const tg_grid *grid, known_buffer *b)
{
    if (!b)
        return;
    if (b->registration)
        nccl_deregister(grid->nccl, b->registration);
    if (b->is_allocated && grid->nccl)
        nccl_free(grid->nccl, b->memory);
    else if (b->is_allocated)
        (grid->info.gpu == NO_GPU ? free : gpu_free)(b->memory);
    free(b);
}

void buffers_free_all(tg_grid *grid)
{
    while (grid->buffers) {
        known_buffer *b = grid->buffers;
        grid->buffers = b->next;
        dispose(grid, b);
    }
}

static known_buffer **find(tg_grid *grid, const void *memory)
{
    known_buffer **link = &grid->buffers;
    while (*link && (*link)->memory != memory)
        link = &(*link)->next;
    return link;
}

/* NCCL's communicator takes one thread at a time. */
static call *begin_when_idle(const char *routine, tg_grid *grid)
{
    if (grid)
        verdicts_wait(grid->verdicts);
    call *c = call_begin_internal(routine);
    require_grid(c, 1, grid);
    return c;
}

static void allocate(call *c, known_buffer *b, size_t bytes)
{
    const tg_grid *grid = c->grid;
    if (grid->info.gpu == NO_GPU)
        b->memory = bytes <= (uint64_t)host_memory_left_for((double)bytes) ? malloc(bytes) : NULL;
    else if (!grid->nccl)
        b->memory = gpu_allocate(grid->info.gpu, bytes);
    else if (bytes > (uint64_t)gpu_free_memory(grid->info.gpu) || nccl_allocate(grid->nccl, &b->memory, bytes))
        b->memory = NULL;
    b->is_allocated = b->memory;
    if (!b->memory)
        call_stop(c, TG_OUT_OF_MEMORY, 0, "there is no room for %.3g GB", (double)bytes / 1e9);
}

/* b is NULL on a rank that has refused, or that has nothing new. Returns whether all ranks have theirs. */
static bool enlist(call *c, known_buffer *b, size_t bytes)
{
    tg_grid *grid = c->grid;
    const char *fault =
        b && b->memory && grid->nccl ? nccl_register(grid->nccl, b->memory, bytes, &b->registration) : NULL;
    if (fault)
        refuse(c, TG_UNSUPPORTED, 2, "buffer", "cannot be registered with NCCL: %s", fault);
    if (!agree(c, NULL)) {
        dispose(grid, b);
        return false;
    }
    if (b) {
        b->bytes = bytes;
        b->next = grid->buffers;
        grid->buffers = b;
    }
    return true;
}

static known_buffer *new_entry(call *c, void *memory)
{
    known_buffer *b = calloc(1, sizeof *b);
    if (b)
        b->memory = memory;
    else
        call_out_of_memory(c);
    return b;
}

tg_status tg_grid_buffer_allocate(tg_grid *grid, void **buffer, size_t bytes)
{
    call *c = begin_when_idle(__func__, grid);
    if (!c->grid)
        return call_end(c);
    known_buffer *b = require_that(c, 2, buffer, buffer, "is NULL") && bytes > 0 ? new_entry(c, NULL) : NULL;
    if (b)
        allocate(c, b, bytes);
    void *memory = b ? b->memory : NULL;
    if (enlist(c, b, bytes) && buffer)
        *buffer = memory;
    return call_end(c);
}

tg_status tg_grid_buffer_register(tg_grid *grid, void *buffer, size_t bytes)
{
    call *c = begin_when_idle(__func__, grid);
    if (!c->grid)
        return call_end(c);
    const known_buffer *known = *find(grid, buffer);
    const bool is_sound = require_that(c, 2, buffer, !buffer == !bytes, buffer ? "has no bytes" : "is NULL") &&
                          require_that(c, 2, buffer, !known || known->bytes == bytes,
                                       "is registered already, with %zu bytes", known->bytes);
    enlist(c, is_sound && buffer && !known ? new_entry(c, buffer) : NULL, bytes);
    return call_end(c);
}

static tg_status remove_buffer(const char *routine, tg_grid *grid, void *buffer, bool is_allocated)
{
    call *c = begin_when_idle(routine, grid);
    if (!c->grid)
        return call_end(c);
    known_buffer **link = find(grid, buffer), *b = *link;
    require_that(c, 2, buffer, !buffer || (b && b->is_allocated == is_allocated), "was not %s this grid",
                 is_allocated ? "allocated by" : "registered with");
    if (agree(c, NULL) && b) {
        *link = b->next;
        dispose(grid, b);
    }
    return call_end(c);
}

tg_status tg_grid_buffer_free(tg_grid *grid, void *buffer)
{
    return remove_buffer(__func__, grid, buffer, true);
}

tg_status tg_grid_buffer_deregister(tg_grid *grid, void *buffer)
{
    return remove_buffer(__func__, grid, buffer, false);
}
