/* Eigenproblems. Vectors are judged by what they multiply back to. */
#include "steps.h"
#include "tests/eigen/spectra.h"

static tg_matrix real_column(chain *c, int64_t rows)
{
    return chain_create(c, real_type_of(c->type), rows, 1);
}

static bool propose_values(pipeline *p, step *s)
{
    if (!recall_triangle_input(p, s))
        return false;
    const int64_t n = s->inputs[0].rows;
    s->choice = one_in(2) ? 0 : (int)random_below(n);
    s->output = random_view(p, n - s->choice, 1);
    return true;
}

static bool compute_values(step *s, dense *result)
{
    *result = (dense){s->output.rows, 1, lapack_eigenvalues(hermitian_from(seen(s->inputs[0]))).values + s->choice};
    return true;
}

static tg_status submit_values(tg_context *ctx, step *s)
{
    chain c = begin_chain(ctx, s);
    const tg_matrix A = chain_clone(&c, s->inputs[0]), w = real_column(&c, s->output.rows);
    link_call(&c, tg_syevd(ctx, A, s->choice, w, TG_NONE));
    return end_chain(&c, tg_copy(ctx, w, s->output.handle));
}

static bool propose_vectors(pipeline *p, step *s)
{
    const int64_t n = 1 + random_below(LONGEST_SIDE);
    add_input(s, random_part(random_view(p, n, n), TRIANGLE_COUNT));
    s->output = random_view(p, n, n);
    s->alpha = 0.25;
    return true;
}

static bool compute_vectors(step *s, dense *result)
{
    *result = scaled(s->alpha, hermitian_from(seen(s->inputs[0])));
    return true;
}

static tg_status end_with_pairs(chain *c, const step *s, tg_matrix w, tg_matrix Z)
{
    chain_multiply_back(c, s, Z, w, tg_adjoint(Z));
    return end_chain(c, TG_OK);
}

static tg_status submit_syevd(tg_context *ctx, step *s)
{
    chain c = begin_chain(ctx, s);
    const tg_matrix A = chain_clone(&c, s->inputs[0]), in_its_place = c.made[0], w = real_column(&c, A.rows);
    link_call(&c, tg_syevd(ctx, A, 0, w, in_its_place));
    return end_with_pairs(&c, s, w, in_its_place);
}

static tg_status submit_stages(tg_context *ctx, step *s)
{
    chain c = begin_chain(ctx, s);
    const int64_t n = s->output.rows;
    const tg_matrix d = real_column(&c, n), e = real_column(&c, n - 1), Z = chain_create(&c, c.type, n, n);
    tg_reflectors *Q = NULL;
    link_call(&c, tg_sytrd(ctx, input(s, 0), d, e, &Q));
    link_call(&c, tg_stedc(ctx, d, e, 0, d, Z));
    link_call(&c, tg_ormtr(ctx, TG_LEFT, TG_PLAIN, Q, Z));
    tg_reflectors_free(Q);
    return end_with_pairs(&c, s, d, Z);
}

static tg_status submit_stages_in_place(tg_context *ctx, step *s)
{
    chain c = begin_chain(ctx, s);
    const int64_t n = s->output.rows;
    const tg_matrix d = real_column(&c, n), e = real_column(&c, n - 1), tau = chain_create(&c, c.type, n - 1, 1);
    const tg_matrix A = chain_create(&c, c.type, n, n), Z = chain_create(&c, c.type, n, n);
    link_call(&c, tg_copy(ctx, is_lower(s->inputs[0]) ? input(s, 0) : tg_adjoint(input(s, 0)), tg_lower(A)));
    link_call(&c, tg_sytrd_in_place(ctx, tg_lower(A), d, e, tau));
    link_call(&c, tg_stedc(ctx, d, e, 0, d, Z));
    link_call(&c, tg_ormqr(ctx, TG_LEFT, TG_PLAIN, tg_block(A, 1, 0, n - 1, n - 1), tau, tg_block(Z, 1, 0, n - 1, n)));
    return end_with_pairs(&c, s, d, Z);
}

/* ---- Pencils, whose B or its factor is the first input ---- */

static bool propose_sygst(pipeline *p, step *s)
{
    if (!recall_triangle_input(p, s))
        return false;
    s->output = random_part(random_view(p, s->inputs[0].rows, s->inputs[0].rows), TRIANGLE_COUNT);
    s->choice = TG_AX_BX + (int)random_below(TG_BAX);
    s->reads_output = true;
    return true;
}

static dense congruent(dense A, dense by)
{
    return with_real_diagonal(product(product(by, A), adjoint_of(by)));
}

static bool compute_sygst(step *s, dense *result)
{
    const dense L = as_lower_factor(s->inputs[0]);
    if (!is_dominant_and_positive(L))
        return false;
    *result = congruent(hermitian_from(seen(s->output)), s->choice == TG_AX_BX ? inverse_of(L) : adjoint_of(L));
    return true;
}

static tg_status submit_sygst(tg_context *ctx, step *s)
{
    return tg_sygst(ctx, (tg_pencil)s->choice, s->output.handle, input(s, 0));
}

static bool propose_sygvd(pipeline *p, step *s)
{
    if (!propose_sygst(p, s))
        return false;
    add_input(s, s->output);
    s->output = random_view(p, s->output.rows, s->output.rows);
    s->reads_output = false;
    s->alpha = s->choice == TG_BAX ? 0.03125 : 0.25;
    return true;
}

static bool compute_sygvd(step *s, dense *result)
{
    const dense B = hermitian_from(seen(s->inputs[0])), A = scaled(s->alpha, hermitian_from(seen(s->inputs[1])));
    if (!is_dominant_and_positive(B))
        return false;
    *result = s->choice == TG_ABX ? A : congruent(A, s->choice == TG_BAX ? B : inverse_of(B));
    return true;
}

static tg_status submit_sygvd(tg_context *ctx, step *s)
{
    chain c = begin_chain(ctx, s);
    const tg_matrix B = chain_clone(&c, s->inputs[0]), A = chain_clone(&c, s->inputs[1]);
    const tg_matrix w = real_column(&c, A.rows), Z = chain_create(&c, c.type, A.rows, A.rows);
    link_call(&c, tg_sygvd(ctx, (tg_pencil)s->choice, 0, A, B, 0, w, Z));
    return end_with_pairs(&c, s, w, Z);
}

const routine eigen_routines[] = {
    {"eigenvalues", 2, propose_values, compute_values, submit_values, .can_fail = true, .allows_overlap = true},
    {"syevd", 1, propose_vectors, compute_vectors, submit_syevd, .can_fail = true, .allows_overlap = true},
    {"stages", 1, propose_vectors, compute_vectors, submit_stages, .can_fail = true, .allows_overlap = true},
    {"stages in place", 1, propose_vectors, compute_vectors, submit_stages_in_place, .can_fail = true,
     .allows_overlap = true},
    {"sygst", 3, propose_sygst, compute_sygst, submit_sygst, .can_fail = true},
    {"sygvd", 2, propose_sygvd, compute_sygvd, submit_sygvd, .can_fail = true, .allows_overlap = true},
    {0},
};
