/* The driver's page faults, migrations and evictions as spans, and whose they are.
 *
 * The driver names the GPU and the address, but not the queue. So an event goes to what was running on that
 * GPU in the middle of it. If several kernels were, it goes to the one whose arguments point into the
 * allocation, and where that does not decide it, to none of them alone. */
#ifndef AMD_PAGE_FAULTS_H
#define AMD_PAGE_FAULTS_H

#include "order/order.h"

#define BLAME_SPANS (SPAN_BIT(SPAN_DEVICE_OP) | SPAN_BIT(SPAN_ALLOCATION) | SPAN_BIT(SPAN_NOTE))

/* While decoding, and by one output only: makes slices for the timeline, and the spans that blame_take()
 * knows. */
void paging_event(struct run *run, struct order *order, enum iprof_event kind,
                  const union iprof_any_event *event);

/* "fault", "migration" or "eviction". */
const char *paging_kind_name(enum iprof_paging_kind kind);
/* "read" or "write" for a fault; else the driver's reason, such as "prefetch". */
const char *paging_cause_name(const struct iprof_paging *event);
/* "H2D", "D2H" or "D2D" for a migration, else NULL. */
const char *paging_direction_name(const struct iprof_paging *event);

/* Valid until the next span. */
struct blamed {
    struct iprof_paging event; /* its kind is within the enum, and its times are the run's */
    const struct device *device;
    struct name *kernel;          /* or a stand-in, such as "(one of a; b)" */
    const struct span *operation; /* NULL unless one kernel is known; of its dispatches, the first */
    bool is_one_dispatch;         /* no other of them was running */
    const struct span_allocation *allocation; /* that holds the address, or NULL */
};

struct blame;

struct blame *blame_new(struct run *run);
void blame_free(struct blame *blame); /* takes NULL */

/* Takes spans in order. True for one of the driver's events, unless the options leave its kernel out. */
bool blame_take(struct blame *blame, const struct span *span, struct blamed *blamed);

#endif
