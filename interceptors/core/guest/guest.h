/* What all code inside the user's process needs in order to stay unnoticed. */
#ifndef CORE_GUEST_GUEST_H
#define CORE_GUEST_GUEST_H

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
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

#define CACHE_LINE_BYTES 64

/* Takes a cache line from the core that last used it. Compilers emit x86's instruction only for named CPUs,
 * though the others ignore it. */
ALWAYS_INLINE void prefetch_for_writing(const void *address)
{
#ifdef __x86_64__
    __asm__("prefetchw (%0)" : : "r"(address));
#else
    __builtin_prefetch(address, 1);
#endif
}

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
    /* A variable of its own, since loading the struct whole would stall on the stores of its halves. */
    int cancel_state = 0;
    if (guest_depth++ == 0)
        pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    return (struct guest){errno, cancel_state};
}

static inline void guest_leave(struct guest guest)
{
    if (--guest_depth == 0)
        pthread_setcancelstate(guest.cancel_state, NULL);
    errno = guest.saved_errno;
}

/* Not NULL while this thread changes state that a call from a signal handler must leave alone. It is an
 * address in the frame that set it, which shows whether a handler has since left that frame by longjmp. */
extern THREAD_LOCAL const void *guest_busy SHARED(guest_busy);

ALWAYS_INLINE void guest_set_busy(const void *frame)
{
    atomic_signal_fence(memory_order_seq_cst);
    guest_busy = frame;
    atomic_signal_fence(memory_order_seq_cst);
}

/* Marks the thread busy, if it is not yet. Afterwards, pass the result to guest_set_busy(). */
ALWAYS_INLINE const void *guest_begin_busy(void)
{
    const void *outer = guest_busy;
    guest_set_busy(outer ? outer : __builtin_dwarf_cfa());
    return outer;
}

/* Blocks every signal of the calling thread, until pthread_sigmask(SIG_SETMASK, saved, NULL). */
void guest_block_signals(sigset_t *saved) SHARED(guest_block_signals);

/* Sleeps for a fraction of a millisecond and returns true, until `limit_ms` have passed since the first nap.
 * *first_ns starts as 0. */
bool guest_nap(uint64_t *first_ns, unsigned limit_ms) SHARED(guest_nap);

/* Takes a mutex, unless that takes longer than `wait_ms`. */
bool guest_lock_within(pthread_mutex_t *mutex, unsigned wait_ms) SHARED(guest_lock_within);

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

/* Starts a detached thread of the tracer's own. It takes none of the program's signals, and does not keep the
 * process alive once the program's threads have all ended. */
bool guest_start_thread(const char *name, void *(*run)(void *), void *data) SHARED(guest_start_thread);

#endif
