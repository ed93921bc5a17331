/* Gives the LTTng that we start private pages in place of those in /dev/shm: see iprof/wait_page.h. */
#include <dlfcn.h>

#include "core/link/linker.h"
#include "core/record/lttng.h"
#include "iprof/wait_page.h"

static __typeof__(&shm_open) real_shm_open(void)
{
    static void *_Atomic next;
    if (!linker_next(&next, "shm_open")) { /* before glibc 2.34 */
        struct guest guest = linker_enter();
        next = linker_symbol(linker_open("librt.so.1", RTLD_NOW | RTLD_LOCAL), "shm_open");
        linker_leave(guest);
    }
    return next;
}

/* So that a later call takes no lock of the linker. */
__attribute__((constructor)) static void find_shm_open(void)
{
    real_shm_open();
}

INTERPOSED int shm_open(const char *name, int flags, mode_t mode)
{
    if (unlikely(lttng_is_starting()) && iprof_is_wait_page(name))
        return iprof_open_wait_page();
    return real_shm_open()(name, flags, mode);
}
