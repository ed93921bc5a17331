/* Gives each distinct call stack an id, and defines it in the trace. */
#include "core/stacks/stacks.h"

#include <stdlib.h>
#include <string.h>

#include "core/record/definitions.h"
#include "core/record/emit.h"
#include "core/record/intern.h"
#include "core/record/totals.h"
#include "core/stacks/python.h"
#include "core/stacks/repeats.h"
#include "core/stacks/stack_modules.h"
#include "core/stacks/unwinder.h"
#include "iprof/clock.h"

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
        stack_modules_define(room->natives[i].address);
    new_stack = (iprof_words){room->merged, python_merge(thread, room->natives, native_count, room->merged)};
    stack_modules_renumber(stack_modules_replacements(), room->merged, new_stack.count);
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
        stack_modules_define(addresses[i]);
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
    /* Neither libunwind's cache nor that of repeats can tell a replacement from the library before it. */
    const struct replacements *replacements = stack_modules_replacements();
    struct stack_outline outline = {replacements ? NULL : __builtin_dwarf_cfa(), python_addresses,
                                    thread ? python_backtrace(thread, python_addresses) : 0};
    uint32_t id = thread && !replacements ? repeats_find(&outline) : 0;
    int count = id ? 0 : unwinder_backtrace((void **)addresses, MAX_STACK_FRAMES, !replacements);
    if (unlikely(replacements) && count > 0)
        stack_modules_renumber(replacements, addresses, (unsigned)count);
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
