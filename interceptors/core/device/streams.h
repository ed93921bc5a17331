/* Numbers a process's streams in order of creation, and follows which of them are being captured into a
 * graph. Handles 0 and 1 are the null stream and handle 2 is the calling thread's own, as in every runtime
 * that has streams. With `per_thread`, so is handle 0. Safe on any thread, inside guest_enter(). */
#ifndef CORE_DEVICE_STREAMS_H
#define CORE_DEVICE_STREAMS_H

#include "core/guest/guest.h"

/* From 1, which is the null stream. 0 when out of memory. */
uint32_t stream_number(const void *handle, bool per_thread) SHARED(stream_number);

/* Whether its calls become nodes of a graph instead of being carried out. */
bool stream_is_captured(const void *handle, bool per_thread) SHARED(stream_is_captured);

/* Both at once. Needs no guest_enter(). */
struct stream_state {
    uint32_t number;
    bool is_captured;
};
struct stream_state stream_state(const void *handle, bool per_thread) SHARED(stream_state);

/* stream_is_captured() for a launch: a captured one is counted as a kernel of its capture. */
bool stream_captures_kernel(const void *handle, bool per_thread) SHARED(stream_captures_kernel);

void stream_created(const void *handle) SHARED(stream_created);

/* Before the call that destroys it: afterwards, the handle may already be another thread's new stream.
 * True if it had begun a capture, and not ended it. */
bool stream_forget(const void *handle) SHARED(stream_forget);

enum capture_step {
    CAPTURE_BEGINS,
    CAPTURE_ENDS,
    CAPTURE_FORKS, /* an event is recorded */
    CAPTURE_JOINS, /* another stream waits for it */
};

/* After a call that took such a step. At CAPTURE_ENDS, returns how many kernels were captured. */
uint64_t stream_capture(enum capture_step step, const void *handle, bool per_thread, const void *event)
    SHARED(stream_capture);

#endif
