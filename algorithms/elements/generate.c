#include "algorithms/algorithms.h"
#include "heuristics/reserved.h"

#include <stdlib.h>

/* For each strip of A's rows, the same rows of the input as one tile; without storage when there is no input. */
static view *strips_of(call *c, view input, view A)
{
    int64_t count = 0;
    for (int64_t row = 0; row < A.rows; row += rows_to_next_cut(A, row))
        count++;
    view *strips = call_allocate(c, count, sizeof *strips), *next = strips;
    for (int64_t row = 0; next && input.storage && row < A.rows; row += rows_to_next_cut(A, row))
        *next++ = gathered(c, part(input, row, 0, rows_to_next_cut(A, row), input.cols));
    return strips;
}

static void generate(call *c, const tg_generator *generator, view by_row, view by_col, view A)
{
    if (c->stopped || is_empty(A))
        return;
    view *for_rows = strips_of(c, by_row, A), *for_cols = strips_of(c, by_col, transposed(A));
    int64_t i = 0, j = -1;
    for (piece p = {0}; for_rows && for_cols && next_piece(c, &p, A, A); i++) {
        if (p.row == 0) {
            i = 0;
            j++;
        }
        if (!is_empty(piece_of(A, p)))
            task_generate(c, generator, for_rows[i], for_cols[j], p.row, p.col, piece_of(A, p));
    }
    free(for_rows);
    free(for_cols);
}

static view optional_input(call *c, const tg_matrix *input)
{
    return input && input->cols > 0 ? as_tiled(c, view_of(*input), READS) : (view){0};
}

static bool require_input(call *c, const char *name, const tg_matrix *input)
{
    return !input || require_matrix(c, 1, name, *input, FULL | FLOATING);
}

static bool require_rows(call *c, const char *name, const tg_matrix *input, int64_t rows)
{
    return !input || require_matrix_shape(c, 1, name, *input, rows, input->cols);
}

static bool require_generator(call *c, const tg_generator *generator)
{
    return require_that(c, 1, generator, generator, "is NULL") &&
           require_that(c, 1, generator, generator->cpu || generator->gpu, "has neither a cpu nor a gpu function") &&
           require_that(c, 1, generator, generator->arg || generator->arg_size == 0, "has an arg_size but no arg") &&
           require_that(c, 1, generator, IS_UNUSED(generator->reserved), "has reserved members that are not zero") &&
           require_input(c, "generator->by_row", generator->by_row) &&
           require_input(c, "generator->by_col", generator->by_col);
}

static bool require_worker_for(call *c, const tg_generator *generator)
{
    return generator->cpu || has_gpu(c) ||
           refuse(c, TG_UNSUPPORTED, 1, "generator", "has only a gpu function, and no GPU is in use");
}

tg_status tg_generate(tg_context *ctx, const tg_generator *generator, tg_matrix A)
{
    call *c = call_begin(ctx, __func__);
    if (require_generator(c, generator) && require(c, 2, A, OUTPUT | FLOATING) && require_worker_for(c, generator) &&
        require_rows(c, "generator->by_row", generator->by_row, A.rows) &&
        require_rows(c, "generator->by_col", generator->by_col, A.cols)) {
        tg_generator kept = *generator;
        if (kept.arg_size > 0)
            kept.arg = call_keep(c, kept.arg, kept.arg_size);
        const view by_row = optional_input(c, kept.by_row), by_col = optional_input(c, kept.by_col);
        generate(c, &kept, by_row, by_col, in_natural_tiles(c, view_of(A), OVERWRITES));
    }
    return call_end(c);
}
