/* The calls that random pipelines are made of. */
#include "pipeline.h"
#include "reflectors.h"
#include "singular.h"

#include <cblas.h>
#include <lapacke.h>

enum { LONGEST_SIDE = POOL_ORDER - 4 };

/* ---- Choosing operands ---- */

static int64_t random_side(void)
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

static view random_view(pipeline *p, int64_t rows, int64_t cols)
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

static view any_view(pipeline *p)
{
    if (one_in(8))
        return random_whole(p);
    int64_t rows = random_side(), cols = random_side();
    return random_view(p, rows, cols);
}

static view random_part(view A, int part_count)
{
    return part_of(A, (part)random_below(part_count));
}

static bool recall_square(pipeline *p, view *recalled)
{
    if (p->square_count == 0)
        return false;
    view square = p->squares[random_below(p->square_count < REMEMBERED_SQUARES ? p->square_count : REMEMBERED_SQUARES)];
    int64_t skipped = one_in(4) ? random_below(square.rows) : 0, order = square.rows - skipped;
    *recalled =
        oriented(block_of(square, skipped, skipped, order, order), (orientation)random_below(ORIENTATION_COUNT));
    return true;
}

static bool recall_triangle(pipeline *p, view *triangle)
{
    if (!recall_square(p, triangle))
        return false;
    *triangle = random_part(*triangle, TRIANGLE_COUNT);
    return true;
}

/* Then a solve amplifies errors little, and the sign of each pivot is that of the diagonal. */
static bool is_dominant(dense T)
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

static void add_input(step *s, view A)
{
    s->inputs[s->input_count++] = A;
}

static tg_matrix input(const step *s, int index)
{
    return s->inputs[index].handle;
}

/* Then they may be a mirror or in place by chance, and the model would expect a refusal. */
static bool start_together(view A, view B)
{
    return A.of == B.of && A.origin == B.origin;
}

/* ---- Calls that overwrite ---- */

static bool propose_copy(pipeline *p, step *s)
{
    view A = any_view(p);
    if (A.rows > LONGEST_SIDE || A.cols > LONGEST_SIDE)
        return false;
    part which = one_in(2) ? FULL : (part)random_below(TRIANGLE_COUNT);
    s->output = part_of(random_view(p, A.rows, A.cols), which);
    add_input(s, which == FULL && one_in(2) ? random_part(A, PART_COUNT) : part_of(A, which));
    return !start_together(A, s->output);
}

static bool propose_mirror(pipeline *p, step *s)
{
    int64_t order = random_side();
    view square = random_view(p, order, order);
    bool fills_upper = one_in(2);
    s->output = part_of(square, fills_upper ? UPPER : LOWER);
    add_input(s, oriented(part_of(square, fills_upper ? LOWER : UPPER), one_in(2) ? ADJOINT : TRANSPOSED));
    return true;
}

static bool compute_copy(step *s, dense *result)
{
    *result = seen(s->inputs[0]);
    return true;
}

static tg_status submit_copy(tg_context *ctx, step *s)
{
    return tg_copy(ctx, input(s, 0), s->output.handle);
}

static tg_status submit_copy_through_clone(tg_context *ctx, step *s)
{
    tg_matrix T;
    tg_status status = tg_clone(ctx, &T, input(s, 0));
    if (status)
        return status;
    status = tg_resize(ctx, &T, T.rows + 1, T.cols + 5);
    if (!status)
        status = tg_copy(ctx, tg_block(T, 0, 0, s->output.rows, s->output.cols), s->output.handle);
    tg_status freed = tg_free(&T);
    return status ? status : freed;
}

static tg_status submit_copy_through_temporary(tg_context *ctx, step *s)
{
    tg_matrix T;
    tg_status status = tg_create(ctx, &T, s->pipeline->type, s->output.rows, s->output.cols);
    if (status)
        return status;
    status = tg_copy(ctx, input(s, 0), T);
    if (!status)
        status = tg_copy(ctx, T, s->output.handle);
    tg_status freed = tg_free(&T);
    return status ? status : freed;
}

