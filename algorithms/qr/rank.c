/* R's diagonal shows most dependences, but not all. A step of inverse iteration shows the rest. Both take the columns
 * as if they had length 1, so the verdict does not depend on their units. */
#include "algorithms/qr/qr.h"

#include <float.h>
#include <math.h>

/* What rounding leaves of a singular value that is zero, in units of epsilon. */
enum { NOISE = 8 };

/* Which a column keeps that repeats another. The errors of equal terms add up, in each lane of a vector unit. */
static double error_of_a_sum(double terms, double epsilon)
{
    return fmin((sqrt(terms) + terms / 16) * epsilon / 2, 0.01);
}

static void weigh(call *c, combination how, view D, view A, view B)
{
    for (piece p = {0}; next_piece(c, &p, B, B);)
        task_combine(c, how, D, piece_of(A, p), piece_of(B, p));
}

/* R^-1 z, for a z of length least_value that leans towards the least left singular vector. Both solves start from small
 * numbers, though not from zeros, so that nothing overflows unless the columns are dependent. */
static view iterate(call *c, tiles R, view lengths, double least_value)
{
    const tiles z = cut(temporary(c, R.whole.type, R.whole.rows, 1, R.nb), R.nb);
    const view length = temporary(c, TG_DOUBLE, 1, 1, 1);
    const double least_number = is_single(R.whole.type) ? (double)FLT_TRUE_MIN : DBL_TRUE_MIN;
    laset(c, least_number, least_number, z.whole);
    weigh(c, (combination){least_value, 1, false}, (view){0}, lengths, z.whole);
    trsm(c, 1, adjoint_tiles(R), z);
    for (piece p = {0}; next_piece(c, &p, z.whole, z.whole);)
        task_measure(c, EUCLIDEAN, piece_of(z.whole, p), length);
    weigh(c, (combination){least_value, 0, true}, length, z.whole, z.whole);
    trsm(c, 1, R, z);
    return z.whole;
}

void check_rank(call *c, tiles packed)
{
    const int64_t n = packed.whole.cols;
    if (c->stopped || n == 0)
        return;
    const view R = r_in(packed.whole);
    const view lengths = temporary(c, TG_DOUBLE, n, 1, packed.nb), diagonal = temporary(c, R.type, n, 1, n);
    for (piece p = {0}; next_piece(c, &p, R, R);)
        task_measure(c, EUCLIDEAN, piece_of(R, p), part(lengths, p.col, 0, p.cols, 1));
    copy_pieces(c, diagonal_of(R), diagonal);
    const double epsilon = epsilon_of(R.type), least_value = NOISE * epsilon;
    const view solution = iterate(c, cut(R, packed.nb), lengths, least_value);
    if (c->stopped)
        return;
    task_check_rank(c, least_value + error_of_a_sum((double)packed.whole.rows, epsilon), least_value, diagonal,
                    gathered(c, lengths), gathered(c, solution));
}
