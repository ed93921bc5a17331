/* Stands in for the dl functions. The real dlopen, dlsym and dlvsym take the search scope, RTLD_NEXT and
 * $ORIGIN from their return address, so ours have to end in a jump: this file is always optimised and never
 * instrumented. */
#include <dlfcn.h>

#include "core/interpose/lookup.h"
#include "core/link/linker.h"

#if defined(__clang__) && __has_attribute(musttail)
#define JUMP __attribute__((musttail)) return
#else
#define JUMP return
#endif

/* Outside dlsym's frame, whose variables must not have their address taken if it is to end in a jump. */
static THREAD_LOCAL void *answer;

INTERPOSED void *dlsym(void *handle, const char *name)
{
    if (lookup_answer(handle, name, NULL, __builtin_return_address(0), &answer))
        return answer;
    JUMP real_linker()->dlsym(handle, name);
}

INTERPOSED void *dlvsym(void *handle, const char *name, const char *version)
{
    if (lookup_answer(handle, name, version, __builtin_return_address(0), &answer))
        return answer;
    JUMP real_linker()->dlvsym(handle, name, version);
}

INTERPOSED void *dlopen(const char *path, int flags)
{
    if (linker_redirect && path)
        path = linker_redirect(path, __builtin_return_address(0));
    lookup_note_open(path, flags);
    JUMP real_linker()->dlopen(path, flags);
}

INTERPOSED int dlclose(void *handle)
{
    lookup_before_close();
    int result = real_linker()->dlclose(handle);
    lookup_after_close();
    return result;
}

INTERPOSED char *dlerror(void)
{
    return linker_take_error();
}
