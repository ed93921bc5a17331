/* The driver's event streams: a socket for each reader, and the lines that are sent to it. */
#include "smi.h"

#include "clock.h"
#include "config.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <poll.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    MAX_READERS = 64,
    LINE_BYTES = 128,
    PATIENCE_MS = 5000
};

/* A socket pair, because the reader writes its mask to the descriptor that it reads. */
static struct reader {
    int gpu;
    int ours;
    int theirs; /* a duplicate, to see how much is unread; -1 unless the FIFO has a size */
    uint64_t mask;
    bool stalled;
    bool hears_all; /* it was opened with CAP_SYS_ADMIN */
} readers[MAX_READERS];
static unsigned reader_count;
static pthread_mutex_t lock;

void smi_open(void)
{
    reader_count = 0;
    pthread_mutex_init(&lock, NULL);
}

static bool is_administrator(void)
{
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct held[_LINUX_CAPABILITY_U32S_3] = {0};
    return syscall(SYS_capget, &header, held) == 0 && held[0].effective & CAP_TO_MASK(CAP_SYS_ADMIN);
}

int ioctl_smi_events(void *argument)
{
    struct {
        uint32_t gpu_id;
        int32_t fd;
    } *request = argument;
    int gpu = gpu_of_id(request->gpu_id), ends[2];
    if (!config()->smi || gpu == HOST)
        return EINVAL;
    pthread_mutex_lock(&lock);
    int error = EMFILE;
    if (reader_count < MAX_READERS &&
        socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0, ends) == 0) {
        int theirs = config()->smi_fifo_bytes ? fcntl(ends[1], F_DUPFD_CLOEXEC, 3) : -1;
        readers[reader_count++] =
            (struct reader){.gpu = gpu, .ours = ends[0], .theirs = theirs, .hears_all = is_administrator()};
        request->fd = ends[1];
        error = 0;
    }
    pthread_mutex_unlock(&lock);
    return error;
}

static bool wants(struct reader *reader, enum smi_event event)
{
    for (uint64_t mask; recv(reader->ours, &mask, sizeof mask, 0) == sizeof mask;)
        reader->mask = mask;
    return reader->mask >> (event - 1) & 1;
}

/* Without a FIFO size the GPU waits for a slow reader, so that no test depends on the scheduler. */
static bool deliver(struct reader *reader, const char *line, int bytes)
{
    int unread = 0;
    if (reader->theirs >= 0 && ioctl(reader->theirs, FIONREAD, &unread) == 0 &&
        unread + bytes > config()->smi_fifo_bytes)
        return false;
    while (send(reader->ours, line, bytes, MSG_NOSIGNAL) < 0) {
        if (errno != EAGAIN)
            return true; /* it has closed its end, and misses nothing */
        if (reader->stalled || reader->theirs >= 0)
            return false;
        reader->stalled = poll(&(struct pollfd){.fd = reader->ours, .events = POLLOUT}, 1, PATIENCE_MS) == 0;
    }
    return true;
}

unsigned smi_emit(int gpu, enum smi_event event, uint64_t true_ns, const char *format, ...)
{
    char detail[LINE_BYTES / 2], line[LINE_BYTES], neighbours[LINE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(detail, sizeof detail, format, arguments);
    va_end(arguments);
    int bytes =
        snprintf(line, sizeof line, "%x %lu -%d %s\n", event, clock_boottime(true_ns), getpid(), detail);
    int neighbours_bytes = snprintf(neighbours, sizeof neighbours, "%x %lu -%d %s\n", event,
                                    clock_boottime(true_ns), getpid() + 1, detail);

    unsigned missed = 0;
    pthread_mutex_lock(&lock);
    for (struct reader *reader = readers; reader < readers + reader_count; reader++) {
        if (reader->gpu != gpu || !wants(reader, event))
            continue;
        missed += !deliver(reader, line, bytes);
        if (config()->neighbour && reader->hears_all)
            deliver(reader, neighbours, neighbours_bytes);
    }
    pthread_mutex_unlock(&lock);
    return missed;
}
