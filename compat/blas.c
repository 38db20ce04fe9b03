/* Level-3 BLAS and PBLAS. */
#include "compat/arguments.h"

typedef tg_status symmetric_product(tg_context *, tg_side, tg_scalar, tg_matrix, tg_matrix, tg_scalar, tg_matrix);
typedef tg_status triangular_operation(tg_context *, tg_side, tg_scalar, tg_matrix, tg_matrix);

static void gemm(request *r)
{
    const tg_op of_a = read_op(r, "NTC", "NTC"), of_b = read_op(r, "NTC", "NTC");
    const int64_t m = read_size(r), n = read_size(r), k = read_size(r);
    const tg_scalar alpha = read_scalar(r);
    const tg_matrix *A = read_factor(r, of_a, m, k), *B = read_factor(r, of_b, k, n);
    const tg_scalar beta = read_scalar(r);
    const tg_matrix *C = read_matrix(r, OUTPUT, m, n);
    if (accepted(r))
        submit(r, tegula.gemm(r->ctx, alpha, *A, *B, beta, *C));
}

static void multiply_symmetric(request *r, symmetric_product *multiply)
{
    const tg_side side = read_side(r);
    triangle_of *uplo = read_uplo(r);
    const int64_t m = read_size(r), n = read_size(r);
    const tg_scalar alpha = read_scalar(r);
    const tg_matrix *A = read_triangle(r, INPUT, uplo, side == TG_LEFT ? m : n), *B = read_matrix(r, INPUT, m, n);
    const tg_scalar beta = read_scalar(r);
    const tg_matrix *C = read_matrix(r, OUTPUT, m, n);
    if (accepted(r))
        submit(r, multiply(r->ctx, side, alpha, *A, *B, beta, *C));
}

static void symm(request *r)
{
    multiply_symmetric(r, tegula.symm);
}

static void hemm(request *r)
{
    multiply_symmetric(r, tegula.hemm);
}

static void update_by_one(request *r, bool is_hermitian)
{
    triangle_of *uplo = read_uplo(r);
    const tg_op op = read_op(r, "NTC", is_hermitian ? "NC" : "NT");
    const int64_t n = read_size(r), k = read_size(r);
    const tg_scalar alpha = is_hermitian ? read_real(r) : read_scalar(r);
    const tg_matrix *A = read_factor(r, op, n, k);
    const tg_scalar beta = is_hermitian ? read_real(r) : read_scalar(r);
    const tg_matrix *C = read_triangle(r, OUTPUT, uplo, n);
    if (accepted(r))
        submit(r, is_hermitian ? tegula.herk(r->ctx, (double)alpha, *A, (double)beta, *C)
                               : tegula.syrk(r->ctx, alpha, *A, beta, *C));
}

static void syrk(request *r)
{
    update_by_one(r, false);
}

static void herk(request *r)
{
    update_by_one(r, true);
}

static void update_by_two(request *r, bool is_hermitian)
{
    triangle_of *uplo = read_uplo(r);
    const tg_op op = read_op(r, "NTC", is_hermitian ? "NC" : "NT");
    const int64_t n = read_size(r), k = read_size(r);
    const tg_scalar alpha = read_scalar(r);
    const tg_matrix *A = read_factor(r, op, n, k), *B = read_factor(r, op, n, k);
    const tg_scalar beta = is_hermitian ? read_real(r) : read_scalar(r);
    const tg_matrix *C = read_triangle(r, OUTPUT, uplo, n);
    if (accepted(r))
        submit(r, is_hermitian ? tegula.her2k(r->ctx, alpha, *A, *B, (double)beta, *C)
                               : tegula.syr2k(r->ctx, alpha, *A, *B, beta, *C));
}

static void syr2k(request *r)
{
    update_by_two(r, false);
}

static void her2k(request *r)
{
    update_by_two(r, true);
}

static void apply_triangle(request *r, triangular_operation *apply)
{
    const tg_side side = read_side(r);
    triangle_of *uplo = read_uplo(r);
    const tg_op op = read_op(r, "NTC", "NTC");
    const bool is_unit = read_letter(r, "UN") == 'U';
    const int64_t m = read_size(r), n = read_size(r);
    const tg_scalar alpha = read_scalar(r);
    const tg_matrix *A = read_triangle(r, INPUT, uplo, side == TG_LEFT ? m : n), *B = read_matrix(r, OUTPUT, m, n);
    if (accepted(r))
        submit(r, apply(r->ctx, side, alpha, with_op(op, is_unit ? tegula.unit(*A) : *A), *B));
}

static void trmm(request *r)
{
    apply_triangle(r, tegula.trmm);
}

static void trsm(request *r)
{
    apply_triangle(r, tegula.trsm);
}

const routine gemm_routine = {gemm, PRODUCTS, 2, 3};
const routine symm_routine = {symm, PRODUCTS, 2, 2};
const routine hemm_routine = {hemm, PRODUCTS, 2, 2};
const routine syrk_routine = {syrk, PRODUCTS, 2, 2};
const routine herk_routine = {herk, PRODUCTS, 2, 2};
const routine syr2k_routine = {syr2k, PRODUCTS, 2, 2};
const routine her2k_routine = {her2k, PRODUCTS, 2, 2};
const routine trmm_routine = {trmm, SOLVES, 4, 2};
const routine trsm_routine = {trsm, SOLVES, 4, 2};
