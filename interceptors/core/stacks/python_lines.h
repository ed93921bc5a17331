/* Python's frames as the addresses of a stack: one address for each line of source. All of this runs inside
 * guest_enter(). */
#ifndef CORE_STACKS_PYTHON_LINES_H
#define CORE_STACKS_PYTHON_LINES_H

#include "core/guest/guest.h"
#include "iprof/python_frames.h"

/* The interpreter is in this process, so its memory is read in place. */
static inline const void *python_view(void *memory, uint64_t address, size_t bytes)
{
    (void)memory, (void)bytes;
    return likely(address >= 4096) ? (const void *)address : NULL; /* else a member of a null pointer */
}

/* Stores the frames of the calling thread, whose PyThreadState is `thread`, and an address for each,
 * innermost first. Returns how many. Both arrays need room for PYTHON_MAX_FRAMES. */
unsigned python_lines_read(const struct python *python, uint64_t thread, struct python_frame *frames,
                           uint64_t *addresses);

#endif
