/* Unfolds operands into the arguments that BLAS takes. */
#ifndef CODELETS_LEAF_H
#define CODELETS_LEAF_H

#include "codelets/codelets.h"
#include "runtime/task.h"

#ifdef HAVE_CUDA
#include "codelets/gpu_libraries.h"
#endif

#include <cblas.h>
#include <complex.h>

/* A number in whichever of the four types is asked for. Its address suits BLAS and cuBLAS alike. */
typedef union {
    float s;
    double d;
    float complex c;
    _Alignas(16) double complex z;
} scalar;

/* The one switch on type: evaluates the expression for float, double, complex float or complex double. */
#define BY_TYPE(type, s, d, c, z) \
    ((type) == TG_FLOAT ? (s) : (type) == TG_DOUBLE ? (d) : (type) == TG_COMPLEX_FLOAT ? (c) : (z))

/* A float for half and bfloat16. */
scalar scalar_of(tg_type type, tg_scalar value);

typedef struct {
    tg_scalar alpha, beta;
    tg_side side;
} blas_arguments;

/* The same matrix in the job's scratch memory, transposed and conjugated as `like` is. Its data is NULL when that ran
 * out. */
operand copy_stored_like(job *j, operand A, look like);
/* Likewise, with its conjugation flipped. */
operand with_other_conjugation(job *j, operand A);
/* BLAS cannot conjugate without transposing. */
operand as_blas_input(job *j, operand A);

operand operand_part(operand A, int row, int col, int rows, int cols);
/* Of a rectangle. */
operand upper_operand(operand A);
operand unit_lower_operand(operand A);
void zero_operand(const job *j, operand A);

/* Whether `next` lies right below A in memory. */
bool continues(operand A, operand next);
/* Joins the tiles of a strip that are neighbours in memory too. Returns how many operands are left. */
int join_neighbours(operand strip[], int length);
/* A strip as one plain block in the job's scratch memory, whose data is NULL when that ran out, and back. */
operand pack_strip(job *j, const operand strip[], int length);
void unpack_strip(const job *j, operand packed, const operand strip[], int length);

/* Within a running job, wherever that is. A and B are BLAS inputs, and C is as stored. */
void multiply(job *j, tg_scalar alpha, operand A, operand B, tg_scalar beta, operand C);
/* The same, for B = alpha A^-1 B or alpha B A^-1. */
void solve_triangle(job *j, bool left, tg_scalar alpha, operand A, operand B);

enum CBLAS_TRANSPOSE cblas_op(operand A);
enum CBLAS_UPLO cblas_triangle(operand A);

#endif
