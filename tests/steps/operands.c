#include "steps.h"
#include "tests/qr/reflectors.h"

int64_t random_side(void)
{
    if (one_in(12))
        return !one_in(3);
    return one_in(3) ? 4 * (1 + random_below(4)) : 2 + random_below(LONGEST_SIDE - 1);
}

static int64_t random_offset(int64_t room, bool is_aligned)
{
    int64_t offset = random_below(room + 1);
    return is_aligned ? offset / 4 * 4 : offset;
}

static view random_whole(pipeline *p)
{
    view whole = p->pool[random_below(POOL_SIZE)].whole;
    return one_in(2) ? whole : oriented(whole, (orientation)random_below(ORIENTATION_COUNT));
}

view random_view(pipeline *p, int64_t rows, int64_t cols)
{
    view whole = random_whole(p);
    bool is_aligned = one_in(2);
    if (cols == 1 && rows > 1 && one_in(2))
        return diagonal_of(random_view(p, rows, rows));
    if (rows == 1 && cols > 1 && one_in(2))
        return oriented(random_view(p, cols, 1), TRANSPOSED);
    int64_t row = random_offset(whole.rows - rows, is_aligned), col = random_offset(whole.cols - cols, is_aligned);
    return block_of(whole, row, col, rows, cols);
}

view any_view(pipeline *p)
{
    if (one_in(8))
        return random_whole(p);
    int64_t rows = random_side(), cols = random_side();
    return random_view(p, rows, cols);
}

view random_part(view A, int part_count)
{
    return part_of(A, (part)random_below(part_count));
}

bool recall_square(pipeline *p, view *recalled)
{
    if (p->square_count == 0)
        return false;
    view square = p->squares[random_below(p->square_count < REMEMBERED_SQUARES ? p->square_count : REMEMBERED_SQUARES)];
    int64_t skipped = one_in(4) ? random_below(square.rows) : 0, order = square.rows - skipped;
    *recalled =
        oriented(block_of(square, skipped, skipped, order, order), (orientation)random_below(ORIENTATION_COUNT));
    return true;
}

bool recall_triangle(pipeline *p, view *triangle)
{
    if (!recall_square(p, triangle))
        return false;
    *triangle = random_part(*triangle, TRIANGLE_COUNT);
    return true;
}

bool is_dominant(dense T)
{
    for (int64_t d = 0; d < T.rows; d++) {
        double rest = 0, diagonal = fabs(creal(AT(T, d, d)));
        for (int64_t e = 0; e < T.rows; e++)
            rest += e == d ? 0 : cabs(AT(T, d, e)) + cabs(AT(T, e, d));
        if (diagonal < 0.9 || rest > 0.6 * diagonal)
            return false;
    }
    return true;
}

void add_input(step *s, view A)
{
    s->inputs[s->input_count++] = A;
}

tg_matrix input(const step *s, int index)
{
    return s->inputs[index].handle;
}

bool start_together(view A, view B)
{
    return A.of == B.of && A.origin == B.origin;
}

void choose_factors(step *s, tg_type type, int64_t inner)
{
    s->alpha = one_in(10) ? 0 : scalar_for(type, 0.5 - 0.25 * I) / (double)(inner + 1);
    bool may_accumulate = s->alpha != 0 && inner > 0;
    s->beta = one_in(3) ? 0 : may_accumulate && one_in(2) ? 1 : scalar_for(type, -0.5 + 0.25 * I);
    s->skips_inputs = s->alpha == 0;
    s->reads_output = s->beta != 0;
}

view random_beside(pipeline *p, step *s, int64_t order)
{
    int64_t count = random_side();
    s->side = one_in(2) ? TG_LEFT : TG_RIGHT;
    return s->side == TG_LEFT ? random_view(p, order, count) : random_view(p, count, order);
}

dense sided_product_plus(const step *s, dense A, dense B, tg_scalar beta)
{
    bool left = s->side == TG_LEFT;
    return product_plus(s->alpha, left ? A : B, left ? B : A, beta, seen(s->output));
}

bool propose_in_triangle(pipeline *p, step *s)
{
    s->reads_output = true;
    return recall_triangle(p, &s->output);
}

bool propose_in_square(pipeline *p, step *s)
{
    s->reads_output = true;
    return recall_square(p, &s->output);
}

bool recall_square_input(pipeline *p, step *s)
{
    return recall_square(p, &s->inputs[s->input_count++]);
}

bool recall_triangle_input(pipeline *p, step *s)
{
    return recall_triangle(p, &s->inputs[s->input_count++]);
}

bool is_dominant_and_positive(dense T)
{
    for (int64_t d = 0; d < T.rows; d++)
        if (creal(AT(T, d, d)) < 0 || cimag(AT(T, d, d)) != 0)
            return false;
    return is_dominant(T);
}

dense as_lower_factor(view T)
{
    return is_lower(T) ? seen(T) : adjoint_of(seen(T));
}

dense inverse_of(dense A)
{
    return lapack_solution(A, identity(A.rows));
}
