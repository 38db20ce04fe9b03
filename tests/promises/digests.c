/* The random pipelines have every routine, on small matrices. The calls here are large enough to be split, grouped and
 * shared among cores. */
#include "digests.h"
#include "tests/eigen/spectra.h"
#include "tests/pipelines/pipeline.h"
#include "tests/sparse/sparse_trials.h"
#include "tests/support/files.h"
#include "tests/support/problems.h"

enum { PIPELINES = 4, THIN = 24, FEW = 3, TALL_FACTOR = 12 };

typedef struct {
    FILE *file;
    const char *name;
    tg_type type;
    int64_t n;
    tg_matrix general, definite, tall; /* only read */
    tg_matrix A, B, T;                 /* of the same shapes, to work in */
} bench;

/* FNV-1a */
static const uint64_t EMPTY_HASH = 0xcbf29ce484222325U;

static uint64_t hashed(uint64_t hash, const void *bytes, size_t count)
{
    for (const unsigned char *b = bytes; count-- > 0; b++)
        hash = (hash ^ *b) * 0x100000001b3U;
    return hash;
}

static tg_status wrap_everywhere(tg_matrix *wrapped, tg_matrix like, void *data)
{
#ifdef HAVE_MPI
    if (test_grid)
        return tg_wrap_replicated(context, wrapped, test_grid, tg_type_of(like), like.rows, like.cols, data, like.rows);
#endif
    return tg_wrap(context, wrapped, tg_type_of(like), like.rows, like.cols, data, like.rows);
}

static void digest(const bench *b, const char *what, tg_matrix result)
{
    describe("%s, %s", b->name, what);
    const size_t bytes = (size_t)(result.rows * result.cols) * size_of(tg_type_of(result));
    void *elements = scratch(bytes);
    tg_matrix *copy = scratch_matrix();
    assert_ok(wrap_everywhere(copy, result, elements));
    assert_ok(tg_copy(context, result, *copy));
    assert_ok(tg_free(copy));
    (void)fprintf(b->file, "%s, %s: %016llx\n", b->name, what, (unsigned long long)hashed(EMPTY_HASH, elements, bytes));
}

/* The call's text names the result. */
#define DIGEST(b, call, result) (assert_ok(call), digest(b, #call, result))

static tg_matrix created(tg_type type, int64_t rows, int64_t cols)
{
    tg_matrix *A = scratch_matrix();
    assert_ok(tg_create(context, A, type, rows, cols));
    return *A;
}

static tg_matrix corner(tg_matrix A, int64_t rows, int64_t cols)
{
    return tg_block(A, 0, 0, rows, cols);
}

/* A corner of `room` that holds that of `values`. */
static tg_matrix holding(tg_matrix room, tg_matrix values, int64_t rows, int64_t cols)
{
    assert_ok(tg_copy(context, corner(values, rows, cols), corner(room, rows, cols)));
    return corner(room, rows, cols);
}

static void digest_products(const bench *b)
{
    const tg_matrix G = b->general, L = tg_lower(b->definite), A = holding(b->A, G, b->n, b->n), tall = b->tall;
    const tg_matrix gram = corner(b->B, THIN, THIN), number = corner(b->B, 1, 1);
    DIGEST(b, tg_norm(context, TG_NORM_FROBENIUS, G, number), number);
    DIGEST(b, tg_norm(context, TG_NORM_ONE, tall, number), number);
    DIGEST(b, tg_dot(context, tall, tall, number), number);
    DIGEST(b, tg_scale(context, 0.3, corner(G, b->n, 1), b->definite, 0.7, A), A);
    DIGEST(b, tg_gemm(context, 0.3, G, tg_adjoint(G), 0.7, A), A);
    DIGEST(b, tg_gemm(context, 0.3, tg_adjoint(tall), tall, 0, gram), gram);
    DIGEST(b, tg_herk(context, 0.3, tg_adjoint(tall), 0, tg_lower(gram)), gram);
    DIGEST(b, tg_her2k(context, 0.3, G, b->definite, 0.7, tg_upper(A)), A);
    DIGEST(b, tg_hemm(context, TG_RIGHT, 0.3, L, G, 0.7, A), A);
    DIGEST(b, tg_trmm(context, TG_LEFT, 0.3, L, A), A);
    DIGEST(b, tg_trsm(context, TG_RIGHT, 0.3, L, A), A);
}

