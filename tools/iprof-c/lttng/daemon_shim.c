/* Preloaded into the LTTng daemons that iprof-c starts, and never into the user's program. It makes them
 * private to one run, and quick, in ways that LTTng 2.13 has no options for. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <lttng/ust-abi.h>
#include <poll.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <time.h>
#include <unistd.h>

#include "lttng/daemon_shim.h"
#include "lttng/fake_uid.h"
#include "summary/ctf_packet.h"

#define STARTING_DESCRIPTORS 256
#define ROOM_FOR_DESCRIPTORS 1024
#define LONGEST_PAUSE_US 200
#define MAX_CACHED_BYTES (256 << 20)

#define REAL(function) ((__typeof__(function) *)dlsym(RTLD_NEXT, #function))

/* The consumer is the session daemon's child, and would otherwise notice its death only when idle. */
__attribute__((constructor)) static void die_with_parent(void)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
}

/* Once a process has threads, the kernel takes 10 ms or more each time that it enlarges the table. */
__attribute__((constructor)) static void enlarge_descriptor_table(void)
{
    close(fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, ROOM_FOR_DESCRIPTORS - 1));
}

bool fake_uid_is_shown(void)
{
    return true;
}

/* The daemon gives its own files to what it takes for its uid. */
int fchown(int descriptor, uid_t owner, gid_t group)
{
    return REAL(fchown)(descriptor, owner == getuid() ? (uid_t)-1 : owner, group);
}

/* For a member of the tracing group, the daemon would find the system-wide one and refuse to start. */
int getgroups(int size, gid_t groups[])
{
    (void)size, (void)groups;
    return 0;
}

/* The daemons name two kinds of shared memory. The "wait" page would wake the user's other LTTng programs.
 * The ring buffers travel as descriptors; as anonymous files they take no room in /dev/shm, which is 64 MiB
 * in a container, and cannot be left behind. */
int shm_open(const char *name, int flags, mode_t mode)
{
    (void)flags, (void)mode;
    return memfd_create(name, MFD_CLOEXEC);
}

int shm_unlink(const char *name)
{
    (void)name;
    return 0;
}

/* No TCP port for Java and Python agents: the daemon goes on without them. */
int socket(int domain, int type, int protocol)
{
    if (domain == AF_UNIX)
        return (int)syscall(SYS_socket, domain, type, protocol);
    errno = EAFNOSUPPORT;
    return -1;
}

/* See DAEMON_GATE_FILE. Only the thread that registers processes waits here. */
int accept(int descriptor, __SOCKADDR_ARG address, socklen_t *length)
{
    struct sockaddr_un own = {0};
    socklen_t own_length = sizeof own - 1;
    if (getsockname(descriptor, (struct sockaddr *)&own, &own_length) == 0 &&
        strstr(own.sun_path, "/lttng-ust-sock-")) {
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%s/" DAEMON_GATE_FILE, getenv("LTTNG_HOME"));
        int gate = openat(AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
        while (gate >= 0 && flock(gate, LOCK_SH) != 0 && errno == EINTR)
            continue;
        if (gate >= 0)
            close(gate);
    }
    return accept4(descriptor, address, length, 0);
}

/* The daemon copies the names of the host and of each process into the trace's metadata, unescaped, and the
 * second also into a directory's name. */

int gethostname(char *name, size_t bytes)
{
    int result = REAL(gethostname)(name, bytes);
    if (result == 0)
        ctf_make_plain(name, bytes);
    return result;
}

ssize_t recvmsg(int descriptor, struct msghdr *message, int flags)
{
    struct registration {
        uint32_t magic;
        uint32_t versions_ids_and_sizes[13];
        char name[LTTNG_UST_ABI_PROCNAME_LEN];
        char padding[64];
    };
    ssize_t bytes = syscall(SYS_recvmsg, descriptor, message, flags);
    if (bytes > 0)
        fake_uid_in_received(message);
    if (bytes == sizeof(struct registration) && message->msg_iov->iov_len == sizeof(struct registration)) {
        char *received = message->msg_iov->iov_base;
        if (memcmp(received, &(uint32_t){LTTNG_UST_ABI_COMM_MAGIC}, sizeof(uint32_t)) == 0)
            ctf_make_plain(received + offsetof(struct registration, name), LTTNG_UST_ABI_PROCNAME_LEN);
    }
    return bytes;
}

/* The site's settings are for the site's daemon. */
FILE *fopen(const char *path, const char *mode)
{
    const char *name = strrchr(path, '/');
    if (!name || strcmp(name, "/lttng.conf") != 0)
        return REAL(fopen)(path, mode);
    errno = ENOENT;
    return NULL;
}

/* See iprof/cpu_slots.h. The launcher leaves the list of CPUs in the daemon's home. */
int open(const char *path, int flags, ...)
{
    va_list arguments;
    va_start(arguments, flags);
    mode_t mode = flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(arguments, mode_t) : 0;
    va_end(arguments);
    const char *cpus_file = strcmp(path, DAEMON_POSSIBLE_CPUS) == 0 ? getenv(DAEMON_CPUS_VARIABLE) : NULL;
    return openat(AT_FDCWD, cpus_file ? cpus_file : path, flags, mode);
}

/* The daemons ask this only to close every descriptor after a fork, while they start and have few. */
long sysconf(int name)
{
    long value = REAL(sysconf)(name);
    return name == _SC_OPEN_MAX && value > STARTING_DESCRIPTORS ? STARTING_DESCRIPTORS : value;
}

/* To spare the page cache, the consumer starts the write-out of each packet, waits for that of the one
 * before, and evicts it. That holds the program up to the pace of the disk, from which the report must then
 * read it all back. So until the trace has grown large, the kernel writes it out in its own time. */

static _Atomic uint64_t written_bytes;

int sync_file_range(int descriptor, off64_t offset, off64_t bytes, unsigned flags)
{
    if (flags == SYNC_FILE_RANGE_WRITE)
        written_bytes += (uint64_t)bytes;
    return written_bytes <= MAX_CACHED_BYTES ? 0 : REAL(sync_file_range)(descriptor, offset, bytes, flags);
}

int posix_fadvise(int descriptor, off_t offset, off_t bytes, int advice)
{
    return written_bytes <= MAX_CACHED_BYTES ? 0 : REAL(posix_fadvise)(descriptor, offset, bytes, advice);
}

/* The daemons and liburcu wait for each other's threads in pauses of 10 to 200 ms, which a short run would
 * mostly consist of. None of them pauses while it is idle. */

int usleep(useconds_t microseconds)
{
    return nanosleep(&(struct timespec){0, 1000L * MIN(microseconds, LONGEST_PAUSE_US)}, NULL);
}

int poll(struct pollfd *descriptors, nfds_t count, int timeout_ms)
{
    if (count == 0 && timeout_ms > 0)
        return usleep(LONGEST_PAUSE_US);
    struct timespec timeout = {timeout_ms / 1000, timeout_ms % 1000 * 1000000L};
    return ppoll(descriptors, count, timeout_ms < 0 ? NULL : &timeout, NULL);
}
