/* A file that appears whole or not at all, or a standard stream. */
#ifndef WRITE_FILE_H
#define WRITE_FILE_H

#include <glib.h>
#include <stdbool.h>

struct file {
    GString *buffer; /* append to it, then call file_drain() */
    int fd;
    int failure;     /* errno of the first write that failed; later ones are skipped */
    char *path;      /* NULL for a stream */
    char *temporary; /* renamed to `path` by file_commit(); NULL if `path` is a pipe or a device */
};

/* Whether file_create() would write straight to `path`, with no `temporary`. */
bool file_is_stream(const char *path);

/* `what` names the file in an error: "the timeline". A library that opens files itself can be given
 * `temporary`. */
struct file *file_create(const char *path, const char *what, GError **error);

/* The descriptor stays open. A reader that has gone is no failure, and raises no SIGPIPE. */
struct file *file_of_stream(int fd);

void file_flush(struct file *file);

static inline void file_drain(struct file *file)
{
    if (file->buffer->len >= 256 * 1024)
        file_flush(file);
}

/* Both free the file. file_discard() takes NULL. */
bool file_commit(struct file *file, const char *what, GError **error);
void file_discard(struct file *file);

#endif
