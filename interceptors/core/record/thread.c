/* Sets up and retires a thread's records, and finds the calls that it has left without returning. */
#include "core/record/thread.h"

#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "core/guest/safe_read.h"
#include "core/record/arena.h"
#include "core/record/block.h"
#include "core/record/call.h"
#include "core/record/definitions.h"
#include "core/record/process.h"

THREAD_LOCAL struct thread *this_thread;
THREAD_LOCAL struct iprof_workspace *this_workspace;
/* Outlives this_thread: a later thread-local destructor may make calls, and they belong to the same thread.
 */
static THREAD_LOCAL struct iprof_shared_thread *this_shared_thread;

/* Under guest_lock(). */
static uint32_t thread_count;
static struct spare_workspace {
    struct spare_workspace *next;
    struct iprof_workspace *workspace;
} * spare_workspaces;

/* A run of totals only must not grow with a program that starts a thread for each task. So once this many
 * threads have ended, later ones take turns on shared records, which have no tid. */
#define MAX_ENDED_THREADS 1000
static _Atomic uint32_t ended_threads;
static THREAD_LOCAL bool this_record_is_shared;
static struct spare_record {
    struct spare_record *next;
    struct thread *thread;
} * spare_records;

static bool shares_records(void)
{
    return ended_threads >= MAX_ENDED_THREADS && !process_records(IPROF_RECORD_DETAIL);
}

/* Leaves the calling thread's record, with the index of its totals, to a later thread. */
static void hand_on_record(void)
{
    struct spare_record *spare = malloc(sizeof *spare);
    if (!spare)
        return;
    struct thread *thread = this_thread;
    this_thread = NULL;
    this_shared_thread = NULL;
    thread->workspace = NULL;
    guest_lock();
    *spare = (struct spare_record){spare_records, thread};
    spare_records = spare;
    guest_unlock();
}

/* Under guest_lock(). NULL if there is none. */
static struct thread *take_spare_record(void)
{
    struct spare_record *spare = spare_records;
    if (!spare)
        return NULL;
    struct thread *thread = spare->thread;
    spare_records = spare->next;
    free(spare);
    return thread;
}

static void retire_workspace(struct thread *thread)
{
    while (thread->workspace->depth)
        block_abandon_call(thread);
    block_close(thread);
    this_workspace = NULL;
    atomic_store(&thread->shared->workspace, 0);

    struct spare_workspace *spare = malloc(sizeof *spare);
    if (!spare)
        return;
    guest_lock();
    *spare = (struct spare_workspace){spare_workspaces, thread->workspace};
    spare_workspaces = spare;
    guest_unlock();
}

static void free_thread(struct thread *thread)
{
    if (thread)
        cells_release(&thread->cells);
    free(thread);
}

static void free_this_thread(void)
{
    struct thread *thread = this_thread;
    this_thread = NULL;
    free_thread(thread);
}

static void thread_exits(void *unused)
{
    (void)unused;
    struct thread *thread = this_thread;
    if (!thread)
        return;
    struct guest guest = guest_enter();
    /* A handler's call that was set aside now would never be collected. */
    sigset_t saved;
    guest_block_signals(&saved);
    if (guest_busy)
        thread_recover();
    if (thread->workspace)
        retire_workspace(thread);
    if (this_record_is_shared)
        hand_on_record();
    else
        ended_threads++;
    free_this_thread();
    pthread_sigmask(SIG_SETMASK, &saved, NULL);
    guest_leave(guest);
}

static struct iprof_shared_thread *add_shared_thread(void)
{
    struct iprof_shared_thread *shared = arena_take(sizeof *shared);
    if (!shared)
        return NULL;
    char name[16] = "(later threads)";
    uint32_t tid = 0;
    if (!this_record_is_shared) {
        prctl(PR_GET_NAME, name);
        tid = (uint32_t)syscall(SYS_gettid);
    }
    shared->id = ++thread_count;
    shared->commit = IPROF_COMMIT_STEP;
    DEFINE(thread, .thread = shared->id, .tid = tid, .name = name);
    arena_push(&arena_header->threads, shared, &shared->next);
    return shared;
}

