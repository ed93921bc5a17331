/* Stands in for _exit(), which runs no exit handler and would lose CUPTI's last records. Python's forked
 * workers end that way. */
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "core/link/linker.h"
#include "session.h"

static void *_Atomic next_exit;

__attribute__((constructor)) static void find_next_exit(void)
{
    linker_next(&next_exit, "_exit");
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
