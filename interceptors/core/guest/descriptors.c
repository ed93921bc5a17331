/* Finds room for the tracer's descriptors among the high numbers. */
#include "core/guest/descriptors.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Above what a shell or select() asks for by number, where the limit allows. */
#define PREFERRED_FIRST 2048

int descriptor_move_up(int fd)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0)
        return fd;
    rlim_t first = limit.rlim_cur / 2 < PREFERRED_FIRST ? limit.rlim_cur / 2 : PREFERRED_FIRST;
    int moved = fcntl(fd, F_DUPFD_CLOEXEC, (int)first);
    if (moved < 0)
        return fd;
    syscall(SYS_close, fd); /* close() is interposed, and may take LTTng's lock, which our caller holds */
    return moved;
}

bool descriptors_are_free(unsigned count)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0)
        return true;
    /* The program takes the lowest numbers first. The allowance is for a few that it has placed high, and for
     * those that a forked child has inherited from us. */
    unsigned found = 0;
    for (rlim_t fd = limit.rlim_cur, tries = 4 * count; fd-- > 0 && tries-- > 0 && found < count;)
        found += fcntl((int)fd, F_GETFD) < 0;
    return found == count;
}
