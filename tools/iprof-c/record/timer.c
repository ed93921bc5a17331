/* The timer process, which sleeps until the next switch of recording or the next heartbeat. */
#include "record/timer.h"

#include "iprof/clock.h"
#include "job/reporter_election.h"
#include "os/proc.h"
#include "record/control.h"
#include "record/live.h"

#define NEVER UINT64_MAX
#define MIN_WINDOW_NS 100000 /* shorter ones would keep this process spinning */

struct schedule {
    uint64_t resume_ns, pause_ns, beat_ns;
    guint period;     /* the collection period that is next */
    uint64_t repeats; /* how often that one has been scheduled */
};

/* Schedules the window that follows `from_ns`, if the collection periods have one more. */
static void open_next_window(struct schedule *due, const GArray *periods, uint64_t from_ns)
{
    if (due->period == periods->len)
        return;
    const struct period *period = &g_array_index(periods, struct period, due->period);
    due->resume_ns = from_ns + period->delay_ns;
    due->pause_ns = due->resume_ns + MAX(period->duration_ns, MIN_WINDOW_NS);
    if (++due->repeats == period->repeats) {
        due->period++;
        due->repeats = 0;
    }
}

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
            uint64_t closed_ns = due.pause_ns;
            due.pause_ns = NEVER;
            open_next_window(&due, part->options->front_end.periods, closed_ns);
            if (due.resume_ns != closed_ns)
                control_switch(part->control, true);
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
    open_next_window(&due, options->front_end.periods, start_ns);
    pid_t timer = next_ns(due) == NEVER ? -1 : proc_fork("iprof-timer", true);
    if (timer == 0)
        follow(part, due);
    return timer;
}
