/* Starts and counts the tracer's threads, and ends a process in which nothing else is left.
 *
 * When main() ends in pthread_exit(), the C library calls exit(0) at the end of the last thread. Ours never
 * end. So from then on one more thread watches the count, and makes that call in the C library's place. */
#include "core/guest/own_threads.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "core/guest/guest.h"

#define WATCH_INTERVAL_NS 10000000
#define ONE_CHANGE ((uint64_t)1 << 32)

/* A count of changes, above the count of threads. A thread counts itself after it has started and leaves the
 * count before it ends, so the count is never too high. */
static _Atomic uint64_t own_threads;
static _Atomic bool main_has_ended, has_watcher;
static sigset_t main_signals; /* the mask with which exit handlers run */
static THREAD_LOCAL bool is_counted;

/* Until then it may be running destructors, or exit handlers if it was the last thread. The link goes with
 * it. */
static bool main_thread_is_gone(void)
{
    return readlink("/proc/self/exe", &(char){0}, 1) < 0 && errno == ENOENT;
}

static bool only_own_threads_remain(void)
{
    /* The directory has two links, and one for each thread, the ended main thread included. Asking for that
     * takes no descriptor. */
    struct stat tasks;
    uint64_t before = own_threads;
    return main_thread_is_gone() && stat("/proc/self/task", &tasks) == 0 &&
           tasks.st_nlink == 2 + 1 + (uint32_t)before && own_threads == before;
}

static void *watch_for_the_end(void *unused)
{
    (void)unused;
    while (!only_own_threads_remain())
        nanosleep(&(struct timespec){.tv_nsec = WATCH_INTERVAL_NS}, NULL);
    pthread_sigmask(SIG_SETMASK, &main_signals, NULL);
    exit(EXIT_SUCCESS);
}

static void watch_if_needed(void)
{
    if (main_has_ended && (uint32_t)own_threads && !atomic_exchange(&has_watcher, true))
        has_watcher = guest_start_thread("iprof-exit", watch_for_the_end, NULL);
}

static void own_thread_ends(void *unused)
{
    (void)unused;
    if (is_counted)
        own_threads += ONE_CHANGE - 1;
    is_counted = false;
}

void own_threads_add_self(void)
{
    static struct thread_exit hook = {own_thread_ends};
    if (is_counted)
        return;
    is_counted = true;
    guest_at_thread_exit(&hook);
    own_threads += ONE_CHANGE + 1;
    watch_if_needed();
}

struct start {
    void *(*run)(void *);
    void *data;
};

static void *run_own_thread(void *data)
{
    struct start start = *(struct start *)data;
    free(data);
    own_threads_add_self();
    return start.run(start.data);
}

bool guest_start_thread(const char *name, void *(*run)(void *), void *data)
{
    struct start *start = malloc(sizeof *start);
    if (!start)
        return false;
    *start = (struct start){run, data};
    sigset_t saved;
    pthread_t thread;
    guest_block_signals(&saved);
    bool started = pthread_create(&thread, NULL, run_own_thread, start) == 0;
    pthread_sigmask(SIG_SETMASK, &saved, NULL);
    if (!started) {
        free(start);
        return false;
    }
    pthread_setname_np(thread, name);
    pthread_detach(thread);
    return true;
}

static void main_thread_ends(void *unused)
{
    (void)unused;
    struct guest guest = guest_enter();
    pthread_sigmask(SIG_SETMASK, NULL, &main_signals);
    main_has_ended = true;
    watch_if_needed();
    guest_leave(guest);
}

__attribute__((constructor)) static void note_main_thread(void)
{
    static struct thread_exit hook = {main_thread_ends};
    guest_at_thread_exit(&hook);
}

void own_threads_forget(void)
{
    own_threads = 0;
    main_has_ended = has_watcher = is_counted = false;
    note_main_thread();
}
