/* Stands in for what pthread_atfork() calls, to register our fork handlers ahead of those of libraries whose
 * constructors run before ours. */
#include "core/link/modules.h"
#include "core/record/fork.h"

/* An allocator may be calling from inside its first malloc(), and its handlers belong ahead of ours. */
static bool is_allocator(const void *code)
{
    struct module module;
    return module_at(code, &module) && module_symbol(&module, "malloc");
}

INTERPOSED int __register_atfork(void (*prepare)(void), void (*parent)(void), void (*child)(void),
                                 void *module)
{
    /* Without dlsym, which allocates. */
    __typeof__(&__register_atfork) next = module_libc_function("__register_atfork");
    if (!is_allocator(prepare ? prepare : child))
        fork_add_handlers();
    return next(prepare, parent, child, module);
}
