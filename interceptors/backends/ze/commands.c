/* Describes each kernel, copy and fill that is appended to a list, and gives it an event to be timed by. */
#include <string.h>

#include "core/device/sampling.h"
#include "core/record/definitions.h"
#include "core/record/intern.h"
#include "iprof/clock.h"
#include "timing.h"

static void say_how_to_time(void)
{
    static _Atomic bool has_said;
    if (unlikely(!has_said) && !atomic_exchange(&has_said, true))
        define_warning(IPROF_LOSS_NONE,
                       "Level Zero's kernels and copies were not timed. To time them, add --profile.");
}

/* A runtime that is built on Level Zero counts the kernels of its own launches. */
static void count_kernel(const struct call *call, const struct origin *origin)
{
    bool is_own = iprof_function_api(origin->function) == THIS_API;
    if (is_own && timing_is_on())
        device_expect(origin, 1);
    if (!is_own && !timing_is_on())
        device_passed_over(origin);
    if (is_own && !iprof_caller_acts_for_program(call->caller))
        device_unattributed(call->caller);
}

void step_count(const struct call *call, const struct step *step, enum fate fate,
                struct submission *submission)
{
    if (step->bytes)
        memory_transferred(call, step->direction, step->bytes,
                           IPROF_TRANSFER_ASYNC | (step->is_pageable ? IPROF_TRANSFER_PAGEABLE : 0));
    if (!submission->origin.is_timed)
        return;
    if (!timing_is_on())
        say_how_to_time();
    if (step->is_kernel)
        count_kernel(call, &submission->origin);

    submission->operation = step->operation;
    submission->bytes = step->bytes;
    if (fate == FATE_FILTERED) {
        device_passed_over(&submission->origin);
    } else if (fate == FATE_NOT_SAMPLED) {
        sampling_pass_over(submission);
    } else if (fate != FATE_NONE) {
        if (sampling_is_on())
            sampling_mark(submission, submission->in_window);
        device_submitted(submission);
        if (fate == FATE_LOST)
            device_untimed(submission);
    }
}

static void describe(const struct call *call, struct ze_command *facts)
{
    const struct function *function = function_of(call);
    struct step *step = &facts->step;
    step->is_kernel = function->class_ == IPROF_CLASS_LAUNCH;
    if (!step->is_kernel)
        transfer_describe(facts, function->class_ == IPROF_CLASS_FILL, step);
    if (!timing_is_on())
        return;

    struct iprof_operation operation = {.direction = step->direction};
    operation.kind = step->is_kernel                           ? IPROF_KIND_KERNEL
                     : step->direction == IPROF_DIRECTION_FILL ? IPROF_KIND_FILL
                                                               : IPROF_KIND_COPY;
    step->fate = !step->is_kernel || kernel_describe(facts, &operation) ? FATE_TIMED : FATE_FILTERED;
    if (step->fate == FATE_FILTERED)
        return;
    if (!operation.name)
        operation.name = intern_name(function->name, strlen(function->name));
    step->operation = intern_operation(&operation);
}

/* An immediate list runs the command now, so what the user asked for now decides. */
static void decide_for_now(struct ze_command *facts)
{
    struct submission *submission = &facts->submission;
    struct step *step = &facts->step;
    if (!submission->origin.is_timed)
        step->fate = FATE_NONE;
    if (step->fate != FATE_TIMED || likely(!sampling_is_on()))
        return;
    uint64_t until_ns;
    submission->in_window = sampling_window(submission->submit_ns, &until_ns);
    if (!sampling_is_new(step->operation, step->bytes) && !submission->in_window)
        step->fate = FATE_NOT_SAMPLED;
}

/* Whether the command is better timed by an event of ours, which then stands in for the program's. That costs
 * a barrier to signal the program's, so the program's is used wherever its stamps are sure to be read. */
static bool needs_own_event(const struct list *list, const struct event *event, bool is_fresh)
{
    if (!event || !event->has_stamps)
        return true;
    return !event->shows_stamps && (list->only_copies || (list->is_immediate && !is_fresh));
}

static void choose_event(struct ze_command *facts, struct event *event, bool is_fresh)
{
    struct list *list = facts->state;
    struct step *step = &facts->step;
    if (list->is_mutable)
        define_warning(IPROF_LOSS_TOTALS,
                       "the commands of mutable and cloneable Level Zero lists are not timed");
    bool can_be_timed = list->stock && (event || !step->event);
    if (can_be_timed && !needs_own_event(list, event, is_fresh))
        step->is_saved = list->is_immediate && !is_fresh;
    else if (can_be_timed && (step->own = own_event_take(list->stock)))
        *facts->event = step->own->handle;
    else
        step->fate = FATE_LOST;
}

void ze_command_before(struct call *call, struct ze_command *facts)
{
    struct list *list = facts->state = list_of(facts->list);
    if (!timing_is_on())
        return;
    bool is_followed = list && !list_may_be_captured(list);
    if (is_followed)
        describe(call, facts);
    if (is_followed && list->is_immediate) {
        facts->submission =
            (struct submission){.origin = origin_of(call), .queue = list->queue, .submit_ns = iprof_now_ns()};
        decide_for_now(facts);
    }
    /* Any other command still takes its event away from an earlier one. */
    struct event *event = event_of(facts->step.event = *facts->event);
    bool is_fresh = !event || event_will_be_appended(event, list, EVENT_SIGNALLED);
    if (is_followed && facts->step.fate == FATE_TIMED)
        choose_event(facts, event, is_fresh);
}

static void time_now(struct ze_command *facts)
{
    struct list *list = facts->state;
    const struct step *step = &facts->step;
    struct command command = {.submission = facts->submission, .own = step->own, .is_ours = step->own};
    command.event = step->own ? step->own->handle : step->event;
    command.lender = step->own ? NULL : event_of(step->event);
    command.is_fresh = !step->is_saved;
    if (step->is_saved)
        command.own = event_append_save(list, command.lender);

    bool is_added = false;
    if ((command.is_fresh || command.own) && timing_lock(&list->lock)) {
        is_added = pending_add(list, &command);
        pthread_mutex_unlock(&list->lock);
    }
    if (is_added)
        collector_wake();
    else
        device_untimed(&command.submission);
}

void ze_command_after(struct call *call, struct ze_command *facts)
{
    struct list *list = facts->state;
    struct step *step = &facts->step;
    if (call->failed) {
        own_event_give(step->own);
        return;
    }
    /* The barrier waits for the command itself, and so is right whatever state our event is in. */
    if (step->own && step->event)
        facts->result = REAL(zeCommandListAppendBarrier)(facts->list, step->event, 0, NULL);
    if (list && !step->fate && list_may_be_captured(list))
        return;
    if (!timing_is_on() || !list) {
        describe(call, facts);
        facts->submission.origin = origin_of(call);
        step->fate = FATE_NONE;
    }
    if (!list && timing_is_on())
        list_report_unknown();
    if (list && !list->is_immediate) {
        list_add_step(list, step);
        return;
    }
    step_count(call, step, step->fate, &facts->submission);
    if (step->fate == FATE_TIMED)
        time_now(facts);
}
