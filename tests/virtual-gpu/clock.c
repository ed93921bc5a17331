/* Turns true time into each GPU's ticks, with the offset, skew and bias that were asked for. */
#include "clock.h"

#include "config.h"

#include <time.h>

#define NS_PER_S 1000000000ULL
/* No two GPUs agree, so that translating a stamp with the wrong GPU shows. */
#define NS_BETWEEN_GPUS (1000 * NS_PER_S)

static uint64_t read_clock(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return time.tv_sec * NS_PER_S + time.tv_nsec;
}

uint64_t now_ns(void)
{
    return read_clock(CLOCK_MONOTONIC);
}

void sleep_ns(uint64_t ns)
{
    nanosleep(&(struct timespec){.tv_sec = (time_t)(ns / NS_PER_S), .tv_nsec = (long)(ns % NS_PER_S)}, NULL);
}

static uint64_t ticks(int gpu, uint64_t true_ns)
{
    int64_t drift_ns = (int64_t)((__int128)true_ns * config()->clock_skew_ppm / 1000000);
    uint64_t gpu_ns = true_ns + drift_ns + config()->clock_offset_ns + (gpu + 1) * NS_BETWEEN_GPUS;
    return gpu_ns / (1000000 / GPU_COUNTER_KHZ);
}

uint64_t clock_stamp(int gpu, uint64_t true_ns)
{
    return ticks(gpu, true_ns + config()->stamp_bias_ns);
}

/* Reads both clocks at one instant: the tightest of a few tries, as the thread may be preempted. */
static void read_pair(uint64_t *true_ns, uint64_t *boottime_ns)
{
    uint64_t tightest = UINT64_MAX;
    for (int attempt = 0; attempt < 100 && tightest > 200; attempt++) {
        uint64_t before = now_ns();
        uint64_t boottime = read_clock(CLOCK_BOOTTIME);
        uint64_t width = now_ns() - before;
        if (width < tightest) {
            tightest = width;
            *true_ns = before + width / 2;
            *boottime_ns = boottime;
        }
    }
}

/* The distance is measured once: were it to jitter, so would the rate that ROCr fits to it. */
uint64_t clock_boottime(uint64_t true_ns)
{
    static _Atomic int64_t distance_ns = INT64_MIN;
    if (distance_ns == INT64_MIN) {
        uint64_t monotonic = 0, boottime = 0;
        read_pair(&monotonic, &boottime);
        int64_t measured = (int64_t)(boottime - monotonic);
        distance_ns = measured > -1000 && measured < 1000 ? 0 : measured;
    }
    return true_ns + distance_ns;
}

int ioctl_get_clock_counters(void *argument)
{
    struct {
        uint64_t gpu_ticks, cpu_ns, system_ns, system_hz;
        uint32_t gpu_id;
    } *counters = argument;
    int gpu = gpu_of_id(counters->gpu_id);
    uint64_t now = now_ns();
    counters->gpu_ticks = gpu == HOST ? 0 : ticks(gpu, now);
    counters->cpu_ns = now;
    counters->system_ns = clock_boottime(now);
    counters->system_hz = NS_PER_S;
    return 0;
}