static bool propose_laset(pipeline *p, step *s)
{
    s->output = random_part(any_view(p), OUTPUT_PART_COUNT);
    s->alpha = random_scalar(p->type);
    s->beta = random_scalar(p->type);
    return true;
}

static bool compute_laset(step *s, dense *result)
{
    *result = constant(s->output.rows, s->output.cols, s->alpha);
    for (int64_t d = 0; d < result->rows && d < result->cols; d++)
        AT(*result, d, d) = s->beta;
    return true;
}

static tg_status submit_laset(tg_context *ctx, step *s)
{
    return tg_laset(ctx, s->alpha, s->beta, s->output.handle);
}

static bool propose_random_values(pipeline *p, step *s)
{
    s->output = random_part(any_view(p), OUTPUT_PART_COUNT);
    s->values = random_dense(p->type, s->output.rows, s->output.cols);
    return true;
}

static bool propose_dominant_square(pipeline *p, step *s)
{
    int64_t order = 1 + random_below(LONGEST_SIDE), spoilt = random_below(order);
    s->output = random_view(p, order, order);
    s->values = random_hermitian(p->type, order, 0.5 / (double)order);
    if (one_in(3))
        AT(s->values, spoilt, spoilt) = -2;
    p->squares[p->square_count++ % REMEMBERED_SQUARES] = s->output;
    return true;
}

static bool compute_generate(step *s, dense *result)
{
    s->generator = generator_of(s->pipeline->type, s->values);
    *result = s->values;
    return true;
}

static tg_status submit_generate(tg_context *ctx, step *s)
{
    return tg_generate(ctx, &s->generator, s->output.handle);
}

static bool propose_norm(pipeline *p, step *s)
{
    add_input(s, random_part(any_view(p), PART_COUNT));
    s->output = random_view(p, 1, 1);
    s->choice = (int)random_below(TG_NORM_FROBENIUS + 1);
    return true;
}

static bool compute_norm(step *s, dense *result)
{
    *result = constant(1, 1, norm_of((tg_norm_kind)s->choice, seen(s->inputs[0])));
    return true;
}

static tg_status submit_norm(tg_context *ctx, step *s)
{
    return tg_norm(ctx, (tg_norm_kind)s->choice, input(s, 0), s->output.handle);
}

/* ---- Arithmetic by element ---- */

static void choose_factors(step *s, tg_type type, int64_t inner)
{
    s->alpha = one_in(10) ? 0 : scalar_for(type, 0.5 - 0.25 * I) / (double)(inner + 1);
    bool may_accumulate = s->alpha != 0 && inner > 0;
    s->beta = one_in(3) ? 0 : may_accumulate && one_in(2) ? 1 : scalar_for(type, -0.5 + 0.25 * I);
    s->skips_inputs = s->alpha == 0;
    s->reads_output = s->beta != 0;
}

static bool propose_add(pipeline *p, step *s)
{
    int64_t m = random_side(), n = random_side();
    part which = (part)random_below(OUTPUT_PART_COUNT);
    s->output = part_of(random_view(p, m, n), which);
    s->may_overlap[0] = one_in(3);
    add_input(s, s->may_overlap[0] ? s->output : part_of(random_view(p, m, n), which));
    s->choice = which;
    choose_factors(s, p->type, 1);
    return s->may_overlap[0] || !start_together(s->inputs[0], s->output);
}

static bool propose_scale(pipeline *p, step *s)
{
    if (!propose_add(p, s))
        return false;
    view B = s->output, D = random_view(p, one_in(2) ? B.rows : 1, one_in(2) ? B.cols : 1);
    add_input(s, D.rows == B.rows && D.cols == B.cols ? part_of(D, (part)s->choice) : D);
    s->may_overlap[1] = D.rows == 1 || D.cols == 1;
    return B.rows * B.cols > 0 && (s->may_overlap[1] || !start_together(D, B));
}

