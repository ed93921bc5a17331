/* Keeps the table of sampled threads, and turns each sample into a stack, a total and an event of the detail.
 */
#include "sample/sampled_threads.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "iprof/clock.h"
#include "os/proc.h"
#include "summary/event_list.h"

#define MAX_BACKOFF_NS (200 * NS_PER_MS)
#define MAX_MERGED_NS (100 * NS_PER_MS) /* of samples with one stack, in one event */
#define EVENT_BYTES 64
/* By then the dynamic linker has finished loading an interpreter that was not readable at first. */
#define SEARCHES_BEFORE_EXPLAINING 10
#define MAX_RECORDER_TRIES 200

static void forget_recorder(struct sampled_process *process)
{
    if (process->recorder)
        munmap((void *)process->recorder, sizeof *process->recorder);
    process->recorder = NULL;
}

static void free_process(void *data)
{
    struct sampled_process *process = data;
    g_array_unref(process->map);
    remote_python_free(process->python);
    forget_recorder(process);
    g_free(process);
}

static void free_thread(void *data)
{
    g_free(((struct sampled_thread *)data)->python);
    g_free(data);
}

bool sampled_threads_init(struct sampled_threads *all, struct iprof_control *control, const char *shared_dir,
                          uint32_t rate_hz, GError **error)
{
    struct cpu_log *log = cpu_log_create(shared_dir, control->part, error);
    if (!log)
        return false;
    *all = (struct sampled_threads){
        .control = control,
        .shared_dir = g_strdup(shared_dir),
        .period_ns = NS_PER_S / rate_hz,
        .log = log,
        .summary = cpu_log_add(log, IPROF_EVENT_cpu_sampler, &(struct iprof_cpu_sampler){.rate_hz = rate_hz}),
        .files = code_files_new(),
        .processes = g_hash_table_new_full(NULL, NULL, NULL, free_process),
        .threads = g_hash_table_new_full(NULL, NULL, NULL, free_thread),
        .detail = control->flags & IPROF_RECORD_DETAIL ? g_byte_array_new() : NULL,
    };
    return true;
}

void sampled_threads_clear(struct sampled_threads *all)
{
    g_hash_table_unref(all->threads);
    g_hash_table_unref(all->processes);
    code_files_free(all->files);
    cpu_log_close(all->log);
    g_clear_pointer(&all->detail, g_byte_array_unref);
    g_free(all->shared_dir);
}

struct sampled_thread *sampled_thread_find(struct sampled_threads *all, pid_t pid, pid_t tid)
{
    struct sampled_thread *thread = g_hash_table_lookup(all->threads, GINT_TO_POINTER(tid));
    if (thread && thread->process->pid == pid)
        return thread;
    sampled_thread_remove(all, tid); /* its exit was missed, and its id used again */
    struct sampled_process *process = g_hash_table_lookup(all->processes, GINT_TO_POINTER(pid));
    if (!process) {
        process = g_memdup2(&(struct sampled_process){pid, .map = code_map_new()}, sizeof *process);
        g_hash_table_insert(all->processes, GINT_TO_POINTER(pid), process);
    }
    process->threads++;
    thread = g_memdup2(&(struct sampled_thread){tid, process}, sizeof *thread);
    g_hash_table_insert(all->threads, GINT_TO_POINTER(tid), thread);
    return thread;
}

static void emit_latest(struct sampled_threads *all, struct sampled_thread *thread)
{
    struct iprof_control *control = all->control;
    if (all->detail && thread->latest.count && control->spent_bytes < control->budget_bytes) {
        control->spent_bytes += EVENT_BYTES;
        event_list_add(all->detail, IPROF_EVENT_cpu_samples, &thread->latest);
    } else if (all->detail && thread->latest.count) {
        atomic_compare_exchange_strong(&control->detail_end_ns, &(uint64_t){0}, thread->latest.start_ns);
    }
    thread->latest.count = 0;
}

void sampled_thread_remove(struct sampled_threads *all, pid_t tid)
{
    struct sampled_thread *thread = g_hash_table_lookup(all->threads, GINT_TO_POINTER(tid));
    if (!thread)
        return;
    emit_latest(all, thread);
    if (--thread->process->threads == 0)
        g_hash_table_remove(all->processes, GINT_TO_POINTER(thread->process->pid));
    g_hash_table_remove(all->threads, GINT_TO_POINTER(tid));
}

void sampled_process_reset(struct sampled_threads *all, struct sampled_process *process)
{
    EACH_SAMPLED_THREAD (thread, all) {
        if (thread->process != process)
            continue;
        g_clear_pointer(&thread->python, g_free);
        thread->python_search = (struct backoff){0};
        thread->blocked_total = NULL;
    }
    g_array_set_size(process->map, 0);
    g_clear_pointer(&process->python, remote_python_free);
    forget_recorder(process);
    process->python_search = (struct backoff){0};
    process->python_searches = 0;
}

