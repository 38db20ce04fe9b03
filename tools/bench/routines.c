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

static tg_status geqrf(operands m)
{
    return tg_geqrf(NULL, m.C, m.tau);
}

static tg_status ormqr(operands m)
{
    return tg_ormqr(NULL, TG_LEFT, TG_ADJOINT, m.A, m.tau, m.C);
}

static tg_status orgqr(operands m)
{
    return tg_orgqr(NULL, m.C, m.tau, m.C);
}

static tg_status gels(operands m)
{
    return tg_gels(NULL, m.C, m.b, tg_block(m.b, 0, 0, m.C.cols, 1));
}

static tg_status solve(operands m)
{
    return tg_solve(NULL, m.kept, TG_PLAIN, m.C, m.C);
}

/* On a grid. Elsewhere eigenproblems have a contest of their own. */
static tg_status syevd(operands m)
{
    return tg_syevd(NULL, tg_lower(m.C), 0, m.tau, m.C);
}

static tg_status gemm(operands m)
{
    return tg_gemm(NULL, 1, m.A, m.B.storage ? m.B : m.A, 1, m.C);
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
    [POTRF] = {"potrf", 1.0 / 3, 0, 0, .submit = potrf},
    [POTRS] = {"potrs", 0, 0, SOLVED_COLUMNS, .submit = potrs},
    [GETRF] = {"getrf", 2.0 / 3, 0, 0, .submit = getrf},
    [GETRS] = {"getrs", 0, 0, SOLVED_COLUMNS, .submit = getrs},
    [GEQRF] = {"geqrf", 4.0 / 3, 0, 0, geqrf, 2},
    [ORMQR] = {"ormqr", 2, 0, 0, ormqr, 4},
    [ORGQR] = {"orgqr", 4.0 / 3, 0, 0, orgqr, 2},
    [GELS] = {"gels", 4.0 / 3, 0, 0, gels, 2},
    [CHOLESKY_SOLVE] = {"cholesky-solve", 0, 0, 1, .submit = solve},
    [LU_SOLVE] = {"lu-solve", 0, 0, 1, .submit = solve},
    /* As LAPACK would count them: 4/3 to reduce, 4/3 to merge, 2 to transform back, and 7/3 for B. */
    [SYEVD] = {"syevd", 14.0 / 3, .submit = syevd},
    [SYEVD_VALUES] = {"syevd-values", .flops_over_n_cubed = 4.0 / 3},
    [SYEVD_TENTH] = {"syevd-tenth", .flops_over_n_cubed = 4.0 / 3 + 0.2},
    [SYGVD] = {"sygvd", .flops_over_n_cubed = 7},
    [GEMM] = {"gemm", 2, 0, 0, .submit = gemm},
    [HEMM] = {"hemm", 2, 0, 0, .submit = hemm},
    [HERK] = {"herk", 1, 0, 0, .submit = herk},
    [HER2K] = {"her2k", 2, 0, 0, .submit = her2k},
    [TRMM] = {"trmm", 1, 0, 0, .submit = trmm},
    [TRSM] = {"trsm", 1, 0, 0, .submit = trsm},
    [ADD] = {"add", 0, 0, 0, .submit = add},
    [COPY] = {"copy", 0, 0, 0, .submit = copy},
    [LASET] = {"laset", 0, 0, 0, .submit = laset},
    [NORM] = {"norm", 0, 1, 1, .submit = norm},
    [COPY_POTRF] = {"copy+potrf", 1.0 / 3, 0, 0, .submit = copy_and_potrf},
};
