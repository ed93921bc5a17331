/* The dynamic linker's two locks. glibc takes them without a timeout, and offers no way to ask whether they
 * are free.
 *
 * The *load lock* is held throughout dlopen, dlclose and dlsym, and so while constructors run. One of those
 * may be waiting for the thread that we are on. The *list lock* is held by dl_iterate_phdr and while the list
 * of libraries changes. A forked child inherits it held, and then hangs in dlopen.
 *
 * With a C library in which they are not found, every attempt succeeds and takes nothing. */
#ifndef CORE_LINK_LINKER_LOCKS_H
#define CORE_LINK_LINKER_LOCKS_H

#include "core/guest/guest.h"

/* Takes the load lock if it is free, or is this thread's already. */
bool linker_locks_try_load(void);
void linker_locks_release_load(void);

/* Whether this thread is in a callback of dl_iterate_phdr. It must then wait for no other thread of the
 * tracer, which may be waiting for the list lock. */
bool linker_list_is_held_here(void);

/* False only if this thread is known to hold neither lock. It may then wait for one that uses the linker. */
bool linker_may_be_held_here(void) SHARED(linker_may_be_held_here);

/* Holds both across fork(), if they can be had soon, and frees them in the child in any case. */
void linker_locks_before_fork(void);
void linker_locks_after_fork(bool in_child);

/* True in a child that was forked while another thread was loading or unloading a library. dlopen would
 * abort. */
bool linker_was_interrupted(void);

#endif
