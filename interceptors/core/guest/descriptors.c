/* Moves the tracer's descriptors to high numbers. */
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
