/* cuSPARSE on the default stream. Each variant has descriptors and a buffer of its own. */
#include "tools/bench/gpu_peer.h"
#include "tools/bench/sparse/sparse.h"

#include <cusparse.h>

#define PLAIN CUSPARSE_OPERATION_NON_TRANSPOSE

typedef struct {
    const char *name;
    int algorithm;
    bool by_columns;
} choice;

static const choice for_spmv[] = {{"default", CUSPARSE_SPMV_ALG_DEFAULT, false},
                                  {"ALG1", CUSPARSE_SPMV_CSR_ALG1, false},
                                  {"ALG2", CUSPARSE_SPMV_CSR_ALG2, false}};
/* Those from FIRST_BY_COLUMNS on serve a problem that lies so. */
static const choice for_spmm[] = {
    {"default", CUSPARSE_SPMM_ALG_DEFAULT, false}, {"ALG1", CUSPARSE_SPMM_CSR_ALG1, false},
    {"ALG2", CUSPARSE_SPMM_CSR_ALG2, false},       {"ALG3", CUSPARSE_SPMM_CSR_ALG3, false},
    {"ALG1", CUSPARSE_SPMM_CSR_ALG1, true},        {"ALG2", CUSPARSE_SPMM_CSR_ALG2, true},
    {"ALG3", CUSPARSE_SPMM_CSR_ALG3, true}};
static const choice layouts[] = {{"default", 0, false}, {"default", 0, true}};

enum { FIRST_BY_COLUMNS = 4 };

typedef enum { SIZE, ANALYZE, EXECUTE } phase;

static cusparseHandle_t handle;
static struct peer_state {
    problem p;
    int algorithm;
    cudaDataType sums;
    const void *one, *zero;
    cusparseSpMatDescr_t S;
    cusparseDnVecDescr_t vectors[2]; /* X and Z */
    cusparseDnMatDescr_t X, Z;
    cusparseSpSVDescr_t solve_one;
    cusparseSpSMDescr_t solve_many;
    void *buffer;
    size_t bytes;
} s;

static int variants(const problem *p)
{
    if (p->use == TG_FOR_SPMV)
        return sizeof for_spmv / sizeof *for_spmv;
    if (p->use == TG_FOR_SPMM)
        return (int)(sizeof for_spmm / sizeof *for_spmm) - (p->by_columns ? FIRST_BY_COLUMNS : 0);
    /* For SDDMM on CSR, the manual names Tegula's layout as the best. */
    return (p->use == TG_FOR_SPSM ? p->width : p->S.block) > 1 ? 2 : 1;
}

static choice choice_at(const problem *p, int index)
{
    if (p->use == TG_FOR_SPMM)
        return for_spmm[index + (p->by_columns ? FIRST_BY_COLUMNS : 0)];
    return p->use == TG_FOR_SPMV ? for_spmv[index] : layouts[index];
}

static cusparseStatus_t spmv(phase now, int call)
{
    const cusparseSpMVAlg_t algorithm = (cusparseSpMVAlg_t)s.algorithm;
    cusparseDnVecDescr_t from = s.vectors[call % 2], to = s.vectors[1 - call % 2];
    if (now == SIZE)
        return cusparseSpMV_bufferSize(handle, PLAIN, s.one, s.S, from, s.zero, to, s.sums, algorithm, &s.bytes);
#if CUSPARSE_VERSION >= 12300
    if (now == ANALYZE)
        return cusparseSpMV_preprocess(handle, PLAIN, s.one, s.S, from, s.zero, to, s.sums, algorithm, s.buffer);
#endif
    return cusparseSpMV(handle, PLAIN, s.one, s.S, from, s.zero, to, s.sums, algorithm, s.buffer);
}

