/* A kernel or copy from its submission until nobody needs its signal any more. */
#ifndef HSA_TIMING_OPERATIONS_H
#define HSA_TIMING_OPERATIONS_H

#include <hsa/amd_hsa_signal.h>

#include "core/device/device.h"
#include "core/guest/pool.h"
#include "rocr.h"

/* Which signal holds the time stamps. */
enum route {
    ROUTE_DISPATCH,     /* ours, which raises no interrupt */
    ROUTE_WATCHED_COPY, /* the program's */
    ROUTE_RELAYED_COPY, /* ours, on whose interrupt the program's is decremented */
    ROUTE_COUNT
};

struct submitted_op {
    struct pool_item item;
    _Atomic uint32_t holders;
    enum route route;
    hsa_signal_t signal;
    hsa_signal_t relay_to;
    hsa_agent_t agent;
    struct submission submission;
    uint32_t device;                       /* with `place` */
    uint64_t place;                        /* iprof_packet_place() if samples are taken, or 0 */
    struct counter_slot *counter_slot;     /* if it is counted: see counters.h */
    struct submitted_op *_Atomic *watcher; /* points back here until it is settled, or NULL */

    /* The collector's, under its lock. */
    struct pending_list *pending_list;
    struct submitted_op *next;
    bool is_settled; /* it is in the totals, or has been given up on */
};

/* With one holder and, if the route has a signal of ours, that signal at 1. Takes no lock once the pool has
 * grown to what is in flight. NULL if there is no memory or signal left. */
struct submitted_op *operation_take(enum route route);

static inline void operation_hold(struct submitted_op *operation)
{
    atomic_fetch_add_explicit(&operation->holders, 1, memory_order_relaxed);
}

/* On any thread. The last holder must know that the GPU is done with the signal. */
void operation_release(struct submitted_op *operation);

/* Destroys the signals that are not in use. New ones are made if they are needed again. */
void operations_trim(void);

/* During OnUnload(): destroys all our signals. */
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
