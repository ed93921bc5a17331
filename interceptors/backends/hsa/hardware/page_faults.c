/* --page-faults: reads the driver's stream of events for each GPU. It is text, with one line for the start of
 * an event and one for its end. The driver drops lines that are not read in time. */
#include "hardware/page_faults.h"

#include <fcntl.h>
#include <linux/capability.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "agents.h"
#include "core/device/memory.h"
#include "core/guest/descriptors.h"
#include "core/guest/safe_read.h"
#include "core/record/definitions.h"
#include "core/record/emit.h"
#include "core/record/totals.h"
#include "iprof/clock.h"

#define PAGE_BYTES 4096
#define MAX_ARGUMENT_WORDS 512
#define HOST_PID_NAMESPACE 0xeffffffc /* the inode of the first one */
#define MAX_OPEN 64                   /* events of one GPU that have begun and not ended */

/* From linux/kfd_ioctl.h, whose older versions lack them. */
struct stream_request {
    uint32_t gpu_id;
    int32_t fd;
};
#define OPEN_STREAM _IOWR('K', 0x1F, struct stream_request)
enum line_type {
    MIGRATION_START = 5,
    MIGRATION_END,
    FAULT_START,
    FAULT_END,
    QUEUE_EVICTION,
    QUEUE_RESTORE,
};
#define WANTED_LINES ((1u << QUEUE_RESTORE) - (1u << (MIGRATION_START - 1)))

