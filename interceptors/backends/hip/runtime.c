/* The runtime as a whole: its version, its devices' numbers, its look-ups and its profiler switch. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "labels.h"
#include "state.h"

#define NEWEST_TESTED_HIP "7.2"

static THREAD_LOCAL int current_ordinal;

void runtime_describe(void)
{
    static _Atomic bool described;
    if (unlikely(!described) && !atomic_exchange(&described, true) && hsa_define_version)
        hsa_define_version(THIS_API, "runtime.hip", "HIP", NEWEST_TESTED_HIP);
}

bool runtime_is_before_6(void)
{
    static _Atomic enum iprof_answer answer;
    if (answer == IPROF_UNKNOWN)
        answer = REAL(hipGetDevicePropertiesR0600) ? IPROF_NO : IPROF_YES;
    return answer == IPROF_YES;
}

void hip_start_after(struct call *call, struct hip_start *facts)
{
    (void)call;
    (void)facts;
    runtime_describe();
}

void hip_set_device_after(struct call *call, struct hip_set_device *facts)
{
    if (!call->failed)
        current_ordinal = facts->device;
}

/* HIP's devices are those of ROCr's GPUs that this list names, in its order. */
static const char *visible_devices(void)
{
    const char *list = getenv("HIP_VISIBLE_DEVICES");
    if (!list || !*list)
        list = getenv("CUDA_VISIBLE_DEVICES");
    return list && *list ? list : NULL;
}

uint32_t hip_device_id(int ordinal)
{
    if (ordinal < 0 || !hsa_gpu_device)
        return 0;
    const char *entry = visible_devices();
    if (!entry)
        return hsa_gpu_device(ordinal, NULL);
    for (; ordinal > 0; ordinal--, entry++)
        if (!(entry = strchr(entry, ',')))
            return 0;

    char word[32];
    char *end;
    snprintf(word, sizeof word, "%.*s", (int)strcspn(entry, ","), entry);
    unsigned long index = strtoul(word, &end, 10);
    return hsa_gpu_device(index, end == word || *end ? word : NULL);
}

uint32_t runtime_current_device(void)
{
    return hip_device_id(current_ordinal);
}

/* The runtime may answer with a variant of the name, by the version and flags that it was given. */
void hip_lookup_after(struct call *call, struct hip_lookup *facts)
{
    static const char *const variants[] = {"", "R0600", "R0000", "_spt"};
    for (size_t i = 0; !call->failed && facts->found && i < sizeof variants / sizeof *variants; i++) {
        char symbol[256];
        snprintf(symbol, sizeof symbol, "%s%s", facts->name, variants[i]);
        struct function *function = api_find_function(&api_hip, symbol);
        if (function && *facts->found && function_real(function) == *facts->found) {
            *facts->found = function->wrapper;
            return;
        }
    }
}

void hip_switch_after(struct call *call, struct hip_switch *facts)
{
    (void)call;
    process_pause(facts->pauses);
}
