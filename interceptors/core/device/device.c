/* Records device operations in the totals and the detail, and counts the launches that they must match. */
#include "core/device/device.h"

#include <stdio.h>
#include <stdlib.h>

#include "core/device/sampling.h"
#include "core/record/definitions.h"
#include "core/record/emit.h"
#include "core/record/thread.h"
#include "iprof/clock.h"

bool device_selects_kernel(const char *symbol)
{
    return strncmp(symbol, "_Z", 2) == 0 || process_selects(symbol);
}

static void add_submitted(const struct submission *submission, int64_t amount)
{
    uint16_t function = submission->origin.is_timed ? submission->origin.function : 0;
    totals_add(IPROF_TOTAL_SUBMITTED, submission->operation, function, IPROF_COUNT, (uint64_t)amount);
}

void device_submitted(struct submission *submission)
{
    static _Atomic uint64_t dispatches;
    submission->dispatch = atomic_fetch_add_explicit(&dispatches, 1, memory_order_relaxed) + 1;
    add_submitted(submission, 1);
}

void device_withdrawn(const struct submission *submission)
{
    add_submitted(submission, -1);
}

void device_finished(const struct submission *submission, uint64_t start_ns, uint64_t end_ns)
{
    const struct origin *origin = &submission->origin;
    uint64_t duration_ns = end_ns - start_ns;
    uint64_t *total =
        totals_touch(IPROF_TOTAL_DEVICE, submission->operation, submission->queue, origin->thread);
    iprof_total_add_time(total, duration_ns);
    total[IPROF_BYTES] += submission->bytes;
    total[IPROF_DRIVER_TIME] += submission->driver_ns;
    if (submission->sampled_as)
        sampling_add_time(submission, duration_ns);
    uint32_t bucket = iprof_histogram_bucket(duration_ns), place = bucket % IPROF_TOTAL_VALUES;
    totals_touch(IPROF_TOTAL_DURATIONS, submission->operation, 0, bucket - place)[place]++;
    if (origin->context) {
        total = totals_touch(IPROF_TOTAL_CONTEXT, origin->context, 0, 0);
        total[IPROF_COUNT]++;
        total[IPROF_TIME] += duration_ns;
    }
    if (origin->stack)
        totals_touch(IPROF_TOTAL_SITE, origin->stack, origin->function, 0)[IPROF_DEVICE_TIME] += duration_ns;

    EMIT(device_op, .thread = origin->has_call ? origin->thread : 0, .call = origin->call,
         .operation = submission->operation, .queue = submission->queue, .context = origin->context,
         .stack = origin->stack, .dispatch = submission->dispatch, .submit_ns = submission->submit_ns,
         .start_ns = start_ns, .end_ns = end_ns, .bytes = submission->bytes);
}

void device_untimed(const struct submission *submission)
{
    totals_add(IPROF_TOTAL_SUBMITTED, submission->operation, 0, IPROF_FAILED, 1);
}

void device_dropped(unsigned api, uint64_t records)
{
    if (records)
        totals_add(IPROF_TOTAL_DROPPED, api, 0, IPROF_COUNT, records);
}

void device_expect(const struct origin *origin, uint64_t kernels)
{
    if (origin->is_timed && origin->function && kernels)
        totals_add(IPROF_TOTAL_LAUNCHES, origin->function, 0, IPROF_COUNT, kernels);
}

void device_passed_over(const struct origin *origin)
{
    if (origin->is_timed && origin->function)
        totals_add(IPROF_TOTAL_LAUNCHES, origin->function, 0, IPROF_PASSED, 1);
}

void device_unattributed(unsigned api)
{
    totals_add(IPROF_TOTAL_LAUNCHES, 0, api, IPROF_PASSED, 1);
}

static bool is_newer(const char *version, const char *other)
{
    for (char *end, *other_end;; version = end + 1, other = other_end + 1) {
        unsigned long number = strtoul(version, &end, 10), other_number = strtoul(other, &other_end, 10);
        if (number != other_number || *end != '.' || *other_end != '.')
            return number > other_number;
    }
}

void device_check_version(const char *runtime, const char *version, const char *newest_tested)
{
    if (!is_newer(version, newest_tested))
        return;
    char key[64];
    snprintf(key, sizeof key, "untested.%s", runtime);
    DEFINE(property, .key = key, .index = 0, .value = version);
    DEFINE(property, .key = key, .index = 1, .value = newest_tested);
}

void device_drain(struct drain *drain)
{
    uint64_t start_ms = iprof_now_ns() / 1000000;
    uint64_t progress_ms = start_ms;
    uint64_t fewest = UINT64_MAX;
    for (uint64_t pending; (pending = drain->pending()) > drain->given_up_on;) {
        uint64_t now_ms = iprof_now_ns() / 1000000;
        if (pending < fewest) {
            fewest = pending;
            progress_ms = now_ms;
        }
        if (now_ms - progress_ms > EXIT_PATIENCE_MS || now_ms - start_ms > EXIT_LIMIT_MS) {
            drain->given_up_on = pending;
            return;
        }
        nanosleep(&(struct timespec){.tv_nsec = 200000}, NULL);
    }
}
