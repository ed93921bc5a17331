#include "core/record/process.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "core/record/arena.h"
#include "core/record/block.h"
#include "core/record/definitions.h"
#include "core/record/emit.h"
#include "core/record/thread.h"
#include "iprof/clock.h"

/* Ticks are interpolated across a block, and NTP changes the clock's rate: over 10 ms that stays far below 1
 * us. */
#define BLOCK_NS 10000000

enum state {
    DETACHED,
    ATTACHED,
    UNTRACED
};

static struct iprof_control no_run;
struct process this_process = {.control = &no_run};

static _Atomic enum state state;
static char shared_dir[256];
static struct process_hooks *_Atomic hook_list;
static iprof_offset definitions_at_fork; /* the parent goes on adding ids, which are not the child's */

static bool map_control(void)
{
    char path[sizeof shared_dir + 32];
    snprintf(path, sizeof path, "%s/" IPROF_CONTROL_FILE, shared_dir);
    int fd = shared_dir[0] ? open(path, O_RDWR | O_CLOEXEC) : -1;
    if (fd < 0)
        return false;
    struct iprof_control *control = mmap(NULL, sizeof *control, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    close(fd);
    if (control == MAP_FAILED || control->magic != IPROF_SHARED_MAGIC)
        return false;
    this_process.use_cycle_counter = control->use_cycle_counter;
    this_process.control = control;
    return true;
}

static uint64_t ticks_per_block(void)
{
    if (!this_process.use_cycle_counter)
        return BLOCK_NS;
    /* A few percent off does no harm. */
    struct iprof_anchor start = iprof_anchor_now(true);
    struct iprof_anchor end;
    do
        end = iprof_anchor_now(true);
    while (end.ns - start.ns < 5000);
    return (uint64_t)((double)(end.ticks - start.ticks) * BLOCK_NS / (double)(end.ns - start.ns));
}

static void drain(void)
{
    if (atomic_load(&state) != ATTACHED)
        return;
    struct guest guest = guest_enter();
    if (this_thread)
        block_recover(this_thread);
    for (struct process_hooks *hooks = hook_list; hooks; hooks = hooks->next)
        if (hooks->drain)
            hooks->drain();
    guest_leave(guest);
}

static void before_fork(void)
{
    emit_before_fork();
    guest_lock();
    if (atomic_load(&state) == ATTACHED)
        definitions_at_fork = arena_header->definitions;
}

static void after_fork_in_parent(void)
{
    guest_unlock();
    emit_after_fork(false);
}

/* The child joins the run as a process of its own, but only if it makes a traced call. */
static void after_fork_in_child(void)
{
    guest_reset_lock();
    emit_after_fork(true);
    thread_forget();
    atomic_store(&state, DETACHED);
    for (struct process_hooks *hooks = hook_list; hooks; hooks = hooks->next)
        if (hooks->forked)
            hooks->forked();
}

/* Under guest_lock(), in our constructor or at an earlier call. The program may change its environment later.
 * And fork handlers that it registers after ours run outside them, so they may make calls or wait for some.
 */
static void start_early(void)
{
    static bool has_fork_handlers;
    const char *value = shared_dir[0] ? NULL : getenv(IPROF_SHARED_VARIABLE);
    if (value && strlen(value) < sizeof shared_dir)
        memcpy(shared_dir, value, strlen(value) + 1);
    if (!has_fork_handlers)
        has_fork_handlers = pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child) == 0;
}

static bool join_run(void)
{
    if (this_process.control == &no_run) {
        start_early();
        if (!map_control())
            return false;
        this_process.block_ticks = ticks_per_block();
    }
    struct iprof_control *control = this_process.control;
    if (atomic_load(&control->closed))
        return false;

    uint32_t number = atomic_fetch_add(&control->processes, 1) + 1;
    char path[sizeof shared_dir + 32];
    snprintf(path, sizeof path, "%s/" IPROF_PROCESS_PREFIX "%u", shared_dir, number);
    this_process.id = control->part | number;
    const struct iprof_shared_process *parent = arena_header;
    if (number >> IPROF_PROCESS_BITS || !arena_create(path, this_process.id)) {
        atomic_fetch_add(&control->lost_processes, 1);
        return false;
    }
    if (parent)
        definitions_inherit(parent, definitions_at_fork);
    DEFINE(process, .pid = getpid(), .parent_pid = getppid(), .name = program_invocation_short_name,
           .start_ns = iprof_now_ns());
    return true;
}

bool process_attach(void)
{
    if (unlikely(atomic_load_explicit(&state, memory_order_acquire) == DETACHED)) {
        struct guest guest = guest_enter();
        guest_lock();
        if (atomic_load(&state) == DETACHED)
            atomic_store(&state, join_run() ? ATTACHED : UNTRACED);
        guest_unlock();
        guest_leave(guest);
    }
    return atomic_load_explicit(&state, memory_order_relaxed) == ATTACHED;
}

uint64_t process_now_ns(void)
{
    return iprof_now_ns();
}

void process_pause(bool paused)
{
    static _Atomic uint32_t listed;
    uint64_t request = iprof_switch(iprof_now_ns(), paused);
    atomic_store(&this_process.switched, request);

    /* The list ends on a resume, so that what follows it counts as recorded. */
    if (listed + paused >= IPROF_MAX_SWITCHES || !process_attach())
        return;
    struct guest guest = guest_enter();
    char value[24];
    snprintf(value, sizeof value, "%" PRIu64, request);
    DEFINE(property, .key = "switch", .index = listed++, .value = value);
    guest_leave(guest);
}

const char *process_setting(const char *key, const char *previous)
{
    size_t key_length = strlen(key);
    const char *entry = previous ? previous + strlen(previous) + 1 : this_process.control->settings;
    for (; *entry; entry += strlen(entry) + 1)
        if (strncmp(entry, key, key_length) == 0 && entry[key_length] == '=')
            return entry + key_length + 1;
    return NULL;
}

static bool matches_any(const char *key, const char *name)
{
    for (const char *glob = NULL; (glob = process_setting(key, glob));)
        if (fnmatch(glob, name, 0) == 0)
            return true;
    return false;
}

bool process_selects(const char *name)
{
    return (!process_setting("include", NULL) || matches_any("include", name)) &&
           !matches_any("exclude", name);
}

void process_add_hooks(struct process_hooks *hooks)
{
    guest_lock();
    hooks->next = hook_list;
    hook_list = hooks;
    guest_unlock();
    /* Registered now, it runs before the handlers with which the runtime, started earlier, shuts down. */
    if (hooks->drain)
        atexit(drain);
}

static void main_thread_exits(void *unused)
{
    (void)unused;
    drain();
}

/* exit() runs the calling thread's C++ thread_local destructors before any exit handler, so this one sees the
 * runtimes whole, including the parts that they start late, such as a compiler. */
extern int __cxa_thread_atexit_impl(void (*destructor)(void *), void *object, void *module);

__attribute__((constructor)) static void process_starts(void)
{
    guest_lock();
    start_early();
    guest_unlock();
    __cxa_thread_atexit_impl(main_thread_exits, NULL, &state);
}

__attribute__((destructor)) static void process_ends(void)
{
    if (atomic_load(&state) != ATTACHED)
        return;
    if (this_thread)
        block_recover(this_thread);
    thread_abandon_calls(__builtin_dwarf_cfa());
    atomic_store(&arena_header->exit_ns, iprof_now_ns());
}
