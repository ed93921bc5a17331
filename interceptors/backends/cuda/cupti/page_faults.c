/* Records CUPTI's unified memory counters as `paging` events. */
#include "page_faults.h"

#include "core/device/memory.h"
#include "core/record/definitions.h"
#include "core/record/totals.h"

/* The `cause` of a migration in the trace. */
enum cause {
    CAUSE_PREFETCH,
    CAUSE_GPU_FAULT,
    CAUSE_CPU_FAULT,
    CAUSE_MEMORY_PRESSURE,
    CAUSE_UNKNOWN = 255
};

bool page_faults_start(void)
{
    CUpti_ActivityUnifiedMemoryCounterConfig counters[] = {
        {.kind = CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_GPU_PAGE_FAULT},
        {.kind = CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_HTOD},
        {.kind = CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_DTOH},
        {.kind = CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_DTOD},
    };
    uint32_t count = sizeof counters / sizeof *counters - (driver_device_count() == 1);
    for (uint32_t i = 0; i < count; i++) {
        counters[i].scope = CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_SCOPE_PROCESS_ALL_DEVICES;
        counters[i].enable = true;
    }
    CUptiResult result = cupti.cuptiActivityConfigureUnifiedMemoryCounter(counters, count);
    if (result == CUPTI_SUCCESS)
        result = cupti.cuptiActivityEnable(CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER);
    if (result != CUPTI_SUCCESS) {
        define_warning(IPROF_LOSS_TOTALS, "CUPTI does not report page faults here: %s",
                       cupti_result_name(result));
        return false;
    }
    /* A total of no kind says that the device was watched. */
    for (unsigned ordinal = 0; ordinal < driver_device_count(); ordinal++)
        totals_touch(IPROF_TOTAL_PAGING, IPROF_PAGING_KIND_COUNT, driver_device(ordinal), 0)[IPROF_COUNT]++;
    totals_commit();
    return true;
}

static enum cause cause_of(const CUpti_ActivityUnifiedMemoryCounter2 *record, bool to_host)
{
    switch (record->flags) {
    case CUPTI_ACTIVITY_UNIFIED_MEMORY_MIGRATION_CAUSE_USER:
        return CAUSE_PREFETCH;
    case CUPTI_ACTIVITY_UNIFIED_MEMORY_MIGRATION_CAUSE_COHERENCE:
    case CUPTI_ACTIVITY_UNIFIED_MEMORY_MIGRATION_CAUSE_PREFETCH: /* the driver's, of pages near a fault */
        return to_host ? CAUSE_CPU_FAULT : CAUSE_GPU_FAULT;
    case CUPTI_ACTIVITY_UNIFIED_MEMORY_MIGRATION_CAUSE_EVICTION:
        return CAUSE_MEMORY_PRESSURE;
    default:
        return CAUSE_UNKNOWN;
    }
}

void page_faults_take(const CUpti_ActivityUnifiedMemoryCounter2 *record)
{
    struct iprof_paging event = {
        .address = record->address, .start_ns = record->start, .end_ns = record->end};
    bool to_host = record->counterKind == CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_DTOH;
    bool from_host = record->counterKind == CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_HTOD;
    if (record->counterKind == CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_GPU_PAGE_FAULT) {
        event.kind = IPROF_PAGING_FAULT;
        event.device = driver_device(record->srcId);
        if (record->flags == CUPTI_ACTIVITY_UNIFIED_MEMORY_ACCESS_TYPE_WRITE ||
            record->flags == CUPTI_ACTIVITY_UNIFIED_MEMORY_ACCESS_TYPE_ATOMIC)
            event.flags = IPROF_PAGING_WRITE;
    } else {
        event.kind = IPROF_PAGING_MIGRATION;
        event.device = driver_device(to_host ? record->srcId : record->dstId);
        event.flags = to_host ? IPROF_PAGING_TO_HOST : from_host ? IPROF_PAGING_FROM_HOST : 0;
        event.cause = cause_of(record, to_host);
        event.bytes = record->value;
    }
    if (!event.start_ns || event.end_ns < event.start_ns) {
        event.flags |= IPROF_PAGING_HALF;
        event.start_ns = event.end_ns = event.start_ns ? event.start_ns : event.end_ns;
    }
    memory_paged(event);
}