static bool propose_divide(pipeline *p, step *s)
{
    bool is_proposed = propose_scale(p, s);
    s->skips_inputs = s->reads_output = false;
    return is_proposed;
}

static dense weights_of(const step *s)
{
    dense d = s->input_count > 1 ? seen(s->inputs[1]) : constant(1, 1, 1);
    dense repeated = constant(s->output.rows, s->output.cols, 0);
    FOR_EACH_ELEMENT (repeated, i, j)
        AT(repeated, i, j) = AT(d, d.rows == 1 ? 0 : i, d.cols == 1 ? 0 : j);
    return repeated;
}

static bool compute_scale(step *s, dense *result)
{
    dense a = seen(s->inputs[0]), d = weights_of(s);
    *result = scaled(s->beta, seen(s->output));
    FOR_EACH_ELEMENT (a, i, j)
        AT(*result, i, j) += s->skips_inputs ? 0 : s->alpha * AT(d, i, j) * AT(a, i, j);
    return true;
}

static bool compute_divide(step *s, dense *result)
{
    dense d = weights_of(s);
    *result = seen(s->inputs[0]);
    FOR_EACH_ELEMENT (d, i, j) {
        if (!covers(s->output, i, j))
            continue;
        if (cabs(AT(d, i, j)) < 0.7)
            return false;
        AT(*result, i, j) /= AT(d, i, j);
    }
    return true;
}

static tg_status submit_add(tg_context *ctx, step *s)
{
    return tg_add(ctx, s->alpha, input(s, 0), s->beta, s->output.handle);
}

static tg_status submit_scale(tg_context *ctx, step *s)
{
    return tg_scale(ctx, s->alpha, input(s, 1), input(s, 0), s->beta, s->output.handle);
}

static tg_status submit_divide(tg_context *ctx, step *s)
{
    return tg_divide(ctx, input(s, 0), input(s, 1), s->output.handle);
}

/* The input is the matrix that is shifted, of which only the diagonal is read. */
static bool propose_shift(pipeline *p, step *s)
{
    s->inputs[0] = random_part(any_view(p), OUTPUT_PART_COUNT);
    s->output = diagonal_of(s->inputs[0]);
    s->alpha = random_scalar(p->type);
    s->reads_output = true;
    return true;
}

static bool compute_shift(step *s, dense *result)
{
    *result = seen(s->output);
    for (int64_t d = 0; d < result->rows; d++)
        result->values[d] += s->alpha;
    return true;
}

static tg_status submit_shift(tg_context *ctx, step *s)
{
    return tg_shift(ctx, s->alpha, input(s, 0));
}

/* Short columns, so that errors do not add up. */
static bool propose_dot(pipeline *p, step *s)
{
    bool by_columns = one_in(2);
    int64_t m = random_below(6), n = by_columns ? random_side() : 1 + random_below(2);
    part which = (part)random_below(PART_COUNT);
    add_input(s, part_of(random_view(p, m, n), which));
    add_input(s, part_of(random_view(p, m, n), which));
    s->output = random_view(p, by_columns ? n : 1, 1);
    return true;
}

static bool compute_dot(step *s, dense *result)
{
    dense a = seen(s->inputs[0]), b = seen(s->inputs[1]);
    *result = constant(s->output.rows, 1, 0);
    FOR_EACH_ELEMENT (a, i, j)
        result->values[result->rows == 1 ? 0 : j] += conj(AT(a, i, j)) * AT(b, i, j);
    return true;
}

static tg_status submit_dot(tg_context *ctx, step *s)
{
    return tg_dot(ctx, input(s, 0), input(s, 1), s->output.handle);
}

/* ---- Products ---- */

static bool propose_gemm(pipeline *p, step *s)
{
    int64_t m = random_side(), n = random_side(), k = random_side();
    add_input(s, random_view(p, m, k));
    add_input(s, random_view(p, k, n));
    s->output = random_view(p, m, n);
    choose_factors(s, p->type, k);
    return true;
}

