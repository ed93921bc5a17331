/* Holds each command's event until the command has finished, then reads its times.
 *
 * A completion callback on each command would be simpler, but it doubles the cost of a launch on NVIDIA's
 * driver and makes AMD's flush early. */
#include "pending.h"

#include "core/guest/pool.h"
#include "iprof/clock.h"
#include "state.h"

/* A search ends after this many unfinished commands, on a queue whose commands may finish in any order. */
#define LOOK_AHEAD 64
/* With more awaited events than this, looking at every command is quicker than comparing them. */
#define FEW_AWAITED 16
/* Whenever this many more are pending, the enqueuing thread collects too: the collector may be starved. */
#define HELP_EVERY (1 << 17)
/* Of commands that are read together, only some pay a query to keep the clocks aligned. */
#define ALIGN_EVERY 16
#define ALIGN_WITHIN_NS 1000000
#define LOCK_WAIT_MS 1000
#define EVENT_BYTES 512 /* a guess, for prefetching */

struct command {
    struct pool_item item;
    struct command *next;
    cl_event event;
    uint64_t enqueued_by_ns;
    struct submission submission;
};

static struct pool commands = {.item_bytes = sizeof(struct command)};
static _Atomic uint64_t termination_ns;

void pending_init(struct pending *pending)
{
    *pending = (struct pending){.lock = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP};
}

/* The holder calls the driver, which may run one of the program's callbacks or need a lock that our caller
 * has. So nobody waits for ever, and a thread that has the lock already is refused. */
static bool lock(struct pending *pending, bool is_urgent)
{
    return pthread_mutex_trylock(&pending->lock) == 0 ||
           (is_urgent && guest_lock_within(&pending->lock, LOCK_WAIT_MS));
}

/* 0 if the driver does not give it. */
static cl_ulong time_of(cl_event event, cl_profiling_info which)
{
    cl_ulong time;
    return REAL(clGetEventProfilingInfo)(event, which, sizeof time, &time, NULL) == CL_SUCCESS ? time : 0;
}

static cl_int status_of(cl_event event)
{
    cl_int status;
    cl_int error =
        REAL(clGetEventInfo)(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL);
    return error ? error : status;
}

/* OpenCL has no portable way to read a device's clock. But the driver stamped QUEUED during the enqueue call
 * and END before now, which bounds the offset; the estimate moves only as far as a command forces it to. */
static int64_t clock_offset_ns(struct queue *queue, const struct command *command, cl_ulong start,
                               cl_ulong end)
{
    int64_t previous = atomic_load_explicit(&queue->device->clock_offset_ns, memory_order_relaxed);
    if (previous > (int64_t)(queue->pending.read_ns - end))
        queue->pending.read_ns = iprof_now_ns();
    int64_t most = (int64_t)(queue->pending.read_ns - end);
    bool is_plausible = previous <= most && previous > (int64_t)(command->submission.submit_ns - start);
    bool is_recent = command->submission.submit_ns - queue->pending.aligned_ns < ALIGN_WITHIN_NS;
    if (is_plausible && is_recent && ++queue->pending.unaligned % ALIGN_EVERY)
        return previous;
    queue->pending.aligned_ns = command->submission.submit_ns;
    most = (int64_t)(iprof_now_ns() - end);

    cl_ulong queued = time_of(command->event, CL_PROFILING_COMMAND_QUEUED);
    if (!queued || queued > start)
        queued = start;
    int64_t least = (int64_t)(command->submission.submit_ns - queued);
    if ((int64_t)(command->enqueued_by_ns - queued) < most)
        most = (int64_t)(command->enqueued_by_ns - queued);
    int64_t offset = previous < most ? previous : most;
    if (offset < least)
        offset = least;
    if (offset != previous)
        atomic_store_explicit(&queue->device->clock_offset_ns, offset, memory_order_relaxed);
    return offset;
}

/* Asking for a status makes AMD's and Intel's drivers flush, so a command that may not be flushed yet is
 * first asked for its end time, which never does. That answer alone proves nothing: NVIDIA's driver may give
 * an earlier command's times for one that is still queued. */
static cl_int progress_of(const struct queue *queue, const struct command *command,
                          const struct search *search)
{
    uint64_t submit_ns = command->submission.submit_ns;
    if (command->enqueued_by_ns < search->finished_ns && !termination_ns)
        return CL_COMPLETE;
    bool may_ask = search->is_flushed || submit_ns < queue->pending.flushed_ns || submit_ns < termination_ns;
    return may_ask || time_of(command->event, CL_PROFILING_COMMAND_END) ? status_of(command->event)
                                                                        : CL_QUEUED;
}

/* Records the command if it is over, and says whether it is. */
static bool settle(struct queue *queue, const struct command *command, const struct search *search)
{
    cl_int status = progress_of(queue, command, search);
    if (status > CL_COMPLETE)
        return false;
    cl_ulong end = status == CL_COMPLETE ? time_of(command->event, CL_PROFILING_COMMAND_END) : 0;
    cl_ulong start = end ? time_of(command->event, CL_PROFILING_COMMAND_START) : 0;
    if (!start || end < start) {
        device_untimed(&command->submission);
        return true;
    }
    int64_t offset_ns = clock_offset_ns(queue, command, start, end);
    device_finished(&command->submission, start + offset_ns, end + offset_ns);
    if (command->submission.submit_ns > queue->pending.flushed_ns)
        queue->pending.flushed_ns = command->submission.submit_ns;
    return true;
}