/* Whether it is time for another try, which it then counts as made. */
static bool backoff_is_due(struct backoff *backoff, uint64_t now_ns)
{
    if (now_ns < backoff->due_ns)
        return false;
    backoff->pause_ns = CLAMP(backoff->pause_ns * 2, NS_PER_MS / 4, MAX_BACKOFF_NS);
    backoff->due_ns = now_ns + backoff->pause_ns;
    return true;
}

bool sampled_thread_has_python(struct sampled_threads *all, struct sampled_thread *thread, uint64_t now_ns)
{
    struct sampled_process *process = thread->process;
    if (!process->python && backoff_is_due(&process->python_search, now_ns)) {
        if (all->summary->method == IPROF_CPU_POLLING)
            code_map_read(process->map, all->files, thread->tid);
        process->python = remote_python_find(process->map, thread->tid, all->log,
                                             ++process->python_searches > SEARCHES_BEFORE_EXPLAINING);
        all->has_python |= process->python != NULL;
    }
    if (process->python && !thread->python && backoff_is_due(&thread->python_search, now_ns))
        thread->python = python_thread_find(process->python, thread->tid);
    return thread->python;
}

/* False if the thread runs Python, and its frames could not be read. */
static bool read_python(struct sampled_threads *all, struct sampled_thread *thread, uint64_t now_ns)
{
    /* A read fails when the thread returns from a frame meanwhile, and then the next one seldom does. */
    for (int attempt = 0; attempt < 3; attempt++) {
        if (!sampled_thread_has_python(all, thread, now_ns))
            return true;
        enum python_outcome outcome = python_thread_read(thread->process->python, thread->python, all->log);
        if (outcome == PYTHON_READ)
            return true;
        if (outcome == PYTHON_THREAD_GONE) {
            g_clear_pointer(&thread->python, g_free);
            thread->python_search = (struct backoff){0};
        }
    }
    return false;
}

static struct iprof_cpu_total *total_of(struct sampled_threads *all, const struct sampled_thread *thread,
                                        const struct thread_state *state, bool with_python)
{
    struct unwound_frame frames[UNWIND_MAX_FRAMES];
    uint64_t addresses[MAX_SAMPLED_FRAMES];
    unsigned count = unwind(thread->process->map, thread->tid, state, frames);
    count = python_thread_merge(thread->process->python, with_python ? thread->python : NULL, frames, count,
                                all->log, addresses);
    return cpu_log_total(all->log, addresses, count);
}

static bool is_paused(const struct sampled_threads *all, const struct sampled_process *process,
                      uint64_t time_ns)
{
    uint64_t latest = MAX(all->control->switched, process->recorder ? process->recorder->switched : 0);
    /* A sample from before the latest switch that is read after it belongs to the state before. */
    return (latest & 1) != (time_ns < latest >> 1);
}

static void add_detail(struct sampled_threads *all, struct sampled_thread *thread,
                       struct iprof_cpu_samples added)
{
    struct iprof_cpu_samples *latest = &thread->latest;
    if (latest->count && latest->stack == added.stack && latest->waiting == added.waiting &&
        added.start_ns < latest->end_ns + all->period_ns / 2 &&
        added.end_ns - latest->start_ns <= MAX_MERGED_NS) {
        latest->count += added.count;
        latest->time_ns += added.time_ns;
        latest->end_ns = added.end_ns;
        return;
    }
    /* A thread's events do not overlap. */
    if (latest->count)
        latest->end_ns = CLAMP(added.start_ns, latest->start_ns + 1, latest->end_ns);
    emit_latest(all, thread);
    added.start_ns = MAX(added.start_ns, latest->end_ns);
    added.end_ns = MAX(added.end_ns, added.start_ns + 1);
    added.process = all->control->part;
    added.pid = (uint32_t)thread->process->pid;
    added.tid = (uint32_t)thread->tid;
    *latest = added;
}

