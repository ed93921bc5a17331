/* Takes the tracer through fork(), so that the child inherits no lock that another thread held.
 * docs/develop/locks.md has the order of the locks. */
#include "core/record/fork.h"

#include <stdlib.h>

#include "core/guest/forks.h"
#include "core/guest/own_threads.h"
#include "core/link/linker_locks.h"
#include "core/record/emit.h"
#include "core/record/handler_calls.h"
#include "core/record/lttng.h"
#include "core/record/process.h"
#include "core/record/thread.h"

/* One thread forks at a time. */
static struct forking {
    struct guest guest;
    sigset_t signals;
    bool others_have_left; /* the work that delays forks */
} forking;

static void before_fork(void)
{
    struct forking mine = {guest_enter()};
    guest_block_signals(&mine.signals);
    mine.others_have_left = forks_begin();
    forking = mine;
    lttng_before_fork();
    linker_locks_before_fork();
    guest_lock();
    process_before_fork();
}

static void end_fork(bool in_child)
{
    struct forking mine = forking;
    forks_end(in_child);
    guest_leave(mine.guest);
    pthread_sigmask(SIG_SETMASK, &mine.signals, NULL);
}

static void after_fork_in_parent(void)
{
    forking.guest.saved_errno = errno; /* fork() may have failed */
    guest_unlock();
    linker_locks_after_fork(false);
    lttng_after_fork(false);
    end_fork(false);
}

static void after_fork_in_child(void)
{
    guest_reset_lock();
    linker_locks_after_fork(true);
    lttng_after_fork(true);
    if (!forking.others_have_left)
        lttng_give_up();
    own_threads_forget();
    emit_forget();
    handler_calls_forget();
    thread_forget();
    process_after_fork_in_child();
    end_fork(true);
}

void fork_add_handlers(void)
{
    static _Atomic bool has_handlers;
    if (atomic_exchange(&has_handlers, true))
        return;
    /* Only an allocator's handlers must run inside ours, since the holders of our locks allocate. jemalloc
     * and its like register them on first use. */
    void *volatile first_use = malloc(1);
    free(first_use);
    /* pthread_atfork() would name our library, whose destructor then removes the handlers. Other threads and
     * later destructors may still fork. */
    __register_atfork(before_fork, after_fork_in_parent, after_fork_in_child, NULL);
}
