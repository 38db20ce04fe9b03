/* What the routines of QR do with a panel of reflectors, V, and its triangle, T. */
#ifndef ALGORITHMS_QR_PANELS_H
#define ALGORITHMS_QR_PANELS_H

#include "algorithms/qr/qr.h"

/* No panel crosses from one column of tiles into the next. */
int64_t panel_count(tiles packed);
/* Those in the columns of tiles before that one. */
int64_t panels_before(tiles packed, int64_t column);
/* From the diagonal down. */
view panel_at(tiles packed, int64_t index);
/* The rows that the reflectors of a panel reach. */
tiles within_reach(qr_factors F, int64_t index, tiles C);
/* Of its first column, and so of its first row. */
int64_t offset_of(tiles packed, view V);

/* The processors that do most of the call's work. */
const processor *main_processor(const call *c);
/* What the tiles under so many rows of A's first column take on a GPU that they do not live on. */
double bytes_of_strip(view A, int64_t rows);
/* At least `wanted`, and enough for tasks on so many bytes of a rank's to fit a GPU. */
int64_t runs_that_fit(const call *c, int64_t wanted, double bytes);
/* One tile beside `home`, turned and conjugated as `like` is. */
view block_like(call *c, view like, view home, int64_t rows, int64_t cols);
void copy_unless_same(call *c, view A, view B);

/* Returns T. Without `needs_triangle`, only its diagonal is right.
 * The rows from `seam` on, which is a tile's edge or V's end, may be far smaller than those above. They are not
 * factored in one group with them, since a blocked QR leaves errors as large as the largest rows in every row of its R.
 */
view factor_panel(call *c, view V, int64_t seam, bool needs_triangle);
/* From the diagonal of T into any tiling. */
void copy_tau(call *c, view T, view tau);
/* Replaces a group of reflectors by their product with [Y; 0], for an upper triangle Y that holds its zeros. */
void expand_panel(call *c, row_group g, view T, view Y);

/* Applies one panel after another to C, and holds the workspace for that. */
typedef struct {
    tiles C;
    span columns; /* of C, which the panels at hand are applied to */
    int64_t width, runs;
    bool stays_with_reflectors; /* on a grid, since they are wider than C */
    int64_t groups;
    int bundle_size;   /* the most columns of tiles in a task */
    view *sums;        /* for each column of tiles and each group */
    view *sums_in_use; /* for each group of the product at hand */
    view *stacks;      /* with bundles, for each group of the last few panels */
    int64_t stacked_panels;
    view *triangles; /* for each panel, once it is known */
} reflection;

reflection begin_reflection(call *c, tiles packed, tiles C);
/* From C's column `first` on: C = (I - V T V^H) C, in V's rows. T may be an adjoint. */
void reflect_from(call *c, reflection r, view V, view T, int64_t first);
/* The same for the columns behind V, as a step of C's own factorization. */
void reflect_looking_ahead(call *c, reflection r, view V, view T, int64_t step);
/* Of that panel: as it is known, from F.T, or else from its reflectors and tau. */
view triangle_for(call *c, reflection r, qr_factors F, int64_t index);
void end_reflection(reflection r);

/* Of the arguments A and tau: that tau is a column, with no more rows than A has reflectors. */
bool require_reflectors(call *c, int position, tg_matrix A, tg_matrix tau);
/* Those columns of A. */
view reflectors_in(tg_matrix A, tg_matrix tau);

#endif
