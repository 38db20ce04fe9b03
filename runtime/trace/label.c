#include "runtime/trace/label.h"

#include "runtime/storage.h"

/* The application's view that a temporary stands in for, or the tile itself. */
static view original_of(const call *c, view tile)
{
    for (int i = 0; i < c->use_count; i++)
        if (c->uses[i].stand_in.storage == tile.storage)
            return c->uses[i].view;
    return tile;
}

/* Of arguments that share their storage, the one that holds the tile. */
static const matrix_argument *argument_around(const call *c, view tile)
{
    const matrix_argument *found = NULL;
    for (int i = 0; i < c->argument_count; i++) {
        const view A = c->arguments[i].view;
        const bool shares_storage = A.storage == tile.storage;
        if (shares_storage && views_overlap(A, tile))
            return &c->arguments[i];
        if (shares_storage || (A.storage && A.storage->local == tile.storage))
            found = &c->arguments[i];
    }
    return found;
}

tile_label label_output(const call *c, const task *t)
{
    /* Routing makes other tasks too, which pack and unpack. */
    const task *routed = c->being_routed;
    const task *asked = routed && routed->codelet == t->codelet && routed->arguments == t->arguments ? routed : t;
    const view tile = operand_at(asked, output_index(asked)).tile;
    const storage *s = tile.storage;
    tile_label label = {"", s->is_parcel ? "parcel" : "workspace", tile.row / s->tiling.size,
                        tile.col / s->tiling.size};
    const view original = original_of(c, tile);
    const matrix_argument *argument = argument_around(c, original);
    if (argument) {
        label.relation = original.storage != s ? "copy of " : argument->view.storage != s ? "part of " : "";
        label.matrix = argument->name;
    }
    return label;
}
