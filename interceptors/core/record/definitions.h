/* Events that are kept in shared memory, so that they reach the trace whatever becomes of the process. */
#ifndef CORE_RECORD_DEFINITIONS_H
#define CORE_RECORD_DEFINITIONS_H

#include "core/guest/guest.h"
#include "iprof/events.h"
#include "iprof/shared.h"

/* Copies the event and all that it points to; `process` is filled in. May be called under guest_lock().
 * Returns the bytes taken, or 0 if there was no room. */
size_t define_event(enum iprof_event kind, const void *event) SHARED(define_event);

#define DEFINE(event, ...) define_event(IPROF_EVENT_##event, &(struct iprof_##event){__VA_ARGS__})

/* A line for the report. The same text is recorded once. */
void define_warning(enum iprof_loss loss, const char *format, ...) SHARED(define_warning)
    __attribute__((format(printf, 2, 3)));

/* In a forked child: copies what gives meaning to the ids that it inherited. */
void definitions_inherit(const struct iprof_shared_process *parent, iprof_offset newest);

#endif
