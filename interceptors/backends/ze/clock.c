/* Turns a device's stamps into the host's time. Stamps have few bits: on Intel's GPUs they wrap every six
 * minutes. */
#include "iprof/clock.h"
#include "core/record/definitions.h"
#include "timing.h"

#define ALIGN_EVERY_NS 10000000
#define ALIGN_TRIES 4
/* How far the two clocks may disagree: this much, and a thousandth of the time since the submission. */
#define SLACK_NS 1000000

static uint64_t raw_now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC_RAW, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

/* The driver's host time is exact, if it is CLOCK_MONOTONIC_RAW, as the specification has it since API 1.10.
 * But a thread that is interrupted between two clocks gets moments that do not belong together. So after a
 * slow answer a recent alignment is kept, and without one the driver is asked again. */
static void align(struct device *device)
{
    device->tried_ns = iprof_now_ns();
    bool has_recent = device->aligned_ns && device->tried_ns - device->aligned_ns < 100 * ALIGN_EVERY_NS;
    uint64_t quickest_ns = UINT64_MAX;
    for (int tries = 0; tries < ALIGN_TRIES && quickest_ns > SLACK_NS / 2; tries++) {
        uint64_t before_ns = iprof_now_ns(), driver_ns, ticks;
        if (REAL(zeDeviceGetGlobalTimestamps)(device->handle, &driver_ns, &ticks) != ZE_RESULT_SUCCESS)
            return;
        uint64_t ago_ns = raw_now_ns() - driver_ns, after_ns = iprof_now_ns();
        uint64_t taken_ns = after_ns - before_ns;
        if (taken_ns > SLACK_NS / 2 && has_recent)
            return;
        if (taken_ns >= quickest_ns)
            continue;
        quickest_ns = taken_ns;
        device->aligned_ns = after_ns - (ago_ns <= taken_ns ? ago_ns : taken_ns / 2);
        device->aligned_ticks = ticks;
    }
}

/* The latest moment up to `latest_ns` at which the timer showed `ticks`. False if the driver gives no timer.
 */
static bool moment_of(struct device *device, uint64_t ticks, uint64_t latest_ns, double *moment_ns)
{
    if (!timing_lock(&device->clock_lock))
        return false;
    if (iprof_now_ns() - device->tried_ns > ALIGN_EVERY_NS)
        align(device);
    uint64_t aligned_ns = device->aligned_ns, aligned_ticks = device->aligned_ticks;
    pthread_mutex_unlock(&device->clock_lock);
    if (!aligned_ns)
        return false;
    int64_t latest = (int64_t)((double)(int64_t)(latest_ns - aligned_ns) / device->tick_ns);
    uint64_t age = (aligned_ticks + (uint64_t)latest - ticks) & device->clock_mask;
    *moment_ns = (double)aligned_ns + ((double)latest - (double)age) * device->tick_ns;
    return true;
}

bool clock_convert(struct device *device, ze_kernel_timestamp_data_t stamps, bool are_its_own,
                   uint64_t submit_ns, uint64_t earliest_ns, uint64_t *start_ns, uint64_t *end_ns)
{
    /* What a reset leaves. Just after a wrap it would pass for a time. */
    if (stamps.kernelStart <= 1 && stamps.kernelEnd <= 1)
        return false;
    uint64_t now_ns = iprof_now_ns();
    uint64_t slack_ns = SLACK_NS + (now_ns - submit_ns) / 1000;
    double duration_ns =
        (double)((stamps.kernelEnd - stamps.kernelStart) & device->tick_mask) * device->tick_ns;
    double wrap_ns = ((double)device->tick_mask + 1) * device->tick_ns;
    if (!device->tick_ns || duration_ns > (double)(now_ns - submit_ns + slack_ns))
        return false;

    double end = 0;
    bool is_placed = moment_of(device, stamps.kernelEnd, now_ns + slack_ns, &end) &&
                     end - duration_ns + (double)slack_ns >= (double)submit_ns;
    if (!is_placed) {
        if (!are_its_own || !duration_ns)
            return false;
        define_warning(IPROF_LOSS_NONE,
                       "a Level Zero device's clock could not be aligned with the host's: durations "
                       "are exact, but the timeline shows operations where they were seen to end");
        end = (double)now_ns;
    }
    double start = end - duration_ns;
    if (start - wrap_ns + (double)slack_ns >= (double)(earliest_ns > submit_ns ? earliest_ns : submit_ns)) {
        define_warning(
            IPROF_LOSS_TOTALS,
            "a Level Zero device's clock wraps every %.3g s: operations that may have taken longer than "
            "that have no time",
            wrap_ns / 1e9);
        return false;
    }
    /* What is left of the clocks' disagreement must not put it before its launch, or after the wait for it.
     */
    if (end > (double)now_ns)
        start = (double)now_ns - duration_ns;
    *start_ns = start > (double)submit_ns ? (uint64_t)start : submit_ns;
    *end_ns = *start_ns + (uint64_t)(duration_ns + 0.5);
    return true;
}
