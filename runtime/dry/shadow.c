#include "runtime/dry/shadow.h"

#include "runtime/dry/run.h"
#include "runtime/grid/grid.h"
#include "runtime/require.h"
#include "runtime/storage.h"

#include <stdlib.h>

static storage *find(const dry_run *run, const storage *real)
{
    for (const shadow_link *s = run ? run->shadows : NULL; s; s = s->next)
        if (s->serial == real->serial)
            return s->storage;
    return NULL;
}

storage *storage_as_seen(storage *s)
{
    storage *found = find(current_dry_run(), s);
    return found ? found : s;
}

void shadow_tiling(call *c, storage *dry, const storage *real)
{
    const tiling *t = &real->tiling;
    dry->tiling.size = t->size;
    if (!t->slots)
        return;
    if (!tiling_create(c, &dry->tiling, real->rows, real->cols, t->size))
        return;
    dry->tiling.registered = t->registered;
    /* Tiles with a home need no zeros, and so can stand for those that the dry run has used. */
    for (int64_t index = 0; !real->data && index < t->mt * t->nt; index++)
        dry->tiling.slots[index].is_used = t->slots[index].is_used;
}

static void copy_state(call *c, storage *dry, const storage *real)
{
    dry->data = real->data;
    dry->ld = real->ld;
    dry->place = real->place;
    dry->is_wrapped = real->is_wrapped;
    dry->follows_machine = real->follows_machine;
    dry->layout = real->follows_machine && c->dry->grid ? grid_distribution(c->dry->grid) : real->layout;
    shadow_tiling(c, dry, real);
    if (real->layout.grid && !c->stopped)
        grid_shadow_parts(c, dry, real);
}

static void add_shadow(call *c, const storage *real)
{
    shadow_link *s = malloc(sizeof *s);
    storage *dry = call_storage(c, real->type, real->rows, real->cols);
    if (s && dry)
        copy_state(c, dry, real);
    else
        call_out_of_memory(c);
    if (s && !c->stopped) {
        *s = (shadow_link){real, real->serial, dry, c->dry->shadows};
        c->dry->shadows = s;
        return;
    }
    if (dry)
        storage_destroy(dry);
    free(s);
}

bool require_shadow(call *c, int position, const char *name, const storage *real)
{
    if (real->layout.grid && grid_is_freed(real->layout.grid))
        refuse(c, TG_INVALID_ARGUMENT, position, name, "is on a grid that was freed");
    if (!c->stopped && !real->is_dry && !find(c->dry, real))
        add_shadow(c, real);
    return !c->stopped;
}

static void drop_first(shadow_link **first)
{
    shadow_link *s = *first;
    *first = s->next;
    storage_destroy(s->storage);
    free(s);
}

void shadows_drop_freed(shadow_link **first)
{
    while (*first) {
        if ((*first)->real->serial != (*first)->serial)
            drop_first(first);
        else
            first = &(*first)->next;
    }
}

void shadows_free(shadow_link **first)
{
    while (*first)
        drop_first(first);
}