struct stream {
    uint32_t device;
    size_t used;
    char text[8192];
    unsigned open_count;
    struct iprof_paging open[MAX_OPEN]; /* oldest first */
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct stream *streams;
static struct pollfd *descriptors; /* of each stream */
static unsigned stream_count;
static uint64_t own_pid; /* as the lines give it, or 0 if the driver sends no others */

static struct iprof_paging take_open(struct stream *stream, unsigned index)
{
    struct iprof_paging event = stream->open[index];
    memmove(&stream->open[index], &stream->open[index + 1], (--stream->open_count - index) * sizeof event);
    return event;
}

static void record_half(struct iprof_paging event)
{
    event.flags |= IPROF_PAGING_HALF;
    memory_paged(event);
}

static void begin_event(struct stream *stream, struct iprof_paging event)
{
    if (stream->open_count == MAX_OPEN)
        record_half(take_open(stream, 0));
    stream->open[stream->open_count++] = event;
}

static void end_event(struct stream *stream, struct iprof_paging end)
{
    for (unsigned i = stream->open_count; i-- > 0;) {
        const struct iprof_paging *open = &stream->open[i];
        if (open->kind == end.kind && open->address == end.address && open->start_ns <= end.end_ns) {
            struct iprof_paging event = take_open(stream, i);
            event.end_ns = end.end_ns;
            event.bytes = end.bytes;
            event.flags |= end.flags;
            memory_paged(event);
            return;
        }
    }
    record_half(end);
}

/* Reads the number that follows the next `mark`, and moves past it. */
static uint64_t number_after(const char **text, char mark, int base)
{
    const char *found = strchr(*text, mark);
    return found ? strtoull(found + 1, (char **)text, base) : 0;
}

/* "@page(pages) from->to [prefetch:preferred] trigger [error]", where place 0 is the host. A start has the
 * first part in brackets, and on newer kernels an end has the second. */
static void parse_migration(const char *text, bool is_start, struct iprof_paging *event)
{
    event->kind = IPROF_PAGING_MIGRATION;
    event->address = number_after(&text, '@', 16) * PAGE_BYTES;
    event->bytes = number_after(&text, '(', 16) * PAGE_BYTES;
    event->flags |= number_after(&text, ' ', 16) ? 0 : IPROF_PAGING_FROM_HOST;
    event->flags |= number_after(&text, '>', 16) ? 0 : IPROF_PAGING_TO_HOST;
    if (is_start)
        number_after(&text, ':', 16);
    event->cause = (uint32_t)number_after(&text, ' ', 10);
    if (!is_start && number_after(&text, ' ', 10))
        event->bytes = 0;
}

/* "type ns -pid ...". The times are CLOCK_BOOTTIME. */
static void parse_line(struct stream *stream, const char *text, int64_t offset_ns)
{
    unsigned long type = strtoul(text, (char **)&text, 16);
    uint64_t time_ns = number_after(&text, ' ', 10) + offset_ns;
    struct iprof_paging event = {.device = stream->device, .start_ns = time_ns, .end_ns = time_ns};
    uint64_t pid = number_after(&text, '-', 10);
    if (own_pid && pid != own_pid)
        return;
    if (type == FAULT_START || type == FAULT_END) {
        event.kind = IPROF_PAGING_FAULT;
        event.address = number_after(&text, '@', 16) * PAGE_BYTES;
        event.flags = strstr(text, ") W")   ? IPROF_PAGING_WRITE
                      : strstr(text, ") M") ? IPROF_PAGING_MIGRATED
                                            : 0;
    } else if (type == MIGRATION_START || type == MIGRATION_END) {
        parse_migration(text, type == MIGRATION_START, &event);
    } else if (type == QUEUE_EVICTION || (type == QUEUE_RESTORE && !strchr(text, 'R'))) {
        /* With an R, the restore has only been put off. */
        event.kind = IPROF_PAGING_EVICTION;
        number_after(&text, ' ', 16);
        event.cause = (uint32_t)number_after(&text, ' ', 10);
    } else {
        return;
    }
    if (type == FAULT_START || type == MIGRATION_START || type == QUEUE_EVICTION)
        begin_event(stream, event);
    else
        end_event(stream, event);
}

/* What turns the driver's times into ours. It changes only with a suspend, so it is kept while it fits. */
static int64_t boot_offset_ns(void)
{
    static int64_t offset_ns;
    for (int attempt = 0; attempt < 8; attempt++) {
        uint64_t before_ns = iprof_now_ns();
        uint64_t boot_ns = iprof_clock_ns(CLOCK_BOOTTIME);
        int64_t least = (int64_t)(before_ns - boot_ns);
        int64_t most = (int64_t)(iprof_now_ns() - boot_ns);
        if (offset_ns < least || offset_ns > most)
            offset_ns = least + (most - least) / 2;
        if (most - least < 1000)
            break;
    }
    return offset_ns;
}

/* Under the lock. False if there was nothing to read. A read can end inside a line. */
static bool read_stream(unsigned index)
{
    struct stream *stream = &streams[index];
    ssize_t bytes =
        read(descriptors[index].fd, stream->text + stream->used, sizeof stream->text - stream->used);
    if (bytes <= 0)
        return false;
    int64_t offset_ns = boot_offset_ns();
    char *line = stream->text;
    char *end = stream->text + stream->used + bytes;
    for (char *newline; (newline = memchr(line, '\n', end - line)); line = newline + 1) {
        *newline = '\0';
        parse_line(stream, line, offset_ns);
    }
    stream->used = (size_t)(end - line) % sizeof stream->text;
    memmove(stream->text, line, stream->used);
    return true;
}

static void *keep_reading(void *unused)
{
    (void)unused;
    guest_enter();
    while (poll(descriptors, stream_count, -1) >= 0 || errno == EINTR) {
        pthread_mutex_lock(&lock);
        for (unsigned i = 0; i < stream_count; i++)
            if (descriptors[i].revents && !read_stream(i) && descriptors[i].revents & ~(POLLIN | POLLRDNORM))
                descriptors[i].fd = -1;
        pthread_mutex_unlock(&lock);
    }
    return NULL;
}

static void drain(void)
{
    /* A kernel that goes on faulting must not hold up the exit. */
    uint64_t deadline_ns = iprof_now_ns() + EXIT_PATIENCE_MS * (uint64_t)1000000;
    pthread_mutex_lock(&lock);
    for (unsigned i = 0; i < stream_count; i++) {
        while (read_stream(i) && iprof_now_ns() < deadline_ns)
            ;
        while (streams[i].open_count)
            record_half(take_open(&streams[i], 0));
    }
    pthread_mutex_unlock(&lock);
}

static void forked(void)
{
    for (unsigned i = 0; i < stream_count; i++)
        close(descriptors[i].fd);
    lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    stream_count = 0;
}

void page_faults_note_arguments(const struct submission *submission, const void *arguments, size_t bytes)
{
    uint64_t words[MAX_ARGUMENT_WORDS];
    size_t count = bytes < sizeof words ? bytes / sizeof *words : MAX_ARGUMENT_WORDS;
    if (!count || !process_records(IPROF_RECORD_DETAIL) ||
        !safe_read(words, arguments, count * sizeof *words))
        return;
    struct iprof_reach event = {
        .dispatch = submission->dispatch, .submit_ns = submission->submit_ns, .allocations.items = words};
    struct allocation found;
    for (size_t i = 0; i < count; i++)
        if (words[i] >= PAGE_BYTES && memory_find((const void *)words[i], &found))
            words[event.allocations.count++] = found.address;
    if (event.allocations.count)
        emit_counted(IPROF_EVENT_reach, &event, sizeof event + event.allocations.count * sizeof *words);
}

static bool is_in_host_pid_namespace(void)
{
    struct stat status;
    return stat("/proc/self/ns/pid", &status) == 0 && status.st_ino == HOST_PID_NAMESPACE;
}

/* A stream that is opened with CAP_SYS_ADMIN gets every process's events. Its lines carry the host's pids,
 * which a process in a container does not know. So the thread lays that capability down for this one call. */
static int request_stream(int driver, struct stream_request *request)
{
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct held[_LINUX_CAPABILITY_U32S_3] = {0}, fewer[_LINUX_CAPABILITY_U32S_3];
    bool is_privileged =
        syscall(SYS_capget, &header, held) == 0 && held[0].effective & CAP_TO_MASK(CAP_SYS_ADMIN);
    memcpy(fewer, held, sizeof fewer);
    fewer[0].effective &= ~CAP_TO_MASK(CAP_SYS_ADMIN);
    bool has_dropped = is_privileged && syscall(SYS_capset, &header, fewer) == 0;
    int result = ioctl(driver, OPEN_STREAM, request);
    int cause = errno;
    if (has_dropped)
        syscall(SYS_capset, &header, held);

    if (is_in_host_pid_namespace())
        own_pid = (uint64_t)getpid();
    else if (is_privileged && !has_dropped)
        define_warning(IPROF_LOSS_TOTALS,
                       "--page-faults: other processes' events cannot be told from the program's, "
                       "and may be counted. Run without CAP_SYS_ADMIN.");
    errno = cause;
    return result;
}

static bool open_stream(int driver, const struct gpu *gpu)
{
    struct stream_request request = {gpu_driver_id(gpu), -1};
    uint64_t mask = WANTED_LINES;
    if (request_stream(driver, &request) != 0)
        return false;
    fcntl(request.fd, F_SETFD, FD_CLOEXEC);
    request.fd = descriptor_move_up(request.fd);
    fcntl(request.fd, F_SETFL, O_NONBLOCK);
    if (write(request.fd, &mask, sizeof mask) != sizeof mask) {
        int cause = errno;
        close(request.fd);
        errno = cause;
        return false;
    }
    streams[stream_count].device = gpu->device;
    descriptors[stream_count++] = (struct pollfd){.fd = request.fd, .events = POLLIN};
    totals_touch(IPROF_TOTAL_PAGING, IPROF_PAGING_KIND_COUNT, gpu->device, 0)[IPROF_COUNT]++;
    totals_commit();
    return true;
}

void page_faults_load(void)
{
    static struct process_hooks hooks = {.drain = drain, .forked = forked};
    unsigned gpus = gpu_count();
    if (stream_count || !gpus)
        return;
    bool is_first = !streams;
    free(streams);
    free(descriptors);
    streams = calloc(gpus, sizeof *streams);
    descriptors = calloc(gpus, sizeof *descriptors);
    int driver = streams && descriptors ? open("/dev/kfd", O_RDWR | O_CLOEXEC) : -1;
    for (unsigned i = 0; i < gpus; i++)
        if (driver < 0 || !open_stream(driver, gpu_at(i)))
            define_warning(IPROF_LOSS_TOTALS,
                           "--page-faults: the amdgpu driver gives no stream of events (%m).");
    if (driver >= 0)
        close(driver);
    if (is_first && streams)
        process_add_hooks(&hooks);
    if (!stream_count)
        return;
    emit_start();
    if (!guest_start_thread("iprof-paging", keep_reading, NULL))
        define_warning(IPROF_LOSS_TOTALS,
                       "--page-faults: no thread could be started, so most events are missing.");
}