static bool compute_gemm(step *s, dense *result)
{
    *result = product_plus(s->alpha, seen(s->inputs[0]), seen(s->inputs[1]), s->beta, seen(s->output));
    return true;
}

static tg_status submit_gemm(tg_context *ctx, step *s)
{
    return tg_gemm(ctx, s->alpha, input(s, 0), input(s, 1), s->beta, s->output.handle);
}

/* Sets s->choice to a side, and gives a matrix that a square of that order can multiply from there. */
static view random_beside(pipeline *p, step *s, int64_t order)
{
    int64_t count = random_side();
    s->choice = one_in(2) ? TG_LEFT : TG_RIGHT;
    return s->choice == TG_LEFT ? random_view(p, order, count) : random_view(p, count, order);
}

static dense sided_product_plus(const step *s, dense A, dense B, tg_scalar beta)
{
    bool left = s->choice == TG_LEFT;
    return product_plus(s->alpha, left ? A : B, left ? B : A, beta, seen(s->output));
}

static bool propose_hemm(pipeline *p, step *s)
{
    int64_t order = random_side();
    add_input(s, random_part(random_view(p, order, order), TRIANGLE_COUNT));
    add_input(s, random_beside(p, s, order));
    s->output = random_view(p, s->inputs[1].rows, s->inputs[1].cols);
    choose_factors(s, p->type, order);
    return true;
}

static bool compute_hemm(step *s, dense *result)
{
    *result = sided_product_plus(s, hermitian_from(seen(s->inputs[0])), seen(s->inputs[1]), s->beta);
    return true;
}

static tg_status submit_hemm(tg_context *ctx, step *s)
{
    return tg_hemm(ctx, (tg_side)s->choice, s->alpha, input(s, 0), input(s, 1), s->beta, s->output.handle);
}

static bool propose_trmm(pipeline *p, step *s)
{
    int64_t order = random_side();
    part which = (part)(random_below(TRIANGLE_COUNT) + (one_in(4) ? UNIT_LOWER : LOWER));
    add_input(s, part_of(random_view(p, order, order), which));
    s->output = random_beside(p, s, order);
    choose_factors(s, p->type, order);
    s->reads_output = !s->skips_inputs;
    return true;
}

static bool compute_trmm(step *s, dense *result)
{
    *result = sided_product_plus(s, seen(s->inputs[0]), seen(s->output), 0);
    return true;
}

static tg_status submit_trmm(tg_context *ctx, step *s)
{
    return tg_trmm(ctx, (tg_side)s->choice, s->alpha, input(s, 0), s->output.handle);
}

static bool propose_herk(pipeline *p, step *s)
{
    int64_t n = random_side(), k = random_side();
    if (one_in(2) || !recall_triangle(p, &s->output))
        s->output = random_part(random_view(p, n, n), TRIANGLE_COUNT);
    add_input(s, random_view(p, s->output.rows, k));
    choose_factors(s, TG_DOUBLE, k);
    return true;
}

static bool compute_herk(step *s, dense *result)
{
    dense a = seen(s->inputs[0]);
    *result = with_real_diagonal(product_plus(s->alpha, a, adjoint_of(a), s->beta, seen(s->output)));
    return true;
}

static tg_status submit_herk(tg_context *ctx, step *s)
{
    return tg_herk(ctx, creal(s->alpha), input(s, 0), creal(s->beta), s->output.handle);
}

static bool propose_her2k(pipeline *p, step *s)
{
    propose_herk(p, s);
    add_input(s, random_view(p, s->inputs[0].rows, s->inputs[0].cols));
    s->alpha *= scalar_for(p->type, 0.5 + 0.25 * I);
    return true;
}

