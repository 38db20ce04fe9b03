#include "tests/promises/requests.h"

#include "tegula/dry_run.h"
#include "tests/support/ranks.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

/* ---- Steps that are more than one call ---- */

static void add_coordinates(const tg_tile *tile, const void *factor)
{
    FOR_EACH_ELEMENT (*tile, i, j)
        ((double *)tile->data)[i + j * tile->ld] =
            *(const double *)factor * ((const double *)tile->by_row)[i] + ((const double *)tile->by_col)[j];
}

static tg_status generate(tg_matrix points, tg_matrix A)
{
    const tg_generator generator = {add_coordinates, NULL, &(double){2}, sizeof(double), &points, &points};
    return tg_generate(context, &generator, A);
}

static tg_status spread_element(tg_matrix A, tg_matrix B)
{
    tg_scalar value = 0;
    return tg_element(A, 1, 2, &value) ?: tg_laset(context, value, value, B);
}

/* An option is set by each rank alone. */
static tg_status set_split(const char *value)
{
    tg_status status = tg_set(context, "split_k", value);
    while (test_grid && status == TG_OUT_OF_MEMORY)
        status = tg_set(context, "split_k", value);
    return status;
}

static tg_status split_product(tg_matrix A, tg_matrix B, tg_matrix C)
{
    const tg_status status = set_split("3") ?: tg_gemm(context, 1, A, B, 1, C);
    return set_split(NULL) ?: status;
}

static tg_status copy_to_made(const operands *o, tg_matrix A)
{
    return tg_copy(context, A, o->made) ?: tg_copy(context, o->made, o->m[1]);
}

static const char *file_in(const operands *o, const char *name)
{
    static char path[PATH_MAX];
    (void)snprintf(path, sizeof path, "%s/%s", o->path, name);
    return path;
}

static tg_status read_made(operands *o, tg_format format, const char *name)
{
    return tg_read(context, &o->made, format, file_in(o, name));
}

static tg_status wrap_in_format(operands *o, tg_sparse_format format)
{
    static const int32_t offsets[] = {0, 1, 2}, slices[] = {0, 2, 4}, indices[] = {1, 0, 3, 2};
    static tg_scalar values[8] = {1, 2, 3, 4, 5, 6, 7, 8};
    const int64_t entries = format == TG_BSR ? 8 : format == TG_CSC ? 2 : 4, n = format == TG_CSC ? 2 : 4;
    const tg_pattern pattern = {format,  TG_INT32, .entries = entries, format == TG_SLICED_ELL ? slices : offsets,
                                indices, indices,  .block = 2};
    return tg_wrap_sparse(context, &o->made, o->type, n, n, &pattern, values);
}

static tg_status expand_made(const operands *o)
{
    return tg_copy(context, o->made, tg_block(o->m[0], 0, 0, o->made.rows, o->made.cols));
}

static tg_status count_coordinates(tg_matrix S, tg_matrix count)
{
    int64_t *rows = calloc(2 * (size_t)tg_entries(S), sizeof *rows), kept = 0;
    const tg_status status = tg_coordinates(S, rows, rows + tg_entries(S));
    for (int64_t e = 0; e < tg_entries(S); e++)
        kept += rows[e] >= 0;
    free(rows);
    return status ?: tg_laset(context, (double)kept, (double)kept, count);
}

static void ignore(tg_status status, void *unused)
{
    (void)status, (void)unused;
}

static tg_status adopt(operands *o)
{
    double *memory = calloc(1, sizeof *memory);
    const tg_status status = tg_wrap(context, &o->made, TG_DOUBLE, 1, 1, memory, 1) ?: tg_adopt(o->made, free, memory);
    if (status)
        free(memory);
    return status;
}

static tg_status rehearse(operands *o, int grid_side, tg_matrix tasks)
{
    tg_hardware gpu;
    const tg_machine machine = {.gpu = &gpu, .grid_rows = grid_side, .grid_cols = grid_side};
    tg_status status = tg_hardware_named("H100_SXM", &gpu) ?: tg_context_create(&o->ctx) ?: tg_set(o->ctx, "tile", "4");
    if (status || (status = tg_dry_run_begin(o->ctx, grid_side ? &machine : NULL)))
        return status;
    status = tg_create(o->ctx, &o->made, o->type, o->m[0].rows, o->m[0].cols) ?: tg_potrf(o->ctx, tg_lower(o->made));
    status = status ?: tg_getrf(o->ctx, grid_side ? o->made : o->m[0], TG_NONE);
    tg_plan plan;
    assert_ok(tg_dry_run_end(o->ctx, &plan));
    return status ?: tg_laset(context, 0, (double)plan.tasks, tasks);
}