static cusparseStatus_t spmm(phase now)
{
    const cusparseSpMMAlg_t algorithm = (cusparseSpMMAlg_t)s.algorithm;
    if (now == SIZE)
        return cusparseSpMM_bufferSize(handle, PLAIN, PLAIN, s.one, s.S, s.X, s.zero, s.Z, s.sums, algorithm, &s.bytes);
    return (now == ANALYZE ? cusparseSpMM_preprocess : cusparseSpMM)(handle, PLAIN, PLAIN, s.one, s.S, s.X, s.zero, s.Z,
                                                                     s.sums, algorithm, s.buffer);
}

static cusparseStatus_t sddmm(phase now)
{
    const cusparseSDDMMAlg_t algorithm = CUSPARSE_SDDMM_ALG_DEFAULT;
    if (now == SIZE)
        return cusparseSDDMM_bufferSize(handle, PLAIN, PLAIN, s.one, s.Z, s.X, s.zero, s.S, s.sums, algorithm,
                                        &s.bytes);
    return (now == ANALYZE ? cusparseSDDMM_preprocess : cusparseSDDMM)(handle, PLAIN, PLAIN, s.one, s.Z, s.X, s.zero,
                                                                       s.S, s.sums, algorithm, s.buffer);
}

static cusparseStatus_t spsv(phase now)
{
    const cusparseSpSVAlg_t algorithm = CUSPARSE_SPSV_ALG_DEFAULT;
    cusparseDnVecDescr_t x = s.vectors[0], z = s.vectors[1];
    if (now == SIZE)
        return cusparseSpSV_bufferSize(handle, PLAIN, s.one, s.S, x, z, s.sums, algorithm, s.solve_one, &s.bytes);
    if (now == ANALYZE)
        return cusparseSpSV_analysis(handle, PLAIN, s.one, s.S, x, z, s.sums, algorithm, s.solve_one, s.buffer);
    return cusparseSpSV_solve(handle, PLAIN, s.one, s.S, x, z, s.sums, algorithm, s.solve_one);
}

static cusparseStatus_t spsm(phase now)
{
    const cusparseSpSMAlg_t algorithm = CUSPARSE_SPSM_ALG_DEFAULT;
    if (now == SIZE)
        return cusparseSpSM_bufferSize(handle, PLAIN, PLAIN, s.one, s.S, s.X, s.Z, s.sums, algorithm, s.solve_many,
                                       &s.bytes);
    if (now == ANALYZE)
        return cusparseSpSM_analysis(handle, PLAIN, PLAIN, s.one, s.S, s.X, s.Z, s.sums, algorithm, s.solve_many,
                                     s.buffer);
    return cusparseSpSM_solve(handle, PLAIN, PLAIN, s.one, s.S, s.X, s.Z, s.sums, algorithm, s.solve_many);
}

static cusparseStatus_t perform(phase now, int call)
{
    switch (s.p.use) {
    case TG_FOR_SPMV:
        return spmv(now, call);
    case TG_FOR_SPMM:
        return spmm(now);
    case TG_FOR_SDDMM:
        return sddmm(now);
    default:
        return s.p.width == 1 ? spsv(now) : spsm(now);
    }
}

static void describe_sparse(cudaDataType type)
{
    const structure S = s.p.S;
    if (S.block == 1)
        CHECK(cusparseCreateCsr(&s.S, S.order, S.order, S.entries, S.offsets, S.columns, s.p.values, CUSPARSE_INDEX_32I,
                                CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO, type));
    else
        CHECK(cusparseCreateBsr(&s.S, S.order / S.block, S.order / S.block, S.entries / S.block / S.block, S.block,
                                S.block, S.offsets, S.columns, s.p.values, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I,
                                CUSPARSE_INDEX_BASE_ZERO, type, CUSPARSE_ORDER_ROW));
    if (s.p.use != TG_FOR_SPSM)
        return;
    cusparseFillMode_t triangle = CUSPARSE_FILL_MODE_LOWER;
    cusparseDiagType_t diagonal = CUSPARSE_DIAG_TYPE_NON_UNIT;
    CHECK(cusparseSpMatSetAttribute(s.S, CUSPARSE_SPMAT_FILL_MODE, &triangle, sizeof triangle));
    CHECK(cusparseSpMatSetAttribute(s.S, CUSPARSE_SPMAT_DIAG_TYPE, &diagonal, sizeof diagonal));
    CHECK(s.p.width == 1 ? cusparseSpSV_createDescr(&s.solve_one) : cusparseSpSM_createDescr(&s.solve_many));
}