static bool compute_her2k(step *s, dense *result)
{
    dense a = seen(s->inputs[0]), b = seen(s->inputs[1]);
    dense first = product_plus(s->alpha, a, adjoint_of(b), s->beta, seen(s->output));
    *result = with_real_diagonal(product_plus(conj(s->alpha), b, adjoint_of(a), 1, first));
    return true;
}

static tg_status submit_her2k(tg_context *ctx, step *s)
{
    return tg_her2k(ctx, s->alpha, input(s, 0), input(s, 1), creal(s->beta), s->output.handle);
}

/* ---- Factorizations and solves ---- */

static bool propose_solve(pipeline *p, step *s, tg_side side)
{
    if (!recall_triangle(p, &s->inputs[s->input_count++]))
        return false;
    int64_t order = s->inputs[0].rows, count = random_side();
    s->output = side == TG_LEFT ? random_view(p, order, count) : random_view(p, count, order);
    s->reads_output = true;
    return true;
}

static bool propose_trsm(pipeline *p, step *s)
{
    s->choice = one_in(2) ? TG_LEFT : TG_RIGHT;
    if (!propose_solve(p, s, (tg_side)s->choice))
        return false;
    if (one_in(4))
        s->inputs[0] = part_of(s->inputs[0], is_lower(s->inputs[0]) ? UNIT_LOWER : UNIT_UPPER);
    s->skips_inputs = one_in(20);
    s->reads_output = !s->skips_inputs;
    s->alpha = s->skips_inputs ? 0 : scalar_for(p->type, -0.75 + 0.5 * I);
    return true;
}

static bool solve_in_place(view A, CBLAS_SIDE side, CBLAS_TRANSPOSE transpose, dense X)
{
    const tg_scalar one = 1;
    dense T = seen(A);
    if (X.rows > 0 && X.cols > 0)
        cblas_ztrsm(CblasColMajor, side, is_lower(A) ? CblasLower : CblasUpper, transpose, CblasNonUnit, (int)X.rows,
                    (int)X.cols, &one, T.values, (int)T.rows, X.values, (int)X.rows);
    return is_dominant(T);
}

static bool compute_trsm(step *s, dense *result)
{
    *result = scaled(s->alpha, seen(s->output));
    return s->skips_inputs ||
           solve_in_place(s->inputs[0], s->choice == TG_LEFT ? CblasLeft : CblasRight, CblasNoTrans, *result);
}

static tg_status submit_trsm(tg_context *ctx, step *s)
{
    return tg_trsm(ctx, (tg_side)s->choice, s->alpha, input(s, 0), s->output.handle);
}

static bool propose_in_triangle(pipeline *p, step *s)
{
    s->reads_output = true;
    return recall_triangle(p, &s->output);
}

static bool compute_potrf(step *s, dense *result)
{
    *result = with_real_diagonal(seen(s->output));
    if (!is_dominant(*result))
        return false;
    int n = (int)result->rows;
    int info = LAPACKE_zpotrf(LAPACK_COL_MAJOR, is_lower(s->output) ? 'L' : 'U', n, result->values, n);
    if (info)
        s->own_failure = (failure){.status = TG_NOT_POSITIVE_DEFINITE, .info = info};
    return true;
}

static tg_status submit_potrf(tg_context *ctx, step *s)
{
    return tg_potrf(ctx, s->output.handle);
}

static bool propose_potrs(pipeline *p, step *s)
{
    return propose_solve(p, s, TG_LEFT);
}

static bool compute_potrs(step *s, dense *result)
{
    view A = s->inputs[0];
    *result = seen(s->output);
    return solve_in_place(A, CblasLeft, is_lower(A) ? CblasNoTrans : CblasConjTrans, *result) &&
           solve_in_place(A, CblasLeft, is_lower(A) ? CblasConjTrans : CblasNoTrans, *result);
}

static tg_status submit_potrs(tg_context *ctx, step *s)
{
    return tg_potrs(ctx, input(s, 0), s->output.handle);
}

