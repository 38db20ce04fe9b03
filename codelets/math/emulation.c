#include "codelets/math/emulation.h"

#include "codelets/blas/gpu_product.h"
#include "codelets/math/emulation_kernel.h"
#include "codelets/math/parts.h"
#include "runtime/workers.h"

typedef struct {
    char *for_A, *for_B, *for_sums;
    int run;
} emulation;

static int reals_in(tg_type type)
{
    return is_complex(type) ? 2 : 1;
}

static int padded(int64_t count)
{
    return (int)divide_up(count, PARTS_PADDING) * PARTS_PADDING;
}

bool takes_matrix_units(const job *j, tg_type type, int m, int n, int k)
{
    if (j->math == MATH_DEFAULT || !is_single(type) || m == 0 || n == 0 || k == 0 || !has_bfloat16_units())
        return false;
    const int64_t reals = reals_in(type);
    return j->math != MATH_EMULATED ||
           is_faster_emulated(&workers_machine()->processors[ON_GPU], reals * m, n, reals * k);
}

static operand parts_like(operand source, void *memory, int rows, int cols)
{
    look seen = plain_look();
    seen.transposed = source.seen.transposed;
    return (operand){memory, TG_BFLOAT16, seen.transposed ? cols : rows, rows, cols, seen};
}

static operand columns_of(operand A, int first, int count)
{
    return operand_part(A, 0, first, A.rows, count);
}

static operand rows_of(operand B, int first, int count)
{
    return operand_part(B, first, 0, count, B.cols);
}

/* A's parts lie in the order high, middle, low, and B's in the opposite one, so that the terms of each magnitude are
 * one product. The three smallest terms are left out: together they are at most one rounding of float. */
static void add_panel(job *j, const emulation *e, operand A, operand B, bool is_first, operand sums)
{
    const int k = padded((int64_t)A.cols * reals_in(A.type));
    const operand left = parts_like(A, e->for_A, sums.rows, PARTS_OF_A_FLOAT * k),
                  right = parts_like(B, e->for_B, PARTS_OF_A_FLOAT * k, sums.cols);
    const operand of_A[] = {columns_of(left, 0, k), columns_of(left, k, k), columns_of(left, 2 * k, k)},
                  of_B[] = {rows_of(right, 2 * k, k), rows_of(right, k, k), rows_of(right, 0, k)};
    launch_split(&A, true, of_A, j->stream);
    launch_split(&B, false, of_B, j->stream);

    const scalar one = scalar_of(TG_FLOAT, 1);
    gpu_product(j, false, scalar_of(TG_FLOAT, 1.0 / PART_FACTOR / PART_FACTOR), left, right,
                scalar_of(TG_FLOAT, is_first ? 0 : 1), sums);
    gpu_product(j, false, scalar_of(TG_FLOAT, 1.0 / PART_FACTOR), columns_of(left, 0, 2 * k), rows_of(right, k, 2 * k),
                one, sums);
    for (int first = 0, run = even_share(k, e->run, RUN_MULTIPLE); first < k; first += run) {
        const int length = (int)min64(run, k - first);
        gpu_product(j, false, one, columns_of(of_A[0], first, length), rows_of(of_B[0], first, length), one, sums);
    }
}

/* They stay apart from C, so that it is rounded once, and is still there if they prove useless. */
static operand emulated_sums(job *j, const emulation *e, int depth, operand A, operand B)
{
    const int rows = padded((int64_t)A.rows * reals_in(A.type));
    const operand sums = {e->for_sums, TG_FLOAT, rows, rows, padded(B.cols), plain_look()};
    for (int first = 0, count = 0; first < A.cols; first += count) {
        count = (int)min64(depth, A.cols - first);
        add_panel(j, e, columns_of(A, first, count), rows_of(B, first, count), first == 0, sums);
    }
    return sums;
}

static float_factor factor_of(tg_type type, scalar value)
{
    return (float_factor){value.s, is_complex(type) ? cimagf(value.c) : 0};
}

bool multiply_emulated(job *j, scalar alpha, operand A, operand B, scalar beta, operand C)
{
    const int reals = reals_in(C.type);
    const emulated_block block = block_to_emulate((int64_t)reals * C.rows, C.cols, (int64_t)reals * A.cols);
    const int64_t line_bytes = PARTS_OF_A_FLOAT * type_size(TG_BFLOAT16) * block.depth,
                  sum_bytes = type_size(TG_FLOAT) * block.rows * block.cols;
    char *memory = job_optional_scratch(j, sum_bytes + line_bytes * (block.rows + block.cols));
    if (!memory)
        return false;
    const emulation e = {memory + sum_bytes, memory + sum_bytes + line_bytes * block.rows, memory,
                         emulated_run((int64_t)reals * A.cols)};
    for (int col = 0, cols = 0; col < C.cols; col += cols) {
        cols = (int)min64(block.cols, C.cols - col);
        for (int row = 0, rows = 0; row < C.rows; row += rows) {
            rows = (int)min64(block.rows / reals, C.rows - row);
            const operand left = rows_of(A, row, rows), right = columns_of(B, col, cols),
                          result = operand_part(C, row, col, rows, cols),
                          sums = emulated_sums(j, &e, block.depth / reals, left, right);
            launch_delivery(&sums, factor_of(C.type, alpha), &left, &right, factor_of(C.type, beta), &result,
                            j->stream);
        }
    }
    job_free_last_scratch(j);
    return true;
}
