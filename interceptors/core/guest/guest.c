/* The tracer's one lock, and the other basics of guest.h. */
#include "core/guest/guest.h"

#include "iprof/clock.h"

#define NAP_NS 100000

THREAD_LOCAL unsigned guest_depth;
THREAD_LOCAL const void *guest_busy;

static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
/* Under the lock. */
static unsigned lock_depth;
static const void *busy_before_lock;

void guest_lock(void)
{
    const void *outer = guest_begin_busy();
    pthread_mutex_lock(&lock);
    if (lock_depth++ == 0)
        busy_before_lock = outer;
}

void guest_unlock(void)
{
    const void *outer = --lock_depth == 0 ? busy_before_lock : guest_busy;
    pthread_mutex_unlock(&lock);
    guest_set_busy(outer);
}

void guest_reset_lock(void)
{
    /* A recursive mutex knows its owner by a thread id, which the child does not inherit. So the unlock
     * fails, and serves only to tell a sanitizer. */
    guest_unlock();
    lock = (pthread_mutex_t)PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
    lock_depth = 0;
}

void guest_block_signals(sigset_t *saved)
{
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, saved);
}

bool guest_nap(uint64_t *first_ns, unsigned limit_ms)
{
    uint64_t now_ns = iprof_now_ns();
    if (!*first_ns)
        *first_ns = now_ns;
    if (now_ns - *first_ns >= limit_ms * (uint64_t)1000000)
        return false;
    nanosleep(&(struct timespec){.tv_nsec = NAP_NS}, NULL);
    return true;
}

bool guest_lock_within(pthread_mutex_t *mutex, unsigned wait_ms)
{
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    uint64_t ns = (uint64_t)deadline.tv_nsec + wait_ms * (uint64_t)1000000;
    deadline.tv_sec += (time_t)(ns / 1000000000);
    deadline.tv_nsec = (long)(ns % 1000000000);
    return pthread_mutex_timedlock(mutex, &deadline) == 0;
}

void guest_at_thread_exit(struct thread_exit *hook)
{
    guest_lock();
    if (!hook->has_key)
        hook->has_key = pthread_key_create(&hook->key, hook->run) == 0;
    if (hook->has_key)
        pthread_setspecific(hook->key, hook);
    guest_unlock();
}
