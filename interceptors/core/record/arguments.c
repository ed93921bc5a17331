/* --args: loads each API's provider library when it is first needed, and hands calls to it. */
#include "core/record/arguments.h"

#include <stdio.h>

#include "core/link/linker.h"
#include "core/record/definitions.h"
#include "core/record/lttng.h"

/* Unlike blocks, arguments cannot be kept for later, so a call waits this long for a busy linker. */
#define LINKER_WAIT_MS 2000

static arguments_recorder *_Atomic recorders[IPROF_MAX_APIS];
static THREAD_LOCAL uint64_t joined_process;
static THREAD_LOCAL size_t credit_bytes;

static void record_nothing(const struct call *call, const struct given *given, enum arguments_moment moment,
                           size_t *credit)
{
    (void)call, (void)given, (void)moment, (void)credit;
}

static void load_recorder(unsigned api)
{
    char name[64];
    snprintf(name, sizeof name, "libiprof-provider-%s.so", iprof_apis[api].name);
    void *library = linker_open_beside(name);
    arguments_recorder *recorder = library ? linker_symbol(library, ARGUMENTS_RECORDER_SYMBOL) : NULL;
    if (!recorder) {
        const char *error = real_linker()->dlerror();
        define_warning(IPROF_LOSS_DETAIL, "Arguments were not recorded: %s", error ? error : "no memory");
    }
    recorders[api] = recorder ? recorder : record_nothing;
}

/* Starts LTTng in this process and loads the API's provider. False if that cannot be done now. */
NEVER_INLINE bool prepare(unsigned api)
{
    struct guest in_linker;
    if (!lttng_start(LINKER_WAIT_MS))
        return false;
    if (joined_process != this_process.id)
        credit_bytes = 0;
    joined_process = this_process.id;
    if (!recorders[api] && linker_acquire(&in_linker, LINKER_WAIT_MS)) {
        if (lttng_begin_change()) {
            load_recorder(api);
            lttng_end_change();
        }
        linker_release(in_linker);
    }
    return recorders[api];
}

NEVER_INLINE void warn_of_loss(void)
{
    static _Atomic uint64_t warned_process[2];
    bool has_stopped = lttng_has_stopped();
    if (atomic_exchange(&warned_process[has_stopped], this_process.id) == this_process.id)
        return;
    define_warning(IPROF_LOSS_DETAIL, "some calls have no arguments: %s",
                   has_stopped ? "they came after LTTng had stopped, as in a library's destructor"
                               : "LTTng could not be started for them, as when a library's constructor waits "
                                 "for the thread that makes them");
}

/* False if the event is lost. */
static inline bool record(const struct call *call, const struct given *given, enum arguments_moment moment)
{
    unsigned api = iprof_function_api(call->function);
    const void *outer = guest_begin_busy();
    struct guest guest = guest_enter();
    bool is_ready = likely(joined_process == this_process.id && recorders[api]) || prepare(api);
    if (likely(is_ready))
        recorders[api](call, given, moment, &credit_bytes);
    if (unlikely(!is_ready || (moment == ARGUMENTS_ENTRY && lttng_has_stopped())))
        warn_of_loss();
    guest_leave(guest);
    guest_set_busy(outer);
    return is_ready;
}

void arguments_enter(const struct call *call, struct given *given)
{
    bool is_wanted = process_records(IPROF_RECORD_ARGS) &&
                     !atomic_load_explicit(&this_process.control->detail_end_ns, memory_order_relaxed);
    given->process = is_wanted ? this_process.id : 0;
    if (is_wanted && !record(call, given, ARGUMENTS_ENTRY))
        given->process = 0;
}

void arguments_leave(const struct call *call, const struct given *given)
{
    /* The child of a fork() inside the call has calls of its own with these numbers. */
    if (given->process && given->process == this_process.id)
        record(call, given, ARGUMENTS_EXIT);
}