static tg_status pick_kernel(tg_matrix seconds)
{
    const tg_matmul_problem problem = {.m = 512, .n = 256, .k = 128, .precision = "TST", .layout = TG_TN_COL_MAJOR};
    tg_hardware gpu = named_card("H100_SXM");
    tg_backend backend;
    tg_heuristics *engine = NULL;
    tg_matmul_config best[2];
    tg_matmul_estimates estimates;
    int count = COUNT(best), chosen = 0, one = 1;
    tg_status status = tg_backend_of(TG_TARGET_CUTLASS3, &backend) ?: tg_heuristics_create(&engine, &gpu, &backend);
    status = status ?: tg_matmul_best(engine, &problem, 0, best, &count);
    status = status ?: tg_matmul_choose(engine, &problem, best, count, &chosen, &one);
    status = status ?: tg_matmul_estimate(engine, &problem, &best[chosen], &estimates);
    tg_heuristics_free(engine);
    return status ?: tg_laset(context, 0, 1e6 * estimates.seconds, seconds);
}

static tg_status keep_profile(const operands *o)
{
    tg_hardware gpu = named_card("H100_SXM");
    return tg_profile_write(file_in(o, "profile"), &gpu, 1) ?: tg_profile_apply(file_in(o, "profile"), &gpu, 1);
}

/* ---- The tables: a name, the operands, and the stages. ---- */

#define A (o->m[0])
#define B (o->m[1])
#define C (o->m[2])
#define D (o->m[3])
#define E (o->m[4])
#define L tg_lower(A)
#define NONE TG_OK
#define ON(routine, ...) tg_##routine(context, __VA_ARGS__)
#define FACTOR(method, of) ON(factorize, method, 0, of, &o->F)
#define SOLVE ON(solve, o->F, TG_PLAIN, B, C)

