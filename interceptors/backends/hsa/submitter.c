/* Keeps, for each thread, the HIP call on whose behalf it is submitting work. */
#include "submitter.h"

#include "core/record/thread.h"

extern struct api api_hip BRIDGE(api_hip);
extern struct api api_cl BRIDGE(api_cl);

THREAD_LOCAL struct thread_intent this_intent;

bool caller_is_hip(unsigned caller)
{
    return &api_hip && caller == api_hip.number;
}

bool caller_is_opencl(unsigned caller)
{
    return &api_cl && caller == api_cl.number;
}

void hsa_intend(const struct intent *intent)
{
    static THREAD_LOCAL uint32_t count;
    this_intent.id = intent ? (uint64_t)intent->origin.thread << 32 | ++count : 0;
    if (intent)
        this_intent.intent = *intent;
}

struct intent intent_now(unsigned submitter)
{
    if (this_intent.id)
        return this_intent.intent;
    if (!device_is_timed())
        return (struct intent){0};
    struct guest guest = guest_enter();
    struct origin origin = origin_current();
    guest_leave(guest);
    return caller_is_hip(submitter) && !origin.has_call ? (struct intent){.origin.is_timed = true}
                                                        : (struct intent){.origin = origin};
}