static struct thread *add_thread(void)
{
    static struct thread_exit hook = {thread_exits};
    static _Atomic uint32_t warned_pid;
    if (!this_shared_thread)
        this_record_is_shared = shares_records();
    if (this_record_is_shared && atomic_exchange(&warned_pid, arena_header->pid) != arena_header->pid)
        define_warning(
            IPROF_LOSS_NONE,
            "more than %d threads ended in a run of totals only: later threads share records, which "
            "count as threads with TID 0",
            MAX_ENDED_THREADS);
    guest_lock();
    struct thread *thread = this_record_is_shared && !this_shared_thread ? take_spare_record() : NULL;
    if (thread) {
        this_shared_thread = thread->shared;
    } else {
        if (!this_shared_thread)
            this_shared_thread = add_shared_thread();
        thread = this_shared_thread ? calloc(1, sizeof *thread) : NULL;
    }
    if (thread) {
        thread->shared = thread->cells.thread = this_shared_thread;
        thread->id = this_shared_thread->id;
        guest_at_thread_exit(&hook);
    }
    guest_unlock();
    return thread;
}

struct thread *thread_attach(void)
{
    if (unlikely(!this_thread) && process_attach()) {
        struct guest guest = guest_enter();
        this_thread = add_thread();
        guest_leave(guest);
    }
    return this_thread;
}

static struct iprof_workspace *take_spare_workspace(void)
{
    guest_lock();
    struct spare_workspace *spare = spare_workspaces;
    if (spare)
        spare_workspaces = spare->next;
    guest_unlock();
    struct iprof_workspace *workspace = spare ? spare->workspace : NULL;
    free(spare);
    return workspace;
}

bool thread_add_workspace(struct thread *thread)
{
    if (!(thread->workspace = take_spare_workspace()))
        thread->workspace = arena_take(sizeof *thread->workspace);
    if (!thread->workspace)
        return false;
    block_open(thread);
    this_workspace = thread->workspace;
    atomic_store(&thread->shared->workspace, arena_offset(thread->workspace));
    return true;
}

uint32_t thread_id(void)
{
    const struct thread *thread = thread_attach();
    return thread ? thread->id : 0;
}

uint64_t thread_next_call(void)
{
    const struct thread *thread = thread_attach();
    if (!thread)
        return 0;
    return iprof_call_number((uint32_t)thread->shared->commit,
                             thread->workspace ? thread->workspace->used : 0);
}

/* The frame may be on the stack of a fiber that has been freed. False if it cannot be read. */
NEVER_INLINE bool read_foreign_frame(const struct iprof_shared_frame *frame, struct call *call,
                                     const void **pushed)
{
    struct guest guest = guest_enter();
    bool is_read = safe_read(call, frame->owner, sizeof *call) &&
                   safe_read(pushed, (const void *const *)frame->stack_pointer - 1, sizeof *pushed);
    guest_leave(guest);
    return is_read;
}

/* A call has been left if the stack has shrunk past its frame, or has grown over it again and overwritten it.
 */
__attribute__((no_sanitize("address"))) static bool is_alive(const struct iprof_shared_frame *frame,
                                                             const void *stack_pointer)
{
    if (!frame->stack_pointer || !stack_pointer)
        return true;
    if (stack_pointer >= frame->stack_pointer)
        return false;
    struct call copy;
    const struct call *call = frame->owner;
    const void *pushed;
    if (likely(safe_read_is_direct(call, (const char *)frame->stack_pointer - (const char *)call)))
        pushed = ((const void *const *)frame->stack_pointer)[-1];
    else if (read_foreign_frame(frame, &copy, &pushed))
        call = &copy;
    else
        return false;
#ifdef __x86_64__
    /* Whatever the caller calls next pushes another return address. */
    if (pushed != call->return_address)
        return false;
#endif
    return call->number == frame->call && call->function == frame->function;
}

void thread_abandon_calls(const void *stack_pointer)
{
    const struct iprof_workspace *block = this_workspace;
    const void *outer = guest_begin_busy();
    while (block && block->depth && !is_alive(&block->frames[block->depth - 1], stack_pointer))
        block_abandon_call(this_thread);
    guest_set_busy(outer);
}

void thread_recover(void)
{
    guest_set_busy(__builtin_dwarf_cfa());
    if (this_thread)
        block_recover(this_thread);
    guest_set_busy(NULL);
}

void thread_forget(void)
{
    this_workspace = NULL;
    this_shared_thread = NULL;
    free_this_thread();
    while (take_spare_workspace())
        ;
    while (spare_records)
        free_thread(take_spare_record());
    thread_count = 0;
    ended_threads = 0;
}
