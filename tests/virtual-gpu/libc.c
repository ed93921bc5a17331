/* The libc calls through which the runtimes, and tools, reach the driver. All else passes through. */
#undef _FILE_OFFSET_BITS /* both the plain and the 64-bit names are defined here */
#undef _FORTIFY_SOURCE

#include "config.h"
#include "driver.h"
#include "interpose.h"
#include "sysfs.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define RENDER_NODE "/dev/dri/renderD"

static bool is_device(const char *path)
{
    if (!path || strncmp(path, RENDER_NODE, strlen(RENDER_NODE)) != 0)
        return path && strcmp(path, "/dev/kfd") == 0;
    return strtoul(path + strlen(RENDER_NODE), NULL, 10) - FIRST_RENDER_MINOR < config()->gpus;
}

static bool is_ours(const char *path)
{
    return is_device(path) || sysfs_covers(path);
}

static int open_ours(const char *path)
{
    return is_device(path) ? driver_open() : sysfs_open(path);
}

#define MODE_AFTER(flags)                                                  \
    ({                                                                     \
        va_list rest;                                                      \
        va_start(rest, flags);                                             \
        mode_t mode = __OPEN_NEEDS_MODE(flags) ? va_arg(rest, mode_t) : 0; \
        va_end(rest);                                                      \
        mode;                                                              \
    })

EXPORT int open(const char *path, int flags, ...)
{
    return is_ours(path) ? open_ours(path) : NEXT(open)(path, flags, MODE_AFTER(flags));
}

EXPORT int openat(int directory, const char *path, int flags, ...)
{
    return is_ours(path) ? open_ours(path) : NEXT(openat)(directory, path, flags, MODE_AFTER(flags));
}

EXPORT FILE *fopen(const char *path, const char *mode)
{
    if (!sysfs_covers(path))
        return NEXT(fopen)(path, mode);
    int fd = sysfs_open(path);
    return fd < 0 ? NULL : fdopen(fd, "r");
}

/* On a 64-bit machine these are the same functions. */
EXPORT int open64(const char *path, int flags, ...) __attribute__((alias("open")));
EXPORT int openat64(int directory, const char *path, int flags, ...) __attribute__((alias("openat")));
EXPORT FILE *fopen64(const char *path, const char *mode) __attribute__((alias("fopen")));

EXPORT int access(const char *path, int mode)
{
    if (!sysfs_covers(path))
        return is_device(path) ? 0 : NEXT(access)(path, mode);
    int fd = sysfs_open(path);
    if (fd >= 0)
        return close(fd);
    return errno == EISDIR ? 0 : -1;
}

EXPORT int ioctl(int fd, unsigned long request, ...)
{
    va_list rest;
    va_start(rest, request);
    void *argument = va_arg(rest, void *);
    va_end(rest);
    if (_IOC_TYPE(request) != 'K' || !driver_owns(fd))
        return NEXT(ioctl)(fd, request, argument);
    int saved_errno = errno, error = driver_ioctl(_IOC_NR(request), argument);
    errno = error ? error : saved_errno;
    return error ? -1 : 0;
}

/* This is how rocminfo 5.2 looks for the driver. */
EXPORT FILE *popen(const char *command, const char *mode)
{
    return NEXT(popen)(strcmp(command, "lsmod | grep amdgpu") == 0 ? "echo amdgpu" : command, mode);
}
