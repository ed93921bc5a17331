/* The other side of iprof/markers.h, which explains why it knocks through fpathconf(). */
#include <unistd.h>

#include "core/link/linker.h"
#include "core/markers/range.h"
#include "iprof/markers.h"
#include "labels.h"

static unsigned long serve(int request, const char *name, unsigned long id)
{
    static _Atomic unsigned long ranges_started;
    if (!process_attach())
        return 0;
    struct guest guest = guest_enter();
    switch (request) {
    case IPROF_REQUEST_PUSH_:
        thread_range_push(name);
        break;
    case IPROF_REQUEST_POP_:
        thread_range_pop();
        break;
    case IPROF_REQUEST_START_:
        id = ++ranges_started;
        process_range_start(SOURCE_HEADER, id, name);
        break;
    case IPROF_REQUEST_STOP_:
        process_range_stop(SOURCE_HEADER, id);
        break;
    case IPROF_REQUEST_MARK_:
        mark(name);
        break;
    case IPROF_REQUEST_PAUSE_:
    case IPROF_REQUEST_RESUME_:
        switch_recording(request == IPROF_REQUEST_PAUSE_);
        break;
    case IPROF_REQUEST_NAME_THREAD_:
        label_thread(name);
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

/* The knock is an error to the C library twice over. Every other call goes straight to it. */
INTERPOSED long fpathconf(int fd, int name)
{
    iprof_tracer_ *tracer = serve;
    return fd == -1 && name == IPROF_KNOCK_ ? (long)tracer : real_fpathconf()(fd, name);
}
