#include "tools/bench/bench.h"

static tg_status potrf(tg_matrix A, tg_matrix C)
{
    (void)A;
    return tg_potrf(NULL, tg_lower(C));
}

static tg_status potrs(tg_matrix A, tg_matrix C)
{
    return tg_potrs(NULL, tg_lower(A), C);
}

static tg_status gemm(tg_matrix A, tg_matrix C)
{
    return tg_gemm(NULL, 1, A, A, 1, C);
}

static tg_status herk(tg_matrix A, tg_matrix C)
{
    return tg_herk(NULL, 1, A, 1, tg_lower(C));
}

static tg_status trsm(tg_matrix A, tg_matrix C)
{
    return tg_trsm(NULL, TG_LEFT, 1, tg_lower(A), C);
}

static tg_status copy(tg_matrix A, tg_matrix C)
{
    return tg_copy(NULL, tg_transpose(A), C);
}

static tg_status laset(tg_matrix A, tg_matrix C)
{
    (void)A;
    return tg_laset(NULL, 0, 1, C);
}

static tg_status norm(tg_matrix A, tg_matrix C)
{
    return tg_norm(NULL, TG_NORM_FROBENIUS, A, C);
}

const routine routines[ROUTINE_COUNT] = {
    [POTRF] = {"potrf", 1.0 / 3, 0, 0, potrf}, [POTRS] = {"potrs", 0, 0, POTRS_COLUMNS, potrs},
    [GEMM] = {"gemm", 2, 0, 0, gemm},          [HERK] = {"herk", 1, 0, 0, herk},
    [TRSM] = {"trsm", 1, 0, 0, trsm},          [COPY] = {"copy", 0, 0, 0, copy},
    [LASET] = {"laset", 0, 0, 0, laset},       [NORM] = {"norm", 0, 1, 1, norm},
};
