/* Subscribes to the launches, copies and fills. They are found by name, so a newer driver's are among them.
 */
#include "callbacks.h"

#include <string.h>

#include "client.h"
#include "in_flight.h"

#define MAX_IDS 2048

enum interest {
    UNWANTED,
    ONLY_OURS,
    SHARED_WITH_CLIENT
};

static _Atomic uint8_t interests[MAX_IDS]; /* enum interest */
static CUpti_SubscriberHandle subscriber;
static bool owns_subscriber;

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static bool hands_over_work(CUpti_CallbackId id)
{
    const char *name = NULL;
    if (cupti.cuptiGetCallbackName(CUPTI_CB_DOMAIN_DRIVER_API, id, &name) != CUPTI_SUCCESS || !name)
        return false;
    return (starts_with(name, "cuLaunch") && !starts_with(name, "cuLaunchHostFunc")) ||
           starts_with(name, "cuGraphLaunch") || starts_with(name, "cuMemcpy") ||
           starts_with(name, "cuMemset");
}

bool callbacks_overhear(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void *data)
{
    enum interest interest = domain == CUPTI_CB_DOMAIN_DRIVER_API && id < MAX_IDS ? interests[id] : UNWANTED;
    const CUpti_CallbackData *call = data;
    if (interest != UNWANTED && call->callbackSite == CUPTI_API_ENTER)
        in_flight_add(call);
    return interest == ONLY_OURS;
}

static void on_callback(void *unused, CUpti_CallbackDomain domain, CUpti_CallbackId id, const void *data)
{
    (void)unused;
    callbacks_overhear(domain, id, data);
}

CUptiResult callbacks_start(void)
{
    subscriber = client_subscriber();
    owns_subscriber = !subscriber;
    CUptiResult result =
        owns_subscriber ? cupti.cuptiSubscribe(&subscriber, on_callback, NULL) : CUPTI_SUCCESS;
    for (CUpti_CallbackId id = 1; result == CUPTI_SUCCESS && id < MAX_IDS; id++) {
        if (!hands_over_work(id))
            continue;
        uint32_t is_enabled = false;
        cupti.cuptiGetCallbackState(&is_enabled, subscriber, CUPTI_CB_DOMAIN_DRIVER_API, id);
        interests[id] = is_enabled ? SHARED_WITH_CLIENT : ONLY_OURS;
        if (!is_enabled)
            cupti.cuptiEnableCallback(true, subscriber, CUPTI_CB_DOMAIN_DRIVER_API, id);
    }
    return result;
}

void callbacks_stop(void)
{
    for (CUpti_CallbackId id = 1; id < MAX_IDS; id++) {
        if (interests[id] == ONLY_OURS)
            cupti.cuptiEnableCallback(false, subscriber, CUPTI_CB_DOMAIN_DRIVER_API, id);
        interests[id] = UNWANTED;
    }
    if (owns_subscriber)
        cupti.cuptiUnsubscribe(subscriber);
}
