/* Fetches CUPTI's last records at _exit() and quick_exit(), which run no ordinary exit handler. Python's
 * forked workers end by _exit(). */
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "core/link/linker.h"
#include "session.h"

static void *_Atomic next_exit;

__attribute__((constructor)) static void prepare_exits(void)
{
    linker_next(&next_exit, "_exit");
    /* The C library's quick_exit() does not come through the _exit() below. */
    at_quick_exit(session_collect_before_exit);
}

static _Noreturn void end_process(int status)
{
    session_collect_before_exit();
    void (*next)(int) = next_exit;
    if (next)
        next(status);
    for (;;)
        syscall(SYS_exit_group, status);
}

INTERPOSED void _exit(int status)
{
    end_process(status);
}

INTERPOSED void _Exit(int status)
{
    end_process(status);
}