static cusparseDnMatDescr_t dense(cudaDataType type, int64_t rows, int64_t cols, void *data, bool by_columns)
{
    cusparseDnMatDescr_t made = NULL;
    CHECK(cusparseCreateDnMat(&made, rows, cols, by_columns ? rows : cols, data, type,
                              by_columns ? CUSPARSE_ORDER_COL : CUSPARSE_ORDER_ROW));
    return made;
}

static void describe_dense(cudaDataType type, bool by_columns)
{
    const int64_t order = s.p.S.order, width = s.p.width;
    if (s.p.use == TG_FOR_SDDMM) {
        s.X = dense(type, width, order, s.p.X, !by_columns);
        s.Z = dense(type, order, width, s.p.Z, false);
    } else if (width > 1) {
        s.X = dense(type, order, width, s.p.X, by_columns);
        s.Z = dense(type, order, width, s.p.Z, by_columns);
    } else {
        CHECK(cusparseCreateDnVec(&s.vectors[0], order, s.p.X, type));
        CHECK(cusparseCreateDnVec(&s.vectors[1], order, s.p.Z, type));
    }
}

static bool open_peer(const problem *p, int index, variant *opened)
{
    static const double doubles[] = {0, 1};
    static const float floats[] = {0, 1};
    const choice chosen = choice_at(p, index);
    const cudaDataType type = p->type == TG_DOUBLE ? CUDA_R_64F : p->type == TG_FLOAT ? CUDA_R_32F : CUDA_R_16F;
    if (!handle)
        CHECK(cusparseCreate(&handle));
    s = p->type == TG_DOUBLE ? (struct peer_state){*p, chosen.algorithm, CUDA_R_64F, &doubles[1], .zero = doubles}
                             : (struct peer_state){*p, chosen.algorithm, CUDA_R_32F, &floats[1], .zero = floats};
    describe_sparse(type);
    describe_dense(type, chosen.by_columns);
    *opened = (variant){.by_columns = chosen.by_columns};
    const char *other_layout = p->use == TG_FOR_SDDMM ? ", B by rows" : ", by columns";
    snprintf(opened->name, sizeof opened->name, "cuSPARSE %s%s", chosen.name, chosen.by_columns ? other_layout : "");

    const double start = seconds();
    if (perform(SIZE, 0) || cudaMalloc(&s.buffer, s.bytes + 1))
        return false;
    const cusparseStatus_t status = perform(ANALYZE, 0);
    on_gpu.finish();
    opened->analysis = seconds() - start;
    /* Only a solve depends on its analysis. */
    return !status || (status == CUSPARSE_STATUS_NOT_SUPPORTED && p->use != TG_FOR_SPSM);
}

static bool run(int calls)
{
    for (int i = 0; i < calls; i++)
        if (perform(EXECUTE, i))
            return false;
    return true;
}

static void close_peer(void)
{
    on_gpu.finish();
    if (s.solve_one)
        CHECK(cusparseSpSV_destroyDescr(s.solve_one));
    if (s.solve_many)
        CHECK(cusparseSpSM_destroyDescr(s.solve_many));
    if (s.X) {
        CHECK(cusparseDestroyDnMat(s.X));
        CHECK(cusparseDestroyDnMat(s.Z));
    } else {
        CHECK(cusparseDestroyDnVec(s.vectors[0]));
        CHECK(cusparseDestroyDnVec(s.vectors[1]));
    }
    CHECK(cusparseDestroySpMat(s.S));
    on_gpu.release(s.buffer);
}

const sparse_peer cusparse_peer = {variants, open_peer, run, close_peer};
