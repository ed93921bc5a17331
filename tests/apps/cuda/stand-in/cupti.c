/* A stand-in for CUPTI, over the stand-in driver. Like the real one it has one subscriber, and gives a buffer
 * back only when it is flushed and all its operations have ended. A thread loses its correlation ids if
 * records are switched while it is inside a launch. STAND_IN_FAULT makes it go wrong:
 *
 *     drop      every tenth record is dropped, and counted
 *     silent    every tenth record is dropped, and not counted
 *     stamps    of every ten records, one has no end, one ends before its start and one starts in 100 years
 *     future    it is of a release that does not exist yet
 *     refuse    it does not work with this driver
 *     held      another tool is subscribed
 */
#include <cupti_callbacks.h>
#include <cupti_version.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "iprof/clock.h"
#include "work.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

union record {
    CUpti_ActivityKernel9 kernel;
    CUpti_ActivityMemcpy5 copy;
    CUpti_ActivityMemcpyPtoP4 peer_copy;
    CUpti_ActivityMemset4 fill;
};

struct buffer {
    struct buffer *next;
    uint8_t *data;
    size_t bytes, used;
    bool is_unfinished;
};

static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static struct {
    bool is_subscribed;
    CUpti_CallbackFunc callback;
    void *userdata;
    bool calls_back[CUPTI_DRIVER_TRACE_CBID_SIZE];
    bool records[CUPTI_ACTIVITY_KIND_COUNT];
    CUpti_BuffersCallbackRequestFunc request;
    CUpti_BuffersCallbackCompleteFunc complete;
    CUpti_TimestampCallbackFunc clock;
    struct buffer *buffers; /* the newest first */
    size_t dropped;
    _Atomic unsigned switches;
} state;

static bool has_fault(const char *name)
{
    const char *fault = getenv("STAND_IN_FAULT");
    return fault && strcmp(fault, name) == 0;
}

static uint64_t now_ns(void)
{
    return state.clock ? state.clock() : iprof_clock_ns(CLOCK_REALTIME);
}

static union record *new_record(void)
{
    struct buffer *buffer = state.buffers;
    if (!buffer || buffer->used + sizeof(union record) > buffer->bytes) {
        size_t max_records;
        buffer = calloc(1, sizeof *buffer);
        state.request(&buffer->data, &buffer->bytes, &max_records);
        buffer->next = state.buffers;
        state.buffers = buffer;
    }
    buffer->used += sizeof(union record);
    return (union record *)(buffer->data + buffer->used) - 1;
}

static void add_record(const struct stand_in_work *work, uint32_t correlation)
{
    static unsigned count;
    unsigned place = ++count % 10;
    if (!place && (has_fault("drop") || has_fault("silent"))) {
        state.dropped += has_fault("drop");
        return;
    }
    uint64_t start = now_ns(), end = start + STAND_IN_DURATION_NS;
    if (has_fault("stamps") && place == 2)
        start += 100ull * 365 * 86400 * 1000000000;
    if (has_fault("stamps") && place < 3)
        end = place == 0 ? 0 : place == 1 ? start - 1 : start + STAND_IN_DURATION_NS;
    union record *record = new_record();
    if (work->kernel && strcmp(work->kernel, "hang") == 0) {
        state.buffers->is_unfinished = true;
        end = 0;
    }
#define COMMON \
    .kind = work->kind, .start = start, .end = end, .deviceId = work->device, .correlationId = correlation
    if (work->kernel)
        record->kernel =
            (CUpti_ActivityKernel9){COMMON,      .name = work->kernel, .gridX = (int)work->blocks,
                                    .gridY = 1,  .gridZ = 1,           .blockX = (int)work->threads,
                                    .blockY = 1, .blockZ = 1,          .registersPerThread = 16};
    else if (work->kind == CUPTI_ACTIVITY_KIND_MEMCPY)
        record->copy = (CUpti_ActivityMemcpy5){COMMON, .copyKind = work->direction, .bytes = work->bytes};
    else if (work->kind == CUPTI_ACTIVITY_KIND_MEMCPY2)
        record->peer_copy =
            (CUpti_ActivityMemcpyPtoP4){COMMON, .copyKind = work->direction, .bytes = work->bytes};
    else
        record->fill = (CUpti_ActivityMemset4){COMMON, .bytes = work->bytes};
}

static void call_back(const struct stand_in_work *work, uint32_t correlation, CUpti_ApiCallbackSite site)
{
    bool is_launch = work->function == CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel;
    if (state.calls_back[work->function] && state.callback)
        state.callback(state.userdata, CUPTI_CB_DOMAIN_DRIVER_API, work->function,
                       &(CUpti_CallbackData){site, .symbolName = is_launch ? work->kernel : NULL,
                                             .correlationId = correlation});
}

