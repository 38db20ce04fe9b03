#include "runtime/tiling.h"

#include "runtime/books.h"
#include "runtime/relay.h"
#include "runtime/storage.h"
#include "runtime/task.h"
#include "runtime/train.h"
#include "runtime/workers.h"

#include <starpu.h>

bool tiling_create(call *c, tiling *t, int64_t rows, int64_t cols, int64_t size)
{
    const int64_t mt = divide_up(rows, size), nt = divide_up(cols, size);
    tile_slot *slots = call_allocate(c, mt * nt, sizeof *slots);
    if (slots)
        *t = (tiling){.size = size, .mt = mt, .nt = nt, .slots = slots};
    return slots != NULL;
}

void tiling_retire(tiling *t)
{
    for (int64_t index = 0; t->slots && index < t->mt * t->nt; index++) {
        if (t->slots[index].handle) {
            train_flush();
            starpu_data_unregister_submit(t->slots[index].handle);
        }
        record_release(t->slots[index].homecoming);
    }
    free(t->slots);
    *t = (tiling){0};
}

tile_range tiles_under(const tiling *t, view A)
{
    A = rectangle_around(A);
    if (!t->slots || is_empty(A))
        return (tile_range){0, -1, 0, -1};
    return (tile_range){A.row / t->size, (A.row + A.rows - 1) / t->size, A.col / t->size,
                        (A.col + A.cols - 1) / t->size};
}

tile_slot *slot_at(const tiling *t, int64_t i, int64_t j)
{
    return &t->slots[j * t->mt + i];
}

tile_slot *slot_of(view A)
{
    const tiling *t = &A.storage->tiling;
    return slot_at(t, A.row / t->size, A.col / t->size);
}

view stored_tile(storage *s, int64_t i, int64_t j)
{
    return tile((tiles){whole(s), s->tiling.size, s->tiling.mt, s->tiling.nt}, i, j);
}

static bool is_in_ordinary_memory(const storage *s)
{
    return s->data && s->place.gpu == NO_GPU && !s->place.pinned;
}

/* Only the one column of a sparse matrix's values can be longer than 32 bits count. */
static void register_with_starpu(storage *s, view t, tile_handle *handle)
{
    const uintptr_t address = s->data ? (uintptr_t)storage_address(s, t.row, t.col) : 0;
    struct starpu_matrix_interface matrix = {.id = STARPU_MATRIX_INTERFACE_ID,
                                             .ptr = address,
                                             .dev_handle = address,
                                             .nx = (uint32_t)t.rows,
                                             .ny = (uint32_t)t.cols,
                                             .ld = (uint32_t)(s->data && s->ld <= INT32_MAX ? s->ld : t.rows),
                                             .elemsize = (size_t)type_size(s->type),
                                             .allocsize = (size_t)(t.rows * t.cols * type_size(s->type))};
    const bool is_relayed = is_in_ordinary_memory(s) && first_gpu() != NO_GPU;
    starpu_data_register(handle, storage_home(s), &matrix,
                         is_relayed ? relayed_matrix_ops() : &starpu_interface_matrix_ops);
}

void register_tile(storage *s, int64_t i, int64_t j)
{
    const view t = stored_tile(s, i, j);
    tile_slot *slot = slot_at(&s->tiling, i, j);
    if (!s->is_dry)
        register_with_starpu(s, t, &slot->handle);
    s->tiling.registered++;
    s->tiling.registered_bytes += view_bytes(t);
    slot->is_used = true;
}

char *tile_memory(const struct starpu_matrix_interface *interface)
{
    return (char *)interface->ptr;
}

static bool is_settled(const tile_slot *slot)
{
    return slot->state == AT_REST && (!slot->homecoming || slot->homecoming->ended);
}

/* `handles` has room for every old tile under the new one. */
static void hold_until_home(call *c, storage *s, const tiling *old, int64_t i, int64_t j, tile_handle *handles)
{
    const tile_range under = tiles_under(old, stored_tile(s, i, j));
    int count = 0;
    for (int64_t old_j = under.first_j; old_j <= under.last_j; old_j++)
        for (int64_t old_i = under.first_i; old_i <= under.last_i; old_i++)
            if (!is_settled(slot_at(old, old_i, old_j)))
                handles[count++] = slot_at(old, old_i, old_j)->handle;
    if (count == 0)
        return;
    register_tile(s, i, j);
    tile_slot *slot = slot_at(&s->tiling, i, j);
    slot->state = WAS_WRITTEN;
    task_after(c, slot->handle, storage_home(s), handles, count);
}

void retile_in_place(call *c, storage *s, int64_t size)
{
    tiling old = s->tiling;
    const int64_t across = size / old.size + 2;
    tile_handle *handles = call_allocate(c, min64(across, old.mt) * min64(across, old.nt), sizeof(tile_handle));
    if (!handles || !tiling_create(c, &s->tiling, s->rows, s->cols, size)) {
        free(handles);
        return;
    }
    for (int64_t index = 0; index < old.mt * old.nt; index++)
        if (!is_settled(&old.slots[index]))
            task_fetch(c, old.slots[index].handle, storage_home(s), true);
    for (int64_t j = 0; j < s->tiling.nt; j++)
        for (int64_t i = 0; i < s->tiling.mt; i++)
            hold_until_home(c, s, &old, i, j, handles);
    free(handles);
    tiling_retire(&old);
}

void send_home(call *c, view A, tile_state target)
{
    storage *s = A.storage;
    const tile_range under = tiles_under(&s->tiling, A);
    for (int64_t j = under.first_j; j <= under.last_j; j++) {
        for (int64_t i = under.first_i; i <= under.last_i; i++) {
            tile_slot *slot = slot_at(&s->tiling, i, j);
            if (slot->state <= target || !views_overlap(A, stored_tile(s, i, j)))
                continue;
            task_fetch(c, slot->handle, storage_home(s), target == AT_REST);
            slot->state = target;
            record_release(slot->homecoming);
            slot->homecoming = record_is_spare(c->record) ? NULL : record_retain(c->record);
        }
    }
}
