/* The objects that the dynamic linker has loaded. Nothing here disturbs dlerror(). */
#ifndef CORE_LINK_MODULES_H
#define CORE_LINK_MODULES_H

#include <link.h>

#include "core/guest/guest.h"

#define ADDRESS_BITS 48 /* that the code of a module can use */

/* Valid while the object stays loaded. */
struct module {
    const char *path; /* "" for the program */
    uintptr_t bias, start, end;
    const ElfW(Dyn) * dynamic;
};

static inline bool module_holds(const struct module *module, const void *address)
{
    return (uintptr_t)address >= module->start && (uintptr_t)address < module->end;
}

/* Calls `visit` for each module in the order of loading, until it returns false. None is unloaded meanwhile.
 */
void module_each(bool (*visit)(const struct module *module, void *data), void *data);

/* Counts the program's calls of dlopen and dlclose, as each begins. */
extern _Atomic uint64_t module_requests;

/* If this is 0 when read after module_requests, every dlclose that was counted there has ended. It may stay
 * above 0 in a forked child. */
extern _Atomic unsigned module_closes_under_way;

/* Has grown if a module has been loaded or unloaded since the last call. Takes the linker's list lock. */
uint64_t module_changes(void);

/* Tells a module from any other that has been at its address. */
uint64_t module_identity(const struct module *module);

bool module_at(const void *address, struct module *module) SHARED(module_at);

/* The first whose file name begins so. */
bool module_named(const char *prefix, struct module *module) SHARED(module_named);

/* The nth loaded copy of the library that exports an API. */
bool module_of_api(unsigned api, unsigned nth, struct module *module) SHARED(module_of_api);

/* Whether the module is a copy of the library that exports the API. */
bool module_exports_api(const struct module *module, unsigned api);

/* Whether it is a further library of the API that exports the functions named after it, as libhiprtc does. */
bool module_exports_family(const struct module *module, unsigned api, const char *symbol);

/* The API whose runtime or wrappers the module is part of, or IPROF_CALLER_PROGRAM. */
unsigned module_runtime(const struct module *module) SHARED(module_runtime);

/* Calls `visit` for each function that the module defines and exports, until it returns false. */
void module_each_function(const struct module *module,
                          bool (*visit)(const char *name, void *address, void *data), void *data);

/* A function or variable that the module defines and exports, or NULL. It is at `bias` + `st_value`. */
const ElfW(Sym) * module_symbol(const struct module *module, const char *name);

/* The same symbol's address. NULL if it is not a plain function. */
void *module_function(const struct module *module, const char *name);

/* The first of the symbol versions that the module defines, or "" if it has none. */
const char *module_first_version(const struct module *module);

/* What dlsym(RTLD_NEXT) would give to `caller`, without the lock that it takes. NULL if that is not a plain
 * function. */
void *module_next_function(const void *caller, const char *name);

/* A function of the C library, found without dlsym. */
void *module_libc_function(const char *name);

#endif
