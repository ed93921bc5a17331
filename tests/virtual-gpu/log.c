/* Formats the lines of VGPU_LOG and appends them. */
#include "log.h"

#include "config.h"
#include "memory.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

static int log_fd = -1;
static int pid;

void log_open(void)
{
    const char *path = config()->log_path;
    pid = getpid();
    if (!path || log_fd >= 0)
        return;
    log_fd = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    if (log_fd < 0)
        fatal("cannot open the log \"%s\": %s. Choose another with VGPU_LOG.", path, strerror(errno));
}

void log_record(const char *type, const char *format, ...)
{
    if (log_fd < 0)
        return;
    char head[64], *members;
    int head_bytes = snprintf(head, sizeof head, "{\"type\":\"%s\",\"pid\":%d,", type, pid);
    va_list arguments;
    va_start(arguments, format);
    int member_bytes = vasprintf(&members, format, arguments);
    va_end(arguments);
    if (member_bytes < 0)
        fatal("out of memory");
    struct iovec parts[] = {{head, head_bytes}, {members, member_bytes}, {"}\n", 2}};
    if (writev(log_fd, parts, 3) != head_bytes + member_bytes + 2)
        fatal("cannot write the log \"%s\": %s.", config()->log_path, strerror(errno));
    free(members);
}

void log_transfer(const struct transfer *transfer)
{
    log_record(transfer->source ? "copy" : "fill",
               "\"engine\":\"%s\",\"gpu\":%d,\"queue\":%u,\"source\":%lu,\"source_gpu\":%d,\"target\":%lu,"
               "\"target_gpu\":%d,\"bytes\":%lu,\"start_ns\":%lu,\"end_ns\":%lu",
               transfer->engine, transfer->gpu, transfer->queue, transfer->source,
               memory_owner(transfer->source), transfer->target, memory_owner(transfer->target),
               transfer->bytes, transfer->start_ns, transfer->end_ns);
}

char *log_escape(const char *text)
{
    char *escaped = malloc(6 * strlen(text) + 1), *end = escaped;
    if (!escaped)
        fatal("out of memory");
    for (; *text; text++) {
        if ((unsigned char)*text < ' ' || *text == '"' || *text == '\\')
            end += sprintf(end, "\\u%04x", *text);
        else
            *end++ = *text;
    }
    *end = '\0';
    return escaped;
}
