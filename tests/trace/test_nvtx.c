/* The ranges for a profiler. */
#include "tests/support/suite_parts.h"
#include "tests/trace/traced.h"

#include <string.h>

#ifdef HAVE_NVTX
#include <nvtx3/nvToolsExt.h>

static struct {
    _Atomic int pushes, pops, calls, products;
    _Atomic int64_t number_of_call, number_of_product;
} profiled;

static nvtxDomainHandle_t create_domain(const char *name)
{
    return strcmp(name, "Tegula") == 0 ? (nvtxDomainHandle_t)&profiled : NULL;
}

static int push_range(nvtxDomainHandle_t domain, const nvtxEventAttributes_t *range)
{
    if (!domain)
        return 0;
    if (strcmp(range->message.ascii, "tg_potrf") == 0) {
        profiled.number_of_call = range->payload.llValue;
        profiled.calls++;
    } else if (strcmp(range->message.ascii, "gemm of tg_potrf") == 0) {
        profiled.number_of_product = range->payload.llValue;
        profiled.products++;
    }
    return profiled.pushes++;
}

static int pop_range(nvtxDomainHandle_t domain)
{
    return domain ? profiled.pops++ : 0;
}

/* NVTX looks for this in the library that its variable names, and an empty name loads the program itself. */
int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t export_table)
{
    const NvtxExportTableCallbacks *callbacks = export_table(NVTX_ETID_CALLBACKS);
    NvtxFunctionTable functions = NULL;
    unsigned count = 0;
    if (!callbacks->GetModuleFunctionTable(NVTX_CB_MODULE_CORE2, &functions, &count))
        return 0;
    *functions[NVTX_CBID_CORE2_DomainCreateA] = (NvtxFunctionPointer)create_domain;
    *functions[NVTX_CBID_CORE2_DomainRangePushEx] = (NvtxFunctionPointer)push_range;
    *functions[NVTX_CBID_CORE2_DomainRangePop] = (NvtxFunctionPointer)pop_range;
    return 1;
}

START_TEST(a_profiler_gets_a_range_for_each_call_and_task)
{
    CONTINUE_IN_FRESH_PROCESS(STRINGS("TEGULA_GPUS=0", "CUDA_VISIBLE_DEVICES=", "NVTX_INJECTION64_PATH="));
    factor_identity(SMALL_ORDER, SMALL_TILE);
    ck_assert(profiled.calls == 1 && profiled.products == 1);
    ck_assert(profiled.number_of_call > 0 && profiled.number_of_product == profiled.number_of_call);
    ck_assert(profiled.pushes > COUNT(cholesky) && profiled.pops == profiled.pushes);
}
END_TEST
#endif

void add_nvtx_tests(Suite *trace)
{
#ifdef HAVE_NVTX
    add_test(trace, a_profiler_gets_a_range_for_each_call_and_task);
#endif
}
