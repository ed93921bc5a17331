/* The sampler's thread: it waits for samples and for the clock, and passes the detail on to LTTng. */
#include "sample/cpu_sampler.h"

#include <errno.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "cli/message.h"
#include "iprof/clock.h"
#include "lttng/writer.h"
#include "os/proc.h"
#include "sample/perf_sampling.h"
#include "sample/proc_sampling.h"

#define FLUSH_INTERVAL_NS (100 * NS_PER_MS)

struct cpu_sampler {
    struct sampled_threads all;
    unsigned local_ranks;
    struct perf_rings *rings; /* NULL where perf is forbidden */
    struct proc_sampling polling;
    struct writer writer;
    bool writer_failed;
    int epoll, timer, stop;
    GThread *thread;
};

static void close_descriptors(const struct cpu_sampler *sampler)
{
    const int descriptors[] = {sampler->epoll, sampler->timer, sampler->stop};
    for (size_t i = 0; i < G_N_ELEMENTS(descriptors); i++)
        if (descriptors[i] >= 0)
            close(descriptors[i]);
}

static bool watch(const struct cpu_sampler *sampler, int descriptor)
{
    return descriptor >= 0 && epoll_ctl(sampler->epoll, EPOLL_CTL_ADD, descriptor,
                                        &(struct epoll_event){.events = EPOLLIN}) == 0;
}

bool cpu_sampler_new(struct cpu_sampler **sampler, const struct recording *part, const char *lttng_home,
                     GError **error)
{
    *sampler = NULL;
    if (!(part->control->flags & IPROF_RECORD_CPU))
        return true;
    struct cpu_sampler *made = g_new0(struct cpu_sampler, 1);
    made->local_ranks = (unsigned)MAX(part->job.local_ranks, 1);
    made->epoll = epoll_create1(EPOLL_CLOEXEC);
    made->timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);
    made->stop = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    bool is_ready = (watch(made, made->timer) && watch(made, made->stop)) ||
                    fail(error, "cannot start the CPU sampler: %s.", g_strerror(errno));
    if (!is_ready || !sampled_threads_init(&made->all, part->control, part->shared->path,
                                           (uint32_t)options_number(part->options, "cpu-rate"), error)) {
        close_descriptors(made);
        g_free(made);
        return false;
    }
    if (made->all.detail)
        made->writer = writer_start(lttng_home);
    *sampler = made;
    return true;
}

static void flush(struct cpu_sampler *sampler, uint64_t now_ns)
{
    sampled_threads_flush(&sampler->all, now_ns);
    GByteArray *detail = sampler->all.detail;
    if (!detail || !detail->len)
        return;
    sampler->writer_failed = sampler->writer_failed || !writer_send(&sampler->writer, detail);
    g_byte_array_set_size(detail, 0);
}

/* The count of an eventfd or a timerfd, or 0. */
static uint64_t take_count(int descriptor)
{
    uint64_t count;
    return read(descriptor, &count, sizeof count) == sizeof count ? count : 0;
}

static void *run(void *data)
{
    struct cpu_sampler *sampler = data;
    struct sampled_threads *all = &sampler->all;
    bool is_watching = false;
    for (uint64_t flush_ns = 0; !take_count(sampler->stop);) {
        struct epoll_event events[64];
        epoll_wait(sampler->epoll, events, G_N_ELEMENTS(events), -1);
        uint32_t periods = (uint32_t)take_count(sampler->timer);
        if (sampler->rings)
            perf_sampling_drain(all, sampler->rings);
        sampled_threads_find_recorders(all);
        uint64_t now_ns = iprof_now_ns();
        if (periods && sampler->rings)
            perf_sampling_tick(all, now_ns, periods);
        else if (periods)
            proc_sampling_tick(&sampler->polling, all, now_ns, periods);
        /* A native stack is in its sample and can wait for the clock. Python's frames move on meanwhile. */
        if (sampler->rings && all->has_python && !is_watching)
            perf_rings_watch(sampler->rings, sampler->epoll);
        is_watching = all->has_python;
        if (now_ns >= flush_ns) {
            flush(sampler, now_ns);
            flush_ns = now_ns + FLUSH_INTERVAL_NS * (1 + g_hash_table_size(all->threads) / 16);
        }
    }
    return NULL;
}

void cpu_sampler_start(struct cpu_sampler *sampler, pid_t program)
{
    if (!sampler)
        return;
    struct sampled_threads *all = &sampler->all;
    g_autoptr(GError) error = NULL;
    sampler->rings = perf_rings_open(program, all->period_ns, sampler->local_ranks, &error);
    if (!sampler->rings) {
        all->summary->method = IPROF_CPU_POLLING;
        cpu_log_warn(all->log, IPROF_LOSS_NONE,
                     "--cpu gives only each thread's CPU time and Python's stacks: %s", error->message);
        proc_sampling_init(&sampler->polling, program);
        g_clear_error(&error);
    } else if (perf_rings_see_kernel(sampler->rings)) {
        all->summary->method = IPROF_CPU_PERF_WITH_KERNEL;
    }
    struct timespec period = {(time_t)(all->period_ns / NS_PER_S), (long)(all->period_ns % NS_PER_S)};
    timerfd_settime(sampler->timer, 0, &(struct itimerspec){period, period}, NULL);
    if (!(sampler->thread = g_thread_try_new("iprof-cpu", run, sampler, &error)))
        cpu_log_warn(all->log, IPROF_LOSS_TOTALS, "The CPU was not sampled: %s.", error->message);
}

void cpu_sampler_finish(struct cpu_sampler *sampler)
{
    if (!sampler)
        return;
    struct sampled_threads *all = &sampler->all;
    if (sampler->thread && eventfd_write(sampler->stop, 1) == 0)
        g_thread_join(sampler->thread);
    if (sampler->rings) {
        perf_sampling_drain(all, sampler->rings);
        all->summary->lost = MAX(all->summary->lost, perf_rings_lost(sampler->rings));
        perf_rings_close(sampler->rings);
    }
    flush(sampler, UINT64_MAX);
    if (all->detail && (!writer_finish(&sampler->writer) || sampler->writer_failed))
        cpu_log_warn(
            all->log, IPROF_LOSS_DETAIL,
            "LTTng did not take all CPU samples, so the timeline and the causes of idle time lack some. "
            "The table of functions does not depend on it.");
    proc_sampling_clear(&sampler->polling);
    sampled_threads_clear(all);
    close_descriptors(sampler);
    g_free(sampler);
}
