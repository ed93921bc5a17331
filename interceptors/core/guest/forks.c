/* A lock with fork() as its writer. Unlike a pthread_rwlock_t it starves neither side, lets a reader fork,
 * and has a state that the child can reset. */
#include "core/guest/forks.h"

/* The longest work that delays a fork is starting LTTng, which gives up on its daemon after 15 s. */
#define MAX_DELAY_MS 20000

static pthread_mutex_t one_fork_at_a_time = PTHREAD_MUTEX_INITIALIZER;
static _Atomic bool is_closed;
static _Atomic unsigned threads_inside, threads_waiting;
static THREAD_LOCAL unsigned own_delays;
static THREAD_LOCAL bool is_forking;

static bool try_to_enter(void)
{
    threads_inside++;
    if (likely(!is_closed) || is_forking)
        return true;
    threads_inside--;
    return false;
}

void forks_delay(void)
{
    if (own_delays++ || likely(try_to_enter()))
        return;
    threads_waiting++;
    while (!try_to_enter())
        guest_nap(&(uint64_t){0}, 1);
    threads_waiting--;
}

void forks_allow(void)
{
    if (--own_delays == 0)
        threads_inside--;
}

bool forks_are_delayed_here(void)
{
    return own_delays > 0;
}

bool forks_begin(void)
{
    pthread_mutex_lock(&one_fork_at_a_time);
    is_forking = true;
    /* Those that waited for the previous fork go first. The limit is for a signal handler that forks in the
     * middle of its own thread's wait. */
    uint64_t first_ns = 0;
    while (threads_waiting && guest_nap(&first_ns, 100))
        ;
    is_closed = true;
    while (threads_inside > (own_delays > 0))
        if (!guest_nap(&first_ns, MAX_DELAY_MS))
            return false;
    return true;
}

void forks_end(bool in_child)
{
    if (in_child) {
        threads_inside = own_delays > 0;
        threads_waiting = 0;
    }
    is_closed = is_forking = false;
    pthread_mutex_unlock(&one_fork_at_a_time);
}