/* clang-format off */
#define BY_METHOD(X, name, method, of)                                                                          \
    X(factorize_##name, "HBB", NONE, FACTOR(method, of), SOLVE)                                                 \
    X(solve_##name, "HBB", FACTOR(method, of), SOLVE, NONE)                                                     \
    X(inverse_##name, "HG", FACTOR(method, of), ON(inverse, o->F, B), NONE)                                     \
    X(logdet_##name, "Hr", FACTOR(method, of), ON(logdet, o->F, B, TG_NONE), NONE)                              \
    X(rcond_##name, "Hr", FACTOR(method, of), ON(rcond, o->F, B), NONE)

#define DENSE_REQUESTS(X)                                                                                       \
    X(copy, "GG", NONE, ON(copy, tg_adjoint(A), B), NONE)                                                       \
    X(mirror, "G", NONE, ON(copy, tg_adjoint(L), tg_upper(A)), NONE)                                            \
    X(add, "Gv", NONE, ON(add, 2, B, 1, tg_diagonal(A)), NONE)                                                  \
    X(laset, "G", NONE, ON(laset, 1, 2, L), NONE)                                                               \
    X(fill, "vG", NONE, ON(fill, A, B), NONE)                                                                   \
    X(generate, "wR", NONE, generate(A, B), NONE)                                                               \
    X(shift, "G", NONE, ON(shift, 2, A), NONE)                                                                  \
    X(scale, "vGG", NONE, ON(scale, 2, A, B, 1, C), NONE)                                                       \
    X(divide, "H", NONE, ON(divide, A, tg_diagonal(A), A), NONE)                                                \
    X(norm, "Gr", NONE, ON(norm, TG_NORM_ONE, A, B), NONE)                                                      \
    X(dot, "GG1", NONE, ON(dot, A, B, C), NONE)                                                                 \
    X(element, "G1", NONE, spread_element(A, B), NONE)                                                          \
    X(clone, "GG", NONE, ON(clone, &o->made, A), ON(copy, o->made, B))                                          \
    X(gemm, "GGG", NONE, ON(gemm, 1, A, tg_adjoint(B), 1, C), NONE)                                             \
    X(split_gemm, "GBB", NONE, split_product(A, B, C), NONE)                                                    \
    X(symm, "GGG", NONE, ON(symm, TG_LEFT, 1, L, B, 1, C), NONE)                                                \
    X(hemm, "HGG", NONE, ON(hemm, TG_RIGHT, 1, L, B, 1, C), NONE)                                               \
    X(syrk, "GG", NONE, ON(syrk, 1, B, 1, L), NONE)                                                             \
    X(herk, "HG", NONE, ON(herk, 1, tg_transpose(B), 1, L), NONE)                                               \
    X(syr2k, "GGG", NONE, ON(syr2k, 1, B, C, 1, L), NONE)                                                       \
    X(her2k, "HGG", NONE, ON(her2k, 1, B, C, 1, L), NONE)                                                       \
    X(trmm, "HG", NONE, ON(trmm, TG_RIGHT, 1, tg_transpose(tg_adjoint(L)), B), NONE)                            \
    X(trsm, "HG", NONE, ON(trsm, TG_LEFT, 1, tg_transpose(tg_adjoint(L)), B), NONE)                             \
    X(potrf, "H", NONE, ON(potrf, L), NONE)                                                                     \
    X(potrs, "HB", ON(potrf, L), ON(potrs, L, B), NONE)                                                         \
    X(getrf, "Gp", NONE, ON(getrf, A, B), NONE)                                                                 \
    X(getrs, "GpB", ON(getrf, A, B), ON(getrs, TG_ADJOINT, A, B, C), NONE)                                      \
    X(geqrf, "Tv", NONE, ON(geqrf, A, B), NONE)                                                                 \
    X(ormqr, "TvT", ON(geqrf, A, B), ON(ormqr, TG_LEFT, TG_ADJOINT, A, B, C), NONE)                             \
    X(orgqr, "TvT", ON(geqrf, A, B), ON(orgqr, A, B, C), NONE)                                                  \
    X(gels, "TTG", NONE, ON(gels, A, B, C), NONE)                                                               \
    X(wide_gels, "TGT", NONE, ON(gels, tg_adjoint(A), B, C), NONE)                                              \
    X(trtri, "H", NONE, ON(trtri, L), NONE)                                                                     \
    X(potri, "H", ON(potrf, L), ON(potri, L), NONE)                                                             \
    X(getri, "Gp", ON(getrf, A, B), ON(getri, A, B), NONE)                                                      \
    X(syevd, "DwZ", NONE, ON(syevd, L, 0, B, C), NONE)                                                          \
    X(sytrd, "HweG", NONE, ON(sytrd, L, B, C, &o->Q), ON(ormtr, TG_LEFT, TG_PLAIN, o->Q, D))                    \
    X(sytrd_in_place, "Hweu", NONE, ON(sytrd_in_place, L, B, C, D), NONE)                                       \
    X(stedc, "wewZ", NONE, ON(stedc, A, B, 0, C, D), NONE)                                                      \
    X(ormtr, "HweG", ON(sytrd, L, B, C, &o->Q), ON(ormtr, TG_RIGHT, TG_ADJOINT, o->Q, D), NONE)                 \
    X(sygvd, "DHwZ", NONE, ON(sygvd, TG_AX_BX, 0, L, tg_lower(B), 0, C, D), NONE)                               \
    X(sygst, "HH", ON(potrf, tg_lower(B)), ON(sygst, TG_ABX, L, tg_lower(B)), NONE)                             \
    X(polar, "TTG", NONE, ON(polar, 0, A, B, C, TG_NONE), NONE)                                                 \
    X(newton_schulz, "RR", NONE, ON(newton_schulz, 0, 2, NULL, A, B), NONE)                                     \
    X(gesvd, "DwZZr", NONE, ON(gesvd, A, B, C, D, E), NONE)                                                     \
    BY_METHOD(X, cholesky, TG_CHOLESKY, L)                                                                      \
    BY_METHOD(X, lu, TG_LU, A)                                                                                  \
    BY_METHOD(X, qr, TG_QR, A)                                                                                  \
    BY_METHOD(X, eigen, TG_EIGEN, L)                                                                            \
    BY_METHOD(X, svd, TG_SVD, A)                                                                                \
    X(factorize_in_place, "DBB", NONE, ON(factorize, TG_EIGEN, TG_IN_PLACE, L, &o->F), SOLVE)                   \
    X(solve_truncated, "HBB", FACTOR(TG_SVD, A), ON(solve_truncated, o->F, TG_PLAIN, 3, B, C), NONE)            \
    X(solve_tikhonov, "HBB", FACTOR(TG_SVD, A), ON(solve_tikhonov, o->F, TG_PLAIN, 1, B, C), NONE)              \
    X(rank, "Hr", FACTOR(TG_SVD, A), ON(rank, o->F, -1, B), NONE)

#define SPARSE_REQUESTS(X)                                                                                      \
    X(analyze, "SBB", NONE, ON(analyze, TG_FOR_SPSM, L), ON(spsm, 1, L, B, C))                                  \
    X(spmv, "Svv", NONE, ON(spmv, 1, tg_adjoint(A), B, 1, C, C), NONE)                                          \
    X(spmm, "SG", NONE, ON(spmm, 1, A, B, 0, TG_NONE, B), NONE)                                                 \
    X(spsm, "SBB", NONE, ON(spsm, 1, tg_transpose(L), B, C), NONE)                                              \
    X(sddmm, "SGG", NONE, ON(sddmm, 1, B, C, 1, tg_transpose(A)), NONE)                                         \
    X(softmax, "s", NONE, ON(softmax, A), NONE)                                                                 \
    X(sparse_to_dense, "SG", NONE, ON(copy, tg_transpose(A), B), NONE)                                          \
    X(sparse_diagonal, "Sv", NONE, ON(copy, B, tg_diagonal(A)), NONE)

#define FILE_REQUESTS(X, name, kinds, format, file)                                                             \
    X(write_##name, kinds, NONE, ON(write, A, file_in(o, file)),                                                \
      read_made(o, format, file) ?: ON(copy, o->made, B))                                                       \
    X(read_##name, kinds, ON(write, A, file_in(o, file)), read_made(o, format, file), ON(copy, o->made, B))

#define LOCAL_REQUESTS(X)                                                                                       \
    X(create, "GG", NONE, ON(create, &o->made, o->type, A.rows, A.cols), copy_to_made(o, A))                    \
    X(create_like, "GG", NONE, ON(create_like, &o->made, A, o->type, A.rows, A.cols), copy_to_made(o, A))       \
    X(resize, "TG", NONE, ON(clone, &o->made, A) ?: ON(resize, &o->made, B.rows, B.cols), ON(copy, o->made, B)) \
    X(adopt, "", NONE, adopt(o), NONE)                                                                          \
    X(then, "G", ON(shift, 1, A), tg_then(A, ignore, NULL), NONE)                                               \
    X(after_stream, "G", NONE, ON(after_stream, NULL), ON(shift, 1, A))                                         \
    X(dry_run, "Gr", NONE, rehearse(o, 0, B), NONE)                                                             \
    X(dry_run_on_grid, "Gr", NONE, rehearse(o, 2, B), NONE)                                                     \
    X(heuristics, "r", NONE, pick_kernel(A), NONE)                                                              \
    X(profile, "", NONE, keep_profile(o), NONE)                                                                 \
    X(wrap_coo, "G", NONE, wrap_in_format(o, TG_COO), expand_made(o))                                           \
    X(wrap_csc, "G", NONE, wrap_in_format(o, TG_CSC), expand_made(o))                                           \
    X(wrap_sliced_ell, "G", NONE, wrap_in_format(o, TG_SLICED_ELL), expand_made(o))                             \
    X(wrap_bsr, "G", NONE, wrap_in_format(o, TG_BSR), expand_made(o))                                           \
    X(sparse_like, "SG", NONE, ON(create_sparse_like, &o->made, A, o->type, tg_entries(A)), copy_to_made(o, A)) \
    X(coordinates, "Sr", NONE, count_coordinates(L, B), NONE)                                                   \
    FILE_REQUESTS(X, npy, "GG", TG_DENSE, "A.npy")                                                              \
    FILE_REQUESTS(X, array, "GG", TG_DENSE, "A.mtx")                                                            \
    FILE_REQUESTS(X, array_as_sparse, "GG", TG_SPARSE, "A.mtx")                                                 \
    FILE_REQUESTS(X, coordinates, "SG", TG_SPARSE, "S.mtx")                                                     \
    FILE_REQUESTS(X, coordinates_as_dense, "SG", TG_DENSE, "S.mtx")
/* clang-format on */

#define STAGES(name, kinds, preparation, call, completion)                                   \
    static tg_status run_##name(stage which, operands *o)                                    \
    {                                                                                        \
        return which == PREPARATION ? (preparation) : which == CALL ? (call) : (completion); \
    }
#define ROW(name, kinds, preparation, call, completion) {#name, kinds, run_##name},
#define ONE(...) +1 /* NOLINT(bugprone-macro-parentheses) */

DENSE_REQUESTS(STAGES)
SPARSE_REQUESTS(STAGES)
LOCAL_REQUESTS(STAGES)

const request requests[] = {DENSE_REQUESTS(ROW) SPARSE_REQUESTS(ROW) LOCAL_REQUESTS(ROW)};
const int request_count = COUNT(requests), dense_request_count = 0 DENSE_REQUESTS(ONE),
          grid_request_count = 0 DENSE_REQUESTS(ONE) SPARSE_REQUESTS(ONE);
