/* The steps of function_bind(), for code that meets a second copy of a runtime. None waits for the linker
 * without limit. Inside guest_enter(). */
#ifndef CORE_LINK_BINDING_H
#define CORE_LINK_BINDING_H

#include "core/link/api.h"
#include "core/link/modules.h"

/* Looks as the linker would: in the global scope, then in that of `caller`, which an RTLD_LOCAL plugin has.
 */
void *binding_find_in_scope(const struct function *function, const void *caller);

/* Offers `real` as the function's implementation. Returns the one that is bound: another, or none, if a
 * different copy of the runtime came first. */
void *binding_adopt(struct function *function, void *real);

/* Keeps the program from unloading the library that holds `real`, and fills in `module`. False if that is no
 * library. */
bool binding_keep_loaded(const void *real, struct module *module);

/* Before the program's dlclose: finishes what binding_keep_loaded() put off because the linker was busy. */
void binding_before_close(void);

#endif