static bool propose_in_square(pipeline *p, step *s)
{
    s->reads_output = true;
    return recall_square(p, &s->output);
}

/* In a matrix with a dominant diagonal LAPACK swaps no rows either. */
static bool compute_getrf(step *s, dense *result)
{
    int n = (int)s->output.rows, pivots[POOL_ORDER];
    *result = seen(s->output);
    return is_dominant(*result) && LAPACKE_zgetrf(LAPACK_COL_MAJOR, n, n, result->values, n, pivots) == 0;
}

static tg_status submit_getrf(tg_context *ctx, step *s)
{
    return tg_getrf(ctx, s->output.handle, TG_NONE);
}

static bool propose_getrs(pipeline *p, step *s)
{
    if (!recall_square(p, &s->inputs[s->input_count++]))
        return false;
    s->output = random_view(p, s->inputs[0].rows, random_side());
    s->choice = (int)random_below(TG_ADJOINT + 1);
    s->reads_output = true;
    return true;
}

static bool compute_getrs(step *s, dense *result)
{
    static const CBLAS_TRANSPOSE ops[] = {CblasNoTrans, CblasTrans, CblasConjTrans};
    view L = part_of(s->inputs[0], UNIT_LOWER), U = part_of(s->inputs[0], UPPER);
    bool is_plain = s->choice == TG_PLAIN;
    *result = seen(s->output);
    return solve_in_place(is_plain ? L : U, CblasLeft, ops[s->choice], *result) &&
           solve_in_place(is_plain ? U : L, CblasLeft, ops[s->choice], *result);
}

static tg_status submit_getrs(tg_context *ctx, step *s)
{
    return tg_getrs(ctx, (tg_op)s->choice, input(s, 0), TG_NONE, s->output.handle);
}

/* A column that needs no reflection keeps its sign, so near one the sign is up to rounding. */
static bool compute_geqrf(step *s, dense *result)
{
    const reflectors H = lapack_qr(seen(s->output));
    const int64_t n = H.tau.rows;
    for (int64_t j = 0; j < n - !is_complex(s->pipeline->type); j++)
        if (largest((dense){n - j - 1, 1, &AT(H.packed, j + 1, j)}) + fabs(cimag(H.tau.values[j])) < 1e-4)
            return false;
    *result = H.packed;
    return is_dominant(seen(s->output));
}

static tg_status submit_geqrf(tg_context *ctx, step *s)
{
    tg_matrix tau;
    tg_status status = tg_create(ctx, &tau, s->pipeline->type, s->output.rows, 1);
    if (status)
        return status;
    status = tg_geqrf(ctx, s->output.handle, tau);
    tg_status freed = tg_free(&tau);
    return status ? status : freed;
}

static bool compute_trtri(step *s, dense *result)
{
    *result = constant(s->output.rows, s->output.cols, 0);
    for (int64_t d = 0; d < result->rows; d++)
        AT(*result, d, d) = 1;
    return solve_in_place(s->output, CblasLeft, CblasNoTrans, *result);
}

static tg_status submit_trtri(tg_context *ctx, step *s)
{
    return tg_trtri(ctx, s->output.handle);
}

static bool propose_factor_solve(pipeline *p, step *s)
{
    const bool is_possible = propose_getrs(p, s);
    s->has_pivots = s->output.cols % 2;
    return is_possible;
}

static bool compute_factor_solve(step *s, dense *result)
{
    const dense A = seen(s->inputs[0]), B = seen(s->output);
    if (!is_dominant(A))
        return false;
    *result = lapack_solution(under_op((tg_op)s->choice, A), B);
    return true;
}

/* The factor is a copy, which is freed while the solve is in flight. */
static tg_status submit_factor_solve(tg_context *ctx, step *s)
{
    tg_factor *F = NULL;
    tg_status status = tg_factorize(ctx, s->has_pivots ? TG_LU : TG_QR, 0, input(s, 0), &F);
    if (!status)
        status = tg_solve(ctx, F, (tg_op)s->choice, s->output.handle, s->output.handle);
    tg_factor_free(F);
    return status;
}

