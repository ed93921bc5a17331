/* A kernel's call is forgotten with its one record. Nothing says when a graph or a copy has given its last.
 */
#include "in_flight.h"

#include "core/device/correlation.h"
#include "iprof/clock.h"

/* CUPTI may make a call's records as late as its end. */
#define GRACE_NS 500000000
/* Far more than a driver's queues hold. It bounds what lost records leave behind. */
#define MAX_IN_FLIGHT 262144

struct in_flight {
    struct correlated head;
    uint32_t stream, name;
    bool is_one_kernel, is_claimed;
    _Atomic uint64_t kernels_due;
};

static struct correlation_table table = CORRELATION_TABLE(struct in_flight);

/* So that a kernel that hangs, or is lost with its process, has a name in the report. Its geometry and
 * registers come with its record. */
static void submit_kernel(struct work *work, struct kernel_ids ids)
{
    if (work->placeholder)
        work_describe(work, ids.name);
    else
        work->submission.operation = ids.operation;
    device_submitted(&work->submission);
    work->is_submitted = true;
}

/* If CUPTI makes a record of it all the same, that finds no entry. */
static void describe_passed_over(struct work *work, const char *symbol)
{
    uint32_t name = work->is_one_kernel ? kernel_named(work->kernel, symbol).name : 0;
    if (name || !work->is_one_kernel)
        work_describe(work, name);
    else if (symbol && symbol[0])
        work->kernels = 0; /* it is filtered out */
}

static void add_work(struct work *work, const CUpti_CallbackData *call)
{
    struct in_flight *entry = work->is_captured ? NULL : correlation_new(&table);
    if (!entry)
        return;
    bool is_named = work->is_one_kernel && work->submission.origin.is_timed && !work->in_flight;
    struct kernel_ids ids = is_named ? kernel_named(work->kernel, call->symbolName) : (struct kernel_ids){0};
    if (ids.name)
        submit_kernel(work, ids);
    else if (work->placeholder && !work->is_one_kernel)
        work_describe(work, 0);
    work->in_flight = entry;
    entry->head.submission = work->submission;
    entry->head.submission.submit_ns = iprof_now_ns();
    entry->name = ids.name;
    entry->stream = work->stream;
    entry->is_one_kernel = work->is_one_kernel;
    atomic_store_explicit(&entry->kernels_due, work->kernels, memory_order_relaxed);
    correlation_add(&table, entry, call->correlationId);
}

/* For a function that this build does not wrap. */
NEVER_INLINE void add_unknown_work(const CUpti_CallbackData *call)
{
    struct guest guest = guest_enter();
    add_work(&(struct work){.submission.origin = origin_current()}, call);
    guest_leave(guest);
}

void in_flight_add(const CUpti_CallbackData *call)
{
    if (unlikely(!current_work))
        add_unknown_work(call);
    else if (current_work->is_passed_over)
        describe_passed_over(current_work, call->symbolName);
    else
        add_work(current_work, call);
}

void in_flight_withdraw(const struct work *work)
{
    if (work->is_submitted)
        device_withdrawn(&work->submission);
    /* An entry that waits for kernels does not expire, so it is still this call's. */
    if (work->in_flight && work->kernels)
        work->in_flight->kernels_due = 0;
}

bool in_flight_claim(uint32_t id, bool is_kernel, struct launch *launch)
{
    struct in_flight *entry = correlation_find(&table, id);
    if (!entry)
        return false;
    *launch = (struct launch){entry->head.submission, entry->stream, is_kernel ? entry->name : 0,
                              !entry->is_claimed};
    entry->is_claimed = true;
    if (is_kernel && entry->is_one_kernel)
        correlation_remove(&table, entry);
    else if (is_kernel && entry->kernels_due)
        entry->kernels_due--;
    return true;
}

void in_flight_expire(uint64_t settled_ns)
{
    for (struct in_flight *entry = correlation_next(&table, NULL), *next; entry; entry = next) {
        bool is_crowded = table.count > MAX_IN_FLIGHT;
        if (!is_crowded && entry->head.submission.submit_ns + GRACE_NS > settled_ns)
            break;
        next = correlation_next(&table, entry);
        if (is_crowded || !entry->kernels_due)
            correlation_remove(&table, entry);
    }
}
