#include "codelets/leaf.h"

#include "codelets/elements/assign.h"
#include "runtime/determinism.h"

scalar scalar_of(tg_type type, tg_scalar value)
{
    /* Adding 0 turns -0 into 0. cuBLAS reads an output whose beta has a negative zero in it. */
    if (type != TG_DOUBLE && type != TG_COMPLEX_DOUBLE)
        return (scalar){.c = CMPLXF((float)creal(value) + 0.0F, (float)cimag(value) + 0.0F)};
    return (scalar){.z = CMPLX(creal(value) + 0.0, cimag(value) + 0.0)};
}

operand copy_stored_like(job *j, operand A, look like)
{
    operand copy = job_scratch_tile(j, A.type, like.transposed ? A.cols : A.rows, like.transposed ? A.rows : A.cols);
    copy.rows = A.rows;
    copy.cols = A.cols;
    copy.seen = A.seen;
    copy.seen.transposed = like.transposed;
    copy.seen.conjugated = like.conjugated;
    if (copy.data)
        copy_operand(j, A, copy);
    return copy;
}

operand with_other_conjugation(job *j, operand A)
{
    return copy_stored_like(j, A, (look){.transposed = A.seen.transposed, .conjugated = !A.seen.conjugated});
}

operand as_blas_input(job *j, operand A)
{
    return A.seen.conjugated && !A.seen.transposed ? with_other_conjugation(j, A) : A;
}

operand operand_part(operand A, int row, int col, int rows, int cols)
{
    const int64_t offset = A.seen.transposed ? (int64_t)row * A.ld + col : (int64_t)col * A.ld + row;
    return (operand){
        (char *)A.data + offset * type_size(A.type), A.type, A.ld, rows, cols, look_from(A.seen, row, col)};
}

operand upper_operand(operand A)
{
    A.seen = (look){0, OPEN_BAND, 0, A.seen.transposed, A.seen.conjugated, false};
    return A;
}

operand unit_lower_operand(operand A)
{
    A.seen = (look){-OPEN_BAND, 0, 0, A.seen.transposed, A.seen.conjugated, true};
    return A;
}

void zero_operand(const job *j, operand A)
{
    operand zeros = A;
    zeros.seen = (look){.lowest = 1, .highest = 0};
    copy_operand(j, zeros, A);
}

/* Tiles that were allocated one by one may be neighbours by chance, and a product of both rounds differently. */
bool continues(operand A, operand next)
{
    return !is_deterministic() && next.data == operand_part(A, A.rows, 0, 0, 0).data && next.ld == A.ld &&
           (A.seen.transposed || next.rows <= A.ld - A.rows);
}

int join_neighbours(operand strip[], int length)
{
    int count = 0;
    for (int i = 0; i < length; i++) {
        if (count > 0 && continues(strip[count - 1], strip[i]))
            strip[count - 1].rows += strip[i].rows;
        else
            strip[count++] = strip[i];
    }
    return count;
}

operand pack_strip(job *j, const operand strip[], int length)
{
    int rows = 0;
    for (int i = 0; i < length; i++)
        rows += strip[i].rows;
    const operand packed = job_scratch_tile(j, strip->type, rows, strip->cols);
    for (int i = 0, row = 0; packed.data && i < length; row += strip[i++].rows)
        copy_operand(j, strip[i], operand_part(packed, row, 0, strip[i].rows, packed.cols));
    return packed;
}

void unpack_strip(const job *j, operand packed, const operand strip[], int length)
{
    for (int i = 0, row = 0; i < length; row += strip[i++].rows)
        copy_operand(j, operand_part(packed, row, 0, strip[i].rows, packed.cols), strip[i]);
}

enum CBLAS_TRANSPOSE cblas_op(operand A)
{
    return !A.seen.transposed ? CblasNoTrans : A.seen.conjugated ? CblasConjTrans : CblasTrans;
}

enum CBLAS_UPLO cblas_triangle(operand A)
{
    return look_is_stored_lower(A.seen) ? CblasLower : CblasUpper;
}
