/* The process's file in the shared directory (iprof/shared.h). Space is taken and never given back. */
#ifndef CORE_RECORD_ARENA_H
#define CORE_RECORD_ARENA_H

#include <stddef.h>

#include "iprof/shared.h"

extern struct iprof_shared_process *arena_header;

/* Makes the file and maps it. A mapping inherited from the parent is left in place. Sets errno on
 * failure, to ENOSPC if there was no room. */
bool arena_create(const char *path, uint64_t process);

/* Zeroed and aligned to a cache line. NULL when there is no room, which the header then records. */
void *arena_take(size_t bytes);

static inline iprof_offset arena_offset(const void *inside)
{
    return (iprof_offset)((const char *)inside - (const char *)arena_header);
}

static inline void *arena_at(iprof_offset offset)
{
    return (char *)arena_header + offset;
}

/* Links a finished item, whose `next` member is at `next`, into a list. */
void arena_push(_Atomic iprof_offset *list, void *item, iprof_offset *next);

#endif
