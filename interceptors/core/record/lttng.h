/* LTTng inside the process: loading it, and taking it through fork() and exit(). */
#ifndef CORE_RECORD_LTTNG_H
#define CORE_RECORD_LTTNG_H

#include "core/guest/guest.h"
#include "iprof/provider.h"

/* Loads LTTng, or connects a forked child to it, if the run records detail. NULL if it cannot take events
 * now, for instance because the dynamic linker stayed busy for `wait_ms`; a later call tries again. Not under
 * guest_lock(). */
const struct iprof_provider *lttng_start(unsigned wait_ms);

/* Whether this process keeps LTTng out, and all its events in shared memory. It does so under
 * ThreadSanitizer, which would count LTTng's threads as the program's, and then end a forked child at its
 * first thread. Only --args, which has no other way to record, starts LTTng there, and not in a child. */
bool lttng_is_kept_out(void);

/* Whether a thread is inside lttng_start(), and so holds the linker's lock while it waits for LTTng's
 * threads. */
bool lttng_is_starting(void);

/* Whether `address` is in the LTTng library that we loaded, or are loading. */
bool lttng_holds(const void *address);

/* Brackets loading a provider or registering tracepoints, which must not overlap fork() or LTTng's
 * destructor. False once that has begun, or inside dl_iterate_phdr, and then lttng_end_change() must not
 * follow. Inside guest_enter(). */
bool lttng_begin_change(void) SHARED(lttng_begin_change);
void lttng_end_change(void) SHARED(lttng_end_change);

/* LTTng was loaded and takes no more events: its destructor has run, or its daemon is gone. */
bool lttng_has_stopped(void);

void lttng_before_fork(void);
void lttng_after_fork(bool in_child);

/* In a child that was forked in the middle of a change: never starts LTTng. */
void lttng_give_up(void);

#endif
