#include "codelets/blas/gpu_product.h"

#include "codelets/blas/lt/choice.h"
#include "runtime/lane.h"
#include "runtime/log.h"

static tg_beta_kind kind_of_beta(tg_type type, scalar beta)
{
    const tg_scalar value = is_blas_type(type) ? BY_TYPE(type, beta.s, beta.d, beta.c, beta.z) : beta.s;
    return value == 0 ? TG_BETA_ZERO : value == 1 ? TG_BETA_ONE : TG_BETA_ANY;
}

static lt_shape shape_of(const job *j, bool in_tf32, operand A, operand B, scalar beta, operand C)
{
    return (lt_shape){.m = C.rows,
                      .n = C.cols,
                      .k = A.cols,
                      .lda = A.ld,
                      .ldb = B.ld,
                      .ldc = C.ld,
                      .alignment_a = lt_alignment(A.data),
                      .alignment_b = lt_alignment(B.data),
                      .alignment_c = lt_alignment(C.data),
                      .input_type = (uint8_t)A.type,
                      .result_type = (uint8_t)C.type,
                      .op_a = (uint8_t)cublas_op(A),
                      .op_b = (uint8_t)cublas_op(B),
                      .beta = (uint8_t)kind_of_beta(C.type, beta),
                      .in_tf32 = in_tf32,
                      .multiprocessors = j->shares > 1 ? hardware_for(j)->multiprocessors / j->shares : 0};
}

static void log_choice(const lt_shape *shape, const lt_choice *choice)
{
    const lt_settings settings = lt_settings_in(&choice->kernel.algorithm);
    const tg_extents block = lt_block(settings);
    log_line(TG_LOG_DECISIONS,
             "products of %d x %d x %d in %s: algorithm %d by %s, with blocks of %d x %d and split-k %d", shape->m,
             shape->n, shape->k, lt_matmul(shape).precision, settings.id,
             choice->origin == PICKED ? "the model" : "cuBLASLt", block.m, block.n, settings.split_k);
}

static lt_choice choice_for(const job *j, const lt_shape *shape, lt_problem *described)
{
    lt_choice choice;
    if (lt_choices_find(kernel_choices_for(j), shape, &choice))
        return choice;
    choice = lt_choose(cublaslt_for(j), hardware_for(j), shape, described);
    lt_choices_keep(kernel_choices_for(j), shape, &choice);
    if (choice.origin != NO_KERNEL && log_is_on(TG_LOG_DECISIONS))
        log_choice(shape, &choice);
    return choice;
}

/* False, with nothing launched, when there is no kernel, no room for its workspace, or cuBLASLt refuses it after all.
 */
static bool run_chosen(const job *j, const lt_shape *shape, lt_operands operands)
{
    lt_problem described;
    if (!check_cublas(j, lt_describe(shape, &described)))
        return false;
    const lt_choice choice = choice_for(j, shape, &described);
    const size_t bytes = choice.kernel.workspace;
    void *workspace = bytes > 0 ? lane_allocate(j, bytes, false) : NULL;
    if (choice.origin == NO_KERNEL || (bytes > 0 && !workspace))
        return false;
    const cublasStatus_t status =
        lt_run(cublaslt_for(j), &described, &choice.kernel.algorithm, operands, workspace, bytes, j->stream);
    if (workspace)
        lane_free(j, workspace);
    if (status == CUBLAS_STATUS_NOT_SUPPORTED)
        return false;
    check_cublas(j, status);
    return true;
}

void gpu_product(const job *j, bool in_tf32, scalar alpha, operand A, operand B, scalar beta, operand C)
{
    const lt_shape shape = shape_of(j, in_tf32, A, B, beta, C);
    const lt_operands operands = {&alpha, A.data, B.data, &beta, .C = C.data};
    const bool is_empty = shape.m == 0 || shape.n == 0 || shape.k == 0;
    if (is_empty || !run_chosen(j, &shape, operands))
        check_cublas(j, lt_run_default(cublas_for(j), &shape, operands));
}

bool gpu_product_plus(const job *j, scalar alpha, operand A, operand B, scalar beta, const void *addend, operand C)
{
    const lt_shape shape = shape_of(j, false, A, B, beta, C);
    return run_chosen(j, &shape, (lt_operands){&alpha, A.data, B.data, &beta, C.data, addend});
}
