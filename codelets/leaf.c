#include "codelets/leaf.h"

#include "codelets/assign.h"

scalar scalar_of(tg_type type, tg_scalar value)
{
    return is_single(type) ? (scalar){.c = (float complex)value} : (scalar){.z = value};
}

operand with_other_conjugation(job *j, operand A)
{
    const bool turned = A.seen.transposed;
    operand copy = job_scratch_tile(j, A.type, turned ? A.cols : A.rows, turned ? A.rows : A.cols);
    copy.rows = A.rows;
    copy.cols = A.cols;
    copy.seen = A.seen;
    copy.seen.conjugated = !A.seen.conjugated;
    if (copy.data)
        copy_operand(j, A, copy);
    return copy;
}

operand as_blas_input(job *j, operand A)
{
    return A.seen.conjugated && !A.seen.transposed ? with_other_conjugation(j, A) : A;
}

enum CBLAS_TRANSPOSE cblas_op(operand A)
{
    return !A.seen.transposed ? CblasNoTrans : A.seen.conjugated ? CblasConjTrans : CblasTrans;
}

enum CBLAS_UPLO cblas_triangle(operand A)
{
    return look_is_stored_lower(A.seen) ? CblasLower : CblasUpper;
}
