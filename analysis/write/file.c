/* Writes through a buffer to a temporary file that is renamed at the end, or to a stream. */
#include "write/file.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "options.h"

struct file *file_of_stream(int fd)
{
    struct file *file = g_new(struct file, 1);
    *file = (struct file){.buffer = g_string_new(NULL), .fd = fd};
    return file;
}

static void explain(const char *path, const char *what, int cause, GError **error)
{
    if (path)
        g_set_error(error, ANALYSIS_ERROR, 0,
                    "cannot write %s \"%s\": %s. Choose another path, with -r on the run.", what, path,
                    g_strerror(cause));
    else
        g_set_error(error, ANALYSIS_ERROR, 0, "cannot write %s: %s.", what, g_strerror(cause));
}

/* Names for a descriptor that is already open, whatever is behind it. */
static bool names_a_descriptor(const char *path)
{
    return g_str_has_prefix(path, "/dev/std") || g_str_has_prefix(path, "/dev/fd/") ||
           g_str_has_prefix(path, "/proc/self/fd/");
}

bool file_is_stream(const char *path)
{
    struct stat status;
    return names_a_descriptor(path) || (stat(path, &status) == 0 && !S_ISREG(status.st_mode));
}

struct file *file_create(const char *path, const char *what, GError **error)
{
    struct file *file = file_of_stream(-1);
    file->path = g_strdup(path);
    if (file_is_stream(path)) {
        file->fd = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
    } else {
        g_autofree char *directory = g_path_get_dirname(path);
        file->temporary = g_build_filename(directory, ".iprof-c-XXXXXX", NULL);
        file->fd = g_mkstemp_full(file->temporary, O_WRONLY | O_CLOEXEC, 0666);
    }
    if (file->fd >= 0)
        return file;
    explain(path, what, errno, error);
    g_clear_pointer(&file->temporary, g_free);
    file_discard(file);
    return NULL;
}

static int write_all(int fd, const char *data, size_t bytes)
{
    while (bytes) {
        ssize_t written = write(fd, data, bytes);
        if (written >= 0) {
            data += written;
            bytes -= (size_t)written;
        } else if (errno == EAGAIN) { /* the profiled program may have left the stream non-blocking */
            poll(&(struct pollfd){.fd = fd, .events = POLLOUT}, 1, -1);
        } else if (errno != EINTR) {
            return errno;
        }
    }
    return 0;
}

void file_flush(struct file *file)
{
    if (!file->failure && file->buffer->len) {
        /* The process is not ours, so the signals that a failed write raises are swallowed, not ignored. */
        sigset_t raised, before;
        sigemptyset(&raised);
        sigaddset(&raised, SIGPIPE);
        sigaddset(&raised, SIGXFSZ);
        pthread_sigmask(SIG_BLOCK, &raised, &before);
        file->failure = write_all(file->fd, file->buffer->str, file->buffer->len);
        if (file->failure == EPIPE || file->failure == EFBIG)
            sigtimedwait(&raised, NULL, &(struct timespec){0});
        pthread_sigmask(SIG_SETMASK, &before, NULL);
    }
    g_string_truncate(file->buffer, 0);
}

bool file_commit(struct file *file, const char *what, GError **error)
{
    file_flush(file);
    int failure = file->failure == EPIPE ? 0 : file->failure;
    if (file->path && close(file->fd) != 0 && !failure)
        failure = errno;
    file->fd = -1;
    if (!failure && file->temporary && rename(file->temporary, file->path) != 0)
        failure = errno;
    if (failure)
        explain(file->path, what, failure, error);
    else
        g_clear_pointer(&file->temporary, g_free);
    file_discard(file);
    return !failure;
}

void file_discard(struct file *file)
{
    if (!file)
        return;
    if (file->path && file->fd >= 0)
        close(file->fd);
    if (file->temporary)
        unlink(file->temporary);
    g_string_free(file->buffer, true);
    g_free(file->temporary);
    g_free(file->path);
    g_free(file);
}
