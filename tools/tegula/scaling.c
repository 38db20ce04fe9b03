#include "tools/tegula/scaling.h"

#include "tools/tegula/failure.h"
#include "tools/tegula/ranks.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>

enum { OF_ZERO = INT_MIN };

/* The larger of `so_far` and the exponent of an element over 2^divisor. */
static int larger_exponent(int so_far, double complex value, int divisor)
{
    const int exponent = value == 0 ? OF_ZERO : ilogb(larger_part(value)) - divisor;
    return exponent > so_far ? exponent : so_far;
}

static int usable(int exponent)
{
    return exponent == OF_ZERO ? 0 : exponent;
}

static void measure_diagonal(const dense *A, int *of_rows, int *of_cols)
{
    for (int64_t i = 0; i < A->rows; i++)
        of_rows[i] = of_cols[i] = usable(larger_exponent(OF_ZERO, sqrt(larger_part(dense_at(A, i, i))), 0));
}

static void measure_rows(const dense *A, int *of_rows)
{
    for (int64_t row = 0; row < A->rows; row++)
        of_rows[row] = OF_ZERO;
    for (int64_t col = 0; col < A->cols; col++)
        for (int64_t row = 0; row < A->rows; row++)
            of_rows[row] = larger_exponent(of_rows[row], dense_at(A, row, col), 0);
    for (int64_t row = 0; row < A->rows; row++)
        of_rows[row] = usable(of_rows[row]);
}

static void measure_cols(const dense *A, const int *of_rows, int *of_cols)
{
    for (int64_t col = 0; col < A->cols; col++) {
        int largest = OF_ZERO;
        for (int64_t row = 0; row < A->rows; row++)
            largest = larger_exponent(largest, dense_at(A, row, col), of_rows[row]);
        of_cols[col] = usable(largest);
    }
}

static void measure_whole(const dense *A, int *of_cols)
{
    int largest = OF_ZERO;
    for (int64_t col = 0; col < A->cols; col++)
        for (int64_t row = 0; row < A->rows; row++)
            largest = larger_exponent(largest, dense_at(A, row, col), 0);
    for (int64_t col = 0; col < A->cols; col++)
        of_cols[col] = usable(largest);
}

static bool measure(const dense *A, const dense *B, tg_method method, scaling *s)
{
    s->of_rows = calloc((size_t)(A->rows + A->cols + B->cols) + 1, sizeof *s->of_rows);
    if (!s->of_rows)
        return refuse("out of memory for the scaling");
    s->of_cols = s->of_rows + A->rows;
    s->of_sides = s->of_cols + A->cols;
    if (method == TG_CHOLESKY) {
        measure_diagonal(A, s->of_rows, s->of_cols);
    } else if (method == TG_SVD) {
        measure_whole(A, s->of_cols);
    } else {
        if (A->rows <= A->cols)
            measure_rows(A, s->of_rows);
        if (A->rows >= A->cols)
            measure_cols(A, s->of_rows, s->of_cols);
    }
    measure_cols(B, s->of_rows, s->of_sides);
    return true;
}

bool choose_scaling(const dense *A, const dense *B, tg_method method, scaling *s)
{
    return ON_LEADER(measure(A, B, method, s));
}

void scaling_free(scaling *s)
{
    free(s->of_rows);
    *s = (scaling){0};
}

/* A band of columns at a time, to spare a third copy of A. */
bool scaled_matrix(const dense *A, const int *of_rows, const int *of_cols, tg_type type, tg_matrix *scaled)
{
    enum { BANDS = 8 };
    const int64_t width = (A->cols + BANDS - 1) / BANDS;
    dense band = {0};
    bool copied =
        dense_zeros(&band, A->is_complex, A->rows, width) && succeeded(tg_create(NULL, scaled, type, A->rows, A->cols));
    for (int64_t first = 0; copied && first < A->cols; first += width) {
        band.cols = A->cols - first < width ? A->cols - first : width;
        for (int64_t col = 0; band.data && col < band.cols; col++)
            for (int64_t row = 0; row < band.rows; row++)
                dense_set_scaled(&band, row, col, dense_at(A, row, first + col), -of_rows[row] - of_cols[first + col]);
        copied = dense_into_matrix(&band, tg_block(*scaled, 0, first, band.rows, band.cols));
    }
    dense_free(&band);
    return copied;
}

void unscale_solution(const scaling *s, dense *X)
{
    for (int64_t col = 0; X->data && col < X->cols; col++)
        for (int64_t row = 0; row < X->rows; row++)
            dense_set_scaled(X, row, col, dense_at(X, row, col), s->of_sides[col] - s->of_cols[row]);
}
