/* Starts a back end's collecting thread, with its hooks for exit and fork. */
#include "core/device/collector_thread.h"

#include "core/record/definitions.h"
#include "core/record/emit.h"

void collector_thread_start(struct collector_thread *thread)
{
    /* A forked child inherits the hooks, but not the thread. */
    if (!thread->has_hooks)
        process_add_hooks(&thread->hooks);
    thread->has_hooks = true;

    emit_start();
    sem_init(&thread->wake_up, 0, 0);
    if (!guest_start_thread(thread->name, thread->run, NULL))
        define_warning(IPROF_LOSS_NONE, "no thread could be started to read device times: they are read "
                                        "only when the program waits or exits");
}