static void digest_solvers(const bench *b)
{
    const int64_t n = b->n;
    const tg_matrix A = holding(b->A, b->definite, n, n), B = holding(b->B, b->general, n, n), few = corner(B, n, FEW);
    const tg_matrix pivots = created(TG_INT32, n, 1);
    DIGEST(b, tg_potrf(context, tg_lower(A)), A);
    DIGEST(b, tg_potrs(context, tg_lower(A), few), few);
    DIGEST(b, tg_potri(context, tg_lower(A)), A);
    holding(A, b->general, n, n);
    DIGEST(b, tg_getrf(context, A, pivots), A);
    DIGEST(b, tg_getrs(context, TG_PLAIN, A, pivots, B), B);
    DIGEST(b, tg_getri(context, A, pivots), A);
    const tg_factor *F = factor_by(TG_LU, 0, b->general);
    const tg_matrix number = corner(B, 1, 1);
    DIGEST(b, tg_rcond(context, F, number), number);
    DIGEST(b, tg_logdet(context, F, number, TG_NONE), number);
}

static void digest_qr(const bench *b)
{
    const int64_t n = b->n;
    const tg_matrix A = tg_transpose(holding(b->A, b->general, n, n)), B = holding(b->B, b->general, n, n);
    const tg_matrix tau = created(b->type, n, 1), T = holding(b->T, b->tall, b->tall.rows, THIN);
    DIGEST(b, tg_geqrf(context, A, tau), A);
    DIGEST(b, tg_ormqr(context, TG_LEFT, TG_ADJOINT, A, tau, B), B);
    const tg_matrix X = corner(B, THIN, FEW);
    DIGEST(b, tg_gels(context, T, corner(b->tall, T.rows, FEW), X), X);
    holding(T, b->tall, T.rows, THIN);
    DIGEST(b, tg_geqrf(context, T, corner(tau, THIN, 1)), T);
    DIGEST(b, tg_orgqr(context, T, corner(tau, THIN, 1), T), T);
}

static void digest_spectra(const bench *b)
{
    const int64_t n = b->n / 3;
    const tg_matrix w = created(real_type_of(b->type), n, 1), e = created(real_type_of(b->type), n - 1, 1);
    const tg_matrix A = holding(b->A, b->general, n, n), B = holding(b->B, b->definite, n, n);
    const tg_matrix Z = created(b->type, n, n);
    DIGEST(b, tg_sygvd(context, TG_AX_BX, 0, tg_upper(A), tg_lower(B), 0, w, Z), Z);
    holding(A, b->general, n, n);
    DIGEST(b, tg_syevd(context, tg_lower(A), 0, w, Z), Z);
    holding(A, b->general, n, n);
    DIGEST(b, tg_sytrd_in_place(context, tg_lower(A), w, e, corner(Z, n - 1, 1)), A);
    DIGEST(b, tg_stedc(context, w, e, 0, w, Z), Z);
    holding(A, b->general, n, n);
    DIGEST(b, tg_gesvd(context, A, w, B, Z, TG_NONE), Z);
    DIGEST(b, tg_polar(context, 0, b->tall, b->T, TG_NONE, TG_NONE), b->T);
}

/* Several are in flight, which a GPU would notice. */
static void digest_narrow_types(const bench *b)
{
    const int64_t n = b->n / 2;
    tg_matrix layers[FEW];
    for (int l = 0; l < FEW; l++)
        layers[l] = holding(created(l ? TG_BFLOAT16 : b->type, b->n, n), b->general, b->n, n);
    for (int l = 0; l < FEW; l++)
        assert_ok(tg_newton_schulz(context, 0, 3, NULL, layers[l], layers[l]));
    for (int l = 0; l < FEW; l++)
        digest(b, "tg_newton_schulz", layers[l]);
    const tg_matrix C = created(TG_FLOAT, n, n);
    DIGEST(b, tg_gemm(context, 1, tg_transpose(layers[1]), layers[2], 0, C), C);
}