static bool propose_eigen(pipeline *p, step *s)
{
    if (!recall_triangle(p, &s->inputs[s->input_count++]))
        return false;
    s->output = random_view(p, s->inputs[0].rows, 1);
    s->choice = (int)random_below(2);
    return true;
}

static bool compute_eigen(step *s, dense *result)
{
    *result = lapack_eigenvalues(hermitian_from(seen(s->inputs[0])));
    return true;
}

static tg_status submit_eigen(tg_context *ctx, step *s)
{
    tg_matrix A = {0}, w = {0};
    const tg_type type = s->pipeline->type;
    tg_status status = tg_clone(ctx, &A, input(s, 0));
    if (!status)
        status = tg_create_like(ctx, &w, A, real_type_of(type), A.rows, 1);
    if (!status)
        status = tg_syevd(ctx, is_lower(s->inputs[0]) ? tg_lower(A) : tg_upper(A), 0, w, s->choice ? A : TG_NONE);
    if (!status)
        status = tg_copy(ctx, w, s->output.handle);
    tg_free(&A);
    tg_free(&w);
    return status;
}

static bool propose_singular_values(pipeline *p, step *s)
{
    const int64_t rows = 1 + random_below(LONGEST_SIDE), cols = 1 + random_below(LONGEST_SIDE);
    add_input(s, random_view(p, rows, cols));
    s->output = random_view(p, rows < cols ? rows : cols, 1);
    return true;
}

static bool compute_singular_values(step *s, dense *result)
{
    *result = lapack_svd(seen(s->inputs[0])).s;
    return true;
}

static tg_status submit_singular_values(tg_context *ctx, step *s)
{
    tg_factor *F = NULL;
    tg_matrix values;
    tg_status status = tg_factorize(ctx, TG_SVD, TG_VALUES_ONLY, input(s, 0), &F);
    if (!status)
        status = tg_factor_part(F, TG_PART_VALUES, &values);
    if (!status)
        status = tg_copy(ctx, values, s->output.handle);
    tg_factor_free(F);
    return status;
}

static bool compute_polar(step *s, dense *result)
{
    if (!is_dominant(seen(s->output)))
        return false;
    const dense_svd parts = lapack_svd(seen(s->output));
    *result = product_plus(1, parts.U, parts.VH, 0, seen(s->output));
    return true;
}

static tg_status submit_polar(tg_context *ctx, step *s)
{
    return tg_polar(ctx, 0, s->output.handle, s->output.handle, TG_NONE, TG_NONE);
}

/* ---- Calls that write nothing ---- */

static bool propose_then(pipeline *p, step *s)
{
    s->output = random_part(any_view(p), OUTPUT_PART_COUNT);
    s->expected = failure_in(p, s->output);
    return !member_under(p, s->output)->is_freed;
}

static void answer_later(tg_status status, void *s)
{
    record_answer(s, status);
}

static tg_status submit_then(tg_context *ctx, step *s)
{
    (void)ctx;
    return tg_then(s->output.handle, answer_later, s);
}

static bool propose_element(pipeline *p, step *s)
{
    s->output = random_view(p, 1, 1);
    s->expected = failure_in(p, s->output);
    s->values = seen(s->output);
    return !member_under(p, s->output)->is_freed;
}

/* A wrong value is answered with a status that nothing else here gives. */
static tg_status submit_element(tg_context *ctx, step *s)
{
    (void)ctx;
    tg_scalar value = NAN;
    tg_status status = tg_element(s->output.handle, 0, 0, &value);
    return status || is_near(s->pipeline->type, value, s->values.values[0]) ? status : TG_NO_CONVERGENCE;
}

static bool propose_sync(pipeline *p, step *s)
{
    if (!propose_then(p, s))
        return false;
    mark(p, s->output, (failure){0});
    return true;
}

