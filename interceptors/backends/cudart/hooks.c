/* The runtime's version, and its profiler switch. */
#include <stdio.h>

#include "core/record/definitions.h"
#include "generated-cudart.h"

void cudart_start_after(struct call *call, struct cudart_start *facts)
{
    (void)call;
    (void)facts;
    static _Atomic bool described;
    int version;
    /* It needs no driver, and leaves the program's last error as it is. */
    if (likely(described) || atomic_exchange(&described, true) || !REAL(cudaRuntimeGetVersion) ||
        REAL(cudaRuntimeGetVersion)(&version) != cudaSuccess)
        return;
    char text[32];
    snprintf(text, sizeof text, "%d.%d", version / 1000, version % 1000 / 10);
    DEFINE(property, .key = "runtime.cudart", .value = text);
}

void cudart_switch_after(struct call *call, struct cudart_switch *facts)
{
    (void)call;
    process_pause(facts->pauses);
}
