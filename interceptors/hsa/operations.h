/* A kernel or copy from its submission until nobody needs its signal any more. */
#ifndef HSA_OPERATIONS_H
#define HSA_OPERATIONS_H

#include <hsa/amd_hsa_signal.h>

#include "core/device.h"
#include "core/pool.h"
#include "rocr.h"

/* Which signal holds the time stamps. */
enum route {
    ROUTE_DISPATCH,     /* ours, which raises no interrupt */
    ROUTE_WATCHED_COPY, /* the program's */
    ROUTE_RELAYED_COPY, /* ours, on whose interrupt the program's is decremented */
    ROUTE_COUNT
};

struct operation {
    struct pool_item item;
    _Atomic uint32_t holders;
    enum route route;
    hsa_signal_t signal;
    hsa_signal_t relay_to;
    hsa_agent_t agent;
    struct submission submission;
    struct turn *turn;                  /* if it is counted: see counters.h */
    struct operation *_Atomic *watcher; /* points back here until it is settled, or NULL */

    /* The collector's, under its lock. */
    struct lane *lane;
    struct operation *next;
    bool is_settled; /* it is in the totals, or has been given up on */
};

/* With one holder and, if the route has a signal of ours, that signal at 1. Takes no lock once the pool has
 * grown to what is in flight. NULL if there is no memory or signal left. */
struct operation *operation_take(enum route route);

static inline void operation_hold(struct operation *operation)
{
    atomic_fetch_add_explicit(&operation->holders, 1, memory_order_relaxed);
}

/* On any thread. The last holder must know that the GPU is done with the signal. */
void operation_release(struct operation *operation);

/* During OnUnload(): destroys our signals. */
void operations_unload(void);

/* A handle is the address of the signal's public part. */
static inline amd_signal_t *signal_fields(hsa_signal_t signal)
{
    return (amd_signal_t *)signal.handle;
}

static inline hsa_signal_value_t signal_value(hsa_signal_t signal)
{
    return __atomic_load_n(&signal_fields(signal)->value, __ATOMIC_ACQUIRE);
}

#endif
