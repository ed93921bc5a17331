#include "core/record/thread.h"

#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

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

static void free_thread(void)
{
    struct thread *thread = this_thread;
    this_thread = NULL;
    if (thread)
        cells_release(&thread->cells);
    free(thread);
}

static void thread_exits(void *unused)
{
    (void)unused;
    struct thread *thread = this_thread;
    if (!thread)
        return;
    struct guest guest = guest_enter();
    if (thread->workspace)
        retire_workspace(thread);
    free_thread();
    guest_leave(guest);
}

static struct iprof_shared_thread *add_shared_thread(void)
{
    struct iprof_shared_thread *shared = arena_take(sizeof *shared);
    if (!shared)
        return NULL;
    char name[16] = "";
    prctl(PR_GET_NAME, name);
    shared->id = ++thread_count;
    shared->commit = IPROF_COMMIT_STEP;
    DEFINE(thread, .thread = shared->id, .tid = (uint32_t)syscall(SYS_gettid), .name = name);
    arena_push(&arena_header->threads, shared, &shared->next);
    return shared;
}

static struct thread *add_thread(void)
{
    static struct thread_exit hook = {thread_exits};
    guest_lock();
    if (!this_shared_thread)
        this_shared_thread = add_shared_thread();
    struct thread *thread = this_shared_thread ? calloc(1, sizeof *thread) : NULL;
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

/* A frame that the stack has grown over again is told from a live one by what it no longer holds. */
__attribute__((no_sanitize("address"))) static bool is_alive(const struct iprof_shared_frame *frame,
                                                             const void *stack_pointer)
{
    if (!frame->stack_pointer || !stack_pointer)
        return true;
    if (stack_pointer >= frame->stack_pointer)
        return false;
#ifdef __x86_64__
    /* Whatever the caller calls next puts another return address here. */
    if (((const void *const *)frame->stack_pointer)[-1] != frame->owner->return_address)
        return false;
#endif
    return frame->owner->number == frame->call && frame->owner->function == frame->function;
}

void thread_abandon_calls(const void *stack_pointer)
{
    const struct iprof_workspace *block = this_workspace;
    while (block && block->depth && !is_alive(&block->frames[block->depth - 1], stack_pointer))
        block_abandon_call(this_thread);
}

void thread_forget(void)
{
    this_workspace = NULL;
    this_shared_thread = NULL;
    free_thread();
    while (take_spare_workspace())
        ;
    thread_count = 0;
}
