#include "tools/bench/bench.h"

static tg_status potrf(operands m)
{
    return tg_potrf(NULL, tg_lower(m.C));
}

static tg_status potrs(operands m)
{
    return tg_potrs(NULL, tg_lower(m.A), m.C);
}

static tg_status getrf(operands m)
{
    return tg_getrf(NULL, m.C, m.pivots);
}

static tg_status getrs(operands m)
{
    return tg_getrs(NULL, TG_PLAIN, m.A, m.pivots, m.C);
}

static tg_status gemm(operands m)
{
    return tg_gemm(NULL, 1, m.A, m.A, 1, m.C);
}

static tg_status hemm(operands m)
{
    return tg_hemm(NULL, TG_LEFT, 1, tg_lower(m.A), m.A, 1, m.C);
}

static tg_status herk(operands m)
{
    return tg_herk(NULL, 1, m.A, 1, tg_lower(m.C));
}

static tg_status her2k(operands m)
{
    return tg_her2k(NULL, 1, m.A, m.A, 1, tg_lower(m.C));
}

static tg_status trmm(operands m)
{
    return tg_trmm(NULL, TG_LEFT, 1, tg_lower(m.A), m.C);
}

static tg_status trsm(operands m)
{
    return tg_trsm(NULL, TG_LEFT, 1, tg_lower(m.A), m.C);
}

static tg_status add(operands m)
{
    return tg_add(NULL, 1, m.A, 1, m.C);
}

static tg_status copy(operands m)
{
    return tg_copy(NULL, tg_transpose(m.A), m.C);
}

static tg_status laset(operands m)
{
    return tg_laset(NULL, 0, 1, m.C);
}

static tg_status norm(operands m)
{
    return tg_norm(NULL, TG_NORM_FROBENIUS, m.A, m.C);
}

static tg_status copy_and_potrf(operands m)
{
    const tg_status status = tg_copy(NULL, m.A, m.C);
    return status ? status : potrf(m);
}

const routine routines[ROUTINE_COUNT] = {
    [POTRF] = {"potrf", 1.0 / 3, 0, 0, potrf},
    [POTRS] = {"potrs", 0, 0, SOLVED_COLUMNS, potrs},
    [GETRF] = {"getrf", 2.0 / 3, 0, 0, getrf},
    [GETRS] = {"getrs", 0, 0, SOLVED_COLUMNS, getrs},
    [GEMM] = {"gemm", 2, 0, 0, gemm},
    [HEMM] = {"hemm", 2, 0, 0, hemm},
    [HERK] = {"herk", 1, 0, 0, herk},
    [HER2K] = {"her2k", 2, 0, 0, her2k},
    [TRMM] = {"trmm", 1, 0, 0, trmm},
    [TRSM] = {"trsm", 1, 0, 0, trsm},
    [ADD] = {"add", 0, 0, 0, add},
    [COPY] = {"copy", 0, 0, 0, copy},
    [LASET] = {"laset", 0, 0, 0, laset},
    [NORM] = {"norm", 0, 1, 1, norm},
    [COPY_POTRF] = {"copy+potrf", 1.0 / 3, 0, 0, copy_and_potrf},
};
