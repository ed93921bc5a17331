/* Marker ranges, marks, pauses and the program's names for things, from any source. Call everything here
 * inside guest_enter(), once process_attach() has succeeded: a hook is. A NULL or empty name is "(unnamed)".
 */
#ifndef CORE_MARKERS_MARKERS_H
#define CORE_MARKERS_MARKERS_H

#include "core/guest/guest.h"
#include "iprof/events.h"

/* Keeps the ranges of one source, or of one of its domains, apart from all others: any address that it owns.
 */
typedef const void *marker_scope;

/* A pop ends the calling thread's innermost range of that scope. With none open it does nothing. */
void marker_push(marker_scope scope, const char *name) SHARED(marker_push);
void marker_pop(marker_scope scope) SHARED(marker_pop);

/* These may begin and end on different threads. A stop with an unknown id does nothing. */
void marker_start(marker_scope scope, uint64_t id, const char *name) SHARED(marker_start);
void marker_stop(marker_scope scope, uint64_t id) SHARED(marker_stop);

/* An instant. */
void marker_mark(const char *name) SHARED(marker_mark);

void marker_set_paused(bool paused) SHARED(marker_set_paused);

/* Names a thread (thread_id()), a device (define_device()) or a stream (stream_number()). With id 0 or a NULL
 * name it does nothing. */
void marker_label(enum iprof_label_target target, uint32_t id, const char *name) SHARED(marker_label);

/* The id of the device that an API numbers so, or 0 if there is none or the runtime has not started. */
typedef uint32_t device_lookup(int ordinal);

/* Names a device by its API's number for it. Until the runtime has started, the name waits. */
void marker_label_device(device_lookup *lookup, int ordinal, const char *name) SHARED(marker_label_device);

#endif
