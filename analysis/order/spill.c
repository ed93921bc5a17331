/* A buffer that overflows into an unlinked temporary file. */
#include "order/spill.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#define BUFFER_BYTES (1 << 20)

const char *spill_directory(void)
{
    const char *directory = g_getenv("TMPDIR");
    if (directory && access(directory, W_OK | X_OK) == 0)
        return directory;
    /* /tmp is often memory. */
    return access("/var/tmp", W_OK | X_OK) == 0 ? "/var/tmp" : "/tmp";
}

static int open_unlinked(void)
{
    int fd = open(spill_directory(), O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
    if (fd >= 0)
        return fd;
    g_autofree char *path = g_build_filename(spill_directory(), "iprof-c-XXXXXX", NULL);
    fd = g_mkstemp_full(path, O_RDWR | O_CLOEXEC, 0600);
    if (fd >= 0)
        unlink(path);
    return fd;
}

static void flush(struct spill *spill)
{
    if (!spill->flushed && (spill->fd = open_unlinked()) < 0 && !*spill->failure)
        *spill->failure = errno;
    for (size_t done = 0; done < BUFFER_BYTES && !*spill->failure;) {
        ssize_t written = write(spill->fd, spill->buffer + done, BUFFER_BYTES - done);
        if (written >= 0)
            done += (size_t)written;
        else if (errno != EINTR)
            *spill->failure = errno;
    }
    spill->flushed += BUFFER_BYTES;
}

uint64_t spill_append(struct spill *spill, const void *data, size_t bytes)
{
    if (!spill->buffer)
        spill->buffer = g_malloc(BUFFER_BYTES);
    uint64_t offset = spill->bytes;
    for (const char *next = data; bytes;) {
        if (spill->bytes - spill->flushed == BUFFER_BYTES)
            flush(spill);
        size_t used = spill->bytes - spill->flushed, piece = MIN(bytes, BUFFER_BYTES - used);
        memcpy(spill->buffer + used, next, piece);
        spill->bytes += piece;
        next += piece;
        bytes -= piece;
    }
    return offset;
}

bool spill_read(const struct spill *spill, uint64_t offset, void *data, size_t bytes)
{
    char *next = data;
    while (bytes && offset < spill->flushed && !*spill->failure) {
        ssize_t got = pread(spill->fd, next, MIN(bytes, spill->flushed - offset), (off_t)offset);
        if (got > 0) {
            next += got;
            offset += (size_t)got;
            bytes -= (size_t)got;
        } else if (got == 0 || errno != EINTR) {
            *spill->failure = got ? errno : EIO;
        }
    }
    if (*spill->failure)
        return false;
    if (bytes)
        memcpy(next, spill->buffer + (offset - spill->flushed), bytes);
    return true;
}

void spill_clear(struct spill *spill)
{
    if (spill->flushed && spill->fd >= 0)
        close(spill->fd);
    g_free(spill->buffer);
    *spill = (struct spill){.failure = spill->failure};
}
