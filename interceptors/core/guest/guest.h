/* What all code inside the user's process needs in order to stay unnoticed. */
#ifndef CORE_GUEST_GUEST_H
#define CORE_GUEST_GUEST_H

#include <errno.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

/* Shares a symbol with the wrapper libraries. We are in the program's global scope, so it gets a prefix. */
#define SHARED(name) __asm__("iprof_core_" #name) __attribute__((visibility("default")))
/* A function of another library that we stand in for. */
#define INTERPOSED __attribute__((visibility("default")))

/* Our libraries are loaded at start-up, so their thread-local variables need no allocation and no call. */
#define THREAD_LOCAL __thread __attribute__((tls_model("initial-exec")))

#define ALWAYS_INLINE __attribute__((always_inline)) static inline
#define NEVER_INLINE __attribute__((noinline)) static
/* Instrumented, a copy of the hot path in each of a thousand wrappers would take minutes to compile. */
#ifdef __SANITIZE_ADDRESS__
#define HOT_PATH __attribute__((noinline, unused)) static
#else
#define HOT_PATH ALWAYS_INLINE
#endif
#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)

/* Above zero while this thread works for the tracer: what runtimes call meanwhile is not the program's doing.
 */
extern THREAD_LOCAL unsigned guest_depth SHARED(guest_depth);

struct guest {
    int saved_errno;
    int cancel_state;
};

/* Brackets the tracer's own work on one of the program's threads: keeps errno and puts off cancellation. */
static inline struct guest guest_enter(void)
{
    struct guest guest = {.saved_errno = errno};
    if (guest_depth++ == 0)
        pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &guest.cancel_state);
    return guest;
}

static inline void guest_leave(struct guest guest)
{
    if (--guest_depth == 0)
        pthread_setcancelstate(guest.cancel_state, NULL);
    errno = guest.saved_errno;
}

/* The one lock for rare changes to shared tables. It is recursive, and held across fork(). Its holder must
 * not call a runtime, the dynamic linker or LTTng, whose own locks may be held by a thread that waits for it.
 */
void guest_lock(void) SHARED(guest_lock);
void guest_unlock(void) SHARED(guest_unlock);
/* In the child of a fork() that held the lock. */
void guest_reset_lock(void);

/* Has `run` called when the calling thread ends, again if it is asked for by a later destructor. Not at
 * exit(). The struct must last; set `run` and leave the rest zero. */
struct thread_exit {
    void (*run)(void *unused);
    pthread_key_t key;
    bool has_key;
};
void guest_at_thread_exit(struct thread_exit *hook) SHARED(guest_at_thread_exit);

/* Starts a detached thread of the tracer's own. It takes none of the program's signals. */
bool guest_start_thread(const char *name, void *(*run)(void *), void *data) SHARED(guest_start_thread);

#endif
