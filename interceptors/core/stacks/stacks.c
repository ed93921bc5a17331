/* Gives each distinct call stack an id, and defines it and the modules that it points into. */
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
#include "core/stacks/python.h"
#include "core/stacks/repeats.h"
#include "core/stacks/unwinder.h"
#include "iprof/clock.h"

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

static void define_module_of(uintptr_t address)
{
    struct module module;
    if (!module_at((const void *)address, &module))
        return;
    uint64_t identity = hash_bytes(module.start, module.path, strlen(module.path));
    struct defined_module *known = is_defined(address, identity) ? NULL : malloc(sizeof *known);
    if (!known)
        return;
    python_notice_module(&module);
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

/* By their native addresses, followed by their Python ones. */
static struct intern_set stacks;
/* What the stack that this thread is adding is defined as. */
static THREAD_LOCAL iprof_words new_stack;

static void define_stack(uint32_t id, const void *key, size_t bytes)
{
    (void)key, (void)bytes;
    DEFINE(stack, .id = id, .addresses = new_stack);
}

static bool has_room(void)
{
    static _Atomic bool warned;
    if (stacks.count < MAX_STACKS)
        return true;
    if (!atomic_exchange(&warned, true))
        define_warning(IPROF_LOSS_NONE, "more than %d call stacks: later ones are in no call site",
                       MAX_STACKS);
    return false;
}

/* Python's trampolines that have been met. unwinder_backtrace() can only guess at what lies beyond one. */
static struct map trampolines;

static unsigned count_before_trampoline(const uint64_t *addresses, unsigned count)
{
    for (unsigned i = 0; unlikely(trampolines.table) && i < count; i++)
        if (map_get(&trampolines, addresses[i]))
            return i;
    return count;
}

/* Returns the key's length in bytes. */
static size_t make_python_key(const struct stack_outline *outline, const uint64_t *addresses, unsigned count,
                              uint64_t *key)
{
    count = count_before_trampoline(addresses, count);
    memcpy(mempcpy(key, addresses, count * sizeof *key), outline->python_addresses,
           outline->python_count * sizeof *key);
    return (count + outline->python_count) * sizeof *key;
}

/* Only a new stack is unwound step by step, to find where its Python frames go among the native ones. */
NEVER_INLINE uint32_t intern_python_stack(uint64_t thread, const struct stack_outline *outline,
                                          const uint64_t *addresses, unsigned count)
{
    uint64_t key[MAX_STACK_FRAMES + MAX_PYTHON_FRAMES];
    uint32_t id = intern(&stacks, key, make_python_key(outline, addresses, count, key), NULL);
    if (id && outline->anchor)
        repeats_add(outline, id);
    if (id || !has_room())
        return id;

    struct {
        struct iprof_native_frame natives[MAX_STACK_FRAMES];
        uint64_t merged[MAX_STACK_FRAMES + MAX_PYTHON_FRAMES];
    } *room = malloc(sizeof *room);
    if (!room)
        return 0;
    uint64_t trampoline;
    unsigned native_count = unwinder_step_through(room->natives, MAX_STACK_FRAMES, &trampoline);
    if (trampoline)
        map_set(&trampolines, trampoline, &trampolines);
    for (unsigned i = 0; i < native_count; i++)
        define_module_of(room->natives[i].address);
    new_stack = (iprof_words){room->merged, python_merge(thread, room->natives, native_count, room->merged)};
    id = intern(&stacks, key, make_python_key(outline, addresses, count, key), define_stack);
    free(room);
    return id;
}

/* For a thread that only its native stack has shown to be Python's. */
NEVER_INLINE uint32_t add_python_frames(uint64_t thread, const uint64_t *addresses, unsigned count)
{
    uint64_t python_addresses[MAX_PYTHON_FRAMES];
    struct stack_outline outline = {NULL, python_addresses, python_backtrace(thread, python_addresses)};
    return intern_python_stack(thread, &outline, addresses, count);
}

static uint32_t intern_stack(const uint64_t *addresses, unsigned count)
{
    uint64_t thread = python_thread(addresses, count);
    if (thread)
        return add_python_frames(thread, addresses, count);
    uint32_t id = intern(&stacks, addresses, count * sizeof *addresses, NULL);
    if (likely(id) || !has_room())
        return id;
    for (unsigned i = 0; i < count; i++)
        define_module_of(addresses[i]);
    if ((thread = python_thread(addresses, count))) /* one of those modules was the interpreter */
        return add_python_frames(thread, addresses, count);
    new_stack = (iprof_words){addresses, count};
    return intern(&stacks, addresses, count * sizeof *addresses, define_stack);
}

uint32_t stack_record(const struct call *call)
{
    __builtin_unwind_init(); /* for the anchor */
    struct guest guest = guest_enter();
    uint64_t addresses[MAX_STACK_FRAMES], python_addresses[MAX_PYTHON_FRAMES];
    uint64_t thread = python_thread(NULL, 0);
    struct stack_outline outline = {__builtin_dwarf_cfa(), python_addresses,
                                    thread ? python_backtrace(thread, python_addresses) : 0};
    uint32_t id = thread ? repeats_find(&outline) : 0;
    int count = id ? 0 : unwinder_backtrace((void **)addresses, MAX_STACK_FRAMES);
    if (count > 0)
        id = thread ? intern_python_stack(thread, &outline, addresses, (unsigned)count)
                    : intern_stack(addresses, (unsigned)count);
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
