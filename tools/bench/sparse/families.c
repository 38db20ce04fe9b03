/* A row depends only on its number, so threads make each twice: to count it, and in its place. */
#include "tools/bench/sparse/elements.h"
#include "tools/bench/sparse/sparse.h"

#include <stdlib.h>

enum { RMAT_EDGE_FACTOR = 16, HALF_BAND = 32, BLOCK_ORDER = 16, BLOCKED_COLUMNS = 64, SHORT_ROW = 64 };

typedef struct recipe {
    /* Returns the length, which is at most the order plus SHORT_ROW. */
    int (*make_row)(const struct recipe *r, int row, int32_t *columns);
    int order;
    int side, depth; /* of a stencil's grid */
    bool has_corners;
    int levels; /* of R-MAT */
    int drawn;  /* random columns or blocks in a row */
} recipe;

static int stencil_row(const recipe *r, int row, int32_t *columns)
{
    const int x = row % r->side, y = row / r->side % r->side, z = row / r->side / r->side;
    int length = 0;
    for (int k = z - (z > 0); k <= z + (z < r->depth - 1); k++)
        for (int j = y - (y > 0); j <= y + (y < r->side - 1); j++)
            for (int i = x - (x > 0); i <= x + (x < r->side - 1); i++)
                if (r->has_corners || (i != x) + (j != y) + (k != z) <= 1)
                    columns[length++] = (k * r->side + j) * r->side + i;
    return length;
}

static int banded_row(const recipe *r, int row, int32_t *columns)
{
    int length = 0;
    for (int col = row - smaller(row, HALF_BAND); col < smaller(r->order, row + HALF_BAND + 1); col++)
        columns[length++] = col;
    return length;
}

/* Keeps the columns ascending and distinct, and returns their new number. */
static int insert_column(int32_t *columns, int length, int32_t column)
{
    int at = length;
    while (at > 0 && columns[at - 1] > column)
        at--;
    if (at > 0 && columns[at - 1] == column)
        return length;
    for (int i = length; i > at; i--)
        columns[i] = columns[i - 1];
    columns[at] = column;
    return length + 1;
}

static int uniform_row(const recipe *r, int row, int32_t *columns)
{
    int length = insert_column(columns, 0, row);
    for (int i = 0; i < r->drawn; i++) {
        const uint64_t bits = random_bits((uint64_t)row, i);
        length = insert_column(columns, length, (int32_t)((bits >> 32) * (uint64_t)r->order >> 32));
    }
    return length;
}

static int blocked_row(const recipe *r, int row, int32_t *columns)
{
    int32_t blocks[SHORT_ROW];
    const recipe of_blocks = {.order = r->order / BLOCK_ORDER, .drawn = r->drawn};
    const int length = uniform_row(&of_blocks, row / BLOCK_ORDER, blocks) * BLOCK_ORDER;
    for (int i = 0; i < length; i++)
        columns[i] = blocks[i / BLOCK_ORDER] * BLOCK_ORDER + i % BLOCK_ORDER;
    return length;
}

/* Graph 500's chances of the quadrants. */
static const double TOP_LEFT = 0.57, TOP_RIGHT = 0.19, BOTTOM_LEFT = 0.19, BOTTOM_RIGHT = 0.05;

typedef struct {
    int row;
    int64_t draws;
    int32_t *next;
} descent;

static bool goes_right(descent *d, int level)
{
    const double chance =
        d->row >> level & 1 ? BOTTOM_RIGHT / (BOTTOM_LEFT + BOTTOM_RIGHT) : TOP_RIGHT / (TOP_LEFT + TOP_RIGHT);
    return random_bits((uint64_t)d->row, d->draws++) < (uint64_t)(chance * 0x1p64);
}

/* Deals a row's edges out among 2^levels columns, which so come out sorted and without duplicates. */
static void deal_edges(descent *d, int32_t first, int levels, int edges)
{
    if (edges == 0)
        return;
    if (edges == 1 || levels == 0) {
        while (levels-- > 0)
            first |= goes_right(d, levels) << levels;
        *d->next++ = first;
        return;
    }
    int right = 0;
    for (int i = 0; i < edges; i++)
        right += goes_right(d, levels - 1);
    deal_edges(d, first, levels - 1, edges - right);
    deal_edges(d, first | 1 << (levels - 1), levels - 1, right);
}

static int rmat_row(const recipe *r, int row, int32_t *columns)
{
    double expected = (double)RMAT_EDGE_FACTOR * r->order;
    for (int level = 0; level < r->levels; level++)
        expected *= row >> level & 1 ? BOTTOM_LEFT + BOTTOM_RIGHT : TOP_LEFT + TOP_RIGHT;
    descent d = {row, 1, columns};
    deal_edges(&d, 0, r->levels, (int)(expected + (double)random_bits((uint64_t)row, 0) * 0x1p-64));
    return insert_column(columns, (int)(d.next - columns), row);
}

static structure generate(recipe r)
{
    structure S = {r.order, 1, .offsets = on_host.allocate(((size_t)r.order + 1) * sizeof(int32_t))};
#pragma omp parallel
    {
        int32_t *scratch = on_host.allocate(((size_t)r.order + SHORT_ROW) * sizeof *scratch);
#pragma omp for schedule(dynamic, 256)
        for (int row = 0; row < r.order; row++)
            S.offsets[row + 1] = r.make_row(&r, row, scratch);
        free(scratch);
    }
    S.offsets[0] = 0;
    for (int row = 0; row < r.order; row++)
        S.offsets[row + 1] += S.offsets[row];
    S.entries = S.offsets[r.order];
    S.columns = on_host.allocate((size_t)S.entries * sizeof *S.columns);
#pragma omp parallel for schedule(dynamic, 256)
    for (int row = 0; row < r.order; row++)
        r.make_row(&r, row, S.columns + S.offsets[row]);
    return S;
}

static structure generate_stencil(int side, int depth, bool has_corners)
{
    return generate((recipe){stencil_row, side * side * depth, side, depth, .has_corners = has_corners});
}

structure generate_square_stencil(int side)
{
    return generate_stencil(side, 1, false);
}

static structure generate_cubic_stencil(double side, bool has_corners)
{
    return generate_stencil((int)ceil(side), (int)ceil(side), has_corners);
}

/* Whole blocks of every order in use. */
static int scaled_rows(int rows, int scale)
{
    return (rows / scale / 64 + (rows / scale < 64)) * 64;
}

structure generate_family(family_id family, int scale)
{
    const int levels = (int)fmax(6, 22 - round(log2(scale)));
    switch (family) {
    case STENCIL_5:
        return generate_square_stencil((int)ceil(4000 / sqrt(scale)));
    case STENCIL_7:
        return generate_cubic_stencil(200 / cbrt(scale), false);
    case STENCIL_27:
        return generate_cubic_stencil(160 / cbrt(scale), true);
    case RMAT:
        return generate((recipe){rmat_row, 1 << levels, .levels = levels});
    case UNIFORM:
        return generate((recipe){uniform_row, scaled_rows(2000000, scale), .drawn = 32});
    case BANDED:
        return generate((recipe){banded_row, .order = scaled_rows(1000000, scale)});
    default:
        return generate((recipe){blocked_row, scaled_rows(1000000, scale), .drawn = BLOCKED_COLUMNS / BLOCK_ORDER});
    }
}

structure generate_bsr(int block, int scale)
{
    structure S =
        generate((recipe){uniform_row, scaled_rows(1000000, scale) / block, .drawn = BLOCKED_COLUMNS / block});
    S.block = block;
    S.order *= block;
    S.entries *= S.block * S.block;
    return S;
}
