/* Loads the user's own Kokkos tool, and gives it the events that we do not record. */
#include "user_tool.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include "core/link/linker.h"
#include "core/record/definitions.h"
#include "core/record/process.h"
#include "iprof/backend.h"

struct user_tool user_tool;
THREAD_LOCAL unsigned user_tool_depth;

static void *open_library(void)
{
    const char *list = kokkos_is_old() ? NULL : getenv(IPROF_USER_VALUE_PREFIX "KOKKOS_TOOLS_LIBS");
    if (!list)
        list = getenv(IPROF_USER_VALUE_PREFIX "KOKKOS_PROFILE_LIBRARY");
    /* Kokkos loads only the first of a list, which may load the others. */
    char *path = list ? strndup(list, strcspn(list, ";")) : NULL;
    void *library = path && *path ? linker_open(path, RTLD_NOW | RTLD_GLOBAL) : NULL;
    if (path && *path && !library && process_attach())
        define_warning(IPROF_LOSS_NONE, "the Kokkos tool \"%s\" could not be loaded", path);
    free(path);
    return library;
}

void user_tool_load(void)
{
    struct guest guest = linker_enter();
    void *library = open_library();
    if (library) {
        user_tool.is_loaded = true;
#define FIND(name, parameters, arguments) user_tool.name = linker_symbol(library, "kokkosp_" #name);
        RECORDED_CALLBACKS(FIND)
        PASSED_CALLBACKS(FIND)
    }
    linker_leave(guest);
}

#define DEFINE_PASSED(name, parameters, arguments) \
    void kokkosp_##name parameters                 \
    {                                              \
        PASS_ON(name, arguments);                  \
    }
PASSED_CALLBACKS(DEFINE_PASSED)
