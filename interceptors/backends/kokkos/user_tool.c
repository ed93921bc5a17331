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

static const struct {
    const char *name, *users;
} variables[] = {
    {"KOKKOS_TOOLS_LIBS", IPROF_USER_VALUE_PREFIX "KOKKOS_TOOLS_LIBS"},
    {"KOKKOS_PROFILE_LIBRARY", IPROF_USER_VALUE_PREFIX "KOKKOS_PROFILE_LIBRARY"},
};
enum {
    NEWER,
    OLDER,
    VARIABLES
};

static const char *users_list(void)
{
    const char *list = kokkos_is_old() ? NULL : getenv(variables[NEWER].users);
    return list ? list : getenv(variables[OLDER].users);
}

static void *open_library(const char *list)
{
    /* Kokkos loads only the first of a list, which may load the others. */
    char *path = strndup(list, strcspn(list, ";"));
    void *library = path && *path ? linker_open(path, RTLD_NOW | RTLD_GLOBAL) : NULL;
    if (path && *path && !library && process_attach())
        define_warning(IPROF_LOSS_NONE, "the Kokkos tool \"%s\" could not be loaded", path);
    free(path);
    return library;
}

static void load(const char *list)
{
    struct guest guest = linker_enter();
    void *library = open_library(list);
    if (library) {
        user_tool.is_loaded = true;
#define FIND(name, parameters, arguments) user_tool.name = linker_symbol(library, "kokkosp_" #name);
        RECORDED_CALLBACKS(FIND)
        PASSED_CALLBACKS(FIND)
    }
    linker_leave(guest);
}

/* A filter or sampler reads the next tool's name from the environment as it starts, and ends the program if
 * there is none. So meanwhile the variables hold the user's list. Only those that are set are changed, which
 * is safe while other threads read the environment. */
void user_tool_start(int order, uint64_t version, uint32_t count, void *devices)
{
    const char *list = users_list(), *ours[VARIABLES];
    if (!list)
        return;
    for (int i = 0; i < VARIABLES; i++)
        if ((ours[i] = getenv(variables[i].name)))
            setenv(variables[i].name, getenv(variables[i].users) ?: list, true);
    load(list);
    PASS_ON(init_library, (order, version, count, devices));
    for (int i = 0; i < VARIABLES; i++)
        if (ours[i])
            setenv(variables[i].name, ours[i], true);
}

#define DEFINE_PASSED(name, parameters, arguments) \
    void kokkosp_##name parameters                 \
    {                                              \
        PASS_ON(name, arguments);                  \
    }
PASSED_CALLBACKS(DEFINE_PASSED)