static tg_status submit_sync(tg_context *ctx, step *s)
{
    (void)ctx;
    return tg_sync(s->output.handle);
}

/* Only the last two matrices may go, so that some are left to work on. */
static bool propose_free(pipeline *p, step *s)
{
    member *freed = &p->pool[POOL_SIZE - 1 - random_below(2)];
    if (freed->is_freed)
        return false;
    freed->is_freed = true;
    s->output = freed->whole;
    if (freed->whole.of->memory != CREATED_MEMORY)
        s->expected = failure_in(p, freed->whole);
    return true;
}

static tg_status submit_free(tg_context *ctx, step *s)
{
    (void)ctx;
    return tg_free(&s->output.of->handle);
}

const routine routines[] = {
    {"copy", 8, propose_copy, compute_copy, .submit = submit_copy},
    {"copy through a temporary", 6, propose_copy, compute_copy, submit_copy_through_temporary, .allows_overlap = true},
    {"copy through a clone", 2, propose_copy, compute_copy, submit_copy_through_clone, .allows_overlap = true},
    {"mirror", 3, propose_mirror, compute_copy, submit_copy, .allows_overlap = true},
    {"laset", 3, propose_laset, compute_laset, .submit = submit_laset},
    {"generate", 6, propose_random_values, compute_generate, .submit = submit_generate},
    {"generate a square", 16, propose_dominant_square, compute_generate, .submit = submit_generate},
    {"norm", 5, propose_norm, compute_norm, .submit = submit_norm},
    {"add", 4, propose_add, compute_scale, .submit = submit_add},
    {"scale", 4, propose_scale, compute_scale, .submit = submit_scale},
    {"divide", 4, propose_divide, compute_divide, .submit = submit_divide},
    {"shift", 2, propose_shift, compute_shift, .submit = submit_shift},
    {"dot", 3, propose_dot, compute_dot, .submit = submit_dot},
    {"gemm", 14, propose_gemm, compute_gemm, .submit = submit_gemm},
    {"hemm", 4, propose_hemm, compute_hemm, .submit = submit_hemm},
    {"her2k", 4, propose_her2k, compute_her2k, .submit = submit_her2k},
    {"trmm", 4, propose_trmm, compute_trmm, .submit = submit_trmm},
    {"herk", 7, propose_herk, compute_herk, .submit = submit_herk},
    {"trsm", 10, propose_trsm, compute_trsm, .submit = submit_trsm},
    {"potrf", 14, propose_in_triangle, compute_potrf, submit_potrf, .can_fail = true},
    {"potrs", 8, propose_potrs, compute_potrs, .submit = submit_potrs},
    {"getrf", 6, propose_in_square, compute_getrf, submit_getrf, .can_fail = true},
    {"getrs", 5, propose_getrs, compute_getrs, .submit = submit_getrs},
    {"geqrf", 4, propose_in_square, compute_geqrf, submit_geqrf, .can_fail = true},
    {"trtri", 3, propose_in_triangle, compute_trtri, submit_trtri, .can_fail = true},
    {"factor and solve", 6, propose_factor_solve, compute_factor_solve, submit_factor_solve, .can_fail = true,
     .allows_overlap = true},
    {"eigenvalues", 3, propose_eigen, compute_eigen, submit_eigen, .can_fail = true, .allows_overlap = true},
    {"singular values", 2, propose_singular_values, compute_singular_values, submit_singular_values, .can_fail = true,
     .is_steered = true, .allows_overlap = true},
    {"polar", 2, propose_in_square, compute_polar, submit_polar, .can_fail = true, .is_steered = true},
    {"then", 8, propose_then, NULL, submit_then, .is_answered_later = true},
    {"element", 1, propose_element, NULL, .submit = submit_element},
    {"sync", 1, propose_sync, NULL, .submit = submit_sync},
    {"free", 1, propose_free, NULL, .submit = submit_free},
};
const int routine_count = COUNT(routines);
