/* An injection library of the user's own. It prints what it is told, and gives its own handles. */
#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>
#include <stdio.h>
#include <string.h>

static int push(const char *name)
{
    printf("tool: push %s\n", name);
    return 41;
}

static void name_category(uint32_t category, const char *name)
{
    printf("tool: category %u %s\n", category, name);
}

static nvtxDomainHandle_t new_domain(const char *name)
{
    return (nvtxDomainHandle_t)name;
}

static void mark_in_domain(nvtxDomainHandle_t domain, const nvtxEventAttributes_t *attributes)
{
    printf("tool: mark %s in %s\n", attributes->message.ascii, (const char *)domain);
}

static nvtxRangeId_t start(const char *name)
{
    static nvtxRangeId_t count;
    return strcmp(name, "ignored") == 0 ? 0 : ++count;
}

static void end(nvtxRangeId_t id)
{
    printf("tool: end %llu\n", (unsigned long long)id);
}

int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t export_table)
{
    const NvtxExportTableCallbacks *callbacks = export_table(NVTX_ETID_CALLBACKS);
    NvtxFunctionTable core, core2;
    unsigned size;
    callbacks->GetModuleFunctionTable(NVTX_CB_MODULE_CORE, &core, &size);
    callbacks->GetModuleFunctionTable(NVTX_CB_MODULE_CORE2, &core2, &size);
    *core[NVTX_CBID_CORE_RangePushA] = (NvtxFunctionPointer)push;
    *core[NVTX_CBID_CORE_NameCategoryA] = (NvtxFunctionPointer)name_category;
    *core[NVTX_CBID_CORE_RangeStartA] = (NvtxFunctionPointer)start;
    *core[NVTX_CBID_CORE_RangeEnd] = (NvtxFunctionPointer)end;
    *core2[NVTX_CBID_CORE2_DomainCreateA] = (NvtxFunctionPointer)new_domain;
    *core2[NVTX_CBID_CORE2_DomainMarkEx] = (NvtxFunctionPointer)mark_in_domain;
    return 1;
}
