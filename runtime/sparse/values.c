#include "runtime/sparse/values.h"

#include "runtime/books.h"
#include "runtime/codelet_hooks.h"
#include "runtime/conform.h"
#include "runtime/determinism.h"
#include "runtime/memory.h"
#include "runtime/retile.h"
#include "runtime/storage.h"
#include "runtime/workers.h"

#include <stdlib.h>

/* Entries times columns, from which a GPU soon repays bringing the matrix there. The scheduler would never do that,
 * since it looks at one task at a time. */
static const double WORTH_A_GPU = 1 << 20;

enum { NEVER_GATHERED = -1 };

typedef struct ordered_copy {
    const form *form;
    bool is_conjugated;
    int64_t members, stride, version;
    struct ordered_copy *next;
    storage *of_blocks[];
} ordered_copy;

static sparse_values *all_values;

storage *values_under(storage *s)
{
    return s->layout.grid ? s->local : s;
}

sparse_pattern *pattern_of(tg_matrix S)
{
    return S.storage->sparse->pattern;
}

bool sparse_values_attach(storage *s, sparse_pattern *pattern)
{
    sparse_values *v = s->sparse = malloc(sizeof *v);
    if (!v)
        return false;
    *v = (sparse_values){.pattern = pattern, .next = all_values};
    if (all_values)
        all_values->previous = v;
    all_values = v;
    pattern->references++;
    values_under(s)->tiling.size = VALUE_TILE;
    return true;
}

static void drop_first_copy(ordered_copy **first)
{
    ordered_copy *copy = *first;
    *first = copy->next;
    for (int64_t b = 0; b < copy->form->block_count && copy->of_blocks[b]; b++)
        storage_destroy(copy->of_blocks[b]);
    free(copy);
}

sparse_pattern *sparse_values_detach(storage *s)
{
    sparse_values *v = s->sparse;
    if (!v)
        return NULL;
    sparse_pattern *pattern = v->pattern;
    while (v->copies)
        drop_first_copy(&v->copies);
    *(v->previous ? &v->previous->next : &all_values) = v->next;
    if (v->next)
        v->next->previous = v->previous;
    free(v);
    s->sparse = NULL;
    return --pattern->references == 0 ? pattern : NULL;
}

void sparse_values_drop_all_copies(void)
{
    for (sparse_values *v = all_values; v; v = v->next)
        while (v->copies)
            drop_first_copy(&v->copies);
}

/* On a grid, one mark stands for all the values of all ranks. */
static bool covers_its_span(tg_matrix S)
{
    const view outline = outline_of(S);
    const view_batch values = batch_of(S);
    if (!is_full(outline) || is_diagonal(outline))
        return false;
    return S.storage->layout.grid ? S.storage->sparse->has_no_spares : values.span.rows == values.count * values.rows;
}

sparse_view use_sparse(call *c, tg_matrix S, access_mode mode, int64_t width)
{
    sparse_view used = {outline_of(S), batch_of(S), pattern_of(S), S.storage->version, mode};
    if (used.values.down == 0)
        used.values.count = 1;
    call_use(c, view_of(S), mode == OVERWRITES && !covers_its_span(S) ? UPDATES : mode);
    storage *values = used.values.span.storage;
    if (!c->stopped && (!values->tiling.slots || values->tiling.size != VALUE_TILE))
        retile(c, values, VALUE_TILE);
    if (c->stopped)
        return used;
    values->tiled_for = c->record->serial;
    c->has_written |= c->grid && mode != READS;
    c->stays_on_host = false;
    c->stays_on_gpu |= (double)used.pattern->entries * (double)width >= WORTH_A_GPU;
    return used;
}

static ordered_copy *create_copy(call *c, sparse_view S, const form *f)
{
    ordered_copy *copy = call_allocate(c, 1, sizeof *copy + (size_t)f->block_count * sizeof(storage *));
    if (!copy)
        return NULL;
    *copy = (ordered_copy){f, S.outline.look.conjugated, S.values.count, S.values.down, NEVER_GATHERED, NULL};
    for (int64_t b = 0; b < f->block_count && !c->stopped; b++) {
        storage *s = copy->of_blocks[b] =
            call_storage(c, S.outline.type, f->blocks[b].sizes.entries * copy->members, 1);
        if (!s)
            break;
        s->is_temporary = true;
        storage_claim_memory(s);
        cut_unused(c, s, VALUE_TILE);
    }
    if (c->stopped)
        drop_first_copy(&copy);
    return copy;
}

