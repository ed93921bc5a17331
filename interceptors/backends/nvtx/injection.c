/* The entry points that NVTX looks for in the library that NVTX_INJECTION64_PATH names. If the user had named
 * one there, that one fills each table first, and our wrappers call what it put in. */
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include "core/link/linker.h"
#include "core/record/second_copy.h"
#include "generated-nvtx.h"
#include "iprof/backend.h"

#define USERS_LIBRARY IPROF_USER_VALUE_PREFIX "NVTX_INJECTION64_PATH"
#define MAX_SLOTS 64 /* of one table */

#define SLOT(module, name)                                                     \
    {                                                                          \
        NVTX_CB_MODULE_##module, NVTX_CBID_##module##_##name, INDEX_nvtx##name \
    }
#define BOTH_SLOTS(module, name) SLOT(module, name##A), SLOT(module, name##W)
static const struct slot {
    NvtxCallbackModule module;
    unsigned place;
    unsigned function;
} slots[] = {
    SLOT(CORE, MarkEx),
    BOTH_SLOTS(CORE, Mark),
    SLOT(CORE, RangeStartEx),
    BOTH_SLOTS(CORE, RangeStart),
    SLOT(CORE, RangeEnd),
    SLOT(CORE, RangePushEx),
    BOTH_SLOTS(CORE, RangePush),
    SLOT(CORE, RangePop),
    BOTH_SLOTS(CORE, NameOsThread),
    SLOT(CORE2, DomainMarkEx),
    SLOT(CORE2, DomainRangeStartEx),
    SLOT(CORE2, DomainRangeEnd),
    SLOT(CORE2, DomainRangePushEx),
    SLOT(CORE2, DomainRangePop),
    SLOT(CORE2, DomainResourceCreate),
    BOTH_SLOTS(CORE2, DomainRegisterString),
    BOTH_SLOTS(CORE2, DomainCreate),
    BOTH_SLOTS(CUDA, NameCuDevice),
    BOTH_SLOTS(CUDA, NameCuStream),
    BOTH_SLOTS(CUDART, NameCudaDevice),
    BOTH_SLOTS(CUDART, NameCudaStream),
};

/* One library's tables, and what was in them before any tool came. */
struct tables {
    NvtxFunctionTable places[NVTX_CB_MODULE_SIZE];
    unsigned sizes[NVTX_CB_MODULE_SIZE];
    NvtxFunctionPointer unset[NVTX_CB_MODULE_SIZE][MAX_SLOTS];
};

/* These two answer as NVTX does without a tool. Every argument is passed in a register, and ignored. */
static uint64_t do_nothing(void)
{
    return 0;
}

static int count_no_ranges(void)
{
    return NVTX_NO_PUSH_POP_TRACKING;
}

static _Atomic bool has_users_library;

bool nvtx_has_users_library(void)
{
    return has_users_library;
}

bool nvtx_is_unserved(const struct call *call)
{
    return call->real == (void *)do_nothing;
}

static void *users_function(const char *name, const void *ours)
{
    const char *path = getenv(USERS_LIBRARY);
    if (!path || !path[0])
        return NULL;
    struct guest guest = linker_enter();
    void *handle = linker_open(path, RTLD_LAZY);
    void *found = handle ? linker_symbol(handle, name) : NULL;
    linker_leave(guest);
    return found == ours ? NULL : found;
}

static NvtxFunctionPointer *place_in(const struct tables *tables, unsigned module, unsigned place)
{
    return place < tables->sizes[module] && place < MAX_SLOTS ? tables->places[module][place] : NULL;
}

static void read_tables(struct tables *tables, const NvtxExportTableCallbacks *callbacks)
{
    for (unsigned module = 1; module < NVTX_CB_MODULE_SIZE; module++) {
        if (!callbacks->GetModuleFunctionTable(module, &tables->places[module], &tables->sizes[module]))
            tables->sizes[module] = 0;
        for (unsigned place = 1; place < MAX_SLOTS; place++)
            if (place_in(tables, module, place))
                tables->unset[module][place] = *place_in(tables, module, place);
    }
}

static void restore_tables(const struct tables *tables)
{
    for (unsigned module = 1; module < NVTX_CB_MODULE_SIZE; module++)
        for (unsigned place = 1; place < MAX_SLOTS; place++)
            if (place_in(tables, module, place))
                *place_in(tables, module, place) = tables->unset[module][place];
}

static void fill_slot(const struct tables *tables, struct slot slot)
{
    NvtxFunctionPointer *place = place_in(tables, slot.module, slot.place);
    if (!place)
        return;
    struct function *function = &nvtx_functions[slot.function];
    void *real = (void *)*place;
    if (!real || *place == tables->unset[slot.module][slot.place])
        real = strstr(function->symbol, "RangeP") ? (void *)count_no_ranges : (void *)do_nothing;
    *place = (NvtxFunctionPointer)function_intercept(function, real);
}

INTERPOSED int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t export_table)
{
    int saved_errno = errno;
    const NvtxExportTableCallbacks *callbacks = export_table(NVTX_ETID_CALLBACKS);
    struct tables *tables = callbacks ? calloc(1, sizeof *tables) : NULL;
    if (tables)
        read_tables(tables, callbacks);
    NvtxInitializeInjectionNvtxFunc_t users = users_function(__func__, InitializeInjectionNvtx2);
    int succeeded = users && users(export_table);
    if (succeeded)
        has_users_library = true;
    if (tables) {
        if (!succeeded)
            restore_tables(tables);
        for (size_t i = 0; i < sizeof slots / sizeof *slots; i++)
            fill_slot(tables, slots[i]);
        succeeded = true;
    }
    free(tables);
    errno = saved_errno;
    return succeeded;
}

/* Payloads, counters and memory annotations are the user's library's alone. */
INTERPOSED int InitializeInjectionNvtxExtension(void *module)
{
    int (*users)(void *) = users_function(__func__, InitializeInjectionNvtxExtension);
    return users && users(module);
}
