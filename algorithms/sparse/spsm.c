/* Y = alpha S^-1 X. On a grid the ranks take turns, each with the square on its diagonal. */
#include "algorithms/sparse/sparse.h"
#include "runtime/sparse/needs.h"

selection selection_to_solve(const call *c, look seen)
{
    return selection_for(seen) | BY_LEVELS | (c->grid ? WITHIN_SQUARE : 0U);
}

selection selection_beside_solve(look seen)
{
    return selection_for(seen) | OUTSIDE_SQUARE;
}

typedef struct {
    sparse_rows square, beside;
    row_sets own, needed;
} solve_parts;

/* A rank subtracts what the ranks before it have solved. With a transposed S, they have sent it that. */
static void take_turn(call *c, solve_parts S, int rank, view Y)
{
    const sparse_view whole = S.square.of;
    const bool turned = whole.outline.look.transposed, is_own = rank == whole.pattern->rank;
    const row_sets own = only_for(S.own, rank), needed = only_for(S.needed, rank);
    const view unknowns = fetched(c, whole, own, alone(Y)).span;
    const view others =
        (turned ? room_for(c, whole, needed, Y.type, Y.cols, 1) : fetched(c, whole, needed, alone(Y))).span;
    if (is_own && !turned)
        multiply_rows(c, -1, S.beside, 0, others, 1, unknowns, unknowns);
    if (is_own)
        task_sparse_solve(c, 1, S.square, whole.pattern->first_row, unknowns, unknowns);
    if (is_own && turned)
        multiply_rows(c, -1, S.beside, 0, unknowns, 0, others, others);
    if (turned)
        return_rows(c, needed, true, others, Y);
    return_rows(c, own, false, unknowns, Y);
}

static void solve_on_grid(call *c, tg_scalar alpha, sparse_rows square, view X, view Y)
{
    const sparse_view S = square.of;
    const solve_parts parts = {square, select_sparse_rows(c, S, selection_beside_solve(S.outline.look)),
                               own_rows_of(S, c), needed_rows_of(S, c)};
    const int ranks = parts.own.end;
    c->record->can_fail = true;
    if (!are_one_view(X, Y))
        copy_pieces(c, X, Y);
    scale_in_place(c, alpha, Y);
    for (int step = 0; step < ranks && !c->stopped; step++) {
        const int rank = look_is_lower(S.outline.look) ? step : ranks - 1 - step;
        schedule(c, step, step);
        if (rows_in_set(parts.own.of_ranks[rank]) > 0)
            take_turn(c, parts, rank, Y);
    }
}

static void use_and_solve(call *c, tg_scalar alpha, tg_matrix given, view X, view Y)
{
    const bool is_in_place = are_one_view(X, Y);
    const sparse_view whole = use_sparse(c, given, READS, Y.cols);
    const sparse_rows S = select_sparse_rows(c, whole, selection_to_solve(c, whole.outline.look));
    if (!is_in_place)
        X = use_dense(c, alone(X), READS).span;
    Y = use_dense(c, alone(Y), is_in_place ? UPDATES : OVERWRITES).span;
    if (c->grid && !c->stopped)
        solve_on_grid(c, alpha, S, is_in_place ? Y : X, Y);
    else
        task_sparse_solve(c, alpha, S, 0, is_in_place ? Y : X, Y);
}

tg_status tg_spsm(tg_context *ctx, tg_scalar alpha, tg_matrix S, tg_matrix X, tg_matrix Y)
{
    call *c = call_begin(ctx, __func__);
    if (!require_sparse(c, 2, S, SQUARE | TRIANGLE) || !require(c, 3, X, FULL) ||
        !require_shape(c, 3, X, S.rows, X.cols) || !require(c, 4, Y, FULL | STORED_DIAGONAL) ||
        !require_shape(c, 4, Y, X.rows, X.cols) || !require_apart(c, 4, Y, S) ||
        !(are_one_view(view_of(X), view_of(Y)) || require_apart(c, 4, Y, X)) || !require_scalar(c, 1, alpha, S))
        return call_end(c);
    if (alpha == 0 || is_empty(view_of(Y)))
        scale_output(c, 0, view_of(Y), false);
    else
        use_and_solve(c, alpha, S, view_of(X), view_of(Y));
    return call_end(c);
}
