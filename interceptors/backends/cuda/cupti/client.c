/* Follows the program's calls of CUPTI. Before each of them the timing stops, so that the program finds CUPTI
 * as it would untraced. Its callbacks are routed through ours, which is how we can resume while it stays
 * subscribed. */
#include "client.h"

#include "buffers.h"
#include "callbacks.h"
#include "iprof/clock.h"
#include "session.h"

#define MAX_KINDS 256
/* CUDA 12.6. Before it, starting CUPTI again after cuptiFinalize() can crash a program that uses graphs. */
#define FIRST_API_THAT_RESTARTS 24

static struct {
    const void *library;
    CUpti_SubscriberHandle subscriber;
    _Atomic CUpti_CallbackFunc callback;
    _Atomic CUpti_BuffersCallbackRequestFunc request;
    _Atomic CUpti_BuffersCallbackCompleteFunc complete;
    CUpti_TimestampCallbackFunc clock;

    bool enabled[MAX_KINDS];
    unsigned enabled_in_contexts[MAX_KINDS];
    /* Each of these keeps it from being idle. */
    _Atomic unsigned kinds_enabled;
    _Atomic unsigned calls_in_progress;
    _Atomic int64_t buffers_lent;
    _Atomic bool keeps_cupti; /* for good */
} client;

static _Atomic bool buffers_are_ours;

bool client_is_idle(void)
{
    return !client.kinds_enabled && !client.calls_in_progress && client.buffers_lent <= 0 &&
           !client.keeps_cupti;
}

const void *client_library(void)
{
    return client.library;
}

CUpti_SubscriberHandle client_subscriber(void)
{
    return client.subscriber;
}

static void route_callback(void *userdata, CUpti_CallbackDomain domain, CUpti_CallbackId id, const void *data)
{
    CUpti_CallbackFunc callback = client.callback;
    if (!callbacks_overhear(domain, id, data) && callback)
        callback(userdata, domain, id, data);
}

static void route_request(uint8_t **data, size_t *bytes, size_t *max_records)
{
    CUpti_BuffersCallbackRequestFunc request = client.request;
    if (buffers_are_ours) {
        struct guest guest = guest_enter();
        buffer_lend(data, bytes, max_records);
        guest_leave(guest);
    } else if (request) {
        request(data, bytes, max_records);
        client.buffers_lent += *data != NULL;
    } else {
        *data = NULL;
        *bytes = *max_records = 0;
    }
}

static void route_complete(CUcontext context, uint32_t stream, uint8_t *data, size_t bytes,
                           size_t valid_bytes)
{
    CUpti_BuffersCallbackCompleteFunc complete = client.complete;
    if (buffer_returned(data, valid_bytes) || !complete)
        return;
    complete(context, stream, data, bytes, valid_bytes);
    client.buffers_lent -= data != NULL;
}

static uint64_t our_clock(void)
{
    return iprof_now_ns();
}

/* A clock cannot be unregistered, so this stands for CUPTI's own. */
static uint64_t default_clock(void)
{
    return iprof_clock_ns(CLOCK_REALTIME);
}

static CUpti_TimestampCallbackFunc client_clock(void)
{
    return client.clock ? client.clock : default_clock;
}

CUptiResult client_take_over(void)
{
    buffers_are_ours = true;
    CUptiResult result = cupti.cuptiActivityRegisterTimestampCallback(our_clock);
    return result ? result : cupti.cuptiActivityRegisterCallbacks(route_request, route_complete);
}

void client_hand_back(void)
{
    buffers_are_ours = false;
    cupti.cuptiActivityRegisterTimestampCallback(client_clock());
}

static void substitute_callbacks(struct cupti_client *facts)
{
    if (facts->step == CLIENT_SUBSCRIBES && !client.subscriber) {
        client.callback = *facts->callback;
        *facts->callback = route_callback;
    } else if (facts->step == CLIENT_GIVES_BUFFERS && *facts->request && *facts->complete) {
        client.request = *facts->request;
        client.complete = *facts->complete;
        *facts->request = route_request;
        *facts->complete = route_complete;
    }
}

void cupti_client_before(struct call *call, struct cupti_client *facts)
{
    if (facts->step == CLIENT_READS_CLOCK)
        return;
    session_lock();
    facts->is_followed = session_lend(call->real);
    if (facts->is_followed) {
        client.library = call->real;
        client.calls_in_progress++;
        substitute_callbacks(facts);
    }
    session_unlock();
}

static void switch_kind(const struct cupti_client *facts, bool on)
{
    unsigned kind = facts->kind % MAX_KINDS;
    unsigned *contexts = &client.enabled_in_contexts[kind];
    client.kinds_enabled -= client.enabled[kind] || *contexts;
    if (facts->in_one_context) {
        *contexts = on ? *contexts + 1 : *contexts ? *contexts - 1 : 0;
    } else {
        client.enabled[kind] = on;
        *contexts = 0;
    }
    client.kinds_enabled += client.enabled[kind] || *contexts;
}

static void forget_client(void)
{
    client.subscriber = NULL;
    client.clock = NULL;
    memset(client.enabled, 0, sizeof client.enabled);
    memset(client.enabled_in_contexts, 0, sizeof client.enabled_in_contexts);
    client.kinds_enabled = 0;
    client.buffers_lent = 0;
    if (cupti.path && cupti.version < FIRST_API_THAT_RESTARTS)
        client.keeps_cupti = true;
}

static void note_success(const struct cupti_client *facts)
{
    switch (facts->step) {
    case CLIENT_SUBSCRIBES:
        client.subscriber = *facts->subscriber;
        break;
    case CLIENT_UNSUBSCRIBES:
        client.subscriber = NULL;
        break;
    case CLIENT_SETS_CLOCK:
        client.clock = facts->clock;
        break;
    case CLIENT_ENABLES:
    case CLIENT_DISABLES:
        switch_kind(facts, facts->step == CLIENT_ENABLES);
        break;
    case CLIENT_FINALIZES:
        forget_client();
        break;
    case CLIENT_READS_HARDWARE:
        client.keeps_cupti = true;
        break;
    default:
        break;
    }
}

void cupti_client_after(struct call *call, struct cupti_client *facts)
{
    if (facts->step == CLIENT_READS_CLOCK && !call->failed && buffers_are_ours)
        *facts->timestamp = client_clock()();
    if (!facts->is_followed)
        return;
    session_lock();
    if (!call->failed)
        note_success(facts);
    client.calls_in_progress--;
    session_unlock();
}
