#include "record/timer.h"

#include "iprof/clock.h"
#include "job/reporter_election.h"
#include "os/proc.h"
#include "record/control.h"
#include "record/live.h"

#define NEVER UINT64_MAX

struct schedule {
    uint64_t resume_ns, pause_ns, beat_ns;
};

static uint64_t next_ns(struct schedule due)
{
    return MIN(MIN(due.resume_ns, due.pause_ns), due.beat_ns);
}

static _Noreturn void follow(const struct recording *part, struct schedule due)
{
    uint64_t interval_ns =
        reporter_heartbeat_interval_ns(&part->run, options_duration_ns(part->options, "job-wait"));
    char *request = NULL;
    for (;;) {
        uint64_t now_ns = iprof_now_ns();
        if (now_ns >= due.resume_ns) {
            control_switch(part->control, false);
            due.resume_ns = NEVER;
        }
        if (now_ns >= due.pause_ns) {
            control_switch(part->control, true);
            due.pause_ns = NEVER;
        }
        if (now_ns >= due.beat_ns) {
            reporter_heartbeat(&part->run);
            live_obey_other_hosts(part->run.job_dir, part->control, &request);
            due.beat_ns = now_ns + interval_ns;
        }
        uint64_t wake_ns = MIN(next_ns(due), now_ns + 3600 * NS_PER_S);
        struct timespec wake = {(time_t)(wake_ns / NS_PER_S), (long)(wake_ns % NS_PER_S)};
        clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &wake, NULL);
    }
}

pid_t timer_start(const struct recording *part, uint64_t start_ns)
{
    const struct options *options = part->options;
    uint64_t window_ns = start_ns + options_duration_ns(options, "delay");
    struct schedule due = {
        .resume_ns = options_given(options, "delay") ? window_ns : NEVER,
        .pause_ns =
            options_given(options, "duration") ? window_ns + options_duration_ns(options, "duration") : NEVER,
        .beat_ns = part->run.expected_parts == 1 ? NEVER : start_ns,
    };
    pid_t timer = next_ns(due) == NEVER ? -1 : proc_fork("iprof-timer", true);
    if (timer == 0)
        follow(part, due);
    return timer;
}
