/* herk, her2k and their symmetric twins. */
#include "codelets/blas/operands.h"
#include "codelets/elements/assignment.h"
#include "codelets/math/emulation.h"

typedef struct {
    tg_scalar alpha, beta;
    symmetry kind;
} update_arguments;

typedef struct {
    operand A, B, C; /* B has no data in an update of rank k */
    scalar alpha, beta;
    bool is_hermitian; /* and complex */
} update;

/* BLAS takes A or its mirror image, and nothing between, and B as it takes A. */
static bool unfold(job *j, update *u)
{
    const update_arguments *a = j->arguments;
    const operand C = j->operands[0], A = as_mirrorable_input(j, a->kind, j->operands[1]);
    const scalar beta = scalar_of(C.type, factor_for_blas(j, a->beta, C));
    *u = (update){A, {0}, C, scalar_of(C.type, a->alpha), beta, a->kind == HERMITIAN && is_complex(C.type)};
    if (u->is_hermitian && a->beta != 0)
        make_diagonal_real(j, C); /* cuBLAS takes that for granted */
    if (j->operand_count == 2)
        return A.data != NULL;
    const operand B = j->operands[2];
    const bool is_alike = B.seen.transposed == A.seen.transposed && B.seen.conjugated == A.seen.conjugated;
    u->B = is_alike ? B : copy_stored_like(j, B, A.seen);
    return A.data && u->B.data;
}

static void on_cpu(job *j)
{
    update u;
    if (!unfold(j, &u))
        return;
#define RANK_K(routine, alpha, beta)                                                                              \
    routine(CblasColMajor, cblas_triangle(u.C), cblas_op(u.A), u.A.rows, u.A.cols, alpha, u.A.data, u.A.ld, beta, \
            u.C.data, u.C.ld)
#define RANK_2K(routine, alpha, beta)                                                                                 \
    routine(CblasColMajor, cblas_triangle(u.C), cblas_op(u.A), u.A.rows, u.A.cols, alpha, u.A.data, u.A.ld, u.B.data, \
            u.B.ld, beta, u.C.data, u.C.ld)
    if (u.is_hermitian && u.B.data)
        is_single(u.C.type) ? RANK_2K(cblas_cher2k, &u.alpha, u.beta.s) : RANK_2K(cblas_zher2k, &u.alpha, u.beta.d);
    else if (u.is_hermitian)
        is_single(u.C.type) ? RANK_K(cblas_cherk, u.alpha.s, u.beta.s) : RANK_K(cblas_zherk, u.alpha.d, u.beta.d);
    else if (u.B.data)
        BY_TYPE(u.C.type, RANK_2K(cblas_ssyr2k, u.alpha.s, u.beta.s), RANK_2K(cblas_dsyr2k, u.alpha.d, u.beta.d),
                RANK_2K(cblas_csyr2k, &u.alpha, &u.beta), RANK_2K(cblas_zsyr2k, &u.alpha, &u.beta));
    else
        BY_TYPE(u.C.type, RANK_K(cblas_ssyrk, u.alpha.s, u.beta.s), RANK_K(cblas_dsyrk, u.alpha.d, u.beta.d),
                RANK_K(cblas_csyrk, &u.alpha, &u.beta), RANK_K(cblas_zsyrk, &u.alpha, &u.beta));
#undef RANK_K
#undef RANK_2K
}

#ifdef HAVE_CUDA
static cublasStatus_t call_cublas(cublasHandle_t blas, update u)
{
#define RANK_K(routine)                                                                                         \
    routine(blas, cublas_triangle(u.C), cublas_op(u.A), u.A.rows, u.A.cols, (void *)&u.alpha, u.A.data, u.A.ld, \
            (void *)&u.beta, u.C.data, u.C.ld)
#define RANK_2K(routine)                                                                                        \
    routine(blas, cublas_triangle(u.C), cublas_op(u.A), u.A.rows, u.A.cols, (void *)&u.alpha, u.A.data, u.A.ld, \
            u.B.data, u.B.ld, (void *)&u.beta, u.C.data, u.C.ld)
    if (u.is_hermitian && u.B.data)
        return is_single(u.C.type) ? RANK_2K(cublasCher2k) : RANK_2K(cublasZher2k);
    if (u.is_hermitian)
        return is_single(u.C.type) ? RANK_K(cublasCherk) : RANK_K(cublasZherk);
    if (u.B.data)
        return BY_TYPE(u.C.type, RANK_2K(cublasSsyr2k), RANK_2K(cublasDsyr2k), RANK_2K(cublasCsyr2k),
                       RANK_2K(cublasZsyr2k));
    return BY_TYPE(u.C.type, RANK_K(cublasSsyrk), RANK_K(cublasDsyrk), RANK_K(cublasCsyrk), RANK_K(cublasZsyrk));
#undef RANK_K
#undef RANK_2K
}