static void see_work(const struct stand_in_work *work)
{
    static _Atomic uint32_t calls;
    uint32_t correlation = ++calls;
    static __thread bool has_lost_ids;
    unsigned switches = state.switches;
    call_back(work, correlation, CUPTI_API_ENTER);
    pthread_mutex_lock(&lock);
    has_lost_ids |= switches != state.switches;
    for (unsigned i = 0; i < work->repeats && state.records[work->kind] && state.request; i++)
        add_record(work, has_lost_ids ? 0 : correlation);
    pthread_mutex_unlock(&lock);
    call_back(work, correlation, CUPTI_API_EXIT);
}

/* Defines a function whose whole work is one expression. */
#define SIMPLE(head, expression)     \
    CUptiResult head                 \
    {                                \
        pthread_mutex_lock(&lock);   \
        expression;                  \
        pthread_mutex_unlock(&lock); \
        return CUPTI_SUCCESS;        \
    }

SIMPLE(cuptiGetVersion(uint32_t *version), *version = has_fault("future") ? 990000 : 130001)
SIMPLE(cuptiGetTimestamp(uint64_t *timestamp), *timestamp = now_ns())
SIMPLE(cuptiGetResultString(CUptiResult result, const char **name), *name = "CUPTI_ERROR_NOT_COMPATIBLE")
SIMPLE(cuptiUnsubscribe(CUpti_SubscriberHandle subscriber),
       (state.is_subscribed = false, memset(state.calls_back, 0, sizeof state.calls_back)))
SIMPLE(cuptiEnableCallback(uint32_t on, CUpti_SubscriberHandle subscriber, CUpti_CallbackDomain domain,
                           CUpti_CallbackId id),
       state.calls_back[id] = on)
SIMPLE(cuptiGetCallbackState(uint32_t *on, CUpti_SubscriberHandle subscriber, CUpti_CallbackDomain domain,
                             CUpti_CallbackId id),
       *on = state.calls_back[id])
SIMPLE(cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc request,
                                      CUpti_BuffersCallbackCompleteFunc complete),
       (state.request = request, state.complete = complete))
SIMPLE(cuptiActivityRegisterTimestampCallback(CUpti_TimestampCallbackFunc clock), state.clock = clock)
SIMPLE(cuptiActivityEnable(CUpti_ActivityKind kind), (state.records[kind] = true, state.switches++))
SIMPLE(cuptiActivityDisable(CUpti_ActivityKind kind), (state.records[kind] = false, state.switches++))
SIMPLE(cuptiActivityGetNumDroppedRecords(CUcontext context, uint32_t stream, size_t *dropped),
       (*dropped = state.dropped, state.dropped = 0))
SIMPLE(cuptiFinalize(void), (memset(&state, 0, sizeof state), stand_in_tool = NULL))

CUptiResult cuptiActivityConfigureUnifiedMemoryCounter(CUpti_ActivityUnifiedMemoryCounterConfig *config,
                                                       uint32_t count)
{
    return CUPTI_ERROR_NOT_COMPATIBLE;
}

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle *subscriber, CUpti_CallbackFunc callback, void *userdata)
{
    if (has_fault("refuse"))
        return CUPTI_ERROR_NOT_COMPATIBLE;
    if (state.is_subscribed || has_fault("held") || (stand_in_tool && stand_in_tool != see_work))
        return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
    stand_in_tool = see_work;
    state.is_subscribed = true;
    state.callback = callback;
    state.userdata = userdata;
    *subscriber = (CUpti_SubscriberHandle)&state;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiGetCallbackName(CUpti_CallbackDomain domain, uint32_t id, const char **name)
{
    *name = id == CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel  ? "cuLaunchKernel"
            : id == CUPTI_DRIVER_TRACE_CBID_cuGraphLaunch ? "cuGraphLaunch"
            : id == CUPTI_DRIVER_TRACE_CBID_cuMemcpy      ? "cuMemcpy"
                                                          : NULL;
    return *name ? CUPTI_SUCCESS : CUPTI_ERROR_INVALID_PARAMETER;
}

CUptiResult cuptiActivityFlushAll(uint32_t flags)
{
    pthread_mutex_lock(&lock);
    struct buffer *oldest = NULL;
    for (struct buffer **link = &state.buffers, *buffer; (buffer = *link);) {
        if (buffer->is_unfinished && !(flags & CUPTI_ACTIVITY_FLAG_FLUSH_FORCED)) {
            link = &buffer->next;
            continue;
        }
        *link = buffer->next;
        buffer->next = oldest;
        oldest = buffer;
    }
    for (struct buffer *next; oldest; oldest = next) {
        next = oldest->next;
        state.complete(NULL, 0, oldest->data, oldest->bytes, oldest->used);
        free(oldest);
    }
    pthread_mutex_unlock(&lock);
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNextRecord(uint8_t *buffer, size_t valid_bytes, CUpti_Activity **record)
{
    uint8_t *next = *record ? (uint8_t *)*record + sizeof(union record) : buffer;
    *record = (CUpti_Activity *)next;
    return next < buffer + valid_bytes ? CUPTI_SUCCESS : CUPTI_ERROR_MAX_LIMIT_REACHED;
}
