#include "core/record/emit.h"

#include <signal.h>

#include "core/link/linker.h"
#include "core/record/arena.h"
#include "core/record/definitions.h"
#include "core/record/process.h"
#include "core/record/totals.h"
#include "iprof/clock.h"
#include "iprof/definition.h"
#include "iprof/provider.h"

/* Threads draw on the budget in portions, to keep off its cache line. */
#define BUDGET_PORTION 4096
#define EVENT_HEADER_BYTES 8
/* What LTTng cannot take waits in shared memory for the launcher, up to this much. It is how the calls of the
 * last destructors, which run after LTTng's own, get into the trace. */
#define MAX_HELD_BYTES (4u << 20)

enum state {
    UNLOADED,
    INHERITED, /* loaded by the parent, and still tied to the parent's buffers */
    READY,
    UNAVAILABLE,
};

_Atomic unsigned lttng_loaders;

static _Atomic enum state state;
static const struct iprof_provider *_Atomic provider;
static _Atomic iprof_offset emitted_definitions; /* the newest that has been */
static _Atomic size_t held_bytes;

static THREAD_LOCAL uint64_t credit_bytes;
static THREAD_LOCAL uint64_t emit_start_ns;
static THREAD_LOCAL unsigned timeouts_in_a_row;
static THREAD_LOCAL sigset_t fork_signals;
static THREAD_LOCAL const struct iprof_provider *fork_provider;

static void load_provider(void)
{
    /* Threads may race to here: the dynamic linker makes all but one wait, which a lock of ours could not do
     * safely for a thread that is inside a library's constructor. */
    void *library = linker_open_beside(IPROF_PROVIDER_LIBRARY);
    const struct iprof_provider *loaded = library ? linker_symbol(library, IPROF_PROVIDER_SYMBOL) : NULL;
    if (!loaded) {
        const char *error = real_linker()->dlerror();
        define_warning(IPROF_LOSS_NONE, "LTTng could not be loaded into the program: %s",
                       error ? error : "no memory");
    }
    provider = loaded;
    atomic_store(&state, loaded ? READY : UNAVAILABLE);
}

void emit_start(void)
{
    enum state found = atomic_load(&state);
    if (likely(found >= READY) || !process_records(IPROF_RECORD_DETAIL))
        return;
    struct guest guest = linker_enter();
    lttng_loaders++;
    if (found == UNLOADED) {
        load_provider();
    } else if (atomic_compare_exchange_strong(&state, &found, UNAVAILABLE)) {
        /* LTTng would do this during the fork, but most children never make a traced call. */
        provider->before_fork(&fork_signals);
        provider->after_fork_in_child(&fork_signals);
        atomic_store(&state, READY);
    }
    lttng_loaders--;
    linker_leave(guest);
}

static bool spend(size_t bytes)
{
    struct iprof_control *control = this_process.control;
    if (!process_records(IPROF_RECORD_DETAIL) || atomic_load_explicit(&control->closed, memory_order_relaxed))
        return false;
    bytes += EVENT_HEADER_BYTES;
    if (unlikely(credit_bytes < bytes)) {
        if (atomic_load_explicit(&control->detail_end_ns, memory_order_relaxed))
            return false;
        uint64_t portion = bytes > BUDGET_PORTION ? bytes : BUDGET_PORTION;
        if (atomic_fetch_add(&control->spent_bytes, portion) + portion > control->budget_bytes) {
            uint64_t unset = 0;
            atomic_compare_exchange_strong(&control->detail_end_ns, &unset, iprof_now_ns());
            return false;
        }
        credit_bytes += portion;
    }
    credit_bytes -= bytes;
    return true;
}

/* With them, the detail can be read even if the launcher never writes its summary. */
static void emit_new_definitions(void)
{
    iprof_offset done = atomic_load_explicit(&emitted_definitions, memory_order_acquire);
    iprof_offset newest = atomic_load_explicit(&arena_header->definitions, memory_order_acquire);
    if (likely(newest == done) || !atomic_compare_exchange_strong(&emitted_definitions, &done, newest))
        return;
    for (iprof_offset offset = newest; offset != done;) {
        const struct iprof_definition *definition = arena_at(offset);
        union iprof_any_event event;
        if (iprof_event_is(definition->kind, IPROF_DEFINITION) && iprof_definition_unpack(definition, &event))
            provider->emit(definition->kind, &event);
        offset = definition->next;
    }
}

bool emit_has_stopped(void)
{
    return atomic_load_explicit(&state, memory_order_acquire) == READY && !provider->enabled();
}

static bool lttng_begin(void)
{
    emit_start();
    if (atomic_load_explicit(&state, memory_order_acquire) != READY || !provider->enabled() ||
        atomic_load_explicit(&arena_header->detail_stalled, memory_order_relaxed))
        return false;
    emit_start_ns = iprof_clock_ns(CLOCK_MONOTONIC_COARSE);
    emit_new_definitions();
    return true;
}

bool emit_begin(size_t bytes)
{
    return spend(bytes) && lttng_begin();
}

/* A full buffer that nobody empties costs every event a whole timeout. One slow event proves nothing: the
 * process may have been stopped. */
void emit_end(void)
{
    uint64_t took_ms = (iprof_clock_ns(CLOCK_MONOTONIC_COARSE) - emit_start_ns) / 1000000;
    if (likely(took_ms * 10 < this_process.control->blocking_ms * (uint64_t)9))
        timeouts_in_a_row = 0;
    else if (++timeouts_in_a_row == 2)
        atomic_store(&arena_header->detail_stalled, 1);
}

void emit_detail(enum iprof_event kind, void *event, size_t bytes)
{
    if (!spend(bytes))
        return;
    memcpy(event, &this_process.id, sizeof this_process.id);
    bool written = false;
    if (likely(lttng_begin())) {
        written = provider->emit(kind, event);
        emit_end();
    }
    if (unlikely(!written) && atomic_load(&held_bytes) < MAX_HELD_BYTES)
        atomic_fetch_add(&held_bytes, define_event(kind, event));
}

void emit_counted(enum iprof_event kind, void *event, size_t bytes)
{
    totals_touch(IPROF_TOTAL_EVENTS, kind, 0, 0)[IPROF_COUNT]++;
    totals_commit();
    emit_detail(kind, event, bytes);
}

/* The child must not inherit LTTng's locks in the middle of another thread's use of them. */
void emit_before_fork(void)
{
    fork_provider = provider;
    if (fork_provider)
        fork_provider->before_fork(&fork_signals);
}

void emit_after_fork(bool in_child)
{
    if (fork_provider)
        fork_provider->after_fork_in_parent(&fork_signals);
    if (!in_child)
        return;
    if (fork_provider) {
        fork_provider->forget_threads();
        atomic_store(&state, INHERITED);
    }
    atomic_store(&emitted_definitions, 0);
    atomic_store(&held_bytes, 0);
    credit_bytes = 0;
    lttng_loaders = 0;
}

static __typeof__(&pthread_cancel) real_cancel(void)
{
    static void *_Atomic next;
    return linker_next(&next, "pthread_cancel");
}

__attribute__((constructor)) static void find_cancel(void)
{
    real_cancel();
}

/* At exit LTTng cancels its threads. In a child that has not started its own, their handles are stale, or by
 * now those of the program's threads. */
INTERPOSED int pthread_cancel(pthread_t thread)
{
    struct module caller, lttng;
    if (atomic_load(&state) == INHERITED && module_at(__builtin_return_address(0), &caller) &&
        module_named("liblttng-ust.so", &lttng) && caller.start == lttng.start)
        return 0;
    return real_cancel()(thread);
}