static void take_incoming(struct pending *pending)
{
    struct command *newest = pending->incoming ? atomic_exchange(&pending->incoming, NULL) : NULL;
    if (!newest)
        return;
    struct command *in_order = NULL;
    for (struct command *command = newest, *older; command; command = older) {
        older = command->next;
        command->next = in_order;
        in_order = command;
    }
    *(pending->oldest ? &pending->newest->next : &pending->oldest) = in_order;
    pending->newest = newest;
}

static bool is_awaited(const struct search *search, cl_event event)
{
    for (cl_uint i = 0; i < search->awaited_count; i++)
        if (search->awaited[i] == event)
            return true;
    return false;
}

/* After a long run of launches, neither our notes nor the driver's events are in the cache any more. */
static void prefetch_after(const struct command *command)
{
    const struct command *next = command->next;
    if (!next)
        return;
    for (size_t offset = 0; offset < EVENT_BYTES; offset += CACHE_LINE_BYTES)
        __builtin_prefetch((const char *)next->event + offset, 1);
    for (size_t offset = 0; next->next && offset < sizeof *next; offset += CACHE_LINE_BYTES)
        __builtin_prefetch((const char *)next->next + offset);
}

static void search_list(struct queue *queue, struct search search)
{
    struct pending *pending = &queue->pending;
    bool keeps_order = queue->in_order && !pending->has_many_threads;
    uint64_t look_ahead = keeps_order ? 1 : LOOK_AHEAD;
    if (search.is_thorough || (!keeps_order && search.awaited_count > FEW_AWAITED))
        look_ahead = UINT64_MAX;
    if (keeps_order)
        search.awaited_count = 0;

    uint64_t collected = 0;
    struct command *previous = NULL;
    for (struct command **link = &pending->oldest, *command;
         (command = *link) && (look_ahead || search.awaited_count);) {
        if (search.before_ns && command->submission.submit_ns >= search.before_ns)
            break;
        prefetch_after(command);
        bool looks = look_ahead || is_awaited(&search, command->event);
        if (!looks || !settle(queue, command, &search)) {
            look_ahead -= look_ahead > 0;
            previous = command;
            link = &command->next;
            continue;
        }
        if (!(*link = command->next))
            pending->newest = previous;
        REAL(clReleaseEvent)(command->event);
        pool_give(&commands, command);
        collected++;
    }
    if (collected)
        atomic_fetch_sub(&pending->count, collected);
}

bool pending_collect(struct queue *queue, struct search search)
{
    struct pending *pending = &queue->pending;
    if (!pending->count)
        return true;
    if (!lock(pending, search.is_urgent))
        return false;
    take_incoming(pending);
    search_list(queue, search);
    pthread_mutex_unlock(&pending->lock);
    return true;
}

static void note_thread(struct pending *pending, uint32_t thread)
{
    uint32_t first = atomic_load_explicit(&pending->first_thread, memory_order_relaxed);
    if (likely(first == thread) || pending->has_many_threads)
        return;
    if (first || !atomic_compare_exchange_strong(&pending->first_thread, &first, thread))
        pending->has_many_threads = true;
}

void pending_add(struct queue *queue, cl_event event, struct submission submission)
{
    uint64_t enqueued_by_ns = iprof_now_ns();
    device_submitted(&submission);
    struct command *command = pool_take(&commands);
    if (!command) {
        device_untimed(&submission);
        REAL(clReleaseEvent)(event);
        return;
    }
    command->event = event;
    command->enqueued_by_ns = enqueued_by_ns;
    command->submission = submission;

    struct pending *pending = &queue->pending;
    note_thread(pending, submission.origin.thread);
    atomic_store_explicit(&pending->latest_ns, enqueued_by_ns, memory_order_relaxed);
    uint64_t count = atomic_fetch_add(&pending->count, 1) + 1;
    command->next = atomic_load_explicit(&pending->incoming, memory_order_relaxed);
    while (!atomic_compare_exchange_weak(&pending->incoming, &command->next, command))
        ;
    if (unlikely(!pending->is_watched))
        collector_watch(queue);
    if (unlikely(count % HELP_EVERY == 0))
        pending_collect(queue, (struct search){0});
}

void pending_expect_terminations(void)
{
    termination_ns = iprof_now_ns();
}

cl_int pending_reference_count(struct queue *queue, cl_event event, cl_uint *count)
{
    struct pending *pending = &queue->pending;
    bool is_locked = lock(pending, true);
    cl_int status = REAL(clGetEventInfo)(event, CL_EVENT_REFERENCE_COUNT, sizeof *count, count, NULL);
    if (!is_locked)
        return status;
    take_incoming(pending);
    const struct command *command = pending->oldest;
    while (command && command->event != event)
        command = command->next;
    if (command && status == CL_SUCCESS)
        --*count;
    pthread_mutex_unlock(&pending->lock);
    return status;
}