/* Makes the thread's entry in the log, or brings it up to date. */
static void read_cpu_time(struct sampled_threads *all, struct sampled_thread *thread)
{
    struct proc_status status;
    bool is_alive = proc_thread_status(thread->process->pid, thread->tid, &status);
    struct iprof_cpu_thread *old = thread->summary;
    if (!old || (is_alive && strncmp(thread->name, status.name, sizeof thread->name - 1) != 0)) {
        g_strlcpy(thread->name, is_alive ? status.name : "", sizeof thread->name);
        struct iprof_cpu_thread renamed = {0, (uint32_t)thread->process->pid, (uint32_t)thread->tid,
                                           thread->name, old ? old->sampled_ns : 0};
        /* A text cannot be changed in place, so a new name takes a new entry, and the old one is struck out.
         */
        struct iprof_cpu_thread *added = cpu_log_add(all->log, IPROF_EVENT_cpu_thread, &renamed);
        if (added && old)
            old->tid = 0;
        thread->summary = added ? added : old;
    }
    if (!is_alive || !thread->summary)
        return;
    uint64_t tick_ns = NS_PER_S / (uint64_t)sysconf(_SC_CLK_TCK);
    thread->summary->user_ns = status.user_ticks * tick_ns;
    thread->summary->system_ns = status.system_ticks * tick_ns;
}

void sampled_thread_ran(struct sampled_threads *all, struct sampled_thread *thread,
                        const struct thread_state *state, uint64_t time_ns, uint64_t cpu_ns, bool is_late)
{
    thread->has_run = true;
    thread->is_blocked = false;
    thread->blocked_total = NULL;
    if (is_paused(all, thread->process, time_ns))
        return;
    bool is_whole = is_late ? !thread->process->python || !sampled_thread_has_python(all, thread, time_ns)
                            : read_python(all, thread, time_ns);
    all->summary->late += !is_whole;
    struct iprof_cpu_total *total = total_of(all, thread, state, is_whole);
    total->samples++;
    total->time_ns += cpu_ns;
    if (!thread->summary)
        read_cpu_time(all, thread);
    if (thread->summary)
        thread->summary->sampled_ns += cpu_ns;
    add_detail(all, thread,
               (struct iprof_cpu_samples){.stack = total->stack,
                                          .count = 1,
                                          .start_ns = time_ns,
                                          .end_ns = time_ns + all->period_ns,
                                          .time_ns = cpu_ns});
}

/* NULL if the thread turns out to be running. */
static struct iprof_cpu_total *total_of_blocked(struct sampled_threads *all, struct sampled_thread *thread,
                                                uint64_t now_ns)
{
    static unsigned char stack[UNWIND_STACK_BYTES];
    struct thread_state state = {0};
    if (all->summary->method != IPROF_CPU_POLLING &&
        !unwind_read_blocked(thread->process->pid, thread->tid, stack, &state))
        return NULL;
    return total_of(all, thread, &state, read_python(all, thread, now_ns));
}

void sampled_thread_waited(struct sampled_threads *all, struct sampled_thread *thread, uint64_t now_ns,
                           uint32_t periods)
{
    if (is_paused(all, thread->process, now_ns) ||
        (!thread->blocked_total && !(thread->blocked_total = total_of_blocked(all, thread, now_ns))))
        return;
    uint64_t waited_ns = periods * all->period_ns, end_ns = now_ns + all->period_ns;
    thread->blocked_total->waiting_ns += waited_ns;
    add_detail(all, thread,
               (struct iprof_cpu_samples){.stack = thread->blocked_total->stack,
                                          .waiting = true,
                                          .count = periods,
                                          .start_ns = end_ns - waited_ns,
                                          .end_ns = end_ns,
                                          .time_ns = waited_ns});
}

/* False if the process has yet to write its file, or to be found by the sampler. */
static bool attach_recorder(struct sampled_threads *all, uint32_t number)
{
    g_autofree char *path = g_strdup_printf("%s/" IPROF_PROCESS_PREFIX "%u", all->shared_dir, number);
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return false;
    struct iprof_shared_process header;
    bool is_ready =
        read(descriptor, &header, sizeof header) == sizeof header && header.magic == IPROF_SHARED_MAGIC;
    struct sampled_process *process =
        is_ready ? g_hash_table_lookup(all->processes, GINT_TO_POINTER(header.pid)) : NULL;
    void *mapped = process ? mmap(NULL, sizeof header, PROT_READ, MAP_SHARED, descriptor, 0) : MAP_FAILED;
    if (mapped != MAP_FAILED) {
        forget_recorder(process);
        process->recorder = mapped;
    }
    close(descriptor);
    return is_ready && (process || !proc_is_running((pid_t)header.pid));
}

void sampled_threads_find_recorders(struct sampled_threads *all)
{
    for (; all->recorders_seen < all->control->processes; all->recorders_seen++, all->recorder_tries = 0)
        if (!attach_recorder(all, all->recorders_seen + 1) && ++all->recorder_tries < MAX_RECORDER_TRIES)
            return;
}

void sampled_threads_flush(struct sampled_threads *all, uint64_t now_ns)
{
    EACH_SAMPLED_THREAD (thread, all) {
        if (thread->has_run)
            read_cpu_time(all, thread);
        thread->has_run = false;
        if (thread->latest.end_ns < now_ns)
            emit_latest(all, thread);
    }
}
