#include "core/stacks/stacks.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "core/link/modules.h"
#include "core/record/definitions.h"
#include "core/record/emit.h"
#include "core/record/intern.h"
#include "core/record/totals.h"
#include "core/stacks/unwinder.h"
#include "iprof/clock.h"

static void define_stack(uint32_t id, const void *addresses, size_t bytes)
{
    DEFINE(stack, .id = id, .addresses = {addresses, (uint32_t)(bytes / sizeof(uint64_t))});
}

/* A library may take the addresses of one that was unloaded, so the latest definition is the one that counts.
 */
struct defined_module {
    struct defined_module *older;
    uintptr_t start, end;
    uint64_t identity;
};

static struct defined_module *_Atomic defined_modules;

static bool is_defined(uintptr_t address, uint64_t identity)
{
    for (const struct defined_module *known = defined_modules; known; known = known->older)
        if (address >= known->start && address < known->end)
            return known->identity == identity;
    return false;
}

/* The name of the file that is mapped there, from malloc. The linker's may be relative to a directory that
 * the program has left. */
static char *mapped_file(const struct module *module)
{
    FILE *maps = fopen("/proc/self/maps", "re");
    char *line = NULL, *path = NULL;
    size_t capacity = 0;
    while (maps && !path && getline(&line, &capacity, maps) > 0) {
        char *rest;
        uintptr_t start = strtoul(line, &rest, 16), end = strtoul(rest + 1, NULL, 16);
        const char *name = strchr(line, '/');
        if (name && module->start >= start && module->start < end)
            path = strndup(name, strcspn(name, "\n"));
    }
    free(line);
    if (maps)
        fclose(maps);
    return path;
}

static void define_module_of(const void *address)
{
    struct module module;
    if (!module_at(address, &module))
        return;
    uint64_t identity = hash_bytes(module.start, module.path, strlen(module.path));
    struct defined_module *known = is_defined((uintptr_t)address, identity) ? NULL : malloc(sizeof *known);
    if (!known)
        return;
    char *path = mapped_file(&module);
    struct stat status = {0};
    if (path)
        stat(path, &status);
    guest_lock();
    DEFINE(module, .path = path ? path : module.path, .bias = module.bias, .start = module.start,
           .end = module.end,
           .modified_ns = (uint64_t)status.st_mtim.tv_sec * 1000000000 + status.st_mtim.tv_nsec);
    *known = (struct defined_module){defined_modules, module.start, module.end, identity};
    defined_modules = known;
    guest_unlock();
    free(path);
}

/* Recursion can make up stacks without end, and they must not use up the room that the totals need. */
#define MAX_STACKS 100000

static uint32_t intern_stack(void *const *addresses, int count)
{
    static struct intern_set stacks;
    static _Atomic bool warned;
    uint32_t id = intern(&stacks, addresses, count * sizeof *addresses, NULL);
    if (likely(id))
        return id;
    if (stacks.count >= MAX_STACKS) {
        if (!atomic_exchange(&warned, true))
            define_warning(IPROF_LOSS_NONE, "more than %d call stacks: later ones are in no call site",
                           MAX_STACKS);
        return 0;
    }
    for (int i = 0; i < count; i++)
        define_module_of(addresses[i]);
    return intern(&stacks, addresses, count * sizeof *addresses, define_stack);
}

uint32_t stack_record(const struct call *call)
{
    struct guest guest = guest_enter();
    void *addresses[MAX_STACK_FRAMES];
    int count = unwinder_backtrace(addresses, MAX_STACK_FRAMES);
    uint32_t id = count > 0 ? intern_stack(addresses, count) : 0;
    if (id)
        EMIT(call_stack, .thread = call->thread, .call = call->number, .stack = id);
    guest_leave(guest);
    return id;
}

void stack_add_call(const struct call *call)
{
    uint64_t duration_ns = iprof_now_ns() - call->site_start_ns;
    struct guest guest = guest_enter();
    uint64_t *site = totals_touch(IPROF_TOTAL_SITE, call->stack, call->function, 0);
    site[IPROF_COUNT]++;
    site[IPROF_TIME] += duration_ns;
    totals_commit();
    guest_leave(guest);
}
