#include "core/record/arguments.h"

#include <stdio.h>
#include <time.h>

#include "core/link/linker.h"
#include "core/record/definitions.h"
#include "core/record/emit.h"

#define MAX_WAIT_MS 3000 /* as long as LTTng waits for its daemon */

static arguments_recorder *_Atomic recorders[IPROF_MAX_APIS];
static THREAD_LOCAL uint64_t joined_process;
static THREAD_LOCAL size_t credit_bytes;

static void record_nothing(const struct call *call, const struct given *given, enum arguments_moment moment,
                           size_t *credit)
{
    (void)call, (void)given, (void)moment, (void)credit;
}

/* Threads may race to here, as they do to the first provider. */
NEVER_INLINE arguments_recorder *load_recorder(unsigned api)
{
    char name[64];
    snprintf(name, sizeof name, "libiprof-provider-%s.so", iprof_apis[api].name);
    emit_start();
    struct guest guest = linker_enter();
    void *library = linker_open_beside(name);
    arguments_recorder *recorder = library ? linker_symbol(library, ARGUMENTS_RECORDER_SYMBOL) : NULL;
    if (!recorder) {
        const char *error = real_linker()->dlerror();
        define_warning(IPROF_LOSS_DETAIL, "Arguments were not recorded: %s", error ? error : "no memory");
        recorder = record_nothing;
    }
    linker_leave(guest);
    recorders[api] = recorder;
    return recorder;
}

/* After a fork(), one thread connects the child to LTTng. The others' blocks can be held back meanwhile, but
 * their arguments cannot, so they wait. */
NEVER_INLINE void join_lttng(void)
{
    struct guest guest = guest_enter();
    joined_process = this_process.id;
    credit_bytes = 0;
    if (emit_begin(0))
        emit_end();
    else
        for (unsigned waited_ms = 0; lttng_loaders && waited_ms < MAX_WAIT_MS; waited_ms++)
            nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
    guest_leave(guest);
}

static inline void record(const struct call *call, const struct given *given, enum arguments_moment moment)
{
    unsigned api = iprof_function_api(call->function);
    struct guest guest = guest_enter();
    arguments_recorder *recorder = atomic_load_explicit(&recorders[api], memory_order_acquire);
    (likely(recorder) ? recorder : load_recorder(api))(call, given, moment, &credit_bytes);
    guest_leave(guest);
}

NEVER_INLINE void warn_of_loss(void)
{
    static _Atomic uint64_t warned_process;
    if (atomic_exchange(&warned_process, this_process.id) == this_process.id)
        return;
    struct guest guest = guest_enter();
    define_warning(IPROF_LOSS_DETAIL,
                   "some calls have no arguments: they came after LTTng had stopped, as in "
                   "a library's destructor");
    guest_leave(guest);
}

void arguments_enter(const struct call *call, struct given *given)
{
    bool is_wanted = process_records(IPROF_RECORD_ARGS) &&
                     !atomic_load_explicit(&this_process.control->detail_end_ns, memory_order_relaxed);
    given->process = is_wanted ? this_process.id : 0;
    if (!is_wanted)
        return;
    if (unlikely(joined_process != this_process.id))
        join_lttng();
    if (unlikely(emit_has_stopped()))
        warn_of_loss();
    record(call, given, ARGUMENTS_ENTRY);
}

void arguments_leave(const struct call *call, const struct given *given)
{
    /* The child of a fork() inside the call has calls of its own with these numbers. */
    if (given->process && given->process == this_process.id)
        record(call, given, ARGUMENTS_EXIT);
}
