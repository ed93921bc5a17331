/* Reads an operation's stamps from its signal, and puts them on CLOCK_MONOTONIC. */
#include "timing/timestamps.h"

#include "iprof/clock.h"

#define NS_PER_S 1000000000
#define CHECK_EVERY_NS 100000000
#define MAX_SKEW_NS NS_PER_S

static uint64_t frequency;
static int64_t offset_ns; /* CLOCK_MONOTONIC minus ROCr's clock */
static uint64_t checked_ns;

static uint64_t ticks_to_ns(uint64_t ticks)
{
    return likely(frequency == NS_PER_S) ? ticks
                                         : (uint64_t)((unsigned __int128)ticks * NS_PER_S / frequency);
}

/* What to add to the times that `read_ns` gives lies between these. A thread can be preempted between the
 * reads, hence several tries. */
static void bound_offset(uint64_t (*read_ns)(void), int64_t *least, int64_t *most)
{
    *least = INT64_MIN;
    *most = INT64_MAX;
    for (int attempt = 0; attempt < 4; attempt++) {
        uint64_t before = iprof_now_ns();
        uint64_t other = read_ns();
        uint64_t after = iprof_now_ns();
        if ((int64_t)(before - other) > *least)
            *least = (int64_t)(before - other);
        if ((int64_t)(after - other) < *most)
            *most = (int64_t)(after - other);
    }
}

static uint64_t read_rocr_ns(void)
{
    uint64_t ticks = 0;
    rocr.hsa_system_get_info(HSA_SYSTEM_INFO_TIMESTAMP, &ticks);
    return ticks_to_ns(ticks);
}

static uint64_t read_boot_ns(void)
{
    return iprof_clock_ns(CLOCK_BOOTTIME);
}

/* ROCr's clock is CLOCK_BOOTTIME, which can be compared with ours more closely than through ROCr. But that is
 * no promise, and a suspend moves it, so ROCr has the last word. The offset changes only when it must. */
static void check_offset(void)
{
    int64_t least;
    int64_t most;
    if (rocr.hsa_system_get_info(HSA_SYSTEM_INFO_TIMESTAMP_FREQUENCY, &frequency) != HSA_STATUS_SUCCESS ||
        !frequency)
        frequency = NS_PER_S;
    bound_offset(read_rocr_ns, &least, &most);
    if (offset_ns >= least && offset_ns <= most)
        return;
    int64_t boot_least;
    int64_t boot_most;
    bound_offset(read_boot_ns, &boot_least, &boot_most);
    offset_ns = boot_least + (boot_most - boot_least) / 2;
    if (offset_ns < least || offset_ns > most)
        offset_ns = least + (most - least) / 2;
}

static bool read_ticks(const struct submitted_op *operation, uint64_t *start, uint64_t *end)
{
    if (operation->route == ROUTE_DISPATCH) {
        /* ROCr does not check that there are any. */
        hsa_amd_profiling_dispatch_time_t time;
        if (!signal_fields(operation->signal)->end_ts ||
            rocr.hsa_amd_profiling_get_dispatch_time(operation->agent, operation->signal, &time) !=
                HSA_STATUS_SUCCESS)
            return false;
        *start = time.start;
        *end = time.end;
        return true;
    }
    hsa_amd_profiling_async_copy_time_t time;
    if (rocr.hsa_amd_profiling_get_async_copy_time(operation->signal, &time) != HSA_STATUS_SUCCESS)
        return false;
    *start = time.start;
    *end = time.end;
    return true;
}

static void keep_offset_fresh(uint64_t now_ns)
{
    if (unlikely(now_ns - checked_ns > CHECK_EVERY_NS)) {
        check_offset();
        checked_ns = now_ns;
    }
}

uint64_t timestamps_convert(uint64_t ticks, uint64_t now_ns)
{
    keep_offset_fresh(now_ns);
    return ticks_to_ns(ticks) + offset_ns;
}

bool timestamps_read(const struct submitted_op *operation, uint64_t now_ns,
                     struct previous_stamps *previous_stamps, struct interval *interval)
{
    uint64_t start;
    uint64_t end;
    if (!read_ticks(operation, &start, &end) || end < start)
        return false;
    uint64_t stamped_ns = timestamps_convert(start, now_ns);
    uint64_t duration_ns = ticks_to_ns(end - start);

    /* The two clocks are only so close. An interval that cannot be true is moved, and keeps its length. */
    uint64_t earliest_ns = operation->submission.submit_ns;
    if (stamped_ns + MAX_SKEW_NS < earliest_ns || stamped_ns + duration_ns > now_ns + MAX_SKEW_NS)
        return false;
    if (stamped_ns >= previous_stamps->stamped_end_ns && earliest_ns < previous_stamps->end_ns)
        earliest_ns = previous_stamps->end_ns;
    uint64_t start_ns = stamped_ns + duration_ns > now_ns ? now_ns - duration_ns : stamped_ns;
    if (start_ns < earliest_ns)
        start_ns = earliest_ns;

    *interval = (struct interval){start_ns, start_ns + duration_ns};
    *previous_stamps = (struct previous_stamps){stamped_ns + duration_ns, interval->end_ns};
    return true;
}
