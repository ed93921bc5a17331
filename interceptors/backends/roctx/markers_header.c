/* Serves iprof/markers.h, which finds the tracer by a special call of fpathconf() and explains why. */
#include <unistd.h>

#include "core/link/linker.h"
#include "core/markers/markers.h"
#include "core/record/thread.h"
#include "generated-roctx.h"
#include "iprof/markers.h"

static unsigned long serve(int request, const char *name, unsigned long id)
{
    static _Atomic unsigned long ranges_started;
    if (!process_attach())
        return 0;
    struct guest guest = guest_enter();
    switch (request) {
    case IPROF_REQUEST_PUSH_:
        marker_push(&api_roctx, name);
        break;
    case IPROF_REQUEST_POP_:
        marker_pop(&api_roctx);
        break;
    case IPROF_REQUEST_START_:
        id = ++ranges_started;
        marker_start(&ranges_started, id, name);
        break;
    case IPROF_REQUEST_STOP_:
        marker_stop(&ranges_started, id);
        break;
    case IPROF_REQUEST_MARK_:
        marker_mark(name);
        break;
    case IPROF_REQUEST_PAUSE_:
    case IPROF_REQUEST_RESUME_:
        marker_set_paused(request == IPROF_REQUEST_PAUSE_);
        break;
    case IPROF_REQUEST_NAME_THREAD_:
        marker_label(IPROF_LABEL_THREAD, thread_id(), name);
        break;
    default: /* from a newer header */
        break;
    }
    guest_leave(guest);
    return id;
}

typedef long fpathconf_function(int fd, int name);

static fpathconf_function *real_fpathconf(void)
{
    static void *_Atomic next;
    return linker_next(&next, "fpathconf");
}

/* POSIX does not make it safe in a signal handler any more, but glibc's is, and the linker is not. */
__attribute__((constructor)) static void find_fpathconf(void)
{
    real_fpathconf();
}

/* The header's call has an invalid descriptor and an invalid name. Every other goes straight to the C
 * library. */
INTERPOSED long fpathconf(int fd, int name)
{
    iprof_tracer_ *tracer = serve;
    return fd == -1 && name == IPROF_KNOCK_ ? (long)tracer : real_fpathconf()(fd, name);
}