/* cuBLAS's updates stay in plain float. To follow the job's math they are made of products: halved down to this order,
 * and then computed in full. */
enum { LARGEST_SQUARE = 2048, CUT_MULTIPLE = 128 };

static update diagonal_block(update u, int first, int order)
{
    u.A = slice(true, u.A, first, order);
    u.B = u.B.data ? slice(true, u.B, first, order) : u.B;
    u.C = operand_part(u.C, first, first, order, order);
    return u;
}

/* For the rectangle with the rows of one diagonal block and the columns of another. */
static void update_rectangle(job *j, const update *beside, const update *above, tg_scalar beta, operand C)
{
    const update_arguments *a = j->arguments;
    multiply(j, a->alpha, beside->A, mirrored_operand(a->kind, above->B.data ? above->B : above->A), beta, C);
    if (beside->B.data)
        multiply(j, beside->is_hermitian ? conj(a->alpha) : a->alpha, beside->B, mirrored_operand(a->kind, above->A), 1,
                 C);
}

/* Returns false when there is no room. */
static bool update_through_square(job *j, update u)
{
    const tg_scalar beta = ((const update_arguments *)j->arguments)->beta;
    const int n = u.C.rows;
    const operand square = {job_optional_scratch(j, type_size(u.C.type) * n * n), u.C.type, n, n, n, plain_look()};
    if (!square.data)
        return false;
    update_rectangle(j, &u, &u, 0, square);
    assign(j, (assignment){.source = strided_of(square),
                           .target = strided_of(u.C),
                           .rows = n,
                           .cols = n,
                           .alpha = {1, 0},
                           .beta = {creal(beta), cimag(beta)},
                           .real_diagonal = u.is_hermitian});
    job_free_last_scratch(j);
    return true;
}

/* Emulation is never so fast as to pay for the other half of a square. */
static bool suits_square(const job *j, update u)
{
    return u.C.rows <= LARGEST_SQUARE && j->math != MATH_EMULATED &&
           takes_matrix_units(j, u.C.type, u.C.rows, u.C.rows, u.A.cols);
}

static void update_triangle(job *j, update u)
{
    const int cut = u.C.rows / 2 / CUT_MULTIPLE * CUT_MULTIPLE, rest = u.C.rows - cut;
    if (u.C.rows <= LARGEST_SQUARE || !takes_matrix_units(j, u.C.type, rest, cut, u.A.cols)) {
        if (!suits_square(j, u) || !update_through_square(j, u))
            check_cublas(j, call_cublas(cublas_for(j), u));
        return;
    }
    const tg_scalar beta = ((const update_arguments *)j->arguments)->beta;
    const update first = diagonal_block(u, 0, cut), second = diagonal_block(u, cut, rest);
    if (look_is_lower(u.C.seen))
        update_rectangle(j, &second, &first, beta, operand_part(u.C, cut, 0, rest, cut));
    else
        update_rectangle(j, &first, &second, beta, operand_part(u.C, 0, cut, cut, rest));
    update_triangle(j, first);
    update_triangle(j, second);
}

static void on_gpu(job *j)
{
    update u;
    if (unfold(j, &u))
        update_triangle(j, u);
}
#endif

void task_rank_update(call *c, symmetry kind, tg_scalar alpha, view A, view B, tg_scalar beta, view C)
{
#define NAMED(text)                                                       \
    {                                                                     \
        .name = (text), .cpu = on_cpu, .gpu = GPU_BODY(on_gpu), .rank = 2 \
    }
    static const codelet rank_k[] = {[SYMMETRIC] = NAMED("syrk"), [HERMITIAN] = NAMED("herk")};
    static const codelet rank_2k[] = {[SYMMETRIC] = NAMED("syr2k"), [HERMITIAN] = NAMED("her2k")};
#undef NAMED
    update_arguments a = {alpha, beta, kind};
    /* The transpose of a Hermitian matrix is its conjugate, and that of a symmetric one is itself. */
    if (C.look.conjugated != (C.look.transposed && kind == HERMITIAN)) {
        a = (update_arguments){conj(alpha), conj(beta), kind};
        A = conjugated(A);
        B = conjugated(B);
    }
    const addition adds = kind == HERMITIAN ? ADDS_HERMITIAN : ADDS;
    task_submit(c, &(task){B.storage ? &rank_2k[kind] : &rank_k[kind],
                           {{as_stored(C), mode_for_factor(beta)}, {A, READS}, {B, B.storage ? READS : UNUSED}},
                           &a,
                           sizeof a,
                           work_on(HERK, C.type, C.rows, C.cols, A.cols + B.cols),
                           .addition = beta == 1 ? adds : NO_ADDITION});
}

void task_herk(call *c, double alpha, view A, double beta, view C)
{
    task_rank_update(c, HERMITIAN, alpha, A, (view){0}, beta, C);
}
