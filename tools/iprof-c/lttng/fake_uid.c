/* The libc functions through which LTTng learns who its user is: see fake_uid.h. */
#include "lttng/fake_uid.h"

#include <dlfcn.h>
#include <grp.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

static uid_t shown(long real)
{
    return real == 0 && fake_uid_is_shown() ? 1 : (uid_t)real;
}

uid_t getuid(void)
{
    return shown(syscall(SYS_getuid));
}

uid_t geteuid(void)
{
    return shown(syscall(SYS_geteuid));
}

/* LTTng looks for its tracing group with every command. Where groups come from a server that takes time, and
 * where there is no /etc/group it prints an error. */
int getgrnam_r(const char *name, struct group *group, char *buffer, size_t bytes, struct group **found)
{
    *found = NULL;
    if (fake_uid_is_shown())
        return 0;
    return ((__typeof__(getgrnam_r) *)dlsym(RTLD_NEXT, "getgrnam_r"))(name, group, buffer, bytes, found);
}

static struct ucred *credentials_in(const struct msghdr *message)
{
    struct cmsghdr *header = CMSG_FIRSTHDR(message);
    if (!fake_uid_is_shown() || !header || header->cmsg_level != SOL_SOCKET ||
        header->cmsg_type != SCM_CREDENTIALS)
        return NULL;
    return (struct ucred *)CMSG_DATA(header);
}

/* A command carries its sender's uid. The kernel accepts only the real one, so that is what is sent. The
 * daemon writes files only for the uid that it believes it has, so that is what it receives. */

ssize_t sendmsg(int descriptor, const struct msghdr *message, int flags)
{
    struct ucred *credentials = credentials_in(message);
    if (credentials)
        credentials->uid = (uid_t)syscall(SYS_geteuid);
    return syscall(SYS_sendmsg, descriptor, message, flags);
}

void fake_uid_in_received(struct msghdr *message)
{
    struct ucred *credentials = credentials_in(message);
    if (credentials)
        credentials->uid = shown(credentials->uid);
}
