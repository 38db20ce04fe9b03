/* A few columns of a panel on a core, left-looking. LAPACK has no LU without pivoting, nor one on separate blocks. */
#include "codelets/elements/element.h"
#include "codelets/leaf.h"
#include "codelets/solvers/finite.h"
#include "codelets/solvers/panel.h"
#include "codelets/solvers/row_pairs.h"

#include <float.h>
#include <limits.h>

/* What the block holds of columns of the panel, from a row on. */
static operand lower_part(const panel *p, int block, int row, int col, int cols)
{
    const operand A = p->blocks[block];
    return block == 0 ? operand_part(A, row, col, A.rows - row, cols) : operand_part(A, 0, col, A.rows, cols);
}

static void subtract_product(operand A, operand x, operand y)
{
    const scalar minus_one = scalar_of(A.type, -1), one = scalar_of(A.type, 1);
#define CALL(routine, alpha, beta) \
    routine(CblasColMajor, CblasNoTrans, A.rows, A.cols, alpha, A.data, A.ld, x.data, 1, beta, y.data, 1)
    BY_TYPE(A.type, CALL(cblas_sgemv, minus_one.s, one.s), CALL(cblas_dgemv, minus_one.d, one.d),
            CALL(cblas_cgemv, &minus_one, &one), CALL(cblas_zgemv, &minus_one, &one));
#undef CALL
}

static void solve_unit_lower(operand L, operand x)
{
#define CALL(routine) routine(CblasColMajor, CblasLower, CblasNoTrans, CblasUnit, L.rows, L.data, L.ld, x.data, 1)
    BY_TYPE(L.type, CALL(cblas_strsv), CALL(cblas_dtrsv), CALL(cblas_ctrsv), CALL(cblas_ztrsv));
#undef CALL
}

static void bring_up_to_date(const panel *p, int first, int col)
{
    const int done = col - first;
    const operand u = operand_part(p->blocks[0], first, col, done, 1);
    solve_unit_lower(operand_part(p->blocks[0], first, first, done, done), u);
    for (int b = 0; b < p->block_count; b++)
        subtract_product(lower_part(p, b, col, first, done), u, lower_part(p, b, col, col, 1));
}

/* Some BLAS give any index for NaN. */
static int index_of_largest(operand x)
{
#define CALL(routine) routine(x.rows, x.data, 1)
    const size_t index =
        BY_TYPE(x.type, CALL(cblas_isamax), CALL(cblas_idamax), CALL(cblas_icamax), CALL(cblas_izamax));
#undef CALL
    return index < (size_t)x.rows ? (int)index : 0;
}

static row_pair pair_for(const panel *p, int col)
{
    const operand *A = p->blocks;
    int row = p->pivots[col] - p->first_row - 1;
    while (row >= A->rows)
        row -= A++->rows;
    const int64_t size = type_size(A->type);
    return (row_pair){(char *)p->blocks->data + col * size, (char *)A->data + row * size, A->ld * size};
}

void swap_on_cpu(const panel *p, int first_pivot, int end_pivot, int first_col, int end_col)
{
    if (!p->pivots || p->j->stream)
        return;
    pair_list l; /* too large to clear for each column of a leaf */
    l.kind = BOTH_WAYS;
    l.element_size = (int)type_size(p->blocks->type);
    l.tile_step = (int64_t)p->blocks->ld * l.element_size;
    for (int col = first_pivot; col < end_pivot;) {
        for (l.count = 0; col < end_pivot && l.count < PAIRS_AT_ONCE; col++)
            if (p->pivots[col] != p->first_row + col + 1)
                l.pairs[l.count++] = pair_for(p, col);
        move_pairs(&l, first_col, end_col);
    }
}

static int row_of_largest(const panel *p, int col)
{
    int chosen = col;
    double largest = 0;
    for (int b = 0, start = 0; b < p->block_count; start += p->blocks[b++].rows) {
        const int row = (b == 0 ? col : 0) + index_of_largest(lower_part(p, b, col, col, 1));
        const number value = load(&p->blocks[b], row, col);
        if (fabs(value.re) + fabs(value.im) > largest) {
            largest = fabs(value.re) + fabs(value.im);
            chosen = start + row;
        }
    }
    return chosen;
}

static void scale(operand x, tg_scalar factor)
{
    const scalar a = scalar_of(x.type, factor);
#define CALL(routine, factor) routine(x.rows, factor, x.data, 1)
    BY_TYPE(x.type, CALL(cblas_sscal, a.s), CALL(cblas_dscal, a.d), CALL(cblas_cscal, &a), CALL(cblas_zscal, &a));
#undef CALL
}

/* The reciprocal of a subnormal pivot would overflow, and that of a huge one lose digits. */
static void divide(operand x, tg_scalar pivot)
{
    const double least = is_single(x.type) ? (double)FLT_MIN : DBL_MIN, size = cabs(pivot);
    const double rescaling = size < least ? 0x1p64 : size > 1 / least ? 0x1p-2 : 1;
    if (rescaling != 1)
        scale(x, rescaling);
    scale(x, 1 / (pivot * rescaling));
}

/* A sum of reals, since the complex sums of some versions of OpenBLAS skip elements. */
static bool is_finite_column(operand x)
{
    const int64_t count = is_complex(x.type) ? 2 * (int64_t)x.rows : x.rows;
    return (count <= INT_MAX && isfinite(is_single(x.type) ? (double)cblas_sasum((int)count, x.data, 1)
                                                           : cblas_dasum((int)count, x.data, 1))) ||
           are_finite(&x, 0, 1);
}

static void eliminate(const panel *p, int col)
{
    const number value = load(&p->blocks[0], col, col);
    const tg_scalar pivot = CMPLX(value.re, value.im);
    bool is_finite = isfinite(value.re) && isfinite(value.im);
    for (int b = 0; b < p->block_count; b++) {
        const operand x = lower_part(p, b, col + 1, col, 1);
        if (pivot != 0)
            divide(x, pivot);
        is_finite = is_finite && is_finite_column(x);
    }
    if (!is_finite)
        *p->j->info = INFO_NOT_FINITE;
    else if (pivot == 0 && *p->j->info == 0)
        *p->j->info = col + 1;
}

void factor_leaf_on_cpu(const panel *p, int first, int count)
{
    for (int col = first; col < first + count; col++) {
        if (col > first)
            bring_up_to_date(p, first, col);
        if (p->pivots)
            p->pivots[col] = p->first_row + row_of_largest(p, col) + 1;
        swap_on_cpu(p, col, col + 1, first, first + count);
        eliminate(p, col);
    }
}
