/* The tracer's own use of the dynamic linker, which must leave the program's dlerror() as it was. */
#ifndef CORE_LINK_LINKER_H
#define CORE_LINK_LINKER_H

#include "core/guest/guest.h"
#include "core/link/modules.h"

/* guest_enter() and guest_leave(), for work that calls the functions below or loads libraries some other way.
 * Those wait for the linker without limit. So use these two only where the program or its runtime is using
 * the linker anyway, as in the program's dlsym. */
struct guest linker_enter(void) SHARED(linker_enter);
void linker_leave(struct guest guest) SHARED(linker_leave);

/* The same for work that an API call sets off. The linker may be running a constructor that waits for this
 * thread, so this gives up after `wait_ms`, and at once if as long a wait was in vain and the linker is still
 * busy. Until linker_release(), no other thread is in the linker or forks. Not under guest_lock(). */
bool linker_acquire(struct guest *guest, unsigned wait_ms) SHARED(linker_acquire);
void linker_release(struct guest guest) SHARED(linker_release);

/* dlopen and dlsym, never answered with a wrapper. RTLD_NEXT means after all of our libraries. */
void *linker_open(const char *path, int flags) SHARED(linker_open);
void *linker_symbol(void *handle, const char *name) SHARED(linker_symbol);

/* The definition that an INTERPOSED function stands in for. A constructor should fill the cache, since the
 * linker is not safe in a signal handler or after vfork(). */
void *linker_next(void *_Atomic *cache, const char *name) SHARED(linker_next);

/* Looks in a loaded library and its dependencies. */
void *linker_symbol_in(const struct module *module, const char *name) SHARED(linker_symbol_in);

/* Opens a library that is installed beside the core. */
void *linker_open_beside(const char *file_name) SHARED(linker_open_beside);

/* A back end may define this, to help its runtime find a library. It gets the path of each dlopen() and the
 * caller's address, perhaps before any constructor has run, and returns the path to open. */
const char *linker_redirect(const char *path, const void *caller) SHARED(linker_redirect)
    __attribute__((weak));

/* The definitions that follow ours. */
struct real_linker {
    void *(*dlopen)(const char *, int);
    int (*dlclose)(void *);
    void *(*dlsym)(void *, const char *);
    void *(*dlvsym)(void *, const char *, const char *);
    char *(*dlerror)(void);
};
const struct real_linker *real_linker(void);

/* The message that the program's next dlerror() gets, unless a later failure has left another. Takes a string
 * from malloc, or NULL. */
void linker_set_error(char *message);
char *linker_take_error(void);

#endif
