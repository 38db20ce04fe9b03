#include "runtime/storage.h"

#include "runtime/gate.h"
#include "runtime/memory.h"
#include "runtime/workers.h"

#include <starpu.h>
#include <string.h>

static storage *alive, *reusable;
static int64_t last_serial;

/* Field by field, because tasks of the struct's last life may still count down `unlaunched`. */
static void initialize(storage *s, tg_type type, int64_t rows, int64_t cols)
{
    s->type = type;
    s->rows = rows;
    s->cols = cols;
    s->data = s->reserved_home = NULL;
    s->ld = max64(rows, 1);
    s->place = (memory_place){.gpu = NO_GPU, .on_host = true};
    s->is_wrapped = s->is_temporary = s->is_parcel = s->is_lent = s->in_use = s->may_have_left = false;
    s->layout = (distribution){0};
    s->role = 0;
    s->kept_for = NULL;
    s->arrays = NULL;
    s->local = NULL;
    s->rank = EVERY_RANK;
    s->is_hollow = s->follows_machine = false;
    s->release = NULL;
    s->gate = NULL;
    s->sparse = NULL;
    s->tiled_for = s->claimed_bytes = 0;
}

storage *storage_create_dry(tg_type type, int64_t rows, int64_t cols, const machine *described)
{
    storage *s = calloc(1, sizeof *s);
    if (!s)
        return NULL;
    initialize(s, type, rows, cols);
    s->serial = -1;
    s->is_dry = true;
    s->described = described;
    return s;
}

storage *storage_create(tg_type type, int64_t rows, int64_t cols)
{
    storage *s = reusable ? reusable : calloc(1, sizeof *s);
    if (!s)
        return NULL;
    reusable = s->next;
    initialize(s, type, rows, cols);
    s->serial = ++last_serial;

    s->previous = NULL;
    s->next = alive;
    if (alive)
        alive->previous = s;
    alive = s;
    return s;
}

void storage_destroy_parts(storage *s)
{
    if (s->local)
        storage_destroy(s->local);
    for (int64_t i = 0; s->parts && i < storage_holders(s); i++)
        if (s->parts[i])
            storage_destroy(s->parts[i]);
    free((void *)s->parts);
    s->local = NULL;
    s->parts = NULL;
}

void storage_destroy(storage *s)
{
    s->serial = 0;
    storage_destroy_parts(s);
    tiling_retire(&s->tiling);
    if (s->is_dry) {
        free(s);
        return;
    }
    marks_free(&s->marks);
    gate_release(s->gate);
    free(s->reserved_home);
    free(s->arrays);
    host_memory_claim(-s->claimed_bytes);

    *(s->previous ? &s->previous->next : &alive) = s->next;
    if (s->next)
        s->next->previous = s->previous;
    s->next = reusable;
    reusable = s;
}

void storage_destroy_list(storage **first)
{
    while (*first) {
        storage *s = *first;
        *first = s->next_temporary;
        storage_destroy(s);
    }
}

int64_t storage_holders(const storage *s)
{
    return s->layout.grid ? (int64_t)s->layout.rows.count * s->layout.cols.count : 1;
}

int64_t storage_bytes_here(const storage *s)
{
    return divide_up(s->rows * s->cols, storage_holders(s)) * type_size(s->type);
}

void storage_claim_memory(storage *s)
{
    s->claimed_bytes = storage_bytes_here(s->local ? s->local : s);
    host_memory_claim(s->claimed_bytes);
    if (s->is_wrapped)
        host_memory_own(s->claimed_bytes);
}

char *storage_address(const storage *s, int64_t row, int64_t col)
{
    return s->data + (col * s->ld + row) * type_size(s->type);
}

int storage_home(const storage *s)
{
    if (!s->data)
        return NO_NODE;
    if (storage_is_on_gpu(s))
        return gpu_node(s->place.gpu);
    return s->place.on_host ? STARPU_MAIN_RAM : NO_NODE;
}

bool storage_is_on_gpu(const storage *s)
{
    return s->place.gpu != NO_GPU &&
           (s->described ? s->described->processors[ON_GPU].count > 0 : gpu_node(s->place.gpu) != NO_NODE);
}

bool takes_gpu_memory(const storage *s)
{
    return !storage_is_on_gpu(s) || (s->described ? s->described : workers_machine())->processors[ON_GPU].count > 1;
}

static int64_t common_divisor(int64_t a, int64_t b)
{
    return b == 0 ? a : common_divisor(b, a % b);
}

int64_t storage_binding_block(const storage *s)
{
    return s->is_wrapped
               ? common_divisor(binding_block(s->layout.rows, s->rows), binding_block(s->layout.cols, s->cols))
               : 0;
}

bool storage_suits_tiles(const storage *s, int64_t size)
{
    return storage_binding_block(s) % size == 0;
}

bool is_scattered(const storage *s)
{
    return s->tiling.size > 0 && !storage_suits_tiles(s, s->tiling.size);
}

bool storage_reserve_homes(void)
{
    for (storage *s = alive; s; s = s->next) {
        if (s->data || s->reserved_home || s->layout.grid || s->tiling.registered == 0)
            continue;
        s->reserved_home = calloc((size_t)(s->rows * s->cols), (size_t)type_size(s->type));
        if (!s->reserved_home)
            return false;
    }
    return true;
}

static void copy_to_new_home(const storage *s, starpu_data_handle_t handle, int64_t row, int64_t col)
{
    starpu_data_acquire_on_node(handle, STARPU_MAIN_RAM, STARPU_R);
    const struct starpu_matrix_interface *t = starpu_data_get_interface_on_node(handle, STARPU_MAIN_RAM);
    for (size_t j = 0; j < t->ny; j++)
        memcpy(storage_address(s, row, col + (int64_t)j), tile_memory(t) + j * t->ld * t->elemsize,
               t->nx * t->elemsize);
    starpu_data_release_on_node(handle, STARPU_MAIN_RAM);
}

static void bring_home(storage *s)
{
    const tiling *t = &s->tiling;
    const bool moves_in = s->reserved_home;
    if (moves_in) {
        s->data = s->reserved_home;
        s->reserved_home = NULL;
        host_memory_own(storage_bytes_here(s));
    }
    for (int64_t index = 0; t->slots && index < t->mt * t->nt; index++) {
        tile_slot *slot = &t->slots[index];
        if (slot->handle && moves_in)
            copy_to_new_home(s, slot->handle, index % t->mt * t->size, index / t->mt * t->size);
        if (slot->handle)
            starpu_data_unregister(slot->handle);
        slot->handle = NULL;
    }
    tiling_retire(&s->tiling);
    s->in_use = s->may_have_left = false;
}

void storage_bring_all_home(void)
{
    for (storage *s = alive; s; s = s->next)
        bring_home(s);
}
