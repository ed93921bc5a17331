/* Stands in for pthread_key_create(), for the libraries that we load. LTTng and libunwind take their locks
 * again in a destructor when a thread ends. So a key that is made while forks are delayed gets a destructor
 * that delays them too.
 *
 * The core makes its own keys under guest_lock(), where the list of libraries must not be read: a thread that
 * is listing them may be waiting for that lock. */
#include "core/guest/forks.h"
#include "core/link/modules.h"

typedef void destructor(void *value);

#define SLOTS 4

/* The link editor defines these. */
extern const char core_start[] __asm__("__ehdr_start") __attribute__((visibility("hidden")));
extern const char core_code_end[] __asm__("_etext") __attribute__((visibility("hidden")));

static destructor *originals[SLOTS];
static _Atomic unsigned slots_used;

static void run_without_forks(unsigned slot, void *value)
{
    struct guest guest = guest_enter();
    forks_delay();
    originals[slot](value);
    forks_allow();
    guest_leave(guest);
}

/* A destructor is not told its key, so each needs a function of its own. */
#define DEFINE_SLOT(slot)                    \
    static void run_slot_##slot(void *value) \
    {                                        \
        run_without_forks(slot, value);      \
    }
DEFINE_SLOT(0)
DEFINE_SLOT(1)
DEFINE_SLOT(2)
DEFINE_SLOT(3)

static destructor *delaying_forks(destructor *original)
{
    static destructor *const slots[SLOTS] = {run_slot_0, run_slot_1, run_slot_2, run_slot_3};
    if ((uintptr_t)original >= (uintptr_t)core_start && (uintptr_t)original < (uintptr_t)core_code_end)
        return original;
    unsigned slot = slots_used++;
    if (slot >= SLOTS)
        return original;
    originals[slot] = original;
    return slots[slot];
}

static __typeof__(&pthread_key_create) _Atomic next;

/* Without dlsym, since an allocator makes a key while it starts, before any constructor. */
__attribute__((constructor)) static void find_next(void)
{
    if (!next)
        next = module_next_function(delaying_forks, "pthread_key_create");
    if (!next)
        next = module_libc_function("pthread_key_create");
}

INTERPOSED int pthread_key_create(pthread_key_t *key, destructor *destroy)
{
    find_next();
    return next(key, destroy && forks_are_delayed_here() ? delaying_forks(destroy) : destroy);
}