static void digest_sparse(const bench *b)
{
    const int64_t n = b->tall.rows;
    outline o = with_diagonal(scattered(n, n, 12));
    add_row(&o, n - 1, n / 2, n - 1);
    const sparse_view made = new_sparse(b->type, new_pattern(o, random_scalar_encoding()));
    fill_dominantly(made);
    const tg_matrix S = use_sparse(made), X = b->tall, Z = b->T, z = corner(Z, n, 1);
    DIGEST(b, tg_spmv(context, 0.3, S, corner(X, n, 1), 0, TG_NONE, z), z);
    DIGEST(b, tg_spmm(context, 0.3, tg_adjoint(S), X, 0.7, X, Z), Z);
    DIGEST(b, tg_spsm(context, 0.3, tg_lower(S), X, Z), Z);
    assert_ok(tg_sddmm(context, 0.3, X, tg_adjoint(Z), 0.7, S));
    if (!is_complex(b->type))
        assert_ok(tg_softmax(context, S));
    assert_ok(tg_spmm(context, 1, S, X, 0, TG_NONE, Z));
    digest(b, "tg_sddmm and tg_softmax", Z);
}

static void digest_large_calls(FILE *file, tg_type type, memory_kind memory, bool has_tile)
{
    const int64_t n = this_launch ? 270 : may_use_gpu() ? 1100 : 560, tall = TALL_FACTOR * n;
    seed_random(type);
    use_tile(has_tile ? n / 80 * 16 - 16 : 0);
    const bench b = {file,
                     scratch_text("%s, tile %s", name_of(type), tg_get(context, "tile")),
                     type,
                     n,
                     use(new_holding(type, random_dense(type, n, n))),
                     use(new_holding(type, well_conditioned(type, n))),
                     use(new_holding(type, random_dense(type, tall, THIN))),
                     use(new_in(memory, type, n, n)),
                     use(new_in(memory, type, n, n)),
                     use(new_in(memory, type, tall, THIN))};
    digest_products(&b);
    digest_solvers(&b);
    digest_qr(&b);
    digest_spectra(&b);
    if (!is_complex(type))
        digest_narrow_types(&b);
    digest_sparse(&b);
    clean_up();
}

/* What a failure leaves behind is not promised. */
static void digest_pipeline(FILE *file, uint64_t seed, bool waits)
{
    pipeline *p = plan_pipeline(&dense_pipelines, "a digest", seed);
    for (step *s = p->steps; s < p->steps + STEP_COUNT; s++) {
        submit_step(context, s);
        while (waits && tg_wait(context) != TG_OK)
            continue;
    }
    verify_pipeline(p);
    uint64_t hash = EMPTY_HASH;
    for (const member *m = p->pool; m < p->pool + POOL_SIZE; m++)
        for (int64_t e = 0; e < m->whole.of->length; e++) {
            const tg_scalar value = load(p->type, m->whole.of->host, e);
            if (!isnan(creal(load(p->type, m->whole.of->image, e))))
                hash = hashed(hash, &value, sizeof value);
        }
    (void)fprintf(file, "%s: %016llx\n", p->name, (unsigned long long)hash);
    clean_up();
}

void write_digests(FILE *file, bool waits)
{
    digest_large_calls(file, TG_DOUBLE, HOST_MEMORY, true);
    digest_large_calls(file, TG_COMPLEX_FLOAT, CREATED_MEMORY, true);
    digest_large_calls(file, TG_FLOAT, may_use_gpu() ? DEVICE_MEMORY : HOST_MEMORY, false);
    if (may_use_gpu())
        digest_large_calls(file, TG_DOUBLE, DEVICE_MEMORY, false);
    for (int64_t seed = 0; seed < seed_count_or(PIPELINES); seed++)
        digest_pipeline(file, first_seed_or(0) + (uint64_t)seed, waits);
}
