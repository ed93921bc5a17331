/* --sample-kernels: chooses whether a call's work is timed, and counts it if it is not. */
#include "core/device/sampling.h"
#include "core/record/intern.h"
#include "cupti/record_switch.h"
#include "iprof/clock.h"
#include "state.h"

/* What CUPTI adds to a launch while its records are off, as measured on an H200. */
#define CUPTI_IDLE_COST_NS 500

void work_sample(struct work *work, const struct iprof_operation *placeholder, bool is_new)
{
    struct submission *submission = &work->submission;
    uint64_t now_ns = iprof_now_ns(), until_ns;
    enum switch_wish wish = WISH_ON_ANYWAY;
    if (placeholder) {
        work->placeholder = placeholder;
        submission->in_window = sampling_window(now_ns, &until_ns);
        wish = is_new || submission->in_window ? WISH_ON : WISH_OFF;
    }
    bool has_records = switch_enter(wish, now_ns);
    work->holds_switch = true;
    work->is_passed_over = wish == WISH_OFF || (wish == WISH_ON && !has_records);
}

void work_describe(struct work *work, uint32_t name)
{
    struct iprof_operation operation = *work->placeholder;
    if (name)
        operation.name = name;
    struct guest guest = guest_enter();
    work->submission.operation = intern_operation(&operation);
    guest_leave(guest);
    sampling_mark(&work->submission, work->submission.in_window);
}

void work_pass_over(struct work *work)
{
    struct submission *submission = &work->submission;
    if (!submission->operation)
        return;
    struct guest guest = guest_enter();
    submission->queue = work_queue(driver_current_device(), work->placeholder->kind, work->stream);
    submission->driver_ns = CUPTI_IDLE_COST_NS;
    sampling_pass_over(submission);
    guest_leave(guest);
}
