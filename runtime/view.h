/* Views as the library uses them inside. A tile is a view that lies within one tile of its storage. */
#ifndef RUNTIME_VIEW_H
#define RUNTIME_VIEW_H

#include "runtime/look.h"
#include "runtime/region.h"

typedef struct tg_storage storage;

/* The stored column of a tg_diagonal runs down a diagonal of the storage. A unit diagonal's holds ones instead. */
typedef enum { STRAIGHT, DOWN_A_DIAGONAL, DOWN_A_UNIT_DIAGONAL } course;

typedef struct {
    storage *storage;
    tg_type type;
    int64_t row, col;   /* of the first element, as stored */
    int64_t rows, cols; /* as seen */
    look look;
    course course; /* algorithms see only straight views: conforming gives the others a stand-in */
} view;

/* NULL when A is a sound view; otherwise what is wrong with it. */
const char *view_fault(tg_matrix A);
bool is_zeroed(tg_matrix A);
bool is_none(tg_matrix A);
/* A part of a factor cannot be freed, even where its storage is the application's. */
tg_matrix lent(tg_matrix A);
bool is_lent(tg_matrix A);
/* Of a faulty view too. NULL if there is none. */
const storage *live_storage_of(tg_matrix A);
bool is_sparse(tg_matrix A);
bool is_batch(tg_matrix A);
/* In a dry call, of the storage's shadow. Of a batch it is the span, and of a sparse matrix that of its values. */
view view_of(tg_matrix A);
/* Without storage for TG_NONE. */
view optional_view(tg_matrix A);
tg_matrix matrix_of(view A);
view whole(storage *s);

/* Keeps A's diagonal, triangle or not. */
view part(view A, int64_t row, int64_t col, int64_t rows, int64_t cols);
view transposed(view A);
view conjugated(view A);
view adjoint(view A);
view lower(view A);
view upper(view A);
view unit_lower(view A);
/* Of a triangle: itself, or its adjoint. */
view as_lower(view A);
view as_stored(view A);
/* The elements (k, k), as a column. */
view diagonal_of(view A);
/* A as stored, and for a diagonal the square that it crosses. */
view rectangle_around(view A);
/* Stored elements, in the shape and look of B. */
view seen_like(view stored, view B);
/* A, cut to the diagonals that B has. */
view within_band_of(view A, view B);

bool is_empty(view A);
/* Whether every element of the rectangle is a stored one that belongs to the view. */
bool is_full(view A);
/* Empty, and without a unit diagonal. */
bool is_all_zeros(view A);
bool is_triangle(view A);
bool is_diagonal(view A);
bool are_one_view(view A, view B);
/* Whether they are one view in the rectangle that both have. */
bool start_together(view A, view B);
/* Whether B is a triangle, and A shows in its place the triangle opposite. */
bool is_mirror_of(view A, view B);
double view_bytes(view A);

enum { MOST_VIEW_REGIONS = 2 };
/* The stored elements that the view touches. Returns how many regions they make. */
int view_regions(view A, region regions[MOST_VIEW_REGIONS]);
bool views_overlap(view A, view B);

/* A view cut into squares of size nb, each of which is a tile. */
typedef struct {
    view whole;
    int64_t nb, mt, nt;
} tiles;

/* Once the call has stopped there are none, so that no loop nest idles through billions of them. */
tiles cut(view A, int64_t nb);
view tile(tiles A, int64_t i, int64_t j);
tiles adjoint_tiles(tiles A);

/* Blocks of one shape within their span, each so far down and across from the one before. */
typedef struct {
    view span;
    int64_t rows, cols;
    int64_t count, down, across;
} view_batch;

/* Of a sparse matrix, that of this rank's values. */
view_batch batch_of(tg_matrix A);
view_batch alone(view A);
view member(view_batch A, int64_t index);
view_batch transposed_batch(view_batch A);
view_batch rows_of_each(view_batch A, int64_t row, int64_t rows);
bool members_overlap(view_batch A);

/* The shape and look in which a sparse matrix is seen. It has no elements. */
view outline_of(tg_matrix S);
tg_matrix sparse_matrix_in(storage *s);

#endif
