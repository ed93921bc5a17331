/* Private node-local directories (mode 0700) that never outlast their use: one whose maker was killed is
 * removed by the next scratch_sweep(). */
#ifndef OS_SCRATCH_H
#define OS_SCRATCH_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

enum scratch_use {
    SCRATCH_MEMORY, /* prefers /dev/shm; the path is short enough for sockets, and has no odd character */
    SCRATCH_DISK,   /* prefers $TMPDIR */
};

struct scratch {
    char *path;
    int lock; /* held by the maker and its forks, for as long as any of them lives */
};

/* In the first place that has `bytes` free. */
struct scratch *scratch_new(enum scratch_use use, uint64_t bytes, GError **error);

/* Removes the directory too. NULL is allowed. */
void scratch_free(struct scratch *scratch);

/* Frees `scratch` but leaves the directory to a later sweep. */
void scratch_abandon(struct scratch *scratch);

/* Whether a process still holds the directory. */
bool scratch_in_use(const char *path);

/* Removes this user's directories that nobody holds. */
void scratch_sweep(void);

#endif
