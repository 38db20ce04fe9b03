#include "algorithms/eigen/reflectors.h"
#include "runtime/matrix.h"

#include <stdlib.h>

static void release(const char *routine, tg_reflectors *Q)
{
    free_lent(routine, &Q->packed);
    free_lent(routine, &Q->tau);
    free_lent(routine, &Q->sweeps);
}

static void create_rest(call *c, tg_reflectors *Q, tg_matrix like)
{
    const sweep_storage shape = storage_for_sweeps(c, tg_type_of(like), like.rows);
    Q->sweep_tile = shape.tile;
    if (create_to_lend(c, &Q->tau, like, tg_type_of(like), first_stage_reflectors(like.rows, Q->width), 1))
        create_to_lend(c, &Q->sweeps, like, tg_type_of(like), shape.rows, shape.cols);
}

static reduction room_in(call *c, const tg_reflectors *Q, view A)
{
    if (is_zeroed(Q->packed))
        return (reduction){lower(temporary(c, A.type, A.rows, A.rows, Q->tile)), Q->tile, .width = Q->width};
    const view packed = conform(c, lower(view_of(Q->packed)), OVERWRITES, Q->tile).whole;
    const view tau = as_it_lies(c, view_of(Q->tau), OVERWRITES);
    return (reduction){packed, Q->tile, Q->width, tau, conform(c, view_of(Q->sweeps), OVERWRITES, Q->sweep_tile)};
}

static void copy_and_reduce(call *c, view A, const tg_reflectors *kept, view d, view e)
{
    const reduction Q = room_in(c, kept, A);
    A = as_it_lies(c, A, READS);
    d = as_it_lies(c, d, OVERWRITES);
    e = as_it_lies(c, e, OVERWRITES);
    copy_pieces(c, A, Q.packed);
    const view largest = check_hermitian(c, cut(Q.packed, Q.tile));
    normalize(c, largest, Q.packed);
    const view T = sytrd(c, Q);
    task_restore_scale(c, EIGENVALUES, largest, d.type, A.rows, T);
    copy_pieces(c, part(T, 0, 0, d.rows, 1), d);
    copy_pieces(c, part(T, 0, 1, e.rows, 1), e);
}

tg_status tg_sytrd(tg_context *ctx, tg_matrix A, tg_matrix d, tg_matrix e, tg_reflectors **Q)
{
    call *c = call_begin(ctx, __func__);
    tg_reflectors made = {0};
    call_note(c, "Q", Q != NULL);
    if (require(c, 1, A, SQUARE | TRIANGLE | STORED_DIAGONAL) && require_diagonals(c, A, d, e)) {
        made.tile = plan_spectrum(c, view_of(A), 0, false).tile;
        made.width = band_for(A.rows, made.tile);
    }
    tg_reflectors *kept = Q ? call_allocate(c, 1, sizeof *kept) : NULL;
    if (Q && create_to_lend(c, &made.packed, A, tg_type_of(A), A.rows, A.rows))
        create_rest(c, &made, A);
    if (!c->stopped && A.rows > 0)
        copy_and_reduce(c, as_lower(view_of(A)), &made, view_of(d), view_of(e));
    const tg_status status = call_end(c);
    if (status || !kept) {
        release(__func__, &made);
        free(kept);
    } else {
        *kept = made;
        *Q = kept;
    }
    return status;
}

void tg_reflectors_free(tg_reflectors *Q)
{
    if (Q)
        release(__func__, Q);
    free(Q);
}
