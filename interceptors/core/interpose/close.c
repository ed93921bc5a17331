/* Keeps LTTng's descriptors out of the program's way. They are moved to high numbers, so the program gets the
 * numbers that it would get untraced, and they survive its closing of "all" descriptors: else LTTng would
 * later write into, or close, whatever file took the number. */
#include <limits.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "core/guest/descriptors.h"
#include "core/link/linker.h"

/* Not in every C library's headers. */
int close_range(unsigned first, unsigned last, int flags);
void closefrom(int first);
int lttng_ust_add_fd_to_tracker(int fd);

static int (*_Atomic tracker_add)(int fd);
static int (*_Atomic tracker_close)(int fd, int (*close_it)(int fd));
/* LTTng's descriptors are all in this range. */
static _Atomic int lowest = INT_MAX;
static _Atomic int highest = -1;

static int real_close(int fd)
{
    static void *_Atomic next;
    return ((int (*)(int))linker_next(&next, "close"))(fd);
}

static int real_close_range(unsigned first, unsigned last, int flags)
{
#ifdef SYS_close_range
    return (int)syscall(SYS_close_range, first, last, flags);
#else
    errno = ENOSYS;
    return -1;
#endif
}

/* close() has to stay safe in a signal handler and after vfork(), where the linker is not. */
__attribute__((constructor)) static void find_close(void)
{
    int saved_errno = errno;
    real_close(-1);
    errno = saved_errno;
}

static bool find_in_module(const char *name, void *address, void *data)
{
    (void)data;
    if (strcmp(name, "lttng_ust_add_fd_to_tracker") == 0)
        tracker_add = address;
    if (strcmp(name, "lttng_ust_safe_close_fd") == 0)
        tracker_close = address;
    return true;
}

/* liblttng-ust passes each new descriptor through here, under its own lock, and goes on with the one
 * returned. Its thread runs while the linker is still loading it, so the real function is found without the
 * linker. */
INTERPOSED int lttng_ust_add_fd_to_tracker(int fd)
{
    struct module common;
    if (!tracker_add && module_named("liblttng-ust-common.so", &common))
        module_each_function(&common, find_in_module, NULL);
    if (!tracker_add)
        return -ENOSYS;
    fd = tracker_add(descriptor_move_up(fd));
    if (fd >= 0 && fd < lowest)
        lowest = fd;
    if (fd > highest)
        highest = fd;
    return fd;
}

INTERPOSED int close(int fd)
{
    if (unlikely(fd >= lowest && fd <= highest && tracker_close))
        return tracker_close(fd, real_close);
    return real_close(fd);
}

INTERPOSED int close_range(unsigned first, unsigned last, int flags)
{
    int low = lowest;
    int high = highest;
    /* Flags ask for close-on-exec, or for a table of the thread's own: LTTng loses nothing by either. */
    if (flags || high < 0 || first > last || first > (unsigned)high || last < (unsigned)low)
        return real_close_range(first, last, flags);

    if (first < (unsigned)low && real_close_range(first, low - 1, 0) != 0)
        return -1;
    if (last > (unsigned)high && real_close_range(high + 1, last, 0) != 0)
        return -1;
    int saved_errno = errno;
    for (int fd = first > (unsigned)low ? (int)first : low; fd <= high && (unsigned)fd <= last; fd++)
        close(fd);
    errno = saved_errno;
    return 0;
}

INTERPOSED void closefrom(int first)
{
    static void *_Atomic next;
    if (first < 0)
        first = 0;
    int saved_errno = errno;
    for (; first <= highest; first++)
        close(first);
    errno = saved_errno;
    void (*real_closefrom)(int) = linker_next(&next, "closefrom");
    if (real_closefrom)
        real_closefrom(first);
}
