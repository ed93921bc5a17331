/* Hands detail to LTTng, within the budget, and never lets LTTng hold up or disturb the program for long. */
#ifndef CORE_RECORD_EMIT_H
#define CORE_RECORD_EMIT_H

#include "core/guest/guest.h"
#include "iprof/events.h"

/* Loads LTTng, if the run records detail and that has not happened yet. Not under guest_lock(). */
void emit_start(void) SHARED(emit_start);

/* How many threads are starting LTTng right now. */
extern _Atomic unsigned lttng_loaders;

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

/* LTTng was loaded and takes no more events: its destructor has run, or its daemon is gone. */
bool emit_has_stopped(void);

void emit_before_fork(void);
void emit_after_fork(bool in_child);

#endif
