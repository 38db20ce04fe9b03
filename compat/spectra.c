/* Eigenproblems and the SVD. */
#include "compat/arguments.h"
#include "compat/dialect.h"

#include <math.h>

/* Tegula would solve such a problem as zeros, while each LAPACK has an answer of its own. */
static bool is_finite(request *r, tg_matrix A)
{
    return isfinite(largest_in(r, A));
}

/* After an overflow the results do not hold, which LAPACK can only call a failure to converge. */
static void conclude_iteration(request *r)
{
    conclude(r);
    if (r->status == TG_NOT_FINITE)
        r->info = 1;
}

static void read_eigen_workspaces(request *r, bool has_vectors, int64_t n)
{
    if (is_complex(r))
        read_workspace(r, r->entry->type, has_vectors ? 2 * n + n * n : n + 1);
    const int64_t real_with_vectors = 1 + (is_complex(r) ? 5 : 6) * n + 2 * n * n;
    read_workspace(r, real_type(r), has_vectors ? real_with_vectors : is_complex(r) ? n : 2 * n + 1);
    read_workspace(r, r->entry->integer_type, has_vectors ? 3 + 5 * n : 1);
}

static void syevd(request *r)
{
    const bool has_vectors = read_letter(r, dialect.is_distributed ? "V" : "NV") == 'V';
    triangle_of *uplo = read_uplo(r);
    const int64_t n = read_size(r);
    const bool replaces = has_vectors && !dialect.is_distributed;
    const tg_matrix *A = read_triangle(r, OUTPUT, replaces ? NULL : uplo, n), *w = read_vector(r, VALUES, OUTPUT, n);
    const tg_matrix *Z = dialect.is_distributed ? read_matrix(r, OUTPUT, n, n) : replaces ? A : tegula.none;
    read_eigen_workspaces(r, has_vectors, n);
    read_info(r);
    if (accepted(r) && is_finite(r, uplo(*A)) && submit(r, tegula.syevd(r->ctx, uplo(*A), 0, *w, *Z)))
        conclude_iteration(r);
}

static tg_pencil read_pencil(request *r)
{
    const int64_t number = read_integer(r);
    insist(r, number >= TG_AX_BX && number <= TG_BAX);
    return (tg_pencil)number;
}

static void sygst(request *r)
{
    const tg_pencil pencil = read_pencil(r);
    triangle_of *uplo = read_uplo(r);
    const int64_t n = read_size(r);
    const tg_matrix *A = read_triangle(r, OUTPUT, uplo, n), *B = read_triangle(r, INPUT, uplo, n);
    void *scale = dialect.is_distributed ? read_address(r) : NULL;
    read_info(r);
    if (!accepted(r) || !submit(r, tegula.sygst(r->ctx, pencil, *A, *B)))
        return;
    conclude(r);
    if (r->status == TG_SINGULAR)
        r->info = 0;
    if (scale && real_type(r) == TG_FLOAT)
        *(float *)scale = 1;
    else if (scale)
        *(double *)scale = 1;
}

static void sygvd(request *r)
{
    const tg_pencil pencil = read_pencil(r);
    const bool has_vectors = read_letter(r, "NV") == 'V';
    triangle_of *uplo = read_uplo(r);
    const int64_t n = read_size(r);
    const tg_matrix *A = read_triangle(r, OUTPUT, has_vectors ? NULL : uplo, n), *B = read_triangle(r, OUTPUT, uplo, n);
    const tg_matrix *w = read_vector(r, VALUES, OUTPUT, n);
    read_eigen_workspaces(r, has_vectors, n);
    read_info(r);
    if (!accepted(r) || !is_finite(r, uplo(*A)) || !is_finite(r, *B) || !submit(r, tegula.potrf(r->ctx, *B)))
        return;
    if (may_go_on_with(r, *B))
        submit(r, tegula.sygvd(r->ctx, pencil, TG_FACTORED, uplo(*A), *B, 0, *w, has_vectors ? *A : *tegula.none));
    conclude_iteration(r);
    if (r->status == TG_NOT_POSITIVE_DEFINITE)
        r->info += n;
}

