/* Answers the program's dlsym and dlvsym for the functions that we wrap. */
#include "core/interpose/lookup.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>

#include "core/interpose/bypass_warnings.h"
#include "core/link/api.h"
#include "core/link/binding.h"
#include "core/link/caller.h"
#include "core/link/linker.h"
#include "core/link/modules.h"
#include "core/record/lttng.h"
#include "core/record/second_copy.h"

void lookup_note_open(const char *path, int flags)
{
    module_requests++;
    bypass_look_around();
    linker_set_error(NULL);
    if (flags & RTLD_DEEPBIND && !(flags & RTLD_NOLOAD) && path)
        bypass_note_deep_binding(path);
}

void lookup_before_close(void)
{
    bypass_look_around();
    linker_set_error(NULL);
    binding_before_close();
    caller_forget();
    module_closes_under_way++;
    module_requests++;
}

void lookup_after_close(void)
{
    caller_forget(); /* the library's destructors may have made calls */
    module_closes_under_way--;
}

static struct function *wrapped_function(const char *name)
{
    for (unsigned number = 1; number < IPROF_MAX_APIS; number++) {
        struct function *function = loaded_apis[number] ? api_find_function(loaded_apis[number], name) : NULL;
        if (function && function->exported)
            return function;
    }
    return NULL;
}

static void *look_up(void *handle, const char *name, const char *version)
{
    void *volatile found =
        version ? real_linker()->dlvsym(handle, name, version) : linker_symbol(handle, name);
    return found;
}

/* A search of the global scope has reached our wrapper. Would it have found anything without us? */
static bool is_in_scope(void *handle, const struct function *function, const char *version,
                        const struct module *caller)
{
    if (look_up(RTLD_NEXT, function->symbol, version))
        return true;
    void *local = handle == RTLD_DEFAULT ? linker_symbol_in(caller, function->symbol) : NULL;
    return local && local != function->wrapper;
}

/* Other libraries export the same names, such as the drivers behind an OpenCL loader. Those are not wrapped.
 */
static bool is_the_runtimes(struct function *function, void *found)
{
    struct module owner;
    unsigned api = iprof_function_api(function->id);
    if (module_at(found, &owner) &&
        (module_exports_api(&owner, api) || module_exports_family(&owner, api, function->symbol)))
        return true;
    return found == atomic_load(&function->real);
}

/* While we load LTTng we hold the linker's lock and wait for LTTng's threads. Those call the C library, so
 * they run into preloaded libraries, which tend to find the next definition only when they first need it. */
static bool would_deadlock(void)
{
    char name[16] = "";
    if (likely(!lttng_is_starting()) || prctl(PR_GET_NAME, name) != 0)
        return false;
    size_t length = strlen(name);
    return length >= 4 && strcmp(name + length - 4, "-ust") == 0;
}

bool lookup_answer(void *handle, const char *name, const char *version, const void *caller, void **answer)
{
    linker_set_error(NULL);
    if (handle == RTLD_NEXT && would_deadlock() && (*answer = module_next_function(caller, name)))
        return true;
    bool is_pseudo_handle = handle == RTLD_DEFAULT || handle == RTLD_NEXT;
    if (!is_pseudo_handle)
        bypass_look_around();
    struct function *function = wrapped_function(name);
    if (!function)
        return false;

    struct module asker = {.path = ""};
    module_at(caller, &asker);
    /* Only the program itself comes before our libraries. */
    if (handle == RTLD_NEXT && asker.path[0])
        return false;
    /* A runtime's calls through a pointer to our wrapper would pass for those of the program's callbacks. */
    if (!is_pseudo_handle && module_runtime(&asker) == iprof_function_api(function->id))
        return false;

    struct guest guest = linker_enter();
    void *found = handle == RTLD_NEXT ? function->wrapper
                                      : look_up(is_pseudo_handle ? RTLD_DEFAULT : handle, name, version);
    bool is_hidden = found == function->wrapper && !is_in_scope(handle, function, version, &asker);
    if (found && found != function->wrapper && is_the_runtimes(function, found))
        found = function_intercept(function, found);
    linker_leave(guest);
    if (!found)
        return false;

    char *message = NULL;
    if (is_hidden && asprintf(&message, "%s: undefined symbol: %s%s%s",
                              asker.path[0] ? asker.path : program_invocation_name, name,
                              version ? ", version " : "", version ? version : "") < 0)
        message = NULL;
    linker_set_error(message);
    *answer = is_hidden ? NULL : found;
    return true;
}
