/* A kernel's call is forgotten with its one record. Nothing says when a graph or a copy has given its last.
 */
#include "in_flight.h"

#include "call_log.h"
#include "core/device/correlation.h"

/* CUPTI may make a call's records as late as its end. */
#define GRACE_NS 500000000
/* Far more than a driver's queues hold. It bounds what lost records leave behind. */
#define MAX_IN_FLIGHT 262144

struct in_flight {
    struct correlated head;
    uint32_t stream, name;
    bool is_one_kernel, is_claimed;
    uint32_t kernels_due;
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

static void add_work(struct work *work, const CUpti_CallbackData *call)
{
    struct logged_call *logged = work->is_captured ? NULL : call_log_next();
    if (!logged)
        return;
    const struct submission *submission = &work->submission;
    bool is_named = work->is_one_kernel && submission->origin.is_timed && !work->is_logged;
    struct kernel_ids ids = is_named ? kernel_named(work->kernel, call->symbolName) : (struct kernel_ids){0};
    if (ids.name)
        submit_kernel(work, ids);
    else if (work->placeholder && !work->is_one_kernel)
        work_describe(work, 0);
    work->is_logged = true;
    work->correlation = call->correlationId;
    *logged = (struct logged_call){
        .origin = submission->origin,
        .ticks = work->ticks,
        .id = call->correlationId,
        .stream = work->stream,
        .name = ids.name,
        .operation = submission->operation,
        .kernels = work->kernels,
        .is_one_kernel = work->is_one_kernel,
        .is_sampled = submission->sampled_as != 0,
        .in_window = submission->in_window,
    };
    if (ids.name)
        logged->dispatch = submission->dispatch;
    else
        logged->bytes = submission->bytes;
    call_log_add();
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
        work_name_passed_over(current_work, call->symbolName); /* a record of it will find no entry */
    else
        add_work(current_work, call);
}

void in_flight_withdraw(const struct work *work)
{
    if (work->is_submitted)
        device_withdrawn(&work->submission);
    struct logged_call *logged = work->is_logged && work->kernels ? call_log_next() : NULL;
    if (!logged)
        return;
    *logged = (struct logged_call){.id = work->correlation, .is_withdrawn = true};
    call_log_add();
}

static void take_call(const struct logged_call *call, uint64_t time_ns)
{
    struct in_flight *entry =
        call->is_withdrawn ? correlation_find(&table, call->id) : correlation_new(&table);
    if (!entry)
        return;
    entry->kernels_due = call->kernels;
    if (call->is_withdrawn)
        return;
    entry->head.submission = (struct submission){
        .origin = call->origin,
        .operation = call->operation,
        .bytes = call->name ? 0 : call->bytes,
        .dispatch = call->name ? call->dispatch : 0,
        .submit_ns = time_ns,
        .sampled_as = call->is_sampled ? call->operation : 0,
        .in_window = call->in_window,
    };
    entry->name = call->name;
    entry->stream = call->stream;
    entry->is_one_kernel = call->is_one_kernel;
    correlation_add(&table, entry, call->id);
}

void in_flight_catch_up(void)
{
    call_log_read(take_call);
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