static ordered_copy *copy_for(call *c, sparse_view S, const form *f)
{
    ordered_copy **link = &S.outline.storage->sparse->copies;
    while (*link && ((*link)->form != f || (*link)->is_conjugated != S.outline.look.conjugated))
        link = &(*link)->next;
    if (*link && (*link)->members == S.values.count && (*link)->stride == S.values.down)
        return *link;
    if (*link)
        drop_first_copy(link);
    const double count = (double)csr_entries(&f->rows) * (double)S.values.count;
    const double bytes = count * (double)type_size(S.outline.type);
    if (count > (double)MOST_VALUE_TILES * VALUE_TILE || bytes > (double)host_memory_left_for(bytes)) {
        call_fail_here(c, TG_OUT_OF_MEMORY,
                       "there is no room for a copy of the sparse matrix's values, in the order of this view");
        return NULL;
    }
    ordered_copy *copy = create_copy(c, S, f);
    if (copy) {
        copy->next = *link;
        *link = copy;
    }
    return copy;
}

view_batch values_as_seen(sparse_view S)
{
    S.values.span.look.conjugated = S.outline.look.conjugated;
    return S.values;
}

/* Without sources, a copy has the order of the values. */
static void move_values(call *c, sparse_rows S, bool gathers)
{
    for (int64_t b = 0; b < S.block_count && !c->stopped; b++) {
        row_block *block = &S.form->blocks[b];
        const view_batch ordered = values_of_block(S, b), values = values_as_seen(S.of);
        if (block->sizes.entries == 0)
            continue;
        const view sources = block->sources.data ? index_view(c, &block->sources) : (view){0};
        const view_batch moved = block->sources.data ? values : rows_of_each(values, block->first_entry, ordered.rows);
        if (gathers)
            task_gather_values(c, sources, moved, ordered);
        else
            task_scatter_values(c, sources, ordered, moved);
    }
}

/* A GPU would have to take the whole tile for each block. A copy has a storage for each, which can come and go. */
static bool is_too_large_for_gpu(const call *c, sparse_view S, const form *f)
{
    const storage *s = S.values.span.storage;
    const double tile_bytes = (double)(min64(s->rows, VALUE_TILE) * type_size(s->type));
    return f->block_count > 1 && c->stays_on_gpu && first_gpu() != NO_GPU && takes_gpu_memory(s) &&
           !fits_on_gpu(planned_machine(), 2 * tile_bytes);
}

sparse_rows select_sparse_rows(call *c, sparse_view S, selection wanted)
{
    sparse_rows selected = {S, pattern_form(c, S.pattern, wanted), 0, NULL};
    if (!selected.form)
        return selected;
    const bool needs_copy =
        selected.form->rows.sources || S.outline.look.conjugated || is_too_large_for_gpu(c, S, selected.form);
    if (needs_copy && !(selected.copy = copy_for(c, S, selected.form)))
        return selected;
    selected.block_count = selected.form->block_count;
    if (needs_copy && (S.mode & READS) && selected.copy->version != S.version)
        move_values(c, selected, true);
    if (needs_copy)
        selected.copy->version = c->stopped || S.mode != READS ? NEVER_GATHERED : S.version;
    return selected;
}

view_batch values_of_block(sparse_rows S, int64_t block)
{
    const row_block *b = &S.form->blocks[block];
    if (!S.copy)
        return rows_of_each(S.of.values, b->first_entry, b->sizes.entries);
    return (view_batch){whole(S.copy->of_blocks[block]), b->sizes.entries, 1, S.copy->members, b->sizes.entries, 0};
}

void put_values_back(call *c, sparse_rows S)
{
    if (!S.copy)
        return;
    move_values(c, S, false);
    if (!c->stopped)
        S.copy->version = S.of.outline.storage->version;
}
