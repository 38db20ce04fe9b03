#include "codelets/math/widened_product.h"

#include "codelets/elements/assign.h"

/* Of the blocks that are widened at a time: 8 MiB in all. */
enum { BLOCK_SIDE = 1024, BLOCK_DEPTH = 512 };

typedef struct {
    tg_scalar alpha, beta;
    float *for_A, *for_B, *for_sums;
} widening;

static operand floats_like(operand A, float *memory)
{
    return (operand){memory, TG_FLOAT, A.seen.transposed ? A.cols : A.rows, A.rows, A.cols, A.seen};
}

static operand widened_in(const job *j, float *memory, operand A)
{
    const operand floats = floats_like(A, memory);
    copy_operand(j, A, floats);
    return floats;
}

static void multiply_block(job *j, const widening *w, operand A, operand B, operand C)
{
    const bool is_rounded = C.type != TG_FLOAT;
    const operand sums = is_rounded ? floats_like(C, w->for_sums) : C;
    if (is_rounded && w->beta != 0)
        copy_operand(j, C, sums);
    for (int first = 0, depth = 0; first < A.cols; first += depth) {
        depth = (int)min64(BLOCK_DEPTH, A.cols - first);
        multiply(j, w->alpha, widened_in(j, w->for_A, operand_part(A, 0, first, A.rows, depth)),
                 widened_in(j, w->for_B, operand_part(B, first, 0, depth, B.cols)), first == 0 ? w->beta : 1, sums);
    }
    if (is_rounded)
        copy_operand(j, sums, C);
}

void multiply_widened(job *j, tg_scalar alpha, operand A, operand B, tg_scalar beta, operand C)
{
    const int64_t m = min64(C.rows, BLOCK_SIDE), n = min64(C.cols, BLOCK_SIDE), k = min64(A.cols, BLOCK_DEPTH);
    float *memory = job_scratch(j, (m * k + k * n + m * n) * type_size(TG_FLOAT));
    if (!memory)
        return;
    const widening w = {alpha, beta, memory, memory + m * k, memory + m * k + k * n};
    for (int col = 0, cols = 0; col < C.cols; col += cols) {
        cols = (int)min64(n, C.cols - col);
        for (int row = 0, rows = 0; row < C.rows; row += rows) {
            rows = (int)min64(m, C.rows - row);
            multiply_block(j, &w, operand_part(A, row, 0, rows, A.cols), operand_part(B, 0, col, B.rows, cols),
                           operand_part(C, row, col, rows, cols));
        }
    }
    job_free_last_scratch(j);
}
