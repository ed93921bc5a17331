/* Starts LTTng at the process's first recorded call, at a moment when no other thread forks, exits or is in
 * the dynamic linker. Until then, emit.c keeps events in shared memory. */
#include "core/record/lttng.h"

#include "core/guest/descriptors.h"
#include "core/guest/forks.h"
#include "core/link/linker.h"
#include "core/link/linker_locks.h"
#include "core/record/definitions.h"
#include "core/record/process.h"
#include "iprof/cpu_slots.h"

/* LTTng gives up on its daemon after 15 s. */
#define MAX_START_MS 20000
#define SPARE_DESCRIPTORS 12
#define REFUSAL_NS 10000000

enum state {
    UNLOADED,
    INHERITED, /* loaded by the parent, and still tied to the parent's buffers */
    READY,
    UNAVAILABLE,
};

static _Atomic enum state state;
static const struct iprof_provider *_Atomic provider;
static _Atomic bool is_starting, is_finishing;
static _Atomic unsigned changes; /* in progress */
static THREAD_LOCAL unsigned own_changes;
static THREAD_LOCAL bool is_registered;

/* One thread forks at a time. */
static sigset_t fork_signals;
static const struct iprof_provider *fork_provider;

bool lttng_begin_change(void)
{
    if (linker_list_is_held_here())
        return false;
    forks_delay();
    own_changes++;
    changes++;
    if (!is_finishing)
        return true;
    lttng_end_change();
    return false;
}

void lttng_end_change(void)
{
    changes--;
    own_changes--;
    forks_allow();
}

/* Runs just before LTTng's destructor. */
static void wait_for_changes(void)
{
    struct guest guest = guest_enter();
    is_finishing = true;
    for (uint64_t first_ns = 0; changes > own_changes && guest_nap(&first_ns, MAX_START_MS);)
        ;
    guest_leave(guest);
}

static void load_provider(void)
{
    void *library = linker_open_beside(IPROF_PROVIDER_LIBRARY);
    const struct iprof_provider *loaded = library ? linker_symbol(library, IPROF_PROVIDER_SYMBOL) : NULL;
    if (loaded) {
        loaded->call_before_finish(wait_for_changes);
    } else {
        const char *error = real_linker()->dlerror();
        define_warning(IPROF_LOSS_NONE, "LTTng could not be loaded into the program: %s",
                       error ? error : "no memory");
    }
    provider = loaded;
    state = loaded ? READY : UNAVAILABLE;
}

/* LTTng would do this during the fork, but most children never make a traced call. */
static void connect_child(void)
{
    sigset_t saved;
    provider->before_fork(&saved);
    provider->after_fork_in_child(&saved);
    state = READY;
}

/* A signal handler that forked or exited would find LTTng half started, so signals wait. */
static void start_now(void)
{
    sigset_t saved;
    guest_block_signals(&saved);
    is_starting = true;
    if (state == UNLOADED)
        load_provider();
    else
        connect_child();
    is_starting = false;
    pthread_sigmask(SIG_SETMASK, &saved, NULL);
}

extern void __tsan_init(void) __attribute__((weak));

bool lttng_is_kept_out(void)
{
    return __tsan_init && (state == INHERITED || !process_records(IPROF_RECORD_ARGS));
}

/* LTTng takes two for each buffer and a few more. Without them it holds the program up for 15 s, and the
 * program must keep some too. Counting takes many system calls, so a refusal stands for a while. */
static bool has_descriptors_to_spare(void)
{
    static _Atomic uint64_t refused_until_ns;
    if (iprof_now_ns() < refused_until_ns)
        return false;
    if (descriptors_are_free(SPARE_DESCRIPTORS + 2 * IPROF_CPU_SLOTS))
        return true;
    refused_until_ns = iprof_now_ns() + REFUSAL_NS;
    return false;
}

NEVER_INLINE void try_to_start(unsigned wait_ms)
{
    if (linker_list_is_held_here() || lttng_is_kept_out())
        return;
    struct guest guest = guest_enter(), in_linker;
    if (!is_starting && !has_descriptors_to_spare()) {
        if (wait_ms)
            define_warning(IPROF_LOSS_NONE,
                           "LTTng was not started in a process that had too few free file descriptors "
                           "(ulimit -n)");
        guest_leave(guest);
        return;
    }
    bool has_linker = !is_starting && linker_acquire(&in_linker, wait_ms);
    /* A thread that is starting LTTng waits for none of the program's, so it is safe to wait for it. */
    for (uint64_t first_ns = 0; !own_changes && is_starting && guest_nap(&first_ns, MAX_START_MS);)
        ;
    if (has_linker) {
        if (state < READY && lttng_begin_change()) {
            start_now();
            lttng_end_change();
        }
        linker_release(in_linker);
    } else if (linker_was_interrupted()) {
        define_warning(IPROF_LOSS_NONE,
                       "LTTng could not be started in a process that was forked while another "
                       "thread was in dlopen or dlclose");
        lttng_give_up();
    }
    guest_leave(guest);
}

NEVER_INLINE bool register_thread(void)
{
    struct guest guest = guest_enter();
    if (lttng_begin_change()) {
        provider->register_thread();
        is_registered = true;
        lttng_end_change();
    }
    guest_leave(guest);
    return is_registered;
}

const struct iprof_provider *lttng_start(unsigned wait_ms)
{
    if (unlikely(atomic_load_explicit(&state, memory_order_acquire) < READY) &&
        process_records(IPROF_RECORD_DETAIL))
        try_to_start(wait_ms);
    const struct iprof_provider *ready = state == READY ? provider : NULL;
    return ready && ready->enabled() && (likely(is_registered) || register_thread()) ? ready : NULL;
}

bool lttng_is_starting(void)
{
    return atomic_load_explicit(&is_starting, memory_order_relaxed);
}

bool lttng_holds(const void *address)
{
    struct module library;
    return (is_starting || provider) && module_named("liblttng-ust.so", &library) &&
           module_holds(&library, address);
}

bool lttng_has_stopped(void)
{
    return is_finishing || (state == READY && !provider->enabled());
}

/* The child must not inherit LTTng's locks in the middle of its threads' use of them. */
void lttng_before_fork(void)
{
    fork_provider = provider;
    if (fork_provider)
        fork_provider->before_fork(&fork_signals);
}

void lttng_after_fork(bool in_child)
{
    if (fork_provider)
        fork_provider->after_fork_in_parent(&fork_signals);
    if (!in_child)
        return;
    changes = own_changes;
    is_starting = is_registered = false;
    if (fork_provider)
        fork_provider->forget_threads();
    if (state == READY)
        state = INHERITED;
}

void lttng_give_up(void)
{
    state = UNAVAILABLE;
}