/* A job is one of LAPACK's letters for All, Some, Overwriting or No vectors, or ScaLAPACK's V for some. */
typedef struct {
    char left, right;
    int64_t m, n;
    const tg_matrix *A, *s, *U, *VH;
} svd_problem;

static svd_problem read_svd(request *r, char left, char right, int64_t m, int64_t n)
{
    const int64_t k = lesser(m, n);
    svd_problem p = {.left = left, .right = right, .m = m, .n = n};
    p.A = read_matrix(r, OUTPUT, m, n);
    p.s = read_vector(r, VALUES, OUTPUT, k);
    p.U = read_matrix(r, left == 'N' || left == 'O' ? UNUSED : OUTPUT, m, left == 'A' ? m : k);
    p.VH = read_matrix(r, right == 'N' || right == 'O' ? UNUSED : OUTPUT, right == 'A' ? n : k, n);
    return p;
}

static void decompose(request *r, svd_problem p)
{
    if (!accepted(r) || !is_finite(r, *p.A))
        return;
    const int64_t k = lesser(p.m, p.n);
    const tg_matrix *U = p.left == 'O' ? temporary(r, r->entry->type, p.m, k) : p.U;
    const tg_matrix *VH = p.right == 'O' ? temporary(r, r->entry->type, k, p.n) : p.VH;
    if (!U || !VH || !submit(r, tegula.gesvd(r->ctx, *p.A, *p.s, *U, *VH, *tegula.none)))
        return;
    const tg_matrix *moved = p.left == 'O' ? U : p.right == 'O' ? VH : NULL;
    if (moved)
        submit(r, tegula.copy(r->ctx, *moved, tegula.block(*p.A, 0, 0, moved->rows, moved->cols)));
    conclude_iteration(r);
}

static void gesvd(request *r)
{
    const char *jobs = dialect.is_distributed ? "VN" : "ASON";
    const char left = read_letter(r, jobs), right = read_letter(r, jobs);
    const int64_t m = read_size(r), n = read_size(r), k = lesser(m, n), length = greater(m, n);
    insist(r, left != 'O' || right != 'O');
    const svd_problem p = read_svd(r, left, right, m, n);
    read_workspace(r, r->entry->type, is_complex(r) ? 2 * k + length : greater(3 * k + length, 5 * k));
    if (is_complex(r))
        read_address(r);
    read_info(r);
    decompose(r, p);
}

static int64_t documented_for_gesdd(const request *r, char job, int64_t k, int64_t length)
{
    if (is_complex(r))
        return 2 * k + length + (job == 'N' ? 0 : job == 'O' ? 2 * k * k : k * k);
    return job == 'N'   ? 3 * k + greater(length, 7 * k)
           : job == 'O' ? 3 * k + greater(length, 5 * k * k + 4 * k)
                        : 4 * k * k + 6 * k + (job == 'S' ? k : length);
}

static void gesdd(request *r)
{
    const char job = read_letter(r, "ASON");
    const int64_t m = read_size(r), n = read_size(r);
    const char left = (char)(job == 'O' && m < n ? 'A' : job), right = (char)(job == 'O' && m >= n ? 'A' : job);
    const svd_problem p = read_svd(r, left, right, m, n);
    read_workspace(r, r->entry->type, documented_for_gesdd(r, job, lesser(m, n), greater(m, n)));
    if (is_complex(r))
        read_address(r);
    read_address(r);
    read_info(r);
    decompose(r, p);
}

const routine syevd_routine = {syevd, EIGENPROBLEMS, 2, 1};
const routine sygst_routine = {sygst, PENCILS, 2, 1};
const routine sygvd_routine = {sygvd, EIGENPROBLEMS, 3, 1};
const routine gesvd_routine = {gesvd, SVD, 2, 2};
const routine gesdd_routine = {gesdd, SVD, 1, 2};
