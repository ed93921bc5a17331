#include "core/guest/guest.h"

#include <signal.h>

THREAD_LOCAL unsigned guest_depth;

static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;

void guest_lock(void)
{
    pthread_mutex_lock(&lock);
}

void guest_unlock(void)
{
    pthread_mutex_unlock(&lock);
}

void guest_reset_lock(void)
{
    /* A recursive mutex knows its owner by a thread id, which the child does not inherit. */
    lock = (pthread_mutex_t)PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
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

bool guest_start_thread(const char *name, void *(*run)(void *), void *data)
{
    sigset_t all;
    sigset_t saved;
    pthread_t thread;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &saved);
    bool started = pthread_create(&thread, NULL, run, data) == 0;
    pthread_sigmask(SIG_SETMASK, &saved, NULL);
    if (started) {
        pthread_setname_np(thread, name);
        pthread_detach(thread);
    }
    return started;
}
