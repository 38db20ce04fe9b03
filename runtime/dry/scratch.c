#include "runtime/dry/scratch.h"

#include "heuristics/emulation.h"
#include "heuristics/matmul/backends.h"

/* The widest block that the codelets hold on the side: of a symmetric triangle, of the vendor's Cholesky, or of narrow
 * numbers as floats. Emulation works on larger ones, in three parts of two bytes. */
enum { BLOCK = 1024, BYTES_OF_PARTS = 6, MOST_PARTIAL_SUMS = 8 };

static double block_bytes(view A, int64_t most_rows, int64_t most_cols)
{
    return view_bytes(part(A, 0, 0, min64(A.rows, most_rows), min64(A.cols, most_cols)));
}

/* Inputs that BLAS cannot take as they are. */
static double copied_inputs(const task *t)
{
    double bytes = 0;
    for (int i = 0; i < MOST_OPERANDS && t->operands[i].mode == READS; i++) {
        const view A = t->operands[i].tile;
        if (is_complex(A.type) && (A.look.conjugated || A.look.transposed))
            bytes += view_bytes(A);
        if (t->work.kind == GEMM && !is_full(A))
            bytes += block_bytes(A, BLOCK, BLOCK);
    }
    return bytes;
}

static bool is_turned(view A)
{
    return A.look.transposed || A.look.conjugated;
}

/* At most the reflectors' top square and their conjugates, and the sums of the cores that share the product. */
static double for_reflectors(const task *t, bool on_gpu)
{
    if (!t->codelet->has_reflectors)
        return 0;
    const view W = t->operands[0].tile, V = t->strip->tile;
    const bool is_copied = is_complex(V.type) && (is_turned(V) || is_turned(W));
    const int64_t rows = W.rows + (is_copied ? max64(t->work.m, t->work.k) : 0);
    return (double)(rows * W.rows * type_size(W.type)) + (on_gpu ? 0 : MOST_PARTIAL_SUMS * view_bytes(W));
}

static double widened_blocks(work w)
{
    const int64_t m = min64(w.m, BLOCK), n = min64(w.n, BLOCK), k = min64(w.k, BLOCK);
    return (double)((m * k + k * n + m * n) * type_size(TG_FLOAT));
}

static double emulated_blocks(work w)
{
    const int64_t reals = w.is_complex ? 2 : 1, depth = w.kind == GEMM || w.kind == HERK ? w.k : w.m;
    const int64_t m = min64(reals * w.m + PARTS_PADDING, EMULATED_SIDE), n = min64(w.n + PARTS_PADDING, EMULATED_SIDE),
                  k = min64(reals * depth + PARTS_PADDING, EMULATED_DEPTH);
    return (double)(m * n * type_size(TG_FLOAT) + (m + n) * k * BYTES_OF_PARTS);
}

static double for_operands(const task *t, view output, bool on_gpu)
{
    switch (t->work.kind) {
    case GEMM:
    case HERK:
        return copied_inputs(t) + for_reflectors(t, on_gpu) +
               (is_blas_type(t->operands[0].tile.type) ? 0 : widened_blocks(t->work));
    case TRSM:
        return copied_inputs(t) + (on_gpu ? view_bytes(output) : 0);
    case POTRF:
        return on_gpu ? block_bytes(output, output.rows, BLOCK) : 0;
    case GETRF:
        return t->strip->tile.look.transposed || (on_gpu && t->strip_length > 1) ? work_bytes(t->work) : 0;
    case GEQRF:
        return (t->strip_length > 1 || is_turned(t->strip->tile) ? work_bytes(t->work) : 0) + 2 * view_bytes(output) +
               (on_gpu ? SPLIT_WORKSPACE : MOST_PARTIAL_SUMS * view_bytes(output) / 4);
    case ROW_MOVES:
        return view_bytes(output);
    default:
        return is_turned(output) || !is_full(output) ? view_bytes(output) : 0;
    }
}

double scratch_bytes(const task *t, processor_kind where, math_mode math)
{
    const bool has_gpu_products = where == ON_GPU && work_flops(t->work) > 0;
    const bool may_emulate = has_gpu_products && (math == MATH_EMULATED || math == MATH_EMULATED_EAGER) &&
                             is_single(operand_at(t, operand_count(t) - 1).tile.type);
    return t->scratch[where] + for_operands(t, operand_at(t, output_index(t)).tile, where == ON_GPU) +
           (has_gpu_products ? SPLIT_WORKSPACE : 0) + (may_emulate ? emulated_blocks(t->work) : 0);
}
