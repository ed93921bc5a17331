#include "core/arguments.h"

#include <stdio.h>

#include "core/definitions.h"
#include "core/emit.h"
#include "core/linker.h"

static arguments_recorder *_Atomic recorders[IPROF_MAX_APIS];

static void record_nothing(const struct call *call, const struct given *given, enum arguments_moment moment)
{
    (void)call, (void)given, (void)moment;
}

/* Threads may race to here, as they do to the first provider. */
__attribute__((noinline)) static arguments_recorder *load_recorder(unsigned api)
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
    return recorders[api] = recorder;
}

static inline void record(const struct call *call, const struct given *given, enum arguments_moment moment)
{
    unsigned api = iprof_function_api(call->function);
    struct guest guest = guest_enter();
    arguments_recorder *recorder = atomic_load_explicit(&recorders[api], memory_order_acquire);
    (likely(recorder) ? recorder : load_recorder(api))(call, given, moment);
    guest_leave(guest);
}

void arguments_enter(const struct call *call, struct given *given)
{
    bool is_wanted = process_records(IPROF_RECORD_ARGS) &&
                     !atomic_load_explicit(&this_process.control->detail_end_ns, memory_order_relaxed);
    given->process = is_wanted ? this_process.id : 0;
    if (is_wanted)
        record(call, given, ARGUMENTS_ENTRY);
}

void arguments_leave(const struct call *call, const struct given *given)
{
    /* The child of a fork() inside the call has calls of its own with these numbers. */
    if (given->process && given->process == this_process.id)
        record(call, given, ARGUMENTS_EXIT);
}
