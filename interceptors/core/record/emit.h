/* Hands detail to LTTng, within the budget, and never lets LTTng hold up or disturb the program for long. */
#ifndef CORE_RECORD_EMIT_H
#define CORE_RECORD_EMIT_H

#include "core/guest/guest.h"
#include "iprof/events.h"

/* Starts LTTng now rather than at the first event, if the dynamic linker is free. Not under guest_lock(). */
void emit_start(void) SHARED(emit_start);

/* Emits an event of about that many bytes, if detail is recorded. Fills in its `process`. Inside
 * guest_enter(), and not under guest_lock(). */
void emit_detail(enum iprof_event kind, void *event, size_t bytes) SHARED(emit_detail);

/* The same, and counts the event in IPROF_TOTAL_EVENTS so that its loss would be known. This commits the
 * thread's open transaction. */
void emit_counted(enum iprof_event kind, void *event, size_t bytes) SHARED(emit_counted);

#define EMIT(event, ...) \
    emit_counted(IPROF_EVENT_##event, &(struct iprof_##event){__VA_ARGS__}, sizeof(struct iprof_##event))

/* For a tracepoint of another provider: `if (emit_begin(bytes)) { tracepoint; emit_end(); }` */
bool emit_begin(size_t bytes) SHARED(emit_begin);
void emit_end(void) SHARED(emit_end);

/* In the child of a fork(). */
void emit_forget(void);

#endif
