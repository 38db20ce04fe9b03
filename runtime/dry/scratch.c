#include "runtime/dry/scratch.h"

#include <math.h>

/* The widest block that a product with a symmetric triangle, or the vendor's Cholesky, holds on the side. */
enum { BLOCK = 1024 };

static double inputs_that_blas_cannot_take(const task *t)
{
    double bytes = 0;
    for (int i = 0; i < MOST_OPERANDS && t->operands[i].mode == READS; i++) {
        const view A = t->operands[i].tile;
        if (is_complex(A.type) && (A.look.conjugated || A.look.transposed))
            bytes += view_bytes(A);
        if (t->work.kind == GEMM && !is_full(A))
            bytes += view_bytes(part(A, 0, 0, min64(A.rows, BLOCK), min64(A.cols, BLOCK)));
    }
    return bytes;
}

double scratch_bytes(const task *t, processor_kind where, math_mode math)
{
    const work w = t->work;
    const view output = operand_at(t, output_index(t)).tile;
    const bool on_gpu = where == ON_GPU;
    (void)math;
    switch (w.kind) {
    case GEMM:
    case HERK:
        return inputs_that_blas_cannot_take(t);
    case TRSM:
        return inputs_that_blas_cannot_take(t) + (on_gpu ? view_bytes(output) : 0);
    case POTRF:
        return on_gpu ? view_bytes(part(output, 0, 0, output.rows, min64(output.cols, BLOCK))) : 0;
    case GETRF:
        return t->strip->tile.look.transposed || (on_gpu && t->strip_length > 1) ? work_bytes(w) : 0;
    case ROW_MOVES:
        return view_bytes(output);
    default:
        return output.look.transposed || output.look.conjugated || !is_full(output) ? view_bytes(output) : 0;
    }
}
