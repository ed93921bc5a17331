/* Calls the real dl functions, and keeps the program's pending dlerror() message across those calls. */
#include "core/link/linker.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/guest/forks.h"
#include "core/link/linker_locks.h"

/* Every call of the linker forgets the pending error, so ours set it aside first. */
static THREAD_LOCAL char *pending_error;
static THREAD_LOCAL char *returned_error; /* the program may be reading it */
static THREAD_LOCAL unsigned nesting;

const struct real_linker *real_linker(void)
{
    static struct real_linker real;
    static _Atomic bool ready;
    if (likely(atomic_load_explicit(&ready, memory_order_acquire)))
        return &real;

    /* The first use is by our constructor or an earlier one, so there is no other thread to race with. */
    void *(*libc_dlsym)(void *, const char *) = module_libc_function("dlsym");
    real.dlopen = libc_dlsym(RTLD_NEXT, "dlopen");
    real.dlclose = libc_dlsym(RTLD_NEXT, "dlclose");
    real.dlsym = libc_dlsym(RTLD_NEXT, "dlsym");
    real.dlvsym = libc_dlsym(RTLD_NEXT, "dlvsym");
    real.dlerror = libc_dlsym(RTLD_NEXT, "dlerror");
    atomic_store_explicit(&ready, true, memory_order_release);
    return &real;
}

__attribute__((constructor)) static void find_real_linker(void)
{
    real_linker();
}

static void free_errors(void *unused)
{
    (void)unused;
    free(pending_error);
    free(returned_error);
    pending_error = returned_error = NULL;
}

void linker_set_error(char *message)
{
    static struct thread_exit hook = {free_errors};
    /* A library that we load makes calls of its own, which are not the program's. */
    if (nesting && !message)
        return;
    if (pending_error)
        free(pending_error);
    pending_error = message;
    if (message)
        guest_at_thread_exit(&hook);
}

char *linker_take_error(void)
{
    char *latest = real_linker()->dlerror();
    if (nesting || (!pending_error && !returned_error))
        return latest;
    free(returned_error);
    returned_error = pending_error;
    pending_error = NULL;
    return latest ? latest : returned_error;
}

static void set_error_aside(void)
{
    const char *error = nesting ? NULL : real_linker()->dlerror();
    if (error)
        linker_set_error(strdup(error));
    nesting++;
}

static void drop_own_error(void)
{
    /* Twice: the first call hands out our error, and the second frees it. */
    if (--nesting == 0 && real_linker()->dlerror())
        real_linker()->dlerror();
}

struct guest linker_enter(void)
{
    struct guest guest = guest_enter();
    set_error_aside();
    return guest;
}

void linker_leave(struct guest guest)
{
    drop_own_error();
    guest_leave(guest);
}

static bool try_to_acquire(void)
{
    forks_delay();
    if (linker_locks_try_load())
        return true;
    forks_allow();
    return false;
}

bool linker_acquire(struct guest *guest, unsigned wait_ms)
{
    static _Atomic unsigned waited_in_vain_ms;
    if (linker_was_interrupted() || linker_list_is_held_here())
        return false;
    *guest = guest_enter();
    for (uint64_t first_ns = 0; !try_to_acquire();) {
        if (wait_ms <= waited_in_vain_ms) {
            guest_leave(*guest);
            return false;
        }
        if (!guest_nap(&first_ns, wait_ms))
            waited_in_vain_ms = wait_ms;
    }
    waited_in_vain_ms = 0;
    set_error_aside();
    return true;
}

void linker_release(struct guest guest)
{
    drop_own_error();
    linker_locks_release_load();
    forks_allow();
    guest_leave(guest);
}

/* The linker tells who is asking from the return address, so these two must not end in a jump. */
void *linker_open(const char *path, int flags)
{
    void *volatile handle = linker_was_interrupted() ? NULL : real_linker()->dlopen(path, flags);
    return handle;
}

void *linker_symbol(void *handle, const char *name)
{
    void *volatile address = real_linker()->dlsym(handle, name);
    return address;
}

void *linker_next(void *_Atomic *cache, const char *name)
{
    /* dlsym() would wait for the load lock. LTTng's threads get here while its constructor holds that and
     * waits for them, if a traced call has come before our own constructors. */
    if (unlikely(!*cache))
        *cache = module_next_function(find_real_linker, name);
    if (unlikely(!*cache)) {
        struct guest guest = linker_enter();
        *cache = linker_symbol(RTLD_NEXT, name);
        linker_leave(guest);
    }
    return *cache;
}

void *linker_symbol_in(const struct module *module, const char *name)
{
    void *handle = module->path[0] ? linker_open(module->path, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    if (!handle)
        return NULL;
    void *address = linker_symbol(handle, name);
    real_linker()->dlclose(handle);
    return address;
}

void *linker_open_beside(const char *file_name)
{
    struct module core;
    if (!module_at(find_real_linker, &core))
        return NULL;
    const char *slash = strrchr(core.path, '/');
    char *path;
    if (asprintf(&path, "%.*s%s", slash ? (int)(slash + 1 - core.path) : 0, core.path, file_name) < 0)
        return NULL;
    void *handle = linker_open(path, RTLD_NOW | RTLD_LOCAL);
    free(path);
    return handle;
}
