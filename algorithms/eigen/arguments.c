#include "algorithms/eigen/eigen.h"

#include <inttypes.h>

bool require_real_column(call *c, int position, const char *name, tg_matrix x, unsigned needs, tg_type like)
{
    if (!require_matrix(c, position, name, x, needs | FULL | ANY_TYPE))
        return false;
    if (tg_type_of(x) != real_type(like))
        return refuse(c, TG_INVALID_ARGUMENT, position, name, "has the type %s, but must have %s",
                      type_name(tg_type_of(x)), type_name(real_type(like)));
    return require_matrix_shape(c, position, name, x, x.rows, 1);
}

bool require_diagonals(call *c, tg_matrix A, tg_matrix d, tg_matrix e)
{
    return require_real_column(c, 2, "d", d, OUTPUT, tg_type_of(A)) && require_shape(c, 2, d, A.rows, 1) &&
           require_real_column(c, 3, "e", e, OUTPUT, tg_type_of(A)) && require_shape(c, 3, e, max64(A.rows - 1, 0), 1);
}

bool require_range(call *c, int position, int64_t order, int64_t first, tg_matrix w)
{
    call_note(c, "first", (double)first);
    return require_that(c, position + 1, w, w.rows <= order,
                        "has %" PRId64 " rows, but there are only %" PRId64 " eigenvalues", w.rows, order) &&
           require_that(c, position, first, first >= 0 && first <= order - w.rows,
                        "is %" PRId64 ", but must be from 0 to %" PRId64 " for %" PRId64 " of %" PRId64 " eigenvalues",
                        first, order - w.rows, w.rows, order);
}

static bool starts_like(view A, view Z)
{
    return A.storage == Z.storage && A.row == Z.row && A.col == Z.col && A.course == Z.course;
}

static bool require_vectors(call *c, int position, tg_matrix A, tg_matrix w, tg_matrix Z)
{
    const int earlier = c->argument_count;
    if (!require(c, position, Z, FULL | STORED_DIAGONAL) || !require_shape(c, position, Z, A.rows, w.rows))
        return false;
    for (int i = starts_like(view_of(A), view_of(Z)) ? 1 : 0; i < earlier; i++)
        if (views_overlap(c->arguments[i].view, view_of(Z)))
            return refuse(c, TG_INVALID_ARGUMENT, position, "Z", "is written, and overlaps %s%s", c->arguments[i].name,
                          i == 0 ? ", which it may only if it starts where that does" : "");
    return true;
}

bool require_eigenpairs(call *c, int position, tg_matrix A, int64_t first, tg_matrix w, tg_matrix Z)
{
    call_note(c, "Z", is_none(Z));
    return require_real_column(c, position + 1, "w", w, OUTPUT, tg_type_of(A)) &&
           require_range(c, position, A.rows, first, w) && (is_none(Z) || require_vectors(c, position + 2, A, w, Z));
}

bool require_pencil(call *c, tg_pencil pencil)
{
    call_note(c, "pencil", pencil);
    return require_that(c, 1, pencil, pencil >= TG_AX_BX && pencil <= TG_BAX, "is %d, which is no tg_pencil",
                        (int)pencil);
}
