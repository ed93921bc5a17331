/* Looks for runtimes that were loaded with RTLD_DEEPBIND or dlmopen, whose calls miss our wrappers. */
#include "core/interpose/bypass_warnings.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/link/api.h"
#include "core/link/linker.h"
#include "core/record/definitions.h"
#include "core/record/process.h"

#define LINKER_WAIT_MS 1000

static THREAD_LOCAL char *deeply_bound; /* a file name, from malloc */

static void thread_exits(void *unused)
{
    (void)unused;
    bypass_look_around();
}

void bypass_note_deep_binding(const char *path)
{
    static struct thread_exit hook = {thread_exits};
    struct guest guest = guest_enter();
    struct module loaded;
    /* The flag does nothing to a library that is there already. */
    if (!module_named(basename(path), &loaded))
        deeply_bound = strdup(basename(path));
    guest_at_thread_exit(&hook);
    guest_leave(guest);
}

static bool links_runtime(void *handle, const struct api *api)
{
    for (size_t i = 0; i < api->function_count; i++) {
        void *found = linker_symbol(handle, api->functions[i].symbol);
        struct module owner;
        if (found && module_at(found, &owner) && module_exports_api(&owner, api->number))
            return true;
    }
    return false;
}

/* Such a library binds to the runtime that it links before it looks at ours. */
static void warn_of_deep_binding(const char *file_name)
{
    struct module library;
    void *handle =
        module_named(file_name, &library) ? linker_open(library.path, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    if (!handle)
        return;
    for (unsigned api = 1; api < IPROF_MAX_APIS; api++)
        if (loaded_apis[api] && module_runtime(&library) != api && links_runtime(handle, loaded_apis[api]) &&
            process_attach() && process_records_api(api))
            define_warning(IPROF_LOSS_TOTALS,
                           "%s was opened with RTLD_DEEPBIND, so its calls of the %s runtime cannot be seen",
                           library.path, iprof_apis[api].name);
    real_linker()->dlclose(handle);
}

/* From glibc 2.35, once there is a second namespace, _r_debug has version 2 and begins a list of these. */
struct namespace_list {
    struct r_debug base;
    const struct namespace_list *next;
};

/* Runs inside dl_iterate_phdr(), whose lock keeps the lists still. Fills in a path for each API. */
static int find_in_namespaces(struct dl_phdr_info *info, size_t size, void *data)
{
    (void)info, (void)size;
    char **paths = data;
    const struct namespace_list *volatile first = (const struct namespace_list *)&_r_debug;
    for (const struct namespace_list *space = first->next; space; space = space->next)
        for (const struct link_map *map = space->base.r_map; map; map = map->l_next)
            for (unsigned api = 1; api < IPROF_MAX_APIS; api++)
                if (loaded_apis[api] && !paths[api] && module_exports_api(&(struct module){map->l_name}, api))
                    paths[api] = strdup(map->l_name);
    return 1;
}

static void warn_of_namespaces(void)
{
    char *paths[IPROF_MAX_APIS] = {0};
    dl_iterate_phdr(find_in_namespaces, paths);
    for (unsigned api = 1; api < IPROF_MAX_APIS; api++) {
        if (paths[api] && process_attach() && process_records_api(api))
            define_warning(IPROF_LOSS_TOTALS, "%s was loaded through dlmopen, so its calls cannot be seen",
                           paths[api]);
        free(paths[api]);
    }
}

void bypass_look_around(void)
{
    bool has_namespaces = _r_debug.r_version >= 2;
    if (likely(!deeply_bound && !has_namespaces))
        return;
    struct guest guest;
    if (!linker_acquire(&guest, LINKER_WAIT_MS))
        return;
    char *file_name = deeply_bound;
    deeply_bound = NULL;
    if (file_name)
        warn_of_deep_binding(file_name);
    free(file_name);
    if (has_namespaces)
        warn_of_namespaces();
    linker_release(guest);
}

__attribute__((destructor)) static void look_at_exit(void)
{
    bypass_look_around();
}
