/* Cuts a device's kernels into stretches wherever it waited for a first use, and keeps the largest. */
#include "report/breakdown/warm_up.h"

#include <inttypes.h>

#define MIN_DELAY_NS 1000000
#define MIN_KERNELS 20
#define MIN_KERNELS_PERCENT 75
#define MIN_WARM_UP_PERCENT 20 /* of the time from the first kernel to the last */

void warm_up_add(struct warm_up *warm_up, const struct idle_gap *idle_gap)
{
    const struct device_time *device = idle_gap->device;
    struct stretch *latest = &warm_up->latest;
    const uint64_t *now_ns = device->times.idle_ns, *then_ns = latest->until_end.idle_ns;
    uint64_t delay_ns = idle_gap->is_novel ? times_idle_ns(&device->times) - times_idle_ns(&latest->until_end)
                                           : now_ns[ACTIVITY_BUILD] - then_ns[ACTIVITY_BUILD];
    if (!latest->kernels || delay_ns >= MIN_DELAY_NS) {
        if (latest->kernels > warm_up->largest.kernels)
            warm_up->largest = *latest;
        *latest = (struct stretch){.start_ns = device->now_ns, .before = device->times};
    }
    latest->kernels++;
    latest->end_ns = device->now_ns;
    latest->until_end = device->times;
}

const struct stretch *warm_up_main_loop(const struct warm_up *warm_up, const struct device_time *device)
{
    const struct stretch *loop =
        warm_up->latest.kernels > warm_up->largest.kernels ? &warm_up->latest : &warm_up->largest;
    struct time_parts times = stretch_times(loop), kernel_span = device_kernel_span(device);
    bool is_main =
        loop->kernels >= MIN_KERNELS && loop->kernels * 100 >= device->kernels * MIN_KERNELS_PERCENT;
    /* Kernels that are left out must not pass for warm-up: only the device's idle time does. */
    uint64_t warm_up_ns = times_idle_ns(&kernel_span) - times_idle_ns(&times);
    return is_main && warm_up_ns * 100 >= times_whole_ns(&kernel_span) * MIN_WARM_UP_PERCENT ? loop : NULL;
}

struct time_parts stretch_times(const struct stretch *stretch)
{
    return times_between(&stretch->before, &stretch->until_end);
}

/* Rounded inward, to a hundredth of the stretch or finer. */
char *stretch_options(const struct stretch *stretch)
{
    int digits = 1;
    uint64_t step_ns = 100000000;
    for (; step_ns > 1 && step_ns * 100 > stretch->end_ns - stretch->start_ns; step_ns /= 10)
        digits++;
    uint64_t from = (stretch->start_ns + step_ns - 1) / step_ns, to = stretch->end_ns / step_ns;
    uint64_t per_second = 1000000000 / step_ns;
    return g_strdup_printf("--from %" PRIu64 ".%0*" PRIu64 " --to %" PRIu64 ".%0*" PRIu64, from / per_second,
                           digits, from % per_second, to / per_second, digits, to % per_second);
}
