/* Reads the times of commands as they complete.
 *
 * A completion callback does it, not a retained event: every reference count stays what the program expects,
 * and a command is in the totals as soon as it is over, even if the program then hangs or is killed. */
#include <sched.h>

#include "core/guest/pool.h"
#include "iprof/clock.h"
#include "state.h"

/* An event exists until its callback has returned, so another thread may read it while it holds up the
 * callback. */
enum progress {
    UNUSED,
    WAITING,
    READING,   /* one thread has claimed it */
    COLLECTED, /* before its callback */
};

struct command {
    struct pool_item item;
    _Atomic enum progress progress;
    struct queue *_Atomic queue;
    cl_event event;
    uint64_t enqueued_by_ns;
    struct submission submission;
};

static struct pool commands = {.item_bytes = sizeof(struct command)};
static _Atomic uint64_t pending_count;

/* OpenCL has no portable way to read a device's clock. But the driver stamped QUEUED during the enqueue call
 * and END before now, which bounds the offset; the estimate moves only as far as each command forces it to.
 */
static int64_t clock_offset_ns(const struct command *command, cl_ulong queued, cl_ulong end)
{
    int64_t least = (int64_t)(command->submission.submit_ns - queued);
    int64_t most = (int64_t)(command->enqueued_by_ns - queued);
    int64_t most_by_end = (int64_t)(iprof_now_ns() - end);
    if (most_by_end < most)
        most = most_by_end;

    _Atomic int64_t *estimate = &command->queue->device->clock_offset_ns;
    int64_t previous = atomic_load_explicit(estimate, memory_order_relaxed);
    int64_t offset = previous < most ? previous : most;
    if (offset < least)
        offset = least;
    if (offset != previous)
        atomic_store_explicit(estimate, offset, memory_order_relaxed);
    return offset;
}

static bool read_time(cl_event event, cl_profiling_info which, cl_ulong *time)
{
    return REAL(clGetEventProfilingInfo)(event, which, sizeof *time, time, NULL) == CL_SUCCESS;
}

static bool record_times(const struct command *command)
{
    cl_ulong queued;
    cl_ulong start;
    cl_ulong end;
    if (!read_time(command->event, CL_PROFILING_COMMAND_END, &end) ||
        !read_time(command->event, CL_PROFILING_COMMAND_START, &start) ||
        !read_time(command->event, CL_PROFILING_COMMAND_QUEUED, &queued) || !start || end < start)
        return false;
    int64_t offset_ns = clock_offset_ns(command, queued && queued < start ? queued : start, end);
    device_finished(&command->submission, start + offset_ns, end + offset_ns);
    return true;
}

static void count_done(struct command *command)
{
    atomic_fetch_sub(&command->queue->pending, 1);
    atomic_fetch_sub(&pending_count, 1);
}

/* Waits while another thread is reading. Returns the state found; if that is WAITING, it is now READING. */
static enum progress claim(struct command *command)
{
    for (;; sched_yield()) {
        enum progress found = WAITING;
        if (atomic_compare_exchange_strong(&command->progress, &found, READING) || found != READING)
            return found;
    }
}

static void CL_CALLBACK completed(cl_event event, cl_int status, void *data)
{
    (void)event;
    struct command *command = data;
    struct guest guest = guest_enter();
    if (claim(command) == WAITING) {
        if (status != CL_COMPLETE || !record_times(command))
            device_untimed(&command->submission);
        count_done(command);
    }
    atomic_store(&command->progress, UNUSED);
    pool_give(&commands, command);
    guest_leave(guest);
}

static void collect(struct command *command, const struct queue *queue)
{
    if (command->queue != queue || command->progress == UNUSED || claim(command) != WAITING)
        return;
    bool recorded = record_times(command);
    if (recorded)
        count_done(command);
    atomic_store(&command->progress, recorded ? COLLECTED : WAITING);
}

void pending_collect(struct queue *queue)
{
    /* Mostly only the last callback is late, and the pool is as long as the longest backlog ever was. */
    if (queue->pending)
        collect(queue->latest, queue);
    for (uint32_t number = 1; queue->pending && number <= commands.count; number++)
        collect(pool_item(&commands, number), queue);
}

static uint64_t count_pending(void)
{
    return pending_count;
}

static void wait_at_exit(void)
{
    static struct drain drain = {count_pending};
    device_drain(&drain);
}

static void forget_parents_commands(void)
{
    for (uint32_t number = 1; number <= commands.count; number++) {
        struct command *command = pool_item(&commands, number);
        if (command->progress == WAITING || command->progress == READING) {
            command->progress = COLLECTED;
            command->queue->pending = 0;
        }
    }
    pending_count = 0;
}

void pending_add(struct queue *queue, cl_event event, struct submission submission)
{
    static struct process_hooks hooks = {wait_at_exit, forget_parents_commands};
    static _Atomic bool has_hooks;
    if (unlikely(!has_hooks) && !atomic_exchange(&has_hooks, true))
        process_add_hooks(&hooks);

    uint64_t enqueued_by_ns = iprof_now_ns();
    device_submitted(&submission);
    struct command *command = REAL(clSetEventCallback) ? pool_take(&commands) : NULL;
    if (!command) {
        device_untimed(&submission);
        return;
    }
    atomic_store_explicit(&command->queue, queue, memory_order_relaxed);
    command->event = event;
    command->enqueued_by_ns = enqueued_by_ns;
    command->submission = submission;
    atomic_store_explicit(&queue->latest, command, memory_order_release);
    atomic_fetch_add(&queue->pending, 1);
    atomic_fetch_add(&pending_count, 1);
    atomic_store_explicit(&command->progress, WAITING, memory_order_release);
    cl_int status = REAL(clSetEventCallback)(event, CL_COMPLETE, completed, command);
    if (status != CL_SUCCESS)
        completed(event, status, command);
}
