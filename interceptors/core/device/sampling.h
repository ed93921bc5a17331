/* --sample-kernels: chooses the device operations to time, and counts the rest so that the report can
 * extrapolate. Those for back ends need no guest_enter(). */
#ifndef CORE_DEVICE_SAMPLING_H
#define CORE_DEVICE_SAMPLING_H

#include "core/device/device.h"

static inline bool sampling_is_on(void)
{
    return process_records(IPROF_RECORD_SOME_OPERATIONS);
}

/* The rest is for when it is on. */

/* Whether operations submitted at this time are timed. The answer holds at least until *until_ns. */
bool sampling_window(uint64_t now_ns, uint64_t *until_ns) SHARED(sampling_window);

/* For a back end that can time single operations. True the first few times that it is asked about a `key`,
 * which stands for a kernel with its grid, or for a kind of copy: so a rare one is timed even outside the
 * windows. */
bool sampling_is_new(uint64_t key, uint64_t bytes) SHARED(sampling_is_new);

/* Before device_submitted(), for an operation that is timed, in a window or for being new. Operations are
 * estimated from those that had the same `operation` at this point, and about as many bytes. */
static inline void sampling_mark(struct submission *submission, bool in_window)
{
    submission->sampled_as = submission->operation;
    submission->in_window = in_window;
}

/* In place of device_submitted(), for one that is not timed. */
void sampling_pass_over(const struct submission *submission) SHARED(sampling_pass_over);

/* For a back end that learns of operations only by timing them. It marks, or passes over, a placeholder for
 * each launch. Then it calls this for a timed `launch`: once with zeros, and once for each operation that
 * came of it. The report takes the other launches of that placeholder for the same. */
void sampling_describe(const struct submission *launch, uint32_t operation, uint64_t bytes)
    SHARED(sampling_describe);

/* The choice, the mark and the passing over at once, for an operation that is described before it is timed,
 * whether sampling is on or not. False if it is passed over. */
static inline bool sampling_takes(struct submission *submission)
{
    if (likely(!sampling_is_on()))
        return true;
    uint64_t until_ns;
    bool in_window = sampling_window(submission->submit_ns, &until_ns);
    if (!sampling_is_new(submission->operation, submission->bytes) && !in_window) {
        sampling_pass_over(submission);
        return false;
    }
    sampling_mark(submission, in_window);
    return true;
}

/* Adds a marked operation's time to the open transaction. For device_finished(). */
void sampling_add_time(const struct submission *submission, uint64_t duration_ns);

#endif
