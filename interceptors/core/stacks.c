#include "core/stacks.h"

#include <dlfcn.h>
#include <stdlib.h>

#include "core/cells.h"
#include "core/definitions.h"
#include "core/emit.h"
#include "core/intern.h"
#include "core/linker.h"
#include "iprof/clock.h"

typedef int backtrace_function(void **addresses, int capacity);

/* Opened locally: in the global scope libunwind would replace the program's own C++ unwinder. */
static backtrace_function *unwinder(void)
{
    static backtrace_function *_Atomic function;
    static _Atomic bool tried;
    if (likely(tried))
        return function;
    struct guest guest = linker_enter();
    void *library = linker_open("libunwind.so.8", RTLD_NOW | RTLD_LOCAL);
    function = library ? linker_symbol(library, "unw_backtrace") : NULL;
    if (!function)
        define_warning(IPROF_LOSS_NONE, "no call stacks: libunwind.so.8 is not installed");
    tried = true;
    linker_leave(guest);
    return function;
}

static void define_stack(uint32_t id, const void *addresses, size_t bytes)
{
    DEFINE(stack, .id = id, .addresses = {addresses, (uint32_t)(bytes / sizeof(uint64_t))});
}

static void define_module_of(const void *address)
{
    static struct map defined;
    struct module module;
    if (!module_at(address, &module))
        return;
    uint64_t key = hash_bytes(module.start, module.path, strlen(module.path));
    if (map_get(&defined, key))
        return;
    map_set(&defined, key, &defined);
    char *path = realpath(module.path[0] ? module.path : "/proc/self/exe", NULL);
    DEFINE(module, .path = path ? path : module.path, .bias = module.bias, .start = module.start,
           .end = module.end);
    free(path);
}

static uint32_t intern_stack(void *const *addresses, int count)
{
    static struct intern_set stacks;
    uint32_t id = intern(&stacks, addresses, count * sizeof *addresses, NULL);
    if (likely(id))
        return id;
    for (int i = 0; i < count; i++)
        define_module_of(addresses[i]);
    return intern(&stacks, addresses, count * sizeof *addresses, define_stack);
}

uint32_t stack_record(const struct call *call)
{
    struct guest guest = guest_enter();
    void *addresses[MAX_STACK_FRAMES];
    backtrace_function *take = unwinder();
    int count = take ? take(addresses, MAX_STACK_FRAMES) : 0;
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
